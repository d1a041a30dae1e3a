package engine

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/warrantproof/warrant/internal/codeid"
	"github.com/warrantproof/warrant/internal/resultcache"
)

// A candidate is an entry whose own inputs are unchanged. It is replayed once
// each of its steps is known to give the same result.
type candidate struct {
	entry  *resultcache.Entry
	origin origin
	value  *decodedValue
	record *runRecord
	deps   []*Node // of the edges that are verified so far
	// byStep indexes the edges of an entry with StartToVerify.
	byStep map[edgeKey]string
}

// A search iterates over the entries of one task: the previous round's, the graph's, then each tier's history.
type search struct {
	current *candidate
	stage   searchStage
	history resultcache.History
	index   int // into history

	// isOpen is set while the task runs, and a candidate may yet be confirmed.
	isOpen atomic.Bool
	// recipe is an entry from which the task can be restored.
	recipe atomic.Pointer[resultcache.Entry]
	// previous is the most recent entry, and mismatch why it is not a candidate, if that is known.
	previous *resultcache.Entry
	mismatch string
	// unreliable lists the entries that failed at run time, or are flaky.
	unreliable []*resultcache.Entry
}

type searchStage uint8

const (
	searchCarried searchStage = iota
	searchGraph
	searchLocalTier
	searchSharedTier
	searchExhausted
)

// findCandidate returns t's next candidate, or nil.
func (r *round) findCandidate(t *pendingTask) *candidate {
	s := &t.search
	for {
		var c *candidate
		switch {
		case s.index < s.history.Len():
			entry, err := s.history.Entry(s.index)
			if s.index++; err != nil {
				s.noteUnreadable(err)
				continue
			}
			c = &candidate{entry: entry, origin: fromLocalTier}
			if s.stage > searchSharedTier {
				c.origin = fromSharedTier
			}
		case s.stage == searchExhausted:
			return nil
		default:
			c = r.startStage(t)
			s.stage++
		}
		if c != nil && r.acceptCandidate(t, c) {
			return c
		}
	}
}

// startStage returns the one entry of the search's stage, or loads its history.
func (r *round) startStage(t *pendingTask) *candidate {
	s, session := &t.search, r.session
	var err error
	switch {
	case s.stage == searchCarried:
		if before := r.carried[t.key]; before != nil {
			return &candidate{entry: before.node.Entry, origin: computed, value: before.node.value, record: before.record}
		}
	case s.stage == searchGraph:
		if n := r.graph.find(t.key); n != nil && n.hasResult() {
			return &candidate{entry: n.Entry, origin: fromGraph, value: n.value}
		}
	case t.key.Role == resultcache.Transient:
	case s.stage == searchLocalTier:
		s.history, err = session.cache.History(session.ctx, resultcache.Local, t.key)
	case session.cache.Has(resultcache.Shared) && !session.fresh:
		s.index = 0
		session.scheduler.waitForRemote(func() { s.history, err = session.cache.History(session.ctx, resultcache.Shared, t.key) })
	}
	if err != nil {
		s.noteUnreadable(err)
	}
	return nil
}

// release frees the entries of a task that has its node.
func (s *search) release() {
	s.history, s.previous, s.unreliable = resultcache.History{}, nil, nil

}

func (s *search) noteUnreadable(err error) {
	if s.previous == nil {
		s.mismatch = cmp.Or(s.mismatch, "its entry cannot be used: "+err.Error())
	}
}

// acceptCandidate reports whether c can be replayed if its steps are unchanged.
func (r *round) acceptCandidate(t *pendingTask, c *candidate) bool {
	s, e := &t.search, c.entry
	if e.Clause == t.key.Clause && e.Definition != "" {
		s.recipe.Store(e)
	}
	if c.origin == computed {
		r.inputs.FindChanged(e.Inputs) // the audit has checked them, and will compare them with these signatures
		return true
	}
	if e.Clause == t.key.Clause && (e.Verdict == resultcache.FailedAtRuntime || e.PassStreak > 0) {
		s.unreliable = append(s.unreliable, e)
	}
	if r.session.fresh {
		return false
	}
	mismatch := r.findMismatch(t.key, c)
	if s.previous == nil {
		s.previous, s.mismatch = e, cmp.Or(s.mismatch, mismatch)
	}
	return mismatch == "" && e.NoReplay == ""
}

// findMismatch says why c cannot be replayed, whatever its steps give, or returns "".
func (r *round) findMismatch(key resultcache.TaskKey, c *candidate) string {
	e, session := c.entry, r.session
	switch {
	case !codeid.IsCurrent(e.Code):
		return "the program that checks it changed"
	case e.Clause != key.Clause:
		return "its rule or settings changed"
	case !session.cache.Trusts(e.Signers):
		return "its entry was signed by a key that is no longer trusted"
	}
	if change := r.inputs.DescribeFirstChange(e.Inputs); change != "" || e.NoReplay != "" {
		return change
	}
	if session.hasExpired(e) {
		return "its result is older than the maximum age"
	}
	var checked resultcache.Positions
	if c.origin == fromGraph {
		checked = r.graph.positions
	}
	if session.cache.IsHidden(session.ctx, key, e, checked) {
		return "a later run did not pass"
	}
	return ""
}

