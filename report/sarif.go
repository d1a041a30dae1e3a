package report

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/jsonformat"
	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/proof"
)

type sarifLog struct {
	Schema  string      `json:"$schema"`
	Version string      `json:"version"`
	Runs    [1]sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules,omitempty"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations [1]struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	} `json:"invocations"`
	Results    []sarifResult `json:"results"`
	Properties sarifVerdict  `json:"properties"`
}

type sarifRule struct {
	ID    string    `json:"id"`
	Short sarifText `json:"shortDescription"`
	Full  sarifText `json:"fullDescription"`
	Help  sarifText `json:"help"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifNotification struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifResult struct {
	RuleID     string          `json:"ruleId"`
	RuleIndex  int             `json:"ruleIndex"`
	Kind       string          `json:"kind"`
	Level      string          `json:"level"`
	Message    sarifText       `json:"message"`
	Locations  []sarifLocation `json:"locations,omitempty"`
	Properties sarifVerdict    `json:"properties"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI  string `json:"uri"`
			Base string `json:"uriBaseId"`
		} `json:"artifactLocation"`
		Region struct {
			Line int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

type sarifVerdict struct {
	Status   proof.Status `json:"status"`
	Evidence proof.Tags   `json:"evidence"` // SARIF keeps "tags" for a list
	Marks    string       `json:"marks,omitempty"`
	// OmittedResults is set only for the run.
	OmittedResults int `json:"omittedResults,omitzero"`
}

func newSARIFVerdict(c *outline.Claim) sarifVerdict {
	return sarifVerdict{Status: c.Status, Evidence: c.Tags, Marks: joinMarkLabels(removeSubjects(c.Marks()))}
}

// GitHub's code scanning rejects a file that exceeds one of these limits.
const (
	maxSARIFResults        = 25_000 // also the limit on rules, of which there are no more than results
	maxSARIFCompressedSize = 10_000_000
	maxSARIFDescription    = 1000 // characters
)

// writeSARIF writes as many results as GitHub accepts.
func writeSARIF(w io.Writer, r *proof.Result, projectDir string) error {
	var encoded bytes.Buffer
	root := outline.New(r)
	for limit := maxSARIFResults; ; {
		log := newSARIF(r, root, projectDir, limit)
		encoded.Reset()
		if err := jsonformat.Write(&encoded, log); err != nil {
			return err
		}
		size := int64(encoded.Len())
		if size > maxSARIFCompressedSize {
			size = measureCompressedSize(encoded.Bytes())
		}
		if size <= maxSARIFCompressedSize || limit == 0 {
			_, err := encoded.WriteTo(w)
			return err
		}
		run := &log.Runs[0]
		itemCount := min(limit, max(len(run.Results), len(run.Invocations[0].Notifications)))
		limit = int(int64(itemCount) * maxSARIFCompressedSize / size * 9 / 10)
	}
}

// measureCompressedSize uses gzip's fastest level, whose output is larger than that of an uploader's default.
func measureCompressedSize(data []byte) int64 {
	var compressed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed) // The level is valid, and a buffer does not fail.
	_, _ = w.Write(data)
	_ = w.Close()
	return int64(compressed.Len())
}

// allocateResults divides limit among the findings of claims by status: failures first, then open findings, then opinions that hold.
func allocateResults(claims []*outline.Claim, limit int) (quotas [3]int, omittedCount int) {
	for _, c := range claims {
		for _, f := range c.DistinctFindings() {
			quotas[f.Status()]++
		}
	}
	for _, status := range []proof.Status{proof.Fails, proof.Open, proof.Holds} {
		keptCount := min(quotas[status], limit)
		quotas[status], limit, omittedCount = keptCount, limit-keptCount, omittedCount+quotas[status]-keptCount
	}
	return quotas, omittedCount
}

