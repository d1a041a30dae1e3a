package report_test

import (
	"encoding/json/v2"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/jsonformat"
	"github.com/warrantproof/warrant/internal/testutil"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/report"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

type writeFunc func(io.Writer, *proof.Result, report.Options) error

func renderReport(t testing.TB, write writeFunc, r *proof.Result, opts report.Options) string {
	t.Helper()
	var b strings.Builder
	require.NoError(t, write(&b, r, opts))
	return b.String()
}

func assertGolden(t *testing.T, name, actual string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(actual), 0o644))
	}
	expected, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, strings.ReplaceAll(string(expected), "\r\n", "\n"), actual)
}

func TestText(t *testing.T) {
	r := testutil.NewMixedResult(t)
	assertGolden(t, "folded.txt", renderReport(t, report.Write, r, report.Options{}))
	assertGolden(t, "all.txt", renderReport(t, report.Write, r, report.Options{All: true}))
	assertGolden(t, "todo.txt", renderReport(t, report.WriteTodo, r, report.Options{}))
	var shown []string
	for _, id := range []string{"inn/rooms.tests_pass", "no-overlap.is_met", "receipt.is_met", "features.are_implemented"} {
		shown = append(shown, renderReport(t, report.Write, r, report.Options{Claim: id}))
	}
	assertGolden(t, "show.txt", strings.Join(shown, "----\n"))
}

func TestUnknownClaimOrFormat(t *testing.T) {
	r := testutil.NewMixedResult(t)
	for id, expected := range map[string]string{
		"code.build": `did you mean "code.builds"`, "spec.has_no_orphans": "the spec is a draft", "inn/cmd/inn.tests_pass": "it has no tests",
	} {
		assert.ErrorContains(t, report.Write(io.Discard, r, report.Options{Claim: id}), expected)
	}
	assert.ErrorContains(t, report.Write(io.Discard, r, report.Options{Format: "pdf"}), `"pdf" is not a format: use one of text, json`)
}

func TestSharedCauseIsPrintedOnce(t *testing.T) {
	broken := func(subject string) proof.Observation {
		return proof.Observation{Outcome: proof.Failed, Subject: subject, File: "lib/lib.go", Line: 3, Detail: "undefined: x"}
	}
	var builds []proof.Primitive
	var tests []proof.Conclusion
	for i := range 200 {
		name := fmt.Sprint("p", i)
		builds = append(builds, testutil.NewSource(name, proof.Tooling, broken(name)))
		tests = append(tests, testutil.NewAtomicClaim(name+".tests_pass", "They pass.", proof.UnitTest, broken(name)))
	}
	r := testutil.EvaluateParts(t, testutil.NewClaim("code.builds", "It builds.").By(builds...), testutil.NewClaim("tests.pass", "They pass.").From(tests...))
	folded, all := renderReport(t, report.Write, r, report.Options{}), renderReport(t, report.Write, r, report.Options{All: true})
	assert.Equal(t, 1, strings.Count(folded, "undefined: x"))
	assert.Equal(t, 1, strings.Count(all, "undefined: x"))
	assert.Less(t, strings.Count(folded, "\n"), 10)
	assert.Contains(t, folded, "197 more fail")
	assert.Equal(t, 200, strings.Count(all, ".tests_pass ✗ [R]"))
}

func TestIdenticalTestFailuresAreAllNamed(t *testing.T) {
	observation := proof.Observation{Outcome: proof.Failed, Subject: "TestA", File: "a_test.go", Line: 3, Detail: "no server"}
	other := observation
	other.Subject = "TestB"
	out := renderReport(t, report.Write, testutil.EvaluateParts(t, testutil.NewAtomicClaim("a.tests_pass", "They pass.", proof.UnitTest, observation, other)), report.Options{})
	assert.Contains(t, out, "TestA")
	assert.Contains(t, out, "TestB")
}

func TestCollapsedClaimsKeepMarks(t *testing.T) {
	r := testutil.NewLargeResult(t, 50, 1)
	r.Root.Find("inn/p7.tests_pass").Evidence[0].Flaky = true
	out := renderReport(t, report.Write, r, report.Options{})
	assert.Contains(t, out, "inn/p7.tests_pass ✓ [R]  20 passed  (flaky)")
	assert.Contains(t, out, "… 48 more hold")

	r = testutil.NewLargeResult(t, 50, 0)
	e := r.Root.Find("inn/p7.tests_pass").Evidence[0]
	e.Untraced, e.Assumed, r.Root.Partial = true, true, true
	out = renderReport(t, report.Write, r, report.Options{})
	assert.Contains(t, out, "project.is_validated ✓ [R]  (partial")
	assert.Contains(t, out, "tests.pass ✓ [R]  50 claims; 1000 passed  (untraced, assumed)")
}

