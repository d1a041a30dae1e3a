package gobuild

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/proof"
)

// Sources summarizes everything that a package is built from.
type Sources struct {
	// Digest changes with any file of the package or of what it imports, embedded
	// files and headers too, even in the module cache, and with the toolchain.
	Digest string
	// Imports are the nearest directories that it imports, other than those of
	// GOROOT and the module cache.
	Imports []string
	// HasCgo says that it, or a package that it imports from outside GOROOT, calls C.
	HasCgo bool
	// Overlay holds files to add to a build, by path. They keep Go's build cache
	// from overlooking headers and libraries that it does not track.
	Overlay map[string]string
}

// Sources returns the step that summarizes the package without its tests. It
// starts no process unless imports, constraints or the set of files changed.
func (t Target) Sources() proof.Step[Sources] { return sourcesStep(t.unit()) }

// TestSources is [Target.Sources] with the package's tests and what they import.
func (t Target) TestSources() proof.Step[Sources] { return testSourcesStep(t.unit()) }

var (
	sourcesStep     func(unit) proof.Step[Sources] // recursive, so it is set in init
	testSourcesStep = proof.DefineStep("go.testsources", hashTestSources)
	nativeStampStep = proof.DefineStep("go.native", makeNativeStamp)
)

func init() { sourcesStep = proof.DefineStep("go.sources", hashSources) }

func hashSources(_ context.Context, p *proof.Pass, u unit) (Sources, error) {
	scan, l, err := describeUnit(p, u)
	if err != nil {
		return Sources{}, err
	}
	s, err := combineSources(p, u, scan.Code, l.Imports, l.Dependencies)
	if err != nil || !l.Cgo && !scan.HasExternalIncludes {
		return s, err
	}
	stamp, err := nativeStampStep(u).Get(p)
	s.addStampFile(u.Dir, l.Name, stamp)
	s.Digest, s.HasCgo = newDigest(p).finish(s.Digest, stamp), s.HasCgo || l.Cgo
	return s, err
}

func hashTestSources(_ context.Context, p *proof.Pass, u unit) (Sources, error) {
	scan, l, err := describeUnit(p, u)
	if err != nil {
		return Sources{}, err
	}
	return combineSources(p, u, scan.Tests, append([]editablePackage{u.editablePackage}, l.TestImports...), l.TestDependencies)
}

func describeUnit(p *proof.Pass, u unit) (directoryScan, listing, error) {
	scan, err := scanStep(directory(u.Dir)).Get(p)
	if err != nil {
		return scan, listing{}, err
	}
	l, err := listStep(u).Get(p)
	return scan, l, err
}

func combineSources(p *proof.Pass, u unit, ownDigest string, imports []editablePackage, dependencies []string) (Sources, error) {
	tools, err := toolchainStep(u.module).Get(p)
	if err != nil {
		return Sources{}, err
	}
	deps, err := proof.GetAll(p, slices.Concat(
		mapSlice(imports, func(pkg editablePackage) proof.Step[Sources] { return sourcesStep(unit{u.module, pkg}) }),
		mapSlice(dependencies, func(name string) proof.Step[Sources] { return dependencyStep(dependency{u.module, name}) }),
	))
	digest := newDigest(p)
	if errors.Is(err, proof.ErrCycle) {
		digest.add(rand.Text()) // go will report the cycle
	} else if err != nil {
		return Sources{}, err
	}
	s := Sources{Imports: mapSlice(imports, func(pkg editablePackage) string { return pkg.Dir }), Overlay: map[string]string{}}
	for _, dep := range deps {
		digest.add(dep.Digest)
		s.HasCgo = s.HasCgo || dep.HasCgo
		maps.Copy(s.Overlay, dep.Overlay)
	}
	s.Digest = digest.finish(tools.Digest, u.Dir, ownDigest)
	return s, nil
}

// makeNativeStamp gives a package with C or assembly a new random stamp whenever
// anything that its compilers read has changed. A file with the stamp is part
// of every build, so Go's cache misses then too. The first such build is traced
// here, and later ones find its output in that cache.
func makeNativeStamp(ctx context.Context, p *proof.Pass, u unit) (string, error) {
	scan, l, err := describeUnit(p, u)
	if err != nil {
		return "", err
	}
	s, err := combineSources(p, u, scan.Code, l.Imports, l.Dependencies)
	if err != nil {
		return "", err
	}
	driver, err := newDriver(p, u.module)
	if err != nil {
		return "", err
	}
	stamp := rand.Text()
	s.addStampFile(u.Dir, l.Name, stamp)
	cmd, err := driver.newCommand(s.Overlay, envLogPatch{}, "build", "-o="+os.DevNull, cmp.Or(u.ImportPath, driver.Argument(u.Dir)))
	if err != nil {
		return "", err
	}
	result, err := command.TraceBuild(ctx, p, cmd)
	if !result.OK() {
		p.Volatile("the package did not build")
	}
	return stamp, err
}

func (s *Sources) addStampFile(dir, packageName, stamp string) {
	s.Overlay[path.Join(dir, "warrant_stamp.go")] = "// " + stamp + "\n\npackage " + packageName + "\n"
}
