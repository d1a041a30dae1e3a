package schema

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/schema/internal/document"
)

// An origin says which tool a file in the specification directory appears to be meant for.
type origin uint8

const (
	// originUnknown files have their problems reported only if the directory is a specification.
	originUnknown origin = iota
	originWarrant
	// originOtherTool files are ignored.
	originOtherTool
)

// A classifiedFile is the result of reading one file of a directory.
type classifiedFile struct {
	File   File
	Origin origin
	// NeedsCustomKinds is set if the result depends on which custom kinds are defined.
	NeedsCustomKinds bool
}

// classifyAndCheck reads the artifacts in s, a file under dir, unless it is another tool's.
func (c *Catalog) classifyAndCheck(ctx context.Context, dir string, s *sourceFile) classifiedFile {
	result := classifiedFile{Origin: originWarrant, NeedsCustomKinds: s.needsCustomKinds()}
	cl := classifier{catalog: c, isFixture: isFixturePath(strings.TrimPrefix(s.name, path.Clean(dir)+"/"))}
	reject := func(cause, remedy string) classifiedFile {
		result.File = File{Problems: Problems{newProblem(Position{s.name, 1, 1}, cause, remedy)}, Partial: true}
		return result
	}
	switch {
	case !s.isUnreadable && !document.Supported(s.name):
		if cause, remedy := cl.explainMisnamedFile(s); cause != "" {
			return reject(cause, remedy+", or start its name with _")
		}
		result.Origin = originOtherTool
	case len(s.documents)+len(s.errs) == 0 && !cl.isFixture && strings.EqualFold(path.Ext(s.name), ".cue") && cl.hasArtifactText(extractText(s.data)):
		return reject("the artifact is in a hidden field or a definition, which is not read", "move it to the top level of the file")
	default:
		result.Origin = cl.classifySource(s)
	}
	if result.Origin == originUnknown && slices.Contains(ConfigFiles(), strings.ToLower(path.Base(s.name))) && len(s.documents) > 0 {
		result.Origin = originWarrant
		return reject("a configuration is read only in the project's root", "move it there")
	}
	if result.Origin != originOtherTool {
		result.File = c.checkSource(ctx, s)
	}
	return result
}

// isFixturePath reports whether name is under a directory in which test frameworks keep arbitrary data.
func isFixturePath(name string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(dir string) bool {
		return slices.Contains([]string{"fixtures", "fixture", "cassettes", "vcr_cassettes", "testdata"}, dir)
	})
}

// A classifier distinguishes a malformed artifact, which must be reported, from another tool's data.
type classifier struct {
	catalog *Catalog
	// isFixture requires a closer resemblance, since test data often has a kind and a slug.
	isFixture bool
}

func (cl classifier) classifySource(s *sourceFile) origin {
	items := listItems(s.documents)
	// Malformed text, such as `kind:page slug:home`, can be one valid YAML string.
	isMalformed := len(s.errs) > 0 || slices.ContainsFunc(items, func(n *document.Node) bool { return n.Type == document.String })
	switch {
	case s.isIncomplete || s.isUnreadable && !cl.isFixture:
		return originWarrant // Its content is unknown.
	case slices.ContainsFunc(items, cl.isTopLevelArtifact):
		return originWarrant
	case isMalformed:
		return cl.classifyText(extractText(s.data))
	case cl.isFixture || len(items) > 0 && !slices.ContainsFunc(items, func(n *document.Node) bool { return !isOtherToolDocument(n) }):
		return originOtherTool
	}
	return originUnknown
}

// isOtherToolDocument recognizes OpenAPI, AsyncAPI, Kubernetes and JSON Schema.
func isOtherToolDocument(n *document.Node) bool {
	dialect := n.Get("$schema")
	return n.Get("openapi") != nil || n.Get("swagger") != nil || n.Get("asyncapi") != nil ||
		n.Get("apiVersion") != nil && n.Get("kind") != nil || dialect != nil && strings.Contains(dialect.Text, "json-schema.org")
}

