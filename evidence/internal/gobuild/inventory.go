package gobuild

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/warrantproof/warrant/proof"
)

// listTests lists the functions that go test puts in a test binary's tables. Of
// a file that the compiler will refuse, it lists what it can.
func listTests(p *proof.Pass, dir string, files []string) []string {
	var names []string
	for _, name := range files {
		data, _ := p.ReadFile(path.Join(dir, name))
		file, _ := parser.ParseFile(token.NewFileSet(), name, string(data), parser.ParseComments|parser.SkipObjectResolution)
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && (hasTestPrefix(fn, "Test") || hasTestPrefix(fn, "Fuzz")) && !isTestMain(fn) {
				names = append(names, fn.Name.Name)
			}
		}
		for _, example := range doc.Examples(file) {
			if example.Output != "" || example.EmptyOutput {
				names = append(names, "Example"+example.Name)
			}
		}
	}
	slices.Sort(names)
	return names
}

func hasTestPrefix(fn *ast.FuncDecl, prefix string) bool {
	rest, ok := strings.CutPrefix(fn.Name.Name, prefix)
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(next)
}

// isTestMain tells the real TestMain from an ordinary test of that name, which takes a *testing.T.
func isTestMain(fn *ast.FuncDecl) bool {
	params := fn.Type.Params.List
	return fn.Name.Name == "TestMain" && len(params) == 1 && strings.HasSuffix(types.ExprString(params[0].Type), "M")
}
