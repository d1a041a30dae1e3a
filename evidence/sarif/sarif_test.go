package sarif_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/sarif"
	"github.com/warrantproof/warrant/proof"
)

func newReport(fields string) []byte {
	return []byte(`{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint", "rules": [
		{"id": "quiet", "defaultConfiguration": {"level": "note"}},
		{"id": "unused", "messageStrings": {"m": {"text": "{0} is unused in {{{1}}} {7}"}}}
	]}}, ` + fields + `}]}`)
}

func newResultAt(location string) string {
	return `"results": [{"locations": [{"physicalLocation": {"artifactLocation": ` + location + `, "region": {"startLine": 3}}}]}]`
}

var runs = []struct{ name, fields, expected, err string }{
	{"clean", `"results": []`, "ok lint", ""},
	{"warning by default", `"results": [{"ruleId": "x", "message": {"text": "no"}}]`, "failed lint x: no", ""},
	{"level of the rule", `"results": [{"ruleId": "quiet", "message": {"text": "hm"}}]`, "skipped lint quiet: note: hm; ok lint", ""},
	{"level of the result", `"results": [{"ruleIndex": 0, "level": "error"}]`, "failed lint quiet", ""},
	{"level overridden", `"invocations": [{"ruleConfigurationOverrides": [{}]}], "results": [{"ruleId": "quiet"}]`, "failed lint quiet", ""},
	{"rule of another component", `"results": [{"rule": {"index": 0, "toolComponent": {"index": 0}}}]`, "failed lint", ""},
	{"duplicate key", `"results": [{}], "Results": []`, "", "duplicate"},
	{"unknown level", `"results": [{"level": "critical", "ruleIndex": 9}]`, "failed lint", ""},
	{"template", `"results": [{"rule": {"index": 1}, "message": {"id": "m", "arguments": ["x", "f"]}}]`, "failed lint unused: x is unused in {f} {7}", ""},
	{"suppressed", `"results": [{"message": {"text": "no"}, "suppressions": [{"kind": "inSource", "justification": "fine"}]}]`,
		"skipped lint: suppressed (fine): no; ok lint", ""},
	{"suppression not accepted", `"results": [{"suppressions": [{}, {"status": "underReview"}]}, {"suppressions": []}]`, "failed lint; failed lint", ""},
	{"fixed since the baseline", `"results": [{"baselineState": "absent"}, {"kind": "notApplicable"}, {"kind": "pass", "ruleId": "x"}]`, "ok lint x; ok lint", ""},
	{"old finding", `"results": [{"baselineState": "unchanged"}]`, "failed lint", ""},
	{"undecided", `"results": [{"kind": "review"}]`, "skipped lint", "undecided"},
	{"no results", `"results": null`, "", "no list of results"},
	{"unsuccessful", `"invocations": [{"executionSuccessful": false}], "results": [{}]`, "failed lint", "did not finish"},
	{"error notification", `"invocations": [{"executionSuccessful": true, "toolExecutionNotifications": [{"level": "error", "message": {"text": "cannot parse"}}]}], "results": []`,
		"", "cannot parse"},
	{"relative URI", newResultAt(`{"uri": "a%20b/c.go", "uriBaseId": "%SRCROOT%"}`), "failed lint a b/c.go:3", ""},
	{"plain path", newResultAt(`{"uri": "100%/c.go"}`), "failed lint 100%/c.go:3", ""},
	{"file URI", newResultAt(`{"uri": "file:///src/c.js"}`), "failed lint /src/c.js:3", ""},
	{"Windows URI", newResultAt(`{"uri": "file:///C:/src/c.cs"}`), "failed lint C:/src/c.cs:3", ""},
	{"not a file", newResultAt(`{"uri": "pkg:npm/a@1"}`), "failed lint", ""},
	{"artifact and bases", `"artifacts": [{"location": {"uri": "c.c", "uriBaseId": "SRC"}}],
		"originalUriBaseIds": {"SRC": {"uri": "src/", "uriBaseId": "TOP"}, "TOP": {"uri": "file:///top/"}}, ` + newResultAt(`{"index": 0}`), "failed lint /top/src/c.c:3", ""},
	{"cyclic bases", `"originalUriBaseIds": {"A": {"uriBaseId": "A"}}, ` + newResultAt(`{"uri": "c.c", "uriBaseId": "A"}`), "failed lint c.c:3", ""},
}

func TestParse(t *testing.T) {
	for _, r := range runs {
		t.Run(r.name, func(t *testing.T) {
			observations, err := sarif.Parse(newReport(r.fields))
			if r.err == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, r.err)
			}
			var all []string
			for _, o := range observations {
				text := fmt.Sprint(o.Outcome, " ", o.Subject)
				if o.File != "" {
					text += fmt.Sprintf(" %s:%d", o.File, o.Line)
				}
				all = append(all, strings.TrimSuffix(text+": "+o.Detail, ": "))
			}
			assert.Equal(t, r.expected, strings.Join(all, "; "))
		})
	}
}

