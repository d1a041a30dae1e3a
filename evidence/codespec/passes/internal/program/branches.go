package program

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// ReachableInstructions returns the instructions of fn that can execute. If isTerminator is
// not nil, a path ends after an instruction for which it returns true.
func ReachableInstructions(fn *ssa.Function, isTerminator func(ssa.Instruction) bool) (instructions []ssa.Instruction) {
	if fn.Blocks == nil {
		return nil
	}
	reached := make([][]ssa.Instruction, len(fn.Blocks))
	for queue := []*ssa.BasicBlock{fn.Blocks[0]}; len(queue) > 0; queue = queue[1:] {
		block := queue[0]
		if reached[block.Index] != nil {
			continue
		}
		reached[block.Index] = block.Instrs
		if end := slices.IndexFunc(block.Instrs, func(in ssa.Instruction) bool { return isTerminator != nil && isTerminator(in) }); end >= 0 {
			reached[block.Index] = block.Instrs[:end+1]
		} else {
			queue = append(queue, feasibleSuccessors(block)...)
		}
	}
	return slices.Concat(reached...)
}

// feasibleSuccessors omits the branch that a constant condition never takes.
func feasibleSuccessors(block *ssa.BasicBlock) []*ssa.BasicBlock {
	branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If)
	if !ok {
		return block.Succs
	}
	switch value, known := ConstantBool(branch.Cond); {
	case !known:
		return block.Succs
	case value:
		return block.Succs[:1]
	}
	return block.Succs[1:]
}

// ConstantBool returns the value of a statically known condition, such as that of a loop over an empty table.
func ConstantBool(v ssa.Value) (value, known bool) {
	switch v := v.(type) {
	case *ssa.Const:
		if v.Value != nil && v.Value.Kind() == constant.Bool {
			return constant.BoolVal(v.Value), true
		}
	case *ssa.Extract:
		next, ok := v.Tuple.(*ssa.Next)
		return false, ok && v.Index == 0 && isAlwaysEmpty(next.Iter.(*ssa.Range).X)
	case *ssa.BinOp:
		switch v.Op {
		case token.EQL, token.NEQ:
			equal, known := CompareStatically(v.X, v.Y)
			return equal == (v.Op == token.EQL), known
		case token.LSS, token.LEQ, token.GTR, token.GEQ:
			if length, ok := v.Y.(*ssa.Call); ok && v.Op == token.LSS && v.Block().Comment == "rangeindex.loop" {
				return false, IsBuiltin(length, "len") && isAlwaysEmpty(length.Call.Args[0])
			}
			if x, y := constantValue(v.X), constantValue(v.Y); x != nil && y != nil {
				return constant.Compare(x, v.Op, y), true
			}
		}
	}
	return false, false
}

// CompareStatically reports whether a and b, which have one type, are equal, if that is statically known.
func CompareStatically(a, b ssa.Value) (equal, known bool) {
	if x, y := constantValue(a), constantValue(b); x != nil && y != nil {
		return constant.Compare(x, token.EQL, y), true
	}
	// Only a basic value that cannot be NaN always equals itself.
	basic, ok := a.Type().Underlying().(*types.Basic)
	equal = IsNil(a) && IsNil(b) || a == b && ok && basic.Info()&(types.IsFloat|types.IsComplex) == 0
	return equal, equal
}

// IsNil reports whether v is the constant nil.
func IsNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.IsNil()
}

// IsBuiltin reports whether a call is of the named built-in function.
func IsBuiltin(call ssa.CallInstruction, name string) bool {
	builtin, ok := call.Common().Value.(*ssa.Builtin)
	return ok && builtin.Name() == name
}

func constantValue(v ssa.Value) constant.Value {
	if c, ok := v.(*ssa.Const); ok {
		return c.Value
	}
	return nil
}

// isAlwaysEmpty reports whether a slice or map is nil, or an empty literal that is never written.
func isAlwaysEmpty(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Slice:
		if pointer, ok := v.X.Type().Underlying().(*types.Pointer); ok {
			array, ok := pointer.Elem().Underlying().(*types.Array)
			return ok && array.Len() == 0
		}
	case *ssa.MakeMap:
		return len(*v.Referrers()) == 1
	}
	return IsNil(v)
}
