// Package outline computes the content of a report for each claim, so that all
// formats agree. Its text is raw: each format does its own escaping.
package outline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/warrantproof/warrant/proof"
)

// A Claim is a node with its findings, counts and marks.
type Claim struct {
	*proof.Node
	Parts []*Claim
	// Findings are the reasons that its own evidence does not hold, and every opinion.
	Findings []Finding
	// Exemption is the setting that would exclude an open claim from the tree.
	Exemption string

	counts        counts
	marks         markSet
	flakySubjects []string
}

// New describes the tree of r.
func New(r *proof.Result) *Claim { return NewSubtree(r, r.Root) }

// NewSubtree describes the subtree n of r, ignoring causes that appear outside n.
func NewSubtree(r *proof.Result, n *proof.Node) *Claim {
	c := buildClaim(n, causeIndex{})
	if n == r.Root {
		c.Exemption = "" // The root cannot be exempted.
	}
	if r.IsSparse() {
		c.marks |= sparseBit
	}
	return c
}

func buildClaim(n *proof.Node, known causeIndex) *Claim {
	c := &Claim{Node: n}
	if n.Partial {
		c.marks |= partialBit
	}
	for _, part := range n.Parts {
		p := buildClaim(part, known)
		c.Parts = append(c.Parts, p)
		c.counts.add(p.counts)
		c.marks |= p.marks
		c.flakySubjects = append(c.flakySubjects, p.flakySubjects...)
	}
	for _, e := range n.Evidence {
		c.counts.add(countObservations(e))
		c.marks |= collectMarks(e)
		c.flakySubjects = append(c.flakySubjects, e.ListFlaky()...)
		for _, f := range listFindings(e) {
			f.DuplicateOf = known.findDuplicate(f, n, e)
			c.Findings = append(c.Findings, f)
		}
	}
	// Sort failures first: they often cause the open findings, and must survive truncation.
	rank := [...]int{proof.Failed: 0, proof.Skipped: 1, proof.OK: 2}
	slices.SortStableFunc(c.Findings, func(a, b Finding) int { return rank[a.Outcome] - rank[b.Outcome] })
	if len(n.Parts)+len(n.Evidence) == 0 {
		o := n.Obligations()[0].Observation
		o.Subject = ""
		c.Findings = []Finding{{Observation: o}}
	}
	if len(n.Parts) == 0 {
		c.counts.claims = 1
		if n.Status == proof.Open {
			c.Exemption = FormatExemption(n.ID)
		}
	}
	return c
}

// FormatExemption returns the setting, valid in CUE and YAML, that exempts a claim.
func FormatExemption(id string) string { return fmt.Sprintf(`exempt: {%q: "<reason>"}`, id) }

// AtomicClaims lists the claims at or below c that have no parts.
func (c *Claim) AtomicClaims() []*Claim { return c.appendAtomic(make([]*Claim, 0, c.counts.claims)) }

func (c *Claim) appendAtomic(list []*Claim) []*Claim {
	if len(c.Parts) == 0 {
		return append(list, c)
	}
	for _, part := range c.Parts {
		list = part.appendAtomic(list)
	}
	return list
}

// IsIncomplete reports whether the claim has the mark [Partial] or [Sparse].
func (c *Claim) IsIncomplete() bool { return c.marks&(partialBit|sparseBit) != 0 }

// IsCollapsible reports whether the claim holds without qualitative evidence, so that a report may collapse it.
func (c *Claim) IsCollapsible() bool { return IsCollapsible(c.Node) }

// IsCollapsible is [Claim.IsCollapsible] for a node. Such a node has no findings.
func IsCollapsible(n *proof.Node) bool {
	return n.Status == proof.Holds && n.Tags&proof.Qualitative == 0
}

// DuplicateOf returns the id of an earlier claim if all of c's findings are duplicates, and otherwise "".
func (c *Claim) DuplicateOf() string {
	if len(c.Findings) == 0 || slices.ContainsFunc(c.Findings, func(f Finding) bool { return f.DuplicateOf == "" }) {
		return ""
	}
	return c.Findings[0].DuplicateOf
}

// DistinctFindings returns the findings whose cause has not appeared before.
func (c *Claim) DistinctFindings() []Finding {
	return slices.DeleteFunc(slices.Clone(c.Findings), func(f Finding) bool { return f.DuplicateOf != "" })
}

// DuplicateFindings returns one finding for each other claim under which a cause of this one first appears.
func (c *Claim) DuplicateFindings() []Finding {
	var list []Finding
	listed := map[string]bool{"": true, c.ID: true}
	for _, f := range c.Findings {
		if !listed[f.DuplicateOf] {
			listed[f.DuplicateOf], list = true, append(list, f)
		}
	}
	return list
}

// FormatStatus returns "holds", "fails" or "is open".
func FormatStatus(s proof.Status) string {
	if s == proof.Open {
		return "is open"
	}
	return s.String()
}

// Summary counts the observations under the claim, as in "12 passed, 1 skipped".
func (c *Claim) Summary() string {
	if len(c.Parts) == 0 {
		return c.counts.String()
	}
	// Omit static observations, whose subjects differ in kind and have no meaningful sum.
	runs := counts{passed: c.counts.passed, failed: c.counts.failed, skipped: c.counts.skipped}
	return strings.TrimSuffix(Pluralize(c.counts.claims, "claim", "claims")+"; "+runs.String(), "; ")
}

// SummarizeEvidence counts the observations of e.
func SummarizeEvidence(e *proof.Evidence) string { return countObservations(e).String() }

// Pluralize returns n with the form of the noun that fits it.
func Pluralize(n int, singular, plural string) string {
	if n == 1 {
		return "1 " + singular
	}
	return strconv.Itoa(n) + " " + plural
}

// FormatDuration formats d with a precision that suits its magnitude.
func FormatDuration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "<1ms"
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(10 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

type counts struct{ claims, passed, ok, opinions, failed, findings, skipped, unchecked int }

func countObservations(e *proof.Evidence) counts {
	var n [proof.Skipped + 1]int
	for _, o := range e.Observations {
		// Beside an error, a skip without a subject explains that error and is no test.
		if o.Outcome != proof.Skipped || o.Subject != "" || e.Error == "" {
			n[o.Outcome]++
		}
	}
	switch e.Kind.Tag() {
	case proof.Runtime:
		return counts{passed: n[proof.OK], failed: n[proof.Failed], skipped: n[proof.Skipped]}
	case proof.Qualitative:
		return counts{opinions: n[proof.OK] + n[proof.Failed], unchecked: n[proof.Skipped]}
	}
	return counts{ok: n[proof.OK], findings: n[proof.Failed], unchecked: n[proof.Skipped]}
}

func (c *counts) add(d counts) {
	*c = counts{
		c.claims + d.claims, c.passed + d.passed, c.ok + d.ok, c.opinions + d.opinions,
		c.failed + d.failed, c.findings + d.findings, c.skipped + d.skipped, c.unchecked + d.unchecked,
	}
}

func (c counts) String() string {
	var list []string
	add := func(n int, singular, plural string) {
		if n > 0 {
			list = append(list, Pluralize(n, singular, plural))
		}
	}
	add(c.passed, "passed", "passed")
	add(c.ok, "ok", "ok")
	add(c.failed+c.findings, "failed", "failed")
	add(c.skipped, "skipped", "skipped")
	add(c.opinions, "opinion", "opinions")
	add(c.unchecked, "not checked", "not checked")
	return strings.Join(list, ", ")
}
