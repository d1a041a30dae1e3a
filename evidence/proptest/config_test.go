package proptest_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/proptest"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/internal/testutil"
	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
)

func TestQuickConfigIsFollowedToItsSource(t *testing.T) {
	t.Parallel()
	// Each body is that of a test, and each count is what it is found to run, or "" for enough.
	cases := map[string]struct{ body, count string }{
		"Pointer":        {"check(t, pointer)", "1"},
		"Value":          {"check(t, &value)", "2"},
		"Copy":           {"config := value; check(t, &config)", "2"},
		"SetInInit":      {"check(t, &setInInit)", "3"},
		"Helper":         {"check(t, newConfig(4))", "4"},
		"Lowered":        {"config := newConfig(500); config.MaxCount = 5; check(t, config)", "5"},
		"Captured":       {"config := newConfig(6); t.Run(`a`, func(t *testing.T) { check(t, config) })", "6"},
		"Variable":       {"check(t, &quick.Config{MaxCount: count})", "7"},
		"ImportedValue":  {"check(t, kit.Config)", "8"},
		"ImportedResult": {"check(t, kit.NewConfig(9))", "9"},
		"ImportedCheck":  {"kit.Check(t, property, 10)", "10"},
		"Default":        {"check(t, nil)", ""},
		"Enough":         {"check(t, newConfig(500))", ""},
		"Raised":         {"config := newConfig(1); config.MaxCount = 500; check(t, config)", ""},
		"WhenShort":      {"config := &quick.Config{}; if testing.Short() { config.MaxCount = 1 }; check(t, config)", ""},
	}
	archive := `-- go.mod --
module m
go 1.27
-- kit/kit.go --
package kit
import ("testing"; "testing/quick")
var Config = &quick.Config{MaxCount: 8}
func NewConfig(n int) *quick.Config { return &quick.Config{MaxCount: n} }
func Check(t *testing.T, f any, n int) { if err := quick.Check(f, NewConfig(n)); err != nil { t.Fatal(err) } }
-- a/a_test.go --
package a
import ("m/kit"; "testing"; "testing/quick")
var pointer, value, count = &quick.Config{MaxCount: 1}, quick.Config{MaxCountScale: 0.02}, 7
var setInInit quick.Config
func init() { setInInit.MaxCount = 3 }
func newConfig(n int) *quick.Config { return &quick.Config{MaxCount: n} }
func property(n uint8) bool { return n/2 <= n }
func check(t *testing.T, config *quick.Config) { if err := quick.Check(property, config); err != nil { t.Fatal(err) } }
`
	for name, c := range cases {
		archive += "func Test" + name + "(t *testing.T) { " + c.body + " }\n"
	}
	tree := gotree.At(t, t.TempDir())
	tree.Write(archive)
	result := tree.Evaluate(func(w *tooling.Workspace) gotree.Sources {
		pkg, _ := w.Lookup("a")
		sources := gotree.Sources{}
		for name := range cases {
			sources[name] = proptest.Source{Tests: gotest.Runner{Workspace: w}}.Test(pkg, "Test"+name)
		}
		return sources
	})
	for name, c := range cases {
		if c.count == "" {
			assert.Equal(t, proof.Holds, result.Root.Find(name).Status, gotree.Show(result, name))
		} else {
			assert.Contains(t, gotree.Show(result, name), "it ran "+c.count+" cases", name)
		}
	}
}

func TestParallelGopterTestsKeepTheirReportsInASharedStore(t *testing.T) {
	t.Parallel()
	root, shared := t.TempDir(), &memo.Local{Dir: t.TempDir()}
	gotree.CopyModule(t, root, "../gotest/testdata/frameworks", "properties")
	// Different minimums make different rules, which depend on the same runs.
	evaluate := func(minCases int) *proof.Result {
		plan := proof.Plan{Build: func(_ context.Context, p *proof.Pass) (proof.Tree, error) {
			w, err := tooling.Load(p, tooling.Settings{})
			if err != nil {
				return proof.Tree{}, err
			}
			source := proptest.Source{Tests: gotest.Runner{Workspace: w}, MinCases: minCases}
			var parts []proof.Conclusion
			for _, name := range []string{"TestFew", "TestMany"} {
				claim := testutil.NewClaim(name, "It holds.")
				claim.Justification = proof.Justification{Gap: proof.Decidability, Explanation: "Only a run shows it."}
				parts = append(parts, claim.By(source.Test(w.Packages[0], name)))
			}
			return proof.Tree{Root: testutil.NewClaim("all", "They hold.").From(parts...)}, nil
		}}
		result, err := plan.Evaluate(t.Context(), proof.Options{Root: root, Memo: &memo.Local{Dir: t.TempDir()}, Shared: shared})
		require.NoError(t, err)
		assert.Contains(t, gotree.Show(result, "TestFew"), "it ran 3 cases")
		assert.Contains(t, gotree.Show(result, "TestMany"), "long enough for the reporter to wrap its line [cases:100")
		assert.Equal(t, proof.Holds, result.Root.Find("TestMany").Status, gotree.Show(result, "TestMany"))
		return result
	}
	if len(evaluate(50).Stats.Untraced) == 0 { // an untraced run is not shared
		assert.Empty(t, gotree.Recomputed(evaluate(60), "go.test:"))
	}
}
