package canfail

import (
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// scanPropertyCall records a call of a property-testing library, and its property function.
func (n *node) scanPropertyCall(in ssa.CallInstruction, path, name string, args []ssa.Value) {
	switch {
	case path == Quick && (name == "Check" || name == "CheckEqual"):
		n.Uses = append(n.Uses, Quick)
		fn := findLocalFunction(args[0])
		switch err := in.Value(); {
		case err != nil && len(*err.Referrers()) > 0 && name == "Check":
			n.addCheckedProperty(fn)
		case err != nil && len(*err.Referrers()) > 0:
			n.HasFailableProperty = true
		case fn != nil: // the error is discarded
			n.assertionOnlyProperties = append(n.assertionOnlyProperties, fn)
		default:
			n.HasVacuousProperty = true
		}
	case path == Rapid:
		if n.Uses = append(n.Uses, Rapid); name == "Check" || name == "MakeCheck" || name == "MakeFuzz" {
			n.addCheckedProperty(findLocalFunction(args[len(args)-1]))
		}
	case path == "testing" && name == "Fuzz":
		n.addCheckedProperty(findLocalFunction(args[len(args)-1]))
	case program.HasPathPrefix(path, Gopter):
		if n.Uses = append(n.Uses, Gopter); name == "ForAll" || name == "ForAllNoShrink" {
			n.addCheckedProperty(findLocalFunction(args[0]))
		} else if strings.HasPrefix(name, "ForAll") || path == Gopter+"/commands" {
			n.HasFailableProperty = true
		}
	}
}

// addCheckedProperty records a property whose result is checked. property is nil if its body
// is not in this package.
func (n *node) addCheckedProperty(property *ssa.Function) {
	if property != nil && returnsOnlyTrue(property) {
		n.assertionOnlyProperties = append(n.assertionOnlyProperties, property)
	} else {
		n.HasFailableProperty = true
	}
}

// returnsOnlyTrue is also true of a function without results.
func returnsOnlyTrue(fn *ssa.Function) bool {
	return !slices.ContainsFunc(program.ReachableInstructions(fn, nil), func(in ssa.Instruction) bool {
		exit, ok := in.(*ssa.Return)
		return ok && slices.ContainsFunc(exit.Results, func(result ssa.Value) bool {
			value, known := program.ConstantBool(result)
			return !known || !value
		})
	})
}
