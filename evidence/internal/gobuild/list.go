package gobuild

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/internal/golist"
	"github.com/warrantproof/warrant/proof"
)

// A listing is what go list says of one directory.
type listing struct {
	Name             string
	ImportPath       string
	HasCode          bool     // it has files besides tests
	TestFiles        []string // those that are built
	HasInternalTests bool     // some are in the package itself
	// Imports and TestImports are the nearest packages, outside GOROOT and the
	// module cache, that the package and its tests are built from.
	Imports, TestImports []editablePackage
	// Dependencies and TestDependencies are their direct imports from the module cache.
	Dependencies, TestDependencies []string
	Excluded                       string // see [ExcludedPackage.Reason]
	Cgo                            bool
	Empty                          bool // build constraints exclude every file, or there is none
	Broken                         bool // it, or something that it imports, does not load
	// Problems is set if go list itself failed, so that nothing else here is known.
	Problems []proof.Observation
}

// WithoutOutput implements [proof.Redactor].
func (l listing) WithoutOutput() listing {
	l.Problems = mapSlice(l.Problems, proof.Observation.WithoutOutput)
	return l
}

type listReply struct {
	listing
	ignoredFiles []string
}

type listRequest struct {
	request
	importPath string
}

var (
	listStep  = proof.DefineStep("go.list", listPackage)
	listBatch = proof.Batch[listRequest, listReply]{Name: "go list", Run: runListBatch}
)

func listPackage(_ context.Context, p *proof.Pass, u unit) (listing, error) {
	driver, err := newDriver(p, u.module)
	if err != nil {
		return listing{}, err
	}
	shape, err := shapeStep(directory(u.Dir)).Get(p)
	if err != nil {
		return listing{}, err
	}
	// A new go.mod in a parent would take the directory out of its module.
	for parent := path.Dir(u.Dir); filepath.IsLocal(parent) && parent != "."; parent = path.Dir(parent) {
		p.RecordRead(proof.Metadata, toPassPath(p, path.Join(parent, "go.mod")))
	}
	l, err := listBatch.Do(p, listRequest{request{driver: driver, dir: u.Dir}, u.ImportPath})
	if l.Broken {
		p.Volatile("the package did not load") // the cause may be external, such as the network
	}
	l.Excluded = describeExcluded(l.ignoredFiles, shape.Constraints, l.Empty, driver.toolchain.HasCgo)
	return l.listing, err
}

// A listedPackage is a package in the output of go list.
type listedPackage struct {
	golist.Package
	Standard bool
	Module   *struct {
		Main       bool
		Dir, GoMod string
		Replace    *struct{ Version string }
	}
	GoFiles, CgoFiles, SwigFiles, SwigCXXFiles                []string
	TestGoFiles, XTestGoFiles, IgnoredGoFiles, InvalidGoFiles []string
	TestImports, XTestImports, EmbedPatterns                  []string
	Incomplete                                                bool
}

func (pkg *listedPackage) hasCgo() bool {
	return len(pkg.CgoFiles)+len(pkg.SwigFiles)+len(pkg.SwigCXXFiles) > 0
}

// isInModuleCache is false for a vendored module, which has no directory of its own.
func (pkg *listedPackage) isInModuleCache() bool {
	m := pkg.Module
	return pkg.Dir != "" && m != nil && !m.Main && m.Dir != "" && (m.Replace == nil || m.Replace.Version != "")
}

const listFields = "-json=ImportPath,Dir,Name,Match,Standard,Module,GoFiles,CgoFiles,SwigFiles,SwigCXXFiles," +
	"TestGoFiles,XTestGoFiles,IgnoredGoFiles,InvalidGoFiles,Imports,TestImports,XTestImports,Incomplete,Error"

