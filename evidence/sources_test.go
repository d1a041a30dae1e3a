// These tests run the conformance kit on every built-in source. Those of
// package review are beside its endpoints.
package evidence_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/evidence/conformance"
	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/junit"
	"github.com/warrantproof/warrant/evidence/rules"
	"github.com/warrantproof/warrant/evidence/sarif"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/proof/prooftest"
	"github.com/warrantproof/warrant/schema"
)

// newInput makes an input from names and contents.
func newInput(pairs ...string) prooftest.Input {
	files := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		files[pairs[i]] = pairs[i+1]
	}
	return prooftest.Input{Files: files}
}

func listInputs(inputs ...prooftest.Input) []prooftest.Input { return inputs }

func newConstructor(p proof.Primitive) func() proof.Primitive {
	return func() proof.Primitive { return p }
}

func runConformanceTests(t *testing.T, sources map[string]prooftest.Source) {
	for name, source := range sources {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			require.NoError(t, prooftest.TestSource(t.Context(), source))
		})
	}
}

const goMod = "module example.com/m\n\ngo 1.27\n"

// planForPackage plans a source for the package in the root.
func planForPackage(source func(*tooling.Workspace, tooling.Package) proof.Primitive) func(*proof.Pass) (proof.Primitive, error) {
	return func(p *proof.Pass) (proof.Primitive, error) {
		w, err := tooling.Load(p, tooling.Settings{})
		if err != nil {
			return nil, err
		}
		if pkg, ok := w.Lookup("."); ok {
			return source(w, pkg), nil
		}
		return nil, nil
	}
}

func TestTooling(t *testing.T) {
	good := newInput("go.mod", goMod,
		"m.go", `package m; import "example.com/m/dep"; func F() { dep.Log("%d", 1) }`,
		"dep/dep.go", `package dep; func Log(string, ...any) {}`)
	runConformanceTests(t, map[string]prooftest.Source{
		"builds": {
			Plan: planForPackage((*tooling.Workspace).Builds), Good: good, Empty: newInput("go.mod", goMod),
			Bad: listInputs(newInput("dep/dep.go", `package dep; func Log() {}`), newInput("new.go", `package m; func F() {}`), newInput("m_test.go", `package m; var _ = G`)),
		},
		"vet": {
			Plan: planForPackage((*tooling.Workspace).Vet), Good: good, Empty: newInput("go.mod", goMod),
			Bad: listInputs(newInput("new.go", `package m; func G(x int) { x = x }`),
				newInput("dep/dep.go", `package dep; import "fmt"; func Log(s string, args ...any) { fmt.Println(s); fmt.Println(args...) }`,
					"m.go", `package m; import "example.com/m/dep"; func F() { dep.Log("", F) }`)),
		},
	})
}

func TestGotest(t *testing.T) {
	const test = `package m
import ("os"; "testing")
func TestData(t *testing.T) {
	if data, _ := os.ReadFile("testdata/expected"); string(data) != "yes" || os.Getenv("MODE") == "broken" { t.Fatal("no") }
}`
	good := newInput("go.mod", goMod, "m_test.go", test, "testdata/expected", "yes")
	skips := newInput("go.mod", goMod, "m_test.go", `package m; import "testing"; func TestData(t *testing.T) { t.Skip() }`)
	const event = `{"Package":"m","Action":`
	newSavedInput := func(end, word string) prooftest.Input {
		return newInput("out.json", event+`"start"}`+"\n"+event+`"run","Test":"TestA"}`+"\n"+event+`"`+end+`","Test":"TestA"}`+"\n"+
			event+`"output","Output":"`+word+`\n"}`+"\n"+event+`"`+end+`"}`+"\n")
	}
	runConformanceTests(t, map[string]prooftest.Source{
		"package": {
			Plan: planForPackage(func(w *tooling.Workspace, pkg tooling.Package) proof.Primitive {
				return gotest.Runner{Workspace: w}.Package(pkg)
			}),
			Good: good, Empty: skips,
			Bad: listInputs(newInput("testdata/expected", "no"), prooftest.Input{Env: map[string]string{"MODE": "broken"}},
				newInput("new_test.go", `package m; import "testing"; func TestNew(t *testing.T) { t.Fail() }`)),
		},
		"test": {
			Plan: planForPackage(func(w *tooling.Workspace, pkg tooling.Package) proof.Primitive {
				return gotest.Runner{Workspace: w}.Test(pkg, "TestData")
			}),
			Good: good, Empty: skips, Bad: listInputs(newInput("testdata/expected", "no")),
		},
		"saved": {New: newConstructor(gotest.Saved("out.json")), Good: newSavedInput("pass", "PASS"), Bad: listInputs(newSavedInput("fail", "FAIL")), Empty: newInput("out.json", "")},
	})
}

