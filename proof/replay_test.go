package proof_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
)

func TestOnlyWhatAnEditTouchedRuns(t *testing.T) {
	r := newRepo(t, "a", "good", "b", "good")
	parts := []proof.Conclusion{r.newFileClaim("A", "a"), r.newFileClaim("B", "b")}
	before := r.evaluate(parts...)
	assert.Equal(t, map[string]string{"A": "no earlier result", "B": "no earlier result"}, collectReasons(before))
	assert.Equal(t, []string{"a"}, getFirstEvidence(before).Reads.Files)

	again := r.evaluate(parts...)
	assert.Equal(t, 2, again.Stats.Hits)
	assert.Equal(t, before.Fingerprint, again.Fingerprint)
	assert.Equal(t, 1, r.runs["plan"], "an unchanged run is replayed whole")

	r.write("unread", "x")
	assert.NotEqual(t, before.Fingerprint, r.evaluate(parts...).Fingerprint, "the manifest changed")

	r.write("b", "bad!")
	edited := r.evaluate(parts...)
	assert.Equal(t, proof.Fails, edited.Root.Status)
	assert.Equal(t, map[string]string{"B": "b changed"}, collectReasons(edited))

	r.write("b", "good")
	assert.Equal(t, proof.Holds, r.evaluate(parts...).Root.Status)

	clone := filepath.Join(t.TempDir(), "deeper", "clone")
	require.NoError(t, os.CopyFS(clone, os.DirFS(r.opts.Root)))
	r.opts.Root = clone
	assert.Equal(t, proof.Holds, r.evaluate(parts...).Root.Status)
	assert.Equal(t, []int{1, 2}, []int{r.runs["A"], r.runs["B"]})
}

func TestEveryKindOfInput(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and permissions")
	}
	for reason, c := range map[string]struct {
		read   func(*proof.Pass)
		change func(*repo) error
	}{
		"dir/f changed": {
			func(p *proof.Pass) { _, _ = fs.ReadFile(p.FS(), "dir/f") },
			func(r *repo) error { // the same size and time
				info, err := os.Stat(r.path("dir/f"))
				r.write("dir/f", "2")
				return errors.Join(err, os.Chtimes(r.path("dir/f"), info.ModTime(), info.ModTime()))
			},
		},
		"dir/f is gone":              {func(p *proof.Pass) { _, _ = p.Digest("dir/f") }, func(r *repo) error { return os.RemoveAll(r.path("dir")) }},
		"new appeared":               {func(p *proof.Pass) { _, _ = p.FS().Open("new") }, func(r *repo) error { return os.Mkdir(r.path("new"), 0o777) }},
		"the listing of dir changed": {func(p *proof.Pass) { _, _ = fs.Glob(p.FS(), "dir/*") }, func(r *repo) error { r.write("dir/g", ""); return nil }},
		"bin/tool changed":           {func(p *proof.Pass) { _, _ = p.Stat("bin/tool") }, func(r *repo) error { return os.Chmod(r.path("bin/tool"), 0o600) }},
		"../outside appeared":        {func(p *proof.Pass) { _, _ = p.ReadFile("../outside") }, func(r *repo) error { r.write("../outside", ""); return nil }},
		"$A changed":                 {func(p *proof.Pass) { p.Getenv("A") }, func(r *repo) error { r.opts.Environ[0] = "A=2"; return nil }},
		"$LC_ALL appeared":           {func(p *proof.Pass) { p.Variables("LC_*") }, func(r *repo) error { r.opts.Environ[0] = "LC_ALL=C"; return nil }},
		"link changed": {
			func(p *proof.Pass) { _, _ = fs.ReadLink(p.FS(), "link") },
			func(r *repo) error { return errors.Join(os.Remove(r.path("link")), os.Symlink("bin", r.path("link"))) },
		},
		"the tool on PATH changed": {
			func(p *proof.Pass) { _, _ = p.LookPath("tool") },
			func(r *repo) error { return os.Link(r.path("bin/tool"), r.path("dir/tool")) },
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, "dir/f", "1", "bin/tool", "")
			require.NoError(t, errors.Join(os.Chmod(r.path("bin/tool"), 0o755), os.Symlink("dir", r.path("link"))))
			r.opts.Environ = []string{"A=1", "PATH=" + r.path("dir") + ":" + r.path("bin")}
			a := newAtomicClaim("a", proof.Schema, func(p *proof.Pass) error { c.read(p); return reportOK(p) })
			time.Sleep(100 * time.Millisecond) // until stat data is trusted
			r.evaluate(a)
			assert.Empty(t, collectReasons(r.evaluate(a)))
			require.NoError(t, c.change(r))
			assert.Equal(t, map[string]string{"a": reason}, collectReasons(r.evaluate(a)))
		})
	}
}

