package engine

import (
	"cmp"
	"slices"

	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/parallel"
	"github.com/warrantproof/warrant/internal/resultcache"
)

// A Validity says whether a result still describes the inputs at the end of a round.
type Validity uint8

// The validities, from the mildest. A process reads a file when it opens it, and
// not when a step hashed it, so a result also depends on the inputs of its steps.
const (
	// Valid results are reported and stored.
	Valid Validity = iota
	// RewrittenUntraced: a file was written and has its old content, and an untraced
	// process of the task may have done that. The result is reported, and not stored.
	RewrittenUntraced
	// ChangedUntraced: the same, with new content. The task runs a second time, and that result is reported.
	ChangedUntraced
	// Changed: an input differs. The task is verified again, which may replay it.
	Changed
	// Rewritten: a file was written and has its old content. No digest shows what
	// the task read, so it runs again.
	Rewritten
)

func (v Validity) merge(other Validity) Validity {
	if min(v, other) == RewrittenUntraced && max(v, other) == Changed {
		return Rewritten
	}
	return max(v, other)
}

// A Finding is a validity, with the change that caused it.
type Finding struct {
	Validity Validity
	Cause    string
}

func (f *Finding) merge(other Finding) {
	if other.Validity > f.Validity {
		f.Cause = other.Cause
	}
	f.Validity = f.Validity.merge(other.Validity)
}

// An Assessment is what the audit found of one node.
type Assessment struct {
	Node *Node
	// Finding is the validity of the node's result.
	Finding
	// Miss is nil if the node was replayed.
	Miss *Miss
	// Assumed is set if an untraced run, of the node or a step below it, was replayed.
	Assumed bool

	task    *pendingTask // nil if the node was clean
	changes []inputChange
	subtree Finding // of the inputs of the node and of every step below it
}

type inputChange struct {
	Finding
	path string
}

// An Audit is a finished round, whose inputs have been inspected a second time.
type Audit struct {
	Plan   *Node
	Leaves []*Node
	// Assessments covers every node that the plan or a leaf depends on, each after its steps.
	Assessments []*Assessment
	Manifest    []input.File

	round  *round
	byNode map[*Node]*Assessment
}

// Of returns the assessment of n.
func (a *Audit) Of(n *Node) *Assessment { return a.byNode[n] }

func (r *round) audit(current *input.Snapshot) *Audit {
	a := &Audit{Plan: r.plan, Leaves: r.leaves, round: r, byNode: make(map[*Node]*Assessment, len(r.graph.vertices)+len(r.tasks))}
	for _, leaf := range r.leaves {
		a.collect(leaf)
	}
	a.collect(r.plan)
	parallel.For(len(a.Assessments), func(i int) { a.findChanges(a.Assessments[i], current) })
	for _, assessment := range a.Assessments {
		a.propagate(assessment)
	}
	return a
}

func (a *Audit) collect(n *Node) {
	if a.byNode[n] != nil {
		return
	}
	assessment := &Assessment{Node: n, task: a.round.tasks[n.Key]}
	assessment.Miss = assessment.task.getMiss()
	a.byNode[n] = assessment
	for _, dep := range n.Deps {
		a.collect(dep)
	}
	a.Assessments = append(a.Assessments, assessment)
}

// findChanges compares a node's own inputs with their current states.
func (a *Audit) findChanges(assessment *Assessment, current *input.Snapshot) {
	e := assessment.Node.Entry
	isVolatile := e.NoReplay != "" && e.Verdict != resultcache.FailedAtRuntime
	carried := a.round.carried[assessment.Node.Key]
	ranThisRound := assessment.Miss != nil && (carried == nil || carried.record != assessment.task.record)
	for i, recorded := range e.Inputs {
		read := input.Read{Recorded: recorded, Untraced: e.Inexact}
		if assessment.Miss != nil {
			read = *assessment.task.record.reads[i]
		}
		if !ranThisRound && recorded.Access == input.Content {
			read.Signature = a.round.inputs.Inspect(recorded.Input).Signature
		}
		// A later task may have rewritten an output. The next evaluation notices that.
		if recorded.Access == input.Output {
			continue
		}
		// Neither the memo nor the manifest says anything of what a volatile run found outside the root.
		if read.Overwritten || recorded.Access == input.Endpoint || isVolatile && !input.IsUnderRoot(recorded.Name) {
			continue
		}
		found := current.Inspect(recorded.Input)
		var change Finding
		if _, isRegular := input.ContentHash(found.State); found.State != recorded.State {
			if change = (Finding{Changed, recorded.DescribeChange(found.State)}); read.Untraced {
				change.Validity = ChangedUntraced
			}
		} else if recorded.Access == input.Content && isRegular && found.Signature != read.Signature {
			if change = (Finding{Rewritten, recorded.Name + " was rewritten"}); read.Untraced {
				change.Validity = RewrittenUntraced
			}
		} else {
			continue
		}
		assessment.changes = append(assessment.changes, inputChange{change, a.round.session.env.Path(recorded.Name)})
	}
}

