package rules_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/warrantproof/warrant/evidence/rules"
	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

const validSpec = `
- {kind: persona, slug: guest, name: Guest}
- {kind: feature, slug: pay, name: Paying}
- kind: flow
  slug: checkout
  feature: pay
  persona: guest
  steps: [{number: 1, text: Open it.}, {number: 2, text: Press the button to pay.}]
`

func runProgram(t *testing.T, program rules.Program, files map[string]string) *proof.Evidence {
	t.Helper()
	root := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(root, "spec"), 0o777))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(root, "spec", name), []byte(text), 0o666))
	}
	claim := proof.Claim{ID: "c", What: "w", Why: "y", Prevents: "p"}
	result, err := proof.Evaluate(t.Context(), claim.By(program.Over(schema.NewFolder("spec"))), proof.Options{Root: root})
	require.NoError(t, err)
	return result.Root.Evidence[0]
}

func newCustomProgram(source string) rules.Program {
	return rules.Program{ID: "custom", Source: source, At: schema.Position{File: "spec/custom.mg", Line: 1, Column: 1}}
}

func formatShortfall(e *proof.Evidence) string {
	var text strings.Builder
	for _, o := range e.Shortfall() {
		fmt.Fprintf(&text, "%s:%d:%d: %s\n%s\n%s", o.File, o.Line, o.Column, o.Detail, o.Remedy, o.Skeleton)
	}
	return text.String()
}

func TestBuiltinRules(t *testing.T) {
	claim := "{kind: claim, what: a, why: b, prevents: c, "
	for _, c := range []struct {
		program           rules.Program
		invalid, expected string
	}{
		{rules.References(), "{kind: user-goal, slug: g, text: x, persona: gest}", `spec/b.yaml:1:46: user-goal g refers to the persona gest, which does not exist
← reference("g", "persona", "gest", _)
← not resolves("g", "persona", "gest")
did you mean "guest"? If not, create the persona gest in spec/gest.yaml
kind: persona
slug: gest
`},
		{rules.References(), "{kind: user-goal, slug: g, text: x, persona: pay}", "but the kind of pay is feature"},
		{rules.UniqueSlugs(), "{kind: capability, slug: pay, text: x}", "spec/b.yaml:1:26: pay is the slug of 2 artifacts: feature in spec/a.yaml, capability in spec/b.yaml"},
		{rules.UniqueSlugs(), "{kind: aggregate, slug: b, code: .B, commands: [], invariants: [{slug: pay, text: x}]}", "invariant in spec/b.yaml"},
		{rules.Orphans(), "{kind: pain-point, slug: slow, text: x, personas: [guest]}", "persona: guest\npainPoints: [slow]\n"},
		{rules.Flows(), "{kind: feature, slug: a, name: x}", "create the flow a-flow in spec/a-flow.yaml"},
		{rules.Steps(), "{kind: flow, slug: f, feature: pay, steps: [{number: 2, text: x}]}", "spec/b.yaml:1:54: flow f has the number 2 on step 1"},
		{rules.DemoFiles(), "{kind: demo, slug: d, flow: checkout, screenshots: [spec/a.yaml], recordings: [a.yaml]}", `did you mean "spec/a.yaml"?`},
		{rules.DemoFiles(), "{kind: demo, slug: d, flow: checkout, screenshots: [spec]}", "no such file"},
		{rules.ClaimParts(), claim + "slug: a, parts: [a]}", "claim a is a part of itself"},
		{rules.ClaimParts(), claim + "slug: a, parts: [c]}\n---\n" + claim + "slug: b, parts: [c]}", "c is a part of more than one claim"},
		{rules.Capabilities(), "{kind: capability, slug: b, text: x}", "capability b has no requirement"},
	} {
		passing := runProgram(t, c.program, map[string]string{"a.yaml": validSpec})
		assert.Equal(t, proof.Holds, passing.Status, "%s: %s", c.program.ID, formatShortfall(passing))
		failing := runProgram(t, c.program, map[string]string{"a.yaml": validSpec, "b.yaml": c.invalid})
		assert.Equal(t, proof.Fails, failing.Status, c.program.ID)
		assert.Contains(t, formatShortfall(failing), c.expected)
		assert.Equal(t, proof.Open, runProgram(t, c.program, map[string]string{"a.yaml": validSpec, "b.yaml": "{"}).Status, c.program.ID)
	}
}

