package command_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/proof"
)

// Each command succeeds. It is replayed with no change and after irrelevantEdit, and runs
// again after relevantEdit.
func TestTraceRecordsInputs(t *testing.T) {
	requireTracing(t)
	for _, c := range []struct{ name, setup, command, irrelevantEdit, relevantEdit string }{
		{"content", "echo a >f", "cat f", "touch f; echo >g", "echo b >f"},
		{"outside the root", "echo a >../f", "cat ../f", "echo >../g", "echo b >../f"},
		{"absent file", "", "! test -e d/f", "mkdir d", "touch d/f"},
		{"stat counts as a read", "echo a >f", "test -s f", "touch f", "echo b >f"},
		{"permissions", "touch f", "test ! -x f", "", "chmod +x f"},
		{"listing", "mkdir d; echo a >d/f", "echo d/*", "echo b >d/f", "touch d/g"},
		{"directory entered but not listed", "mkdir d", "cd d", "touch d/f", "rm -r d"},
		{"working directory", "mkdir d; echo a >d/f", "cd d; cat f", "echo >f", "echo b >d/f"},
		{"directory descriptor", "mkdir -p d/e; echo a >d/e/f", "grep -r a d", "echo >f", "echo aa >d/e/f"},
		{"link target", "echo a >f; ln -s f l", "cat l", "", "echo b >f"},
		{"link in a parent component", "mkdir a b; echo a | tee a/f b/f; ln -s a l", "cat l/f", "echo b >b/f", "ln -sfn b l"},
		{"dot-dot after a link", "mkdir -p a/b; echo a | tee a/f f; ln -s a/b l", "cat l/../f", "echo b >f", "echo b >a/f"},
		{"directory before dot-dot", "mkdir d; echo a >f", "cat d/../f", "", "rmdir d"},
		{"readlink", "ln -s a l", "readlink l", "touch a", "ln -sf b l"},
		{"file becomes a link", "echo a | tee f g", "test ! -L f", "", "ln -sf g f"},
		{"dangling link appears", "", "test ! -L f", "", "ln -s nowhere f"},
		{"link loop", "ln -s a b; ln -s b a", "! cat a", "", "rm b"},
		{"proc alias", "echo a >f", "cat /proc/self/cwd/f", "", "echo b >f"},
		{"descriptor alias", "mkdir d; echo a >d/f", "cat /dev/fd/3/f 3<d", "", "echo b >d/f"},
		{"link in the private directory", "echo a >f", `ln -s "$PWD" $TMPDIR/l; cat $TMPDIR/l/f`, "", "echo b >f"},
		{"own link, changed", "echo a | tee a b", "ln -s a l; cat l; rm l; ln -s b l; cat l; rm l", "", "echo b >b"},
		{"special characters", `echo a >"$(printf 'a\nb\377 (deleted)')"`, "cat a*", "", `for f in a*; do echo b >"$f"; done`},
		{"interpreter", `cp /bin/sh i; printf '#!./i\n' >s; chmod +x s`, "./s", "", "echo >>i"},
		{"program on PATH", "", "sh -c 'ls /dev/null'", "touch ../bin/other", "cp /bin/true ../bin/ls"},
		{"output", "echo a >f", "cat f >out; cat out; ls", "touch out", "echo junk >out"},
		{"log", "echo a >f", "cat f >>log", "touch log", "echo b >f"},
		{"directory of an output", "mkdir d", "echo a >d/out", "touch d/other", "rm -r d"},
		{"log outside the root", "echo a >f", "cat f >>../log", "echo other >>../log", "echo b >f"},
		{"log under the root", "", "echo a >>log", "", "echo other >>log"},
		{"output outside the root", "", "echo a >../out; echo b >>../out", "", "rm ../out"},
		{"scratch file", "", "echo a >>s; cat s; rm s", "", "echo b >s"},
		{"touched, then read", "echo a >f", "touch f; cat f", "", "echo b >f"},
		{"read and write", "echo a >f", "cat <>f", "", "echo b >f"},
		{"made executable", "echo true >s; chmod +x s", "chmod +x s; ./s", "", "echo :;: >s"},
		{"exclusive", "", "(set -C; echo >lock) && rm lock", "", "touch lock"},
		{"moved and back", "mkdir d; echo a >d/f", "mv d e; cat e/f; mv e d", "", "echo b >d/f"},
		{"hard link", "echo a >f", "ln f g; cat g; rm g", "", "echo b >f"},
		{"own directory, renamed", "", "mkdir a; echo x >a/f; test ! -e b/f; mv a b; cat b/f; rm -r b", "", "mkdir b"},
		{"failed removal", "mkdir d; echo a >d/f", "! rmdir d && cat d/f", "", "rm d/f"},
		{"failed rename", "echo a >f", "! mv nothing f && cat f", "", "echo b >f"},
		{"directory made if absent", "", "test -d d || mkdir d; echo a >d/out; ls d", "touch d/out", "touch d/other"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t)
			r.runShell(c.setup)
			source := newTracedSource(newShellCmd(c.command))
			require.NotEmpty(t, r.requireHolds(source))
			assert.Empty(t, r.requireHolds(source), "with no change")
			r.runShell(c.irrelevantEdit)
			assert.Empty(t, r.requireHolds(source), "after an irrelevant edit")
			r.runShell(c.relevantEdit)
			assert.NotEmpty(t, r.evaluateSource(source).Stats.Misses, "after a relevant edit")
		})
	}
}

