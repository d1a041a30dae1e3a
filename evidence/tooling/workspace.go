// Package tooling gives static evidence from the Go toolchain: that code
// builds, and that go vet finds nothing in it.
//
// [Load] finds the packages of every module in a repository. The [Target] of
// each also serves other sources that work on Go code, with memoized digests of
// its sources and with test binaries. After an edit the go command starts only
// for the packages that the edit can affect, and once for all of them.
package tooling

import (
	"cmp"
	"path"
	"slices"

	"github.com/warrantproof/warrant/evidence/internal/gobuild"
	"github.com/warrantproof/warrant/proof"
)

// Settings says which packages to check, and how. The zero value is all of
// them, as the go command would.
type Settings struct {
	// Packages and Exclude hold patterns, as [Package.Match] reads them.
	Packages, Exclude []string
	Tags              []string
	Race              bool
	// Vet holds flags for go vet.
	Vet []string
	// Env adds NAME or NAME=value to the environment of the go command and of tests.
	Env []string
	// TestJobs limits how many packages' tests run at once. Zero means -p in GOFLAGS, or else no limit of its own.
	TestJobs int
	// UnlistedEnv names variables, such as the credentials of a store, that a test gets only if it looks
	// them up by name, or Env names them. [os.Environ] omits them, so its children do not inherit them.
	UnlistedEnv []string
	// Variant names a second workspace in one tree, such as one with other tags. Its
	// packages' ids end in "+" and this name, so its rules have ids of their own.
	Variant string
}

type (
	// A Package is a Go package of the repository: its ID, ImportPath, Name, Dir
	// and Module, and whether it HasTests.
	Package = gobuild.Package
	// A Target is a [Package] with the settings under which it is built. Use it
	// as a parameter of a rule or a step. Its methods Sources, TestSources, Compile
	// and TestBinary return steps; Program and TestProgram link it, and Driver runs go on it.
	Target = gobuild.Target
	// An ExcludedPackage is a [Package] that build constraints exclude, wholly or in part, with the Reason.
	ExcludedPackage = gobuild.ExcludedPackage
	// Sources summarizes everything that a package is built from.
	Sources = gobuild.Sources
	// A Build is the outcome of compiling or linking.
	Build = gobuild.Build
	// A TestBinary describes a package's linked tests.
	TestBinary = gobuild.TestBinary
	// A TestProgram is the file of a [TestBinary], and runs it.
	TestProgram = gobuild.TestProgram
	// A Driver starts the go command in one module.
	Driver = gobuild.Driver
)

// A Workspace is the Go code of a repository. Load it in the plan, and pass it
// to the sources that need it. It is immutable.
type Workspace struct {
	// Packages are sorted by ID.
	Packages []Package
	// Unbuilt lists what build constraints exclude, as [Load] found it.
	Unbuilt []ExcludedPackage

	settings Settings
	indexes  map[string]int // into Packages, by directory
}

// ErrNoGo is the error of [Load] when there is Go code and no go command.
var ErrNoGo = gobuild.ErrNoGo

// Load finds the packages of every module under the root, as "./..." would in
// each that git does not ignore. A module that does not load is not an error: its packages fail to build.
// Without a module, the workspace has no packages.
func Load(p *proof.Pass, s Settings) (*Workspace, error) {
	list, err := ListPackages(s).Get(p)
	if err != nil {
		return nil, err
	}
	for _, omission := range list.Excluded {
		p.Exempt(omission.ID, omission.Reason)
	}
	w := NewWorkspace(s, list.Packages...)
	w.Unbuilt = list.Unbuilt
	return w, nil
}

// NewWorkspace returns the workspace of some packages that [ListPackages] found under the same settings.
func NewWorkspace(s Settings, packages ...Package) *Workspace {
	w := &Workspace{Packages: slices.Clone(packages), settings: s, indexes: make(map[string]int, len(packages))}
	for i, pkg := range packages {
		w.indexes[pkg.Dir] = i
	}
	return w
}

// Settings returns those that the workspace was loaded with.
func (w *Workspace) Settings() Settings { return w.settings }

// Lookup returns the package in a directory, given relative to the root.
func (w *Workspace) Lookup(dir string) (pkg Package, ok bool) {
	if i, ok := w.indexes[path.Clean(dir)]; ok {
		return w.Packages[i], true
	}
	return pkg, false
}

// Target returns the package in pkg's directory as this workspace builds it.
func (w *Workspace) Target(pkg Package) Target {
	own, _ := w.Lookup(pkg.Dir) // pkg may come from another variant
	return gobuild.NewTarget(cmp.Or(own, pkg), w.settings.getBuildSettings())
}

func (s Settings) getBuildSettings() gobuild.Settings {
	return gobuild.Settings{Tags: s.Tags, Race: s.Race, Env: s.Env, TestJobs: s.TestJobs, UnlistedEnv: s.UnlistedEnv}
}
