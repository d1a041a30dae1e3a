package web

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"

	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/proof"
)

// Maximum numbers of list items on a page.
const (
	pageSize    = 100 // the page's main list
	previewSize = 25  // a nested list
)

// A View selects how much of a result a page shows.
type View struct {
	// URL, if not nil, returns the address of a page of a claim's list, and enables
	// pagination. Otherwise there is one page, which omits most ok observations.
	URL func(claim string, page int) string
	// Page counts from 0.
	Page int
	// All includes every ok observation.
	All bool
}

// A Proof is the data of the "proof" template.
type Proof struct {
	Root               *Claim
	Holds, Fails, Open int // atomic claims
	Todo               []Obligation
	Exempt, Untested   []proof.Omission
	Absent             []proof.Omission
	Ignored            []proof.File
	Flaky              []outline.FlakyTest
	Warnings           []string
	Changes            *Changes // nil without a baseline
	Pager              Pager
	// Source describes the result's origin, and RefreshURL is the address of a new evaluation.
	Source, RefreshURL string
	// Ancestors links to the ancestors of Root.
	Ancestors []Link
	// Out, if not nil, is the template's destination. The tree is then streamed to it instead of buffered.
	Out *bufio.Writer
}

// Changes lists the differences from a baseline.
type Changes struct{ Weakened, Other []Change }

// A Change is one difference in one claim.
type Change struct{ Claim, Detail string }

// An Obligation is an entry of the to-do list.
type Obligation struct {
	outline.Finding
	Claim, URL      string
	OtherClaimCount int
}

// A Claim is a claim with the part of its support that is shown.
type Claim struct {
	*outline.Claim
	Parts []*Claim
	rows  []outline.Finding
	// statement is the heading of the claim's row. It is empty if a sibling has the same one.
	statement string
	// passedSubjects lists the subjects of ok observations that have no other fields.
	passedSubjects []string
	// omittedCount counts the items that are not shown. url is the address of the claim's own page.
	omittedCount int
	url          string
}

// NewProof returns the template data for the subtree n of r.
func NewProof(r *proof.Result, n *proof.Node, v View) *Proof {
	root := outline.NewSubtree(r, n)
	p := &Proof{Warnings: r.Warnings, Exempt: r.Exempt, Untested: r.Untested, Absent: r.ListAbsent(), Ignored: r.Ignored, Flaky: outline.ListFlakyTests(n)}
	for ancestor := r.Root; ancestor.ID != n.ID; {
		p.Ancestors = append(p.Ancestors, Link{Name: ancestor.ID, URL: v.buildURL(ancestor.ID, 0)})
		ancestor = ancestor.Parts[slices.IndexFunc(ancestor.Parts, func(part *proof.Node) bool { return part.Find(n.ID) != nil })]
	}
	var total int
	p.Root, total = v.buildClaim(root, v.Page*pageSize, pageSize)
	count := map[proof.Status]int{}
	for _, c := range root.AtomicClaims() {
		count[c.Status]++
	}
	p.Holds, p.Fails, p.Open = count[proof.Holds], count[proof.Fails], count[proof.Open]
	for _, o := range (&proof.Result{Root: n}).Obligations() {
		p.Todo = append(p.Todo, Obligation{outline.Finding{Observation: o.Observation, Kind: o.Kind}, o.Claim, v.buildURL(o.Claim, 0), len(o.Also)})
	}
	if v.URL != nil && total > pageSize {
		p.Root.omittedCount = 0
		p.Pager = Pager{Label: fmt.Sprintf("Page %d of %d", v.Page+1, (total+pageSize-1)/pageSize), PreviousName: "Previous", NextName: "Next"}
		if v.Page > 0 {
			p.Pager.Previous = v.URL(root.ID, v.Page-1)
		}
		if (v.Page+1)*pageSize < total {
			p.Pager.Next = v.URL(root.ID, v.Page+1)
		}
	}
	return p
}

// Title returns the verdict, for a browser's tab.
func (p *Proof) Title() string { return p.Root.ID + " " + p.Root.Status.Mark() }

// TodoPreview returns the start of the to-do list. The tree has all of it.
func (p *Proof) TodoPreview() []Obligation { return p.Todo[:min(len(p.Todo), 8)] }

// BarOffsets returns the offsets of the open and holds segments in a bar of length 100. The fails segment starts at 0.
func (p *Proof) BarOffsets() [2]float64 {
	width := func(n int) float64 {
		if n == 0 {
			return 0
		}
		return max(float64(n), float64(p.Holds+p.Fails+p.Open)/50) // The minimum width keeps a small count visible.
	}
	fails, open := width(p.Fails), width(p.Open)
	total := fails + open + width(p.Holds)
	return [2]float64{100 * fails / total, 100 * (fails + open) / total}
}

func (v View) buildURL(claim string, page int) string {
	if v.URL == nil {
		return ""
	}
	return v.URL(claim, page)
}

// buildClaim returns c with up to size parts or rows starting at offset, and their total number.
func (v View) buildClaim(c *outline.Claim, offset, size int) (*Claim, int) {
	shown := &Claim{Claim: c, statement: selectStatement(c), url: v.buildURL(c.ID, 0)}
	if parts := c.Parts; len(parts) > 0 {
		if len(parts) > previewSize {
			parts = slices.SortedStableFunc(slices.Values(parts), func(a, b *outline.Claim) int { return cmp.Compare(rankClaim(a), rankClaim(b)) })
		}
		if v.URL != nil {
			parts = slicePage(parts, offset, size)
		}
		statementCounts := make(map[string]int, len(c.Parts))
		for _, part := range c.Parts {
			statementCounts[selectStatement(part)]++
		}
		for _, part := range parts {
			p, _ := v.buildClaim(part, 0, previewSize)
			if statementCounts[p.statement] > 1 {
				p.statement = ""
			}
			shown.Parts = append(shown.Parts, p)
		}
		shown.omittedCount = len(c.Parts) - len(parts)
		return shown, len(c.Parts)
	}
	rows := append(c.DistinctFindings(), c.DuplicateFindings()...)
	findingCount := len(rows)
	for _, e := range c.Evidence {
		rows = append(rows, outline.OtherObservations(e)...)
	}
	if v.All {
		size = len(rows)
	} else if v.URL == nil {
		size += findingCount
	}
	page := slicePage(rows, offset, size)
	for _, f := range page {
		if f.Outcome == proof.OK && f.Detail == "" && len(f.Facts) == 0 && f.File == "" && f.Opinion() == "" {
			shown.passedSubjects = append(shown.passedSubjects, f.Subject)
		} else {
			shown.rows = append(shown.rows, f)
		}
	}
	shown.omittedCount = len(rows) - len(page)
	return shown, len(rows)
}

// selectStatement prefers the project's own text, such as a requirement's.
func selectStatement(c *outline.Claim) string {
	if c.What == "" {
		return "" // from a certificate, whose terms are hashes
	}
	return cmp.Or(c.Terms["text"], c.What)
}

// rankClaim orders a long list: new causes, duplicates, opinions, then other claims that hold.
func rankClaim(c *outline.Claim) int {
	switch {
	case c.IsCollapsible():
		return 3
	case c.Status == proof.Holds:
		return 2
	case c.DuplicateOf() != "":
		return 1
	}
	return 0
}

func slicePage[T any](list []T, offset, size int) []T {
	offset = min(offset, len(list))
	return list[offset:min(offset+size, len(list))]
}

// sourceNames names the kinds of the claim's own evidence.
func (c *Claim) sourceNames() []string {
	var names []string
	for _, e := range c.Evidence {
		if name := e.Kind.Name(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
