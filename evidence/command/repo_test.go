//go:build unix

package command_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
)

// A repo is a root directory with a memo, and a directory ../bin at the front of PATH.
type repo struct {
	t    testing.TB
	root string
	env  []string
	memo proof.Memo
}

func newRepo(t testing.TB) *repo {
	dir := t.TempDir()
	r := &repo{t: t, root: filepath.Join(dir, "root"), memo: &memo.Local{Dir: t.TempDir()}}
	r.env = append(os.Environ(), "PATH="+filepath.Join(dir, "bin")+":"+os.Getenv("PATH"))
	require.NoError(t, os.Mkdir(r.root, 0o700))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "bin"), 0o700))
	return r
}

func (r *repo) runShell(line string) {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = r.root
	out, err := cmd.CombinedOutput()
	require.NoError(r.t, err, "%s", out)
}

func (r *repo) evaluateSource(source proof.Primitive) *proof.Result {
	r.t.Helper()
	claim := proof.Claim{ID: "c", What: "w", Why: "w", Prevents: "p"}
	if source.Rule().Kind.Tag() != proof.Static {
		claim.Justification = proof.Justification{Gap: proof.Decidability, Explanation: "The command is any program at all."}
	}
	result, err := proof.Evaluate(r.t.Context(), claim.By(source), proof.Options{Root: r.root, Memo: r.memo, Environ: r.env})
	require.NoError(r.t, err)
	return result
}

// requireHolds requires that source holds. It returns the reasons for any memo misses, or ""
// if all was replayed.
func (r *repo) requireHolds(source proof.Primitive) string {
	r.t.Helper()
	result := r.evaluateSource(source)
	require.Equal(r.t, proof.Holds, result.Root.Status, "%+v", result.Root.Evidence[0])
	return joinMissReasons(result)
}

func joinMissReasons(result *proof.Result) string {
	var reasons []string
	for _, miss := range result.Stats.Misses {
		reasons = append(reasons, miss.Reason)
	}
	return strings.Join(reasons, "; ")
}

func (r *repo) traceCmd(c command.Cmd) (res command.Result, err error) {
	r.memo = nil
	r.evaluateSource(proof.Rule{ID: "r", Kind: proof.Tooling}.Func(func(ctx context.Context, pass *proof.Pass) error {
		res, err = command.Trace(ctx, pass, c)
		return nil
	}))
	return res, err
}

// newTracedSource returns a source that holds if c exits with 0.
func newTracedSource(c command.Cmd, env ...string) proof.Primitive {
	return proof.Rule{ID: "r", Kind: proof.Tooling, Clause: fmt.Sprint(c.Args)}.Func(func(ctx context.Context, pass *proof.Pass) error {
		c.Env = command.Env(pass, env...)
		res, err := command.Trace(ctx, pass, c)
		if res.OK() {
			pass.OK("command")
		} else {
			pass.Failf("command", "%s: %s%s", res.Status(), res.Stdout, res.Stderr)
		}
		return err
	})
}

func TestEnvRecordsVariablesAsInputs(t *testing.T) {
	r := newRepo(t)
	r.env = append(r.env, "MODE=a", "TOKEN=a", "FIXED=a")
	source := newTracedSource(newShellCmd(`test "$FIXED" = x && test -z "$TOKEN" && test -n "$MODE"`), "MODE", "LATER", "FIXED=x", "*", "_")
	r.requireHolds(source)
	r.env = append(r.env, "TOKEN=b", "FIXED=b", "_=b", "GOTMPDIR="+t.TempDir())
	assert.Empty(t, r.requireHolds(source))
	for _, name := range []string{"MODE", "LATER", "LC_PAPER", "GOFLAGS"} {
		r.env = append(r.env, name+"=C")
		assert.Contains(t, r.requireHolds(source), "$"+name)
	}
}

func TestUntracedRunDependsOnAllFiles(t *testing.T) {
	r := newRepo(t)
	r.env = append(r.env, "WARRANT_TRACE=off")
	r.runShell("echo a >unread")
	source := newTracedSource(newShellCmd("true"))
	assert.NotEmpty(t, r.evaluateSource(source).Stats.Untraced)
	assert.Empty(t, r.requireHolds(source))
	r.runShell("echo b >unread")
	assert.Contains(t, r.requireHolds(source), "unread changed")
}

func requireTracing(t testing.TB) {
	t.Helper()
	res, err := newRepo(t).traceCmd(newShellCmd("true"))
	require.NoError(t, err)
	if !res.Traced {
		if os.Getenv("WARRANT_REQUIRE_TRACE") == "1" {
			t.Fatal("tracing is unavailable")
		}
		t.Skip("tracing is unavailable")
	}
}
