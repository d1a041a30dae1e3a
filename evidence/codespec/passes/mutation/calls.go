package mutation

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// An outcomeMapper converts the outcome of a callee to that of the current instruction.
type outcomeMapper func(outcome) outcome

func identityOutcome(o outcome) outcome { return o }

func constantOutcome(o outcome) outcomeMapper { return func(outcome) outcome { return o } }

func (f *frame) executeCall(in ssa.CallInstruction) {
	call := in.Common()
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		f.executeBuiltin(in, builtin.Name(), call.Args)
		return
	}
	var args []refSet
	for _, arg := range program.Arguments(call) {
		args = append(args, f.pointsTo(arg))
	}
	var results []refSet
	switch {
	case call.IsInvoke():
		results = f.applySummary(f.externalSummary(call.Method), args, identityOutcome, "")
	case call.StaticCallee() != nil:
		if closure, ok := call.Value.(*ssa.MakeClosure); ok {
			args = append(args, f.closureBindings(closure)...)
		}
		results = f.applySummary(f.requireSummary(f.fn, call.StaticCallee()), args, identityOutcome, f.calleeName(call.StaticCallee()))
	case isClock(call.Signature()) && isFieldValue(call.Value):
	case findReturnedLiteral(call.Value) != nil:
		// The literal's captured variables were allocated by the call that returned it.
		literal := findReturnedLiteral(call.Value)
		args = append(args, slices.Repeat([]refSet{f.pointsTo(call.Value)}, len(literal.FreeVars))...)
		results = f.applySummary(f.requireSummary(f.fn, literal), args, identityOutcome, "")
	case isStandardIterator(call.Value):
		results = f.callFunctionValue(unionAll(args), nil, f.load(f.pointsTo(call.Value)).withFlags(weak), constantOutcome(outcomeAny), "ranges over an iterator")
	default:
		results = f.callFunctionValue(f.pointsTo(call.Value), args, unionAll(args), identityOutcome, "calls "+formatValue(call.Value)+", which cannot be followed")
	}
	if value := in.Value(); value != nil {
		for i := range min(len(results), call.Signature().Results().Len()) {
			if hasPointers(call.Signature().Results().At(i).Type()) {
				f.extendSlot(slot{value, i}, results[i])
			}
		}
	}
}

// calleeName returns the name of fn for messages, or "" for a literal or a synthetic function.
func (f *frame) calleeName(fn *ssa.Function) string {
	if fn = program.Origin(fn); fn.Parent() != nil || fn.Object() == nil {
		return ""
	}
	if obj := fn.Object().(*types.Func); obj.Pkg() != f.pass.Pkg {
		return qualifiedName(obj)
	}
	return fn.Object().Name()
}

func (f *frame) closureBindings(closure *ssa.MakeClosure) (bound []refSet) {
	for _, binding := range closure.Bindings {
		bound = append(bound, f.pointsTo(binding))
	}
	return bound
}

// applySummary applies the effects and edges of sum to args, and returns the points-to set of each result.
func (f *frame) applySummary(sum *summary, args []refSet, mapOutcome outcomeMapper, name string) []refSet {
	// levels caches the regions of each argument by depth. This call's stores become visible in
	// the next iteration.
	levels := make([][]refSet, len(args))
	resolve := func(regions ...ref) (all refSet) {
		for _, r := range regions {
			found := refSet{r}
			if r.root() == rootAllocated {
				found = f.allocateRegion(f.current)
			} else if i := r.root() - firstInput; r.isInput() {
				for depth := len(levels[i]); depth <= r.depth(); depth++ {
					level := args[i]
					if depth > 0 {
						level = f.load(levels[i][depth-1])
					}
					if depth == maxDepth {
						level = f.findReachable(level)
					}
					levels[i] = append(levels[i], level)
				}
				found = levels[i][r.depth()]
			}
			all = all.union(found.withFlags(r.flags()))
		}
		return all
	}
	for _, e := range sum.Effects {
		f.budget--
		if e.Kind == effectCall {
			f.callFunctionValue(resolve(e.Ref), nil, resolve(e.Args...), func(o outcome) outcome {
				if o&e.CalleeOutcome == 0 {
					return outcomeNone
				}
				return mapOutcome(e.Outcomes)
			}, e.Description)
			continue
		}
		e.Outcomes, e.Callee = mapOutcome(e.Outcomes), name
		if _, deferred := f.current.(*ssa.Defer); !deferred || len(f.active) > 0 {
			e.IfNil = false
		}
		if e.Position == "" && e.Kind == effectEscape {
			e.Callee = "" // Description already names the callee
		}
		f.recordEffect(resolve(e.Ref), e)
	}
	for _, l := range sum.Edges {
		f.store(resolve(l.From), resolve(l.To...))
	}
	results := make([]refSet, len(sum.Results))
	for i, result := range sum.Results {
		results[i] = resolve(result...)
	}
	return results
}

