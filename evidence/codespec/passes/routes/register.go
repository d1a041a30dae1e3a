package routes

import (
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// recordRegistration records a call that adds a route, a mount or a group.
func (s *scanner) recordRegistration(in ssa.CallInstruction, descriptor Call, heuristic bool) {
	call := in.Common()
	if descriptor.Role == Group {
		if callback := argumentAt(call, descriptor.RouterArg); callback != nil {
			if fn := program.StaticFunction(callback); fn != nil {
				s.groupCallbacks[in] = true
				s.addFlows(paramNode(fn.String(), 0), s.findGroupSources(call, descriptor))
			} else if sig, ok := callback.Type().Underlying().(*types.Signature); ok {
				s.groupCallbacks[in] = true
				s.addFlows(funcNode(sig)+"#0", s.findGroupSources(call, descriptor))
			}
		}
		if _, ok := readPathArgument(call, descriptor); !ok && !heuristic {
			s.pass.Reportf(in.Pos(), "the prefix of this group is not constant")
		}
		return
	}
	r := registration{
		At: program.Position(s.pass.Fset, nearestPosition(in)), Family: descriptor.Name, Role: descriptor.Role,
		Guess: heuristic, Router: s.findReceiverSources(call, descriptor.Name), Method: descriptor.Method, ServesHead: descriptor.servesHead,
	}
	var ok bool
	if r.Path, ok = readPathArgument(call, descriptor); !ok {
		r.Lost = "the path is not constant"
	}
	if fields := strings.Fields(r.Path); len(fields) == 2 {
		r.Method, r.Path = fields[0], fields[1]
	}
	r.Legacy = r.Family == netHTTP && hasLegacyMux(s.pass)
	if !s.live[in.Parent()] {
		r.Uncalled = outermostFunction(in.Parent()).Name()
	}
	methods := []string{r.Method}
	if descriptor.MethodArg != nil {
		methods = constantStrings(argumentAt(call, descriptor.MethodArg))
	} else if chained := findChainedMethods(in.Value()); chained != nil {
		methods = constantStrings(chained)
	}
	if methods == nil {
		methods, r.Lost = []string{""}, "the method is not constant"
	}
	for _, arg := range explicitArguments(call) {
		if s.canHoldRouter(arg.Type()) && (descriptor.RouterArg == nil || arg == argumentAt(call, descriptor.RouterArg)) {
			r.Handler = append(r.Handler, s.findSources(arg)...)
		}
	}
	if r.Lost != "" && !heuristic && in.Pos().IsValid() {
		s.pass.Reportf(in.Pos(), "%s", r.Lost)
	}
	for _, method := range methods {
		if r.Method = method; r.Family != netHTTP { // net/http's methods are case-sensitive
			r.Method = strings.ToUpper(method)
		}
		s.result.Calls = append(s.result.Calls, r)
	}
}

// hasLegacyMux reports whether the module's go version selects the pattern syntax of Go 1.21.
func hasLegacyMux(pass *analysis.Pass) bool {
	return pass.Module != nil && pass.Module.GoVersion != "" && version.Compare("go"+pass.Module.GoVersion, "go1.22") < 0
}

// nearestPosition returns the position of in or, if in is implicit, of the next instruction that has one.
func nearestPosition(in ssa.Instruction) token.Pos {
	for _, next := range in.Block().Instrs[slices.Index(in.Block().Instrs, in):] {
		if next.Pos().IsValid() {
			return next.Pos()
		}
	}
	return in.Parent().Pos()
}
