package schema

import (
	"context"
	"path"
	"reflect"
	"slices"
	"sync"

	"github.com/warrantproof/warrant/proof"
)

// A Folder gives sources and plans the artifacts in a directory through memoized
// steps. Each file is parsed by its own step, and a caller depends only on the data
// that it requested. Results are shared: do not modify them.
//
// A Folder is immutable data, so it can be a parameter of a rule or step.
type Folder struct {
	dir   string
	kinds []Kind
}

// NewFolder returns a Folder for the directory dir, a slash-separated path relative to
// the root. Its artifacts may have a built-in kind, a kind defined under dir, or one
// of kinds.
func NewFolder(dir string, kinds ...Kind) *Folder {
	return &Folder{dir: path.Clean(dir), kinds: slices.Clone(kinds)}
}

// Dir returns the directory's path.
func (f *Folder) Dir() string { return f.dir }

// withID replaces the id that step derived from its parameters.
func withID[T any](id string, step proof.Step[T]) proof.Step[T] {
	step.ID = id
	return step
}

var listingStep = proof.DefineStep("spec.files", func(_ context.Context, p *proof.Pass, dir string) (directoryListing, error) {
	list, err := listDirectory(p.FS(), dir)
	list.addMisnamedDirectories(p, dir)
	return list, err
})

func getListing(p *proof.Pass, dir string) (directoryListing, error) {
	return withID("spec.files", listingStep(dir)).Get(p)
}

var kindsStep = proof.DefineStep("spec.kinds", func(_ context.Context, p *proof.Pass, dir string) ([]Kind, error) {
	list, err := getListing(p, dir)
	if err != nil {
		return nil, err
	}
	return readKinds(p.FS(), list.Kinds)
})

// getKindDefinitions returns the uncompiled kinds that files in the directory define.
func (f *Folder) getKindDefinitions(p *proof.Pass) ([]Kind, error) {
	return withID("spec.kinds", kindsStep(f.dir)).Get(p)
}

// checkKindDefined returns an error if nothing defines kind. A definition that
// does not compile counts, because [Folder.Problems] reports it.
func (f *Folder) checkKindDefined(p *proof.Pass, kind string) error {
	names := listBuiltinKinds()
	for _, k := range f.kinds {
		names = append(names, k.Name)
	}
	if slices.Contains(names, kind) {
		return nil
	}
	defined, err := f.getKindDefinitions(p)
	if err != nil {
		return err
	}
	for _, k := range defined {
		names = append(names, k.Name)
	}
	if slices.Contains(names, kind) {
		return nil
	}
	return newUnknownKindError(kind, names)
}

// Catalog returns the definitions of every kind, and the problems of the custom ones.
func (f *Folder) Catalog(p *proof.Pass) (*Catalog, Problems, error) {
	defined, err := f.getKindDefinitions(p)
	if err != nil {
		return nil, nil, err
	}
	if len(f.kinds)+len(defined) == 0 {
		return new(Catalog), nil, nil
	}
	compiled, err := withID("spec.catalog", compileStep(f)).Get(p)
	if err != nil {
		return nil, nil, err
	}
	entry := catalogs.Get(p).getOrAssemble(compiled)
	return entry.catalog, entry.problems, nil
}

// compileStep memoizes the shapes of the custom kinds, so that a rule starts no child process.
var compileStep = proof.DefineStep("spec.catalog", func(ctx context.Context, p *proof.Pass, f *Folder) ([]compiledKind, error) {
	defined, err := f.getKindDefinitions(p)
	if err != nil {
		return nil, err
	}
	compiled, isIncomplete := compileKinds(ctx, slices.Concat(f.kinds, defined))
	if isIncomplete {
		p.MarkIncomplete()
	}
	return compiled, ctx.Err()
})

// catalogs avoids decoding the same shapes for every file.
var catalogs proof.Scoped[catalogCache]

type catalogCache struct {
	mu      sync.Mutex
	entries []catalogEntry
}

type catalogEntry struct {
	compiled []compiledKind
	catalog  *Catalog
	problems Problems
}

func (c *catalogCache) getOrAssemble(compiled []compiledKind) catalogEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range c.entries {
		if reflect.DeepEqual(entry.compiled, compiled) {
			return entry
		}
	}
	entry := catalogEntry{compiled: compiled}
	entry.catalog, entry.problems = assembleCatalog(compiled)
	c.entries = append(c.entries, entry)
	return entry
}