func TestCommands(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("these checks are shell scripts")
	}
	newCheck := func(line string, reports ...command.Report) func() proof.Primitive {
		return newConstructor(command.Check{Name: "check", Args: []string{"sh", "-c", line}, Env: []string{"WORD"}, Reports: reports})
	}
	script := newInput("check.sh", `#!/bin/sh`+"\n"+`for f in notes/*; do grep -q "$WORD" "$f" || exit 1; done`, "notes/a", "yes")
	script.Env = map[string]string{"WORD": "yes"}
	newSuiteInput := func(cases string) prooftest.Input {
		return newInput("r.xml", `<testsuite name="s">`+cases+`</testsuite>`)
	}
	newLogInput := func(runs string) prooftest.Input {
		return newInput("r.sarif", `{"version": "2.1.0", "runs": [`+runs+`]}`)
	}
	const tool = `{"tool": {"driver": {"name": "lint"}}, "results": `
	runConformanceTests(t, map[string]prooftest.Source{
		"command": {
			New: newCheck("./check.sh"), Good: script,
			Bad: listInputs(newInput("notes/a", "no"), newInput("notes/b", "no"), newInput("check.sh", "#!/bin/sh\nexit 1"), prooftest.Input{Env: map[string]string{"WORD": "no"}}),
		},
		"junit": {
			New: newCheck(`cp r.xml "$TMPDIR"`, junit.Report("$TMPDIR/r.xml")), Good: newSuiteInput(`<testcase name="a"/>`), Empty: newSuiteInput(""),
			Bad: listInputs(newSuiteInput(`<testcase name="a"><failure/></testcase>`)),
		},
		"sarif": {
			New: newCheck("cat r.sarif", sarif.Report("-")), Good: newLogInput(tool + `[]}`), Empty: newLogInput(""),
			Bad: listInputs(newLogInput(tool + `[{"ruleId": "R1", "level": "error", "message": {"text": "wrong"}}]}`)),
		},
	})
}

func TestSpecification(t *testing.T) {
	good := newInput(
		"spec/people.yaml", `[{kind: persona, slug: guest, name: Guest}, {kind: feature, slug: cancelling, name: C, capabilities: [refunds]}]`,
		"spec/flow.yaml", `{kind: flow, slug: cancel, feature: cancelling, persona: guest, steps: [{number: 1, text: Go.}]}`,
		"spec/more/needs.yaml", `[{kind: capability, slug: refunds, text: T}, {kind: requirement, slug: r, capability: refunds, text: The system shall refund.}]`,
		"spec/demo.json", `{"kind": "demo", "slug": "tour", "flow": "cancel", "screenshots": ["shot.png"]}`,
		"shot.png", "picture",
	)
	// Each source gets one new file that breaks it, and one edit.
	newSpecSource := func(source func(*schema.Folder) proof.Primitive, artifact string) prooftest.Source {
		return prooftest.Source{
			New:   func() proof.Primitive { return source(schema.NewFolder("spec")) },
			Empty: newInput(),
			Good:  good, Bad: listInputs(newInput("spec/more/new.yaml", artifact), newInput("spec/demo.json", "", "spec/flow.yaml", good.Files["spec/flow.yaml"]+"\n---\n"+artifact)),
		}
	}
	customRule := rules.Program{ID: "own", Source: `violation(F, "has no persona") :- flow(F), !flow.persona(F, _).`}
	runConformanceTests(t, map[string]prooftest.Source{
		"schema":       newSpecSource(conformance.Artifacts, `{kind: persona, slug: host}`),
		"ears":         newSpecSource(conformance.EARS, `{kind: requirement, slug: vague, text: Refunds are nice.}`),
		"references":   newSpecSource(rules.References().Over, `{kind: user-goal, slug: goal, text: T, persona: nobody}`),
		"orphans":      newSpecSource(rules.Orphans().Over, `{kind: persona, slug: host, name: Host}`),
		"slugs":        newSpecSource(rules.UniqueSlugs().Over, `{kind: persona, slug: guest, name: Other}`),
		"flows":        newSpecSource(rules.Flows().Over, `{kind: feature, slug: idle, name: Idle}`),
		"steps":        newSpecSource(rules.Steps().Over, `{kind: flow, slug: f, feature: cancelling, steps: [{number: 2, text: Go.}]}`),
		"capabilities": newSpecSource(rules.Capabilities().Over, `{kind: capability, slug: idle, text: T}`),
		"demo files":   newSpecSource(rules.DemoFiles().Over, `{kind: demo, slug: d, flow: cancel, screenshots: [gone.png]}`),
		"claim parts":  newSpecSource(rules.ClaimParts().Over, `{kind: claim, slug: c, what: W, why: W, prevents: P, parts: [c]}`),
		"custom rule":  newSpecSource(customRule.Over, `{kind: flow, slug: f, feature: cancelling, steps: [{number: 1, text: Go.}]}`),
	})
}
