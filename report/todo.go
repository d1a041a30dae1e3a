package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/warrantproof/warrant/internal/jsonformat"
	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/proof"
)

// WriteTodo writes what must be created or changed for r to hold, causes
// first. The format must be [Text] or [JSON].
func WriteTodo(w io.Writer, r *proof.Result, opts Options) error {
	root := r.Root.ID
	r, err := selectClaim(r, opts.Claim)
	if err != nil {
		return err
	}
	switch cmp.Or(opts.Format, Text) {
	case Text:
	case JSON:
		return jsonformat.Write(w, newTodo(r))
	default:
		return fmt.Errorf("the to-do list has no %s form: use text or json", opts.Format)
	}
	t := newTreePrinter(bufio.NewWriter(w), w, opts)
	list, open := r.Obligations(), map[string]bool{}
	for n := range r.Root.All() {
		open[n.ID] = n.Status == proof.Open
	}
	for i, o := range list {
		// Print the exemption after the claim's last obligation.
		last := i+1 == len(list) || list[i+1].Claim != o.Claim
		t.writeObligation(i+1, o, last && o.Claim != root && open[o.Claim])
	}
	count := "Nothing to do."
	if len(list) > 0 {
		count = outline.Pluralize(len(list), "thing", "things") + " to do."
	}
	t.writeLine("", count, t.formatClaim(r.Root), t.formatMarks(outline.New(r).Marks()))
	return t.w.Flush()
}

func (t treePrinter) writeObligation(number int, o proof.Obligation, exemptable bool) {
	label := fmt.Sprintf("%d. ", number)
	margin := strings.Repeat(" ", len(label))
	f := outline.Finding{Observation: o.Observation, Kind: o.Kind}
	if f.Subject == o.Claim {
		f.Subject = ""
	}
	t.writeLine(label, t.applyStyle(bold, o.Claim)+" "+t.formatStatus(o.Status))
	t.writeFinding(margin, margin, "", f)
	// A skeleton has no gutter here, so that it can be pasted.
	t.writeBlock(margin+"    ", f.Skeleton, maxFullLines)
	if exemptable {
		t.writeField(margin, "or configure", outline.FormatExemption(o.Claim))
	}
	also := o.Also
	if len(also) > maxDuplicates+1 && !t.all {
		also = append(also[:maxDuplicates:maxDuplicates], fmt.Sprintf("and %d more", len(also)-maxDuplicates))
	}
	t.writeField(margin, "also blocks", strings.Join(also, ", "))
	t.writeLine("")
}
