// Package canfail defines an analyzer that reports tests from which no failure
// can be reached.
//
// A failure is a call of Error, Fatal, Fail or their variants; a panic, log.Fatal
// or os.Exit written in a test file; or passing the test's T to code that is not
// analyzed, such as an assertion library. Helpers in the same module, subtests,
// cleanups and property functions are followed. Code after a return or a Skip, under
// a constant condition, or in a loop over an empty table is not reached. A testify
// assertion that is true as written does not count. Nor does a crash in the code
// under test: nearly any call can crash.
//
// A testify suite method, a gocheck method and a Ginkgo spec are analyzed without their
// fixtures. In them, any call into another module counts, unless it only logs or skips.
package canfail

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// Result holds a package's tests, fuzz targets and examples by name, and as
// "TestName/sub" the subtests whose names are constant and the methods of a testify suite.
// A gocheck method is there as "Type.TestName", and a Ginkgo spec as "file.go:line".
type Result map[string]Test

// A Test is the analysis result for one test function or subtest.
type Test struct {
	At      token.Position
	CanFail bool
	// Uses lists the property-testing packages that the test reaches, by import path.
	Uses []string `json:",omitempty"`
	// Hollow is true if the test checks properties or fuzzes, and no such check can fail it.
	Hollow bool `json:",omitzero"`
	// QuickCases is the smallest constant case count that the test passes to testing/quick, or 0.
	QuickCases int `json:",omitzero"`
}

// Import paths of the property-testing packages in [Test.Uses].
const (
	Rapid  = "pgregory.net/rapid"
	Gopter = "github.com/leanovate/gopter"
	Quick  = "testing/quick"
)

// summary is the fact about an exported function that takes a T, or about a source of a quick.Config.
type summary struct {
	CanFail bool
	Uses    []string
	// HasFailableProperty is true if the function checks a property that can fail, and
	// HasVacuousProperty if it checks one that cannot.
	HasFailableProperty, HasVacuousProperty bool
	QuickCases                              int
	// QuickParams are the indexes of the parameters that set a case count of testing/quick.
	QuickParams []int
	// ConfigCases is the case count of the quick.Config that a function returns or a variable holds, or 0.
	ConfigCases int
}

func (h *summary) merge(other summary) {
	h.CanFail, h.HasFailableProperty, h.HasVacuousProperty = h.CanFail || other.CanFail, h.HasFailableProperty || other.HasFailableProperty, h.HasVacuousProperty || other.HasVacuousProperty
	h.Uses = append(h.Uses, other.Uses...)
	if other.QuickCases > 0 && (h.QuickCases == 0 || other.QuickCases < h.QuickCases) {
		h.QuickCases = other.QuickCases
	}
}

func (*summary) AFact() {}

func (h *summary) String() string {
	if h.CanFail {
		return "can fail"
	}
	return "cannot fail"
}

// New returns the analyzer.
func New() *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:       "test_can_fail",
		Doc:        "report tests from which no failure can be reached",
		FactTypes:  []analysis.Fact{new(summary), new(caseHelper)},
		ResultType: reflect.TypeFor[Result](),
		Run:        analyzePackage,
	}
}

func analyzePackage(pass *analysis.Pass) (any, error) {
	result, usesFramework := Result{}, importsFramework(pass.Pkg)
	if !importsAny(pass.Pkg, "testing", Rapid, Quick) && !usesFramework {
		return result, nil
	}
	_, funcs := program.BuildFunctions(pass)
	g := &callGraph{pass: pass, nodes: map[*ssa.Function]*node{}, bounds: newBoundFinder(pass, funcs)}
	if g.bounds != nil {
		g.bounds.exportConfigs(funcs[0].Pkg)
	}
	for _, fn := range funcs {
		if usesFramework {
			for _, c := range g.findCases(fn) {
				g.addTest(result, c)
			}
		}
		switch obj := fn.Object(); {
		case obj == nil || !obj.Exported():
		case program.InTest(fn) && isTest(fn):
			if g.addTest(result, subtest{name: fn.Name(), fn: fn, pos: fn.Pos()}); !result[fn.Name()].CanFail {
				pass.Reportf(fn.Pos(), "%s cannot fail: it reaches no assertion", fn.Name())
			}
		default:
			g.exportFacts(fn, usesFramework)
		}
	}
	return result, nil
}

func importsAny(pkg *types.Package, paths ...string) bool {
	return slices.ContainsFunc(pkg.Imports(), func(p *types.Package) bool { return slices.Contains(paths, p.Path()) })
}

// addTest adds test and its subtests to result.
func (g *callGraph) addTest(result Result, test subtest) {
	name, reached := test.name, g.summarizeReachable(test.fn)
	// Subtests that share a name are distinguished only at run time.
	reached.CanFail = reached.CanFail || result[name].CanFail || strings.HasPrefix(name, "Example") || test.isCase && g.canFailAsCase(test.fn)
	result[name] = Test{
		At: program.Position(g.pass.Fset, test.pos), CanFail: reached.CanFail, Uses: reached.Uses,
		Hollow: reached.HasVacuousProperty && !reached.HasFailableProperty, QuickCases: reached.QuickCases,
	}
	for _, sub := range g.ensureNode(test.fn).subtests {
		if strings.Count(name, "/") < 4 {
			sub.name, sub.isCase = name+"/"+strings.ReplaceAll(sub.name, " ", "_"), sub.isCase || test.isCase
			g.addTest(result, sub)
		}
	}
}

// exportFacts describes an exported function to the packages that import it.
func (g *callGraph) exportFacts(fn *ssa.Function, usesFramework bool) {
	var fact summary
	takesT := slices.ContainsFunc(fn.Params, func(p *ssa.Parameter) bool { return isTestingType(p.Type()) })
	if takesT {
		fact = g.summarizeReachable(fn)
	}
	if g.bounds != nil {
		g.bounds.summarizeExported(fn, &fact)
	}
	if takesT || fact.ConfigCases > 0 || len(fact.QuickParams) > 0 {
		g.pass.ExportObjectFact(fn.Object(), &fact)
	}
	if usesFramework && !strings.HasPrefix(fn.Name(), "Test") && g.canFailAsCase(fn) {
		g.pass.ExportObjectFact(fn.Object(), &caseHelper{MayFail: true})
	}
}

func isTest(fn *ssa.Function) bool {
	if fn.Signature.Recv() != nil || fn.Name() == "TestMain" {
		return false
	}
	if strings.HasPrefix(fn.Name(), "Example") {
		return len(fn.Params) == 0
	}
	return (strings.HasPrefix(fn.Name(), "Test") || strings.HasPrefix(fn.Name(), "Fuzz")) && len(fn.Params) == 1 && isTestingType(fn.Params[0].Type())
}

// isTestingType reports whether t is one of the types through which a test fails.
func isTestingType(t types.Type) bool {
	name := program.TypeName(t)
	path := program.PackagePath(name)
	return (path == "testing" || path == Rapid) && slices.Contains([]string{"T", "TB", "F", "B", "common"}, name.Name())
}
