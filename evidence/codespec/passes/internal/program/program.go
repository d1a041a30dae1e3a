// Package program provides the SSA and type queries that the built-in analyzers share.
package program

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

// BuildFunctions returns the package's functions in SSA form: its initializer, the
// declared functions and methods in source order, and the literals inside them.
//
// The buildssa pass would do this too, but it needs facts about every
// dependency, the standard library included, which costs seconds.
func BuildFunctions(pass *analysis.Pass) (*ssa.Program, []*ssa.Function) {
	prog := ssa.NewProgram(pass.Fset, 0)
	for _, imported := range pass.Pkg.Imports() {
		prog.CreatePackage(imported, nil, nil, true)
	}
	pkg := prog.CreatePackage(pass.Pkg, pass.Files, pass.TypesInfo, false)
	pkg.Build()

	var funcs []*ssa.Function
	var addFunction func(*ssa.Function)
	addFunction = func(fn *ssa.Function) {
		if fn == nil {
			return
		}
		funcs = append(funcs, fn)
		for _, literal := range fn.AnonFuncs {
			addFunction(literal)
		}
	}
	addFunction(pkg.Func("init"))
	for _, fn := range listDeclaredFuncs(pass) {
		addFunction(prog.FuncValue(fn))
	}
	return prog, funcs
}

func listDeclaredFuncs(pass *analysis.Pass) (funcs []*types.Func) {
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				if fn, ok := pass.TypesInfo.Defs[decl.Name].(*types.Func); ok {
					funcs = append(funcs, fn)
				}
			}
		}
	}
	return funcs
}

// Origin returns the generic function that fn instantiates, or else fn.
func Origin(fn *ssa.Function) *ssa.Function {
	if origin := fn.Origin(); origin != nil {
		return origin
	}
	return fn
}

// InTest reports whether a function is declared in a test file.
func InTest(fn *ssa.Function) bool {
	return strings.HasSuffix(fn.Prog.Fset.Position(fn.Pos()).Filename, "_test.go")
}

// ReferencedFunctions returns the functions that an instruction calls or uses as values.
func ReferencedFunctions(in ssa.Instruction) (funcs []*ssa.Function) {
	if closure, ok := in.(*ssa.MakeClosure); ok && len(*closure.Referrers()) == 0 {
		return nil
	}
	for _, operand := range in.Operands(nil) {
		if fn, ok := (*operand).(*ssa.Function); ok {
			funcs = append(funcs, Origin(fn))
		}
	}
	return funcs
}

// StaticFunction returns the function or closure that v denotes, or nil if v is dynamic.
func StaticFunction(v ssa.Value) *ssa.Function {
	switch v := v.(type) {
	case *ssa.Function:
		return Origin(v)
	case *ssa.MakeClosure:
		return v.Fn.(*ssa.Function)
	}
	return nil
}

// Position returns the line and base file name of pos, so that a result is the same in every checkout.
func Position(fset *token.FileSet, pos token.Pos) token.Position {
	position := fset.Position(pos)
	if !position.IsValid() {
		return token.Position{}
	}
	return token.Position{Filename: filepath.Base(position.Filename), Line: position.Line}
}

// HasPathPrefix reports whether the import path is root or a descendant of it.
func HasPathPrefix(path, root string) bool {
	return path == root || strings.HasPrefix(path, root+"/")
}

// InModule reports whether an import path belongs to the module being analyzed.
func InModule(pass *analysis.Pass, path string) bool {
	return pass.Module != nil && HasPathPrefix(path, pass.Module.Path)
}

// IsFirstParty is [InModule], and is also true of the package being analyzed, which may be
// an external test or have no module.
func IsFirstParty(pass *analysis.Pass, path string) bool {
	return path == pass.Pkg.Path() || InModule(pass, path)
}

var standardRoots = []string{
	"archive", "arena", "bufio", "bytes", "cmp", "compress", "container", "context", "crypto", "database", "debug", "embed",
	"encoding", "errors", "expvar", "flag", "fmt", "go", "hash", "html", "image", "index", "internal", "io", "iter",
	"log", "maps", "math", "mime", "net", "os", "path", "plugin", "reflect", "regexp", "runtime", "simd", "slices", "sort",
	"strconv", "strings", "structs", "sync", "syscall", "testing", "text", "time", "unicode", "unique", "unsafe",
	"uuid", "vendor", "weak",
}

// IsStandard reports whether an import path is in the standard library. The usual test, a
// first element with no dot, would also match a module named "app".
func IsStandard(path string) bool {
	root, _, _ := strings.Cut(path, "/")
	return slices.Contains(standardRoots, root)
}

// PackagePath returns the import path of obj, which is empty for a predeclared one.
func PackagePath[T interface {
	*types.TypeName | *types.Func | *types.Var
	Pkg() *types.Package
}](obj T) string {
	if obj == nil || obj.Pkg() == nil {
		return ""
	}
	return obj.Pkg().Path()
}

// TypeName returns the name of the type that t is or points to, or nil.
func TypeName(t types.Type) *types.TypeName {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

// Field returns the field at index of the struct that t is or points to, or nil
// if t is a type parameter.
func Field(t types.Type, index int) *types.Var {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if fields, ok := t.Underlying().(*types.Struct); ok {
		return fields.Field(index)
	}
	return nil
}

// Callee returns the function or interface method that a call names, or nil.
func Callee(call *ssa.CallCommon) *types.Func {
	if call.IsInvoke() {
		return call.Method
	}
	if fn, ok := call.Value.(*ssa.Function); ok {
		obj, _ := Origin(fn).Object().(*types.Func)
		return obj
	}
	return nil
}

// Arguments returns a call's arguments, with the receiver of any method first.
func Arguments(call *ssa.CallCommon) []ssa.Value {
	if call.IsInvoke() {
		return append([]ssa.Value{call.Value}, call.Args...)
	}
	return call.Args
}

// ConstantString returns the value of v if it is a statically known string.
func ConstantString(v ssa.Value) (string, bool) {
	switch v := v.(type) {
	case *ssa.Const:
		if v.Value != nil && v.Value.Kind() == constant.String {
			return constant.StringVal(v.Value), true
		}
	case *ssa.ChangeType:
		return ConstantString(v.X)
	case *ssa.BinOp:
		left, leftOK := ConstantString(v.X)
		right, rightOK := ConstantString(v.Y)
		return left + right, leftOK && rightOK && v.Op == token.ADD
	}
	return "", false
}
