package project_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/evidence/review"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

func TestAProjectThatNeedsAnExtension(t *testing.T) {
	r := newSpecRepo(t, project.Options{Extensions: []string{"acme"}})
	require.NoError(t, os.Remove(filepath.Join(r.Root(), "warrant.cue")))
	_, err := r.Init(t.Context(), project.Request{})
	require.NoError(t, err)
	v, err := r.Validate(t.Context(), project.Request{})
	require.NoError(t, err)
	c, err := v.Verified()
	require.NoError(t, err)
	assert.Contains(t, c.Result().Root.Terms, "the extension acme")

	plain, err := project.Open(r.Root(), project.Options{Home: t.TempDir()})
	require.NoError(t, err)
	_, err = plain.Evaluate(t.Context(), project.Request{})
	require.ErrorIs(t, err, project.ErrMissingExtension)
	assert.ErrorContains(t, err, `"acme"`)

	tree, err := proof.Manifest(t.Context(), proof.Options{Root: r.Root()})
	require.NoError(t, err)
	require.FileExists(t, filepath.Join(r.Root(), certificate.IndexFile))
	verdict, err := certificate.Gate(c, tree, certificate.Policy{Require: []string{"code.is_healthy"}})
	require.NoError(t, err)
	assert.Empty(t, verdict.Refusals, "the index need not be hidden")
}

var fileExists = proof.Define("exists", proof.Tooling, func(_ context.Context, p *proof.Pass, name string) error {
	if _, err := p.Stat(name); err != nil {
		p.Failf(name, "it is missing")
	} else {
		p.OK(name)
	}
	return nil
})

func TestCustomEvidenceForARequirement(t *testing.T) {
	r := newSpecRepo(t, project.Options{
		RequirementEvidence: func(_ context.Context, _ *proof.Pass, _ *project.Catalog, r schema.Requirement) ([]proof.Primitive, error) {
			if r.Slug == "plain" {
				return nil, nil
			}
			return []proof.Primitive{fileExists(r.Slug + ".txt")}, nil
		},
	})
	r.write("spec/r.yaml", formatRequirements(map[string]string{"plain": "", "alone": "", "tested": "tests: [.TestOK]", "bound": ""}))
	r.write("alone.txt", "")
	r.write("bound.txt", "")
	r.assertStatuses(r.evaluate(), "plain.is_met ?", "alone.is_met ✓", "tested.is_met ✗", "bound.is_met ✓")
	r.writeTests("b_test.go", `func TestBound(t *testing.T) { t.Attr("warrant", "bound"); t.Error("no") }`)
	r.assertStatuses(r.evaluate(), "alone.is_met ✓", "bound.is_met ✗")
}

type constantReviewer string

func (constantReviewer) Takes(string) bool { return false }
func (verdict constantReviewer) Review(context.Context, review.Prompt) (review.Reply, error) {
	return review.Reply{Text: `{"verdict": "` + string(verdict) + `", "rationale": "It is constant."}`}, nil
}

func TestACustomReviewer(t *testing.T) {
	r := newSpecRepo(t, project.Options{})
	r.write("spec/c.yaml", "{kind: claim, slug: clear, what: w, why: y, prevents: p, review: {question: Is it clear, files: [go.mod]},\n"+
		" justification: {gap: decidability, explanation: Clarity has no formal definition.}}")
	home := t.TempDir()
	for verdict, mark := range map[string]string{"holds": "✓", "fails": "✗"} {
		p, err := project.Open(r.Root(), project.Options{Home: home, Reviewer: constantReviewer(verdict), ReviewerName: verdict})
		require.NoError(t, err)
		r.assertStatuses(specRepo{t, p}.evaluate(), "clear.holds "+mark)
	}
	_, err := project.Open(r.Root(), project.Options{Home: home, Reviewer: constantReviewer("holds")})
	assert.ErrorContains(t, err, "needs a ReviewerName")
}

func TestASecondSetOfTags(t *testing.T) {
	r := newSpecRepo(t, project.Options{Extend: []project.Branch{func(_ context.Context, p *proof.Pass, c *project.Catalog) ([]proof.Conclusion, error) {
		settings, runner := c.Go.Settings(), c.Tests
		settings.Tags, settings.Variant = []string{"slow"}, "slow"
		var err error
		if runner.Workspace, err = tooling.Load(p, settings); err != nil {
			return nil, err
		}
		return []proof.Conclusion{proof.Claim{
			ID: "slow.pass", What: "w", Why: "y", Prevents: "p", Justification: proof.Justification{Gap: proof.Decidability, Explanation: "It takes a run."},
		}.By(runner.Package(c.Go.Packages[0]))}, nil
	}}})
	r.write("slow_test.go", "//go:build slow\n\npackage m\n\nimport \"testing\"\n\nfunc TestSlow(t *testing.T) { t.Fail() }\n")
	r.assertStatuses(r.evaluate(), "tests.pass ✓", "slow.pass ✗")
}

func TestANewAttrCallReevaluatesOnlyItsRequirement(t *testing.T) {
	r := newSpecRepo(t, project.Options{})
	r.write("spec/r.yaml", formatRequirements(map[string]string{"named": "tests: [.TestOK]", "first": "", "second": "", "unbound": ""}))
	r.evaluate()
	for _, slug := range []string{"first", "second"} {
		r.writeTests(slug+"/a_test.go", `func TestA(t *testing.T) { t.Attr("warrant", "`+slug+`"); `+assertion+` }`)
		result := r.evaluate()
		r.assertStatuses(result, slug+".is_met ✓")
		assert.Equal(t, []string{"tests of " + slug}, gotree.Recomputed(result, "tests of "))
	}
}

func TestAnEvaluatorFollowsTheConfiguration(t *testing.T) {
	r := newSpecRepo(t, project.Options{})
	evaluator := r.NewEvaluator(project.Request{})
	defer evaluator.Close()
	for config, status := range map[string]proof.Status{``: proof.Holds, `checks: no: command: ["go", "no-such-command"]`: proof.Fails, `go: short: true`: proof.Holds} {
		r.write("warrant.cue", config)
		v, err := evaluator.Validate(t.Context())
		require.NoError(t, err)
		c, err := v.Verified()
		require.NoError(t, err)
		assert.Equal(t, status, c.Result().Root.Status, config)
	}
}

func TestARebuiltToolKeepsTheResultsOfBuiltInSources(t *testing.T) {
	if testing.Short() {
		t.Skip("links a program twice")
	}
	r := newSpecRepo(t, project.Options{})
	warrantDir, err := filepath.Abs("..")
	require.NoError(t, err)
	tool, home := gotree.New(t, `
-- main.go --
package main
import ("context"; "fmt"; "os"; "github.com/warrantproof/warrant/project")
func main() {
	p, _ := project.Open(os.Args[1], project.Options{Home: os.Args[2]})
	result, _ := p.Evaluate(context.Background(), project.Request{})
	fmt.Println("version 1:", result.Root.Status, len(result.Stats.Misses) > 0)
}`), t.TempDir()
	tool.Append("go.mod", "require github.com/warrantproof/warrant v0.0.0\nreplace github.com/warrantproof/warrant => "+strconv.Quote(warrantDir)+"\n")
	runTool := func() string {
		cmd := exec.CommandContext(t.Context(), "go", "run", "-buildvcs=false", ".", r.Root(), home)
		cmd.Dir = tool.Root
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return strings.TrimSpace(string(output))
	}
	assert.Equal(t, "version 1: holds true", runTool())
	tool.Replace("main.go", "version 1", "version 2")
	assert.Equal(t, "version 2: holds false", runTool())
}
