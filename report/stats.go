package report

import (
	"fmt"

	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/proof"
)

// writeStats lists each rule and step that was computed, with its time and the
// reason. The last line is always "N hits, M misses".
func (p printer) writeStats(stats proof.Stats) {
	for _, m := range stats.Misses {
		p.writeLine(fmt.Sprintf("%9s  ", outline.FormatDuration(m.Duration)), p.applyStyle(normal, m.ID), p.applyStyle(faint, m.Reason))
		for _, note := range m.Notes {
			p.writeLine("             ", p.applyStyle(faint, note))
		}
	}
	for _, reason := range stats.Untraced {
		p.writeLine("", p.applyStyle(yellow, "tracing was unavailable:")+" "+p.applyStyle(normal, reason))
	}
	p.writeLine("", fmt.Sprintf("%d hits, %d misses", stats.Hits, len(stats.Misses)))
}
