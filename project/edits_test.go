package project_test

import (
	"context"
	"crypto"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/memo/bucket"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
)

// Each test reads files in another way, so that a wrong replay shows in its outcome.
const editedModule = `
-- go.mod --
module m
go 1.27
-- lib/a.go --
package lib
const V = "good"
-- app/a_test.go --
package app
import (_ "embed"; "os"; "path/filepath"; "strings"; "testing"; "m/lib")
//go:embed embedded
var embedded string
var early, _ = os.ReadFile("../data/a")
func good(t *testing.T, text string) { if !strings.HasPrefix(text, "good") { t.Fail() } }
func TestImport(t *testing.T) { good(t, lib.V) }
func TestEmbed(t *testing.T) { good(t, embedded) }
func TestEarly(t *testing.T) { if early == nil { t.Skip() }; good(t, string(early)) }
func TestList(t *testing.T) { if names, _ := filepath.Glob("../data/*"); len(names)%2 == 1 { t.Skip() } }
-- app/embedded --
good
-- meta/a_test.go --
package meta
import ("os"; "os/exec"; "testing")
func TestAlways(*testing.T) {}
func TestMode(t *testing.T) { if info, err := os.Stat("../data/b"); err != nil || info.Mode()&0o100 != 0 { t.Skip() } }
func TestLink(t *testing.T) { if target, _ := os.Readlink("../data/c"); target != "a" { t.Skip() } }
func TestChild(t *testing.T) { if exec.Command("grep", "-q", "good", "../data/c").Run() != nil { t.Skip() } }
-- unreliable/a_test.go --
package unreliable
import ("os"; "strings"; "testing")
func TestContent(*testing.T) { if data, _ := os.ReadFile("../data/b"); strings.HasPrefix(string(data), "crash") { os.Exit(3) } }
// A file's time is not an input, so this changes its outcome on the same inputs.
func TestTime(t *testing.T) {
	switch info, _ := os.Stat("clock"); info.ModTime().Year() {
	case 2001: t.Fail()
	case 2002: go func() { panic("crash") }(); select {}
	}
}
-- unreliable/clock --
-- data/a --
good
-- data/b --
good
`

// A checkout is one machine's copy of editedModule.
type checkout struct {
	*gotree.Tree
	project *project.Project
	// pendingEdit, if set, is made while the next evaluation runs.
	pendingEdit func(*checkout, proof.Event) (isDone bool)
}

func newCheckout(t *testing.T, shared proof.Memo) *checkout {
	c := &checkout{Tree: gotree.At(t, t.TempDir())}
	c.Write(editedModule)
	var err error
	c.project, err = project.Open(c.Root, project.Options{Home: t.TempDir(), Shared: shared})
	require.NoError(t, err)
	return c
}

func (c *checkout) onEvent(event proof.Event) {
	if c.pendingEdit != nil && c.pendingEdit(c, event) {
		c.pendingEdit = nil
	}
}

func (c *checkout) getPath(name string) string { return filepath.Join(c.Root, name) }

// Two machines write to one shared store: one keeps an evaluator, and the other
// starts anew each time. After any edit, both agree with a fresh run on a third.
func TestRandomEditsNeverLeaveAStaleVerdict(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links, permissions and grep")
	}
	seedCount, editCount := 2, 2*len(editKinds)
	if testing.Short() {
		seedCount, editCount = 1, 6
	}
	for seed := range uint64(seedCount) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			runRandomEdits(t, rand.New(rand.NewPCG(seed, 7)), editCount)
		})
	}
}

func runRandomEdits(t *testing.T, random *rand.Rand, editCount int) {
	key, err := certificate.GenerateKey(filepath.Join(t.TempDir(), "key.pem"))
	require.NoError(t, err)
	_, url := newDirectoryStore(t)
	openStore := func() proof.Memo {
		store, err := bucket.Open(url, bucket.Options{Trusted: []crypto.PublicKey{key.Public()}, Signer: key, Timeout: time.Minute})
		require.NoError(t, err)
		t.Cleanup(func() { store.Close() })
		return store
	}
	resident, oneShot, reference := newCheckout(t, openStore()), newCheckout(t, openStore()), newCheckout(t, nil)
	reporter, err := project.Open(reference.Root, project.Options{Home: t.TempDir(), Shared: openStore()})
	require.NoError(t, err)
	evaluator := resident.project.NewEvaluator(project.Request{OnEvent: resident.onEvent})
	defer evaluator.Close()
	evaluators := map[*checkout]func(context.Context) (*proof.Result, error){
		resident: evaluator.Refresh,
		oneShot: func(ctx context.Context) (*proof.Result, error) {
			return oneShot.project.Evaluate(ctx, project.Request{OnEvent: oneShot.onEvent})
		},
	}
	var hitCount atomic.Int64
	for i := range editCount {
		e := newRandomEdit(random, i)
		for _, c := range []*checkout{resident, oneShot, reference} {
			e.before(c)
		}
		evaluator.Invalidate(e.paths...)
		oracle := reference.project
		if e.isUnrecorded {
			oracle = reporter // only its failure can tell the others
		}
		if e.during != nil {
			resident.pendingEdit, oneShot.pendingEdit = e.during, e.during
			e.during(reference, proof.Event{Kind: proof.Finished, ID: "go.test:app"})
		}
		expected, err := oracle.Evaluate(t.Context(), project.Request{Fresh: true})
		require.NoError(t, err)
		t.Log(e.name, expected.Root.Status)

		var machines sync.WaitGroup
		for c, evaluate := range evaluators {
			machines.Go(func() {
				actual, err := evaluate(t.Context())
				if assert.NoError(t, err, e.name) {
					assert.Nil(t, c.pendingEdit, "%s was not made", e.name)
					assert.Empty(t, proof.Compare(actual, expected), e.name)
					assert.Equal(t, listPositions(expected), listPositions(actual), e.name)
					assert.Equal(t, expected.Manifest, actual.Manifest, e.name)
					assert.Empty(t, actual.Warnings)
					hitCount.Add(int64(actual.Stats.Hits))
				}
			})
		}
		if machines.Wait(); t.Failed() {
			return
		}
		for _, c := range []*checkout{resident, oneShot, reference} {
			setClock(c, 2000)
		}
	}
	assert.Positive(t, hitCount.Load())
}

