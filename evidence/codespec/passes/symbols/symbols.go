// Package symbols defines an analyzer that lists what a package declares, and
// reports the names given in its -require flag that are missing.
package symbols

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// StubMark marks an empty struct type as unimplemented when it appears in its doc comment.
const StubMark = "TODO(warrant)"

// Result holds a package's declarations, as "Name", and the fields and methods of
// its types, as "Type.Name".
type Result map[string]Symbol

// A Symbol is one declaration.
type Symbol struct {
	// Kind is type, interface, func, method, field, var or const.
	Kind string
	At   token.Position
	// Stub is set for a function that does nothing but panic, and for an empty
	// struct that carries [StubMark].
	Stub bool `json:",omitzero"`
}

// New returns the analyzer. It requires the given names, each written as
// "import/path.Name" or "import/path.Type.Name".
func New(required ...string) *analysis.Analyzer {
	analyzer := &analysis.Analyzer{
		Name:       "symbols_exist",
		Doc:        "report required symbols that a package does not declare",
		ResultType: reflect.TypeFor[Result](),
	}
	names := analyzer.Flags.String("require", strings.Join(required, ","), "comma-separated `symbols`, as import/path.Name")
	analyzer.Run = func(pass *analysis.Pass) (any, error) {
		result := listSymbols(pass)
		for symbol := range strings.SplitSeq(*names, ",") {
			name, inPackage := strings.CutPrefix(symbol, pass.Pkg.Path()+".")
			if _, found := result[name]; inPackage && !found && !strings.Contains(name, "/") && len(pass.Files) > 0 {
				pass.Reportf(pass.Files[0].Name.Pos(), "package %s has no %s", pass.Pkg.Name(), name)
			}
		}
		return result, nil
	}
	return analyzer
}

func listSymbols(pass *analysis.Pass) Result {
	result, stubs := Result{}, findStubs(pass)
	addSymbol := func(name, kind string, obj, owner types.Object) {
		if obj.Pkg() != pass.Pkg {
			obj = owner // promoted from another package
		}
		result[name] = Symbol{Kind: kind, At: program.Position(pass.Fset, obj.Pos()), Stub: stubs[obj.Pos()]}
	}
	scope := pass.Pkg.Scope()
	for _, name := range scope.Names() {
		switch obj := scope.Lookup(name).(type) {
		case *types.Func:
			addSymbol(name, "func", obj, obj)
		case *types.Var:
			addSymbol(name, "var", obj, obj)
		case *types.Const:
			addSymbol(name, "const", obj, obj)
		case *types.TypeName:
			kind, receiver := "type", types.Type(types.NewPointer(obj.Type()))
			if types.IsInterface(obj.Type()) {
				kind, receiver = "interface", obj.Type()
			}
			addSymbol(name, kind, obj, obj)
			for method := range types.NewMethodSet(receiver).Methods() {
				addSymbol(name+"."+method.Obj().Name(), "method", method.Obj(), obj)
			}
			if fields, ok := obj.Type().Underlying().(*types.Struct); ok {
				for field := range fields.Fields() {
					addSymbol(name+"."+field.Name(), "field", field, obj)
				}
			}
		}
	}
	return result
}

// findStubs returns the positions of the names of unimplemented declarations.
func findStubs(pass *analysis.Pass) map[token.Pos]bool {
	found := map[token.Pos]bool{}
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				found[decl.Name.Pos()] = onlyPanics(decl.Body)
			case *ast.GenDecl:
				if decl.Tok == token.TYPE && len(decl.Specs) == 1 && strings.Contains(decl.Doc.Text(), StubMark) {
					spec := decl.Specs[0].(*ast.TypeSpec)
					fields, ok := spec.Type.(*ast.StructType)
					found[spec.Name.Pos()] = ok && fields.Fields.NumFields() == 0
				}
			}
		}
	}
	return found
}

func onlyPanics(body *ast.BlockStmt) bool {
	if body == nil || len(body.List) != 1 {
		return false
	}
	statement, ok := body.List[0].(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := statement.X.(*ast.CallExpr)
	return ok && types.ExprString(call.Fun) == "panic"
}
