package routes

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

type scanner struct {
	*callIndex
	pass           *analysis.Pass
	result         *Result
	funcs          []*ssa.Function
	live           map[*ssa.Function]bool
	flows          map[flow]bool
	phis           map[*ssa.Phi]bool
	groupCallbacks map[ssa.Instruction]bool // calls that pass a group to a known callback
}

func scanPackage(pass *analysis.Pass, calls catalog) *Result {
	s := &scanner{
		callIndex: calls.buildIndex(pass.Pkg), pass: pass, result: &Result{Package: pass.Pkg.Path(), ImportPath: pass.Pkg.Path()},
		flows: map[flow]bool{}, phis: map[*ssa.Phi]bool{}, groupCallbacks: map[ssa.Instruction]bool{},
	}
	for _, imported := range pass.Pkg.Imports() {
		if !program.IsStandard(imported.Path()) || program.InModule(pass, imported.Path()) {
			s.result.Imports = append(s.result.Imports, imported.Path())
		}
	}
	if !s.usesRouters() {
		return s.result
	}
	_, s.funcs = program.BuildFunctions(pass)
	s.live = s.findLiveFunctions()
	for i := 0; i < len(s.funcs); i++ {
		fn := s.funcs[i]
		unreachable := !s.live[fn] && s.live[outermostFunction(fn)] // a literal under a constant condition
		if program.InTest(fn) || s.isDescribed(fn) || unreachable {
			continue
		}
		if fn.Signature.Recv() != nil {
			s.addDispatchFlows(fn, methodNode(fn.Name(), fn.Signature), 1)
		}
		for _, in := range program.ReachableInstructions(fn, nil) {
			s.scanInstruction(in)
		}
	}
	return s.result
}

// usesRouters reports whether the package references a router or a server. Other packages skip
// SSA construction.
func (s *scanner) usesRouters() bool {
	for _, names := range []map[*ast.Ident]types.Object{s.pass.TypesInfo.Uses, s.pass.TypesInfo.Defs} {
		for _, obj := range names {
			if startsServer(obj) {
				return true
			}
			if fn, ok := obj.(*types.Func); ok {
				calls, _ := s.matchCallee(fn)
				if len(calls) > 0 || s.mayBeUndescribedRouter(fn) || takesHandlerToServe(fn) || slices.ContainsFunc(slices.Collect(fn.Signature().Results().Variables()), func(v *types.Var) bool { return s.canHoldRouter(v.Type()) }) {
					return true
				}
			} else if obj != nil && obj.Type() != nil && s.canHoldRouter(obj.Type()) {
				return true
			}
		}
	}
	return false
}

// isDescribed reports whether fn is in the catalog, whose entry replaces the analysis of its body.
func (s *scanner) isDescribed(fn *ssa.Function) bool {
	obj, _ := outermostFunction(fn).Object().(*types.Func)
	calls, _ := s.matchCallee(obj)
	return len(calls) > 0
}

func (s *scanner) scanInstruction(in ssa.Instruction) {
	switch in := in.(type) {
	case *ssa.Store:
		if s.canHoldRouter(in.Val.Type()) {
			s.addFlows(s.addressNode(in.Addr), s.findSources(in.Val))
		}
	case *ssa.Return:
		for i, result := range in.Results {
			// A handler parameter that is returned is tracked at each call site, so that callers are not conflated.
			if _, isParameter := result.(*ssa.Parameter); s.canHoldRouter(result.Type()) && (!isParameter || s.isRouterType(result.Type())) {
				s.addFlows(resultNode(in.Parent().String(), i), s.findSources(result))
			}
		}
	case ssa.CallInstruction:
		s.scanCall(in)
	}
	s.scanFunctionValues(in)
	s.scanServerUse(in)
}