func TestFS(t *testing.T) {
	r := newRepo(t, "a", "1", "dir/b", "2", "dir/sub/c", "3", "hidden", "4")
	r.opts.Hide = []string{"hidden"}
	result := r.evaluate(newAtomicClaim("a", proof.Schema, func(p *proof.Pass) error {
		_, err := fs.ReadFile(p.FS(), "hidden")
		assert.ErrorIs(t, err, fs.ErrNotExist)
		p.OK("x")
		return fstest.TestFS(p.FS(), "a", "dir/b", "dir/sub/c")
	}))
	assert.Empty(t, getFirstEvidence(result).Error)
	assert.Equal(t, []string{"a", "dir/b", "dir/sub/c"}, getFirstEvidence(result).Reads.Files)
	assert.Len(t, result.Manifest, 3)
}

func TestAnUnchangedResultCutsOffDependents(t *testing.T) {
	r := newRepo(t, "in", "good")
	trimmed := newStep("trim", func(p *proof.Pass) (string, error) {
		data, err := p.ReadFile("in")
		return strings.TrimSpace(string(data)), err
	})
	upper := newStep("middle", func(p *proof.Pass) (string, error) {
		text, err := trimmed.Get(p)
		if err == nil {
			r.countRun("middle")
		}
		return text, err
	})
	gets := func(id string) proof.Conclusion {
		return newAtomicClaim(id, proof.Schema, func(p *proof.Pass) error { text, err := upper.Get(p); return reportText(p, text, err) })
	}
	result := r.evaluate(gets("a"), gets("b"))
	assert.Equal(t, []string{"in"}, result.Steps[0].Reads.Files)
	assert.Equal(t, []int{1}, getFirstEvidence(result).Reads.Steps)

	r.write("in", "good\n")
	assert.Equal(t, map[string]string{"trim": "in changed"}, collectReasons(r.evaluate(gets("a"), gets("b"))))
	assert.Equal(t, 1, r.runs["middle"])

	r.write("in", "bad")
	result = r.evaluate(gets("a"), gets("b"))
	assert.Equal(t, proof.Fails, result.Root.Status)
	assert.Equal(t, "in changed", collectReasons(result)["b"])
}

func TestAChangedClauseIsAMiss(t *testing.T) {
	r := newRepo(t)
	for _, clause := range []string{"1", "2"} {
		root := newClaim("a").By(proof.Rule{ID: "a", Kind: proof.Schema, Clause: clause}.Func(func(_ context.Context, p *proof.Pass) error { return reportOK(p) }))
		result, err := proof.Evaluate(t.Context(), root, r.opts)
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"1": "no earlier result", "2": "its rule or settings changed"}[clause], collectReasons(result)["a"])
	}
}

func TestWhatIsNeverReplayed(t *testing.T) {
	r := newRepo(t)
	newCountedClaim := func(id string, kind proof.Kind, run func(*proof.Pass) error) proof.Conclusion {
		return newAtomicClaim(id, kind, func(p *proof.Pass) error { r.countRun(id); return run(p) })
	}
	broken := newStep("broken", func(*proof.Pass) (int, error) { return 0, errors.New("no") })
	parts := []proof.Conclusion{
		newCountedClaim("static", proof.Schema, reportFailure), newCountedClaim("opinion", proof.LLM, reportFailure), newCountedClaim("test", proof.UnitTest, reportFailure),
		newCountedClaim("error", proof.Schema, func(*proof.Pass) error { return errors.New("no") }),
		newCountedClaim("ignores", proof.Schema, func(p *proof.Pass) error { _, _ = broken.Get(p); return reportOK(p) }),
		newCountedClaim("volatile", proof.Schema, func(p *proof.Pass) error { p.Volatile("it used a database"); return reportOK(p) }),
	}
	r.evaluate(parts...)
	assert.Equal(t, "it used a database", collectReasons(r.evaluate(parts...))["volatile"])
	assert.Equal(t, map[string]int{"plan": 2, "static": 1, "opinion": 1, "test": 2, "error": 2, "ignores": 2, "volatile": 2}, r.runs)
}

