package mutation

import (
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// An ordering is a set of the ways in which one value can relate to another.
type ordering uint8

const (
	less ordering = 1 << iota
	equal
	greater
	anyOrder = less | equal | greater
)

var orderings = map[token.Token]ordering{
	token.LSS: less, token.LEQ: less | equal, token.EQL: equal, token.NEQ: less | greater, token.GEQ: equal | greater, token.GTR: greater,
}

// A comparison relates two integers or strings that cannot change during a call. Floats are
// excluded, since NaN has no order.
type comparison struct {
	left, right ssa.Value
	order       ordering // in which the comparison is true
}

func parseComparison(v ssa.Value) (c comparison, ok bool) {
	op, ok := v.(*ssa.BinOp)
	if !ok || orderings[op.Op] == 0 || !isInvariant(op.X) || !isInvariant(op.Y) {
		return c, false
	}
	if t, ok := op.X.Type().Underlying().(*types.Basic); !ok || t.Info()&(types.IsInteger|types.IsString) == 0 {
		return c, false
	}
	return comparison{op.X, op.Y, orderings[op.Op]}, true
}

// isInvariant reports whether v is a constant, a parameter, or the length of a slice or string parameter.
func isInvariant(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Const, *ssa.Parameter:
		return true
	case *ssa.Call:
		if program.IsBuiltin(v, "len") {
			switch v.Call.Args[0].Type().Underlying().(type) {
			case *types.Slice, *types.Basic:
				return isInvariant(v.Call.Args[0])
			}
		}
	}
	return false
}

// compareInvariants returns the ways in which a can relate to b.
func compareInvariants(a, b ssa.Value) ordering {
	switch a := a.(type) {
	case *ssa.Const:
		if b, ok := b.(*ssa.Const); ok && a.Value != nil && b.Value != nil && a.Value.Kind() == b.Value.Kind() {
			for _, op := range []token.Token{token.LSS, token.EQL, token.GTR} {
				if constant.Compare(a.Value, op, b.Value) {
					return orderings[op]
				}
			}
		}
	case *ssa.Call:
		if b, ok := b.(*ssa.Call); ok && a.Call.Args[0] == b.Call.Args[0] {
			return equal
		}
	}
	if a == b {
		return equal
	}
	return anyOrder
}

// evalComparison returns the outcome of c that the comparisons in state imply.
func evalComparison(c comparison, state pathState) outcome {
	possible := anyOrder
	for v, o := range state {
		known, ok := parseComparison(v)
		if !ok || compareInvariants(known.left, c.left) != equal {
			continue
		}
		if o == outcomeZero {
			known.order ^= anyOrder
		}
		// The order is transitive: x <= a and a < b give x < b.
		switch bounds := compareInvariants(known.right, c.right); {
		case bounds == equal:
			possible &= known.order
		case bounds != anyOrder && known.order&^(bounds|equal) == 0:
			possible &= bounds
		}
	}
	switch {
	case possible&c.order == 0:
		return outcomeZero
	case possible&^c.order == 0:
		return outcomeNonZero
	}
	return outcomeAny
}