// scanFunctionValues connects functions used as values to the calls that may reach them.
func (s *scanner) scanFunctionValues(in ssa.Instruction) {
	if _, ok := in.(*ssa.MakeClosure); ok {
		return
	}
	for i, operand := range in.Operands(nil) {
		fn := program.StaticFunction(*operand)
		if fn == nil {
			continue
		}
		_, isCall := in.(ssa.CallInstruction)
		called := isCall && i == 0
		closure, bound := (*operand).(*ssa.MakeClosure)
		if fn.Parent() == nil && s.isDescribed(fn) {
			if !called || bound {
				const reason = "a function that registers routes is used as a value"
				pos := nearestPosition(in)
				s.result.Calls = append(s.result.Calls, registration{At: program.Position(s.pass.Fset, pos), Lost: reason})
				s.pass.Reportf(pos, reason)
			}
			continue
		}
		if fn.Synthetic != "" && fn.Blocks != nil && !slices.Contains(s.funcs, fn) {
			s.funcs = append(s.funcs, fn) // a method value, such as h.Routes
		}
		if bound && fn.Parent() == nil && s.canHoldRouter(closure.Bindings[0].Type()) {
			s.addFlows(paramNode(fn.String(), -1), s.findSources(closure.Bindings[0]))
		}
		if !called && !s.groupCallbacks[in] {
			s.addDispatchFlows(fn, funcNode(fn.Signature), 0)
		}
	}
}

// addDispatchFlows connects the parameters and results of fn to node, which represents dynamic calls.
func (s *scanner) addDispatchFlows(fn *ssa.Function, node string, receivers int) {
	for i, param := range fn.Params[min(receivers, len(fn.Params)):] {
		if s.isRouterType(param.Type()) {
			s.addFlows(paramNode(fn.String(), i+receivers), []source{{Node: fmt.Sprint(node, "#", i)}})
		}
	}
	for i := range fn.Signature.Results().Len() {
		if s.canHoldRouter(fn.Signature.Results().At(i).Type()) {
			s.addFlows(resultNode(node, i), []source{{Node: resultNode(fn.String(), i)}})
		}
	}
}

func (s *scanner) scanCall(in ssa.CallInstruction) {
	call := in.Common()
	callee := program.Callee(call)
	calls, heuristic := s.matchCallee(callee)
	for _, descriptor := range calls {
		s.recordRegistration(in, descriptor, heuristic)
	}
	if len(calls) == 0 {
		s.recordUndescribedCall(in, callee)
	}
	if len(calls) > 0 && !heuristic || s.isLibraryFunction(callee) {
		s.scanOptionFunctions(in)
		return
	}
	for i, arg := range call.Args {
		if !s.canHoldRouter(arg.Type()) {
			continue
		}
		if fn := call.StaticCallee(); fn == nil {
			s.addFlows(fmt.Sprint(dynamicNode(call), "#", i), s.findSources(arg))
		} else {
			s.addFlows(paramNode(program.Origin(fn).String(), i), s.findSources(arg))
			if program.IsNil(arg) && isHandlerType(arg.Type()) {
				s.addFlows(paramNode(program.Origin(fn).String(), i), nodeSources(nilHandler))
			}
		}
		if callee != nil && callee.Pkg() != s.pass.Pkg && !call.IsInvoke() && s.isRouterType(arg.Type()) {
			position := program.Position(s.pass.Fset, in.Pos())
			s.result.Gifts = append(s.result.Gifts, escape{position, program.PackagePath(callee), callee.Pkg().Name() + "." + callee.Name()})
		}
	}
}

// scanOptionFunctions adds a flow from the router to the option functions of a call such as gin.New or With.
func (s *scanner) scanOptionFunctions(in ssa.CallInstruction) {
	value := in.Value()
	if value == nil || !s.isRouterType(value.Type()) || s.groupCallbacks[in] {
		return
	}
	for _, arg := range in.Common().Args {
		t := arg.Type().Underlying()
		if slice, ok := t.(*types.Slice); ok {
			t = slice.Elem().Underlying()
		}
		if program.IsNil(arg) {
			continue
		}
		if sig, ok := t.(*types.Signature); ok && sig.Params().Len() == 1 && s.isRouterType(sig.Params().At(0).Type()) {
			s.addFlows(funcNode(sig)+"#0", s.findSources(value))
		}
	}
}

// isLibraryFunction reports whether a callee belongs to a router or to the standard library.
func (s *scanner) isLibraryFunction(callee *types.Func) bool {
	path := program.PackagePath(callee)
	return !program.IsFirstParty(s.pass, path) && (s.families[trimMajorVersion(path)] || program.IsStandard(path))
}

func (s *scanner) addFlows(to string, from []source) {
	for _, source := range from {
		if f := (flow{to, source}); to != "" && !s.flows[f] {
			s.flows[f], s.result.Flows = true, append(s.result.Flows, f)
		}
	}
}
