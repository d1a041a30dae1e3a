package project_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// A specRepo is a module with one passing test, which a test edits and evaluates.
type specRepo struct {
	*testing.T
	*project.Project
}

func newSpecRepo(t *testing.T, opts project.Options) specRepo {
	t.Parallel()
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "go.mod"), []byte("module example.com/m\n\ngo 1.27\n"), 0o666))
	require.NoError(t, os.WriteFile(filepath.Join(root, "warrant.cue"), nil, 0o666))
	opts.Home = t.TempDir()
	p, err := project.Open(root, opts)
	require.NoError(t, err)
	r := specRepo{t, p}
	r.writeTests("m_test.go", "func TestOK(t *testing.T) {"+assertion+"}")
	return r
}

const assertion = `if t.Name() == "" { t.Fatal("no name") }`

func (r specRepo) write(name, text string) {
	file := filepath.Join(r.Root(), name)
	require.NoError(r, os.MkdirAll(filepath.Dir(file), 0o777))
	require.NoError(r, os.WriteFile(file, []byte(text), 0o666))
}

func (r specRepo) writeTests(name, code string) {
	r.write(name, "package m\n\nimport \"testing\"\n\n"+code)
}

func (r specRepo) evaluate() *proof.Result {
	result, err := r.Evaluate(r.Context(), project.Request{})
	require.NoError(r, err)
	return result
}

// assertStatuses checks the statuses of claims, given as "id ✓".
func (r specRepo) assertStatuses(result *proof.Result, claims ...string) {
	r.Helper()
	for _, expected := range claims {
		id, _, _ := strings.Cut(expected, " ")
		if n := result.Root.Find(id); assert.NotNil(r, n, id) {
			assert.Equal(r, expected, id+" "+n.Status.Mark(), "%+v", n.Obligations())
		}
	}
}

func formatRequirements(fields map[string]string) (text string) {
	for slug, more := range fields {
		text += fmt.Sprintf("- {kind: requirement, slug: %s, text: The system shall work., %s}\n", slug, more)
	}
	return text
}

func TestRequirementsDependOnAllTheirTests(t *testing.T) {
	r := newSpecRepo(t, project.Options{})
	r.writeTests("a.b/b_test.go", `
		func bind(t *testing.T, slug string) { t.Attr("warrant", slug) }
		func TestFails(t *testing.T)   { bind(t, "bound-fails"); t.Error("no") }
		func TestSkips(t *testing.T)   { bind(t, "bound-skips"); t.Skip() }
		func TestNothing(t *testing.T) { bind(t, "bound-idle") }
		func TestTypo(t *testing.T)    { bind(t, "subtets"); `+assertion+` }
		func TestTable(t *testing.T)   { t.Run("one case", func(t *testing.T) { bind(t, "bound"); `+assertion+` }) }`)
	r.writeTests("broken/b_test.go", `func TestHidden(t *testing.T) { t.Attr("warrant", "unseen"); nowhere() }`)
	r.write("spec/a.yaml", formatRequirements(map[string]string{
		"subtest": "tests: [./a.b.TestTable/one case]", "bound": "", "bound-fails": "tests: [.TestOK]", "bound-skips": "tests: [.TestOK]",
		"bound-idle": "", "named-idle": "tests: [./a.b.TestNothing]", "missing": "tests: [.TestOK, .TestGone]", "unseen": "tests: [.TestOK]",
		"no-package": "tests: [.TestOK, ./a.c.TestTable]", "no-property": "properties: [.TestOK]", "no-symbol": "tests: [.TestOK], code: .Gone",
	}))
	result := r.evaluate()
	r.assertStatuses(result, "subtest.is_met ✓", "bound.is_met ✓", "bound-fails.is_met ✗", "bound-skips.is_met ?", "bound-idle.is_met ?",
		"named-idle.is_met ?", "missing.is_met ?", "unseen.is_met ?", "no-package.is_met ?", "no-property.is_met ?", "no-symbol.is_met ✗",
		"bindings.resolve ✗")
	assert.Contains(t, fmt.Sprint(result.Obligations()), `did you mean "./a.b.TestTable"?`)
	assert.Contains(t, fmt.Sprint(result.Obligations()), `a.b/b_test.go 10 0 TestTypo names "subtets", which is no requirement, invariant or claim; did you mean "subtest"?`)
}