func TestLongMessageKeepsHeadAndTail(t *testing.T) {
	detail := "first\n" + strings.Repeat("noise\n", 5000) + strings.Repeat("x", 1<<20) + "\nlast"
	r := testutil.EvaluateParts(t, testutil.NewAtomicClaim("a.tests_pass", "They pass.", proof.UnitTest, proof.Observation{Outcome: proof.Failed, Subject: "TestA", Detail: detail}))
	out := renderReport(t, report.Write, r, report.Options{})
	assert.Regexp(t, `(?s)first.*… 4989 more lines.*last`, out)
	assert.Less(t, len(out), 2000)
}

func TestMessagesWrapInsideTheTree(t *testing.T) {
	observation := proof.Observation{Outcome: proof.Failed, Subject: "TestA", Detail: strings.Repeat("word ", 50)}
	out := renderReport(t, report.Write, testutil.EvaluateParts(t, testutil.NewAtomicClaim("a.tests_pass", "They pass.", proof.UnitTest, observation)), report.Options{Width: 60})
	assert.Equal(t, 50, strings.Count(out, "word"))
	assert.NotRegexp(t, `(?m)^word|.{61}`, out)
}

func TestControlCharactersAreEscaped(t *testing.T) {
	r := testutil.NewResultWithText(t, "\x1b[2J\x1b]0;title\a\u202e\x9b\r\nforged ✓ [S]\rforged ✓ [S]\n::error::forged")
	for _, opts := range []report.Options{{CacheStats: true}, {All: true}, {Claim: "a.fails"}, {Claim: "b.is_open"}, {Claim: "c.holds"}} {
		out := renderReport(t, report.Write, r, opts)
		assert.NotRegexp(t, "[\x1b\a\u202e\r]", out)
		assert.NotContains(t, out, "\x9b2")
		assert.NotRegexp(t, `(?m)^[ │├└─]*(forged|::error)`, out)
	}
	assert.NotRegexp(t, "[\x1b\a\u202e\r]", renderReport(t, report.WriteTodo, r, report.Options{}))
}

func TestColor(t *testing.T) {
	out := renderReport(t, report.Write, testutil.NewMixedResult(t), report.Options{Color: true})
	assert.Contains(t, out, "\x1b[32m✓\x1b[0m")
	assert.False(t, report.WantsColor(io.Discard))
}

func TestJSON(t *testing.T) {
	r := testutil.NewMixedResult(t)
	var d report.Document
	require.NoError(t, json.Unmarshal([]byte(renderReport(t, report.Write, r, report.Options{Format: report.JSON, CacheStats: true})), &d, jsonformat.Options))
	assert.Equal(t, report.Version, d.Version)
	assert.Equal(t, proof.Fails, d.Status)
	assert.Equal(t, r.Root, d.Root)
	assert.Equal(t, r.Exempt, d.Exempt)
	assert.Equal(t, r.Obligations(), d.Obligations)
	assert.Len(t, d.Cache.Misses, len(r.Stats.Misses))
	assert.Equal(t, []report.Opinion{{
		Claim: "checkout.flow_is_coherent", Subject: "checkout", Verdict: proof.Holds, Model: "small-1", Rationale: "Each step follows from the last.",
	}}, d.Opinions)

	todo := renderReport(t, report.WriteTodo, testutil.NewLargeResult(t, 1, 0), report.Options{Format: report.JSON})
	assert.JSONEq(t, `{"version": 1, "status": "holds", "obligations": []}`, todo)
}

func TestStats(t *testing.T) {
	r := &proof.Result{Root: &proof.Node{ID: "c"}}
	tree := renderReport(t, report.Write, r, report.Options{})
	r.Stats = proof.Stats{Hits: 1, Untraced: []string{"no seccomp"}, Misses: []proof.Miss{
		{ID: "test a", Reason: "a/in.txt changed", Duration: 1234 * time.Millisecond, Notes: []string{"90 tokens"}},
	}}
	assert.Equal(t, tree+"\n    1.23s  test a  a/in.txt changed\n             90 tokens\ntracing was unavailable: no seccomp\n1 hits, 1 misses\n",
		renderReport(t, report.Write, r, report.Options{CacheStats: true}))
}

func TestProgressWithoutTerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b strings.Builder
		p := report.NewProgress(&b)
		for done := range 25 {
			p.Update(proof.Progress{Done: done, Total: 30, Active: []string{"a", "b\n"}})
			time.Sleep(time.Second)
		}
		p.Clear()
		assert.Equal(t, "10/30  10s  a, b\\n\n20/30  20s  a, b\\n\n", b.String())
	})
}
