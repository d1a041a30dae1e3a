package routes

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

const (
	netHTTP = "net/http"
	chi     = "github.com/go-chi/chi"
	gin     = "github.com/gin-gonic/gin"
)

// A catalog lists the calls of every known router.
type catalog []Call

func newCatalog(described []Call) catalog {
	c := catalog(slices.Clone(described))
	addCalls := func(owners []string, names string, call Call) {
		for _, owner := range owners {
			for name := range strings.FieldsSeq(names) {
				call.Name = owner + "." + name
				c = append(c, call)
			}
		}
	}
	addCalls([]string{netHTTP, netHTTP + ".ServeMux"}, "Handle HandleFunc", Call{servesHead: true})

	chiTypes := []string{chi + ".Mux", chi + ".Router"}
	addCalls(chiTypes, "Handle HandleFunc", Call{})
	addCalls(chiTypes, "Method MethodFunc", Call{MethodArg: new(0), PathArg: 1})
	addCalls(chiTypes, "Route", Call{Role: Group, RouterArg: new(1)})
	addCalls(chiTypes, "Group", Call{Role: Group, PathArg: -1, RouterArg: new(0)})
	addCalls(chiTypes, "Mount", Call{Role: Mount, RouterArg: new(1)})

	ginTypes := []string{gin + ".Engine", gin + ".RouterGroup", gin + ".IRouter", gin + ".IRoutes"}
	addCalls(ginTypes, "Handle Match", Call{MethodArg: new(0), PathArg: 1})
	addCalls(ginTypes, "Any", Call{})
	addCalls(ginTypes, "Group", Call{Role: Group})
	addCalls(ginTypes, "StaticFile StaticFileFS", Call{Method: "GET", servesHead: true})
	addCalls(ginTypes, "Static StaticFS", Call{Role: Mount, Method: "GET", servesHead: true})

	for method := range strings.FieldsSeq("Connect Delete Get Head Options Patch Post Put Query Trace") {
		addCalls(chiTypes, method, Call{Method: strings.ToUpper(method)})
		addCalls(ginTypes, strings.ToUpper(method), Call{Method: strings.ToUpper(method)})
	}
	return c
}

// A callIndex finds the [Call] that describes a function. A router's family is its import path
// without the major version.
type callIndex struct {
	byName   map[string]Call   // by full name, with the package's family
	byMethod map[string][]Call // by method name
	types    map[string]bool
	families map[string]bool
	mounts   map[string]bool
}

// trimMajorVersion returns path without a suffix such as "/v5".
func trimMajorVersion(path string) string {
	if prefix, _, ok := module.SplitPathVersion(path); ok {
		return prefix
	}
	return path
}

// buildIndex resolves call names against pkg and its transitive imports, since a dot in a name
// may belong to the import path.
func (c catalog) buildIndex(pkg *types.Package) *callIndex {
	visible := map[string]bool{netHTTP: true, chi: true, gin: true}
	var visit func(*types.Package)
	seen := map[*types.Package]bool{}
	visit = func(p *types.Package) {
		if !seen[p] {
			seen[p], visible[trimMajorVersion(p.Path())] = true, true
			for _, imported := range p.Imports() {
				visit(imported)
			}
		}
	}
	visit(pkg)
	x := &callIndex{map[string]Call{}, map[string][]Call{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, call := range c {
		path, name := cutLast(call.Name)
		owner := ""
		if !visible[trimMajorVersion(path)] {
			path, owner = cutLast(path)
		}
		path = trimMajorVersion(path)
		if !visible[path] {
			continue
		}
		if call.Role == "" {
			call.Role = Handle
		}
		x.families[path], x.mounts[path] = true, x.mounts[path] || call.Role == Mount
		call.Name = path
		x.byName[path+"."+owner+"."+name] = call
		if owner != "" {
			x.types[path+"."+owner] = true
			if !slices.ContainsFunc(x.byMethod[name], func(other Call) bool { return other.Name == path }) {
				x.byMethod[name] = append(x.byMethod[name], call)
			}
		}
	}
	return x
}

func cutLast(name string) (before, after string) {
	dot := strings.LastIndex(name, ".")
	return name[:max(dot, 0)], name[dot+1:]
}

// matchCallee returns the calls that describe callee, with the family in each Name. A method
// of a user-defined interface is matched by name and signature, and heuristic is then true.
func (x *callIndex) matchCallee(callee *types.Func) (calls []Call, heuristic bool) {
	if callee == nil {
		return nil, false
	}
	owner, recv := "", callee.Signature().Recv()
	if recv != nil && program.TypeName(recv.Type()) != nil {
		owner = program.TypeName(recv.Type()).Name()
	}
	if call, ok := x.byName[trimMajorVersion(program.PackagePath(callee))+"."+owner+"."+callee.Name()]; ok {
		return []Call{call}, false
	}
	if recv == nil || !types.IsInterface(recv.Type()) {
		return nil, false
	}
	params := callee.Signature().Params()
	for _, call := range x.byMethod[callee.Name()] {
		if params.Len() > max(call.PathArg, 0) && (call.PathArg < 0 || isString(params.At(call.PathArg).Type())) && referencesPackage(params, call.Name) {
			calls = append(calls, call)
		}
	}
	return calls, true
}

// referencesPackage reports whether params include a type of the package at path or of net/http.
func referencesPackage(params *types.Tuple, path string) bool {
	text := types.TypeString(params, nil)
	return strings.Contains(text, path) || strings.Contains(text, netHTTP+".")
}

func isString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

// familyOf returns the family of t if it is a router type, or "".
func (x *callIndex) familyOf(t types.Type) string {
	name := program.TypeName(t)
	if path := trimMajorVersion(program.PackagePath(name)); name != nil && x.types[path+"."+name.Name()] {
		return path
	}
	return ""
}

// isRouterType reports whether routes can be registered on a value of type t.
func (x *callIndex) isRouterType(t types.Type) bool {
	if x.familyOf(t) != "" {
		return true
	}
	if methods, ok := t.Underlying().(*types.Interface); ok {
		for method := range methods.Methods() {
			if len(x.byMethod[method.Name()]) > 0 {
				if calls, _ := x.matchCallee(method); len(calls) > 0 {
					return true
				}
			}
		}
	}
	return false
}

// canHoldRouter reports whether a value of type t can be a router.
func (x *callIndex) canHoldRouter(t types.Type) bool {
	if methods, ok := t.Underlying().(*types.Interface); ok {
		for method := range methods.Methods() {
			if method.Name() == "ServeHTTP" {
				return true
			}
		}
	}
	return x.isRouterType(t)
}
