package codespec_test

import (
	"fmt"
	"go/ast"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/printf"

	"github.com/warrantproof/warrant/evidence/codespec"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

func runAnalysis(tree *gotree.Tree, analyzers ...*analysis.Analyzer) *proof.Result {
	return tree.Evaluate(func(w *tooling.Workspace) gotree.Sources {
		return gotree.Sources{"c": codespec.New(w).Analyze(analyzers...)}
	})
}

type retiredFact struct{ Reason string }

func (*retiredFact) AFact() {}

// newRetiredAnalyzer reports uses of functions whose comment starts with its -mark flag.
func newRetiredAnalyzer(mark string) *analysis.Analyzer {
	a := &analysis.Analyzer{Name: "retired", Doc: "report uses of retired functions", FactTypes: []analysis.Fact{new(retiredFact)}}
	flag := a.Flags.String("mark", mark, "")
	a.Run = func(pass *analysis.Pass) (any, error) {
		for _, file := range pass.Files {
			for _, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && strings.HasPrefix(fn.Doc.Text(), *flag) {
					pass.ExportObjectFact(pass.TypesInfo.Defs[fn.Name], &retiredFact{strings.TrimSpace(fn.Doc.Text())})
				}
			}
		}
		for id, obj := range pass.TypesInfo.Uses {
			if fact := new(retiredFact); pass.ImportObjectFact(obj, fact) {
				pass.Reportf(id.Pos(), "%s", fact.Reason)
			}
		}
		return nil, nil
	}
	return a
}

const importChain = `
-- low/low.go --
package low

type T struct{}

// Fine.
func (T) Old() {}
-- mid/mid.go --
package mid

import "example.com/m/low"

func Get() low.T { return low.T{} }
-- top/top.go --
package top

import "example.com/m/mid"

func Use() { mid.Get().Old() }
-- apart/apart.go --
// Package apart imports nothing.
package apart
`

func TestEditRerunsOnlyImporters(t *testing.T) {
	t.Parallel()
	tree := gotree.New(t, importChain)
	assert.Equal(t, `holds
ok apart/apart.go:2 example.com/m/apart
ok low/low.go:1 example.com/m/low
ok mid/mid.go:1 example.com/m/mid
ok top/top.go:1 example.com/m/top`, gotree.Show(runAnalysis(tree, newRetiredAnalyzer("Retired")), "c"))
	assert.Empty(t, gotree.Recomputed(runAnalysis(tree, newRetiredAnalyzer("Retired")), ""))

	// Only a comment changes, so the compiler's output for mid does not.
	tree.Replace("low/low.go", "Fine.", "Retired: use New.")
	result := runAnalysis(tree, newRetiredAnalyzer("Retired"))
	assert.Contains(t, gotree.Show(result, "c"), "failed top/top.go:5 retired: Retired: use New.")
	assert.ElementsMatch(t, []string{"analyze:retired:low", "analyze:retired:mid", "analyze:retired:top"}, gotree.Recomputed(result, "analyze:"))

	tree.Replace("top/top.go", "func Use", "func Call")
	result = runAnalysis(tree, newRetiredAnalyzer("Retired"))
	assert.Equal(t, proof.Fails, result.Root.Status, "the fact comes from the memo")
	assert.Equal(t, []string{"analyze:retired:top"}, gotree.Recomputed(result, "analyze:"))

	assert.Equal(t, proof.Holds, runAnalysis(tree, newRetiredAnalyzer("Gone")).Root.Status, "a flag is part of the key")
}

func TestFactsFromAReplacedModule(t *testing.T) {
	t.Parallel()
	tree := gotree.At(t, t.TempDir())
	tree.Write(`
-- go.mod --
module example.com/m
go 1.27
require example.com/dep v0.0.0
replace example.com/dep => ./_dep
-- m.go --
package m

import "example.com/dep"

func Use() { dep.Old() }
-- _dep/go.mod --
module example.com/dep
-- _dep/dep.go --
package dep

// Fine.
func Old() {}
`)
	require.Equal(t, proof.Holds, runAnalysis(tree, newRetiredAnalyzer("Retired")).Root.Status)
	tree.Replace("_dep/dep.go", "Fine.", "Retired.")
	assert.Equal(t, "fails\nfailed m.go:5 retired: Retired.", gotree.Show(runAnalysis(tree, newRetiredAnalyzer("Retired")), "c"))
}

func TestPrintfAnalyzerCoversTestsAndWrappers(t *testing.T) {
	t.Parallel()
	tree := gotree.New(t, `
-- say/say.go --
package say

import "fmt"

func Sayf(format string, args ...any) string { return fmt.Sprintf(format, args...) }
-- say/export_test.go --
package say

func Innerf(format string, args ...any) string { return Sayf(format, args...) }

var _ = Sayf("%d", "inner")
-- say/say_test.go --
package say_test

import "example.com/m/say"

var _ = say.Innerf("%d", "outer")
`)
	output := gotree.Show(runAnalysis(tree, printf.Analyzer), "c")
	assert.Regexp(t, `^fails\nfailed say/export_test.go:5 printf: .*"inner".*\nfailed say/say_test.go:5 printf: .*"outer".*$`, output)
}

func TestAnalysisErrorLeavesOnlyItsPackageOpen(t *testing.T) {
	t.Parallel()
	tree := gotree.New(t, importChain)
	tree.Replace("mid/mid.go", "low.T{}", "missing")
	assert.Equal(t, `open
skipped :0 example.com/m/mid: it could not be analyzed: mid/mid.go:5:27: undefined: missing
skipped :0 example.com/m/top: it could not be analyzed: mid/mid.go:5:27: undefined: missing
ok apart/apart.go:2 example.com/m/apart
ok low/low.go:1 example.com/m/low`, gotree.Show(runAnalysis(tree, newRetiredAnalyzer("Retired")), "c"))

	tree.Replace("mid/mid.go", "missing", "low.T{}")
	panicking := &analysis.Analyzer{Name: "crashes", Doc: "crash", Run: func(pass *analysis.Pass) (any, error) {
		if pass.Pkg.Name() == "mid" {
			panic("boom")
		}
		return nil, nil
	}}
	output := gotree.Show(runAnalysis(tree, panicking), "c")
	assert.Regexp(t, `^open\n.*analyzer crashes: panic: boom\n(?s:.*)ok top/`, output)
	assert.Equal(t, "open\nerror: no analyzer was given", gotree.Show(runAnalysis(tree), "c"))
}

func TestAllFacts(t *testing.T) {
	t.Parallel()
	all := &analysis.Analyzer{Name: "all", Doc: "list facts", FactTypes: []analysis.Fact{new(retiredFact)}, Run: func(pass *analysis.Pass) (any, error) {
		pass.ExportPackageFact(&retiredFact{pass.Pkg.Name()})
		if obj := pass.Pkg.Scope().Lookup("T"); obj != nil {
			pass.ExportObjectFact(obj, &retiredFact{"type"})
		}
		var seen []string
		for _, f := range pass.AllPackageFacts() {
			seen = append(seen, f.Package.Name()+"="+f.Fact.(*retiredFact).Reason)
		}
		for _, f := range pass.AllObjectFacts() {
			seen = append(seen, f.Object.Name()+"="+f.Fact.(*retiredFact).Reason)
		}
		slices.Sort(seen)
		pass.Reportf(pass.Files[0].Pos(), "%s", fmt.Sprint(seen))
		return nil, nil
	}}
	assert.Contains(t, gotree.Show(runAnalysis(gotree.New(t, importChain), all), "c"), "top/top.go:1 all: [T=type low=low mid=mid top=top]")
}
