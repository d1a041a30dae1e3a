package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/proof"
)

// Maximum list lengths in the collapsed view.
const (
	maxCollapsible = 8  // sibling claims that hold; more become one line
	maxDuplicates  = 3  // sibling claims whose cause was already shown
	maxFindings    = 10 // of one claim
	maxUntested    = 5
	maxPaths       = 5 // absent or ignored
)

type treePrinter struct {
	printer
	all bool
}

// newTreePrinter writes through out, which buffers w.
func newTreePrinter(out *bufio.Writer, w io.Writer, opts Options) treePrinter {
	return treePrinter{printer{out, opts.Color, maxBriefLines, cmp.Or(opts.Width, getTerminalWidth(w))}, opts.All}
}

func (t treePrinter) writeResult(r *proof.Result, root *outline.Claim, opts Options) {
	if opts.Claim != "" {
		t.maxLines = maxFullLines
		t.writeClaimDetails(root)
	} else {
		t.buildClaimRow(root, true)("", "")
		t.writeLegend(root.Marks())
		t.writeOmissions("Exempt", r.Exempt, len(r.Exempt))
		t.writeOmissions("Untested", r.Untested, maxUntested)
	}
	t.writeOmissions("Absent from the checkout", r.ListAbsent(), maxPaths)
	t.writeOmissions("Built, and ignored by git", mapSlice(r.Ignored, func(f proof.File) proof.Omission {
		return proof.Omission{ID: f.Path, Reason: "SHA-256 " + f.SHA256}
	}), maxPaths)
	t.writeWarnings(r.Warnings)
	if opts.CacheStats {
		t.writeLine("")
		t.writeStats(r.Stats)
	}
}

// A rowWriter writes one child, given the margins of its first line and its remaining lines.
type rowWriter func(first, rest string)

func (t treePrinter) writeRows(margin string, rows []rowWriter) {
	for i, write := range rows {
		if i < len(rows)-1 {
			write(margin+"├─ ", margin+"│  ")
		} else {
			write(margin+"└─ ", margin+"   ")
		}
	}
}

func (t treePrinter) buildNoteRow(format string, args ...any) rowWriter {
	return func(firstMargin, _ string) {
		t.writeLine(firstMargin, t.applyStyle(faint, fmt.Sprintf(format, args...)))
	}
}

func (t treePrinter) buildClaimRow(c *outline.Claim, isRoot bool) rowWriter {
	return func(firstMargin, restMargin string) {
		expanded := len(c.Parts) > 0 && (isRoot || t.all || !c.IsCollapsible())
		var summary, marks string
		if !expanded {
			summary = c.Summary()
		}
		if !expanded || c.IsIncomplete() {
			marks = t.formatMarks(c.Marks())
		}
		switch {
		case expanded:
			t.writeLine(firstMargin, t.formatClaim(c.Node), marks)
			t.writeRows(restMargin, t.buildPartRows(c, isRoot))
		case c.DuplicateOf() != "":
			t.writeLine(firstMargin, t.formatClaim(c.Node), marks, t.applyStyle(faint, formatDuplicate(c.Findings[0])))
		default:
			t.writeLine(firstMargin, t.formatClaim(c.Node), t.applyStyle(faint, summary), marks)
			t.writeRows(restMargin, t.buildFindingRows(c))
		}
	}
}

func formatDuplicate(f outline.Finding) string {
	subject := ""
	if f.Kind.Tag() == proof.Runtime && f.Outcome == proof.Failed {
		subject = f.Subject
	}
	return outline.JoinNonEmpty(": ", subject, "see "+f.DuplicateOf)
}

