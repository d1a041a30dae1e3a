package codespec_test

import (
	"go/ast"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"

	"github.com/warrantproof/warrant/evidence/codespec"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

func analyzeWith(tree *gotree.Tree, options codespec.AnalysisOptions, analyzers ...*analysis.Analyzer) *proof.Result {
	return tree.Evaluate(func(w *tooling.Workspace) gotree.Sources {
		return gotree.Sources{"c": codespec.New(w).AnalyzeWith(options, analyzers...)}
	})
}

// newDenylistAnalyzer reports uses of the functions whose names readConfig returns.
// Only a package that declares a function calls it, so importers depend on facts.
func newDenylistAnalyzer(readConfig func(*analysis.Pass) []byte) *analysis.Analyzer {
	return &analysis.Analyzer{Name: "denylist", Doc: "report denied functions", FactTypes: []analysis.Fact{new(retiredFact)}, Run: func(pass *analysis.Pass) (any, error) {
		for _, file := range pass.Files {
			for _, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && strings.Contains(string(readConfig(pass)), fn.Name.Name) {
					pass.ExportObjectFact(pass.TypesInfo.Defs[fn.Name], &retiredFact{})
				}
			}
		}
		for id, obj := range pass.TypesInfo.Uses {
			if pass.ImportObjectFact(obj, new(retiredFact)) {
				pass.Reportf(id.Pos(), "%s", id.Name)
			}
		}
		return nil, nil
	}}
}

// The package lib has tests, so its facts come from a step of their own.
const twoModules = `
-- go.mod --
module m
go 1.27
require example.com/dep v0.0.0
replace example.com/dep => ./_dep
-- m.go --
package m

import ("example.com/dep"; "m/lib")

var _, _ = dep.External, lib.Internal
-- lib/lib.go --
package lib

func Internal() {}
-- lib/lib_test.go --
package lib
-- _dep/go.mod --
module example.com/dep
-- _dep/dep.go --
package dep

func External() {}
`

func TestConfigurationFileIsAnInput(t *testing.T) {
	const config = "../conf/lint/deny.txt" // outside the root, where nothing else records it
	for name, c := range map[string]struct {
		inputs              []string
		flag                string
		usesPass, isRootCwd bool
	}{
		"declared path":             {inputs: []string{config}},
		"declared absolute path":    {inputs: []string{"$ROOT/" + config}},
		"declared pattern":          {inputs: []string{"../conf/*/*.txt"}},
		"declared directory":        {inputs: []string{"../conf"}},
		"file in a flag":            {flag: "$ROOT/" + config},
		"directory in a flag":       {flag: "$ROOT/../conf"},
		"list in a flag":            {flag: "other.txt,$ROOT/" + config},
		"relative to the root":      {flag: config, isRootCwd: true},
		"relative to the directory": {flag: "conf/lint/deny.txt"},
		"Pass.ReadFile":             {usesPass: true},
	} {
		t.Run(name, func(t *testing.T) {
			tree := gotree.At(t, filepath.Join(t.TempDir(), "repo"))
			tree.Write(twoModules)
			if t.Chdir(filepath.Dir(tree.Root)); c.isRootCwd {
				t.Chdir(tree.Root)
			}
			expandRoot := strings.NewReplacer("$ROOT", filepath.ToSlash(tree.Root)).Replace
			analyzer := newDenylistAnalyzer(func(pass *analysis.Pass) (text []byte) {
				if c.usesPass {
					text, _ = pass.ReadFile(config)
				} else {
					text, _ = os.ReadFile(filepath.Join(tree.Root, config))
				}
				return text
			})
			analyzer.Flags.String("config", expandRoot(c.flag), "")
			var options codespec.AnalysisOptions
			for _, input := range c.inputs {
				options.Inputs = append(options.Inputs, expandRoot(input))
			}
			evaluate := func() *proof.Result { return analyzeWith(tree, options, analyzer) }
			require.Equal(t, proof.Holds, evaluate().Root.Status)

			tree.Write("-- " + config + " --\nInternal")
			assert.Contains(t, gotree.Show(evaluate(), "c"), "failed m.go:5 denylist: Internal")
			tree.Write("-- ../unrelated.txt --\n")
			assert.Empty(t, gotree.Recomputed(evaluate(), "analyze:"))

			tree.Replace(config, "Internal", "External")
			output := gotree.Show(evaluate(), "c")
			assert.Contains(t, output, "failed m.go:5 denylist: External")
			assert.NotContains(t, output, "Internal")

			require.NoError(t, os.Remove(filepath.Join(tree.Root, config)))
			assert.Equal(t, proof.Holds, evaluate().Root.Status)
		})
	}
}

