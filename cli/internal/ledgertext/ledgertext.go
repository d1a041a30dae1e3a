// Package ledgertext formats the ledger's records for a terminal or an agent. Stored text
// is escaped, so that it cannot be mistaken for a line of the record.
package ledgertext

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/ledger"
)

// Limits on the output that is shown for a step, in bytes.
const (
	MaxFailedOutput = 3000
	maxPassedOutput = 400
)

// maxLineWidth is the length at which titles and commands are truncated.
const maxLineWidth = 200

// maxDetailedItems is the number of obligations, and of earlier failures, that are shown in full.
const maxDetailedItems = 3

type textBuilder struct{ strings.Builder }

func (b *textBuilder) writeLine(format string, args ...any) {
	b.WriteString(sanitize.Line(fmt.Sprintf(format, args...)) + "\n")
}

func (b *textBuilder) writeQuoted(indent, text string) {
	b.WriteString(sanitize.Indent(indent+"│ ", text))
}

// FormatTasks formats tasks, oldest first, with the grounds of each completed one.
func FormatTasks(tasks []ledger.Task) string {
	var b textBuilder
	for _, t := range slices.Backward(tasks) {
		b.writeTaskLine(t)
	}
	return b.String()
}

func (b *textBuilder) writeTaskLine(t ledger.Task) {
	status := string(t.Status)
	if t.Status == ledger.TaskClaimed {
		status += fmt.Sprintf(" by run %d", t.LatestRun)
	}
	b.writeLine("task %d %s: %s", t.Number, status, sanitize.Clip(t.Title, maxLineWidth))
	if t.Done != nil {
		b.writeLine("  rests on %s", t.Done.Grounds)
	}
}

// FormatTask formats t and its runs.
func FormatTask(t ledger.Task, runs []ledger.Run) string {
	var b textBuilder
	b.writeTaskLine(t)
	if t.Done != nil {
		b.writeGrounds(t.Done.Run, t.Done.Grounds)
	}
	if len(t.Require) > 0 {
		b.writeLine("  requires %s", strings.Join(t.Require, ", "))
	}
	b.writeQuoted("  ", t.Text)
	return b.String() + FormatRuns(runs)
}

func (b *textBuilder) writeGrounds(run int, g ledger.Grounds) {
	if g.Validation != 0 {
		b.writeLine("  cites validation %d of run %d", g.Validation, run)
	}
	if g.Override == nil {
		return
	}
	if g.Basis != ledger.BasisOverride {
		b.writeLine("  an override was given, and not needed: %s", g.Override.Reason)
	}
	for _, waived := range g.Override.Waived {
		b.writeLine("  waived: %s", waived)
	}
}

// FormatRuns formats runs, oldest first.
func FormatRuns(runs []ledger.Run) string {
	var b textBuilder
	for _, r := range slices.Backward(runs) {
		b.writeRunLine(r)
	}
	return b.String()
}

func (b *textBuilder) writeRunLine(r ledger.Run) {
	b.writeLine("run %d %s: task %d, %s", r.Number, r.Status, r.Task, sanitize.Clip(r.Context.Title, maxLineWidth))
	if r.Grounds != nil {
		b.writeLine("  rests on %s", r.Grounds)
	}
	if r.Note != "" {
		b.writeLine("  note: %s", r.Note)
	}
}

// FormatRunContext formats r and its starting context.
func FormatRunContext(r ledger.Run) string {
	var b textBuilder
	b.writeRunLine(r)
	b.writeContext(r.Context)
	return b.String()
}

func (b *textBuilder) writeContext(c ledger.Context) {
	b.writeQuoted("  ", c.Text)
	if len(c.Require) > 0 {
		b.writeLine("  requires %s", strings.Join(c.Require, ", "))
	}
	if c.Unknown != "" {
		b.writeLine("  open obligations are unknown: %s", c.Unknown)
	}
	if len(c.Obligations) > 0 {
		b.writeLine("  open at the start:")
	}
	for i, obligation := range c.Obligations {
		if i >= maxDetailedItems {
			obligation, _, _ = strings.Cut(obligation, "\n")
		}
		b.writeQuoted("  ", obligation)
	}
	if c.MoreObligations > 0 {
		b.writeLine("  and %d more", c.MoreObligations)
	}
	shown := 0
	for _, a := range c.Earlier {
		b.writeLine("  earlier, %s", strings.TrimSuffix(fmt.Sprintf("run %d ended as %s: %s", a.Run, a.Status, a.Note), ": "))
		for _, f := range a.Failures {
			b.writeLine("    its validation %d %s: %s", f.Validation,
				ledger.Execution{Status: f.Status, Source: f.Source}.Outcome(), sanitize.Clip(f.What, maxLineWidth))
			if shown++; shown <= maxDetailedItems {
				b.writeQuoted("    ", f.Output)
			}
		}
	}
}