func (t treePrinter) buildPartRows(c *outline.Claim, isRoot bool) []rowWriter {
	canCollapse := func(c *outline.Claim) bool { return c.IsCollapsible() && !hasRareMark(c) }
	collapsibleCount := 0
	for _, part := range c.Parts {
		if canCollapse(part) {
			collapsibleCount++
		}
	}
	collapse := !t.all && !isRoot && collapsibleCount > maxCollapsible
	var rows []rowWriter
	var duplicateCount int
	var hidden [3]int
	for _, part := range c.Parts {
		if part.DuplicateOf() != "" && !t.all {
			if duplicateCount++; duplicateCount > maxDuplicates {
				hidden[part.Status]++
				continue
			}
		}
		if !collapse || !canCollapse(part) {
			rows = append(rows, t.buildClaimRow(part, false))
		}
	}
	if n := hidden[proof.Fails]; n > 0 {
		rows = append(rows, t.buildNoteRow("… %s for a cause shown above", outline.Pluralize(n, "more fails", "more fail")))
	}
	if n := hidden[proof.Open]; n > 0 {
		rows = append(rows, t.buildNoteRow("… %s for a cause shown above", outline.Pluralize(n, "more is open", "more are open")))
	}
	if collapse {
		rows = append(rows, t.buildNoteRow("… %d more hold", collapsibleCount))
	}
	return rows
}

// hasRareMark reports whether c has a mark that its siblings are unlikely to share.
func hasRareMark(c *outline.Claim) bool {
	for _, m := range c.Marks() {
		if m.Name == outline.Flaky.Name || m == outline.Attested {
			return true
		}
	}
	return false
}

func (t treePrinter) buildFindingRows(c *outline.Claim) []rowWriter {
	var rows []rowWriter
	omittedCount := 0
	for _, f := range c.DistinctFindings() {
		if len(rows) >= maxFindings && !t.all && f.Opinion() == "" {
			omittedCount++
			continue
		}
		rows = append(rows, func(firstMargin, restMargin string) {
			t.writeFinding(firstMargin, restMargin, t.formatSource(f.Kind, f.Status()), f)
			t.writeSkeleton(restMargin, f)
		})
	}
	for _, f := range c.DuplicateFindings() {
		rows = append(rows, t.buildNoteRow("%s", formatDuplicate(f)))
	}
	if omittedCount > 0 {
		rows = append(rows, t.buildNoteRow("… %d more: warrant show %s", omittedCount, c.ID))
	}
	if c.Exemption != "" && len(rows) > 0 {
		last := rows[len(rows)-1]
		rows[len(rows)-1] = func(firstMargin, restMargin string) {
			last(firstMargin, restMargin)
			t.writeField(restMargin, "or configure", c.Exemption)
		}
	}
	return rows
}

func (t treePrinter) formatSource(kind proof.Kind, status proof.Status) string {
	if kind == "" {
		return ""
	}
	return t.applyStyle(faint, "source."+kind.Name()) + " " + t.formatStatus(status)
}

func (t treePrinter) writeSkeleton(margin string, f outline.Finding) {
	t.writeBlock(margin+gutter, f.Skeleton, maxFullLines)
}

func (t treePrinter) writeLegend(marks []outline.Mark) {
	if len(marks) > 0 {
		t.writeLine("")
	}
	for _, m := range marks {
		t.writeLine("", t.applyStyle(yellow, m.Name+":")+" "+m.Meaning)
	}
}

func (t treePrinter) writeOmissions(title string, list []proof.Omission, limit int) {
	if len(list) == 0 {
		return
	}
	t.writeLine("")
	t.writeLine("", t.applyStyle(bold, title))
	for i, o := range list {
		if i == limit && !t.all && len(list) > limit+1 {
			t.buildNoteRow("… %d more: --all lists them", len(list)-limit)("  ", "")
			break
		}
		t.writeLine("  ", t.applyStyle(normal, o.ID), t.applyStyle(faint, o.Reason))
	}
}

func (t treePrinter) writeWarnings(list []string) {
	if len(list) > 0 {
		t.writeLine("")
	}
	for _, warning := range list {
		t.writeLine("", t.applyStyle(yellow, "warning:")+" "+t.applyStyle(normal, warning))
	}
}
