package certificate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// A Difference is what changed from one certificate to another, in the order of the tree.
type Difference struct {
	// Weakened lists the changes that reduce what the certificate guarantees.
	Weakened []Change `json:"weakened"`
	// Other lists the remaining changes, such as new claims and tests.
	Other []Change `json:"other"`
}

// A Change is one difference in one claim.
type Change struct {
	Kind    ChangeKind `json:"kind"`
	Claim   string     `json:"claim"`
	Subject string     `json:"subject,omitempty"` // the test, term or kind of evidence, if it concerns one
	Detail  string     `json:"detail"`            // the rest of a sentence that starts with the claim
}

// String returns the change as a sentence. It holds text from the certificates, unescaped.
func (c Change) String() string { return c.Claim + " " + c.Detail }

// A ChangeKind classifies a change.
type ChangeKind string

// The changes that weaken.
const (
	ClaimLost      ChangeKind = "claim-lost"
	ClaimUnchecked ChangeKind = "claim-unchecked" // the later certificate is partial, and leaves it out
	ClaimExempted  ChangeKind = "claim-exempted"
	ClaimUntested  ChangeKind = "claim-untested" // it had tests, and none of them runs now
	ClaimRegressed ChangeKind = "claim-regressed"
	TagsWeakened   ChangeKind = "tags-weakened"
	EvidenceLost   ChangeKind = "evidence-lost"
	NowAttested    ChangeKind = "now-attested"
	TermChanged    ChangeKind = "term-changed" // see [proof.Claim.Terms]
	TestRemoved    ChangeKind = "test-removed"
	TestSkipped    ChangeKind = "test-skipped"
	TestRegressed  ChangeKind = "test-regressed"
)

// The other changes.
const (
	ClaimAdded      ChangeKind = "claim-added"
	StatusChanged   ChangeKind = "status-changed"
	TestsAdded      ChangeKind = "tests-added"
	UntestedAdded   ChangeKind = "untested-added" // new, and without tests from the start
	ExemptionLifted ChangeKind = "exemption-lifted"
)

// Diff compares two certificates. A claim that a partial after omits counts as weakened, because its state is unknown.
func Diff(before, after *Certificate) *Difference {
	d := differ{
		difference:   &Difference{Weakened: []Change{}, Other: []Change{}},
		claimsBefore: indexClaims(before.result.Root), claimsAfter: indexClaims(after.result.Root),
		exemptBefore: indexReasons(before.result.Exempt),
		exemptAfter:  indexReasons(after.result.Exempt), untestedAfter: indexReasons(after.result.Untested),
		coveredHash: new(hasher).hashLines("term", proof.Covered),
	}
	d.compareClaim(before.result.Root, nil)
	for n := range after.result.Root.All() {
		if d.claimsBefore[n.ID] == nil && len(n.Parts) == 0 {
			d.addOtherChange(ClaimAdded, n.ID, "is new, and %s", formatStatus(n.Status))
		}
	}
	// An exemption can cover many findings under one id, so they are counted.
	wasExempt := map[string]int{}
	for _, o := range before.result.Exempt {
		wasExempt[o.ID]++
	}
	for _, o := range after.result.Exempt {
		if wasExempt[o.ID]--; wasExempt[o.ID] < 0 && (d.claimsBefore[o.ID] == nil || d.claimsAfter[o.ID] != nil) { // compareClaim has reported the others.
			d.addWeakening(ClaimExempted, o.ID, "", "is now exempt: %s", o.Reason)
		}
	}
	for _, o := range before.result.Exempt {
		if _, still := d.exemptAfter[o.ID]; !still && !after.result.Root.Partial {
			d.addOtherChange(ExemptionLifted, o.ID, "is no longer exempt")
		}
	}
	wasUntested := indexReasons(before.result.Untested)
	for _, o := range after.result.Untested {
		if _, known := wasUntested[o.ID]; !known && d.claimsBefore[o.ID] == nil {
			d.addOtherChange(UntestedAdded, o.ID, "is new, and untested: %s", o.Reason)
		}
	}
	return d.difference
}

type differ struct {
	difference                 *Difference
	claimsBefore, claimsAfter  map[string]*proof.Node
	exemptBefore               map[string]string
	exemptAfter, untestedAfter map[string]string // in the later certificate
	coveredHash                string            // the hash of [proof.Covered]
}

func indexReasons(list []proof.Omission) map[string]string {
	m := make(map[string]string, len(list))
	for _, o := range list {
		m[o.ID] = o.Reason
	}
	return m
}

func (d *differ) addWeakening(kind ChangeKind, claim, subject, format string, args ...any) {
	d.difference.Weakened = append(d.difference.Weakened, Change{kind, claim, subject, fmt.Sprintf(format, args...)})
}

func (d *differ) addOtherChange(kind ChangeKind, claim, format string, args ...any) {
	d.difference.Other = append(d.difference.Other, Change{Kind: kind, Claim: claim, Detail: fmt.Sprintf(format, args...)})
}

