package testsource

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// An Attr is a call of Attr that a test can reach, and whose value is constant.
type Attr struct {
	Value string
	Scope
	// File and Line are the position of the call, or of the test's call of the helper that has it.
	File string
	Line int
	// Constraint is the build constraint of File.
	Constraint string
}

// A Scope says which tests run some code.
type Scope struct {
	// Path is a test function or a suite's method, and then its subtests. A name that is not constant is "".
	Path []string
	// IsMethod is set for a suite's method, and Hosts then lists the tests that mention the suite's type.
	IsMethod bool
	Hosts    []string
	// SpecFile, FirstLine and LastLine enclose a Ginkgo spec or container.
	SpecFile            string
	FirstLine, LastLine int
}

// An Importer finds other packages of the repository.
type Importer interface {
	// Import returns a package without its tests. It returns an empty one for an unknown importPath.
	Import(importPath string) *Package
	// HasAttrHelpers reports whether a package may call Attr, without parsing it.
	HasAttrHelpers(importPath string) bool
}

// maxCallCount bounds the work on one test, since every call of a helper is followed separately.
const maxCallCount = 100_000

type scanner struct {
	key       string
	importer  Importer
	attrs     []Attr
	root      *file
	callCount int
	mayBind   map[*ast.BlockStmt]bool
}

// A frame is the state of the scan at some code.
type frame struct {
	scope Scope
	depth int
	// callSite is the position of the outermost call that was followed, in the scanner's root file.
	callSite token.Pos
}

// FindAttrs returns the calls of Attr with key in the tests of pkg. It follows helpers, constants, and
// loops over literal tables. It uses syntax alone, so it misses a value that is computed in another way.
func FindAttrs(pkg *Package, key string, importer Importer) []Attr {
	s := &scanner{key: key, importer: importer, mayBind: map[*ast.BlockStmt]bool{}}
	for _, f := range pkg.files {
		if s.root = f; !f.isTest() {
			continue
		}
		env := &environment{file: f}
		for _, decl := range f.syntax.Decls {
			s.callCount = 0
			switch fn, ok := decl.(*ast.FuncDecl); {
			case !ok:
				s.scanNode(decl, env, frame{})
			case fn.Body == nil || fn.Name.Name == "TestMain":
			case fn.Name.Name == "init":
				s.scanNode(fn.Body, env, frame{})
			case strings.HasPrefix(fn.Name.Name, "Test") || strings.HasPrefix(fn.Name.Name, "Fuzz"):
				if s.mayCallAttr(fn.Body, env) {
					scope := Scope{Path: []string{fn.Name.Name}, IsMethod: fn.Recv != nil, Hosts: pkg.findHosts(fn.Recv)}
					s.scanNode(&ast.FuncLit{Type: fn.Type, Body: fn.Body}, env, frame{scope: scope})
				}
			}
		}
	}
	return s.attrs
}

// findHosts returns the tests that mention the type of a method's receiver.
func (p *Package) findHosts(receiver *ast.FieldList) (hosts []string) {
	if receiver == nil || len(receiver.List) == 0 {
		return nil
	}
	typeName := ""
	containsIdent(receiver.List[0].Type, func(name string) bool {
		typeName = name
		return true
	})
	for name, member := range p.members {
		if fn, ok := member.expr.(*ast.FuncLit); ok && strings.HasPrefix(name, "Test") && containsIdent(fn.Body, func(name string) bool { return name == typeName }) {
			hosts = append(hosts, name)
		}
	}
	slices.Sort(hosts)
	return hosts
}

func containsIdent(root ast.Node, match func(name string) bool) bool {
	for n := range ast.Preorder(root) {
		if ident, ok := n.(*ast.Ident); ok && match(ident.Name) {
			return true
		}
	}
	return false
}

