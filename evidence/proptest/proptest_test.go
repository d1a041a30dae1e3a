package proptest_test

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/evidence/codespec"
	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/proptest"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

const properties = `
-- r/r_test.go --
package r

import (
	"testing"

	"pgregory.net/rapid"
)

func below(limit int) func(*rapid.T) {
	return func(t *rapid.T) {
		if n := rapid.IntRange(0, 1000).Draw(t, "n"); n >= limit {
			t.Fatal("too big")
		}
	}
}

func TestHolds(t *testing.T)  { rapid.Check(t, below(1001)) }
func TestBreaks(t *testing.T) { t.Run("sub", rapid.MakeCheck(below(100))) }
func TestEmpty(t *testing.T)  { rapid.Check(t, func(t *rapid.T) { rapid.Int().Draw(t, "n") }) }

func TestNeverChecks(t *testing.T) {
	if t.Name() == "" {
		rapid.Check(t, below(0))
	}
}

func TestHollow(t *testing.T) {
	if t.Name() == "" {
		t.Fatal("the setup failed")
	}
	TestEmpty(t)
}
-- q/q_test.go --
package q

import (
	"testing"
	"testing/quick"
)

func TestQuick(t *testing.T) {
	if err := quick.Check(func(n uint8) bool { return int(n) < 256 }, nil); err != nil {
		t.Error(err)
	}
}

func TestQuickBreaks(t *testing.T) { t.Error(quick.Check(func(struct{}) bool { return false }, nil)) }

func TestQuickIgnored(t *testing.T) {
	t.Log(quick.Check(func(struct{}) bool { return false }, nil))
	if t.Name() == "" {
		t.Fail()
	}
}

func odd(t *testing.T, n int) {
	if n%2 == 0 {
		t.Fatal("even")
	}
}

func FuzzSeeds(f *testing.F)   { f.Add(1); f.Add(3); f.Fuzz(odd) }
func FuzzBreaks(f *testing.F)  { f.Add(1); f.Add(2); f.Fuzz(odd) }
func FuzzNoSeeds(f *testing.F) { f.Fuzz(odd) }
func TestPlain(t *testing.T)   { odd(t, 1) }

func TestQuickFew(t *testing.T) {
	if err := quick.Check(func(n uint8) bool { return int(n) < 256 }, &quick.Config{MaxCount: 2}); err != nil {
		t.Error(err)
	}
}

func TestQuickSkips(t *testing.T) {
	t.Run("plain", TestPlain)
	t.Run("quick", func(t *testing.T) {
		if t.Name() != "" {
			t.Skip()
		}
		TestQuick(t)
	})
}
`

func TestTools(t *testing.T) {
	tree := gotree.New(t, properties)
	evaluate := func(source proptest.Source, names map[string][]string) *proof.Result {
		return tree.Evaluate(func(w *tooling.Workspace) gotree.Sources {
			source.Tests.Workspace, source.Code = w, codespec.New(w)
			sources := gotree.Sources{}
			for dir, tests := range names {
				pkg, _ := w.Lookup(dir)
				for _, name := range tests {
					sources[name] = source.Test(pkg, name)
				}
				sources[dir] = source.Runner().Package(pkg)
			}
			return sources
		})
	}
	result := evaluate(proptest.Source{Seed: 7}, map[string][]string{
		"r": {"TestHolds", "TestBreaks", "TestEmpty", "TestNeverChecks", "TestHollow"},
		"q": {"TestQuick", "TestQuickBreaks", "TestQuickIgnored", "FuzzSeeds", "FuzzBreaks", "FuzzNoSeeds", "TestPlain", "TestGone", "TestQuickFew", "TestQuickSkips"},
	})
	for id, expected := range map[string]string{
		"TestHolds":        `^holds\nok r/r_test.go:17 TestHolds \[cases:100 seed:7 tool:rapid\]$`,
		"TestBreaks":       `^fails\nfailed r/r_test.go:12 TestBreaks/sub \[cases:\d+ seed:\d+ tool:rapid\]: failed after \d+ tests: too big\ncounterexample: n: 100$`,
		"TestEmpty":        `^open\n.*TestEmpty cannot fail`,
		"TestNeverChecks":  `^open\n.*no property-testing tool reported any cases`,
		"TestHollow":       `^open\n.*its property cannot fail the test`,
		"TestQuickFew":     `^open\n.*it ran 2 cases, and 50 are needed`,
		"TestQuickSkips":   `^open\n.*a subtest skipped`,
		"TestQuick":        `^holds\nok q/q_test.go:8 TestQuick \[tool:testing/quick\]$`,
		"TestQuickBreaks":  `^fails\nfailed q/q_test.go:14 TestQuickBreaks \[cases:0 tool:testing/quick\]: .*\ncounterexample: struct \{\}\{\}$`,
		"TestQuickIgnored": `^fails\n`,
		"FuzzSeeds":        `^holds\nok q/q_test.go:29 FuzzSeeds \[cases:2 tool:fuzz seeds\]$`,
		"FuzzBreaks":       `^fails\nfailed q/q_test.go:25 FuzzBreaks (?s:.*)even\ncounterexample: seed#1$`,
		"FuzzNoSeeds":      `^open\n.*no seeds`,
		"TestPlain":        `^open\n`,
		"TestGone":         `^open\n.*no such test`,
	} {
		assert.Regexp(t, expected, gotree.Show(result, id), id)
	}
	assert.ElementsMatch(t, []string{"go.test:q", "go.test:r"}, gotree.Recomputed(result, "go.test:"), "each package runs once")

	if runtime.GOOS != "windows" {
		reproduce := exec.Command("sh", "-c", result.Root.Find("TestBreaks").Evidence[0].Observations[0].Reproduce)
		reproduce.Dir = tree.Root
		output, err := reproduce.CombinedOutput()
		assert.Error(t, err)
		assert.Contains(t, string(output), "failed after 0 tests: too big")
	}
	assert.NoDirExists(t, filepath.Join(tree.Root, "r", "testdata"))

	short := map[string][]string{"r": {"TestHolds"}}
	assert.Regexp(t, `^open\n.*it ran 20 cases, and 50 are needed`, gotree.Show(evaluate(proptest.Source{Tests: gotest.Runner{Short: true}}, short), "TestHolds"))
	assert.Regexp(t, `^holds\n.*cases:20 seed:1 `, gotree.Show(evaluate(proptest.Source{Tests: gotest.Runner{Short: true}, MinCases: 20}, short), "TestHolds"))
}
