package schema

import (
	"context"
	"io/fs"
	"slices"

	"github.com/warrantproof/warrant/schema/internal/document"
)

// A Graph is a whole specification: artifacts, linked by their references.
type Graph struct {
	// Artifacts are sorted by file name, then by position.
	Artifacts []Artifact
	// Problems lists the conformance errors of every file.
	Problems Problems

	bySlug    map[string]int
	referrers map[string][]int
}

func newGraph(problems Problems, files []File) *Graph {
	g := &Graph{nil, problems, map[string]int{}, map[string][]int{}}
	for _, file := range files {
		g.Artifacts, g.Problems = append(g.Artifacts, file.Artifacts...), append(g.Problems, file.Problems...)
	}
	for i, a := range g.Artifacts {
		if _, exists := g.bySlug[a.Slug]; !exists {
			g.bySlug[a.Slug] = i
		}
		for _, ref := range a.References {
			if from := g.referrers[ref.To]; len(from) == 0 || from[len(from)-1] != i {
				g.referrers[ref.To] = append(from, i)
			}
		}
	}
	return g
}

// Lookup returns the first artifact with this slug.
func (g *Graph) Lookup(slug string) (Artifact, bool) {
	i, ok := g.bySlug[slug]
	if !ok {
		return Artifact{}, false
	}
	return g.Artifacts[i], true
}

// Referrers returns the artifacts that refer to this slug.
func (g *Graph) Referrers(slug string) []Artifact {
	var from []Artifact
	for _, i := range g.referrers[slug] {
		from = append(from, g.Artifacts[i])
	}
	return from
}

// Load reads every artifact under dir, using the built-in kinds, those defined under
// dir, and kinds. An invalid file is listed in the graph's Problems and does not stop
// the load. Inside a proof, use a [Folder], which memoizes each file.
func Load(fsys fs.FS, dir string, kinds ...Kind) (*Graph, error) {
	list, err := listDirectory(fsys, dir)
	if err != nil {
		return nil, err
	}
	catalog, problems, err := loadCatalog(fsys, list, kinds)
	if err != nil {
		return nil, err
	}
	ctx, files := context.Background(), make([]File, len(list.Artifacts))
	for i, name := range list.Artifacts {
		files[i] = catalog.classifyAndCheck(ctx, dir, readSource(ctx, fsys, name)).File
	}
	return newGraph(append(problems, list.Problems...), files), nil
}

// LoadCatalog returns a catalog of the built-in kinds, those defined under dir, and
// kinds. A definition that does not compile is an error.
func LoadCatalog(fsys fs.FS, dir string, kinds ...Kind) (*Catalog, error) {
	list, err := listDirectory(fsys, dir)
	if err != nil {
		return nil, err
	}
	catalog, problems, err := loadCatalog(fsys, list, kinds)
	if len(problems) > 0 {
		return nil, problems
	}
	return catalog, err
}

func loadCatalog(fsys fs.FS, list directoryListing, kinds []Kind) (*Catalog, Problems, error) {
	defined, err := readKinds(fsys, list.Kinds)
	if err != nil {
		return nil, nil, err
	}
	catalog, problems := NewCatalog(slices.Concat(kinds, defined)...)
	return catalog, problems, nil
}

func readKinds(fsys fs.FS, files []string) ([]Kind, error) {
	var kinds []Kind
	for _, file := range files {
		data, err := readFile(fsys, file)
		if err != nil {
			return nil, err
		}
		if text, err := document.DecodeText(data); err == nil {
			data = text
		}
		name, _ := parseKindFileName(file)
		kinds = append(kinds, Kind{name, file, string(data)})
	}
	return kinds, nil
}