func TestPackagesLimitTheAnalysis(t *testing.T) {
	t.Parallel()
	tree := gotree.New(t, importChain)
	tree.Replace("low/low.go", "Fine.", "Retired.")
	topOnly := &analysis.Analyzer{Name: "toponly", Doc: "panic outside top", Run: func(pass *analysis.Pass) (any, error) {
		if pass.Pkg.Name() != "top" {
			panic("analyzed " + pass.Pkg.Name())
		}
		return nil, nil
	}}
	result := analyzeWith(tree, codespec.AnalysisOptions{Packages: []string{"./top/..."}}, newRetiredAnalyzer("Retired"), topOnly)
	assert.Equal(t, "fails\nfailed top/top.go:5 retired: Retired.", gotree.Show(result, "c"), "facts still come from other packages")
	assert.Equal(t, []string{"codespec:retired,toponly:./top/..."}, gotree.Recomputed(result, "codespec:"))
}

func TestInvalidOptionsAreErrors(t *testing.T) {
	t.Parallel()
	tree := gotree.New(t, importChain)
	for expected, options := range map[string]codespec.AnalysisOptions{
		`AnalysisOptions.Packages: "./tpo" matches no package`: {Packages: []string{"./low", "./tpo"}},
		`AnalysisOptions.Inputs: "conf/[" is not a path`:       {Inputs: []string{"conf/["}},
		`AnalysisOptions.Inputs: "" is not a path`:             {Inputs: []string{""}},
	} {
		assert.Contains(t, gotree.Show(analyzeWith(tree, options, newRetiredAnalyzer("Retired")), "c"), "open\nerror: "+expected)
	}
}

const retiredFunction = "-- m.go --\npackage m\n\n// Retired.\nfunc Old() {}\n"

func TestGeneratedFilesAreSkippedByDefault(t *testing.T) {
	t.Parallel()
	tree := gotree.New(t, retiredFunction+`
-- parser.go --
// Code generated by goyacc. DO NOT EDIT.

package m

var _ = Old

//line parser.y:9
var _ = Old
`)
	assert.Equal(t, "holds\nok m.go:1 example.com/m", gotree.Show(runAnalysis(tree, newRetiredAnalyzer("Retired")), "c"))
	assert.Equal(t, "fails\nfailed parser.go:5 retired: Retired.\nfailed parser.y:9 retired: Retired.",
		gotree.Show(analyzeWith(tree, codespec.AnalysisOptions{IncludeGenerated: true}, newRetiredAnalyzer("Retired")), "c"))
}

func TestNolintExemptsAFinding(t *testing.T) {
	t.Parallel()
	tree := gotree.New(t, retiredFunction+"\nvar _ = Old //nolint:errcheck,retired // until v2\nvar _ = Old //nolint:errcheck\n")
	assert.Equal(t, "fails\nfailed m.go:7 retired: Retired.", gotree.Show(runAnalysis(tree, newRetiredAnalyzer("Retired")), "c"))

	tree.Replace("m.go", "errcheck\n", "retired\n")
	for range 2 { // the second evaluation replays
		result := runAnalysis(tree, newRetiredAnalyzer("Retired"))
		assert.Equal(t, proof.Holds, result.Root.Status)
		assert.Equal(t, []proof.Omission{
			{ID: "codespec:m.go:retired", Reason: "//nolint:retired, line 6"},
			{ID: "codespec:m.go:retired", Reason: "//nolint:retired, line 7"},
		}, result.Exempt)
	}
}
