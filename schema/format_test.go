package schema_test

import (
	"encoding/json/v2"
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/schema"
)

func TestFormatPrintsEveryField(t *testing.T) {
	graph := loadGraph(t, map[string]string{"a.yaml": `
- {kind: requirement, slug: refund, text: The system shall refund., tests: [.TestRefund]}
- {kind: risk, slug: fire, level: 7919}
- {kind: claim, slug: exact, what: a, why: b, prevents: c, check: {command: [lint-prices]},
   justification: {gap: soundness, explanation: Rates vary.}, review: {question: Is it exact}}
- {kind: claim, slug: empty, what: a, why: b, prevents: c}`}, schema.Kind{Name: "risk", Source: "level!: int"})
	require.Empty(t, graph.Problems)
	requirement, err := schema.As[schema.Requirement](graph.Artifacts[0])
	require.NoError(t, err)
	custom, err := schema.As[risk](graph.Artifacts[1])
	require.NoError(t, err)
	claims, err := schema.Select[schema.Claim](graph.Artifacts)
	require.NoError(t, err)

	for _, c := range []struct {
		value    any
		expected []string
	}{
		{graph.Artifacts[0], []string{"requirement", "The system shall refund.", "spec/a.yaml:2:3"}},
		{requirement, []string{"The system shall refund.", ".TestRefund", "spec/a.yaml:2:3"}},
		{&custom, []string{"fire", "7919", "spec/a.yaml:3:3"}},
		{claims[0], []string{"lint-prices", "Rates vary.", "Is it exact"}},
		{claims[1], []string{"empty", "<nil>"}},
	} {
		for _, format := range []string{"%v", "%+v"} {
			text := fmt.Sprintf(format, c.value)
			for _, expected := range c.expected {
				assert.Contains(t, text, expected)
			}
			assert.NotContains(t, text, "0x", "a pointer is printed as an address")
		}
	}
	assert.Equal(t, "spec/a.yaml:2:3", fmt.Sprintf("%+v", requirement.Position))
}

// A promoted String, Format or Marshal method would replace the encoding of the whole artifact.
func TestArtifactsPromoteNoEncodingMethod(t *testing.T) {
	for _, artifact := range []any{&schema.Artifact{}, &schema.Header{}, &schema.Claim{}, &risk{}} {
		for method := range reflect.TypeOf(artifact).Methods() {
			assert.Contains(t, []string{"At", "Kind", "Observe"}, method.Name, "%T", artifact)
		}
	}
}

func TestArtifactRoundTripsThroughJSON(t *testing.T) {
	artifact := loadGraph(t, map[string]string{"a.yaml": "{kind: page, slug: home, route: /}"}).Artifacts[0]
	data, err := json.Marshal(artifact)
	require.NoError(t, err)
	assert.JSONEq(t, `{"kind": "page", "slug": "home", "data": {"kind": "page", "slug": "home", "route": "/"},
		"$source": {"file": "spec/a.yaml", "line": 1, "column": 1, "places": " slug=1:20 route=1:33"}}`, string(data))
	var decoded schema.Artifact
	require.NoError(t, json.Unmarshal(data, &decoded))
	assert.Equal(t, artifact, decoded)
}
