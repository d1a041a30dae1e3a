package gobuild

import (
	"context"
	"crypto/rand"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/internal/golist"
	"github.com/warrantproof/warrant/proof"
)

// A dependency is a package in the module cache, as one module's build selects it.
type dependency struct {
	module     Module
	importPath string
}

// Label implements [proof.Labeler].
func (d dependency) Label() string {
	if d.module.dir == "." {
		return d.importPath
	}
	return d.importPath + " for " + d.module.dir
}

// A cachedPackage is the directory of a package in the module cache.
type cachedPackage struct {
	dir           string
	embedPatterns string // joined by NULs
}

// Label implements [proof.Labeler].
func (c cachedPackage) Label() string { return c.dir }

// A dependencyListing describes a dependency, and what it imports from the module cache.
type dependencyListing struct {
	packages []cachedPackage
	// modules maps each module's directory to the go.mod that go read.
	modules        map[string]string
	hasCgo, broken bool
}

var (
	dependencyStep    = proof.DefineStep("go.dependency", hashDependency)
	cachedPackageStep = proof.DefineStep("go.modcache", hashCachedPackage)
	dependencyBatch   = proof.Batch[listRequest, dependencyListing]{Name: "go list", Run: runDependencyBatch}
)

// hashDependency hashes a dependency and its imports. If they are not in the module cache, go downloads them.
func hashDependency(_ context.Context, p *proof.Pass, d dependency) (Sources, error) {
	driver, err := newDriver(p, d.module)
	if err != nil {
		return Sources{}, err
	}
	l, err := dependencyBatch.Do(p, listRequest{request{driver: driver, dir: d.module.dir}, d.importPath})
	if err != nil {
		return Sources{}, err
	}
	digest := newDigest(p)
	if l.broken {
		p.Volatile("the package did not load")
		digest.add(rand.Text()) // go will report the cause
	}
	for _, dir := range slices.Sorted(maps.Keys(l.modules)) {
		// Without the directory this step must run, and download, before the steps below look for files.
		p.RecordRead(proof.Metadata, toPassPath(p, dir))
		digest.addFile("go.mod", l.modules[dir])
	}
	digests, err := proof.GetAll(p, mapSlice(l.packages, cachedPackageStep))
	return Sources{Digest: digest.finish(digests...), HasCgo: l.hasCgo}, err
}

func hashCachedPackage(_ context.Context, p *proof.Pass, c cachedPackage) (string, error) {
	s := &fileScanner{digest: newDigest(p), shape: newDigest(p), dir: c.dir}
	entries, _ := p.ReadDir(toPassPath(p, c.dir), strings.Fields(sourcePatterns)...) // go reports what it cannot read
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), "_test.go") {
			s.digest.addFile(e.Name(), path.Join(c.dir, e.Name()))
		}
	}
	for pattern := range strings.SplitSeq(c.embedPatterns, "\x00") {
		s.addEmbedPattern(pattern)
	}
	return s.digest.finish(), nil
}

func runDependencyBatch(ctx context.Context, requests []listRequest) (map[int]dependencyListing, error) {
	group := groupRequests(requests, golist.MaxArguments, nil)
	for n, i := range group.indexes {
		group.arguments[n] = requests[i].importPath
	}
	output, err := group.runList(ctx, "-json=ImportPath,Dir,Match,Standard,Module,Imports,CgoFiles,SwigFiles,SwigCXXFiles,EmbedPatterns,Incomplete,Error")
	if err != nil {
		return nil, err
	}
	all, _, err := golist.Decode[*listedPackage](&output.stdout)
	if err != nil {
		return nil, err
	}
	packages := map[string]*listedPackage{}
	for _, pkg := range all {
		packages[pkg.ImportPath] = pkg
	}
	replies, p := map[int]dependencyListing{}, group.driver.pass
	for n, i := range group.indexes {
		root := packages[group.arguments[n]]
		l := dependencyListing{modules: map[string]string{}, broken: !output.ok || root == nil || root.Incomplete || root.Error != nil}
		visited := map[string]bool{}
		var visit func(importPath string)
		visit = func(importPath string) {
			pkg := packages[importPath]
			if visited[importPath] || pkg == nil || !pkg.isInModuleCache() {
				return
			}
			visited[importPath] = true
			l.packages = append(l.packages, cachedPackage{p.Name(pkg.Dir), strings.Join(pkg.EmbedPatterns, "\x00")})
			l.modules[p.Name(pkg.Module.Dir)], l.hasCgo = p.Name(pkg.Module.GoMod), l.hasCgo || pkg.hasCgo()
			for _, imported := range pkg.Imports {
				visit(imported)
			}
		}
		visit(group.arguments[n])
		replies[i] = l
	}
	return replies, nil
}