// isTopLevelArtifact reports whether n resembles an artifact, or contains one.
func (cl classifier) isTopLevelArtifact(n *document.Node) bool {
	kind, hasSlug := findSimilarKey(n, "kind"), findSimilarKey(n, "slug") != nil
	switch {
	case cl.isFixture:
	case kind != nil && (hasSlug || cl.catalog.isDefined(kind.Text) || isSpecificKind(cl.findSimilarKind(kind.Text))):
		return true
	case hasSlug && slices.ContainsFunc(listBuiltinKinds(), func(name string) bool {
		// A slug and a name, which is all that these two require, are common in any data.
		hasRequired, hasUnknown := cl.compareFields(n, name)
		return name != "persona" && name != "feature" && hasRequired && !hasUnknown
	}):
		return true
	}
	return !isOtherToolDocument(n) && cl.containsArtifact(n, "", 0)
}

// containsArtifact searches n, whose nearest enclosing key is parentKey.
func (cl classifier) containsArtifact(n *document.Node, parentKey string, depth int) bool {
	return n.Type == document.Object && cl.resemblesArtifact(n, parentKey, depth) ||
		slices.ContainsFunc(n.Items, func(item *document.Node) bool { return cl.containsArtifact(item, parentKey, depth+1) }) ||
		slices.ContainsFunc(n.Members, func(m document.Member) bool { return cl.containsArtifact(m.Value, m.Key, depth+1) })
}

func (cl classifier) resemblesArtifact(n *document.Node, parentKey string, depth int) bool {
	declared, hasSlug := findSimilarKey(n, "kind"), findSimilarKey(n, "slug") != nil
	if text := findSimilarKey(n, "text"); !cl.isFixture && text != nil && strings.Contains(strings.ToLower(text.Text), " shall ") {
		return true
	}
	if !hasSlug && declared == nil || cl.isFixture && (!hasSlug || declared == nil) {
		return false
	}
	// Without the key "kind", the kind may be implied, as in `type: page` or `pages: [...]`.
	name := parentKey
	if declared != nil {
		name = declared.Text
	} else if implied := findSimilarKey(n, "type"); implied != nil {
		name = implied.Text
	}
	kind := cl.findSimilarKind(name)
	if kind == "" {
		return false
	}
	hasRequired, hasUnknown := cl.compareFields(n, kind)
	switch {
	case declared == nil || !hasSlug:
		return hasRequired && !hasUnknown
	case isSpecificKind(kind) || !slices.Contains(listBuiltinKinds(), kind):
		return true
	case cl.isFixture && depth > 0:
		return hasRequired && !hasUnknown
	}
	return hasRequired || !hasUnknown
}

// compareFields reports whether n has a field that kind requires, beyond
// kind and slug, and whether it has one that kind does not define.
func (cl classifier) compareFields(n *document.Node, kind string) (hasRequired, hasUnknown bool) {
	d, ok := cl.catalog.findDefinition(kind)
	if !ok {
		return false, false
	}
	names := append(d.shape.fieldNames(), "type", "$schema")
	for _, m := range n.Members {
		name := findSimilarName(m.Key, names)
		f := d.shape.findField(name)
		hasRequired = hasRequired || f != nil && f.required && name != "kind" && name != "slug"
		hasUnknown = hasUnknown || name == ""
	}
	return hasRequired, hasUnknown
}

// isSpecificKind reports whether kind is a built-in kind that, unlike "page", other tools rarely have.
func isSpecificKind(kind string) bool {
	return slices.Contains([]string{"requirement", "pain-point", "user-goal", "product-goal"}, kind)
}

func (cl classifier) findSimilarKind(name string) string {
	if cl.catalog.isDefined(name) {
		return name
	}
	return findSimilarName(name, cl.catalog.Kinds())
}

// findSimilarName returns the candidate that name equals, apart from letter case and typos, or "".
func findSimilarName(name string, candidates []string) string {
	const maxNameBytes = 64
	if name = strings.TrimSpace(name); slices.Contains(candidates, name) {
		return name
	} else if len(name) > maxNameBytes {
		return ""
	}
	return suggest.Closest(name, candidates)
}

// findSimilarKey returns the value under key or under a misspelling of it, or nil.
func findSimilarKey(n *document.Node, key string) *document.Node {
	if value := n.Get(key); value != nil {
		return value
	}
	for _, m := range n.Members {
		if findSimilarName(m.Key, []string{key}) != "" {
			return m.Value
		}
	}
	return nil
}
