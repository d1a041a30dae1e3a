package mutation

import (
	"go/constant"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// formatValue returns an approximation of the source expression of v.
func formatValue(v ssa.Value) string {
	switch v := v.(type) {
	case nil:
		return ""
	case *ssa.Parameter, *ssa.FreeVar, *ssa.Global:
		return v.Name()
	case *ssa.Alloc:
		return v.Comment
	case *ssa.Phi:
		return v.Comment
	case *ssa.FieldAddr:
		return formatField(v.X, v.Field)
	case *ssa.Field:
		return formatField(v.X, v.Field)
	case *ssa.IndexAddr:
		return formatValue(v.X) + "[…]"
	case *ssa.Lookup:
		return formatValue(v.X) + "[…]"
	case *ssa.Next:
		return formatValue(v.Iter.(*ssa.Range).X) + "[…]"
	case *ssa.UnOp:
		return formatValue(v.X)
	case *ssa.Slice:
		return formatValue(v.X)
	case *ssa.Extract:
		return formatValue(v.Tuple)
	case *ssa.Call:
		if callee := program.Callee(&v.Call); callee != nil {
			return callee.Name() + "(…)"
		}
	}
	return "(…)"
}

func formatField(base ssa.Value, index int) string {
	if field := program.Field(base.Type(), index); field != nil {
		return formatValue(base) + "." + field.Name()
	}
	return formatValue(base)
}

// isClipped reports whether a slice expression leaves no spare capacity, as s[:n:n] does.
func isClipped(s *ssa.Slice) bool {
	return s.Max != nil && isSameInt(s.High, s.Max)
}

func hasZeroLength(s *ssa.Slice) bool {
	high, ok := s.High.(*ssa.Const)
	return ok && high.Value != nil && constant.Sign(high.Value) == 0
}

func isSameInt(a, b ssa.Value) bool {
	switch a := a.(type) {
	case *ssa.Const:
		b, ok := b.(*ssa.Const)
		return ok && a.Int64() == b.Int64()
	case *ssa.Call:
		if b, ok := b.(*ssa.Call); ok && program.IsBuiltin(a, "len") && program.IsBuiltin(b, "len") {
			return formatValue(a.Call.Args[0]) == formatValue(b.Call.Args[0])
		}
	}
	return a == b
}

// hasPointerElements reports whether the elements of a slice can hold pointers.
func hasPointerElements(t types.Type) bool {
	slice, ok := t.Underlying().(*types.Slice)
	return !ok || hasPointers(slice.Elem())
}

func unwrapChangeType(v ssa.Value) ssa.Value {
	if retyped, ok := v.(*ssa.ChangeType); ok {
		return unwrapChangeType(retyped.X)
	}
	return v
}

// findReturnedLiteral returns the function literal that v denotes, if v is the result of a
// single-block function of this package that returns it, as an iterator constructor does.
func findReturnedLiteral(v ssa.Value) *ssa.Function {
	call, ok := unwrapChangeType(v).(*ssa.Call)
	if !ok || call.Call.StaticCallee() == nil {
		return nil
	}
	factory := program.Origin(call.Call.StaticCallee())
	if len(factory.Blocks) != 1 || len(factory.FreeVars) > 0 {
		return nil
	}
	exit, ok := factory.Blocks[0].Instrs[len(factory.Blocks[0].Instrs)-1].(*ssa.Return)
	if !ok {
		return nil
	}
	closure, ok := unwrapChangeType(exit.Results[0]).(*ssa.MakeClosure)
	if !ok || closure.Fn.Parent() != factory {
		return nil
	}
	return closure.Fn.(*ssa.Function)
}

// isClock reports whether sig is func() time.Time.
func isClock(sig *types.Signature) bool {
	return sig.Params().Len() == 0 && sig.Results().Len() == 1 && types.Unalias(sig.Results().At(0).Type()).String() == "time.Time"
}

func isFieldValue(v ssa.Value) bool {
	if load, ok := v.(*ssa.UnOp); ok {
		v = load.X
	}
	switch v.(type) {
	case *ssa.FieldAddr, *ssa.Field:
		return true
	}
	return false
}

// isStandardIterator reports whether v is the result of a function such as maps.Keys.
func isStandardIterator(v ssa.Value) bool {
	call, ok := unwrapChangeType(v).(*ssa.Call)
	if !ok || program.Callee(&call.Call) == nil || program.PackagePath(program.TypeName(call.Type())) != "iter" {
		return false
	}
	path := program.PackagePath(program.Callee(&call.Call))
	return path == "slices" || path == "maps" || path == "strings" || path == "bytes"
}

func countParameters(sig *types.Signature) int {
	if sig.Recv() != nil {
		return sig.Params().Len() + 1
	}
	return sig.Params().Len()
}
