package routes

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// ImportedRoutes holds what dependencies register on net/http's default mux. The key is the full
// name of an exported function, or for what an import alone registers, the import path.
//
// The analyzer uses no facts for this, since those would need a type check of every dependency.
type ImportedRoutes map[string][]importedRoute

type importedRoute struct {
	// Origin is the import path of the package that registers it.
	Origin string
	// Pattern is "" if it is not known.
	Pattern string `json:",omitempty"`
	// At is the import or reference in the project. It is set only in a [Result].
	At token.Position `json:",omitzero"`
}

// NewImportedRoutes returns the routes of the standard library, whose patterns are not constant in its source.
func NewImportedRoutes() ImportedRoutes {
	newRoutes := func(origin string, patterns ...string) (all []importedRoute) {
		for _, pattern := range patterns {
			all = append(all, importedRoute{Origin: origin, Pattern: pattern})
		}
		return all
	}
	const pprof = "GET /debug/pprof/"
	return ImportedRoutes{
		"expvar":                       newRoutes("expvar", "GET /debug/vars"),
		"net/http/pprof":               newRoutes("net/http/pprof", pprof, pprof+"cmdline", pprof+"profile", pprof+"symbol", pprof+"trace"),
		"net/rpc.HandleHTTP":           newRoutes("net/rpc", "/_goRPC_", "/debug/rpc"),
		"(*net/rpc.Server).HandleHTTP": newRoutes("net/rpc", ""),
	}
}

func (imported ImportedRoutes) addRoutes(key string, routes []importedRoute) {
	for _, route := range routes {
		if !slices.Contains(imported[key], route) {
			imported[key] = append(slices.Clip(imported[key]), route)
		}
	}
}

// InheritInitializers adds to the package at importPath what importing each of imports registers.
func (imported ImportedRoutes) InheritInitializers(importPath string, imports []string) {
	for _, path := range imports {
		imported.addRoutes(importPath, imported[path])
	}
}

// NewSourceFilter returns a function that reports whether a Go file of a package with these
// imports may register a route. It returns nil if none can.
func (imported ImportedRoutes) NewSourceFilter(imports []string) func(source []byte) bool {
	var names []string
	for key := range imported {
		owner, name := cutLast(key)
		if receiver, isMethod := strings.CutPrefix(owner, "("); isMethod {
			owner, _ = cutLast(strings.TrimPrefix(receiver, "*"))
		}
		if slices.Contains(imports, owner) {
			names = append(names, regexp.QuoteMeta(name))
		}
	}
	var reference *regexp.Regexp
	if names != nil {
		reference = regexp.MustCompile(`\.(?:` + strings.Join(names, "|") + `)\b`)
	} else if !slices.Contains(imports, netHTTP) {
		return nil
	}
	return func(source []byte) bool {
		return reference != nil && reference.Match(source) || mentionsDefaultMux(source)
	}
}

func mentionsDefaultMux(source []byte) bool {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.ImportsOnly)
	if err != nil {
		return false // assembly, for example
	}
	return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		if parseImportPath(spec) != netHTTP {
			return false
		}
		name := cmp.Or(spec.Name, ast.NewIdent("http")).Name
		return name == "." || regexp.MustCompile(name+`\.(?:Handle|HandleFunc|DefaultServeMux)\b`).Match(source)
	})
}

func parseImportPath(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value)
	return path
}

// ScanFunctions adds what the initializers and exported functions of a dependency register, also
// through the functions that they refer to. It must already hold the routes of that package's imports.
func (imported ImportedRoutes) ScanFunctions(pass *analysis.Pass) {
	_, funcs := program.BuildFunctions(pass)
	direct, callers := map[*ssa.Function][]importedRoute{}, map[*ssa.Function][]*ssa.Function{}
	for _, fn := range funcs {
		for _, in := range program.ReachableInstructions(fn, nil) {
			if pattern, registers := findDefaultMuxPattern(in); registers {
				direct[fn] = append(direct[fn], importedRoute{Origin: pass.Pkg.Path(), Pattern: pattern})
			}
			for _, callee := range program.ReferencedFunctions(in) {
				if obj, ok := callee.Object().(*types.Func); ok && obj.Pkg() != pass.Pkg {
					direct[fn] = append(direct[fn], imported[obj.FullName()]...)
				} else {
					callers[callee] = append(callers[callee], fn)
				}
			}
		}
	}
	for _, fn := range funcs {
		visited := map[*ssa.Function]bool{}
		for queue := []*ssa.Function{fn}; len(queue) > 0 && len(direct[fn]) > 0; queue = queue[1:] {
			caller := queue[0]
			if visited[caller] {
				continue
			}
			visited[caller], queue = true, append(queue, callers[caller]...)
			if obj, ok := caller.Object().(*types.Func); ok && obj.Exported() {
				imported.addRoutes(obj.FullName(), direct[fn])
			} else if caller == funcs[0] { // the package's initializer
				imported.addRoutes(pass.Pkg.Path(), direct[fn])
			}
		}
	}
}

// findDefaultMuxPattern reports whether in may register a route on the default mux. The pattern
// is "" if it is not constant, or if the mux is stored or passed on as a *http.ServeMux.
func findDefaultMuxPattern(in ssa.Instruction) (pattern string, registers bool) {
	usesMux := slices.ContainsFunc(in.Operands(nil), func(operand *ssa.Value) bool {
		load, ok := (*operand).(*ssa.UnOp)
		if !ok {
			return false
		}
		global, ok := load.X.(*ssa.Global)
		return ok && "var "+global.String() == defaultMux
	})
	switch in := in.(type) {
	case ssa.CallInstruction:
		if callee := program.Callee(in.Common()); program.PackagePath(callee) == netHTTP {
			if name := callee.Name(); name != "Handle" && name != "HandleFunc" || callee.Signature().Recv() != nil && !usesMux {
				return "", false
			}
			if pattern, isConstant := program.ConstantString(explicitArguments(in.Common())[0]); isConstant {
				return pattern, true
			}
			return "", true
		}
	case *ssa.MakeInterface:
		return "", usesMux && !isHandlerType(in.Type())
	case *ssa.BinOp:
		return "", false
	}
	return "", usesMux
}

// AddTo adds to result, which the analyzer returned for pass, the routes that the package's
// imports and references to functions register.
func (imported ImportedRoutes) AddTo(result *Result, pass *analysis.Pass) {
	addRoutes := func(key string, pos token.Pos) {
		for _, route := range imported[key] {
			if route.At = program.Position(pass.Fset, pos); hasLegacyMux(pass) && program.IsStandard(route.Origin) {
				route.Pattern = strings.TrimPrefix(route.Pattern, "GET ")
			}
			result.Imported = append(result.Imported, route)
		}
	}
	for _, file := range pass.Files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.ImportSpec:
				addRoutes(parseImportPath(node), node.Pos())
			case *ast.Ident:
				if fn, ok := pass.TypesInfo.Uses[node].(*types.Func); ok && fn.Pkg() != pass.Pkg {
					addRoutes(fn.Origin().FullName(), node.Pos())
				}
			}
		}
	}
}
