package gotest_test

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

func TestVariantsRunOnePackageUnderDifferentTags(t *testing.T) {
	t.Parallel()
	tree := gotree.At(t, t.TempDir())
	tree.Write("-- go.mod --\nmodule m\ngo 1.27\n" +
		"-- unit_test.go --\n//go:build !integration\n\npackage m\nimport \"testing\"\nfunc TestUnit(t *testing.T) {}\n" +
		"-- integration_test.go --\n//go:build integration\n\npackage m\nimport \"testing\"\nfunc TestDatabase(t *testing.T) {}\n")
	evaluate := func() *proof.Result {
		return tree.EvaluateVariants(func(w *tooling.Workspace) gotree.Sources {
			return gotree.Sources{w.Packages[0].ID: gotest.Runner{Workspace: w}.Package(w.Packages[0])}
		}, tooling.Settings{}, tooling.Settings{Tags: []string{"integration"}, Variant: "db"})
	}
	result := evaluate()
	assert.Equal(t, "holds\nok :0 TestUnit", gotree.Show(result, "m"))
	assert.Equal(t, "holds\nok :0 TestDatabase", gotree.Show(result, "m+db"))
	assert.ElementsMatch(t, []string{"test:m", "test:m+db"}, gotree.Recomputed(result, "test:"))
	assert.Empty(t, evaluate().Stats.Misses)

	tree.Replace("integration_test.go", "{}", "{ t.Fail() }")
	result = evaluate()
	assert.Equal(t, "holds\nok :0 TestUnit", gotree.Show(result, "m"))
	assert.Equal(t, "fails\nfailed :0 TestDatabase", gotree.Show(result, "m+db"))
	assert.Equal(t, "go test -tags=integration -count=1 '-run=^TestDatabase$' .", result.Root.Find("m+db").Obligations()[0].Reproduce)
}

func TestUnusedBinaryIsRemovedBeforeTheEvaluationEnds(t *testing.T) {
	tree, tempDir := gotree.At(t, t.TempDir()), t.TempDir()
	t.Setenv("TMPDIR", tempDir)
	tree.Write("-- go.mod --\nmodule m\ngo 1.27\n-- m.go --\npackage m\nfunc Unused() int { return 1 }\n" +
		"-- m_test.go --\npackage m\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n")
	result := tree.Evaluate(func(w *tooling.Workspace) gotree.Sources {
		return gotree.Sources{"m": gotest.Runner{Workspace: w}.Package(w.Packages[0])}
	})
	require.Equal(t, proof.Holds, result.Root.Status)
	if len(result.Stats.Untraced) > 0 {
		t.Skip("an untraced run depends on every file, so the edit would rerun it")
	}

	tree.Replace("m.go", "return 1", "return 2")
	result = tree.Evaluate(func(w *tooling.Workspace) gotree.Sources {
		observer := proof.Rule{ID: "observer", Kind: proof.Tooling}.Func(func(_ context.Context, p *proof.Pass) error {
			binary, err := w.Target(w.Packages[0]).TestBinary().Get(p)
			if err != nil || binary.ID == "" {
				return fmt.Errorf("no test binary was linked: %w", err)
			}
			p.Wait(func() {
				assert.EventuallyWithT(t, func(c *assert.CollectT) { assert.Empty(c, listTestBinaries(tempDir)) }, 20*time.Second, 10*time.Millisecond)
			})
			p.OK("binaries")
			return nil
		})
		return gotree.Sources{"m": gotest.Runner{Workspace: w}.Package(w.Packages[0]), "observer": observer}
	})
	assert.Equal(t, proof.Holds, result.Root.Status, gotree.Show(result, "observer"))
	assert.Len(t, gotree.Recomputed(result, "go.testbinary:"), 1)
	assert.Empty(t, gotree.Recomputed(result, "go.test:"))
}

func listTestBinaries(dir string) (files []string) {
	_ = filepath.WalkDir(dir, func(file string, _ fs.DirEntry, _ error) error { // files disappear during the walk
		if strings.HasSuffix(file, ".test") {
			files = append(files, file)
		}
		return nil
	})
	return files
}
