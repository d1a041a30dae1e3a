package mutation

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// findTrackedVariables returns the error and bool variables that do not escape, each with the
// closures and deferred functions that may set it.
func (f *frame) findTrackedVariables() map[ssa.Value][]ssa.Value {
	candidates := slices.DeleteFunc(listInputs(f.fn), func(v ssa.Value) bool { return !isErrorPointer(v.Type()) })
	if len(candidates) > 1 {
		candidates = nil // they may alias
	}
	for _, block := range f.fn.Blocks {
		for _, in := range block.Instrs {
			if alloc, ok := in.(*ssa.Alloc); ok {
				if t := alloc.Type().Underlying().(*types.Pointer).Elem(); isError(t) && types.IsInterface(t) || isBool(t) {
					candidates = append(candidates, alloc)
				}
			}
		}
	}
	variables := map[ssa.Value][]ssa.Value{}
	for _, variable := range candidates {
		if setters, ok := findSetters(variable); ok {
			variables[variable] = setters
		}
	}
	return variables
}

// findSetters returns the functions that may set a variable, unless it escapes in another way.
func findSetters(variable ssa.Value) (setters []ssa.Value, ok bool) {
	for _, use := range *variable.Referrers() {
		switch use := use.(type) {
		case *ssa.UnOp, *ssa.BinOp:
		case *ssa.Store:
			if use.Val == variable {
				return nil, false
			}
		case *ssa.MakeClosure:
			fn := use.Fn.(*ssa.Function)
			captured := fn.FreeVars[slices.Index(use.Bindings, variable)]
			if slices.ContainsFunc(*captured.Referrers(), func(in ssa.Instruction) bool { _, load := in.(*ssa.UnOp); return !load }) {
				setters = append(setters, fn)
			}
		case *ssa.Defer:
			setters = append(setters, use.Call.Value)
		default:
			return nil, false
		}
	}
	return setters, true
}

// preservesNil reports whether a nil error in variable stays nil, whichever of its setters runs.
func (w *pathWalker) preservesNil(variable ssa.Value) bool {
	return isErrorPointer(variable.Type()) && !slices.ContainsFunc(w.variables[variable], func(setter ssa.Value) bool {
		fn, ok := setter.(*ssa.Function)
		if !ok {
			return true
		}
		// PreservesNil applies only if variable is the sole error input.
		errorCount := 0
		for _, input := range listInputs(fn) {
			if isError(input.Type()) || isErrorPointer(input.Type()) {
				errorCount++
			}
		}
		if fn.Blocks == nil {
			for param := range fn.Signature.Params().Variables() {
				if isError(param.Type()) || isErrorPointer(param.Type()) {
					errorCount++
				}
			}
		}
		return errorCount != 1 || !w.requireSummary(w.fn, fn).PreservesNil
	})
}

// checksReturnedError reports whether the error that deferred reads is the function's error result.
func (w *pathWalker) checksReturnedError(deferred *ssa.Defer) bool {
	index := statusIndex(w.fn.Signature)
	if index < 0 || w.fn.Recover == nil {
		return false
	}
	exit := w.fn.Recover.Instrs[len(w.fn.Recover.Instrs)-1].(*ssa.Return)
	result, ok := exit.Results[index].(*ssa.UnOp)
	if !ok {
		return false
	}
	args := deferred.Call.Args
	if closure, ok := deferred.Call.Value.(*ssa.MakeClosure); ok {
		args = slices.Concat(args, closure.Bindings)
	}
	_, tracked := w.variables[result.X]
	return tracked && slices.Contains(args, result.X) && w.preservesNil(result.X)
}