// Each command has side effects that would change the result of a second run.
func TestTraceRerunsNonIdempotentCommands(t *testing.T) {
	requireTracing(t)
	for _, c := range []struct{ name, setup, command, reason string }{
		{"marker", "", "test ! -e f && touch f", "f appeared"},
		{"removal", "touch f", "rm f", "f is gone"},
		{"mkdir", "", "mkdir d", "d appeared"},
		{"counter", "echo a >f", "x=$(cat f); echo a$x >f", "f changed"},
		{"log that is read", "echo a >f", "echo b >>f; cat f", "and then read it"},
		{"new log that is read", "", "echo b >>f; cat f", "and then read it"},
		{"temporary directory", "", `ls "$TMPDIR/.."`, "a shared temporary directory"},
		{"named pipe", "mkfifo p", "true <>p", "opened the pipe"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t)
			r.runShell(c.setup)
			source := newTracedSource(newShellCmd(c.command))
			r.requireHolds(source)
			assert.Contains(t, joinMissReasons(r.evaluateSource(source)), c.reason)
		})
	}
}

func TestTraceRecordsPathLookups(t *testing.T) {
	requireTracing(t)
	r := newRepo(t)
	source := newTracedSource(newShellCmd("ls /dev/null"))
	r.requireHolds(source)
	other := t.TempDir()
	r.env = append(r.env, "PATH="+other+":"+os.Getenv("PATH"))
	assert.Empty(t, r.requireHolds(source), "a PATH that finds the same programs")
	require.NoError(t, os.WriteFile(filepath.Join(other, "ls"), []byte("#!/bin/sh\n"), 0o700))
	assert.Contains(t, r.requireHolds(source), "ls on PATH")
}

func TestTraceIgnoresGoCachesUnlessTheRootIsInOne(t *testing.T) {
	requireTracing(t)
	r := newRepo(t)
	r.env = append(r.env, "GOCACHE="+filepath.Join(r.root, "cache"), "GOMODCACHE="+filepath.Dir(r.root))
	r.runShell("mkdir cache; echo a | tee cache/f f ../f")
	source := newTracedSource(newShellCmd("cat cache/f f ../f"))
	r.requireHolds(source)
	r.runShell("echo b >cache/f")
	assert.Empty(t, r.requireHolds(source))
	for _, name := range []string{"f", "../f"} {
		r.runShell("echo b >" + name)
		assert.Contains(t, r.requireHolds(source), "f changed")
	}
}

func TestTraceRecordsTheModuleCacheWhereverItIs(t *testing.T) {
	requireTracing(t)
	r := newRepo(t)
	r.runShell("mkdir -p ../one/dep ../two/dep; echo a | tee ../one/dep/f ../two/dep/f")
	source := newTracedSource(newShellCmd(`cat "$GOMODCACHE/dep/f"`))
	r.env = append(r.env, "GOMODCACHE="+filepath.Join(r.root, "..", "one"))
	r.requireHolds(source)
	r.env = append(r.env, "GOMODCACHE="+filepath.Join(r.root, "..", "two"))
	r.runShell("rm -r ../one")
	assert.Empty(t, r.requireHolds(source))
	r.runShell("echo b >../two/dep/f")
	assert.Contains(t, r.requireHolds(source), "$GOMODCACHE/dep/f changed")
}

