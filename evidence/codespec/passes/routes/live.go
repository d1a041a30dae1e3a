package routes

import (
	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// findLiveFunctions returns the functions that the package's initializers, its main function
// or another package can reach.
func (s *scanner) findLiveFunctions() map[*ssa.Function]bool {
	methods, live := map[string][]*ssa.Function{}, map[*ssa.Function]bool{}
	var queue []*ssa.Function
	for _, fn := range s.funcs {
		switch obj, main := fn.Object(), s.pass.Pkg.Name() == "main"; {
		case fn.Parent() != nil:
		case obj == nil, main && fn.Name() == "main", obj.Exported() && (!main || fn.Signature.Recv() != nil):
			queue = append(queue, fn)
		case fn.Signature.Recv() != nil:
			methods[fn.Name()] = append(methods[fn.Name()], fn)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		fn := program.Origin(queue[0])
		if live[fn] || program.InTest(fn) {
			continue
		}
		live[fn] = true
		for _, in := range program.ReachableInstructions(fn, nil) {
			queue = append(queue, program.ReferencedFunctions(in)...)
			if call, ok := in.(ssa.CallInstruction); ok && call.Common().IsInvoke() {
				queue = append(queue, methods[call.Common().Method.Name()]...)
			}
		}
	}
	return live
}

// outermostFunction returns the top-level function that encloses fn.
func outermostFunction(fn *ssa.Function) *ssa.Function {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	return fn
}
