package routes

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// Node names are deterministic, so that separately analyzed packages agree on them.
const (
	paramKind  = "param "
	fieldKind  = "field "
	methodKind = "method "
	funcKind   = "func "
	resultKind = "result "
)

func paramNode(fn string, i int) string    { return fmt.Sprint(paramKind, fn, "#", i) }
func resultNode(fn string, i int) string   { return fmt.Sprint(resultKind, fn, "#", i) }
func funcNode(sig *types.Signature) string { return funcKind + formatSignature(sig) }

func methodNode(name string, sig *types.Signature) string {
	return methodKind + name + formatSignature(sig)
}

func dynamicNode(call *ssa.CallCommon) string {
	if call.IsInvoke() {
		return methodNode(call.Method.Name(), call.Signature())
	}
	return funcNode(call.Signature())
}

// formatSignature formats sig without parameter names.
func formatSignature(sig *types.Signature) string {
	var text strings.Builder
	for _, tuple := range []*types.Tuple{sig.Params(), sig.Results()} {
		for v := range tuple.Variables() {
			text.WriteString(" " + types.Unalias(v.Type()).String())
		}
		text.WriteString(";")
	}
	return text.String()
}

func (s *scanner) localNode(v ssa.Value) string { return v.Parent().String() + " " + v.Name() }

func fieldNode(owner types.Type, index int) string {
	field := program.Field(owner, index)
	if field == nil {
		return ""
	}
	if name := program.TypeName(owner); name != nil {
		return fieldKind + program.PackagePath(name) + "." + name.Name() + "." + field.Name()
	}
	return fieldKind + program.PackagePath(field) + "." + field.Name()
}

// addressNode returns the node of the variable at an address, if it has one.
func (s *scanner) addressNode(address ssa.Value) string {
	switch v := address.(type) {
	case *ssa.Global:
		return "var " + v.String()
	case *ssa.FieldAddr:
		return fieldNode(v.X.Type(), v.Field)
	case *ssa.Alloc:
		return s.localNode(v)
	case *ssa.FreeVar:
		fn := v.Parent()
		if fn.Parent() == nil {
			return paramNode(fn.String(), -1)
		}
		for _, use := range *fn.Referrers() {
			if closure, ok := use.(*ssa.MakeClosure); ok {
				return s.addressNode(closure.Bindings[slices.Index(fn.FreeVars, v)])
			}
		}
	}
	return ""
}

func nodeSources(node string) []source {
	if node == "" {
		return []source{{Lost: "the router comes from a value that cannot be followed"}}
	}
	return []source{{Node: node}}
}

// findSources returns the possible origins of the router or handler v.
func (s *scanner) findSources(v ssa.Value) []source {
	switch v := v.(type) {
	case *ssa.Const:
		return nil
	case *ssa.Parameter:
		return nodeSources(paramNode(v.Parent().String(), slices.Index(v.Parent().Params, v)))
	case *ssa.Alloc:
		return []source{{Node: s.localNode(v), Family: s.familyOf(v.Type())}}
	case *ssa.FieldAddr:
		if outer := s.familyOf(v.X.Type()); outer != "" && !program.InModule(s.pass, outer) {
			return s.findSources(v.X) // as gin's Engine embeds its RouterGroup
		}
		return nodeSources(s.addressNode(v))
	case *ssa.Global, *ssa.FreeVar:
		return nodeSources(s.addressNode(v))
	case *ssa.Field:
		return nodeSources(fieldNode(v.X.Type(), v.Field))
	case *ssa.UnOp:
		if field, ok := v.X.(*ssa.FieldAddr); ok {
			return s.findSources(field)
		}
		if v.Op == token.MUL && s.familyOf(v.X.Type()) != "" && !types.IsInterface(v.Type()) {
			return s.findSources(v.X)
		}
		return nodeSources(s.addressNode(v.X))
	case *ssa.Phi:
		if !s.phis[v] {
			s.phis[v] = true
			for _, edge := range v.Edges {
				s.addFlows(s.localNode(v), s.findSources(edge))
			}
		}
		return nodeSources(s.localNode(v))
	case *ssa.MakeInterface:
		if !s.canHoldRouter(v.X.Type()) {
			return s.findFieldSources(v.X.Type())
		}
		return s.findSources(v.X)
	case *ssa.ChangeInterface:
		return s.findSources(v.X)
	case *ssa.ChangeType:
		return s.findSources(v.X)
	case *ssa.TypeAssert:
		return s.findSources(v.X)
	case *ssa.Extract:
		if call, ok := v.Tuple.(*ssa.Call); ok {
			return s.findResultSources(call, v.Index)
		}
		return s.findSources(v.Tuple)
	case *ssa.Call:
		return s.findResultSources(v, 0)
	}
	return nodeSources("")
}

// findFieldSources returns the fields to which a handler of the user-defined type t may delegate.
func (s *scanner) findFieldSources(t types.Type) (found []source) {
	name := program.TypeName(t)
	if name == nil {
		return nil
	}
	if fields, ok := name.Type().Underlying().(*types.Struct); ok {
		for i := range fields.NumFields() {
			if s.canHoldRouter(fields.Field(i).Type()) {
				found = append(found, source{Node: fieldNode(t, i)})
			}
		}
	}
	return found
}

func (s *scanner) findResultSources(v *ssa.Call, index int) (found []source) {
	call := v.Common()
	callee, args := program.Callee(call), program.Arguments(call)
	result := call.Signature().Results().At(index).Type()
	if calls, _ := s.matchCallee(callee); len(calls) > 0 && calls[0].Role == Group {
		return s.findGroupSources(call, calls[0])
	}
	if !s.isRouterType(result) { // middleware serves what it wraps
		for _, arg := range explicitArguments(call) {
			if s.canHoldRouter(arg.Type()) {
				found = append(found, s.findSources(arg)...)
			}
		}
	}
	path := trimMajorVersion(program.PackagePath(callee))
	switch {
	case path == netHTTP && callee.Name() == "StripPrefix":
		strip, constant := program.ConstantString(args[0])
		for i := range found {
			if found[i].Strip = strings.TrimSuffix(strip, "/") + found[i].Strip; !constant {
				found[i].Lost = "the stripped prefix is not constant"
			}
		}
		return found
	case callee != nil && s.isLibraryFunction(callee) && callee.Signature().Recv() != nil && s.families[path]:
		return append(found, s.findSources(args[0])...)
	case callee != nil && path == s.familyOf(result) && (s.isLibraryFunction(callee) || s.mounts[path] && strings.HasPrefix(callee.Name(), "New")):
		return []source{{Node: s.localNode(v), Family: path}}
	case call.StaticCallee() != nil:
		return append(found, source{Node: resultNode(program.Origin(call.StaticCallee()).String(), index)})
	}
	return append(found, source{Node: resultNode(dynamicNode(call), index)})
}

func (s *scanner) findReceiverSources(call *ssa.CallCommon, family string) []source {
	if args := program.Arguments(call); len(args) > len(explicitArguments(call)) {
		return s.findSources(args[0])
	}
	if family == netHTTP {
		return nodeSources(defaultMux)
	}
	return nodeSources("default " + family)
}

func (s *scanner) findGroupSources(call *ssa.CallCommon, descriptor Call) []source {
	found := s.findReceiverSources(call, descriptor.Name)
	text, constant := readPathArgument(call, descriptor)
	for i := range found {
		if found[i].Prefix = joinPath(found[i].Prefix, text); !constant {
			found[i].Lost = "the prefix of its group is not constant"
		}
	}
	return found
}