func TestAFreshFailureHidesAStoredPass(t *testing.T) {
	r := newRepo(t)
	flaky := newAtomicClaim("a", proof.UnitTest, func(p *proof.Pass) error {
		if n := r.countRun("a"); n == 2 || n == 3 {
			return reportFailure(p)
		}
		return reportOK(p)
	})
	other := newAtomicClaim("b", proof.Schema, reportOK)
	assert.False(t, getFirstEvidence(r.evaluate(flaky, other)).Flaky)
	r.opts.Fresh = true
	assert.Equal(t, proof.Fails, r.evaluate(flaky).Root.Status)
	r.opts.Fresh = false
	assert.Equal(t, proof.Fails, r.evaluate(flaky, other).Root.Status, "neither the leaf nor the whole run replays")
	for range 5 {
		result := r.evaluate(flaky, other)
		assert.Equal(t, proof.Holds, result.Root.Status)
		assert.True(t, getFirstEvidence(result).Flaky)
	}
	assert.Equal(t, 6, r.runs["a"], "the third pass in a row is replayed")
}

func TestEditsDuringARun(t *testing.T) {
	// Like a compiler, this reads a file itself after a step has hashed it.
	run := func(r *repo, during func(run int), after func(run int)) proof.Conclusion {
		hash := newStep("hash", func(p *proof.Pass) (string, error) { return p.Digest("in") })
		return newAtomicClaim("a", proof.Tooling, func(p *proof.Pass) error {
			if _, err := hash.Get(p); err != nil {
				return err
			}
			n := r.countRun("a")
			time.Sleep(20 * time.Millisecond) // past a tick of file times
			during(n)
			data, err := os.ReadFile(r.path("in"))
			after(n)
			return reportText(p, string(data), err)
		})
	}
	once := func(r *repo, text string) func(int) {
		return func(run int) {
			if run == 1 {
				r.write("in", text)
			}
		}
	}
	t.Run("once", func(t *testing.T) {
		r := newRepo(t, "in", "bad")
		a := run(r, once(r, "good"), func(int) {})
		assert.Equal(t, proof.Holds, r.evaluate(a).Root.Status)
		r.write("in", "bad")
		assert.Equal(t, proof.Fails, r.evaluate(a).Root.Status)
	})
	t.Run("and undone", func(t *testing.T) {
		r := newRepo(t, "in", "bad")
		assert.Equal(t, proof.Fails, r.evaluate(run(r, once(r, "good"), once(r, "bad"))).Root.Status)
	})
	t.Run("outside the root, under a run that never replays", func(t *testing.T) {
		r := newRepo(t)
		for file, expected := range map[string]proof.Status{"../busy": proof.Holds, "busy": proof.Open} {
			result := r.evaluate(newAtomicClaim("a", proof.UnitTest, func(p *proof.Pass) error {
				p.Volatile("it looks at a busy directory")
				p.RecordRead(proof.Content, file)
				r.write(file, fmt.Sprint(r.countRun("a")))
				return reportOK(p)
			}))
			assert.Equal(t, expected, result.Root.Status, file)
		}
	})
	t.Run("every time", func(t *testing.T) {
		r := newRepo(t, "in", "good")
		result := r.evaluate(run(r, func(n int) { r.write("in", fmt.Sprint("good", n)) }, func(int) {}), r.newFileClaim("unaffected", "../nothing"))
		assert.Equal(t, proof.Open, getFirstEvidence(result).Status)
		assert.Contains(t, getFirstEvidence(result).Error, "in changed")
		assert.Equal(t, []int{2, 1}, []int{r.runs["a"], r.runs["unaffected"]})
	})
}

