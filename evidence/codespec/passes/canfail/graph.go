package canfail

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// A callGraph links each function to those that its reachable code references.
type callGraph struct {
	pass   *analysis.Pass
	nodes  map[*ssa.Function]*node
	bounds *boundFinder // nil if the package cannot reach testing/quick
}

type node struct {
	summary
	callees  []*ssa.Function
	subtests []subtest
	// assertionOnlyProperties are the property functions whose return values cannot fail the test.
	assertionOnlyProperties []*ssa.Function
	// hasIndirectCall is true if the function calls a value that may have captured a T.
	hasIndirectCall bool
	// mayFailCase is true if the function may fail a framework's case, without a T.
	mayFailCase bool
}

type subtest struct {
	name string
	fn   *ssa.Function
	pos  token.Pos
	// isCase is true of a framework's case, and of its subtests.
	isCase bool
}

// summarizeReachable merges the summaries of all functions reachable from from.
func (g *callGraph) summarizeReachable(from *ssa.Function) (reached summary) {
	for _, n := range g.findReachableNodes(from) {
		reached.merge(n.summary)
		reached.CanFail = reached.CanFail || slices.ContainsFunc(n.subtests, func(s subtest) bool { return s.isCase && g.canFailAsCase(s.fn) })
		for _, body := range n.assertionOnlyProperties {
			fails := slices.ContainsFunc(g.findReachableNodes(body), func(n *node) bool { return n.CanFail || n.hasIndirectCall })
			reached.merge(summary{HasFailableProperty: fails, HasVacuousProperty: !fails})
		}
	}
	slices.Sort(reached.Uses)
	reached.Uses = slices.Compact(reached.Uses)
	return reached
}

// findReachableNodes returns the node of from and of every function reachable from it.
func (g *callGraph) findReachableNodes(from *ssa.Function) []*node {
	seen, nodes := map[*ssa.Function]bool{from: true}, []*node{g.ensureNode(from)}
	for i := 0; i < len(nodes); i++ {
		for _, fn := range nodes[i].callees {
			if !seen[fn] {
				seen[fn], nodes = true, append(nodes, g.ensureNode(fn))
			}
		}
	}
	return nodes
}

func (g *callGraph) ensureNode(fn *ssa.Function) *node {
	if g.nodes[fn] == nil {
		g.nodes[fn] = &node{}
		for _, in := range program.ReachableInstructions(fn, isSkipCall) {
			g.scanInstruction(g.nodes[fn], in)
		}
		if g.bounds != nil {
			g.nodes[fn].merge(summary{QuickCases: toCaseCount(g.bounds.findFewestCases(fn, nil, 0))})
		}
	}
	return g.nodes[fn]
}

// isSkipCall reports whether an instruction ends the test as skipped.
func isSkipCall(in ssa.Instruction) bool {
	call, ok := in.(*ssa.Call)
	if !ok {
		return false
	}
	callee := program.Callee(&call.Call)
	path := program.PackagePath(callee)
	return (path == "testing" || path == Rapid || isFrameworkPath(path)) && slices.Contains([]string{"Skip", "Skipf", "SkipNow"}, callee.Name())
}

// scanInstruction adds the callees and failure sites of in to n.
func (g *callGraph) scanInstruction(n *node, in ssa.Instruction) {
	n.callees = append(n.callees, program.ReferencedFunctions(in)...)
	switch in := in.(type) {
	case *ssa.Panic:
		// The panics that SSA adds, as after a range over a function, have no position.
		n.CanFail = n.CanFail || in.Pos().IsValid() && program.InTest(in.Parent())
	case *ssa.MakeInterface:
		n.CanFail = n.CanFail || leaksT(in, in.X)
		isSuite := len(*in.Referrers()) == 1 && isSuiteRun((*in.Referrers())[0])
		if name := program.TypeName(in.X.Type()); name != nil && name.Pkg() == g.pass.Pkg && !isSuite {
			for method := range types.NewMethodSet(in.X.Type()).Methods() {
				if fn := in.Parent().Prog.FuncValue(method.Obj().(*types.Func).Origin()); fn != nil {
					n.callees = append(n.callees, fn)
				}
			}
		}
	case *ssa.ChangeInterface:
		n.CanFail = n.CanFail || leaksT(in, in.X)
	case *ssa.Store:
		if field, ok := in.Addr.(*ssa.FieldAddr); ok && isTestingType(in.Val.Type()) {
			owner := program.TypeName(field.X.Type())
			n.CanFail = n.CanFail || owner != nil && owner.Pkg() != g.pass.Pkg
		}
	case ssa.CallInstruction:
		g.scanCall(n, in)
	}
}

