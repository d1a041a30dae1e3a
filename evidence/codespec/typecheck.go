package codespec

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/gcexportdata"

	"github.com/warrantproof/warrant/proof"
)

// A checker type-checks the units of one package, in order. External tests see the
// package as its own tests extend it, and so does all that they import: export data
// names a type by its package, and finds the one that was checked here.
type checker struct {
	fset     *token.FileSet
	packages map[string]*types.Package
	sizes    types.Sizes
	pass     *proof.Pass
}

func newChecker(p *proof.Pass, arch string) *checker {
	return &checker{token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}, types.SizesFor("gc", arch), p}
}

// readSource records only files under the root. Go's build ids cover the others.
func (c *checker) readSource(file string) ([]byte, error) {
	if name, err := filepath.Rel(c.pass.Root(), file); err == nil && filepath.IsLocal(name) {
		return c.pass.ReadFile(file)
	}
	return os.ReadFile(file)
}

// checkUnit parses and type-checks a unit, and returns what all passes over it share.
func (c *checker) checkUnit(u *unit) (*analysis.Pass, error) {
	makeAbsolute := func(lists ...[]string) []string {
		files := slices.Concat(lists...)
		for i, file := range files {
			if !filepath.IsAbs(file) {
				files[i] = filepath.Join(u.Dir, file)
			}
		}
		return files
	}
	pass := &analysis.Pass{
		Fset:         c.fset,
		OtherFiles:   makeAbsolute(u.CFiles, u.CXXFiles, u.MFiles, u.HFiles, u.FFiles, u.SFiles),
		IgnoredFiles: makeAbsolute(u.IgnoredGoFiles, u.IgnoredOtherFiles),
		TypesSizes:   c.sizes,
		Module:       cmp.Or(u.Module, new(analysis.Module)),
		TypesInfo: &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
			Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{},
			Selections: map[*ast.SelectorExpr]*types.Selection{}, Scopes: map[ast.Node]*types.Scope{}, FileVersions: map[*ast.File]string{},
		},
	}
	goFiles := makeAbsolute(u.CompiledGoFiles)
	pass.ReadFile = func(file string) ([]byte, error) {
		if slices.Contains(goFiles, file) || slices.Contains(pass.OtherFiles, file) {
			return c.readSource(file)
		}
		return c.pass.ReadFile(file)
	}
	for _, name := range goFiles {
		if slices.Contains(pass.OtherFiles, name) {
			continue
		}
		text, err := c.readSource(name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(c.fset, name, text, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		pass.Files = append(pass.Files, file)
	}
	config := types.Config{Sizes: c.sizes, Importer: importer{c, u}}
	if pass.Module.GoVersion != "" {
		config.GoVersion = "go" + pass.Module.GoVersion
	}
	var err error
	pass.Pkg, err = config.Check(u.ImportPath, c.fset, pass.Files, pass.TypesInfo)
	c.packages[u.ImportPath] = pass.Pkg
	return pass, err
}

// An importer reads the compiler's export data for what one unit imports.
type importer struct {
	*checker
	from *unit
}

func (im importer) Import(path string) (*types.Package, error) {
	path = cmp.Or(im.from.ImportMap[path], path)
	if pkg := im.packages[path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	i := slices.IndexFunc(im.from.deps, func(dep *unit) bool { return dep.ImportPath == path })
	if i < 0 || im.from.deps[i].Export == "" {
		return nil, fmt.Errorf("%s did not compile", path)
	}
	file, err := os.Open(im.from.deps[i].Export)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := gcexportdata.NewReader(file) //nolint:staticcheck // before Go 1.28, go list -export gives archives
	if err != nil {
		return nil, err
	}
	return gcexportdata.Read(data, im.fset, im.packages, path)
}