// propagate sets a node's validity, after that of its steps.
func (a *Audit) propagate(assessment *Assessment) {
	wasReplayed := assessment.Miss == nil
	assessment.Assumed = wasReplayed && assessment.Node.Entry.Untraced != ""
	for _, change := range assessment.changes {
		assessment.subtree.merge(change.Finding)
		// A replay read nothing, so a file that has its old content again cannot have affected it.
		if wasReplayed && (change.Validity == Changed || change.Validity == ChangedUntraced) {
			assessment.merge(change.Finding)
		}
	}
	for _, node := range assessment.Node.Deps {
		dep := a.byNode[node]
		assessment.subtree.merge(dep.subtree)
		assessment.Assumed = assessment.Assumed || dep.Assumed
		if wasReplayed {
			assessment.merge(dep.Finding)
		}
	}
	if !wasReplayed && !a.causedEveryChange(assessment.task.record.writes, assessment, map[*Assessment]bool{}) {
		assessment.Finding = assessment.subtree
	}
}

// causedEveryChange reports whether every change at or below a node is a file that is in writes and has its old content.
func (a *Audit) causedEveryChange(writes []string, assessment *Assessment, visited map[*Assessment]bool) bool {
	if assessment.subtree.Validity == Valid || visited[assessment] {
		return true
	}
	visited[assessment] = true
	isForeign := func(c inputChange) bool {
		_, wrote := slices.BinarySearch(writes, c.path)
		return c.Validity != Rewritten || !wrote
	}
	return !slices.ContainsFunc(assessment.changes, isForeign) &&
		!slices.ContainsFunc(assessment.Node.Deps, func(dep *Node) bool { return !a.causedEveryChange(writes, a.byNode[dep], visited) })
}

func (a *Audit) needsSecondRound() bool {
	return slices.ContainsFunc(a.Assessments, func(assessment *Assessment) bool { return assessment.Validity >= ChangedUntraced })
}

// hasNewNodes reports whether the round used a step or leaf that its graph lacked.
func (a *Audit) hasNewNodes() bool {
	return slices.ContainsFunc(a.Assessments, func(assessment *Assessment) bool {
		return assessment.task != nil && assessment.task.origin != fromGraph && assessment.Node.Key.Role != resultcache.Transient
	})
}

// isReplayable reports whether every node is valid and can be replayed.
func (a *Audit) isReplayable() bool {
	return !slices.ContainsFunc(a.Assessments, func(assessment *Assessment) bool {
		return assessment.Validity != Valid || assessment.Node.Entry.NoReplay != ""
	})
}

// findCarried returns the runs that a second round may reuse if their steps give the same results.
func (a *Audit) findCarried() map[resultcache.TaskKey]*pendingTask {
	carried := map[resultcache.TaskKey]*pendingTask{}
	for _, assessment := range a.Assessments {
		validity := assessment.Validity
		if assessment.Miss == nil || validity == Rewritten || validity == ChangedUntraced ||
			slices.ContainsFunc(assessment.changes, func(c inputChange) bool { return c.Validity == Changed }) {
			continue
		}
		t := assessment.task
		if validity == RewrittenUntraced {
			// The second round's steps will not show the rewrite.
			entry := *t.node.Entry
			entry.NoReplay = cmp.Or(entry.NoReplay, "a file under the root was rewritten while it ran")
			t = &pendingTask{node: &Node{Entry: &entry, Err: t.node.Err, value: t.node.value}, record: t.record}
		}
		carried[assessment.Node.Key] = t
	}
	return carried
}
