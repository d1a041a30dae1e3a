package report_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json/v2"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/testutil"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/report"
)

var publishedFormats = []report.Format{report.Markdown, report.HTML, report.SARIF, report.JUnit, report.GitHub}

// newFlakyResult returns a result that holds, in which the last of many tests is flaky.
func newFlakyResult(t *testing.T, subject string) *proof.Result {
	r := testutil.NewLargeResult(t, 50, 0)
	e := r.Root.Find("inn/p7.tests_pass").Evidence[0]
	e.Observations = append(append(e.Observations, e.Observations...), proof.Observation{Outcome: proof.OK, Subject: subject, Facts: map[string]string{proof.FactFlaky: "true"}})
	return r
}

func TestEveryViewNamesAFlakyTest(t *testing.T) {
	r := newFlakyResult(t, "TestEdge")
	const pattern = `TestEdge.*flaky|flaky.*TestEdge`
	for _, format := range append([]report.Format{report.Text}, publishedFormats...) {
		for _, opts := range []report.Options{{}, {All: true}, {Claim: "tests.pass"}, {Claim: "inn/p7.tests_pass"}} {
			opts.Format = format
			assert.Regexp(t, pattern, renderReport(t, report.Write, r, opts), "%+v", opts)
		}
		assert.NotContains(t, renderReport(t, report.Write, r, report.Options{Format: format, Claim: "inn/p8.tests_pass"}), "flaky", format)
	}
	assert.Regexp(t, pattern, renderReport(t, report.WriteTodo, r, report.Options{}))
	var document report.Document
	require.NoError(t, json.Unmarshal([]byte(renderReport(t, report.Write, r, report.Options{Format: report.JSON})), &document))
	assert.Equal(t, []report.FlakyTest{{Claim: "inn/p7.tests_pass", Subject: "TestEdge"}}, document.Flaky)
}

func TestFlakyTestNameIsMaskedAndEscaped(t *testing.T) {
	r := newFlakyResult(t, "<img src=x>\n::error::forged "+testutil.Secret)
	for _, format := range publishedFormats {
		out := renderReport(t, report.Write, r, report.Options{Format: format})
		assert.NotContains(t, out, testutil.Secret[:10], format)
		assert.Contains(t, out, "$TOKEN", format)
		assert.NotContains(t, out, "\n::error::", format)
	}
	assert.NotContains(t, renderReport(t, report.Write, r, report.Options{Format: report.HTML}), "<img")
	assert.Equal(t, 1, strings.Count(renderReport(t, report.Write, r, report.Options{Format: report.Markdown}), "<img"), "only in a code block")
}

func TestEveryFormatNamesAbsentAndIgnoredPaths(t *testing.T) {
	r, hash := testutil.NewLargeResult(t, 1, 0), certificate.Hash(nil)
	r.Manifest = []proof.File{{Path: "billing", Mode: proof.ModeSparse}, {Path: "third_party/zlib", Mode: proof.ModeSubmodule}}
	r.Ignored = []proof.File{{Path: "api.pb.go", Mode: "100644", SHA256: hash}}
	for _, format := range report.Formats() {
		out := renderReport(t, report.Write, r, report.Options{Format: format})
		for _, expected := range []string{"billing", "excluded by the sparse checkout", "zlib", "not checked out", "api.pb.go", "ignored", hash} {
			assert.Contains(t, out, expected, format)
		}
	}
	assert.Contains(t, renderReport(t, report.Write, r, report.Options{}), "project.is_validated ✓ [R]  (sparse)")
	assert.Contains(t, renderReport(t, report.Write, r, report.Options{Format: report.JSON}), `"partial": true`)
}