func TestViolationsShowTheirDerivation(t *testing.T) {
	e := runProgram(t, newCustomProgram(`
		length(Flow, N) :- flow.steps.text(Flow, Position, Text) |> do fn:group_by(Flow), let N = fn:count().
		violation(Flow, "has", N, "steps") :- length(Flow, N), N > 1, !flow.description(Flow, _).
		violation(Risk, "is high") :- risk.open(Risk, /true), risk.scores(Risk, "cost", N), :list:member(N, [4, 5]).`),
		map[string]string{
			"a.yaml": validSpec, "risk.kind.cue": "open!: bool\nscores!: [string]: int",
			"b.yaml": "{kind: risk, slug: fire, open: true, scores: {cost: 5}}",
		})
	assert.Equal(t, `spec/a.yaml:5:9: flow checkout has 2 steps
← length("checkout", 2)
  ← flow.steps.text("checkout", 1, "Open it.")
  ← flow.steps.text("checkout", 2, "…")
← 2 > 1
← not flow.description("checkout", _)
change checkout so that the rule in spec/custom.mg is met
spec/b.yaml:1:20: risk fire is high
← risk.open("fire", /true)
← risk.scores("fire", "cost", 5)
← :list:member(5, [4, 5])
change fire so that the rule in spec/custom.mg is met
`, formatShortfall(e))
}

func TestNumbersKeepTheirPrecision(t *testing.T) {
	e := runProgram(t, newCustomProgram(`violation(Risk, N) :- risk.costs(Risk, N).`), map[string]string{
		"risk.kind.cue": "costs!: [...number]",
		"a.json":        `{"kind": "risk", "slug": "fire", "costs": [9007199254740993, 1.5]}`,
	})
	assert.Contains(t, formatShortfall(e), `← risk.costs("fire", 9007199254740993)`)
	assert.Contains(t, formatShortfall(e), `← risk.costs("fire", 1.5)`)
}

func TestInvalidProgramsFail(t *testing.T) {
	for source, expected := range map[string]string{
		"# flow.persna(\nviolation(F) :- flow(F),\n  !flow.persna(F, _).":         `spec/custom.mg:3:4: unknown predicate flow.persna; did you mean "flow.persona"?`,
		`violation(F) :- flow(F, _).`:                                             "flow has 1 arguments, not 2",
		`violation(F) :- artifact(F, "flwo").`:                                    `did you mean "flow"?`,
		`violation(F) :- flow.persona(F, /guest).`:                                `write "guest"`,
		`bad(F) :- flow(F).`:                                                      "could never fail",
		``:                                                                        "could never fail",
		`violation(F) :- demo(F). violaton(F) :- flow(F).`:                        `did you mean "violation"?`,
		`flow("x"). violation(F) :- flow(F).`:                                     "cannot add to it",
		"\nviolation(F) :- flow(F)":                                               "spec/custom.mg:2:24: invalid Datalog",
		`violation(F) :- !flow(F).`:                                               "variable F",
		`violation(F) :- file_exists(F).`:                                         "bind its path first",
		`a(F) :- flow(F), !a(F). violation(F) :- a(F).`:                           "stratif",
		`violation(F) :- flow(F), :nothing(F).`:                                   ":nothing",
		`violation(F) :- flow(F), F > 1.`:                                         "not a number",
		`violation(T) :- T = fn:time:now().`:                                      "fn:time:now is not available",
		`s("a"). s(Y) :- s(X), Y = fn:string:concat(X, X). violation(X) :- s(X).`: "not available",
		`Decl a(X) descr [deferred()]. violation(X) :- a(X).`:                     "not supported",
		strings.Repeat("[", 1000):                                                 "nested more than",
	} {
		e := runProgram(t, newCustomProgram(source), map[string]string{"a.yaml": validSpec})
		assert.Equal(t, proof.Fails, e.Status, source)
		assert.Contains(t, formatShortfall(e), expected)
	}
}

func TestNonterminatingRulesAreOpen(t *testing.T) {
	counting := newCustomProgram(`n(0). n(Y) :- n(X), Y = fn:plus(X, 1). violation(X) :- n(X), X < 0.`)
	counting.MaxFacts = 1000
	e := runProgram(t, counting, nil)
	assert.Equal(t, proof.Open, e.Status)
	assert.Contains(t, e.Error, "after deriving 1000 facts")

	counting.MaxFacts, counting.Timeout = 1<<40, 20*time.Millisecond
	e = runProgram(t, counting, nil)
	assert.Equal(t, proof.Open, e.Status)
	assert.Contains(t, e.Error, "stopped after 20ms")
}

