// Package gobuild drives the go command: it discovers modules, lists packages,
// hashes their sources, and compiles, links and vets them. Each of these is a
// memoized step, and one go command serves all the packages that need it.
package gobuild

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/shell"
)

// Settings says how to build.
type Settings struct {
	Tags []string
	Race bool
	// Env adds NAME or NAME=value to the environment of the go command and of tests.
	Env []string
	// TestJobs and UnlistedEnv are as in tooling.Settings.
	TestJobs    int
	UnlistedEnv []string
}

// A Module is a go.mod, with the settings under which the go command runs in its directory. It is comparable.
type Module struct {
	dir      string // relative to the root
	workFile string // or ""
	tags     string // joined by commas
	race     bool
	env      string // joined by NULs
	root     string
}

func (m Module) listEnv() []string {
	return strings.FieldsFunc(m.env, func(r rune) bool { return r == 0 })
}

// Label implements [proof.Labeler].
func (m Module) Label() string { return m.dir }

// A Package is a Go package of the repository.
type Package struct {
	// ID is the import path. If two modules share it, "@" and Dir follow.
	ID         string
	ImportPath string
	Name       string // empty if the package does not load
	// Dir and Module are the directories of the package and of its go.mod, relative to the root.
	Dir, Module string
	// HasTests is also true if the package does not load, since nothing says that it has none.
	HasTests bool
	// WorkFile is the go.work that the module belongs to, or "".
	WorkFile string
	// Root is the checkout's path if go.mod or go.work has a path that ties the build to it. Otherwise it is "".
	Root string
}

// Match reports whether a pattern selects the package. A pattern is a directory
// relative to the root, such as "." or "./store", or an import path, and "..."
// in it matches any text.
func (pkg Package) Match(pattern string) bool {
	name := pkg.ImportPath
	if pattern = strings.TrimSuffix(pattern, "/"); pattern == "." || strings.HasPrefix(pattern, "./") {
		name, pattern = pkg.Dir, path.Clean(pattern)
	}
	parent, isTree := strings.CutSuffix(pattern, "/...")
	return matchWildcard(pattern, name) || isTree && matchWildcard(parent, name)
}

var globEscaper = strings.NewReplacer("...", "*", "/", "\x00", "*", `\*`, "?", `\?`, "[", `\[`, `\`, `\\`)

func matchWildcard(pattern, name string) bool {
	ok, _ := path.Match(globEscaper.Replace(pattern), strings.ReplaceAll(name, "/", "\x00"))
	return ok
}

// A Target is a package with the settings under which it is built. It is small,
// comparable, and complete, so it can be a parameter of a rule or a step.
type Target struct {
	Package
	module   Module
	testJobs int
	unlisted string // joined by spaces
}

// NewTarget returns pkg as it is built under settings.
func NewTarget(pkg Package, s Settings) Target {
	m := Module{pkg.Module, pkg.WorkFile, strings.Join(s.Tags, ","), s.Race, strings.Join(s.Env, "\x00"), pkg.Root}
	return Target{pkg, m, s.TestJobs, strings.Join(s.UnlistedEnv, " ")}
}

// Label implements [proof.Labeler].
func (t Target) Label() string { return t.Dir }

// SharesModule reports whether one go command can serve both targets.
func (t Target) SharesModule(other Target) bool { return t.module == other.module }

// Reproduce returns a shell command that runs go with verb and args on the package, from the root.
func (t Target) Reproduce(verb string, args ...string) string {
	m := t.module
	words, pattern := []string{"go", verb}, "./"+t.Dir
	if filepath.IsLocal(m.dir) && m.dir != "." {
		words, pattern = []string{"go", "-C", m.dir, verb}, "."+strings.TrimPrefix(t.Dir, m.dir)
	}
	return shell.Join(slices.Concat(words, m.listFlags(), args, []string{strings.TrimSuffix(pattern, "/.")})...)
}

func (m Module) listFlags() (flags []string) {
	if m.tags != "" {
		flags = append(flags, "-tags="+m.tags)
	}
	if m.race {
		flags = append(flags, "-race")
	}
	return flags
}

// An editablePackage is one outside GOROOT and the module cache.
type editablePackage struct {
	Dir string
	// ImportPath is set if the directory is not in the module being built, since go then cannot always derive it.
	ImportPath string
}

// A unit is an editable package as a part of one module's build.
type unit struct {
	module Module
	editablePackage
}

func (t Target) unit() unit { return unit{t.module, editablePackage{Dir: t.Dir}} }

// Label implements [proof.Labeler].
func (u unit) Label() string {
	if u.ImportPath == "" {
		return u.Dir
	}
	return u.Dir + " for " + u.module.dir
}

// A directory is a parameter that names one, as [proof.Pass.Name] does.
type directory string

// Label implements [proof.Labeler].
func (d directory) Label() string { return string(d) }

func mapSlice[T, U any](values []T, convert func(T) U) []U {
	converted := make([]U, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}
