package stub

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/mod/modfile"

	"github.com/warrantproof/warrant/evidence/codespec/passes/canfail"
	"github.com/warrantproof/warrant/internal/fsutil"
)

// A packageInfo is what a package declares under any build tags. It is read from syntax
// alone, since code that calls a missing method does not compile.
type packageInfo struct {
	dir, name     string
	err           error
	entries       map[string]bool // lower-cased, for case-insensitive file systems
	declared      map[string]declaration
	imported      map[string]bool
	receivers     map[string]string
	requiresRapid bool // go.mod requires rapid directly
}

type declaration struct {
	kind, file string
	inTest     bool

	allowsMethods, mayPromote bool
	typeParams                []string
}

func readPackage(root *os.Root, dir string) *packageInfo {
	pkg := &packageInfo{dir: dir, entries: map[string]bool{}, declared: map[string]declaration{}, imported: map[string]bool{}, receivers: map[string]string{}}
	if !fs.ValidPath(dir) {
		pkg.err = errors.New("the directory is outside the project")
		return pkg
	}
	entries, err := fs.ReadDir(root.FS(), dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		pkg.err = err
		return pkg
	}
	if err != nil && strings.Contains(path.Base(dir), ".") {
		pkg.err = fmt.Errorf("directory %s does not exist, and the dot in its name suggests a typo", dir)
		return pkg
	}
	testPackageName := ""
	for _, entry := range entries {
		name := entry.Name()
		pkg.entries[strings.ToLower(name)] = true
		if entry.IsDir() || !strings.HasSuffix(name, ".go") || name[0] == '_' || name[0] == '.' {
			continue
		}
		file, err := parseFile(root, path.Join(dir, name))
		if err != nil {
			pkg.err = err
			return pkg
		}
		if hasIgnoreTag(file) {
			continue
		}
		if strings.HasSuffix(name, "_test.go") {
			testPackageName = strings.TrimSuffix(file.Name.Name, "_test")
		} else {
			pkg.name = file.Name.Name
		}
		pkg.addDeclarations(file, path.Join(dir, name))
	}
	pkg.name = cmp.Or(pkg.name, testPackageName, derivePackageName(filepath.Base(filepath.Join(root.Name(), dir))))
	pkg.requiresRapid, pkg.err = requiresRapid(filepath.Join(root.Name(), dir))
	return pkg
}

func parseFile(root *os.Root, name string) (*ast.File, error) {
	text, err := root.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments|parser.SkipObjectResolution)
}

// hasIgnoreTag reports whether file has the constraint "ignore", as a generator script does.
func hasIgnoreTag(file *ast.File) bool {
	return slices.ContainsFunc(file.Comments, func(group *ast.CommentGroup) bool {
		return group.Pos() < file.Package && slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return c.Text == "//go:build ignore" })
	})
}

func (pkg *packageInfo) addDeclarations(file *ast.File, name string) {
	inTest := strings.HasSuffix(name, "_test.go")
	external := inTest && strings.HasSuffix(file.Name.Name, "_test")
	declare := func(symbol string, d declaration) {
		if d.file, d.inTest = name, inTest; !external || d.kind == "function" && isTestName(symbol) || strings.HasPrefix(symbol, "Example") {
			pkg.declared[symbol] = d
		}
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv.NumFields() == 0 {
				declare(decl.Name.Name, declaration{kind: "function"})
				continue
			}
			recv := decl.Recv.List[0]
			declare(receiverTypeName(recv.Type)+"."+decl.Name.Name, declaration{kind: "method"})
			if len(recv.Names) > 0 {
				pkg.receivers[receiverTypeName(recv.Type)] = recv.Names[0].Name
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.ImportSpec:
					pkg.imported[path.Base(strings.Trim(spec.Path.Value, "\"`"))] = true
					if spec.Name != nil {
						pkg.imported[spec.Name.Name] = true
					}
				case *ast.ValueSpec:
					for _, id := range spec.Names {
						declare(id.Name, declaration{kind: "value"})
					}
				case *ast.TypeSpec:
					declareType(spec, declare)
				}
			}
		}
	}
}

func declareType(spec *ast.TypeSpec, declare func(string, declaration)) {
	d := declaration{kind: "type", allowsMethods: !spec.Assign.IsValid()}
	if spec.TypeParams != nil {
		for _, param := range spec.TypeParams.List {
			for _, id := range param.Names {
				d.typeParams = append(d.typeParams, id.Name)
			}
		}
	}
	switch t := spec.Type.(type) {
	case *ast.StructType:
		for _, field := range t.Fields.List {
			d.mayPromote = d.mayPromote || len(field.Names) == 0
			for _, id := range field.Names {
				declare(spec.Name.Name+"."+id.Name, declaration{kind: "field"})
			}
		}
	case *ast.InterfaceType, *ast.StarExpr:
		d.allowsMethods = false
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.IndexListExpr:
		d.mayPromote = true
	}
	declare(spec.Name.Name, d)
}

// receiverTypeName returns T for the receivers T, *T and *T[P].
func receiverTypeName(receiver ast.Expr) string {
	for node := range ast.Preorder(receiver) {
		if id, ok := node.(*ast.Ident); ok {
			return id.Name
		}
	}
	return ""
}

func (pkg *packageInfo) formatReceiver(owner string) string {
	name := cmp.Or(pkg.receivers[owner], strings.ToLower(string([]rune(owner)[:1])))
	if params := pkg.declared[owner].typeParams; len(params) > 0 {
		owner += "[" + strings.Join(params, ", ") + "]"
	}
	return name + " *" + owner
}

// allocateFileName returns an unused path whose base name ends in "_stub", so that no slug can
// form a _test or GOOS suffix.
func (pkg *packageInfo) allocateFileName(slug, suffix string) string {
	base := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return '_'
	}, fmt.Sprintf("%.50s", slug))
	name := base + "_stub" + suffix
	for n := 2; pkg.entries[name]; n++ {
		name = fmt.Sprint(base, "_stub", n, suffix)
	}
	pkg.entries[name] = true
	return path.Join(pkg.dir, name)
}

func derivePackageName(dir string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, dir)
	if !token.IsIdentifier(name) || name == "main" || name == "init" {
		return "pkg" + name
	}
	return name
}

func requiresRapid(dir string) (bool, error) {
	moduleDir, ok := fsutil.FindUpwards(dir, "go.mod")
	if !ok {
		return false, errors.New("the directory is not in a Go module")
	}
	text, err := os.ReadFile(filepath.Join(moduleDir, "go.mod"))
	if err != nil {
		return false, err
	}
	mod, err := modfile.ParseLax("go.mod", text, nil)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(mod.Require, func(r *modfile.Require) bool { return r.Mod.Path == canfail.Rapid && !r.Indirect }), nil
}