// An edgeState is the outcome of comparing a candidate's edges with the current steps.
type edgeState uint8

const (
	edgesUnknown edgeState = iota // only the task itself can get one of the steps
	edgesEqual
	edgesDiffer
)

// verifyCandidates reports whether t has been replayed. x is t's execution, if it has started.
func (r *round) verifyCandidates(t *pendingTask, x *Execution) bool {
	if !t.mu.TryLock() {
		// The holder may be waiting for a batch, which starts only while no goroutine is active.
		r.session.scheduler.deactivate()
		t.mu.Lock()
		r.session.scheduler.activate()
	}
	defer t.mu.Unlock()
	for s := &t.search; t.node == nil; s.current = nil {
		if s.current == nil {
			if s.current = r.findCandidate(t); s.current == nil {
				s.isOpen.Store(false)
				break
			}
		}
		var state edgeState
		if s.current.entry.StartToVerify {
			state = compareRequestedEdges(s.current, x)
		} else {
			state = r.resolveEdges(t, s.current)
		}
		if state == edgesUnknown {
			break
		} else if state == edgesEqual {
			r.replay(t, s.current)
		}
	}
	return t.node != nil
}

func (r *round) replay(t *pendingTask, c *candidate) {
	t.node = newNode(t.key, c.entry, c.deps, cmp.Or(c.value, new(decodedValue)))
	t.origin, t.record = c.origin, c.record
	if c.origin == computed {
		t.node.Err, t.reason = r.carried[t.key].node.Err, c.record.miss.Reason
	} else if c.entry != t.search.previous {
		t.reason = r.explainMiss(t, c.entry)
	}
}

// resolveEdges resolves c's steps in their original order. Up to the first
// that differs, they are the steps that the task would get if it ran.
func (r *round) resolveEdges(t *pendingTask, c *candidate) edgeState {
	for len(c.deps) < len(c.entry.Edges) {
		group := c.entry.Edges[len(c.deps):]
		if end := slices.IndexFunc(group, func(e resultcache.Edge) bool { return e.Group != group[0].Group }); end >= 0 {
			group = group[:end]
		}
		nodes := make([]*Node, len(group))
		var unfinished []int
		for i, edge := range group {
			if nodes[i] = r.findFinished(edge.Step); nodes[i] == nil {
				unfinished = append(unfinished, i)
			}
		}
		r.session.scheduler.forEach(len(unfinished), func(n int) {
			i := unfinished[n]
			nodes[i], _ = r.resolve(t, group[i].Step, nil) // the task itself reports a cycle
		})
		for i, n := range nodes {
			if n != nil && n.Entry.DigestOf(group[i].Part) != group[i].Digest {
				return edgesDiffer
			}
		}
		if known := slices.Index(nodes, nil); known >= 0 {
			c.deps = append(c.deps, nodes[:known]...)
			return edgesUnknown
		}
		c.deps = append(c.deps, nodes...)
	}
	return edgesEqual
}

// compareRequestedEdges compares c's edges with those that x has requested so far.
func compareRequestedEdges(c *candidate, x *Execution) edgeState {
	if x == nil {
		return edgesUnknown
	}
	if c.byStep == nil {
		c.byStep = make(map[edgeKey]string, len(c.entry.Edges))
		for _, edge := range c.entry.Edges {
			c.byStep[edgeKey{edge.Step, edge.Part}] = edge.Digest
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, edge := range x.entry.Edges[len(c.deps):] {
		if digest, ok := c.byStep[edgeKey{edge.Step, edge.Part}]; !ok || digest != edge.Digest {
			return edgesDiffer
		}
		c.deps = append(c.deps, x.deps[edgeKey{edge.Step, edge.Part}])
	}
	if len(c.deps) < len(c.entry.Edges) {
		return edgesUnknown
	}
	for i, edge := range c.entry.Edges { // in the entry's order
		c.deps[i] = x.deps[edgeKey{edge.Step, edge.Part}]
	}
	return edgesEqual
}

// explainMiss says why t has the entry e, and not its previous one.
func (r *round) explainMiss(t *pendingTask, e *resultcache.Entry) string {
	s := &t.search
	switch {
	case r.session.fresh:
		return "a fresh run was asked for"
	case s.mismatch != "":
		return s.mismatch
	case s.previous == nil:
		return "no earlier result"
	}
	digests := make(map[edgeKey]string, len(e.Edges))
	for _, edge := range e.Edges {
		digests[edgeKey{edge.Step, edge.Part}] = edge.Digest
	}
	for _, edge := range s.previous.Edges {
		if digest, ok := digests[edgeKey{edge.Step, edge.Part}]; ok && digest != edge.Digest {
			if step := r.findTask(edge.Step); step != nil && step.reason != "" {
				return step.reason
			}
			return "step " + edge.Step.ID + " has another result"
		}
	}
	return cmp.Or(s.previous.NoReplay, "a step that it relies on changed")
}