// newSARIF has a rule for each claim with findings, and a result for each cause or opinion.
// limit bounds the number of results, and that of notifications.
func newSARIF(r *proof.Result, root *outline.Claim, projectDir string, limit int) sarifLog {
	claims, fallbackFile := root.AtomicClaims(), findFallbackFile(r.Manifest)
	run := sarifRun{Results: []sarifResult{}, Properties: newSARIFVerdict(root)}
	driver, invocation := &run.Tool.Driver, &run.Invocations[0]
	driver.Name, invocation.Successful = "Warrant", true
	quotas, omittedCount := allocateResults(claims, limit)
	for _, c := range claims {
		earlierCount := len(run.Results)
		for _, f := range c.DistinctFindings() {
			if quotas[f.Status()]--; quotas[f.Status()] >= 0 {
				result := newSARIFResult(c, f, projectDir, fallbackFile)
				result.RuleIndex = len(driver.Rules)
				run.Results = append(run.Results, result)
			}
		}
		if len(run.Results) > earlierCount {
			driver.Rules = append(driver.Rules, newSARIFRule(c))
		}
	}
	notes := listNotifications(r, root)
	if len(notes) > limit {
		notes = append(notes[:limit], newTruncationNotification(len(notes)-limit, "notification", "notifications"))
	}
	if run.Properties.OmittedResults = omittedCount; omittedCount > 0 {
		notes = slices.Insert(notes, 0, newTruncationNotification(omittedCount, "result", "results"))
	}
	for _, note := range notes {
		level := "note"
		if note.warning {
			level = "warning"
		}
		invocation.Notifications = append(invocation.Notifications, sarifNotification{level, newSARIFText(note.title + ": " + note.text)})
	}
	const schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	return sarifLog{schema, "2.1.0", [1]sarifRun{run}}
}

func newTruncationNotification(omittedCount int, singular, plural string) notification {
	count := outline.Pluralize(omittedCount, "more "+singular, "more "+plural)
	return notification{true, "truncated", count + " left out, to stay within GitHub's limits. The JSON report has all of them"}
}

// Braces would be read as placeholders, and "](" as the middle of a link.
var sarifEscaper = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

func newSARIFText(text string) sarifText { return sarifText{sarifEscaper.Replace(sanitize.Text(text))} }

func newSARIFResult(c *outline.Claim, f outline.Finding, projectDir, fallbackFile string) sarifResult {
	result := sarifResult{RuleID: c.ID, Kind: "fail", Level: "error", Properties: newSARIFVerdict(c)}
	switch f.Status() {
	case proof.Open:
		result.Level = "warning" // the kind "open" has no level, and readers hide it
	case proof.Holds:
		result.Kind, result.Level = "informational", "none"
	}
	file, line, position := f.File, f.Line, ""
	if !isRepositoryPath(file) {
		file, line, position = fallbackFile, 0, f.Position()
	}
	result.Message = newSARIFText(c.ID + " " + outline.FormatStatus(c.Status) + ": " + formatFinding(position, f))
	if file != "" {
		result.Locations = []sarifLocation{newSARIFLocation(path.Join(projectDir, file), line)}
	}
	return result
}

func newSARIFRule(c *outline.Claim) sarifRule {
	help := outline.JoinNonEmpty("\n", formatLabelled("Why", c.Why), formatLabelled("Prevents", c.Prevents), formatLabelled("Not static", c.Justification.Explanation))
	what := sanitize.Text(cmp.Or(c.What, c.ID))
	const maxUnescapedLength = maxSARIFDescription / 2 // escaping at most doubles it
	return sarifRule{c.ID, newSARIFText(sanitize.Clip(what, 200)), newSARIFText(sanitize.Clip(what, maxUnescapedLength)), newSARIFText(cmp.Or(help, what))}
}

func newSARIFLocation(file string, line int) (l sarifLocation) {
	l.Physical.Artifact.URI, l.Physical.Artifact.Base = (&url.URL{Path: file}).String(), "%SRCROOT%"
	l.Physical.Region.Line = max(line, 1)
	return l
}

// findFallbackFile returns the file for findings that have none, because code scanning hides a result without a location.
func findFallbackFile(manifest []proof.File) string {
	for _, name := range []string{"warrant.cue", "warrant.json", "warrant.jsonc", "warrant.yaml", "warrant.yml", "go.work", "go.mod"} {
		if slices.ContainsFunc(manifest, func(f proof.File) bool { return f.Path == name }) {
			return name
		}
	}
	for _, f := range manifest {
		if f.Mode != proof.ModeSparse && f.Mode != proof.ModeSubmodule {
			return f.Path
		}
	}
	return ""
}