// callFunctionValue applies a call of any function in targets. If exactArgs is nil, each
// argument may be any region reachable from passed.
func (f *frame) callFunctionValue(targets refSet, exactArgs []refSet, passed refSet, mapOutcome outcomeMapper, description string) (results []refSet) {
	passed = f.findReachable(passed).withFlags(weak)
	merge := func(more []refSet) {
		for i, result := range more {
			if i == len(results) {
				results = append(results, nil)
			}
			results[i] = results[i].union(result)
		}
	}
	for _, target := range targets {
		if f.budget--; f.budget < 0 {
			return nil
		}
		if fn, bound := f.resolveFunction(target); fn != nil {
			mapOutcome := mapOutcome
			if first := slices.Index(f.active, fn); exactArgs == nil && first >= 0 {
				// A recursive closure is applied once more, to approximate every deeper call.
				if slices.Contains(f.active[first+1:], fn) {
					continue
				}
				mapOutcome = constantOutcome(mapOutcome(outcomeAny))
			}
			args := exactArgs
			if len(args) != countParameters(fn.Signature) {
				args = slices.Repeat([]refSet{passed}, countParameters(fn.Signature))
			}
			if exactArgs == nil {
				f.active = append(f.active, fn)
			}
			merge(f.applySummary(f.requireSummary(f.fn, fn), slices.Concat(args, bound), mapOutcome, f.calleeName(fn)))
			if exactArgs == nil {
				f.active = f.active[:len(f.active)-1]
			}
			continue
		}
		captured := f.findReachable(refSet{target}).withFlags(weak)
		if target.isInput() {
			for _, calleeOutcome := range []outcome{outcomeZero, outcomeNonZero} {
				args := passed.filter(ref.isInput)
				f.recordEffect(refSet{target.region()}, effect{Kind: effectCall, CalleeOutcome: calleeOutcome, Args: args, Outcomes: mapOutcome(calleeOutcome), Description: description})
			}
			f.store(passed.filter(ref.isLocal), captured)
		} else {
			f.recordEffect(captured.union(passed), effect{Kind: effectEscape, Outcomes: mapOutcome(outcomeAny), Description: description})
		}
		if call, ok := f.current.(*ssa.Call); ok {
			merge(slices.Repeat([]refSet{captured.union(passed).union(f.allocateRegion(f.current))}, call.Call.Signature().Results().Len()))
		}
	}
	return results
}

// resolveFunction returns the function that r denotes, if known, and its captured variables.
func (f *frame) resolveFunction(r ref) (*ssa.Function, []refSet) {
	if r.isLocal() {
		switch site := f.sites[r.root()-firstLocal].(type) {
		case *ssa.Function:
			return site, nil
		case *ssa.MakeClosure:
			return site.Fn.(*ssa.Function), f.closureBindings(site)
		}
	}
	return nil, nil
}

func (f *frame) executeBuiltin(in ssa.CallInstruction, name string, args []ssa.Value) {
	if len(args) == 0 {
		return
	}
	target := f.pointsTo(args[0])
	var result refSet
	switch name {
	case "len", "cap", "print", "println", "panic":
	case "append":
		result = f.allocateRegion(in)
		if slice, ok := args[0].(*ssa.Slice); !ok || !isClipped(slice) {
			f.recordAccess(target, effectAppend, "appends to ", args[0])
			result = result.union(target)
		} else if !hasZeroLength(slice) {
			result = result.union(target.withFlags(weak))
		}
		if hasPointerElements(args[0].Type()) {
			f.store(f.allocateRegion(in), f.load(target))
			f.store(result, f.load(f.pointsTo(args[1])))
		}
	case "copy":
		f.recordAccess(target, effectWrite, "copies into ", args[0])
		if hasPointerElements(args[0].Type()) {
			f.store(target, f.load(f.pointsTo(args[1])))
		}
	case "delete":
		f.recordAccess(target, effectWrite, "deletes from ", args[0])
	case "clear", "close":
		f.recordAccess(target, effectWrite, name+"s ", args[0])
	default: // package unsafe's functions return their argument
		result = target
	}
	if value := in.Value(); value != nil {
		f.assignValue(value, result)
	}
}

// recordFormatterEffects accounts for the methods that fmt, loggers and encoders call on a value.
func (f *frame) recordFormatterEffects(v ssa.Value) {
	if len(f.pointsTo(v)) == 0 {
		return
	}
	methods, ok := f.formatters[v.Type()]
	if !ok {
		methods = findFormatterMethods(v.Type(), map[types.Type]bool{})
		f.formatters[v.Type()] = methods
	}
	for _, method := range methods {
		var sum *summary
		if fn := f.fn.Prog.FuncValue(method); fn != nil {
			sum = f.requireSummary(f.fn, fn)
		} else {
			sum = f.externalSummary(method)
		}
		if slices.ContainsFunc(sum.Effects, func(e effect) bool { return e.Kind == effectWrite && e.Ref.root() == firstInput }) {
			f.recordAccess(f.findReachable(f.pointsTo(v)), effectEscape, "may print a value whose "+method.Name()+" method writes", nil)
		}
	}
}

func findFormatterMethods(t types.Type, seen map[types.Type]bool) (methods []*types.Func) {
	name := program.TypeName(t)
	if seen[t] || types.IsInterface(t) || program.IsStandard(program.PackagePath(name)) || len(seen) > 200 {
		return nil
	}
	seen[t] = true
	if name != nil {
		for _, methodName := range []string{"String", "GoString", "Error", "Format", "LogValue", "MarshalJSON", "MarshalJSONTo", "MarshalText", "AppendText"} {
			if obj, _, _ := types.LookupFieldOrMethod(t, true, nil, methodName); obj != nil {
				if method, ok := obj.(*types.Func); ok {
					methods = append(methods, method.Origin())
				}
			}
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() {
				methods = append(methods, findFormatterMethods(field.Type(), seen)...)
			}
		}
	case interface{ Elem() types.Type }:
		methods = append(methods, findFormatterMethods(t.Elem(), seen)...)
	}
	return methods
}
