package routes

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// mayBeUndescribedRouter reports whether fn is a method of another module that takes a string
// and either takes a handler or belongs to one, as the methods of gorilla/mux, echo and fiber do.
func (s *scanner) mayBeUndescribedRouter(fn *types.Func) bool {
	path, sig := program.PackagePath(fn), fn.Signature()
	if sig.Recv() == nil || path == "" || program.IsStandard(path) || program.IsFirstParty(s.pass, path) || slices.Contains([]string{chi, gin}, trimMajorVersion(path)) {
		return false
	}
	params := slices.Collect(sig.Params().Variables())
	if !slices.ContainsFunc(params, func(v *types.Var) bool { return isString(v.Type()) }) {
		return false
	}
	return hasServeHTTP(sig.Recv().Type()) || slices.ContainsFunc(params, func(v *types.Var) bool { return isHandlerLike(v.Type(), fn.Pkg()) })
}

func hasServeHTTP(t types.Type) bool {
	method, _, _ := types.LookupFieldOrMethod(t, true, nil, "ServeHTTP")
	return method != nil
}

// isHandlerLike reports whether t, or its element, is an http.Handler or a function that takes
// a request or the request context of router.
func isHandlerLike(t types.Type, router *types.Package) bool {
	if slice, ok := t.Underlying().(*types.Slice); ok {
		t = slice.Elem()
	}
	sig, ok := t.Underlying().(*types.Signature)
	if !ok {
		return hasServeHTTP(t)
	}
	return slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(v *types.Var) bool {
		name := program.TypeName(v.Type())
		return name != nil && (name.Name() == "Request" && program.PackagePath(name) == netHTTP || name.Name() == "RequestCtx" ||
			name.Pkg() == router && (name.Name() == "Context" || name.Name() == "Ctx"))
	})
}

// recordUndescribedCall records an unknown route if in passes a path to what looks like a router.
func (s *scanner) recordUndescribedCall(in ssa.CallInstruction, callee *types.Func) {
	if callee == nil || !s.mayBeUndescribedRouter(callee) {
		return
	}
	for i, arg := range explicitArguments(in.Common()) {
		text, isConstant := program.ConstantString(arg)
		isNamedPath := isString(arg.Type()) && slices.Contains([]string{"path", "pattern", "prefix", "tpl"}, callee.Signature().Params().At(i).Name())
		if strings.HasPrefix(text, "/") || isNamedPath && (!isConstant || text == "") {
			name := program.PackagePath(callee) + "." + callee.Name()
			if owner := program.TypeName(callee.Signature().Recv().Type()); owner != nil {
				name = program.PackagePath(callee) + "." + owner.Name() + "." + callee.Name()
			}
			s.result.Calls = append(s.result.Calls, registration{
				At: program.Position(s.pass.Fset, nearestPosition(in)), Lost: name + " may register a route, and is not described",
			})
			return
		}
	}
}
