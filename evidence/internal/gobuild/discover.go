package gobuild

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// A layout lists directories: those that have a go.mod, and those that have Go files.
type layout struct {
	ModuleDirs, CodeDirs []string
	// NestedModuleDirs have a go.mod too, and were not entered.
	NestedModuleDirs []string
}

var layoutStep = proof.DefineStep("go.layout", findLayout)

// findLayout walks the directories below start that "./..." would.
func findLayout(ctx context.Context, p *proof.Pass, start directory) (l layout, _ error) {
	var walk func(dir string) error
	walk = func(dir string) error {
		entries, err := p.ReadDir(dir, "[^._]*/", "[^._]*.go", "go.mod")
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if errors.Is(err, fs.ErrPermission) {
			l.CodeDirs = append(l.CodeDirs, dir) // an error later, unless it is excluded
			return nil
		}
		if dir != string(start) && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "go.mod" && !e.IsDir() }) {
			l.NestedModuleDirs = append(l.NestedModuleDirs, dir)
			return nil
		}
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && e.Name() != "go.mod" }) {
			l.CodeDirs = append(l.CodeDirs, dir)
		}
		for _, e := range entries {
			switch {
			case err != nil:
			case !e.IsDir() && e.Name() == "go.mod":
				l.ModuleDirs = append(l.ModuleDirs, dir)
			case e.IsDir() && e.Name() != "testdata" && path.Base(dir) != "vendor":
				err = walk(path.Join(dir, e.Name()))
			}
		}
		return cmp.Or(err, ctx.Err())
	}
	err := walk(string(start))
	return l, err
}

// findProjectLayout joins the layouts of the root and of the modules below it that git does not ignore.
func findProjectLayout(p *proof.Pass) (all layout, _ error) {
	// A workspace can have members in directories that patterns skip.
	nested := slices.DeleteFunc(readWorkFile(p, findWorkFile(p, ".")).members, func(dir string) bool { return !filepath.IsLocal(dir) || toPassPath(p, dir) != dir })
	visited := map[string]bool{".": true}
	for dirs := []string{"."}; len(dirs) > 0; nested = nil {
		layouts, err := proof.GetAll(p, mapSlice(dirs, func(dir string) proof.Step[layout] { return layoutStep(directory(dir)) }))
		if err != nil {
			return all, err
		}
		for _, l := range layouts {
			all.ModuleDirs, all.CodeDirs, nested = append(all.ModuleDirs, l.ModuleDirs...), append(all.CodeDirs, l.CodeDirs...), append(nested, l.NestedModuleDirs...)
		}
		nested = slices.DeleteFunc(nested, func(dir string) bool {
			wasVisited := visited[dir]
			visited[dir] = true
			return wasVisited
		})
		ignored := p.SelectIgnored(mapSlice(nested, func(dir string) string { return path.Join(dir, "go.mod") })...)
		dirs = slices.DeleteFunc(nested, func(dir string) bool { return slices.Contains(ignored, path.Join(dir, "go.mod")) })
	}
	return all, nil
}

// Discover returns each directory that may hold a package, without Name and
// HasTests, and the directories of Go files that belong to no module.
func Discover(p *proof.Pass) (candidates []Package, excluded []proof.Omission, _ error) {
	l, err := findProjectLayout(p)
	if err != nil {
		return nil, nil, err
	}
	if outer := findUpwards(p, ".", "go.mod"); outer != "" && outer != "go.mod" {
		l.ModuleDirs = append(l.ModuleDirs, path.Dir(outer))
	}
	modules := map[string]*moduleFile{}
	for _, dir := range l.ModuleDirs {
		modules[dir] = readModuleFile(p, dir)
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(l.CodeDirs))) {
		m := findOwner(modules, dir)
		if m == nil {
			if len(modules) > 0 {
				excluded = append(excluded, proof.Omission{ID: "./" + dir, Reason: "its Go files belong to no module"})
			}
			continue
		}
		if m.isBlank && filepath.IsLocal(m.dir) && m.dir != "." && findOwner(modules, path.Dir(m.dir)) != nil {
			excluded = append(excluded, proof.Omission{ID: "./" + m.dir, Reason: "its go.mod is empty, which is how a module excludes a directory"})
			continue
		}
		relative, _ := filepath.Rel(p.Path(m.dir), p.Path(dir))
		if relative = filepath.ToSlash(relative); !m.ignores(relative) && !slices.Contains(strings.Split(m.dir, "/"), "node_modules") {
			importPath := path.Join(m.path, relative)
			candidates = append(candidates, Package{ID: importPath, ImportPath: importPath, Dir: dir, Module: m.dir, WorkFile: m.workFile, Root: m.root})
		}
	}
	return candidates, excluded, nil
}

// ErrNoGo is the error when there is Go code and no go command.
var ErrNoGo = errors.New("there is Go code to check, and no go on PATH: install Go from https://go.dev/dl")

// Describe completes the candidates from [Discover], and removes those that hold no package. It
// also returns what build constraints exclude.
func Describe(p *proof.Pass, candidates []Package, s Settings) (packages []Package, excluded []ExcludedPackage, _ error) {
	if len(candidates) == 0 {
		return nil, nil, nil
	}
	if _, err := p.LookPath("go"); err != nil {
		return nil, nil, ErrNoGo
	}
	listings, err := proof.GetAll(p, mapSlice(candidates, func(pkg Package) proof.Step[listing] { return listStep(NewTarget(pkg, s).unit()) }))
	if err != nil {
		return nil, nil, err
	}
	for i, pkg := range candidates {
		l := listings[i]
		if !l.Empty {
			pkg.Name, pkg.HasTests = l.Name, l.Broken || len(l.TestFiles) > 0
			packages = append(packages, pkg)
		}
		if l.Excluded != "" {
			excluded = append(excluded, ExcludedPackage{pkg, !l.Empty, l.Excluded})
		}
	}
	return packages, excluded, nil
}

// findOwner returns the module that a directory under the root belongs to, or nil.
func findOwner(modules map[string]*moduleFile, dir string) *moduleFile {
	for ; dir != "."; dir = path.Dir(dir) {
		if m := modules[dir]; m != nil {
			return m
		}
	}
	for name, m := range modules {
		if strings.Trim(name, "./") == "" {
			return m // the root's own, or the one that contains the root
		}
	}
	return nil
}

// findUpwards returns the nearest file called name at or above dir, relative to the root, or "".
func findUpwards(p *proof.Pass, dir, name string) string {
	for ; ; dir = path.Join(dir, "..") {
		if info, err := p.Stat(path.Join(dir, name)); err == nil && !info.IsDir() {
			return path.Join(dir, name)
		}
		if absolute := p.Path(dir); filepath.Dir(absolute) == absolute {
			return ""
		}
	}
}