// File returns the artifacts and problems of the named file.
func (f *Folder) File(p *proof.Pass, name string) (File, error) {
	files, err := f.getFiles(p, []string{name})
	if err != nil {
		return File{}, err
	}
	return files[0].File, nil
}

// Artifacts returns every artifact of one kind, invalid ones included.
func (f *Folder) Artifacts(p *proof.Pass, kind string) ([]Artifact, error) {
	names, err := withID("spec.kind "+kind, kindFilesStep(kindQuery{f, kind})).Get(p)
	if err != nil {
		return nil, err
	}
	groups, err := getGroups(p, "spec.kind "+kind, names, func(names []string) proof.Step[[]Artifact] {
		return kindGroupStep(kindGroup{kindQuery{f, kind}, names})
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(groups...), nil
}

type kindQuery struct {
	folder *Folder
	kind   string
}

// kindFilesStep lists the files that contain an artifact of one kind.
var kindFilesStep = proof.DefineStep("spec.kind", func(_ context.Context, p *proof.Pass, query kindQuery) (names []string, _ error) {
	index, err := query.folder.Index(p)
	for _, entries := range index.Slugs {
		for _, e := range entries {
			if e.Kind == query.kind {
				names = append(names, e.File)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
})

type kindGroup struct {
	kindQuery
	names []string
}

// kindGroupStep returns the artifacts of one kind in a group of files.
var kindGroupStep = proof.DefineStep("spec.kind", func(_ context.Context, p *proof.Pass, group kindGroup) (artifacts []Artifact, _ error) {
	files, err := group.folder.getFiles(p, group.names)
	for _, file := range files {
		for _, a := range file.File.Artifacts {
			if a.Kind == group.kind {
				artifacts = append(artifacts, a)
			}
		}
	}
	return artifacts, err
})

// Lookup returns the first artifact with this slug, or nil.
func (f *Folder) Lookup(p *proof.Pass, slug string) (*Artifact, error) {
	return withID("spec.artifact "+slug, artifactStep(slugQuery{f, slug})).Get(p)
}

type slugQuery struct {
	folder *Folder
	slug   string
}

var artifactStep = proof.DefineStep("spec.artifact", func(_ context.Context, p *proof.Pass, query slugQuery) (*Artifact, error) {
	name, err := proof.GetRow(p, withID("spec.slugs", slugFilesStep(query.folder)), query.slug)
	if err != nil || name == "" {
		return nil, err
	}
	file, err := query.folder.File(p, name)
	if i := slices.IndexFunc(file.Artifacts, func(a Artifact) bool { return a.Slug == query.slug }); i >= 0 {
		return &file.Artifacts[i], err
	}
	return nil, err
})

// slugFilesStep maps each slug to the first file that uses it. A lookup depends
// on one row, so that adding an artifact does not repeat every other lookup.
var slugFilesStep = proof.DefineStep("spec.slugs", func(_ context.Context, p *proof.Pass, f *Folder) (proof.Table[string], error) {
	index, err := f.Index(p)
	names := make(proof.Table[string], len(index.Slugs))
	for slug, entries := range index.Slugs {
		names[slug] = entries[0].File
	}
	return names, err
})

// All returns the artifacts of T's kind as [Select] does. The caller depends on
// that kind alone. It is an error if the kind is not defined.
func All[T Typed](p *proof.Pass, f *Folder) ([]T, error) {
	var zero T
	artifacts, err := f.Artifacts(p, zero.Kind())
	if err != nil {
		return nil, err
	}
	if len(artifacts) == 0 {
		return nil, f.checkKindDefined(p, zero.Kind())
	}
	return Select[T](artifacts)
}

// Get returns the valid artifact of T's kind that has this slug, or nil. The
// caller depends on that artifact alone. It is an error if the kind is not defined.
func Get[T Typed](p *proof.Pass, f *Folder, slug string) (*T, error) {
	a, err := f.Lookup(p, slug)
	if err != nil {
		return nil, err
	}
	var zero T
	if a == nil || a.Kind != zero.Kind() {
		return nil, f.checkKindDefined(p, zero.Kind())
	}
	values, err := Select[T]([]Artifact{*a})
	if len(values) == 0 {
		return nil, err
	}
	return &values[0], nil
}
