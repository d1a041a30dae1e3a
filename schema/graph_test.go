package schema_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/schema"
)

func loadGraph(t *testing.T, files map[string]string, kinds ...schema.Kind) *schema.Graph {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys["spec/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	graph, err := schema.Load(fsys, "spec", kinds...)
	require.NoError(t, err)
	return graph
}

func TestEveryFormatGivesTheSameFlow(t *testing.T) {
	for name, text := range map[string]string{
		"a.json": "{\"kind\": \"flow\", \"slug\": \"pay\",\n\"feature\": \"till\",\n\"steps\": [{\"number\": 1, \"text\": \"Zahlen \\u00e4\",\n\"page\": \"cart\"}]}",
		"a.YML":  "---\n{kind: flow, slug: pay, feature: till, persona: null,\n steps: [{number: 1, text: Zahlen ä,\n page: cart}]}\n---\n",
		"a.cue":  "_n: 1\n[{kind: \"flow\", slug: \"pay\", feature: \"till\"\nsteps: [{number: _n, text: \"Zahlen ä\"\npage: \"cart\"}]}]",
	} {
		graph := loadGraph(t, map[string]string{name: "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "_draft.json": "{", "notes.md": "x"})
		require.Empty(t, graph.Problems, name)
		flows, err := schema.Select[schema.Flow](graph.Artifacts)
		require.NoError(t, err)
		require.Len(t, flows, 1)
		assert.Equal(t, []schema.FlowStep{{Number: 1, Text: "Zahlen ä", Page: "cart"}}, flows[0].Steps, name)
		assert.Equal(t, 4, flows[0].At("steps.0.page").Line, name)
		assert.Equal(t, "spec/"+name, flows[0].At("steps.7.nothing").File)
		assert.Equal(t, []schema.Reference{
			{Path: "feature", To: "till", Kinds: []string{"feature"}},
			{Path: "steps.0.page", To: "cart", Kinds: []string{"page"}},
		}, graph.Referrers("cart")[0].References, name)
	}
}

func TestEveryErrorIsReportedInOneLoad(t *testing.T) {
	graph := loadGraph(t, map[string]string{
		"a.json": `{"kind": "persona",`,
		"b.yaml": "- {kind: persona, slug: a, name: 7, nme: x}\n- {kind: persna, slug: b}\n- {knid: persona}\n- 3\n- {kind: persona, slug: c, name: C}",
		"c.yaml": "kind: flow\nslug: f\nsteps: []",
		"d.yaml": "{kind: requirement, slug: 'a b', text: x, tests: [TestX]}",
		"e.yaml": "{kind: claim, slug: e, what: a, why: b, prevents: c, parts: [x], tests: [.TestX]}",
		"f.yaml": "kind: persona\nslug: g\nname: caf\xe9",
	})
	assert.Equal(t, `spec/a.json:1:19: invalid JSON: unexpected end of JSON input
spec/b.yaml:1:34: name must be a string, but is an integer; put it in quotes
spec/b.yaml:1:37: unknown field "nme"; did you mean "name"?
spec/b.yaml:2:10: unknown kind "persna"; did you mean "persona"?
spec/b.yaml:3:4: unknown field "knid"; did you mean "kind"?
spec/b.yaml:4:3: an artifact must be an object with a kind and a slug, but this is an integer
spec/c.yaml:1:1: the field "feature" is missing; add it
spec/c.yaml:3:8: steps must not be empty
spec/d.yaml:1:27: slug must be a name made of letters, digits, hyphens and underscores, such as cancel-booking
spec/d.yaml:1:51: tests.0 must be a test after its package, such as ./booking.TestCancel, or .TestCancel in the root package
spec/e.yaml:1:66: a claim has parts or evidence, never both; move tests to one of its parts
spec/f.yaml:3:10: the file is not UTF-8; save it as UTF-8`, graph.Problems.Error())

	broken, ok := graph.Lookup("a")
	assert.True(t, ok && broken.Invalid)
	personas, err := schema.Select[schema.Persona](graph.Artifacts)
	require.NoError(t, err)
	require.Len(t, personas, 1)
	assert.Equal(t, "C", personas[0].Name)
}

type risk struct {
	schema.Header
	Level int `json:"level"`
}

func (risk) Kind() string { return "risk" }

type untaggedBudget struct {
	schema.Header
	MaxBytes int
	Timeout  time.Duration
}

func (untaggedBudget) Kind() string { return "budget" }

func TestAsDecodesUntaggedFields(t *testing.T) {
	budget, err := schema.As[untaggedBudget](schema.Artifact{Kind: "budget", Data: []byte(`{"maxBytes": 7, "timeout": 1000}`)})
	require.NoError(t, err)
	assert.Equal(t, untaggedBudget{MaxBytes: 7, Timeout: time.Microsecond}, budget)
}

func TestCustomKinds(t *testing.T) {
	for name, definition := range map[string]string{
		"risk.kind.cue": `import "strings"
			title!: #Text & strings.MaxRunes(5)
			level: *2 | int & <=3
			owner?: #Slug @ref(persona)
			actions?: [...#Action]
			#Action: {by?: [...string] @ref(persona, "user-goal"), then?: [...#Action]}`,
		"risk.kind.json": `{"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object",
			"required": ["title"], "additionalProperties": false,
			"properties": {"title": {"type": "string", "maxLength": 5}, "level": {"type": "integer", "maximum": 3},
				"owner": {"type": "string", "@ref": "persona"}, "actions": {"type": "array", "items": {"$ref": "#/$defs/action"}}},
			"$defs": {"action": {"type": "object", "properties": {"by": {"type": "array", "items": {"type": "string", "@ref": ["persona", "user-goal"]}}}}}}`,
	} {
		graph := loadGraph(t, map[string]string{name: definition, "a.yaml": `
- {kind: risk, slug: fire, title: Fire, level: 2, owner: ann, actions: [{by: [bob]}]}
- {kind: risk, slug: b, title: Flooding}
- {kind: risk, slug: c, titel: x}
- {kind: risk, slug: d, title: x, level: 4}`})
		require.Len(t, graph.Problems, 3, "%s\n%v", name, graph.Problems)
		assert.Contains(t, graph.Problems[0].String(), "spec/a.yaml:3:32: title: invalid value")
		assert.Contains(t, graph.Problems[1].String(), `did you mean "title"?`)
		assert.Contains(t, graph.Problems[2].String(), "spec/a.yaml:5:42: level")
		assert.ElementsMatch(t, []schema.Reference{
			{Path: "owner", To: "ann", Kinds: []string{"persona"}},
			{Path: "actions.0.by.0", To: "bob", Kinds: []string{"persona", "user-goal"}},
		}, graph.Artifacts[0].References, name)
		risks, err := schema.Select[risk](graph.Artifacts)
		require.NoError(t, err)
		assert.Equal(t, 2, risks[0].Level)
	}
}

func TestCustomKindsKeepConditionsAndDefaults(t *testing.T) {
	kind := schema.Kind{Name: "risk", Source: "level: *2 | int\nowner?: string @ref(persona)\nif level > 2 {owner!: _}"}
	graph := loadGraph(t, map[string]string{"a.yaml": "- {kind: risk, slug: a}\n- {kind: risk, slug: b, level: 3}"}, kind)
	assert.EqualError(t, graph.Problems, `spec/a.yaml:2:3: the field "owner" is missing; add it`)
	assert.JSONEq(t, `{"kind": "risk", "slug": "a", "level": 2}`, string(graph.Artifacts[0].Data))
}

func TestCustomKindsSuggestChoices(t *testing.T) {
	kind := schema.Kind{Name: "risk", Source: `level: *"low" | "high", area: *"any" | string`}
	graph := loadGraph(t, map[string]string{"a.yaml": "{kind: risk, slug: a, level: hgih, area: attic}"}, kind)
	assert.EqualError(t, graph.Problems, `spec/a.yaml:1:30: level must be one of low, high, but is "hgih"; did you mean "high"?`)
}

func TestFieldsThatOnlyAConditionOrPatternAllows(t *testing.T) {
	for _, source := range []string{
		"level!: int\nif level > 2 {plan!: string}",
		"level!: int\n[=~\"^pl\"]: string",
		"level!: int\n{plan!: string} | {accepted!: true}",
	} {
		graph := loadGraph(t, map[string]string{"a.yaml": "- {kind: risk, slug: a, level: 3, plan: x}\n- {kind: risk, slug: b, level: 3, plan: x, other: 1}"},
			schema.Kind{Name: "risk", Source: source})
		require.NotEmpty(t, graph.Problems, source)
		for _, problem := range graph.Problems {
			assert.Equal(t, 2, problem.Line, "%s\n%s", source, problem)
		}
	}
}

func TestInvalidKinds(t *testing.T) {
	for _, c := range []struct{ file, source, expected string }{
		{"risk.kind.cue", "a: {", "spec/risk.kind.cue:1:5: invalid CUE"},
		{"risk.kind.cue", "a?: #Txt", `reference "#Txt" not found`},
		{"risk.kind.cue", "a?: string @ref(persna)", `did you mean "persona"?`},
		{"risk.kind.cue", "b?: string @ref(page)\na?: {x!: string @ref(flow)} | {y!: int}", "cannot be followed"},
		{"risk.kind.cue", "#R: {r?: string @ref(page)}\nb?: #R & {}\nc?: #R & {}\na?: {x!: string @ref(flow)} | {y!: int}", "cannot be followed"},
		{"flow.kind.cue", "a?: string", "already defined"},
		{"Risk.kind.cue", "a?: string", "lower-case"},
		{"risk.kind.json", `{"type": "objet"}`, "invalid JSON Schema"},
		{"risk.kind.json", `{"$dynamicRef": "#x"}`, "invalid JSON Schema"},
	} {
		assert.ErrorContains(t, loadGraph(t, map[string]string{c.file: c.source}).Problems, c.expected, c.source)
	}
}

func TestReferencesAreFoundAtEveryDepth(t *testing.T) {
	for name, definition := range map[string]string{
		"tree.kind.cue": "#Node\n#Node: {by?: string @ref(persona), left?: #Node, right?: #Node}",
		"tree.kind.json": `{"properties": {"by": {"$ref": "#/$defs/who"}, "left": {"$ref": "#"}, "right": {"$ref": "#"}},
			"$defs": {"who": {"type": "string", "@ref": "persona"}}}`,
	} {
		files := fstest.MapFS{"spec/" + name: {Data: []byte(definition)}}
		graph := loadGraph(t, map[string]string{name: definition, "a.yaml": "{kind: tree, slug: a, left: {right: {left: {by: ann}}}}"})
		require.Empty(t, graph.Problems, name)
		assert.Equal(t, []schema.Reference{{Path: "left.right.left.by", To: "ann", Kinds: []string{"persona"}}}, graph.Artifacts[0].References, name)

		catalog, err := schema.LoadCatalog(files, "spec")
		require.NoError(t, err)
		assert.Contains(t, catalog.Fields("tree"), []string{"left", "by"})
		_, err = catalog.JSONSchema("")
		assert.NoError(t, err, name)
		_, err = catalog.CUE("tree")
		assert.NoError(t, err, name)
	}
}

func TestSharedDefinitionsDoNotMultiplyFields(t *testing.T) {
	source := "name?: string\nx?: #A6\n#A0: string\n"
	for i := 1; i <= 6; i++ {
		source += fmt.Sprintf("#A%d: {id?: string, a?: #A%d, b?: #A%[2]d, c?: #A%[2]d, d?: #A%[2]d, e?: #A%[2]d, f?: #A%[2]d}\n", i, i-1)
	}
	catalog, problems := schema.NewCatalog(schema.Kind{Name: "wide", Source: source})
	require.Empty(t, problems)
	fields := catalog.Fields("wide")
	require.Less(t, len(fields), 10_000)
	assert.Subset(t, fields, [][]string{{"name"}, {"x", "f", "f", "id"}})
}
