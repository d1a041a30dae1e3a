package schema_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

const (
	refundYAML = "kind: requirement\nslug: refund\ntext: The system shall refund.\n"
	refundJSON = `{"kind": "requirement", "slug": "refund", "text": "The system shall refund."}`
)

func writeFiles(t *testing.T, files map[string]string) (root string) {
	t.Helper()
	root = t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o666))
	}
	return root
}

func readSpec(t *testing.T, root string, kinds ...schema.Kind) (index schema.Index, problems schema.Problems) {
	t.Helper()
	spec := schema.NewFolder("spec", kinds...)
	query := proof.Rule{ID: "query", Kind: proof.Schema}.Func(func(_ context.Context, p *proof.Pass) (err error) {
		index, err = spec.Index(p)
		assert.NoError(t, err)
		problems, err = spec.Problems(p)
		assert.NoError(t, err)
		return nil
	})
	_, err := proof.Evaluate(t.Context(), proof.Claim{ID: "c", What: "w", Why: "y", Prevents: "p"}.By(query), proof.Options{Root: root})
	require.NoError(t, err)
	return index, problems
}

func TestTheOnlyFileIsRead(t *testing.T) {
	for name, text := range map[string]string{
		"r.YAML":            refundYAML,
		"r.Yml":             "---\n# Empty\n---\n" + refundYAML + "...\n",
		"r.jsonc":           "/* Refunds */ [" + refundJSON + ", // The only one\n]",
		"r.CUE":             refundJSON,
		"fixtures/r.yaml":   refundYAML,
		"a/b.yaml/r é.json": refundJSON,
	} {
		index, problems := readSpec(t, writeFiles(t, map[string]string{"spec/" + name: text}))
		assert.Empty(t, problems, name)
		assert.Equal(t, []string{"refund"}, index.SlugsOfKind("requirement"), name)
	}
}

func TestTheOnlyFileIsReported(t *testing.T) {
	const misnamed = "the file looks like an artifact, but "
	for _, c := range []struct{ name, text, expected string }{
		{"spec/r.yaml", "Kind: requirement\nslug: refund", `unknown field "Kind"; did you mean "kind"?`},
		{"spec/r.json", `{"KIND": "Persona", "SLUG": "a", "NAME": "A"}`, `unknown field "KIND"`},
		{"spec/r.yaml", "knid: persona\nslgu: a\nname: A", `unknown field "knid"`},
		{"spec/r.yaml", "kind: Requirement\nid: refund", `did you mean "requirement"?`},
		{"spec/r.yaml", "type: page\nslug: home\nroute: /", `the field "kind" is missing`},
		{"spec/r.yaml", "slug: refunds\ntext: Giving money back.", `the field "kind" is missing`},
		{"spec/r.yaml", "requirements:\n- " + refundJSON, `1:1: artifacts under the key "requirements" are not read`},
		{"spec/r.yaml", "personas: [{slug: a, name: A}]", `under the key "personas"`},
		{"spec/r.yaml", "refund: {text: The system shall refund.}", `under the key "refund"`},
		{"spec/r.yaml", "guest: {kind: persona, name: Guest}", `under the key "guest"`},
		{"spec/r.json", `{"version": 1, "data": {"items": [{"Kind": "page", "slug": "a", "route": "/"}]}}`, `under the key "data"`},
		{"spec/r.json", "[[" + refundJSON + "]]", "but this is a list"},
		{"spec/r.cue", "refund: " + refundJSON, `under the key "refund"`},
		{"spec/r.cue", "#R: {kind: \"page\", ...}\nhome: #R & {slug: \"a\", route: \"/\"}", `under the key "home"`},
		{"spec/r.cue", "#Refund: " + refundJSON, "in a hidden field or a definition"},
		{"spec/r.cue", "_refund: " + refundJSON, "in a hidden field or a definition"},
		{"spec/r.yaml", "openapi: 3.0.0\n---\nKind: page\nslug: a", `3:1: unknown field "Kind"`},
		{"spec/r.yaml", "apiVersion: warrant/v1\nkind: Requirement\nmetadata: {name: a}", `unknown kind "Requirement"`},
		{"spec/r.yaml", "kind:page\nslug:home", "but this is a string"},
		{"spec/r.yaml", "Kind: page\n\tSlug: home", "invalid YAML"},
		{"spec/r.json", "{“kind”: “page”, “slug”: “home”}", "invalid JSON"},
		{"spec/r.json", "\xff\xfe{\x00k\x00i\x00n\x00d\x00:\x00p\x00a\x00g\x00e\x00", "invalid JSON"},
		{"spec/r.json", "// Refunds\n" + refundJSON, "change the extension to .jsonc"},
		{"spec/fixtures/r.yaml", "Kind: requirement\nslug: refund", `unknown field "Kind"`},
		{"spec/fixtures/r.yaml", "kind: page\nslug: home", `the field "route" is missing`},
		{"spec/fixtures/r.yaml", "kind: page\n\tslug: home", "invalid YAML"},
		{"spec/r.json5", "// Refunds\n{kind: 'page', slug: 'a'}", misnamed + `the extension ".json5" is not read`},
		{"spec/r.yaml.txt", "# Refunds\n" + refundYAML, misnamed},
		{"spec/r.yaml ", refundYAML, misnamed},
		{"spec/r.ymal", refundYAML, misnamed},
		{"spec/r.jsonl", refundJSON + "\n" + refundJSON, misnamed},
		{"spec/r.toml", "[[artifact]]\nkind = \"page\"\nslug = \"a\"", misnamed},
		{"spec/r.md", "---\n" + refundYAML + "---\n# Refunds", misnamed},
		{"spec/r.csv", "kind;slug;text\nrequirement;a;b", misnamed},
		{"spec/refund", refundYAML, misnamed + "it has no extension"},
		{"spec/risk.kind.cue.txt", "level!: int", "looks like the definition of a kind"},
		{"spec/flows.mg.txt", `violation(F, "x") :- flow(F).`, "looks like a rule"},
		{"spec/warrant.yaml", "checks: {lint: {command: exit 1}}", "read only in the project's root"},
		{"Spec/r.yaml", refundYAML, `artifacts are read from "spec", not from "Spec"`},
		{"specs/a/r.json", refundJSON, `not from "specs"`},
	} {
		root := writeFiles(t, map[string]string{c.name: c.text})
		if _, err := os.Stat(filepath.Join(root, "spec")); err == nil && filepath.Dir(c.name) == "Spec" {
			continue // The file system ignores letter case.
		}
		index, problems := readSpec(t, root)
		assert.False(t, index.Unrelated, c.text)
		assert.False(t, index.AllValid(), c.text)
		assert.ErrorContains(t, problems, c.name+":", c.text)
		assert.ErrorContains(t, problems, c.expected, c.text)
	}
}