func TestABrokenFileKeepsRequirementsOpen(t *testing.T) {
	r := newSpecRepo(t, project.Options{})
	r.write("spec/a.yaml", formatRequirements(map[string]string{"a": "tests: [.TestOK]"}))
	for _, text := range []string{formatRequirements(map[string]string{"b": "test: [.TestOK]"}), "kind: [requirement"} {
		r.write("spec/b.yaml", text)
		r.assertStatuses(r.evaluate(), "spec.conforms_to_schema ✗", "a.is_met ✓", "requirements.are_met ?", "requirements.are_complete ?")
	}
}

func TestEditingAnArtifactRunsNoTest(t *testing.T) {
	r := newSpecRepo(t, project.Options{})
	requirement := formatRequirements(map[string]string{"a": "tests: [.TestOK]"})
	r.write("spec/a.yaml", requirement)
	r.write("spec/b.yaml", formatRequirements(map[string]string{"b": "tests: [.TestOK]"}))
	if len(r.evaluate().Stats.Untraced) > 0 {
		t.Skip("an untraced test is taken to read every file")
	}
	r.write("spec/a.yaml", strings.Replace(requirement, "work", "run", 1))
	var misses []string
	for _, miss := range r.evaluate().Stats.Misses {
		misses = append(misses, miss.ID)
	}
	assert.ElementsMatch(t, []string{
		"spec.parse spec/a.yaml", "spec.summary from spec/a.yaml", "spec.kind requirement from spec/a.yaml", "conformance.ears",
	}, misses)
}

func TestUsersClaims(t *testing.T) {
	r := newSpecRepo(t, project.Options{Kinds: []schema.Kind{{Name: "risk", Source: "level!: int"}}})
	const head, because = "- {kind: claim, what: a, why: b, prevents: c, ", "justification: {gap: soundness, explanation: It hangs on input.}"
	r.write("spec/risks.yaml", "{kind: risk, slug: fire, level: 3}")
	r.write("spec/own rules/low.mg", "\ufeff# What: Risks are low.\r\nviolation(R, \"is high\") :- risk.level(R, N), N > 2.\r\n")
	r.write("spec/claims.yaml", strings.Join([]string{
		head + "slug: whole, parts: [tested, derived, checked]}",
		head + "slug: tested, tests: [.TestOK], " + because + "}",
		head + "slug: derived, rule: 'violation(R) :- risk.level(R, 9).'}",
		head + "slug: checked, check: {command: [go, version], kind: tooling}}",
		head + "slug: asked, review: {question: Is it good}, " + because + "}",
		head + "slug: bare}",
		head + "slug: loop, parts: [loop]}",
		head + "slug: second, parts: [tested]}",
	}, "\n"))
	result := r.evaluate()
	r.assertStatuses(result, "whole.holds ✓", "asked.holds ?", "bare.holds ?", "loop.holds ?", "second.holds ?", "own-rules/low.is_obeyed ✗", "spec.is_well_structured ✗")
	assert.Equal(t, "S,R", result.Root.Find("whole.holds").Tags.String())
	assert.Equal(t, "Risks are low.", result.Root.Find("own-rules/low.is_obeyed").What)

	r.write("spec/claims.yaml", head+"slug: a, tests: [.TestOK]}\n"+head+"slug: b, tests: [.TestOK], justification: {gap: soundness, explanation: Easier to test.}}")
	_, err := r.Evaluate(t.Context(), project.Request{})
	assert.ErrorContains(t, err, "spec/claims.yaml:1:3: claim a.holds rests on [R] evidence, and needs a justification")
	assert.ErrorContains(t, err, "is no justification")
}

func TestADirectoryOfUnrelatedFilesIsIgnored(t *testing.T) {
	r := newSpecRepo(t, project.Options{})
	r.write("spec/openapi.yaml", "openapi: 3.0.0")
	r.write("spec/deploy.yaml", "kind: Deployment")
	r.write("spec/template.json", "{{ .Broken }}")
	assert.Nil(t, r.evaluate().Root.Find("spec.is_cohesive"))

	r.write("spec/a.json", `{"kind": "persona", "slug": "a",}`)
	r.assertStatuses(r.evaluate(), "spec.conforms_to_schema ✗")

	r.write("warrant.cue", `spec: "./spce/"`)
	r.assertStatuses(r.evaluate(), "spec.conforms_to_schema ?")
}

