package gotest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// A hookSet lists the files that get hooks, relative to the root. A hook prints a result that its library
// does not, and changes no behaviour. The go command refuses an overlay of a file in the module cache, where
// libraries and downloaded toolchains are, so hooks go into the callers. Line numbers do not change.
type hookSet struct {
	SynctestFiles []string // call synctest.Test
	GodogFiles    []string // set a ScenarioInitializer
}

// synctestSkipKey is the key of the attribute that marks a skip inside synctest.Test, which Go prints as a pass.
const synctestSkipKey = "warrant.synctest-skip"

// The templates of the hooks. SUFFIX makes their names unique in a package.
const (
	synctestImports = `; import warranttesting "testing"`
	synctestHook    = `
func warrantSynctestSUFFIX(run func(*warranttesting.T, func(*warranttesting.T))) func(*warranttesting.T, func(*warranttesting.T)) {
	return func(t *warranttesting.T, body func(*warranttesting.T)) {
		t.Helper()
		run(t, func(t *warranttesting.T) {
			t.Helper()
			t.Cleanup(func() {
				if t.Skipped() {
					t.Attr("` + synctestSkipKey + `", "true")
				}
			})
			body(t)
		})
	}
}
`
	godogImports = `; import (warrantcontext "context"; warrantfmt "fmt"; warrantos "os"; warrantgodog "` + godogPath + `")`
	godogHook    = `
var warrantStdoutSUFFIX = warrantos.Stdout

func warrantGodogSUFFIX(initialize func(*warrantgodog.ScenarioContext)) func(*warrantgodog.ScenarioContext) {
	return func(sc *warrantgodog.ScenarioContext) {
		if initialize != nil {
			initialize(sc)
		}
		status, step, message := "passed", "", ""
		sc.StepContext().After(func(ctx warrantcontext.Context, s *warrantgodog.Step, result warrantgodog.StepResultStatus, err error) (warrantcontext.Context, error) {
			if status == "passed" && result != warrantgodog.StepPassed {
				status, step = result.String(), s.Text
			}
			return ctx, nil
		})
		sc.After(func(ctx warrantcontext.Context, s *warrantgodog.Scenario, err error) (warrantcontext.Context, error) {
			if err != nil {
				if message = err.Error(); status == "passed" {
					status = "failed"
				}
			}
			warrantfmt.Fprintf(warrantStdoutSUFFIX, "\x16=== SCENARIO %q %.1000q %.1000q %.1000q %.2000q\n", status, s.Name, s.Uri, step, message)
			return ctx, nil
		})
	}
}
`
)

// buildOverlay returns the content of each file with its hooks, by path.
func (h hookSet) buildOverlay(p *proof.Pass) (map[string]string, error) {
	overlay := map[string]string{}
	for _, name := range slices.Concat(h.SynctestFiles, h.GodogFiles) {
		source, err := p.ReadFile(name)
		if err != nil {
			return nil, err
		}
		overlay[name] = insertHooks(path.Base(name), string(source), slices.Contains(h.GodogFiles, name))
	}
	return overlay, nil
}

// findHookSites returns the references to synctest.Test in file, and the values that it gives to a ScenarioInitializer.
func findHookSites(file *ast.File) (synctestCalls, initializers []ast.Expr) {
	synctestName, usesGodog := findImportName(file, synctestPath), findImportName(file, godogPath) != ""
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			if isImportedName(n.Fun, synctestName, "Test") {
				synctestCalls = append(synctestCalls, n.Fun)
			}
		case *ast.KeyValueExpr:
			if key, ok := n.Key.(*ast.Ident); ok && usesGodog && key.Name == "ScenarioInitializer" {
				initializers = append(initializers, n.Value)
			}
		case *ast.AssignStmt:
			if field, ok := n.Lhs[0].(*ast.SelectorExpr); ok && usesGodog && field.Sel.Name == "ScenarioInitializer" && len(n.Lhs) == 1 {
				initializers = append(initializers, n.Rhs[0])
			}
		}
		return true
	})
	return synctestCalls, initializers
}

// insertHooks returns source with a call of a hook around each site. name is the file's base name.
func insertHooks(name, source string, hooksGodog bool) string {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, source, parser.SkipObjectResolution)
	if err != nil {
		return source // the compiler reports it
	}
	type insertion struct {
		position token.Pos
		text     string
	}
	var insertions []insertion
	digest := sha256.Sum256([]byte(name))
	suffix, declarations := fmt.Sprintf("_%x", digest[:4]), ""
	wrapSites := func(sites []ast.Expr, function, imports, hook string) {
		if len(sites) > 0 {
			insertions = append(insertions, insertion{file.Name.End(), imports})
			declarations += "\n" + strings.ReplaceAll(hook, "SUFFIX", suffix)
		}
		for _, site := range sites {
			insertions = append(insertions, insertion{site.Pos(), function + suffix + "("}, insertion{site.End(), ")"})
		}
	}
	synctestCalls, initializers := findHookSites(file)
	wrapSites(synctestCalls, "warrantSynctest", synctestImports, synctestHook)
	if hooksGodog {
		wrapSites(initializers, "warrantGodog", godogImports, godogHook)
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.position, b.position) })
	var result strings.Builder
	start := 0
	for _, in := range insertions {
		end := fset.File(in.position).Offset(in.position)
		result.WriteString(source[start:end] + in.text)
		start = end
	}
	return result.String() + source[start:] + declarations
}

// generateFlagsFile returns an external test file that sets flags before TestMain can drop them.
// It imports flagPackages, so that they have defined their flags by then.
func generateFlagsFile(packageName string, flagPackages, flags []string) string {
	var source strings.Builder
	fmt.Fprintf(&source, "package %s_test\n\nimport warrantflag \"flag\"\nimport warrantos \"os\"\nimport warranttesting \"testing\"\n", packageName)
	for _, importPath := range flagPackages {
		fmt.Fprintf(&source, "import _ %q\n", importPath)
	}
	// A test may start the binary again with arguments of its own, and that process must not get the flags.
	fmt.Fprintf(&source, "\nfunc init() {\n\tif len(warrantos.Args) < 2 || warrantos.Args[1] != %q {\n\t\treturn\n\t}\n\twarranttesting.Init()\n", verboseFlag)
	for _, flag := range flags {
		name, value, hasValue := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		if !hasValue {
			value = "true"
		}
		fmt.Fprintf(&source, "\tif err := warrantflag.Set(%q, %q); err != nil {\n\t\tpanic(err)\n\t}\n", name, value)
	}
	return source.String() + "}\n"
}

// findImportName returns the name under which file imports importPath, or "".
func findImportName(file *ast.File, importPath string) string {
	for _, spec := range file.Imports {
		if value, _ := strconv.Unquote(spec.Path.Value); value != importPath {
			continue
		}
		if spec.Name != nil {
			return spec.Name.Name
		}
		return path.Base(importPath)
	}
	return ""
}

// isImportedName reports whether expr is the member name of the package that is imported as importName.
func isImportedName(expr ast.Expr, importName, name string) bool {
	switch expr := expr.(type) {
	case *ast.Ident:
		return importName == "." && expr.Name == name
	case *ast.SelectorExpr:
		qualifier, ok := expr.X.(*ast.Ident)
		return ok && qualifier.Name == importName && expr.Sel.Name == name
	}
	return false
}