func (g *callGraph) scanCall(n *node, in ssa.CallInstruction) {
	callee, args := program.Callee(in.Common()), program.Arguments(in.Common())
	passesT := slices.ContainsFunc(args, func(arg ssa.Value) bool { return isTestingType(arg.Type()) })
	n.hasIndirectCall = n.hasIndirectCall || g.isIndirectCall(in.Common())
	n.mayFailCase = n.mayFailCase || g.mayFailCase(in.Common())
	if callee == nil {
		n.CanFail = n.CanFail || passesT && in.Common().StaticCallee() == nil
		return
	}
	path, name := program.PackagePath(callee), callee.Name()
	n.scanPropertyCall(in, path, name, args)
	switch {
	case path == "testing" || path == "testing/synctest" || path == Rapid:
		n.CanFail = n.CanFail || slices.Contains([]string{"Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"}, name)
		if name == "Run" || name == "Fuzz" || name == "Check" || name == "Test" {
			n.scanTestBody(name, args, in.Pos())
		}
	case isSuiteRun(in):
		g.scanSuiteRun(n, args[1], in.Parent().Prog)
	case path == testifySuitePath && name == "Run":
		n.scanTestBody(name, args, in.Pos())
	case path == "os" && name == "Exit", path == "log" && (strings.HasPrefix(name, "Fatal") || strings.HasPrefix(name, "Panic")):
		n.CanFail = n.CanFail || program.InTest(in.Parent())
	case passesT && (callee.Pkg() != g.pass.Pkg || in.Common().IsInvoke()):
		reached := summary{CanFail: true}
		if callee.Pkg() != g.pass.Pkg && program.InModule(g.pass, path) {
			g.pass.ImportObjectFact(callee, &reached)
		}
		n.merge(reached)
	}
}

// isIndirectCall reports whether a call is of a function value, or of a method such as
// those of require.New(t).
func (g *callGraph) isIndirectCall(call *ssa.CallCommon) bool {
	callee := program.Callee(call)
	if callee == nil {
		_, builtin := call.Value.(*ssa.Builtin)
		return !builtin && call.StaticCallee() == nil
	}
	path := program.PackagePath(callee)
	if callee.Signature().Recv() == nil || path == "" || path == Rapid || program.IsStandard(path) {
		return false
	}
	return call.IsInvoke() || !program.IsFirstParty(g.pass, path)
}

// scanTestBody records the callback of Run, Fuzz, Check or Test, which receives a T.
func (n *node) scanTestBody(caller string, args []ssa.Value, pos token.Pos) {
	if len(args) == 0 {
		return
	}
	body := args[len(args)-1]
	if wrapper, ok := body.(*ssa.Call); ok && program.PackagePath(program.Callee(&wrapper.Call)) == Rapid {
		n.scanTestBody("", wrapper.Call.Args, pos)
		return
	}
	fn := findLocalFunction(body)
	if fn == nil {
		n.CanFail = true
	} else if caller == "Run" && len(args) == 3 {
		if name, ok := program.ConstantString(args[1]); ok {
			n.subtests = append(n.subtests, subtest{name: name, fn: fn, pos: pos})
		}
	}
}

// findLocalFunction returns the function that v denotes if its body is in this package, or nil.
func findLocalFunction(v ssa.Value) *ssa.Function {
	if fn := program.StaticFunction(unwrapInterface(v)); fn != nil && fn.Blocks != nil {
		return fn
	}
	return nil
}

func unwrapInterface(v ssa.Value) ssa.Value {
	if boxed, ok := v.(*ssa.MakeInterface); ok {
		return boxed.X
	}
	return v
}
