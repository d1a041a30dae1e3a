package report

import (
	"strings"

	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/proof"
)

// formatFinding returns a finding as bounded, plain text, for formats that have one field for it.
func formatFinding(position string, f outline.Finding) string {
	head, detail := sanitize.Line(outline.JoinNonEmpty(": ", position, f.Title())), sanitize.Excerpt(f.Detail, 2*maxBriefLines, maxLineWidth)
	separator := ": "
	if strings.Contains(detail, "\n") {
		separator = "\n"
	}
	return outline.JoinNonEmpty("\n",
		outline.JoinNonEmpty(separator, sanitize.Clip(head, maxLineWidth), detail), formatLabelled("facts", f.Notes()),
		formatLabelled("fix", f.Remedy), sanitize.Excerpt(f.Skeleton, 2*maxBriefLines, maxLineWidth), formatLabelled("run", f.Reproduce))
}

func formatLabelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + ": " + sanitize.Excerpt(text, maxBriefLines, maxLineWidth)
}

// formatFindings formats up to limit findings of c with [formatFinding], and refers to earlier claims for duplicates.
func formatFindings(c *outline.Claim, limit int) string {
	var list []string
	distinct := c.DistinctFindings()
	for _, f := range distinct[:min(len(distinct), limit)] {
		list = append(list, formatFinding(f.Position(), f))
	}
	if omittedCount := len(distinct) - limit; omittedCount > 0 {
		list = append(list, "… "+outline.Pluralize(omittedCount, "more finding", "more findings"))
	}
	for _, f := range c.DuplicateFindings() {
		list = append(list, sanitize.Line(formatDuplicate(f)))
	}
	return outline.JoinNonEmpty("\n", strings.Join(list, "\n\n"), formatLabelled("or configure", c.Exemption))
}

// formatHeadline returns "<id> <mark> [<tags>]", with any caveats.
func formatHeadline(c *outline.Claim) string {
	var p printer
	return outline.JoinNonEmpty(" ", p.formatClaim(c.Node), p.formatMarks(c.Marks()))
}

func describeAbsent(o proof.Omission) string { return o.ID + " " + o.Reason }

// A notification is a mark, omission or warning that a report lists beside the claims.
type notification struct {
	warning     bool
	title, text string
}

func listNotifications(r *proof.Result, root *outline.Claim) []notification {
	var list []notification
	for _, m := range root.Marks() {
		list = append(list, notification{m == outline.Partial || m == outline.Sparse, m.Name, m.Meaning})
	}
	for _, test := range outline.ListFlakyTests(r.Root) {
		list = append(list, notification{true, "flaky test", sanitize.Line(test.String())})
	}
	for _, o := range r.ListAbsent() {
		list = append(list, notification{true, "absent", sanitize.Line(describeAbsent(o))})
	}
	for _, f := range r.Ignored {
		list = append(list, notification{true, "ignored source", sanitize.Line(outline.DescribeIgnored(f))})
	}
	for _, o := range r.Exempt {
		list = append(list, notification{false, "exempt", sanitize.Line(o.ID + ": " + o.Reason)})
	}
	for _, o := range r.Untested {
		list = append(list, notification{false, "untested", sanitize.Line(o.ID + ": " + o.Reason)})
	}
	for _, text := range r.Warnings {
		list = append(list, notification{true, "warning", sanitize.Line(text)})
	}
	return list
}
