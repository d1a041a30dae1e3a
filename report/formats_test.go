package report_test

import (
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/encoding/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/testutil"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/report"
)

const injectedMarkup = "</pre></code></details><script>alert(1)</script><img src=x>\"' ]]> | `` @octocat #1 [a](https://example.com)" +
	"\n```\n# forged\n````\n::error::forged,x=%0A {0} [[ATTACHMENT|x]]\x00\x1b\u202e\xff"

func diffResults(t testing.TB, before, after *proof.Result) *certificate.Difference {
	t.Helper()
	a, err := certificate.New(before, "", "")
	require.NoError(t, err)
	b, err := certificate.New(after, "", "")
	require.NoError(t, err)
	return certificate.Diff(a, b)
}

func TestFormats(t *testing.T) {
	r := testutil.NewMixedResult(t)
	base := testutil.EvaluateParts(t, testutil.NewAtomicClaim("inn/booking.tests_pass", "They pass.", proof.UnitTest, testutil.NewOKObservations("TestBook", "TestRefund", "TestGone")...))
	for format, name := range map[report.Format]string{report.Markdown: "report.md", report.JUnit: "junit.xml", report.GitHub: "github.txt", report.SARIF: "report.sarif"} {
		assertGolden(t, name, renderReport(t, report.Write, r, report.Options{Format: format, Changes: diffResults(t, base, r), ProjectDir: "services/inn"}))
	}
}

func TestEveryFormatShowsOpinionsExemptionsAndMarks(t *testing.T) {
	r := testutil.NewMixedResult(t)
	for _, format := range report.Formats() {
		out := renderReport(t, report.Write, r, report.Options{Format: format})
		for _, expected := range []string{"opinion", "small-1", "Each step follows from the last.", "the spec is a draft", "it has no tests", "attested", "lint was not found"} {
			assert.Contains(t, out, expected, format)
		}
	}
}

func TestPublishedFormatsAreMasked(t *testing.T) {
	// The second text puts the secret across the point at which a line is truncated.
	for _, text := range []string{testutil.Secret, strings.Repeat("x", 985) + testutil.Secret} {
		r := testutil.NewResultWithText(t, text)
		r.Root.Find("a.fails").Evidence[0].Observations[0].File = "/tmp/" + text
		r.Root.Find("b.is_open").Evidence[0].Observations[0].File = ""
		r.Root.Find("c.holds").Evidence[0].Observations[0].File = ""
		d := &certificate.Difference{Weakened: []certificate.Change{{Claim: "a.fails", Detail: text}}}
		for _, format := range []report.Format{report.Markdown, report.HTML, report.SARIF, report.JUnit, report.GitHub} {
			out := renderReport(t, report.Write, r, report.Options{Format: format, Changes: d, All: true})
			assert.NotContains(t, out, testutil.Secret[:10], format)
			assert.Contains(t, out, "$TOKEN", format)
		}
		assert.Contains(t, r.Warnings[0], testutil.Secret, "the result itself is unchanged")
	}
}

func TestNoFormatHidesOrReordersText(t *testing.T) {
	r := testutil.NewResultWithText(t, injectedMarkup)
	for _, format := range []report.Format{report.Markdown, report.HTML, report.SARIF, report.JUnit, report.GitHub} {
		out := renderReport(t, report.Write, r, report.Options{Format: format})
		assert.False(t, strings.ContainsAny(out, "\x00\x1b\u202e"), format)
		assert.True(t, utf8.ValidString(out), format)
	}
}

func TestAnnotationsCannotBeForged(t *testing.T) {
	out := renderReport(t, report.Write, testutil.NewResultWithText(t, injectedMarkup), report.Options{Format: report.GitHub})
	lines := strings.Split(strings.TrimSpace(out), "\n")
	require.Len(t, lines, 8)
	for _, line := range lines[:7] {
		assert.Regexp(t, `^::(error|warning|notice) (file=[^,:]+,line=\d+,)?title=[^,:]+::`, line)
	}
	assert.Contains(t, out, "x=%250A")
}