func TestOwnWrites(t *testing.T) {
	r := newRepo(t, "data/in", "good")
	a := newAtomicClaim("a", proof.UnitTest, func(p *proof.Pass) error {
		r.countRun("a")
		p.RecordRead(proof.Listing, "data")
		p.RecordRead(proof.Metadata, "data/out")
		p.RecordWrite("data/out")
		p.RecordWrite("data/out/log")
		r.write("data/out/log", time.Now().String())
		p.RecordRead(proof.Content, "data/out/log")
		p.RecordRead(proof.Listing, "data/out")
		return reportOK(p)
	})
	r.evaluate(a)
	r.evaluate(a)
	assert.Equal(t, 1, r.runs["a"])
	r.write("data/out/log", "edited")
	assert.Equal(t, "its output data/out/log changed", collectReasons(r.evaluate(a))["a"])
	require.NoError(t, os.Remove(r.path("data/out/log")))
	assert.Equal(t, "its output data/out/log is gone", collectReasons(r.evaluate(a))["a"])
	r.write("data/out/other", "")
	assert.Equal(t, "the listing of data/out changed", collectReasons(r.evaluate(a))["a"])
}

func TestAListingKeepsANameThatTheRunUsedTemporarily(t *testing.T) {
	r := newRepo(t, "data/in", "")
	a := newAtomicClaim("a", proof.UnitTest, func(p *proof.Pass) error {
		p.RecordRead(proof.Listing, "data")
		p.RecordWrite("data/scratch")
		r.write("data/scratch", "")
		p.OK("x")
		return os.Remove(r.path("data/scratch"))
	})
	r.evaluate(a)
	assert.Empty(t, collectReasons(r.evaluate(a)))
	r.write("data/scratch", "")
	assert.Equal(t, "the listing of data changed", collectReasons(r.evaluate(a))["a"])
}

func TestUntraced(t *testing.T) {
	r := newRepo(t, "deep/in", "1")
	r.opts.Shared = &memo.Local{Dir: t.TempDir()}
	a := newAtomicClaim("a", proof.UnitTest, func(p *proof.Pass) error { p.Untraced("not here"); return reportOK(p) })
	result := r.evaluate(a)
	assert.Equal(t, []bool{true, false}, []bool{getFirstEvidence(result).Untraced, getFirstEvidence(result).Assumed})
	result = r.evaluate(a)
	assert.Equal(t, []string{"not here"}, result.Stats.Untraced)
	assert.True(t, getFirstEvidence(result).Assumed)
	assert.True(t, getFirstEvidence(r.evaluate(a, newAtomicClaim("b", proof.Schema, reportOK))).Assumed)

	r.write("deep/in", "2")
	assert.Equal(t, "deep/in changed", collectReasons(r.evaluate(a))["a"])

	r.opts.Memo = &memo.Local{Dir: t.TempDir()}
	second := collectReasons(r.evaluate(a, newAtomicClaim("b", proof.Schema, reportOK)))
	assert.Contains(t, second, "a", "untraced evidence is never shared")
	assert.NotContains(t, second, "b")
}

func TestARefusedConnection(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	require.NoError(t, listener.Close())
	r := newRepo(t)
	a := newAtomicClaim("a", proof.UnitTest, func(p *proof.Pass) error { p.RecordRead(proof.Endpoint, "tcp "+address); return reportOK(p) })
	r.evaluate(a)
	assert.Empty(t, collectReasons(r.evaluate(a)))
	listener, err = net.Listen("tcp", address)
	require.NoError(t, err)
	defer listener.Close()
	assert.Equal(t, "something listens at tcp "+address, collectReasons(r.evaluate(a))["a"])
}

// A corruptMemo returns the same data for every key.
type corruptMemo struct {
	proof.Memo
	data []byte
}

func (g corruptMemo) Get(context.Context, proof.Key) ([]byte, error) { return g.data, nil }

func FuzzCorruptRecords(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte{200, 1, 2})
	f.Add([]byte{0, 0, 0, 0, 0, 0, 0, 0, 0xfe, 0xff, 0xff, 0xff, 0x0f})
	f.Fuzz(func(t *testing.T, data []byte) {
		r := newRepo(t, "in", "bad")
		r.opts.Memo = corruptMemo{r.opts.Memo, data}
		assert.Equal(t, proof.Fails, r.evaluate(r.newFileClaim("a", "in")).Root.Status)
	})
}

func TestAMemoThatCannotBeWrittenOnlyWarns(t *testing.T) {
	r := newRepo(t, "in", "good")
	r.opts.Memo = &memo.Local{Dir: r.path("in/memo")}
	result := r.evaluate(r.newFileClaim("a", "in"))
	assert.Equal(t, proof.Holds, result.Root.Status)
	require.Len(t, result.Warnings, 1)
	assert.Contains(t, result.Warnings[0], "the memo could not be written")
}