// The test does only what the first obligation summary, in its own words, until none is left.
func TestFollowingTheObligationsReachesGreen(t *testing.T) {
	r := newSpecRepo(t, project.Options{})
	r.write("spec/a.yaml", `- {kind: persona, slug: owner, nme: Owner}
- {kind: persona, slug: guest, name: Guest}
- {kind: pain-point, slug: queues, text: Waiting., personas: [gest]}
- {kind: user-goal, slug: relax, text: Relax., persona: visitor}
- {kind: feature, slug: paying, name: Paying, capabilities: [billing]}
- {kind: flow, slug: pay, feature: paying, steps: [{number: 2, text: Pay.}]}
- {kind: demo, slug: tour, flow: leave, screenshots: [shots/a.png]}
- kind: requirement
  slug: speed
  text: Things should be quick.
  tests: [.TestSpeed]
`)
	for step := 0; ; step++ {
		todo := r.evaluate().Obligations()
		if len(todo) == 0 {
			break
		}
		require.Less(t, step, 40, "%+v", todo)
		r.applyRemedy(todo[0], step)
	}
	r.assertStatuses(r.evaluate(), "project.is_validated ✓", "speed.is_met ✓", "billing-requirement.is_met ✓")
}

func (r specRepo) applyRemedy(o proof.Obligation, step int) {
	summary := func(pattern string) []string { return regexp.MustCompile(pattern).FindStringSubmatch(o.Remedy) }
	replace := func(pattern, with string) {
		text, err := os.ReadFile(filepath.Join(r.Root(), o.File))
		require.NoError(r, err)
		lines := strings.Split(string(text), "\n")
		before, rest := lines[o.Line-1][:o.Column-1], lines[o.Line-1][o.Column-1:]
		lines[o.Line-1] = before + regexp.MustCompile(pattern).ReplaceAllLiteralString(rest, with)
		r.write(o.File, strings.Join(lines, "\n"))
	}
	if m := summary(`(?:did you mean "|set its number to )([\w-]+)`); m != nil {
		replace(`^[\w-]+`, m[1])
	} else if m := summary(`create the \S+ \S+ in (\S+)`); m != nil {
		require.NoFileExists(r, filepath.Join(r.Root(), m[1]))
		r.write(m[1], o.Skeleton)
	} else if m := summary(`^create (\S+),`); m != nil {
		r.write(m[1], "a picture")
	} else if text, ok := strings.CutPrefix(o.Skeleton, "text: "); ok {
		replace(`^.+`, text)
	} else {
		require.Contains(r, o.Skeleton, "func Test", "%+v", o)
		r.writeTests(fmt.Sprintf("step%d_test.go", step), strings.Replace(o.Skeleton, `t.Skip("not written yet")`, assertion, 1))
	}
}

func TestARepeatedSlugFailsAndShowsNothing(t *testing.T) {
	const (
		invariant   = "{slug: x, text: It holds., tests: [.TestOK]}"
		aggregate   = "- {kind: aggregate, slug: %s, code: .T, commands: [Do], invariants: [%s]}\n"
		requirement = "- {kind: requirement, slug: x, text: The system shall work., tests: [.TestOK]}\n"
		claim       = "- {kind: claim, slug: x, what: w, why: y, prevents: p, tests: [.TestOK], justification: {gap: soundness, explanation: It takes a run.}}\n"
	)
	a, b := fmt.Sprintf(aggregate, "a", invariant), fmt.Sprintf(aggregate, "b", invariant)
	for name, c := range map[string]struct{ spec, open string }{
		"in one aggregate":          {fmt.Sprintf(aggregate, "a", invariant+","+invariant), "a.invariants_hold"},
		"in two aggregates":         {a + b, "b.invariants_hold"},
		"invariant and requirement": {a + requirement, "x.is_met"},
		"invariant and claim":       {a + claim, "x#2.holds"},
		"requirement and claim":     {requirement + claim, "x.holds"},
		"two requirements":          {requirement + requirement, "requirements.are_met"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newSpecRepo(t, project.Options{})
			r.write("m.go", "package m\n\ntype T struct{ n int }\n\nfunc (t *T) Do() { t.n++ }\n")
			r.write("spec/all.yaml", c.spec)
			r.assertStatuses(r.evaluate(), "spec.conforms_to_schema ✓", "spec.references_resolve ✗", c.open+" ?")
		})
	}
}