func TestJUnitCountsOpenAsAnError(t *testing.T) {
	var actual struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Cases    []struct {
			Name  string `xml:"name,attr"`
			Error string `xml:"error"`
		} `xml:"testsuite>testcase"`
	}
	out := renderReport(t, report.Write, testutil.NewResultWithText(t, injectedMarkup), report.Options{Format: report.JUnit})
	require.NoError(t, xml.Unmarshal([]byte(out), &actual))
	assert.Equal(t, [3]int{5, 1, 1}, [3]int{actual.Tests, actual.Failures, actual.Errors})
	assert.Equal(t, "b.is_open", actual.Cases[1].Name)
	assert.Contains(t, actual.Cases[1].Error, "<script>alert(1)</script>")
	assert.NotContains(t, out, "[[ATTACHMENT")
}

func TestMarkdownRespectsSizeLimit(t *testing.T) {
	r := testutil.NewLargeResult(t, 1000, 1000)
	for i := range 3000 {
		r.Untested = append(r.Untested, proof.Omission{ID: fmt.Sprint("p", i), Reason: strings.Repeat("世", 500)})
	}
	r.Exempt = []proof.Omission{{ID: "x", Reason: "the one exemption"}}
	out := renderReport(t, report.Write, r, report.Options{Format: report.Markdown, Changes: diffResults(t, testutil.NewLargeResult(t, 1000, 0), r)})
	assert.LessOrEqual(t, len(out), report.MaxMarkdown)
	assert.Greater(t, len(out), report.MaxMarkdown*9/10)
	assert.Contains(t, out, "the one exemption")
	assert.Equal(t, 4, strings.Count(out, "more did not fit"))
	assert.Zero(t, strings.Count(out, "```")%2)
}

func TestMarkdownAsGitHubRendersIt(t *testing.T) {
	path, err := exec.LookPath("cmark-gfm")
	testutil.Need(t, err)
	r := testutil.NewResultWithText(t, injectedMarkup)
	r.Root.Parts[0].ID = "`a|b\\|<img>@octocat"
	d := &certificate.Difference{Weakened: []certificate.Change{{Claim: "a", Detail: injectedMarkup}}, Other: []certificate.Change{{Claim: "```"}}}
	cmd := exec.CommandContext(t.Context(), path, "--unsafe", "-e", "table", "-e", "autolink")
	cmd.Stdin = strings.NewReader(renderReport(t, report.Write, r, report.Options{Format: report.Markdown, Changes: d}))
	page, err := cmd.Output()
	require.NoError(t, err)
	assert.Contains(t, string(page), "&lt;script&gt;")
	assert.Equal(t, 12, strings.Count(string(page), "<td>"))
	outsideCode := regexp.MustCompile(`(?s)<code.*?</code>`).ReplaceAllString(string(page), "")
	assert.NotRegexp(t, `script|img|octocat|forged|example\.com|<h1|<a `, outsideCode)
}

func TestSARIFAgainstItsSchema(t *testing.T) {
	data, err := os.ReadFile(os.Getenv("WARRANT_SARIF_SCHEMA"))
	if err != nil {
		testutil.Need(t, fmt.Errorf("WARRANT_SARIF_SCHEMA must name a copy of sarif-schema-2.1.0.json: %w", err))
	}
	ctx := cuecontext.New()
	file, err := jsonschema.Extract(ctx.CompileBytes(data), &jsonschema.Config{})
	require.NoError(t, err)
	schema := ctx.BuildFile(file)
	require.NoError(t, schema.Err())
	validate := func(log string) error { return schema.Unify(ctx.CompileString(log)).Validate(cue.Concrete(true)) }

	for _, r := range []*proof.Result{testutil.NewMixedResult(t), testutil.NewResultWithText(t, injectedMarkup), testutil.NewLargeResult(t, 1, 0)} {
		log := renderReport(t, report.Write, r, report.Options{Format: report.SARIF})
		assert.NoError(t, validate(log))
		assert.Error(t, validate(strings.Replace(log, `"name"`, `"title"`, 1)), "the check can fail")
	}
}

