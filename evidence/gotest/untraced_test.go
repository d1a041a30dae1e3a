package gotest_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

func TestOnlyUntracedRunUsesTestLog(t *testing.T) {
	for _, setting := range []string{"", "off"} {
		t.Setenv("WARRANT_TRACE", setting)
		tree := gotree.At(t, filepath.Join(t.TempDir(), "repo"))
		tree.Write(`
-- go.mod --
module m
go 1.27
-- ../outside --
good
-- a_test.go --
package a
import ("flag"; "os"; "testing")
func TestA(t *testing.T) {
	if text, _ := os.ReadFile("../outside"); string(text) != "good\n" { t.Error(flag.Lookup("test.testlogfile").Value.String() != "") }
}
`)
		sources := func(w *tooling.Workspace) gotree.Sources {
			return gotree.Sources{"m": gotest.Runner{Workspace: w}.Package(w.Packages[0])}
		}
		result := tree.Evaluate(sources)
		require.Equal(t, proof.Holds, result.Root.Status)
		expected := map[bool]string{true: "true", false: "false"}[len(result.Stats.Untraced) > 0]
		tree.Append("../outside", "no more")
		assert.Equal(t, "fails\nfailed a_test.go:4 TestA: "+expected, gotree.Show(tree.Evaluate(sources), "m"))
	}
}
