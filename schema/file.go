package schema

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/warrantproof/warrant/schema/internal/document"
)

// A File is the result of parsing one file of artifacts.
type File struct {
	Artifacts []Artifact `json:"artifacts,omitempty"`
	Problems  Problems   `json:"problems,omitempty"`
	// Partial is set if the file may hold artifacts that could not be read.
	Partial bool `json:"partial,omitzero"`
}

// maxProblems is the maximum number of problems listed per file.
const maxProblems = 200

// Parse reads the artifacts in a file, in the format that name's extension
// gives, and checks each against its kind. Each document in the file is one
// artifact or a list of them.
func (c *Catalog) Parse(name string, data []byte) File {
	return c.checkSource(context.Background(), parseSource(context.Background(), name, data))
}

// checkSource checks the documents of s, and sets s.isIncomplete if the child process fails.
func (c *Catalog) checkSource(ctx context.Context, s *sourceFile) (file File) {
	hasCustomKind := slices.ContainsFunc(listItems(s.documents), func(n *document.Node) bool {
		kind := n.Get("kind")
		return kind != nil && c.custom[kind.Text].shape != nil
	})
	var err error
	if !hasCustomKind {
		file = c.checkDocuments(s.name, s.documents)
	} else if file, err = checkInChild(ctx, checkInput{c.source, s.name, s.documents}); err != nil {
		s.isIncomplete, s.errs = true, append(s.errs, newChildError("checking this file against its custom kinds", err))
	}
	file.Problems = append(convertErrors(s.name, s.errs...), file.Problems...)
	file.Problems.sortByPosition()
	if omittedCount := len(file.Problems) - maxProblems; omittedCount > 1 {
		file.Problems = file.Problems[:maxProblems+1]
		file.Problems[maxProblems] = newProblem(file.Problems[maxProblems].Position, fmt.Sprintf("there are %d more problems from this position on", omittedCount), "")
	}
	file.Partial = file.Partial || len(s.errs) > 0
	return file
}

func (c *Catalog) checkDocuments(name string, documents []*document.Node) File {
	r := fileReader{checker: checker{file: name, keyTerm: "field"}, catalog: c}
	for _, n := range listItems(documents) {
		r.readArtifact(n)
	}
	r.Problems = r.problems
	return r.File
}

type fileReader struct {
	File
	checker
	catalog *Catalog
}

func (r *fileReader) readArtifact(n *document.Node) {
	d, ok := r.resolveDefinition(n)
	if !ok {
		r.Partial = true
		return
	}
	a := Artifact{Kind: n.Get("kind").Text}
	a.Source = Source{newPosition(r.file, n.Position), ValuePositions(appendValuePositions(nil, n, ""))}
	problemCount := len(r.problems)
	n = r.checkDefinition(n, d)
	if a.Kind == "claim" && len(r.problems) == problemCount {
		r.checkClaim(n)
	}
	slug := n.Get("slug")
	if slug == nil {
		r.Partial = true
		return
	}
	a.Slug, a.Data, a.Invalid = slug.Text, n.AppendJSON(nil), len(r.problems) > problemCount
	a.References = appendReferences(nil, n, field{shape: d.shape}, "")
	r.Artifacts = append(r.Artifacts, a)
}

func (r *fileReader) resolveDefinition(n *document.Node) (definition, bool) {
	if n.Type != document.Object {
		r.reportProblem(n.Position, "an artifact must be an object with a kind and a slug, but this is %s", describeTypes(cueKindOf(n)))
		return definition{}, false
	}
	kind := n.Get("kind")
	if kind == nil {
		r.reportMissingKind(n)
		return definition{}, false
	}
	d, ok := r.catalog.findDefinition(kind.Text)
	// A definition that does not compile is reported once, by NewCatalog.
	if !ok && !r.catalog.source.uncompiled[kind.Text] {
		cause, remedy := explainUnknownName("unknown kind "+quoteExcerpt(kind.Text), kind.Text, r.catalog.Kinds())
		r.reportWithRemedy(kind.Position, cause, remedy)
	}
	return d, ok
}

func (r *fileReader) reportMissingKind(n *document.Node) {
	for _, m := range n.Members {
		if remedy := suggestName(m.Key, []string{"kind"}); remedy != "" && m.Value.Type != document.List && m.Value.Type != document.Object {
			r.reportWithRemedy(m.Position, "unknown field "+quoteExcerpt(m.Key), remedy)
			return
		}
	}
	if findSimilarKey(n, "slug") == nil {
		for _, m := range n.Members {
			if (classifier{catalog: r.catalog}).containsArtifact(m.Value, m.Key, 1) {
				r.reportWithRemedy(m.Position, "artifacts under the key "+quoteExcerpt(m.Key)+" are not read",
					"remove the key: a file holds one artifact or a list of them, each with a kind and a slug")
				return
			}
		}
	}
	r.reportWithRemedy(n.Position, `the field "kind" is missing`, "add it or, if this is not an artifact, start the file's name with _")
}

// checkClaim rejects a claim that has both parts and evidence.
func (r *fileReader) checkClaim(n *document.Node) {
	if parts := n.Get("parts"); parts == nil || len(parts.Items) == 0 {
		return
	}
	for _, m := range n.Members {
		if slices.Contains([]string{"code", "tests", "properties", "rule", "check", "review"}, m.Key) {
			r.reportWithRemedy(m.Position, "a claim has parts or evidence, never both", "move "+m.Key+" to one of its parts")
		}
	}
}

func appendReferences(found []Reference, n *document.Node, f field, path string) []Reference {
	s := f.selectAlternative(cueKindOf(n))
	if n.Type == document.String && len(f.refKinds) > 0 {
		return append(found, Reference{path, n.Text, f.refKinds})
	}
	rest := field{refKinds: f.refKinds, shape: s.rest}
	if rest.shape == nil {
		rest.shape = &shape{}
	}
	for i, item := range n.Items {
		found = appendReferences(found, item, rest, joinPath(path, strconv.Itoa(i)))
	}
	for _, m := range n.Members {
		if child := s.findField(m.Key); child == nil {
			found = appendReferences(found, m.Value, rest, joinPath(path, m.Key))
		} else if child.refKinds != nil || m.Value.Type != document.String {
			found = appendReferences(found, m.Value, *child, joinPath(path, m.Key))
		}
	}
	return found
}

// DecodeText returns the text of a file in the specification directory, such as
// a rule file, as UTF-8 without a byte-order mark and with \n for line ends.
func DecodeText(data []byte) (string, error) {
	text, err := document.DecodeText(data)
	if err != nil {
		return "", err
	}
	return string(text), nil
}