func TestOnCycleAgreesWithTheClosure(t *testing.T) {
	program := newCustomProgram(`
		reaches(A, B) :- refers(A, B).
		reaches(A, C) :- reaches(A, B), refers(B, C).
		violation(A, "is missed") :- reaches(A, A), !on_cycle(A).
		violation(A, "is wrongly listed") :- on_cycle(A), !reaches(A, A).`)
	rapid.Check(t, func(r *rapid.T) {
		var text string
		for i, parts := range rapid.SliceOfN(rapid.SliceOfN(rapid.StringMatching(`c[0-6]`), 0, 2), 1, 7).Draw(r, "parts") {
			text += fmt.Sprintf("- {kind: claim, slug: c%d, what: a, why: b, prevents: c, parts: [%s]}\n", i, strings.Join(parts, ","))
		}
		e := runProgram(t, program, map[string]string{"a.yaml": text})
		assert.Equal(r, proof.Holds, e.Status, formatShortfall(e))
	})
}

func TestAnEditRecomputesOnlyWhatReadIt(t *testing.T) {
	root, _ := writeSpec(t, 20)
	m := &memo.Local{Dir: t.TempDir()}
	requireSpecHolds(t, root, m)
	assert.Empty(t, requireSpecHolds(t, root, m).Stats.Misses)

	flow := filepath.Join(root, "spec", "6.json")
	text, err := os.ReadFile(flow)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(flow, []byte(strings.Replace(string(text), "Confirm.", "Say yes.", 1)), 0o666))
	var parsed, recomputed []string
	for _, miss := range requireSpecHolds(t, root, m).Stats.Misses {
		if file, ok := strings.CutPrefix(miss.ID, "spec.parse "); ok {
			parsed = append(parsed, file)
		} else if !miss.Step {
			recomputed = append(recomputed, miss.ID)
		}
	}
	assert.Equal(t, []string{"spec/6.json"}, parsed)
	assert.ElementsMatch(t, []string{"rules.flows", "rules.steps"}, recomputed)
}

func TestAnEditRecomputesOneGroupOfFiles(t *testing.T) {
	root, files := writeSpec(t, 500)
	m := &memo.Local{Dir: t.TempDir()}
	requireSpecHolds(t, root, m)
	edit := func(file, old, replacement string) (ran []string) {
		text, err := os.ReadFile(filepath.Join(root, file))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(root, file), []byte(strings.Replace(string(text), old, replacement, 1)), 0o666))
		for _, miss := range requireSpecHolds(t, root, m).Stats.Misses {
			id, _, _ := strings.Cut(miss.ID, " from ")
			ran = append(ran, id)
		}
		return ran
	}
	assert.ElementsMatch(t, []string{"spec.parse spec/247.json", "spec.summary", "spec.kind requirement", "conformance.ears"},
		edit(files[247], "refund", "pay"))
	assert.Subset(t, edit(files[247], `"c24"`, `"c3"`), []string{"spec.links", "rules.references", "rules.capabilities"})
}

func TestEditingOneOfManyRequirementsStartsFewTasks(t *testing.T) {
	root, _ := writeSpec(t, 10)
	writeRequirement := func(index int, response string) {
		text := fmt.Sprintf("{kind: requirement, slug: r%d, capability: c0, text: The system shall %s.}", index, response)
		require.NoError(t, os.WriteFile(filepath.Join(root, "spec", fmt.Sprintf("r%d.yaml", index)), []byte(text), 0o666))
	}
	for i := range 2000 {
		writeRequirement(i, "refund")
	}
	var startedIDs []string
	opts := proof.Options{Root: root, Memo: &memo.Local{Dir: t.TempDir()}, OnEvent: func(event proof.Event) {
		if event.Kind == proof.Started {
			id, _, _ := strings.Cut(event.ID, " from ")
			startedIDs = append(startedIDs, id)
		}
	}}
	claim := proof.Claim{ID: "c", What: "w", Why: "y", Prevents: "p"}.By(newBuiltinEvidence(schema.NewFolder("spec"))...)
	for _, response := range []string{"refund", "pay"} {
		writeRequirement(1000, response)
		startedIDs = nil
		result, err := proof.Evaluate(t.Context(), claim, opts)
		require.NoError(t, err)
		require.Equal(t, proof.Holds, result.Root.Status)
	}
	assert.ElementsMatch(t, []string{"spec.parse spec/r1000.yaml", "spec.summary", "spec.kind requirement", "conformance.ears"}, startedIDs)
}
