package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An Obligation is something that must be created or changed for a claim to hold.
type Obligation struct {
	Claim  string   `json:"claim"`
	Also   []string `json:"also,omitempty"` // other claims that wait for the same thing
	Status Status   `json:"status"`
	Kind   Kind     `json:"kind,omitempty"`
	Observation
}

// Obligations lists what must change for the root to hold.
// Causes come before consequences: static findings first, then runtime ones,
// then opinions, each in the order of the tree. A cause that several claims
// share is listed once.
func (r *Result) Obligations() []Obligation {
	var all []Obligation
	for n := range r.Root.All() {
		all = append(all, n.Obligations()...)
	}
	rank := func(o Obligation) Tags { return cmp.Or(o.Kind.Tag(), Runtime) }
	slices.SortStableFunc(all, func(a, b Obligation) int { return cmp.Compare(rank(a), rank(b)) })

	type cause struct {
		subject, file, detail, remedy string
		line                          int
	}
	first := map[cause]int{}
	var list []Obligation
	for _, o := range all {
		c := cause{o.Subject, o.File, o.Detail, o.Remedy, o.Line}
		i, seen := first[c]
		if !seen {
			first[c] = len(list)
			list = append(list, o)
			continue
		}
		if o.Claim != list[i].Claim && !slices.Contains(list[i].Also, o.Claim) {
			list[i].Also = append(list[i].Also, o.Claim)
		}
		if o.Status == Fails {
			list[i].Status = Fails
		}
	}
	return list
}

// Obligations lists what the node's own evidence lacks. It leaves out the node's parts.
func (n *Node) Obligations() []Obligation {
	if len(n.Parts)+len(n.Evidence) == 0 {
		return []Obligation{{Claim: n.ID, Observation: Observation{
			Outcome: Skipped, Subject: n.ID, Detail: "nothing supports this claim: " + n.What, Remedy: "give it evidence, or exempt it",
		}}}
	}
	var list []Obligation
	for _, e := range n.Evidence {
		for _, o := range e.Shortfall() {
			list = append(list, Obligation{Claim: n.ID, Status: e.Status, Kind: e.Kind, Observation: o})
		}
	}
	return list
}

// Shortfall returns the reasons that the leaf does not hold, as observations:
// its failures, the skips that matter, subjects never seen, and its error.
func (e *Evidence) Shortfall() []Observation {
	if e.Status == Holds {
		return nil
	}
	unseen := map[string]bool{}
	for _, subject := range e.Missing() {
		unseen[subject] = true
	}
	onlySkips := hasOnlySkips(e.Observations)
	var list []Observation
	explained := false // by an observation about the whole source, which says more than the error
	for _, o := range e.Observations {
		isAboutSource := o.Subject == "" && o.Outcome != OK
		if isAboutSource || o.Outcome == Failed || o.Outcome == Skipped && (onlySkips || unseen[o.Subject]) {
			list, explained = append(list, o), explained || isAboutSource
			delete(unseen, o.Subject)
		}
	}
	if explained {
		return list
	}
	if e.Error != "" {
		return append(list, Observation{Outcome: Skipped, Detail: e.Error})
	}
	for _, subject := range e.Expected {
		if unseen[subject] {
			list = append(list, Observation{Outcome: Skipped, Subject: subject, Detail: "was expected, and not seen"})
		}
	}
	if len(list) == 0 {
		list = append(list, Observation{Outcome: Skipped, Detail: e.Rule + " reported nothing"})
	}
	return list
}

func hasOnlySkips(seen []Observation) bool {
	return len(seen) > 0 && !slices.ContainsFunc(seen, func(o Observation) bool { return o.Outcome != Skipped })
}

// Compare describes each rule whose status or outcomes differ between two
// evaluations of one plan, such as a replay and a fresh run. It ignores details, which can hold times.
func Compare(before, after *Result) []string {
	a, b := collectVerdicts(before), collectVerdicts(after)
	for id := range a {
		b[id] = cmp.Or(b[id], verdict{status: "absent"})
	}
	var list []string
	for id, current := range b {
		previous := cmp.Or(a[id], verdict{status: "absent"})
		if previous.status != current.status {
			list = append(list, fmt.Sprintf("%s: %s, then %s", id, previous.status, current.status))
		} else if previous != current {
			list = append(list, fmt.Sprintf("%s: %s both times, on different observations", id, current.status))
		}
	}
	slices.Sort(list)
	return list
}

type verdict struct{ status, outcomes string }

func collectVerdicts(r *Result) map[string]verdict {
	all := map[string]verdict{}
	for n := range r.Root.All() {
		for _, e := range n.Evidence {
			var outcomes []string
			for _, o := range e.Observations {
				outcomes = append(outcomes, o.Subject+" "+o.Outcome.String())
			}
			slices.Sort(outcomes)
			all[e.Rule] = verdict{e.Status.String(), strings.Join(outcomes, "\n")}
		}
	}
	return all
}