// mayCallAttr reports whether body mentions Attr, or a function that may call it.
func (s *scanner) mayCallAttr(body *ast.BlockStmt, env *environment) bool {
	if result, known := s.mayBind[body]; known {
		return result
	}
	s.mayBind[body] = false // ends a recursion
	mayBind := func(v value) bool {
		fn, ok := v.expr.(*ast.FuncLit)
		return ok && s.mayCallAttr(fn.Body, v.env)
	}
	s.mayBind[body] = containsIdent(body, func(name string) bool {
		definition, _ := env.lookUp(name)
		if name == "Attr" || mayBind(definition) || slices.ContainsFunc(env.file.pkg.methods[name], mayBind) {
			return true
		}
		importPath := env.findImportPath(ast.NewIdent(name))
		return importPath != "" && s.importer.HasAttrHelpers(importPath)
	})
	return s.mayBind[body]
}

// scanNode scans root in source order. Its declarations extend env until the end of their block.
func (s *scanner) scanNode(root ast.Node, env *environment, f frame) {
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BlockStmt:
			if n != root {
				s.scanNode(n, env, f)
			}
			return n == root
		case *ast.FuncLit:
			s.scanNode(n.Body, bindParameters(value{n, env}, nil, env, false), f)
			return false
		case *ast.DeclStmt:
			if decl, ok := n.Decl.(*ast.GenDecl); ok {
				declareAll(decl, env, func(name string, v value) { env = env.define(name, v) })
			}
		case *ast.AssignStmt:
			env = s.scanAssignment(n, env, f)
			return false
		case *ast.RangeStmt:
			s.scanRange(n, env, f)
			return false
		case *ast.CallExpr:
			return s.scanCall(n, env, f)
		}
		return true
	})
}

func (s *scanner) scanAssignment(n *ast.AssignStmt, env *environment, f frame) *environment {
	isDefinition, before := n.Tok == token.DEFINE && len(n.Lhs) == len(n.Rhs), env
	for _, expr := range n.Rhs {
		// A local function is scanned where it is called.
		if _, isFunction := expr.(*ast.FuncLit); !isFunction || !isDefinition {
			s.scanNode(expr, env, f)
		}
	}
	for i, expr := range n.Lhs {
		if name, ok := expr.(*ast.Ident); ok && isDefinition {
			env = env.define(name.Name, value{n.Rhs[i], before})
		} else if ok && n.Tok == token.DEFINE {
			env = env.define(name.Name, value{})
		} else if ok {
			env.invalidate(name.Name)
		}
	}
	return env
}

// scanRange scans the body once for each element of a literal table.
func (s *scanner) scanRange(n *ast.RangeStmt, env *environment, f frame) {
	if !s.mayCallAttr(n.Body, env) {
		return
	}
	keys, values, isLiteral := s.listElements(value{n.X, env})
	if !isLiteral || len(values) == 0 { // an empty one may be appended to
		keys, values = []value{{}}, []value{{}}
	}
	for i := range values {
		inner := env
		if name, ok := n.Key.(*ast.Ident); ok {
			inner = inner.define(name.Name, keys[i])
		}
		if name, ok := n.Value.(*ast.Ident); ok {
			inner = inner.define(name.Name, values[i])
		}
		s.scanNode(n.Body, inner, f)
	}
}

// bindParameters returns the environment of fn's body. isSpread is set for a call that ends in "...".
func bindParameters(fn value, args []ast.Expr, caller *environment, isSpread bool) *environment {
	env, params := fn.env, fn.expr.(*ast.FuncLit).Type.Params
	if params == nil {
		return env
	}
	names := listFieldNames(params)
	for i, name := range names {
		var argument value
		if _, isVariadic := params.List[len(params.List)-1].Type.(*ast.Ellipsis); isVariadic && !isSpread && i == len(names)-1 && i < len(args) {
			argument = value{&ast.CompositeLit{Elts: args[i:]}, caller}
		} else if i < len(args) {
			argument = value{args[i], caller}
		}
		env = env.define(name, argument)
	}
	return env
}

