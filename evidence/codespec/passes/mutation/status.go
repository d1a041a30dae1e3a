package mutation

import (
	"go/types"
	"slices"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

func isError(t types.Type) bool {
	return types.Implements(t, types.Universe.Lookup("error").Type().Underlying().(*types.Interface))
}

// containsError reports whether a value of type t can contain an error, as []error does.
func containsError(t types.Type, seen map[types.Type]bool) bool {
	if isError(t) {
		return true
	}
	if seen[t] || program.IsStandard(program.PackagePath(program.TypeName(t))) {
		return false
	}
	seen[t] = true
	switch t := t.Underlying().(type) {
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool { return containsError(field.Type(), seen) })
	case interface{ Elem() types.Type }:
		return containsError(t.Elem(), seen)
	}
	return false
}

func isBool(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsBoolean != 0
}

// statusIndex returns the index of a function's only error result or, if it has none,
// of a final bool. Otherwise it returns -1.
func statusIndex(sig *types.Signature) int {
	index, last := -1, sig.Results().Len()-1
	for i := range sig.Results().Len() {
		if isError(sig.Results().At(i).Type()) {
			if index >= 0 {
				return -1
			}
			index = i
		}
	}
	if index < 0 && last >= 0 && isBool(sig.Results().At(last).Type()) {
		return last
	}
	return index
}

func isErrorPointer(t types.Type) bool {
	pointer, ok := t.Underlying().(*types.Pointer)
	return ok && types.IsInterface(pointer.Elem()) && isError(pointer.Elem())
}
