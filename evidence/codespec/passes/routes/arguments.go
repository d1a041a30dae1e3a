package routes

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// explicitArguments returns a call's arguments without the receiver.
func explicitArguments(call *ssa.CallCommon) []ssa.Value {
	return call.Args[len(call.Args)-call.Signature().Params().Len():]
}

func argumentAt(call *ssa.CallCommon, index *int) ssa.Value {
	if args := explicitArguments(call); index != nil && *index >= 0 && *index < len(args) {
		return args[*index]
	}
	return nil
}

func readPathArgument(call *ssa.CallCommon, descriptor Call) (text string, constant bool) {
	if descriptor.PathArg < 0 {
		return "", true
	}
	return program.ConstantString(argumentAt(call, &descriptor.PathArg))
}

// findChainedMethods returns the argument of a call of Methods that follows a
// registration, as in r.Handle(path, h).Name("x").Methods("GET").
func findChainedMethods(route *ssa.Call) ssa.Value {
	if route == nil {
		return nil
	}
	for _, use := range *route.Referrers() {
		next, ok := use.(*ssa.Call)
		if !ok || program.Callee(&next.Call) == nil || !types.Identical(next.Type(), route.Type()) || program.Arguments(&next.Call)[0] != route {
			continue
		}
		if args := explicitArguments(&next.Call); program.Callee(&next.Call).Name() == "Methods" && len(args) == 1 {
			return args[0]
		}
		if methods := findChainedMethods(next); methods != nil {
			return methods
		}
	}
	return nil
}

// constantStrings returns a constant string, or the elements of a literal slice of them.
func constantStrings(v ssa.Value) (values []string) {
	if text, ok := program.ConstantString(v); ok {
		return []string{text}
	}
	slice, ok := v.(*ssa.Slice)
	if !ok || len(*slice.Referrers()) != 1 {
		return nil
	}
	array, ok := slice.X.(*ssa.Alloc)
	if !ok {
		return nil
	}
	for _, use := range *array.Referrers() {
		if element, ok := use.(*ssa.IndexAddr); ok {
			for _, use := range *element.Referrers() {
				store, ok := use.(*ssa.Store)
				if !ok || constantStrings(store.Val) == nil {
					return nil
				}
				values = append(values, constantStrings(store.Val)...)
			}
		}
	}
	return values
}
