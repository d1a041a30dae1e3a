package codespec_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

// low's external test reaches, through mid, a method that only low's own test declares.
const testedChain = chain + `
-- kit/kit.go --
package kit

type Tool struct{}

// Fine.
func (Tool) Use() {}
-- low/export_test.go --
package low

import "example.com/m/kit"

func (T) Tool() (tool kit.Tool) { return }
-- low/low_test.go --
package low_test

import "example.com/m/mid"

func use() { mid.Get().Tool().Use() }
-- only/only_test.go --
package only_test

import "example.com/m/low"

var _ = low.T.Old
`

func TestExternalTestsSeeWhatInnerTestsAdd(t *testing.T) {
	t.Parallel()
	tree := gotree.New(t, testedChain)
	result := analyze(tree, retiring("Retired"))
	require.Equal(t, proof.Holds, result.Root.Status, gotree.Show(result, "c"))

	tree.Replace("kit/kit.go", "Fine.", "Retired tool.")
	tree.Replace("low/low.go", "Fine.", "Retired method.")
	shown := gotree.Show(analyze(tree, retiring("Retired")), "c")
	assert.Contains(t, shown, "failed low/low_test.go:5 retired: Retired tool.")
	assert.Contains(t, shown, "failed only/only_test.go:5 retired: Retired method.")
}

func TestTestsThatDoNotBuildAreOpen(t *testing.T) {
	t.Parallel()
	tree := gotree.New(t, testedChain+"-- top/internal/own/own.go --\npackage own\n-- bad/bad.go --\npackage bad\n\nvar _ = missing\n")
	for text, want := range map[string]string{
		`var _ int = ""`:                            "low/more_test.go:3:13: cannot use",
		`import _ "example.com/m/mid"`:              "import cycle not allowed in test",
		`import _ "example.com/m/top/internal/own"`: "use of internal package",
		`import _ "example.com/m/bad"`:              "bad/bad.go:3:9: undefined: missing",
		`import _ "all"`:                            "not an importable package",
	} {
		tree.Write("-- low/more_test.go --\npackage low\n\n" + text)
		shown := gotree.Show(analyze(tree, retiring("Retired")), "c")
		assert.Regexp(t, "example.com/m/low: it could not be analyzed: .*"+want, shown)
		assert.Contains(t, shown, "ok mid/mid.go", "the package without its tests still serves importers")
	}
}

func TestCgoWithTests(t *testing.T) {
	t.Parallel()
	if enabled, _ := exec.Command("go", "env", "CGO_ENABLED").Output(); strings.TrimSpace(string(enabled)) != "1" {
		t.Skip("cgo is off")
	}
	tree := gotree.New(t, `
-- c.go --
package m

// static int one(void) { return 1; }
import "C"

// Retired.
func One() int { return int(C.one()) }
-- c_test.go --
package m

var _ = One()
`)
	assert.Equal(t, "fails\nfailed c_test.go:3 retired: Retired.", gotree.Show(analyze(tree, retiring("Retired")), "c"))
}

func TestDotsInTheCheckoutsPathAreNoWildcard(t *testing.T) {
	t.Parallel()
	tree := gotree.At(t, filepath.Join(t.TempDir(), "wait...what"))
	tree.Write("-- go.mod --\nmodule example.com/m\ngo 1.27\n" + testedChain)
	result := analyze(tree, retiring("Retired"))
	assert.Equal(t, proof.Holds, result.Root.Status, gotree.Show(result, "c"))
}
