package report

import (
	"maps"
	"slices"

	"github.com/warrantproof/warrant/internal/outline"
)

// writeClaimDetails writes c with its texts, terms and all its evidence.
func (t treePrinter) writeClaimDetails(c *outline.Claim) {
	t.writeLine("", t.formatClaim(c.Node), t.applyStyle(faint, c.Summary()), t.formatMarks(c.Marks()))
	t.writeLine("")
	t.writeField("", "what", c.What)
	t.writeField("", "why", c.Why)
	t.writeField("", "prevents", c.Prevents)
	if j := c.Justification; j.Gap != "" {
		t.writeField("", "justification ("+string(j.Gap)+")", j.Explanation)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Terms)) {
		t.writeField("", name, c.Terms[name])
	}
	t.writeLine("")
	t.writeLine("", t.applyStyle(bold, "Rests on"))
	switch {
	case len(c.Parts) > 0:
		t.maxLines = maxBriefLines
		t.writeRows("", t.buildPartRows(c, true))
	case len(c.Evidence) == 0:
		t.writeRows("", t.buildFindingRows(c))
	default:
		t.writeRows("", t.buildEvidenceRows(c))
		t.writeField("", "or configure", c.Exemption)
	}
	t.writeLegend(c.Marks())
}

func (t treePrinter) buildEvidenceRows(c *outline.Claim) []rowWriter {
	var rows []rowWriter
	for _, e := range c.Evidence {
		rows = append(rows, func(firstMargin, restMargin string) {
			t.writeLine(firstMargin, t.formatSource(e.Kind, e.Status), t.applyStyle(normal, e.Rule),
				t.applyStyle(faint, outline.SummarizeEvidence(e)), t.formatMarks(outline.Marks(e)))
			for _, f := range outline.AllObservations(e) {
				t.writeFinding(restMargin, restMargin+"   ", t.formatStatus(f.Status()), f)
				t.writeSkeleton(restMargin+"   ", f)
			}
		})
	}
	return rows
}
