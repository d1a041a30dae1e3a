package schema_test

import (
	"encoding/json/v2"
	"maps"
	"slices"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/encoding/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/warrantproof/warrant/schema"
)

func newCatalog(t *testing.T) *schema.Catalog {
	t.Helper()
	c, problems := schema.NewCatalog(schema.Kind{Name: "risk", Source: `
		import "strings"
		// How bad it is.
		level!: int & >2
		state!: "open" | "closed"
		owner!: #Slug @ref(persona)
		title?: strings.MaxRunes(9)`})
	require.Empty(t, problems)
	return c
}

func TestEverySkeletonConforms(t *testing.T) {
	c := newCatalog(t)
	for _, kind := range c.Kinds() {
		for _, slug := range []string{"a", "true", "12", "é"} {
			text, err := c.Skeleton(kind, slug, nil)
			require.NoError(t, err)
			file := c.Parse("a.yaml", []byte(text))
			require.Empty(t, file.Problems, text)
			assert.Equal(t, slug, file.Artifacts[0].Slug)
		}
	}
}

func TestPrintedDefinitionsAreSelfContained(t *testing.T) {
	c := newCatalog(t)
	for _, name := range append(c.Kinds(), "", schema.ConfigName) {
		text, err := c.CUE(name)
		require.NoError(t, err)
		assert.NoError(t, cuecontext.New().CompileBytes(text).Validate(), "%s", text)
		assert.Contains(t, string(text), "// ")
	}
	_, err := c.CUE("flw")
	assert.ErrorContains(t, err, `did you mean "flow"?`)
}

func TestJSONSchemaValidatesFiles(t *testing.T) {
	ctx := cuecontext.New()
	for _, c := range []struct{ name, valid, invalid string }{
		{"", `[{"kind": "persona", "slug": "a", "name": "A"}]`, `{"kind": "persona", "slug": "a", "name": "A", "nme": "A"}`},
		{"", `{"kind": "risk", "slug": "a", "level": 3, "state": "open", "owner": "b"}`, `{"kind": "risk", "slug": "a"}`},
		{"flow", `{"kind": "flow", "slug": "a", "feature": "b", "steps": [{"number": 1, "text": "c"}]}`, `{"kind": "persona", "slug": "a", "name": "A"}`},
		{schema.ConfigName, `{"go": {"race": true}, "checks": {"a": {"command": ["b"]}}}`, `{"go": {"race": 1}}`},
	} {
		text, err := newCatalog(t).JSONSchema(c.name)
		require.NoError(t, err)
		syntax, err := jsonschema.Extract(ctx.CompileBytes(text), &jsonschema.Config{})
		require.NoError(t, err)
		validator := ctx.BuildFile(syntax)
		assert.NoError(t, validator.Unify(ctx.CompileString(c.valid)).Validate(cue.Concrete(true)), c.valid)
		assert.Error(t, validator.Unify(ctx.CompileString(c.invalid)).Validate(cue.Concrete(true)), c.invalid)
	}
}

// Built-in kinds are checked only against their shapes, for speed. The result must equal CUE's.
func TestVerdictsAgreeWithCUE(t *testing.T) {
	ctx, c := cuecontext.New(), new(schema.Catalog)
	values := []any{
		"", " ", "a", "a b", "a.b", "/x", "GET /x", ".", "./x", ".X", "./x.TestY", "decidability", "1m", "A=b", "tooling",
		1, 1.5, 2000000, true, []any{}, []any{"a"}, []any{""}, []any{"a", ""}, []any{".TestX"}, []any{1}, map[string]any{}, []any{map[string]any{}},
	}
	for kind, text := range map[string]string{
		"Persona":     `{"kind": "persona", "name": "a", "description": ""}`,
		"PainPoint":   `{"kind": "pain-point", "text": "a", "personas": ["a", "b"]}`,
		"UserGoal":    `{"kind": "user-goal", "text": "a", "persona": "a", "painPoints": ["a"]}`,
		"ProductGoal": `{"kind": "product-goal", "text": "a", "userGoals": ["a"]}`,
		"Feature":     `{"kind": "feature", "name": "a", "productGoals": ["a"], "capabilities": ["a"]}`,
		"Flow":        `{"kind": "flow", "feature": "a", "persona": "a", "steps": [{"number": 1, "text": "a", "page": "a", "command": "a"}]}`,
		"Demo":        `{"kind": "demo", "flow": "a", "screenshots": ["a"], "recordings": ["a"], "expect": "a"}`,
		"Page":        `{"kind": "page", "route": "/"}`,
		"Command":     `{"kind": "command", "main": ".", "path": "", "flags": ["a"]}`,
		"Capability":  `{"kind": "capability", "text": "a"}`,
		"Requirement": `{"kind": "requirement", "text": "a", "capability": "a", "code": [".A"], "tests": [".TestA"], "properties": [".FuzzA"]}`,
		"Aggregate":   `{"kind": "aggregate", "code": ".A", "commands": ["A"], "properties": [], "invariants": [{"slug": "a", "text": "a", "tests": [], "properties": []}]}`,
		"Claim": `{"kind": "claim", "what": "a", "why": "a", "prevents": "a", "justification": {"gap": "soundness", "explanation": "a"}, "code": ".A", "rule": "a",
			"check": {"command": ["a", ""], "dir": "a", "env": ["A"], "kind": "tooling", "timeout": "1s"}, "review": {"question": "a", "files": ["a"]}}`,
	} {
		source, err := c.CUE("")
		require.NoError(t, err)
		definition := ctx.CompileBytes(source).LookupPath(cue.MakePath(cue.Def(kind)))
		rapid.Check(t, func(t *rapid.T) {
			artifact := map[string]any{"slug": "s"}
			require.NoError(t, json.Unmarshal([]byte(text), &artifact))
			data, err := json.Marshal(mutateValue(t, artifact, values))
			require.NoError(t, err)
			verdict := definition.Unify(ctx.CompileBytes(data)).Validate(cue.Concrete(true))
			problems := c.Parse("a.json", data).Problems
			assert.Equal(t, verdict == nil, problems == nil, "%s\n%v\n%v", data, verdict, problems)
		})
	}
}

// mutateValue removes, adds or replaces one value somewhere below v.
func mutateValue(t *rapid.T, v any, values []any) any {
	switch v := v.(type) {
	case map[string]any:
		key := rapid.SampledFrom(slices.Sorted(maps.Keys(v))).Draw(t, "key")
		switch rapid.IntRange(0, 7).Draw(t, "change") {
		case 6:
			delete(v, key)
		case 7:
			v["other"] = 1
		default:
			v[key] = mutateValue(t, v[key], values)
		}
		return v
	case []any:
		if len(v) > 0 && rapid.Bool().Draw(t, "item") {
			i := rapid.IntRange(0, len(v)-1).Draw(t, "index")
			v[i] = mutateValue(t, v[i], values)
			return v
		}
	}
	return rapid.SampledFrom(values).Draw(t, "value")
}
