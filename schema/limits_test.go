package schema_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// formatLines formats n lines. The arguments of format are the line number and its predecessor.
func formatLines(n int, format string) string {
	var b strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&b, "%.0[3]s"+format+"\n", i, i-1, "")
	}
	return b.String()
}

// formatSlowCUE returns definitions that take minutes to evaluate, and little memory.
func formatSlowCUE() string {
	return "#a0: {x?: int}\n" + formatLines(600, "#a%[1]d: {#a%[2]d, f%[2]d?: int}")
}

// formatLargeCUE returns hidden fields, of which _s40 is 2^40 times as long as the expression seed.
func formatLargeCUE(seed string) string {
	return "_s0: " + seed + "\n" + formatLines(40, "_s%[1]d: _s%[2]d + _s%[2]d")
}

func TestCPULimitIsReportedAndNotReplayed(t *testing.T) {
	t.Parallel()
	f := newLookupFixture(t)
	f.writeFile("a.yaml", "{kind: persona, slug: a, name: A}")
	f.writeFile("b.cue", `kind: "persona", slug: "b", name: "B"`+"\n"+formatSlowCUE())
	var problems schema.Problems
	query := proof.Rule{ID: "query", Kind: proof.Schema}.Func(func(_ context.Context, p *proof.Pass) (err error) {
		problems, err = schema.NewFolder(".").Problems(p)
		return err
	})
	_, err := proof.Evaluate(t.Context(), proof.Claim{ID: "c", What: "w", Why: "y", Prevents: "p"}.By(query), proof.Options{Root: f.root, Memo: f.memo})
	require.NoError(t, err)
	assert.EqualError(t, problems, "b.cue:1:1: evaluating this file exceeded the limit of 5s of CPU time; simplify the definitions, or split the file")

	_, startedIDs := f.evaluateLookup()
	assert.Contains(t, startedIDs, "spec.parse b.cue")
	assert.NotContains(t, startedIDs, "spec.parse a.yaml")
}

// Which limit is reached first depends on the machine.
func TestLimitsCoverEveryEvaluation(t *testing.T) {
	t.Parallel()
	graph := loadGraph(t, map[string]string{
		"a.cue":          formatLargeCUE(`"x"`) + "a: _s40",
		"risk.kind.cue":  formatLargeCUE(`"x"`),
		"token.kind.cue": "text!: string\n" + formatLargeCUE("text"),
		"b.yaml":         "{kind: token, slug: b, text: x}",
		"c.cue":          `kind: "persona", slug: "c", name: slug + "!"`,
	})
	require.Len(t, graph.Problems, 3)
	assert.ErrorContains(t, graph.Problems, "spec/risk.kind.cue:1:1: compiling this kind exceeded the limit of ")
	assert.ErrorContains(t, graph.Problems, "spec/a.cue:1:1: evaluating this file exceeded the limit of ")
	assert.ErrorContains(t, graph.Problems, "spec/b.yaml:1:1: checking this file against its custom kinds exceeded the limit of ")
	require.Len(t, graph.Artifacts, 1)
	assert.JSONEq(t, `{"kind": "persona", "slug": "c", "name": "c!"}`, string(graph.Artifacts[0].Data))

	_, err := schema.ParseConfig("warrant.cue", []byte(formatLargeCUE(`"x"`)+"project: _s40"))
	assert.ErrorContains(t, err, "warrant.cue:1:1: evaluating this file exceeded the limit of ")
}

func TestCancellationStopsEvaluation(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err := schema.ParseConfigContext(ctx, "warrant.cue", []byte(formatSlowCUE()))
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestComputedArtifactsAreRead(t *testing.T) {
	rows := "_rows: [\n" + formatLines(2000, `{slug: "r%[1]d", text: "When order %[1]d arrives, the system shall sum it."},`) + "]\n"
	for _, text := range []string{
		"import \"list\"\n" + `[for i in list.Range(0, 2000, 1) {kind: "page", slug: "p\(i)", route: "/\(i)"}]`,
		rows + "#R: {kind: *\"requirement\" | \"claim\", slug: string, description: slug, ...}\n[for r in _rows {#R & r}]",
		rows + `_by: {for r in _rows {(r.slug): r}}` + "\n" + `[for k, _ in _by {_by[k], kind: "capability"}]`,
	} {
		file := new(schema.Catalog).Parse("a.cue", []byte(text))
		assert.Empty(t, file.Problems)
		assert.Len(t, file.Artifacts, 2000)
	}
}

func TestLargeConfigurationIsRead(t *testing.T) {
	text := "exempt:\n" + formatLines(1000, "  c%[1]d: "+strings.Repeat("x", 200))
	config, err := schema.ParseConfig("warrant.yaml", []byte(text))
	require.NoError(t, err)
	assert.Len(t, config.Exempt, 1000)

	_, err = schema.ParseConfig("warrant.yaml", []byte(text+"exemt: {}"))
	assert.ErrorContains(t, err, `warrant.yaml:1002:1: unknown setting "exemt"`)
}

func TestEvaluationErrorsHavePositions(t *testing.T) {
	assert.ErrorContains(t, new(schema.Catalog).Parse("a.cue", []byte("\nkind: 1 & 2")).Problems, "a.cue:2:7: invalid CUE: kind: conflicting values")
}

func TestCompiledKindsAreReplayed(t *testing.T) {
	f := newLookupFixture(t)
	f.writeFile("risk.kind.cue", "level!: int")
	f.writeFile("b.yaml", "{kind: risk, slug: b, level: 1}")
	status, startedIDs := f.evaluateLookup()
	assert.Equal(t, proof.Holds, status)
	assert.Contains(t, startedIDs, "spec.catalog")

	f.writeFile("b.yaml", "{kind: risk, slug: b, level: high}")
	status, startedIDs = f.evaluateLookup()
	assert.Equal(t, proof.Fails, status)
	assert.NotContains(t, startedIDs, "spec.catalog")
}
