package canfail

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// leaksT reports whether an interface conversion lets a T escape to code that may fail the test.
func leaksT(converted, from ssa.Value) bool {
	return isTestingType(from.Type()) && !isTestingType(converted.Type()) && slices.ContainsFunc(*converted.Referrers(), func(use ssa.Instruction) bool {
		call, ok := use.(*ssa.Call)
		return !ok || !isTautology(&call.Call)
	})
}

// isTautology reports whether a call is a testify assertion such as assert.True(t, true).
// The receiver of a method such as s.True has the index of t.
func isTautology(call *ssa.CallCommon) bool {
	callee := program.Callee(call)
	if !program.HasPathPrefix(program.PackagePath(callee), testifyPath) || call.IsInvoke() || len(call.Args) < 3 {
		return false
	}
	switch name := strings.TrimSuffix(callee.Name(), "f"); name {
	case "True", "False":
		value, known := program.ConstantBool(call.Args[1])
		return known && value == (name == "True")
	case "Nil", "NoError":
		return program.IsNil(call.Args[1])
	case "Equal":
		expected, actual := unwrapInterface(call.Args[1]), unwrapInterface(call.Args[2])
		if types.Identical(expected.Type(), actual.Type()) {
			equal, _ := program.CompareStatically(expected, actual)
			return equal || expected == actual
		}
	}
	return false
}