func TestSARIFGivesEveryResultALocation(t *testing.T) {
	r := testutil.NewResultWithText(t, " #é{0}[a](b)")
	r.Manifest = []proof.File{{Path: "a.go"}, {Path: "go.mod"}}
	var log struct {
		Runs []struct {
			Results []struct {
				Level     string
				Message   struct{ Text string }
				Locations []struct {
					PhysicalLocation struct{ ArtifactLocation struct{ URI string } }
				}
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(renderReport(t, report.Write, r, report.Options{Format: report.SARIF})), &log, json.MatchCaseInsensitiveNames(true)))
	var actual []string
	for _, result := range log.Runs[0].Results {
		actual = append(actual, result.Level+" "+result.Locations[0].PhysicalLocation.ArtifactLocation.URI)
		assert.Contains(t, result.Message.Text, "{{0}}[a] (b)")
	}
	const file = "f%20%23%C3%A9%7B0%7D%5Ba%5D%28b%29"
	assert.Equal(t, []string{"error " + file, "warning " + file, "warning go.mod", "none " + file}, actual)
}

func TestHTMLIsSelfContained(t *testing.T) {
	r := testutil.NewLargeResult(t, 150, 120)
	out := renderReport(t, report.Write, r, report.Options{Format: report.HTML})
	assert.Equal(t, 151, strings.Count(out, `<details class="claim"`))
	assert.Equal(t, 120, strings.Count(out, `<div class="finding fails">`))
	for _, link := range regexp.MustCompile(`(?:href|src)="([^"]*)"`).FindAllStringSubmatch(out, -1) {
		assert.Regexp(t, "^(#|data:)", link[1])
	}
	out = renderReport(t, report.Write, testutil.NewResultWithText(t, injectedMarkup), report.Options{Format: report.HTML})
	assert.Equal(t, 1, strings.Count(out, "<script"))
	assert.NotContains(t, out, "<img")
}

func TestHTMLListsChanges(t *testing.T) {
	r := testutil.NewLargeResult(t, 1, 0)
	d := &certificate.Difference{Weakened: []certificate.Change{{Claim: "a", Detail: "is lost"}}, Other: []certificate.Change{{Claim: "b", Detail: "is new"}}}
	out := renderReport(t, report.Write, r, report.Options{Format: report.HTML, Changes: d})
	assert.Contains(t, out, "weakened</span> <code>a</code><p>is lost</p>")
	assert.Contains(t, out, "<li><code>b</code><p>is new</p>")
	assert.NotContains(t, renderReport(t, report.Write, r, report.Options{Format: report.HTML}), "Against the base")
}

// Formats that do not mask a collapsible claim must print none of its source's text.
func TestCollapsibleClaimLeaksNoSecret(t *testing.T) {
	r := testutil.NewResultWithText(t, testutil.Secret)
	settled := r.Root.Find("c.holds")
	settled.Tags, settled.Evidence[0].Kind, settled.Evidence[0].Observations[0].File = proof.Runtime, proof.UnitTest, ""
	for _, format := range []report.Format{report.Markdown, report.HTML, report.SARIF, report.JUnit, report.GitHub} {
		out := renderReport(t, report.Write, r, report.Options{Format: format, Claim: "c.holds", All: true})
		assert.NotContains(t, out, testutil.Secret, format)
	}
}

// Consumers may still decode and encode a Document with encoding/json.
func TestJSONIsCompatibleWithV1(t *testing.T) {
	r := testutil.NewMixedResult(t)
	r.Warnings = []string{"<a> \u2028 \xff \x00"}
	out := renderReport(t, report.Write, r, report.Options{Format: report.JSON})
	var document report.Document
	require.NoError(t, jsonv1.Unmarshal([]byte(out), &document))
	document.Result = r
	expected, err := jsonv1.Marshal(document)
	require.NoError(t, err)
	assert.JSONEq(t, string(expected), out)
}

// BenchmarkWrite has two sizes, so that the time for one claim can be compared.
func BenchmarkWrite(b *testing.B) {
	for _, claims := range []int{2000, 20000} {
		r := testutil.NewLargeResult(b, claims, claims/20)
		run := func(name string, write writeFunc, opts report.Options) {
			b.Run(fmt.Sprintf("%s/claims=%d", name, claims), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, write(io.Discard, r, opts))
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*claims), "ns/claim")
			})
		}
		for _, format := range report.Formats() {
			run(format.String(), report.Write, report.Options{Format: format})
		}
		run("all", report.Write, report.Options{All: true})
		run("todo", report.WriteTodo, report.Options{})
	}
}
