package canfail

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

const (
	testifyPath      = "github.com/stretchr/testify"
	testifySuitePath = testifyPath + "/suite"
	ginkgoPath       = "github.com/onsi/ginkgo"
)

var gocheckPaths = []string{"gopkg.in/check.v1", "github.com/go-check/check"}

// passiveNames are the functions and methods of frameworks that cannot fail a case.
var passiveNames = []string{
	"Log", "Logf", "Skip", "Skipf", "SkipNow", "MkDir", "TestName", "Succeed", "SucceedNow", "Attr", "Helper", "Name", "TempDir", "Setenv", "Cleanup",
	"GinkgoT", "GinkgoTB", "GinkgoHelper", "By", "AddReportEntry", "Print", "Printf", "Println", // Ginkgo
}

func isFrameworkPath(path string) bool {
	return path == testifySuitePath || program.HasPathPrefix(path, ginkgoPath) || slices.Contains(gocheckPaths, path)
}

// mayFailCase reports whether a call may fail a framework's case. A case fails through state that its suite or the
// framework holds, so any call counts whose code is not analyzed and is neither standard nor the code under test.
func (g *callGraph) mayFailCase(call *ssa.CallCommon) bool {
	callee := program.Callee(call)
	if callee == nil {
		return g.isIndirectCall(call)
	}
	path := program.PackagePath(callee)
	switch {
	case path == testifySuitePath: // its assertions are promoted from another package
		return false
	case isFrameworkPath(path):
		return !slices.Contains(passiveNames, callee.Name())
	case program.HasPathPrefix(path, testifyPath):
		return !isTautology(call)
	case callee.Pkg() == g.pass.Pkg:
		return call.IsInvoke()
	case !program.IsFirstParty(g.pass, path):
		return path != "" && !program.IsStandard(path)
	}
	// A helper of another package may assert, and a generated mock fails on an unmet expectation.
	return call.IsInvoke() || callee.Name() == "EXPECT" || g.pass.ImportObjectFact(callee, new(caseHelper))
}

// caseHelper is the fact about an exported function that may fail a framework's case.
type caseHelper struct{ MayFail bool }

func (*caseHelper) AFact() {}

func (*caseHelper) String() string { return "may fail a case" }

// importsFramework reports whether pkg imports a library through which a function can fail a case without a T.
func importsFramework(pkg *types.Package) bool {
	return slices.ContainsFunc(pkg.Imports(), func(p *types.Package) bool {
		return isFrameworkPath(p.Path()) || program.HasPathPrefix(p.Path(), "github.com/onsi/gomega") || p.Path() == testifyPath+"/require"
	})
}

// canFailAsCase reports whether a failure can be reached from fn, which is the body of a framework's case.
func (g *callGraph) canFailAsCase(fn *ssa.Function) bool {
	return slices.ContainsFunc(g.findReachableNodes(fn), func(n *node) bool { return n.CanFail || n.mayFailCase })
}

// isSuiteRun reports whether in calls testify's suite.Run.
func isSuiteRun(in ssa.Instruction) bool {
	call, ok := in.(*ssa.Call)
	if !ok {
		return false
	}
	callee := program.Callee(&call.Call)
	return program.PackagePath(callee) == testifySuitePath && callee.Name() == "Run" && callee.Signature().Recv() == nil
}

// scanSuiteRun records the test methods of suite as subtests. A fixture's assertions are not theirs.
func (g *callGraph) scanSuiteRun(n *node, suite ssa.Value, prog *ssa.Program) {
	boxed, ok := suite.(*ssa.MakeInterface)
	if !ok {
		n.CanFail = true
		return
	}
	for method := range types.NewMethodSet(boxed.X.Type()).Methods() {
		obj := method.Obj().(*types.Func).Origin()
		if !strings.HasPrefix(obj.Name(), "Test") {
			continue
		}
		if fn := prog.FuncValue(obj); fn != nil && fn.Blocks != nil {
			n.callees, n.subtests = append(n.callees, fn), append(n.subtests, subtest{obj.Name(), fn, fn.Pos(), true})
		} else {
			n.CanFail = true
		}
	}
}

// findCases returns the gocheck method that fn is, and the Ginkgo specs that it declares, named as in [Result].
func (g *callGraph) findCases(fn *ssa.Function) (cases []subtest) {
	if recv := fn.Signature.Recv(); recv != nil && strings.HasPrefix(fn.Name(), "Test") && len(fn.Params) == 2 {
		if owner := program.TypeName(recv.Type()); owner != nil && slices.Contains(gocheckPaths, program.PackagePath(program.TypeName(fn.Params[1].Type()))) {
			cases = append(cases, subtest{owner.Name() + "." + fn.Name(), fn, fn.Pos(), true})
		}
	}
	for _, in := range program.ReachableInstructions(fn, nil) {
		if call, ok := in.(*ssa.Call); ok && isSpecDeclaration(&call.Call) {
			if body := findVariadicFunction(call.Call.Args[len(call.Call.Args)-1]); body != nil {
				cases = append(cases, subtest{program.Position(g.pass.Fset, call.Pos()).String(), body, call.Pos(), true})
			}
		}
	}
	return cases
}

func isSpecDeclaration(call *ssa.CallCommon) bool {
	var obj types.Object
	if global := findGlobal(call.Value); global != nil { // Specify, and every name in the dsl packages, is a variable
		obj = global.Object()
	} else if callee := program.Callee(call); callee != nil {
		obj = callee
	}
	return obj != nil && obj.Pkg() != nil && program.HasPathPrefix(obj.Pkg().Path(), ginkgoPath) && (obj.Name() == "It" || obj.Name() == "Specify")
}

// findVariadicFunction returns the function of this package among the variadic arguments args, or nil.
func findVariadicFunction(args ssa.Value) *ssa.Function {
	slice, ok := args.(*ssa.Slice)
	if !ok || slice.X.Referrers() == nil {
		return nil
	}
	for _, use := range *slice.X.Referrers() {
		if element, ok := use.(*ssa.IndexAddr); ok {
			for _, use := range *element.Referrers() {
				if store, ok := use.(*ssa.Store); ok && findLocalFunction(store.Val) != nil {
					return findLocalFunction(store.Val)
				}
			}
		}
	}
	return nil
}
