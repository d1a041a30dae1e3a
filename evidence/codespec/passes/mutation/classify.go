package mutation

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// classifyMethod derives from a method's summary whether it writes to aggregate, and whether
// an error can follow.
func (s *solver) classifyMethod(aggregate *types.TypeName, obj *types.Func, sum *summary) Method {
	declaration := obj.Pos()
	if obj.Pkg() != s.pass.Pkg {
		declaration = aggregate.Pos()
	}
	method := Method{At: program.Position(s.pass.Fset, declaration), Stub: sum.Returns == outcomeNone, Decoder: isDecoder(obj)}
	var rejects, mayReject bool
	for result := range obj.Signature().Results().Variables() {
		rejects, mayReject = rejects || isError(result.Type()), mayReject || containsError(result.Type(), map[types.Type]bool{})
	}
	setFinding := func(slot **Finding, e effect, message string, undecided bool) {
		pos := e.pos
		if !pos.IsValid() || obj.Pkg() != s.pass.Pkg {
			pos = declaration
		}
		if *slot == nil || (*slot).Undecided && !undecided {
			*slot = &Finding{At: program.Position(s.pass.Fset, pos), Message: message, Undecided: undecided, pos: pos}
		}
	}
	for _, e := range sum.Effects {
		if e.Kind == effectAppend {
			continue
		}
		message, undecided := obj.Name()+" "+e.formatMessage(), e.Kind != effectWrite || e.Ref.hasFlag(weak)
		switch {
		case e.Ref.root() == firstInput || slices.ContainsFunc(e.Args, func(r ref) bool { return r.root() == firstInput }):
			if e.Kind == effectWrite && undecided {
				message += ", which may be part of the aggregate"
			}
		case e.Kind == effectWrite && s.mayAlias(e.Ref, obj.Signature(), aggregate):
			message, undecided = message+", which may be the aggregate under another name", true
		default:
			continue
		}
		setFinding(&method.Write, e, message, undecided)
		if !rejects && mayReject && e.Outcomes != outcomeNone {
			setFinding(&method.Reject, e, message+", then returns a value that can hold an error", true)
		}
		if rejects && e.Outcomes&outcomeNonZero != 0 {
			if e.Panics {
				message, undecided = message+", then may panic and recover with an error", true
			} else {
				message += ", then can return an error"
				if e.exit.IsValid() && obj.Pkg() == s.pass.Pkg {
					message += fmt.Sprintf(" at line %d", s.pass.Fset.Position(e.exit).Line)
				}
			}
			setFinding(&method.Reject, e, message, undecided)
		}
	}
	return method
}

// mayAlias reports whether the type of a parameter or global lets r be an aggregate.
func (s *solver) mayAlias(r ref, sig *types.Signature, aggregate *types.TypeName) bool {
	var t types.Type
	if r.root() >= firstGlobal {
		t = s.globals[r.root()-firstGlobal].Type()
	} else {
		t = sig.Params().At(r.root() - firstInput - 1).Type()
	}
	depth, found := findPointerDepth(t, func(name *types.TypeName) bool { return name == program.TypeName(aggregate.Type()) })
	return found && min(depth, maxDepth) <= r.depth()
}

// isDecoder reports whether obj is an unmarshaling method, such as UnmarshalJSON or database/sql's Scan.
func isDecoder(obj *types.Func) bool {
	sig := obj.Signature()
	if sig.Params().Len() == 0 || sig.Results().Len() != 1 || !isError(sig.Results().At(0).Type()) {
		return false
	}
	if obj.Name() == "Scan" { // also a plausible command name
		source := sig.Params().At(0).Type()
		methods, ok := source.Underlying().(*types.Interface)
		return ok && methods.Empty() || source.String() == "fmt.ScanState"
	}
	return slices.Contains([]string{"UnmarshalJSON", "UnmarshalJSONFrom", "UnmarshalText", "UnmarshalBinary", "UnmarshalXML", "UnmarshalYAML", "GobDecode"}, obj.Name())
}