// In a copy of the checkout, each command reads the file f of the original, or its own.
func TestTraceDistinguishesCheckouts(t *testing.T) {
	requireTracing(t)
	for _, c := range []struct {
		name, setup, command string
		readsOriginal        bool
	}{
		{"own file", "mkdir d", `cat d/../f "$PWD/f"`, false},
		{"own file, after one outside", "echo a >../g", "cat ../g f", false},
		{"relative path", "", `cat ../ro""ot/f`, true},
		{"relative path in a script", "echo 'cd ../root; cat f' >s", "sh s", true},
		{"relative link outside", "ln -s root/f ../l", "cat ../l", true},
		{"absolute link outside", `ln -s "$PWD/f" ../l`, "cat ../l", true},
		{"absolute link inside", `ln -s "$PWD/f" l`, "cat l", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t)
			r.runShell("echo a >f\n" + c.setup)
			source := newTracedSource(newShellCmd(c.command))
			r.requireHolds(source)
			r.runShell("cp -a . ../copy; rm f")
			r.root = filepath.Join(r.root, "..", "copy")
			result := r.evaluateSource(source)
			assert.Equal(t, c.readsOriginal, result.Root.Status == proof.Fails)
			assert.Equal(t, c.readsOriginal, len(result.Stats.Misses) > 0, joinMissReasons(result))
		})
	}
}

func TestTraceReplaysGo(t *testing.T) {
	requireTracing(t)
	r := newRepo(t)
	r.runShell(`echo module m >go.mod; echo 'package main; import _ "cmp"; func main() {}' >m.go; touch -t 202001010000 m.go`)
	source := newTracedSource(newShellCmd("go run . && go list -f '{{.Imports}}'"))
	r.requireHolds(source)
	assert.Empty(t, r.requireHolds(source))
	r.runShell(`sed -i s/cmp/log/ m.go`)
	assert.Contains(t, r.requireHolds(source), "m.go changed")
}

func TestTracedProcessIsUnchanged(t *testing.T) {
	requireTracing(t)
	c := newShellCmd(`echo $0; env | grep -v ^TMPDIR= | sort; ls /proc/self/fd; ulimit -a; umask; cat
		grep -E '^Sig(Blk|Ign)' /proc/self/status; echo err >&2; kill -s TERM $$`)
	c.Dir, c.Env = t.TempDir(), append(c.Env, "GODEBUG=inittrace=1", "A=1", "A=2", "EMPTY=")
	expected := runCmd(t, c)
	actual, err := newRepo(t).traceCmd(c)
	require.NoError(t, err)
	assert.True(t, actual.Traced)
	assert.Equal(t, expected.Stdout.String(), actual.Stdout.String())
	assert.Equal(t, "err\n", actual.Stderr.String())
	assert.Equal(t, "SIGTERM", actual.Signal)
}

func TestTracedShellIsNotInterrupted(t *testing.T) {
	requireTracing(t)
	res, err := newRepo(t).traceCmd(newShellCmd(`i=0; while [ $((i+=1)) -lt 300 ]; do true & for j in 1 2 3 4 5 6 7 8; do test -d . || exit 1; done; done`))
	require.NoError(t, err)
	assert.True(t, res.OK())
}

func TestTraceReportsAFailedStart(t *testing.T) {
	r := newRepo(t)
	r.runShell("echo junk >f; chmod +x f")
	c := newShellCmd("")
	c.Args = []string{"./f"}
	_, err := r.traceCmd(c)
	assert.ErrorContains(t, err, "exec format error")
}

func TestTraceRemovesProcessesAndTempDir(t *testing.T) {
	requireTracing(t)
	r := newRepo(t)
	res, err := r.traceCmd(newShellCmd(`cd $TMPDIR; mkfifo p; setsid sh -c 'echo $$ >p; exec sleep 600' & cat p; pwd >&2; mkdir -p a/b; chmod 500 a`))
	require.NoError(t, err)
	requireProcessExits(t, res.Stdout.String())
	assert.NoDirExists(t, res.Stderr.String()[:res.Stderr.Size-1])
}

func TestNestedTraceRunsUntraced(t *testing.T) {
	requireTracing(t)
	res, err := newRepo(t).traceCmd(newHelperCmd(t, "nested"))
	require.NoError(t, err)
	assert.Contains(t, res.Stdout.String(), "traced: false")
}

func TestHeldSeccompListenerIsNamed(t *testing.T) {
	if os.Getenv("IS_UNDER_LISTENER") != "" {
		fmt.Println(newRepo(t).evaluateSource(newTracedSource(newShellCmd("true"))).Stats.Untraced)
		return
	}
	requireTracing(t)
	res, err := newRepo(t).traceCmd(command.Cmd{Args: []string{os.Args[0], "-test.run=^" + t.Name() + "$"}, Env: append(os.Environ(), "IS_UNDER_LISTENER=1")})
	require.NoError(t, err)
	assert.Regexp(t, "another process holds a seccomp listener .* WSL", res.Stdout.String())
}