func TestPublishedFormatsMaskCredentialsInEveryField(t *testing.T) {
	for _, text := range []string{" " + testutil.Secret, " postgres://app:correct-horse@db/app", " Authorization: Basic correct-horse"} {
		r := testutil.NewResultWithText(t, text)
		for n := range r.Root.All() {
			n.Terms[text] = "a term"
			for _, e := range n.Evidence {
				e.Observations[0].Cause, e.Observations[0].Facts[text] = text, "a fact"
			}
		}
		silent := r.Root.Find("b.is_open")
		silent.Evidence = append(silent.Evidence, &proof.Evidence{Rule: text, Kind: proof.Tooling})
		for _, format := range publishedFormats {
			assert.NotContains(t, renderReport(t, report.Write, r, report.Options{Format: format, All: true}), "correct-horse", format)
		}
	}
	decoded := &proof.Result{Root: testutil.NewLargeResult(t, 1, 0).Root, Warnings: []string{"postgres://app:correct-horse@db/app"}}
	assert.Contains(t, renderReport(t, report.Write, decoded, report.Options{Format: report.Markdown}), "postgres://app:***@db/app", "a result from a certificate")
}

type decodedSARIFRun struct {
	Tool struct {
		Driver struct {
			Rules []struct {
				ID              string
				FullDescription struct{ Text string }
			}
		}
	}
	Results []struct {
		RuleID, Level string
		RuleIndex     int
	}
	Properties struct{ OmittedResults int }
}

func renderSARIF(t *testing.T, r *proof.Result) (run decodedSARIFRun, encoded string) {
	var log struct{ Runs [1]decodedSARIFRun }
	encoded = renderReport(t, report.Write, r, report.Options{Format: report.SARIF})
	require.NoError(t, json.Unmarshal([]byte(encoded), &log, json.MatchCaseInsensitiveNames(true)))
	return log.Runs[0], encoded
}

func newClaimWithFindings(id string, outcome proof.Outcome, count int, getDetail func() string) proof.Conclusion {
	observations := make([]proof.Observation, count)
	for i := range observations {
		observations[i] = proof.Observation{Outcome: outcome, Subject: fmt.Sprint(id, i), File: id + ".go", Line: i + 1, Detail: getDetail()}
	}
	return testutil.NewAtomicClaim(id, strings.Repeat("{", 2000), proof.Tooling, observations...)
}

func TestSARIFKeepsFailuresWithinTheResultLimit(t *testing.T) {
	getDetail := func() string { return "a finding" }
	run, encoded := renderSARIF(t, testutil.EvaluateParts(t,
		newClaimWithFindings("a", proof.Skipped, 20, getDetail), newClaimWithFindings("b", proof.Skipped, 5, getDetail), newClaimWithFindings("c", proof.Failed, 24_990, getDetail)))
	levelCounts := map[string]int{}
	for _, result := range run.Results {
		require.Equal(t, result.RuleID, run.Tool.Driver.Rules[result.RuleIndex].ID)
		levelCounts[result.Level]++
	}
	assert.Equal(t, map[string]int{"error": 24_990, "warning": 10}, levelCounts)
	assert.Equal(t, 15, run.Properties.OmittedResults)
	assert.True(t, strings.Contains(encoded, "15 more results left out"))
	require.Len(t, run.Tool.Driver.Rules, 2)
	assert.LessOrEqual(t, utf8.RuneCountInString(run.Tool.Driver.Rules[0].FullDescription.Text), 1000)
}

func TestSARIFStaysWithinTheSizeLimit(t *testing.T) {
	const findingCount = 1000
	random := rand.NewChaCha8([32]byte{})
	run, encoded := renderSARIF(t, testutil.EvaluateParts(t, newClaimWithFindings("a", proof.Failed, findingCount, func() string {
		var detail []byte
		for line := make([]byte, 450); len(detail) < 22_000; detail = fmt.Appendf(detail, "%x\n", line) {
			_, _ = random.Read(line) // It never fails.
		}
		return string(detail)
	})))
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := w.Write([]byte(encoded))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	assert.LessOrEqual(t, compressed.Len(), 10_000_000)
	assert.Positive(t, run.Properties.OmittedResults)
	assert.Greater(t, len(run.Results), findingCount/2)
	assert.Equal(t, findingCount, len(run.Results)+run.Properties.OmittedResults)
}