func TestWrappedArtifactOfAnEmbeddersKindIsReported(t *testing.T) {
	root := writeFiles(t, map[string]string{"spec/a.yaml": "all: [{kind: risk, slug: a}]", "spec/fixtures/b.yaml": "{kind: risk, slug: b}"})
	index, problems := readSpec(t, root, schema.Kind{Name: "risk", Source: "level?: int"})
	assert.Equal(t, []string{"b"}, index.SlugsOfKind("risk"))
	assert.ErrorContains(t, problems, `under the key "all"`)
}

func TestKindFileNameMayHaveAnyCase(t *testing.T) {
	graph := loadGraph(t, map[string]string{"risk.Kind.CUE": "level!: int", "a.yaml": "{kind: risk, slug: a, level: 1}"})
	assert.Empty(t, graph.Problems)
	assert.Len(t, graph.Artifacts, 1)
}

func TestDanglingSymlinksAreReported(t *testing.T) {
	for _, name := range []string{"spec", "spec/r.yaml", "spec/shared"} {
		root := t.TempDir()
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777))
		if err := os.Symlink("absent", filepath.Join(root, name)); err != nil {
			t.Skip(err)
		}
		index, problems := readSpec(t, root)
		assert.False(t, index.Unrelated, name)
		assert.ErrorContains(t, problems, name+":1:1: ")
	}
}

// otherToolFiles are ignored even beside artifacts.
var otherToolFiles = map[string]string{
	"spec/openapi.yaml":         "openapi: 3.1.0\ncomponents: {examples: {home: {value: {kind: page, slug: home, route: /}}}}",
	"spec/swagger.json":         `{"swagger": "2.0", "definitions": {"Post": {"properties": {"kind": {}, "slug": {}}}}}`,
	"spec/post.schema.json":     `{"$schema": "https://json-schema.org/draft/2020-12/schema", "properties": {"kind": {}, "slug": {}}}`,
	"spec/k8s.yaml":             "apiVersion: apps/v1\nkind: Deployment\n---\napiVersion: logging.example/v1\nkind: Flow\nmetadata: {labels: {slug: a}}",
	"spec/chart.yaml":           "{{- if .Values.slug }}\napiVersion: v1\nkind: Service\n{{- end }}",
	"spec/fixtures/pages.yml":   "home: {kind: page, slug: home, title: Home}\nsearch: {kind: feature, slug: search, name: Search, price: 3}",
	"spec/fixtures/post.json":   `[{"kind": "article", "slug": "hello"}, {"kind": "page", "slug": "home", "title": "Home"}]`,
	"spec/fixtures/users.yml":   "<% 2.times do |i| %>\nuser<%= i %>:\n  kind: page\n  slug: a\n<% end %>",
	"spec/fixtures/a.yml.erb":   "kind: page\nslug: <%= slug %>",
	"spec/models/page_spec.rb":  `{kind: "page", slug: "home"}`,
	"spec/README.md":            "# Example\n\n```yaml\n" + refundYAML + "```",
	"spec/notes.txt":            "An artifact looks like this.\n\n" + refundYAML,
	"spec/openapi.yaml.orig":    refundYAML,
	"spec/old.yaml~":            refundYAML,
	"spec/disabled.yaml":        "#kind: page\n#slug: home",
	"spec/disabled.cue":         "// " + refundJSON,
	"specs/001/api/openapi.yml": "openapi: 3.1.0\nexample: {kind: page, slug: home}",
}

func TestOtherToolsFilesAreIgnored(t *testing.T) {
	root := writeFiles(t, otherToolFiles)
	index, problems := readSpec(t, root)
	assert.True(t, index.Unrelated)
	assert.Empty(t, problems)

	require.NoError(t, os.WriteFile(filepath.Join(root, "spec", "r.yaml"), []byte(refundYAML), 0o666))
	index, problems = readSpec(t, root)
	assert.Empty(t, problems)
	assert.True(t, index.AllValid())
	assert.Len(t, index.Slugs, 1)
}

func TestUnrecognizedDataDoesNotMakeASpecification(t *testing.T) {
	for _, text := range []string{
		"kind: Deployment", "- {slug: books, name: Books}", "type: Feature\ngeometry: {type: Point}", "pages: [{slug: home, title: Home}]",
		"items: [{kind: page, slug: home, title: Home}]", "requirements: [flask, numpy]", "properties: {kind: {type: string}, slug: {type: string}}", "{{ .Broken",
	} {
		index, _ := readSpec(t, writeFiles(t, map[string]string{"spec/support/data.yml": text}))
		assert.True(t, index.Unrelated, text)
	}
}
