package routes

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

const (
	defaultMux    = "var net/http.DefaultServeMux"
	nilHandler    = "nil" // a nil argument, which means the default mux if it reaches a server
	serverHandler = fieldKind + netHTTP + ".Server.Handler"
)

// Sink nodes, which collect routers by their use.
const (
	servedNode  = "started"  // the router is a server's handler
	escapedNode = "released" // the router escapes to code that may serve it
)

// startsServer reports whether obj is one of net/http's ways to start a server.
func startsServer(obj types.Object) bool {
	return obj != nil && obj.Pkg() != nil && obj.Pkg().Path() == netHTTP && obj.Parent() == obj.Pkg().Scope() &&
		slices.Contains([]string{"ListenAndServe", "ListenAndServeTLS", "Serve", "ServeTLS", "Server"}, obj.Name())
}

// scanServerUse records a router that in passes to a server or lets escape.
func (s *scanner) scanServerUse(in ssa.Instruction) {
	switch in := in.(type) {
	case *ssa.Alloc:
		if name := program.TypeName(in.Type()); name != nil && startsServer(name) && !slices.ContainsFunc(*in.Referrers(), s.setsHandler) {
			s.result.BareServers = append(s.result.BareServers, s.findServerVariable(in))
		}
	case *ssa.Store:
		field, inField := in.Addr.(*ssa.FieldAddr)
		if node := s.addressNode(in.Addr); node == serverHandler {
			s.markServed(in.Val)
			if _, isLocal := field.X.(*ssa.Alloc); !isLocal {
				s.result.ConfiguredServers = append(s.result.ConfiguredServers, s.findServerVariable(field.X))
			}
		} else if node == "" || inField && !program.IsFirstParty(s.pass, program.PackagePath(program.Field(field.X.Type(), field.Field))) {
			s.markEscaped(in.Val)
		}
	case *ssa.MapUpdate:
		s.markEscaped(in.Value)
	case *ssa.Send:
		s.markEscaped(in.X)
	case *ssa.MakeInterface:
		if !s.canHoldRouter(in.Type()) {
			s.markEscaped(in.X)
		}
	case *ssa.ChangeInterface:
		if !s.canHoldRouter(in.Type()) {
			s.markEscaped(in.X)
		}
	case ssa.CallInstruction:
		s.scanServerCall(in)
	}
}

// findServerVariable returns the node that holds server, a *http.Server, or "".
func (s *scanner) findServerVariable(server ssa.Value) string {
	switch server := server.(type) {
	case *ssa.UnOp:
		return s.addressNode(server.X)
	case *ssa.Alloc:
		for _, use := range *server.Referrers() {
			if store, ok := use.(*ssa.Store); ok && store.Val == server {
				return s.addressNode(store.Addr)
			}
		}
	}
	return s.addressNode(server)
}

func isHandlerType(t types.Type) bool { return types.Unalias(t).String() == netHTTP+".Handler" }

// takesHandlerToServe reports whether fn is named and typed like http.ListenAndServe, as fcgi.Serve is.
func takesHandlerToServe(fn *types.Func) bool {
	params := fn.Signature().Params()
	return strings.Contains(fn.Name(), "Serve") && params.Len() > 0 && isHandlerType(params.At(params.Len()-1).Type())
}

// setsHandler reports whether a use of an http.Server assigns its Handler or the whole struct.
func (s *scanner) setsHandler(use ssa.Instruction) bool {
	switch use := use.(type) {
	case *ssa.FieldAddr:
		return s.addressNode(use) == serverHandler
	case *ssa.Store:
		_, whole := use.Val.Type().Underlying().(*types.Struct)
		_, zero := use.Val.(*ssa.Const)
		return whole && !zero
	}
	return false
}

func (s *scanner) scanServerCall(in ssa.CallInstruction) {
	callee, args := program.Callee(in.Common()), explicitArguments(in.Common())
	if calls, _ := s.matchCallee(callee); len(calls) > 0 {
		return
	}
	path := program.PackagePath(callee)
	switch all := program.Arguments(in.Common()); {
	case callee == nil:
	case startsServer(callee):
		s.markServed(args[slices.IndexFunc(args, func(arg ssa.Value) bool { return s.canHoldRouter(arg.Type()) })])
	case len(all) == len(args): // the callee has no receiver
	case trimMajorVersion(path) == gin && strings.HasPrefix(callee.Name(), "Run"):
		s.markServed(all[0])
	case callee.Name() != "Use" && (in.Value() == nil || !s.isRouterType(in.Value().Type())):
		s.markEscaped(all[0]) // for example by ServeHTTP, or another router's Start
	}
	if !program.IsFirstParty(s.pass, path) || in.Common().IsInvoke() {
		for _, arg := range args {
			s.markEscaped(arg)
		}
		if callee != nil && takesHandlerToServe(callee) && program.IsNil(args[len(args)-1]) {
			s.addFlows(escapedNode, nodeSources(defaultMux))
		}
	}
}

func (s *scanner) markServed(handler ssa.Value) {
	if program.IsNil(handler) {
		s.addFlows(servedNode, nodeSources(defaultMux))
	} else {
		s.addFlows(servedNode, s.findSources(handler))
	}
}

func (s *scanner) markEscaped(v ssa.Value) {
	if s.canHoldRouter(v.Type()) {
		s.addFlows(escapedNode, s.findSources(v))
	}
}

// findServedNodes returns the routers that can receive requests, by node. It returns nil if
// that is unknown, as in a library, where no server is started.
func (l *linker) findServedNodes() map[string]bool {
	nodes, known := map[string]bool{}, false
	for _, r := range l.resolveSources(l.flows[servedNode]) {
		isConcrete := l.origins[r.Node] != "" || r.Family != "" || r.Node == defaultMux
		// A handler from an unanalyzed caller, such as a dependency injector, may be any router.
		if r.Lost != "" || !isConcrete && strings.HasPrefix(r.Node, paramKind) {
			return nil
		}
		nodes[r.Node], known = true, known || isConcrete
	}
	if !known {
		return nil
	}
	for _, r := range l.resolveSources(l.flows[escapedNode]) {
		nodes[r.Node] = true
	}
	nodes[defaultMux] = nodes[defaultMux] || l.defaultMuxUse != unserved
	return nodes
}