// scanCall reports whether the call's operands remain to be scanned.
func (s *scanner) scanCall(call *ast.CallExpr, env *environment, f frame) bool {
	if s.callCount++; s.callCount > maxCallCount || f.depth > maxDepth {
		return false
	}
	name := ""
	switch callee := call.Fun.(type) {
	case *ast.Ident:
		name = callee.Name
	case *ast.SelectorExpr:
		name = callee.Sel.Name
	}
	_, isDeclared := env.file.pkg.members[name]
	switch {
	case name == "Attr" && len(call.Args) == 2:
		s.addAttr(call, env, f)
	case name == "Run" && len(call.Args) == 2 && f.scope.Path != nil && s.resolveFunction(call.Args[1], env).expr != nil:
		f.scope.Path = append(slices.Clip(f.scope.Path), s.resolveString(value{call.Args[0], env}, 0))
		s.followCall(s.resolveFunction(call.Args[1], env), &ast.CallExpr{Fun: call.Args[1]}, env, f)
		return false
	case isSpecNode(name) && !isDeclared && len(call.Args) > 0 && env.file.importsGinkgo():
		fset := env.file.pkg.fset
		f.scope = Scope{SpecFile: env.file.name, FirstLine: fset.Position(call.Pos()).Line, LastLine: fset.Position(call.End()).Line}
		for _, arg := range call.Args {
			s.followCall(s.resolveFunction(arg, env), &ast.CallExpr{Fun: arg}, env, f)
		}
		return false
	default:
		if _, isLiteral := call.Fun.(*ast.FuncLit); !isLiteral {
			s.followCall(s.resolveFunction(call.Fun, env), call, env, f)
		}
	}
	return true
}

// resolveFunction returns the function that expr denotes, or the zero value.
func (s *scanner) resolveFunction(expr ast.Expr, env *environment) value {
	if selector, ok := expr.(*ast.SelectorExpr); ok {
		importPath := env.findImportPath(selector.X)
		if importPath != "" && !s.importer.HasAttrHelpers(importPath) {
			return value{}
		}
		// Without types, a method is known only if its name is unique. A suite's test is scanned by itself.
		if methods := env.file.pkg.methods[selector.Sel.Name]; importPath == "" && len(methods) == 1 && methods[0].env.file.isTest() {
			return methods[0]
		}
	}
	fn := s.resolve(value{expr, env}, 0)
	if _, ok := fn.expr.(*ast.FuncLit); !ok {
		return value{}
	}
	return fn
}

func (s *scanner) followCall(fn value, call *ast.CallExpr, env *environment, f frame) {
	literal, ok := fn.expr.(*ast.FuncLit)
	if !ok || !s.mayCallAttr(literal.Body, fn.env) {
		return
	}
	if f.depth++; !f.callSite.IsValid() && literal != call.Fun {
		f.callSite = call.Fun.Pos()
	}
	s.scanNode(literal.Body, bindParameters(fn, call.Args, env, call.Ellipsis.IsValid()), f)
}

func (s *scanner) addAttr(call *ast.CallExpr, env *environment, f frame) {
	if f.scope.Path == nil && f.scope.SpecFile == "" || s.resolveString(value{call.Args[0], env}, 0) != s.key {
		return
	}
	if !f.callSite.IsValid() {
		f.callSite = call.Pos()
	}
	if text := s.resolveString(value{call.Args[1], env}, 0); text != "" {
		s.attrs = append(s.attrs, Attr{text, f.scope, s.root.name, s.root.pkg.fset.Position(f.callSite).Line, s.root.constraint})
	}
}

// isSpecNode reports whether name is one of Ginkgo's specs or containers, focused or pending ones too.
func isSpecNode(name string) bool {
	nodes := []string{"It", "Specify", "Describe", "Context", "When", "DescribeTable", "DescribeTableSubtree"}
	return slices.Contains(nodes, name) || name != "" && strings.Contains("FPX", name[:1]) && slices.Contains(nodes, name[1:])
}

func (f *file) importsGinkgo() bool {
	return slices.ContainsFunc(f.syntax.Imports, func(spec *ast.ImportSpec) bool { return strings.Contains(spec.Path.Value, "/ginkgo") })
}