// FormatReview formats a run and its records in order of start time.
func FormatReview(l *ledger.Ledger, review ledger.Review) string {
	var b textBuilder
	r := review.Run
	b.writeRunLine(r)
	if r.Grounds != nil {
		b.writeGrounds(r.Number, *r.Grounds)
	}
	b.writeLine("  started %s in %s", r.Started.Local().Format(time.DateTime), strings.TrimSuffix(r.Root+" by "+r.Agent, " by "))
	b.writeContext(r.Context)
	if hidden := r.Executions - len(review.Executions) + r.Validations - len(review.Validations) + r.Artifacts - len(review.Artifacts); hidden > 0 {
		b.writeLine("%d earlier records are not shown", hidden)
	}

	type record struct {
		time time.Time
		text string
	}
	var records []record
	for _, e := range slices.Backward(review.Executions) {
		records = append(records, record{e.Started, FormatExecution(e) + FormatOutput(l, ledger.Validation{Execution: e}, maxPassedOutput)})
	}
	for _, v := range slices.Backward(review.Validations) {
		records = append(records, record{v.Started, FormatValidation(v) + FormatOutput(l, v, maxPassedOutput)})
	}
	for _, a := range slices.Backward(review.Artifacts) {
		records = append(records, record{a.Added, FormatArtifact(a)})
	}
	slices.SortStableFunc(records, func(a, b record) int { return a.time.Compare(b.time) })
	for _, record := range records {
		b.WriteString(record.text)
	}
	return b.String()
}

// FormatExecution returns the status of e, without its output.
func FormatExecution(e ledger.Execution) string {
	return formatStep("execution", ledger.Validation{Execution: e})
}

// FormatValidation returns the status of v, without its output.
func FormatValidation(v ledger.Validation) string { return formatStep("validation", v) }

func formatStep(kind string, v ledger.Validation) string {
	var b textBuilder
	b.writeLine("%s %d %s", kind, v.Number, v.Outcome())
	var notes []string
	if v.Dir != "" && v.Dir != "." {
		notes = append(notes, "in "+v.Dir)
	}
	if v.Attests != 0 {
		notes = append(notes, fmt.Sprintf("execution %d", v.Attests))
	}
	if v.Duration > 0 {
		notes = append(notes, v.Duration.Round(time.Millisecond).String())
	}
	b.writeLine("  %s%s", sanitize.Clip(v.What(), 5*maxLineWidth), strings.TrimSuffix(" ("+strings.Join(notes, ", ")+")", " ()"))
	if v.DangerReason != "" {
		b.writeLine("  dangerous: %s; allowed because: %s", v.Danger, v.DangerReason)
	}
	if v.Dismissed != "" {
		b.writeLine("  dismissed: %s", v.Dismissed)
	}
	return b.String()
}

// FormatOutput returns the tail of a step's output: up to limit bytes if it passed, and otherwise
// [MaxFailedOutput]. For a proof it returns the head, which lists the causes.
func FormatOutput(l *ledger.Ledger, v ledger.Validation, limit int) string {
	if v.Status != ledger.Passed {
		limit = MaxFailedOutput
	}
	var b textBuilder
	if !v.Proof {
		b.writeQuoted("  ", l.Tail(v.Execution, limit))
	} else if report, err := l.ReadLog(v.Stdout); err != nil {
		b.writeLine("  %v", err)
	} else if len(report) <= limit {
		b.writeQuoted("  ", string(report))
	} else {
		b.writeQuoted("  ", string(report[:bytes.LastIndexByte(report[:limit], '\n')+1])+"[…] todo lists them all")
	}
	for _, log := range []ledger.Log{v.Stdout, v.Stderr} {
		if log.Truncated {
			b.writeLine("  truncated to the head and tail of %d bytes, whose SHA-256 is %s", log.Size, log.SHA256)
		}
	}
	return b.String()
}

// FormatArtifact formats a as one line.
func FormatArtifact(a ledger.Artifact) string {
	var b textBuilder
	b.writeLine("artifact %d: %s (%d bytes, SHA-256 %s)", a.Number, a.Name, a.Size, a.SHA256)
	return b.String()
}

// FormatList formats heading, followed by one line for each item.
func FormatList(heading string, items []string) string {
	var b textBuilder
	b.writeLine("%s:", heading)
	for _, item := range items {
		b.writeLine("- %s", item)
	}
	return b.String()
}
