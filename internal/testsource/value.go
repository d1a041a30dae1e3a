package testsource

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"strconv"
	"strings"
)

// A Package is the parsed Go files of one directory, whatever their build constraints and package names.
type Package struct {
	fset    *token.FileSet
	files   []*file
	members map[string]value   // functions, constants, variables and types
	methods map[string][]value // by name
}

type file struct {
	name       string
	syntax     *ast.File
	constraint string
	pkg        *Package
}

// Add parses a file into p. It keeps what it can of a file with syntax errors, and nothing of one that is never built.
func (p *Package) Add(name string, source []byte) {
	if p.fset == nil {
		p.fset, p.members, p.methods = token.NewFileSet(), map[string]value{}, map[string][]value{}
	}
	f := &file{name: name, constraint: FindConstraint(name, source), pkg: p}
	if f.syntax, _ = parser.ParseFile(p.fset, name, string(source), parser.SkipObjectResolution); f.constraint == "ignore" {
		return
	}
	p.files = append(p.files, f)
	env := &environment{file: f}
	for _, decl := range f.syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			fn := value{&ast.FuncLit{Type: decl.Type, Body: decl.Body}, env}
			if decl.Body != nil && decl.Recv != nil {
				p.methods[decl.Name.Name] = append(p.methods[decl.Name.Name], fn)
			} else if decl.Body != nil {
				p.members[decl.Name.Name] = fn
			}
		case *ast.GenDecl:
			declareAll(decl, env, func(name string, v value) { p.members[name] = v })
		}
	}
}

// A value is an expression, with the environment in which it is evaluated. The zero value is unknown.
type value struct {
	expr ast.Expr
	env  *environment
}

// An environment is a list of local names, the innermost first.
type environment struct {
	name   string
	value  value
	parent *environment
	file   *file
}

func (env *environment) define(name string, v value) *environment {
	return &environment{name, v, env, env.file}
}

// invalidate makes the value of a local name unknown, also after the current block.
func (env *environment) invalidate(name string) {
	for e := env; e.parent != nil; e = e.parent {
		if e.name == name {
			e.value = value{}
			return
		}
	}
}

func (env *environment) lookUp(name string) (v value, found bool) {
	for e := env; e.parent != nil; e = e.parent {
		if e.name == name {
			return e.value, true
		}
	}
	v, found = env.file.pkg.members[name]
	return v, found
}

func declareAll(decl *ast.GenDecl, env *environment, declare func(name string, v value)) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			declare(spec.Name.Name, value{spec.Type, env})
		case *ast.ValueSpec:
			for i, name := range spec.Names {
				if len(spec.Values) == len(spec.Names) {
					declare(name.Name, value{spec.Values[i], env})
				} else {
					declare(name.Name, value{})
				}
			}
		}
	}
}

// findImportPath returns the import path that expr names, or "".
func (env *environment) findImportPath(expr ast.Expr) string {
	qualifier, ok := expr.(*ast.Ident)
	if !ok {
		return ""
	}
	if _, isShadowed := env.lookUp(qualifier.Name); isShadowed {
		return ""
	}
	for _, spec := range env.file.syntax.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name != nil && spec.Name.Name == qualifier.Name || spec.Name == nil && path.Base(importPath) == qualifier.Name {
			return importPath
		}
	}
	return ""
}

// isStringType reports whether expr is string, or a type of this package that is declared as string.
func (env *environment) isStringType(expr ast.Expr) bool {
	name, ok := expr.(*ast.Ident)
	if !ok {
		return false
	}
	definition, _ := env.lookUp(name.Name)
	underlying, ok := definition.expr.(*ast.Ident)
	return name.Name == "string" || ok && underlying.Name == "string"
}

// maxDepth bounds recursion through names and calls, which may be cyclic.
const maxDepth = 16

// resolve follows names and field selections to a literal, a function or a type.
func (s *scanner) resolve(v value, depth int) value {
	if depth > maxDepth {
		return value{}
	}
	switch expr := ast.Unparen(v.expr).(type) {
	case *ast.Ident:
		definition, _ := v.env.lookUp(expr.Name)
		return s.resolve(definition, depth+1)
	case *ast.UnaryExpr:
		return s.resolve(value{expr.X, v.env}, depth+1)
	case *ast.StarExpr:
		return s.resolve(value{expr.X, v.env}, depth+1)
	case *ast.CallExpr:
		if len(expr.Args) == 1 && v.env.isStringType(expr.Fun) {
			return s.resolve(value{expr.Args[0], v.env}, depth+1)
		}
	case *ast.SelectorExpr:
		if importPath := v.env.findImportPath(expr.X); importPath != "" {
			return s.resolve(s.importer.Import(importPath).members[expr.Sel.Name], depth+1)
		}
		return s.resolve(s.selectField(s.resolve(value{expr.X, v.env}, depth+1), expr.Sel.Name), depth+1)
	}
	return v
}

// resolveString returns the value of v if it is a known string, and otherwise "".
func (s *scanner) resolveString(v value, depth int) string {
	v = s.resolve(v, depth)
	switch expr := ast.Unparen(v.expr).(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(expr.Value)
		return text
	case *ast.BinaryExpr:
		if depth < maxDepth/4 && expr.Op == token.ADD {
			left, right := s.resolveString(value{expr.X, v.env}, depth+1), s.resolveString(value{expr.Y, v.env}, depth+1)
			if left != "" && right != "" {
				return left + right
			}
		}
	}
	return ""
}

// selectField returns the field called name of a struct literal.
func (s *scanner) selectField(v value, name string) value {
	literal, ok := v.expr.(*ast.CompositeLit)
	if !ok {
		return value{}
	}
	var fieldNames []string
	if fields, ok := s.resolve(value{literal.Type, v.env}, maxDepth/2).expr.(*ast.StructType); ok {
		fieldNames = listFieldNames(fields.Fields)
	}
	for i, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			if key, ok := pair.Key.(*ast.Ident); ok && key.Name == name {
				return value{pair.Value, v.env}
			}
		} else if i < len(fieldNames) && fieldNames[i] == name {
			return value{element, v.env}
		}
	}
	return value{}
}

// listFieldNames has "" for a field or parameter without a name.
func listFieldNames(list *ast.FieldList) (names []string) {
	for _, field := range list.List {
		if len(field.Names) == 0 {
			names = append(names, "")
		}
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

// listElements returns the keys and values of a slice or map literal.
func (s *scanner) listElements(v value) (keys, values []value, isLiteral bool) {
	v = s.resolve(v, 0)
	literal, isLiteral := v.expr.(*ast.CompositeLit)
	if !isLiteral {
		return nil, nil, false
	}
	var elementType ast.Expr
	switch container := literal.Type.(type) {
	case *ast.ArrayType:
		elementType = container.Elt
	case *ast.MapType:
		elementType = container.Value
	}
	for _, element := range literal.Elts {
		var key value
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			key, element = value{pair.Key, v.env}, pair.Value
		}
		if inner, ok := element.(*ast.CompositeLit); ok && inner.Type == nil {
			element = &ast.CompositeLit{Type: elementType, Elts: inner.Elts}
		}
		keys, values = append(keys, key), append(values, value{element, v.env})
	}
	return keys, values, true
}

func (f *file) isTest() bool { return strings.HasSuffix(f.name, "_test.go") }