// compareClaim reports the changes to the claim before and its parts, and returns whether any of them
// regressed. parent is its nearest ancestor that exists in the later certificate.
func (d *differ) compareClaim(before, parent *proof.Node) (regressed bool) {
	after := d.claimsAfter[before.ID]
	switch reason, untested := d.untestedAfter[before.ID]; {
	case after != nil:
		parent = after
		d.compareTerms(before, after)
		d.compareEvidence(before, after)
	case untested:
		d.addWeakening(ClaimUntested, before.ID, "", "is now untested: %s", reason)
	case parent != nil && parent.Partial && d.exemptAfter[before.ID] == "":
		d.addWeakening(ClaimUnchecked, before.ID, "", "is not in the later certificate, which is partial")
		return false
	case d.exemptAfter[before.ID] != "":
		d.addWeakening(ClaimExempted, before.ID, "", "is now exempt: %s", d.exemptAfter[before.ID])
		return false
	case isPlaceholder(before) && parent != nil && containsClaim(parent, d.isNew):
		return false
	default:
		d.addWeakening(ClaimLost, before.ID, "", "is no longer claimed")
	}
	d.compareTests(before, after)
	for _, part := range before.Parts {
		regressed = d.compareClaim(part, parent) || regressed
	}
	switch {
	case after == nil || after.Status == before.Status || regressed: // The part's regression is more specific.
	case !before.Partial && (before.Status == proof.Holds || after.Status == proof.Fails):
		d.addWeakening(ClaimRegressed, before.ID, "", "%s, and now %s", formatPastStatus(before.Status), formatStatus(after.Status))
		return true
	case len(after.Parts) == 0:
		d.addOtherChange(StatusChanged, before.ID, "%s, and now %s", formatPastStatus(before.Status), formatStatus(after.Status))
	}
	return regressed
}

// isPlaceholder reports whether n only substituted for the claims of invalid artifacts.
func isPlaceholder(n *proof.Node) bool {
	return n.Status == proof.Open && strings.HasSuffix(n.ID, ".are_read")
}

// isNew reports whether the later claim n is new, or has more terms than before.
func (d *differ) isNew(n *proof.Node) bool {
	before := d.claimsBefore[n.ID]
	return before == nil || len(n.Terms) > len(before.Terms)
}

func formatPastStatus(s proof.Status) string { return [...]string{"was open", "held", "failed"}[s] }

// compareTerms reports every changed term, because a hash does not show whether it became
// stricter. Only an added [proof.Covered] term is not a weakening.
func (d *differ) compareTerms(beforeClaim, afterClaim *proof.Node) {
	all := map[string]string{}
	maps.Copy(all, beforeClaim.Terms)
	maps.Copy(all, afterClaim.Terms)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch before, after := beforeClaim.Terms[name], afterClaim.Terms[name]; {
		case before == "" && after == d.coveredHash:
		case before == d.coveredHash && after == "":
			d.addWeakening(TermChanged, beforeClaim.ID, name, "no longer covers %s", name)
		case before == "":
			d.addWeakening(TermChanged, beforeClaim.ID, name, "has changed: %q is now set", name)
		case after == "":
			d.addWeakening(TermChanged, beforeClaim.ID, name, "has changed: %q is no longer set", name)
		case before != after:
			d.addWeakening(TermChanged, beforeClaim.ID, name, "has changed: %q is different", name)
		}
	}
}

func (d *differ) compareEvidence(before, after *proof.Node) {
	if len(before.Parts) > 0 && len(after.Parts) > 0 {
		return // The parts are compared individually.
	}
	baseline := summarizeEvidence(before)
	// S is stronger than R, and R than Q. Additional evidence of a weaker kind is not a weakening.
	lost, gained := baseline.tags&^after.Tags, after.Tags&^before.Tags
	strongestLost := lost & -lost
	if lost != 0 && gained&(strongestLost-1) == 0 {
		d.addWeakening(TagsWeakened, before.ID, "", "rested on [%s], and now on [%s]", before.Tags, after.Tags)
	} else if len(after.Parts) == 0 && len(after.Evidence) < len(before.Evidence) && summarizeEvidence(after).isLessThan(baseline) {
		d.addWeakening(EvidenceLost, before.ID, "", "rested on %d rules, and now on %d", len(before.Evidence), len(after.Evidence))
	}
	if attested := hasEvidence(isAttested); containsClaim(after, attested) && !containsClaim(before, attested) {
		d.addWeakening(NowAttested, before.ID, "", "now rests on attested evidence")
	}
}

// An evidenceSummary summarizes a claim's evidence. tags and ruleCount exclude open leaves, so that one (such as a test
// of a missing package) can be replaced by a leaf of another kind with as many subjects.
type evidenceSummary struct {
	tags         proof.Tags
	ruleCount    int
	subjectCount int // including those of open leaves
}

func (w evidenceSummary) isLessThan(other evidenceSummary) bool {
	return w.ruleCount < other.ruleCount || w.subjectCount < other.subjectCount
}

func summarizeEvidence(claim *proof.Node) (w evidenceSummary) {
	for n := range claim.All() {
		for _, e := range n.Evidence {
			if e.Status != proof.Open {
				w.tags, w.ruleCount = w.tags|e.Kind.Tag(), w.ruleCount+1
			}
			subjects := map[string]bool{}
			for _, o := range e.Observations {
				subjects[o.Subject] = true
			}
			w.subjectCount += max(1, len(subjects))
		}
	}
	return w
}
