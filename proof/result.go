package proof

import (
	"iter"
	"time"

	"github.com/warrantproof/warrant/internal/redact"
)

// A Result is an evaluated tree.
type Result struct {
	Root     *Node      `json:"root"`
	Exempt   []Omission `json:"exempt,omitempty"`   // taken out by the plan or by a source
	Untested []Omission `json:"untested,omitempty"` // optional claims that had no evidence
	Warnings []string   `json:"warnings,omitempty"` // problems that changed no verdict
	// Steps are those that the evidence relied on. Each cites only earlier ones.
	Steps []StepRecord `json:"steps,omitempty"`

	// OldestEvidence is when the oldest runtime result or check began. It is zero if there is none.
	OldestEvidence time.Time `json:"oldestEvidence,omitzero"`
	// Ignored lists the files under the root that took part in a build and are not in the manifest, by path.
	Ignored []File `json:"ignored,omitempty"`

	// Manifest lists the repository's files as the evidence saw them, by path, and what [Result.ListAbsent] returns.
	Manifest []File `json:"-"`
	// Fingerprint is equal for two results only if all of the above is.
	Fingerprint string `json:"-"`
	Stats       Stats  `json:"-"`

	mask func(string) string
}

// Mask replaces, in text that will leave the machine, [Options.Secrets], the values of the variables that the
// evaluation used, passwords in URLs, authorization headers, and the paths of the root and the home directory.
func (r *Result) Mask(text string) string {
	if r.mask == nil {
		return redact.MaskCredentials(text)
	}
	return r.mask(text)
}

// A Node is an evaluated claim. It has Parts or Evidence, never both.
type Node struct {
	Claim
	Status Status `json:"status"`
	Tags   Tags   `json:"tags"`
	// Partial says that some of the claim's support was not selected, so that
	// Status covers only the rest.
	Partial  bool        `json:"partial,omitzero"`
	Parts    []*Node     `json:"parts,omitempty"`
	Evidence []*Evidence `json:"evidence,omitempty"`
}

// Judge computes the node's status and tags from those of its children. It
// fails if any child fails, and holds if it has children and all hold.
func (n *Node) Judge() (Status, Tags) {
	var count [3]int
	var tags Tags
	for _, part := range n.Parts {
		count[part.Status]++
		tags |= part.Tags
	}
	for _, e := range n.Evidence {
		count[e.Status]++
		tags |= e.Kind.Tag()
	}
	switch {
	case count[Fails] > 0:
		return Fails, tags
	case count[Holds] > 0 && count[Open] == 0:
		return Holds, tags
	}
	return Open, tags
}

// All yields n and every claim below it, parents first.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, part := range n.Parts {
		if !part.walk(yield) {
			return false
		}
	}
	return true
}

// Find returns the claim with the given id at or below n, or nil.
func (n *Node) Find(id string) *Node {
	for node := range n.All() {
		if node.ID == id {
			return node
		}
	}
	return nil
}

// Evidence is an evaluated primitive: a leaf of the tree.
type Evidence struct {
	Rule         string        `json:"rule"`
	Kind         Kind          `json:"kind"`
	ClauseHash   string        `json:"clauseHash"`
	Status       Status        `json:"status"`
	Observations []Observation `json:"observations,omitempty"`
	Expected     []string      `json:"expected,omitempty"` // subjects that must be ok
	Error        string        `json:"error,omitempty"`    // why the source did not finish
	Attested     bool          `json:"attested,omitzero"`
	Flaky        bool          `json:"flaky,omitzero"`    // it passed after failing on the same inputs
	Untraced     bool          `json:"untraced,omitzero"` // it depends on a process that could not be traced
	Assumed      bool          `json:"assumed,omitzero"`  // and that process was replayed, not run
	Reads        Reads         `json:"reads,omitzero"`
}

// Judge computes the leaf's status. It fails on any failed observation. It
// holds if it has an ok one, ended without error, and every expected subject
// was seen and always ok.
func (e *Evidence) Judge() Status {
	ok := false
	for _, o := range e.Observations {
		if o.Outcome == Failed {
			return Fails
		}
		ok = ok || o.Outcome == OK
	}
	if ok && e.Error == "" && len(e.Missing()) == 0 {
		return Holds
	}
	return Open
}

// Missing returns the expected subjects that were never seen, or were seen and not ok.
func (e *Evidence) Missing() []string {
	if len(e.Expected) == 0 {
		return nil
	}
	ok := make(map[string]bool, len(e.Observations))
	for _, o := range e.Observations {
		before, seen := ok[o.Subject]
		ok[o.Subject] = o.Outcome == OK && (before || !seen)
	}
	var missing []string
	for _, subject := range e.Expected {
		if !ok[subject] {
			missing = append(missing, subject)
		}
	}
	return missing
}

// ListFlaky returns the subjects whose observations have [FactFlaky].
func (e *Evidence) ListFlaky() (subjects []string) {
	for i := range e.Observations {
		if o := &e.Observations[i]; o.Facts[FactFlaky] == "true" {
			subjects = append(subjects, o.Subject)
		}
	}
	return subjects
}

// Reads is what a leaf or a step used directly.
type Reads struct {
	Files []string `json:"files,omitempty"` // files under the root whose content it read, sorted
	Other int      `json:"other,omitzero"`  // how many other inputs it had
	Steps []int    `json:"steps,omitzero"`  // indexes into [Result.Steps]
}

// A StepRecord describes a step that evidence relied on.
type StepRecord struct {
	ID         string `json:"id"`
	ClauseHash string `json:"clauseHash"`
	Reads      Reads  `json:"reads,omitzero"`
}

// Stats tells how the memo served an evaluation. It counts leaves and steps.
type Stats struct {
	Hits     int      `json:"hits"`
	Misses   []Miss   `json:"misses"`
	Untraced []string `json:"untraced,omitempty"` // why processes could not be traced
}

// A Miss is a leaf or step that was computed.
type Miss struct {
	ID       string        `json:"id"`
	Step     bool          `json:"step,omitzero"`
	Reason   string        `json:"reason"`
	Duration time.Duration `json:"nanoseconds"`     // without the time spent waiting for other steps
	Notes    []string      `json:"notes,omitempty"` // from [Pass.Note], and why it will not replay
}
