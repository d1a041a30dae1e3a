package codespec

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/warrantproof/warrant/evidence/internal/golist"
)

// A unit is one compilation, as go list describes it: a package, the package with
// its own tests, or its external tests.
type unit struct {
	golist.Package
	BuildID   string
	ImportMap map[string]string
	Module    *analysis.Module

	CompiledGoFiles, IgnoredGoFiles, IgnoredOtherFiles []string
	TestGoFiles, XTestGoFiles                          []string
	CFiles, CXXFiles, MFiles, HFiles, FFiles, SFiles   []string

	deps []*unit
	// digest hashes its sources and those of all that it imports. Tests, which
	// are never compiled here and never a dependency, have none.
	digest func() string
	// dependsOnHTTP reports whether it imports net/http, at any depth. Tests do not use it.
	dependsOnHTTP func() bool
}

const unitFields = "ImportPath,Dir,Name,Export,BuildID,Match,Imports,ImportMap,Module,Error,DepsErrors," +
	"CompiledGoFiles,IgnoredGoFiles,IgnoredOtherFiles,CFiles,CXXFiles,MFiles,HFiles,FFiles,SFiles,TestGoFiles,XTestGoFiles"

func (u *unit) getModulePath() string { return cmp.Or(u.Module, new(analysis.Module)).Path }

// listTransitiveDeps returns every unit that u imports, at any depth, by import path.
func (u *unit) listTransitiveDeps() map[string]*unit {
	all := map[string]*unit{}
	for queue := slices.Clone(u.deps); len(queue) > 0; queue = queue[1:] {
		if dep := queue[0]; all[dep.ImportPath] == nil {
			all[dep.ImportPath], queue = dep, append(queue, dep.deps...)
		}
	}
	return all
}

// unitIndex holds packages as they are built without tests, by import path.
type unitIndex map[string]*unit

// addUnit takes a package after those that it imports, which is how go list prints
// them. So a cycle, which is an error anyway, is broken here.
func (all unitIndex) addUnit(u *unit) {
	u.deps = all.findUnits(u.Imports)
	u.digest = sync.OnceValue(func() string {
		sum := sha256.New()
		fmt.Fprintln(sum, u.ImportPath, u.BuildID)
		for _, dep := range u.deps {
			fmt.Fprintln(sum, dep.digest())
		}
		return hex.EncodeToString(sum.Sum(nil))
	})
	u.dependsOnHTTP = sync.OnceValue(func() bool {
		return slices.ContainsFunc(u.deps, func(dep *unit) bool { return dep.ImportPath == "net/http" || dep.dependsOnHTTP() })
	})
	all[u.ImportPath] = u
}

func (all unitIndex) findUnits(imports []string) (deps []*unit) {
	for _, path := range imports {
		if dep := all[path]; dep != nil {
			deps = append(deps, dep)
		}
	}
	return deps
}

// A testListing is what go list -test prints about a package without compiling anything.
type testListing struct {
	golist.Package
	TestGoFiles, XTestGoFiles, TestImports, XTestImports []string
}

const testFields = "ImportPath,Dir,Match,Imports,Error,DepsErrors,TestGoFiles,XTestGoFiles,TestImports,XTestImports"

// newTestUnits returns the package with its own tests, then its external tests if it has any.
func (all unitIndex) newTestUnits(plain *unit, tests *testListing) []*unit {
	internal := *plain
	internal.CompiledGoFiles = slices.Concat(plain.CompiledGoFiles, tests.TestGoFiles)
	internal.deps, internal.digest = slices.Concat(plain.deps, all.findUnits(tests.TestImports)), nil
	if len(tests.XTestGoFiles) == 0 {
		return []*unit{&internal}
	}
	external := &unit{
		ImportPath: plain.ImportPath + "_test", Dir: plain.Dir, Name: plain.Name + "_test",
		Module: plain.Module, CompiledGoFiles: tests.XTestGoFiles, deps: all.findUnits(tests.XTestImports),
	}
	if external.listTransitiveDeps()[plain.ImportPath] != nil {
		external.deps = slices.Insert(external.deps, 0, &internal) // it hides the package without tests
	}
	return []*unit{&internal, external}
}
