package schema

import (
	"context"
	"slices"

	"github.com/warrantproof/warrant/proof"
)

// An Index lists a directory's slugs and rule files. Editing other content does not change it.
type Index struct {
	// Slugs lists each use of each slug. An aggregate's invariants are listed
	// with the kind "invariant".
	Slugs map[string][]Entry `json:"slugs"`
	// Rules are the .mg files.
	Rules []string `json:"rules,omitempty"`
	// Partial is set if some file may hold artifacts that could not be read.
	Partial bool `json:"partial,omitzero"`
	// Unrelated is set if no file in the directory appears to be meant for Warrant.
	Unrelated bool `json:"foreign,omitzero"`
}

// An Entry is one use of a slug.
type Entry struct {
	Kind    string `json:"kind"`
	File    string `json:"file"`
	Invalid bool   `json:"invalid,omitzero"`
}

// SlugsOfKind returns the slugs of the artifacts that have one of the kinds, sorted.
func (x Index) SlugsOfKind(kinds ...string) []string {
	var slugs []string
	for slug, entries := range x.Slugs {
		if slices.ContainsFunc(entries, func(e Entry) bool { return slices.Contains(kinds, e.Kind) }) {
			slugs = append(slugs, slug)
		}
	}
	slices.Sort(slugs)
	return slugs
}

// AllValid reports whether every file was read, and every artifact of the given
// kinds, or of any kind if none is given, is valid.
func (x Index) AllValid(kinds ...string) bool {
	for _, entries := range x.Slugs {
		for _, e := range entries {
			if e.Invalid && (len(kinds) == 0 || slices.Contains(kinds, e.Kind)) {
				return false
			}
		}
	}
	return !x.Partial
}

// A Link is a reference, with the slug of the artifact that contains it.
type Link struct {
	From string `json:"from"`
	Reference
}

// A groupSummary is the data of a group of files that does not depend on their prose.
type groupSummary struct {
	Slugs    []string `json:"slugs,omitempty"`
	Entries  []Entry  `json:"entries,omitempty"` // one for each slug
	Links    []Link   `json:"links,omitempty"`
	Problems Problems `json:"problems,omitempty"`
	Partial  bool     `json:"partial,omitzero"`
	// IsRelated is set if a file appears to be meant for Warrant.
	IsRelated bool `json:"related,omitzero"`
}

func summarizeFiles(files []classifiedFile) (s groupSummary) {
	for _, classified := range files {
		file := classified.File
		s.IsRelated = s.IsRelated || classified.Origin == originWarrant
		s.Problems, s.Partial = append(s.Problems, file.Problems...), s.Partial || file.Partial
		for _, a := range file.Artifacts {
			s.addArtifact(a)
		}
	}
	return s
}

func (s *groupSummary) addArtifact(a Artifact) {
	s.Slugs, s.Entries = append(s.Slugs, a.Slug), append(s.Entries, Entry{a.Kind, a.File, a.Invalid})
	for _, ref := range a.References {
		s.Links = append(s.Links, Link{a.Slug, ref})
	}
	if a.Kind != "aggregate" {
		return
	}
	aggregate, _ := As[Aggregate](a) // The parser has removed invalid values.
	for _, invariant := range aggregate.Invariants {
		if invariant.Slug != "" {
			s.Slugs, s.Entries = append(s.Slugs, invariant.Slug), append(s.Entries, Entry{"invariant", a.File, a.Invalid})
		}
	}
}

type fileGroup struct {
	folder *Folder
	names  []string
}

var summaryStep = proof.DefineStep("spec.summary", func(_ context.Context, p *proof.Pass, group fileGroup) (groupSummary, error) {
	files, err := group.folder.getFiles(p, group.names)
	return summarizeFiles(files), err
})

func (f *Folder) getSummaries(p *proof.Pass) (directoryListing, []groupSummary, error) {
	list, err := getListing(p, f.dir)
	if err != nil {
		return list, nil, err
	}
	summaries, err := getGroups(p, "spec.summary", list.Artifacts, func(names []string) proof.Step[groupSummary] {
		return summaryStep(fileGroup{f, names})
	})
	return list, summaries, err
}

// Index returns the directory's index.
func (f *Folder) Index(p *proof.Pass) (Index, error) {
	return withID("spec.index", indexStep(f)).Get(p)
}

var indexStep = proof.DefineStep("spec.index", func(_ context.Context, p *proof.Pass, f *Folder) (Index, error) {
	list, summaries, err := f.getSummaries(p)
	if err != nil {
		return Index{}, err
	}
	index := Index{Slugs: make(map[string][]Entry, len(list.Artifacts)), Rules: list.Rules, Partial: len(list.Problems) > 0}
	for _, s := range summaries {
		index.Partial = index.Partial || s.Partial
		for i, slug := range s.Slugs {
			index.Slugs[slug] = append(index.Slugs[slug], s.Entries[i])
		}
	}
	index.Unrelated = len(index.Slugs)+len(list.Rules)+len(list.Kinds) == 0 && !list.IsRelated &&
		!slices.ContainsFunc(summaries, func(s groupSummary) bool { return s.IsRelated })
	return index, nil
})

// Links returns every reference in the directory.
func (f *Folder) Links(p *proof.Pass) ([]Link, error) {
	return withID("spec.links", linksStep(f)).Get(p)
}

var linksStep = proof.DefineStep("spec.links", func(_ context.Context, p *proof.Pass, f *Folder) (links []Link, _ error) {
	_, summaries, err := f.getSummaries(p)
	for _, s := range summaries {
		links = append(links, s.Links...)
	}
	return links, err
})

// Problems lists the conformance errors. The caller does not depend on the prose of valid artifacts.
func (f *Folder) Problems(p *proof.Pass) (Problems, error) {
	_, problems, err := f.Catalog(p)
	if err != nil {
		return nil, err
	}
	list, summaries, err := f.getSummaries(p)
	problems = slices.Concat(problems, list.Problems)
	for _, s := range summaries {
		problems = append(problems, s.Problems...)
	}
	return problems, err
}