func TestReportAtLevel(t *testing.T) {
	data := newReport(`"results": [{"ruleId": "error", "level": "error"}, {"ruleId": "warning", "level": "warning"}, {"ruleId": "default"},
		{"ruleId": "quiet"}, {"ruleId": "none", "level": "none"}, {"ruleId": "unknown", "level": "critical"}]`)
	for level, expected := range map[sarif.Level]string{
		sarif.LevelError:   "error unknown",
		sarif.LevelWarning: "error warning default unknown",
		"":                 "error warning default unknown",
		sarif.LevelNote:    "error warning default quiet unknown",
	} {
		observations, err := sarif.ReportAtLevel("-", level).Parse(data)
		require.NoError(t, err)
		var failedRules []string
		for _, o := range observations {
			if o.Outcome == proof.Failed {
				failedRules = append(failedRules, strings.TrimPrefix(o.Subject, "lint "))
			}
		}
		assert.Equal(t, expected, strings.Join(failedRules, " "), "level %q", level)
	}

	_, err := sarif.ReportAtLevel("-", "fatal").Parse(data)
	assert.ErrorContains(t, err, `the level "fatal"`)
	assert.Equal(t, sarif.Report("-").Settings, sarif.ReportAtLevel("-", "").Settings)
	assert.NotEqual(t, sarif.Report("-").Settings, sarif.ReportAtLevel("-", sarif.LevelError).Settings)
}

func TestParseRejectsInvalidReports(t *testing.T) {
	for text, expected := range map[string]string{
		``: "unexpected end",
		`{"runs": [` + strings.Repeat("{},", sarif.MaxResults+1):    "more than 100000 runs",
		`{"rules": [` + strings.Repeat("{},", sarif.MaxResults+1):   "more than 100000 rules",
		`{"Results": [` + strings.Repeat("null,", sarif.MaxResults): "more than 100000 results",
		`{}`:                                     "its version",
		`{"version": "2.1.0", "runs": []}`:       "no run",
		string(newReport(`"results": []`)) + `{`: "unexpected end",
		`{"a": "\"]", "b": ` + strings.Repeat("[", sarif.MaxDepth):                          "nested more than",
		"[" + strings.Repeat("0,", sarif.MaxValues+1):                                       "values",
		string(newReport(`"results": [` + strings.Repeat("{},", sarif.MaxResults) + `{}]`)): "more than 100000 results",
	} {
		observations, err := sarif.Parse([]byte(text))
		assert.ErrorContains(t, err, expected)
		assert.Empty(t, observations)
	}
}

func TestParseIgnoresTextAroundReports(t *testing.T) {
	clean, failing := string(newReport(`"results": []`)), string(newReport(`"results": [{}]`))
	for text, expected := range map[string][]proof.Outcome{
		clean + "\n0 issues.\n":                         {proof.OK},
		"> app@1 lint\n[info] 5\" {a} ..." + clean:      {proof.OK},
		failing + "\n1 issues:\n* unused: 1\n":          {proof.Failed},
		clean + "\n0 issues.\n" + failing + "1 issues:": {proof.OK, proof.Failed},
	} {
		observations, err := sarif.Parse([]byte(text))
		require.NoError(t, err, text)
		var outcomes []proof.Outcome
		for _, o := range observations {
			outcomes = append(outcomes, o.Outcome)
		}
		assert.Equal(t, expected, outcomes, text)
	}
}

func TestParseRejectsAPartialReportBesideAWholeOne(t *testing.T) {
	clean, failing := string(newReport(`"results": []`)), string(newReport(`"results": [{}]`))
	for i := 1; i < len(failing); i++ {
		for _, text := range []string{clean + "\n" + failing[:i], failing[:i] + "\n" + clean, failing[i:] + "\n" + clean, failing[:i] + "\n0 issues.\n"} {
			_, err := sarif.Parse([]byte(text))
			require.Error(t, err, text)
		}
	}
}

func TestParseAcceptsMaxResults(t *testing.T) {
	observations, err := sarif.Parse(newReport(`"results": [` + strings.Repeat(`{"locations": [{}]},`, sarif.MaxResults-1) + `{}]`))
	require.NoError(t, err)
	assert.Len(t, observations, sarif.MaxResults)
}

func FuzzParse(f *testing.F) {
	for _, r := range runs {
		f.Add(newReport(r.fields))
		f.Add(fmt.Appendf(nil, "linting\n%s\n0 issues.\n", newReport(r.fields)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		observations, err := sarif.Parse(data)
		decided := err != nil
		for _, o := range observations {
			decided = decided || o.Outcome != proof.Skipped
			require.GreaterOrEqual(t, o.Line, 0)
		}
		require.True(t, decided, "a report gives a verdict or an error")
	})
}

func ExampleParse() {
	seen, _ := sarif.Parse([]byte(`{"version": "2.1.0", "runs": [{
		"tool": {"driver": {"name": "lint"}},
		"results": [{"ruleId": "unused", "level": "error", "message": {"text": "x is never used"}}]
	}]}`))
	fmt.Println(seen[0].Outcome, seen[0].Subject+":", seen[0].Detail)
	// Output: failed lint unused: x is never used
}