func runListBatch(ctx context.Context, requests []listRequest) (map[int]listReply, error) {
	// Only the module's own packages have their tests built.
	withTests := requests[0].importPath == ""
	group := groupRequests(requests, golist.MaxArguments, func(a, b listRequest) bool { return (a.importPath == "") == (b.importPath == "") })
	for n, i := range group.indexes {
		group.arguments[n] = cmp.Or(requests[i].importPath, group.arguments[n])
	}
	output, err := group.runList(ctx, listFields, fmt.Sprint("-test=", withTests))
	if err != nil {
		return nil, err
	}
	all, byArgument, err := golist.Decode[*listedPackage](&output.stdout)
	if err != nil {
		return nil, err
	}
	g := importGraph{driver: group.driver, packages: map[string]*listedPackage{}, nearest: map[string][]editablePackage{}}
	broken := map[string]bool{}
	for _, pkg := range all {
		if name := golist.PlainPath(pkg.ImportPath); g.packages[name] == nil || name == pkg.ImportPath {
			g.packages[name] = pkg
		}
		if pkg.Incomplete || pkg.Error != nil {
			broken[pkg.Dir] = true
		}
	}
	replies := map[int]listReply{}
	for n, i := range group.indexes {
		pkg := byArgument[group.arguments[n]]
		if pkg == nil || !output.ok {
			replies[i] = listReply{listing: listing{Broken: true, Problems: g.driver.parseProblems(cmp.Or(output.stderr, "go list did not report the package"))}}
			continue
		}
		l := listing{
			Name: pkg.Name, ImportPath: pkg.ImportPath, HasCode: len(pkg.GoFiles)+len(pkg.CgoFiles) > 0, Imports: g.findEditable(pkg.Imports),
			Dependencies: g.selectDependencies(pkg.Imports), Cgo: pkg.hasCgo(),
		}
		if withTests {
			l.TestFiles, l.HasInternalTests = slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles), len(pkg.TestGoFiles) > 0
			imports := slices.Concat(pkg.TestImports, pkg.XTestImports)
			l.TestImports, l.TestDependencies = g.findEditable(imports), g.selectDependencies(imports)
		}
		isExcluded := len(pkg.IgnoredGoFiles) > 0 || pkg.Error != nil && strings.HasPrefix(pkg.Error.Err, "no Go files in ")
		l.Empty = !l.HasCode && len(l.TestFiles)+len(pkg.InvalidGoFiles) == 0 && isExcluded
		l.Broken = !l.Empty && (pkg.Error != nil || broken[pkg.Dir])
		replies[i] = listReply{l, pkg.IgnoredGoFiles}
	}
	return replies, nil
}

type importGraph struct {
	driver   *Driver
	packages map[string]*listedPackage
	nearest  map[string][]editablePackage
}

// selectDependencies returns those of imports that are in the module cache, sorted.
func (g *importGraph) selectDependencies(imports []string) []string {
	names := slices.DeleteFunc(mapSlice(imports, golist.PlainPath), func(name string) bool { return g.packages[name] == nil || !g.packages[name].isInModuleCache() })
	slices.Sort(names)
	return slices.Compact(names)
}

// findEditable returns the nearest packages that can be edited, at or below imports.
// It looks through the module cache, whose packages may import a replaced module.
func (g *importGraph) findEditable(imports []string) []editablePackage {
	var found []editablePackage
	for _, name := range imports {
		name = golist.PlainPath(name)
		pkg := g.packages[name]
		if _, seen := g.nearest[name]; !seen && pkg != nil && !pkg.Standard && pkg.Dir != "" {
			g.nearest[name] = nil // in case of a cycle
			if m := pkg.Module; !pkg.isInModuleCache() {
				u := editablePackage{Dir: g.driver.getRelativeName(pkg.Dir), ImportPath: name}
				if m != nil && m.Dir == g.driver.pass.Path(g.driver.module.dir) {
					u.ImportPath = ""
				}
				g.nearest[name] = []editablePackage{u}
			} else {
				g.nearest[name] = g.findEditable(pkg.Imports)
			}
		}
		found = append(found, g.nearest[name]...)
	}
	slices.SortFunc(found, func(a, b editablePackage) int { return strings.Compare(a.Dir+" "+a.ImportPath, b.Dir+" "+b.ImportPath) })
	return slices.Compact(found)
}

// getRelativeName names a directory relative to the root, even one outside it.
func (d *Driver) getRelativeName(dir string) string {
	name, err := filepath.Rel(d.pass.Root(), dir)
	if err != nil {
		name = dir
	}
	return d.pass.Name(name)
}
