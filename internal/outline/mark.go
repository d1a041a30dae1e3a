package outline

import (
	"fmt"
	"slices"

	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/proof"
)

// A Mark is a caveat on a verdict.
type Mark struct {
	Name, Meaning string
	// Subjects names what the mark applies to, if that is known. Unlike the other fields, it is untrusted text.
	Subjects string
}

// Label returns the mark's name and subjects.
func (m Mark) Label() string { return JoinNonEmpty(": ", m.Name, m.Subjects) }

type markSet uint8

const (
	partialBit markSet = 1 << iota
	attestedBit
	flakyBit
	untracedBit
	assumedBit
	sparseBit
)

// The marks.
var (
	Partial  = Mark{Name: "partial", Meaning: "only the selected part was evaluated"}
	Attested = Mark{Name: "attested", Meaning: "the evidence was produced elsewhere, and only read here"}
	Flaky    = Mark{Name: "flaky", Meaning: "it passed after failing on the same inputs"}
	Untraced = Mark{Name: "untraced", Meaning: "what a process read could not be traced"}
	Assumed  = Mark{Name: "assumed", Meaning: "an untraced process was replayed, not run"}
	Sparse   = Mark{Name: "sparse", Meaning: "a sparse checkout excludes part of the repository, which was not checked"}
)

// allMarks is in the order of the bits.
var allMarks = [...]Mark{Partial, Attested, Flaky, Untraced, Assumed, Sparse}

func collectMarks(e *proof.Evidence) markSet {
	var m markSet
	if e.Attested {
		m |= attestedBit
	}
	if e.Flaky {
		m |= flakyBit
	}
	if e.Untraced {
		m |= untracedBit
	}
	if e.Assumed {
		m |= assumedBit
	}
	return m
}

func (m markSet) toSlice(flakySubjects []string) []Mark {
	if len(flakySubjects) > 0 {
		m |= flakyBit
	}
	var list []Mark
	for i, mark := range allMarks {
		if mark == Flaky {
			mark.Subjects = joinSubjects(flakySubjects)
		}
		if m&(1<<i) != 0 {
			list = append(list, mark)
		}
	}
	return list
}

// joinSubjects lists the first distinct subjects, and counts the others.
func joinSubjects(subjects []string) string {
	const maxListed, maxLength = 5, 120
	subjects = slices.Compact(slices.Sorted(slices.Values(subjects)))
	var listed []string
	for _, subject := range subjects[:min(len(subjects), maxListed)] {
		listed = append(listed, sanitize.Clip(subject, maxLength))
	}
	if len(subjects) > maxListed {
		return fmt.Sprintf("%s and %d more", JoinNonEmpty(", ", listed...), len(subjects)-maxListed)
	}
	return JoinNonEmpty(", ", listed...)
}

// Marks lists the caveats on the claim and all below it, so that a collapsed claim shows them too.
func (c *Claim) Marks() []Mark { return c.marks.toSlice(c.flakySubjects) }

// Marks lists the caveats on a leaf.
func Marks(e *proof.Evidence) []Mark { return collectMarks(e).toSlice(e.ListFlaky()) }

// A FlakyTest is a flaky subject of one claim.
type FlakyTest struct{ Claim, Subject string }

func (t FlakyTest) String() string { return t.Claim + ": " + t.Subject + " is flaky" }

// ListFlakyTests lists every flaky subject at or below root.
func ListFlakyTests(root *proof.Node) (tests []FlakyTest) {
	for n := range root.All() {
		for _, e := range n.Evidence {
			for _, subject := range e.ListFlaky() {
				tests = append(tests, FlakyTest{n.ID, subject})
			}
		}
	}
	return slices.Compact(tests)
}

// DescribeIgnored returns a sentence about a file of [proof.Result.Ignored].
func DescribeIgnored(f proof.File) string {
	return f.Path + " took part in a build, and is ignored by git (SHA-256 " + f.SHA256 + ")"
}