// listPositions lists where each observation points, which Compare ignores.
func listPositions(result *proof.Result) (positions []string) {
	for n := range result.Root.All() {
		for _, e := range n.Evidence {
			for _, o := range e.Observations {
				positions = append(positions, fmt.Sprintf("%s %s:%d", e.Rule, o.File, o.Line))
			}
		}
	}
	return positions
}

type edit struct {
	name         string
	paths        []string // that before changes
	before       func(*checkout)
	during       func(*checkout, proof.Event) (isDone bool)
	isUnrecorded bool
}

var editKinds = []string{"revert", "unrecorded failure", "write during", "write", "link", "restore during", "chmod", "crash", "rename", "delete", "source"}

func setClock(c *checkout, year int) {
	_ = os.Chtimes(c.getPath("unreliable/clock"), time.Time{}, time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC))
}

// newRandomEdit returns the nth edit. The kinds rotate. An edit of an absent file changes nothing, which is a case too.
func newRandomEdit(random *rand.Rand, n int) edit {
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	write := func(c *checkout, name, text string) { c.Write("-- " + name + " --\n" + text + "\n") }
	kind, file, other, text := editKinds[n%len(editKinds)], "data/"+pick("a", "b", "c"), pick("a", "b"), pick("good", "evil")
	e := edit{name: fmt.Sprint(n, ": ", kind, " ", file), paths: []string{"data"}}
	// forceRun gives the tests of app a binary that no machine has run, which reads data/a as it starts.
	forceRun := func(c *checkout) {
		_ = os.Remove(c.getPath("data/a"))
		write(c, "data/a", "evil")
		write(c, "app/embedded", fmt.Sprint("good", n, c.Root))
	}
	switch kind {
	case "write":
		e.before = func(c *checkout) { write(c, file, text) }
	case "crash":
		e.before = func(c *checkout) { write(c, "data/b", "crash") }
	case "source":
		source := pick("lib/a.go", "lib/b.go", "app/embedded")
		text := pick("package lib\nconst V = \"evil\"", "package lib\nfunc F() { return; F() }", "good enough")
		e.paths, e.before = []string{source}, func(c *checkout) { write(c, source, text) }
	case "delete":
		e.before = func(c *checkout) { _ = os.Remove(c.getPath(file)) }
	case "rename":
		e.before = func(c *checkout) { _ = os.Rename(c.getPath(file), c.getPath("data/"+other)) }
	case "chmod":
		e.paths, e.before = []string{"data/b"}, func(c *checkout) { _ = os.Chmod(c.getPath("data/b"), 0o755) }
	case "link":
		e.paths, e.before = []string{"data/c"}, func(c *checkout) {
			_ = os.Remove(c.getPath("data/c"))
			_ = os.Symlink(other, c.getPath("data/c"))
		}
	case "revert":
		e.paths, e.before = []string{"."}, func(c *checkout) {
			_, _ = os.RemoveAll(c.getPath("data")), os.RemoveAll(c.getPath("lib"))
			c.Write(editedModule)
		}
	case "unrecorded failure":
		year := 2001 + random.IntN(2)
		e.paths, e.isUnrecorded, e.before = nil, true, func(c *checkout) { setClock(c, year) }
	case "write during", "restore during":
		e.paths, e.before = []string{"data/a", "app/embedded"}, forceRun
		e.during = func(c *checkout, event proof.Event) bool {
			switch {
			case event.ID != "go.test:app":
				return false
			case event.Kind == proof.Started && kind == "restore during":
				write(c, "data/a", "good")
			case event.Kind == proof.Finished:
				write(c, "data/a", map[string]string{"write during": "good", "restore during": "evil"}[kind])
				write(c, "app/embedded", fmt.Sprint("good", n))
			}
			return event.Kind == proof.Finished
		}
	}
	return e
}
