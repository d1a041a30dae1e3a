package outline

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// A Finding is an observation that a report shows.
type Finding struct {
	proof.Observation
	Kind proof.Kind
	// DuplicateOf names the claim under which the same cause first appears, if it does so earlier.
	DuplicateOf string
}

func listFindings(e *proof.Evidence) []Finding {
	var list []Finding
	if e.Kind.Tag() == proof.Qualitative {
		list = filterObservations(e, proof.OK)
	}
	for _, o := range e.Shortfall() {
		list = append(list, Finding{Observation: o, Kind: e.Kind})
	}
	return list
}

// filterObservations lists a leaf's observations with the given outcome.
func filterObservations(e *proof.Evidence, outcome proof.Outcome) []Finding {
	var list []Finding
	for _, o := range e.Observations {
		if o.Outcome == outcome {
			list = append(list, Finding{Observation: o, Kind: e.Kind})
		}
	}
	return list
}

// AllObservations lists the findings of e, followed by [OtherObservations].
func AllObservations(e *proof.Evidence) []Finding {
	return append(listFindings(e), OtherObservations(e)...)
}

// OtherObservations lists the observations of e that are not findings: skips that do not affect its status, then passes, flaky ones first.
func OtherObservations(e *proof.Evidence) []Finding {
	affectsStatus := map[string]bool{}
	for _, o := range e.Shortfall() {
		affectsStatus[o.Subject] = affectsStatus[o.Subject] || o.Outcome == proof.Skipped
	}
	list := slices.DeleteFunc(filterObservations(e, proof.Skipped), func(f Finding) bool { return affectsStatus[f.Subject] })
	if e.Kind.Tag() != proof.Qualitative {
		passes := filterObservations(e, proof.OK)
		if len(e.ListFlaky()) > 0 {
			slices.SortStableFunc(passes, func(a, b Finding) int { return cmp.Compare(b.Facts[proof.FactFlaky], a.Facts[proof.FactFlaky]) })
		}
		list = append(list, passes...)
	}
	return list
}

// Status returns the status of a claim whose only evidence is f.
func (f Finding) Status() proof.Status {
	switch f.Outcome {
	case proof.OK:
		return proof.Holds
	case proof.Failed:
		return proof.Fails
	}
	return proof.Open
}

// Opinion returns "opinion of <model>" if the finding is a qualitative verdict, and otherwise "".
func (f Finding) Opinion() string {
	if f.Kind.Tag() != proof.Qualitative || f.Outcome == proof.Skipped {
		return ""
	}
	return "opinion of " + cmp.Or(f.Facts["model"], "an unnamed reviewer")
}

// Position returns as much of file:line:column as is known.
func (f Finding) Position() string {
	position := f.File
	if position != "" && f.Line > 0 {
		position += ":" + strconv.Itoa(f.Line)
		if f.Column > 0 {
			position += ":" + strconv.Itoa(f.Column)
		}
	}
	return position
}

// Title returns the finding's subject and opinion, without its position or detail.
func (f Finding) Title() string {
	subject := f.Subject
	if subject == f.File || strings.HasPrefix(f.Detail, subject+" ") || strings.HasPrefix(f.Detail, subject+":") {
		subject = ""
	}
	return JoinNonEmpty(": ", subject, f.Opinion())
}

// Notes returns the facts as "name value", sorted, without an opinion's model.
func (f Finding) Notes() string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(f.Facts)) {
		if name != "model" || f.Opinion() == "" {
			list = append(list, name+" "+f.Facts[name])
		}
	}
	return strings.Join(list, ", ")
}

// JoinNonEmpty joins the parts that are not empty.
func JoinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}

type cause struct {
	file, subject, detail, remedy string
	line                          int
}

type occurrence struct {
	claim  string
	leaf   *proof.Evidence
	failed bool
}

// causeIndex maps each cause to its first occurrence.
type causeIndex map[cause]occurrence

func (known causeIndex) findDuplicate(f Finding, n *proof.Node, e *proof.Evidence) string {
	if f.Opinion() != "" || f.Detail == "" {
		return ""
	}
	c := cause{f.File, f.Subject, f.Detail, f.Remedy, f.Line}
	// A position or a multi-line message identifies a cause, regardless of the subject.
	if f.Line > 0 || strings.Contains(strings.TrimSpace(f.Detail), "\n") {
		c.subject = ""
	}
	first, seen := known[c]
	// A failure is never reported as a duplicate of an open finding.
	if failed := f.Outcome == proof.Failed; !seen || failed && !first.failed {
		known[c] = occurrence{n.ID, e, failed}
		return ""
	}
	// Identical failures of two tests in one leaf are both reported.
	if first.leaf == e {
		return ""
	}
	return first.claim
}
