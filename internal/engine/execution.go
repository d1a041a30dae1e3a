package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/resultcache"
)

// An Execution is one run of a task. It is safe for concurrent use until the run returns.
type Execution struct {
	// Inputs records what the run reads.
	Inputs *input.Recorder

	round   *round
	pending *pendingTask
	task    *Task
	cancel  context.CancelFunc

	mu         sync.Mutex
	entry      resultcache.Entry
	deps       map[edgeKey]*Node
	groupCount int
	value      any
	notes      []string
	isPure     bool
	getShared  func() string

	slotMu      sync.Mutex
	slot        *slot
	suspensions int
	suspendedAt time.Time
	idle        time.Duration
}

type edgeKey struct {
	step resultcache.TaskKey
	part string
}

const (
	maxFailedSubjects = 1000
	// minPassStreak is how many times in a row a flaky task must pass before that is replayed.
	minPassStreak = 3
)

// ErrReplayed tells a running task to return, because its steps have confirmed a stored result.
var ErrReplayed = errors.New("the result is in the memo")

// Session returns the evaluation that the run belongs to.
func (x *Execution) Session() *Session { return x.round.session }

// Key returns the task's key.
func (x *Execution) Key() resultcache.TaskKey { return x.task.Key }

// Get resolves steps in parallel, and records that the run depends on their
// results, or on one part of each. A step that would form a cycle has an error
// that matches [ErrCycle]. The only error that Get returns is [ErrReplayed].
func (x *Execution) Get(part string, steps ...*Task) ([]*Node, error) {
	r := x.round
	nodes := make([]*Node, len(steps))
	var unfinished []int
	for i, step := range steps {
		if nodes[i] = r.findFinished(step.Key); nodes[i] == nil {
			unfinished = append(unfinished, i)
		}
	}
	if len(unfinished) == 0 && !x.pending.search.isOpen.Load() {
		x.addEdges(part, steps, nodes)
		return nodes, nil
	}
	x.suspend()
	defer x.resume(0)
	r.session.scheduler.forEach(len(unfinished), func(n int) {
		i := unfinished[n]
		var err error
		if nodes[i], err = r.resolve(x.pending, steps[i].Key, steps[i]); err != nil {
			nodes[i] = &Node{Err: fmt.Errorf("step %s: %w", steps[i].Key.ID, err)}
			x.DisableReplay(err.Error())
		}
	})
	if x.addEdges(part, steps, nodes); r.verifyCandidates(x.pending, x) {
		x.cancel()
		return nil, ErrReplayed
	}
	return nodes, nil
}

func (x *Execution) addEdges(part string, steps []*Task, nodes []*Node) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.groupCount++; x.deps == nil {
		x.deps = make(map[edgeKey]*Node, len(steps))
	}
	for i, n := range nodes {
		key := edgeKey{n.Key, part}
		if n.Entry == nil || x.deps[key] != nil {
			continue
		}
		x.deps[key] = n
		x.entry.Edges = append(x.entry.Edges, resultcache.Edge{Step: n.Key, Part: part, Digest: n.Entry.DigestOf(part), Group: x.groupCount})
		x.entry.StartToVerify = x.entry.StartToVerify || !x.task.Complete && !steps[i].Constant
		if n.Err != nil {
			x.entry.NoReplay = cmp.Or(x.entry.NoReplay, "step "+n.Key.ID+" did not finish")
		}
	}
}

// suspend releases the task's slot, and makes the goroutine active.
func (x *Execution) suspend() {
	x.slotMu.Lock()
	defer x.slotMu.Unlock()
	if x.suspensions++; x.suspensions > 1 {
		x.round.session.scheduler.activate()
		return
	}
	x.suspendedAt = time.Now()
	x.round.session.scheduler.releaseSlot(x.slot)
}

// resume undoes suspend. workDuration is the part of the wait that counts as the task's own time.
func (x *Execution) resume(workDuration time.Duration) {
	x.slotMu.Lock()
	defer x.slotMu.Unlock()
	x.idle -= workDuration
	if x.suspensions--; x.suspensions > 0 {
		x.round.session.scheduler.deactivate()
		return
	}
	x.slot = x.round.session.scheduler.acquireSlot(x.task.Key.ID)
	x.idle += time.Since(x.suspendedAt)
}

// Wait calls do without holding a slot.
func (x *Execution) Wait(do func()) {
	x.suspend()
	defer x.resume(0)
	x.round.session.scheduler.deactivate()
	defer x.round.session.scheduler.activate()
	do()
}

func (x *Execution) withLock(do func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	do()
}

// SetResult sets the encoded result, and the digests of the parts that dependents can select.
func (x *Execution) SetResult(result string, parts map[string]string) {
	x.withLock(func() { x.entry.Result, x.entry.Parts = result, parts })
}

// SetValue sets the result of a transient task.
func (x *Execution) SetValue(value any) {
	x.withLock(func() { x.value, x.entry.Result = value, rand.Text() })
}

// AddNote adds a remark to the run's [Miss].
func (x *Execution) AddNote(text string) { x.withLock(func() { x.notes = append(x.notes, text) }) }

// DisableReplay keeps the result from being replayed. The first reason is kept.
func (x *Execution) DisableReplay(reason string) {
	x.withLock(func() { x.entry.NoReplay = cmp.Or(x.entry.NoReplay, reason, "it is volatile") })
}

// SetSharedResult gives the function that encodes the result without process output, for the shared tier.
func (x *Execution) SetSharedResult(encode func() string) {
	x.withLock(func() { x.getShared = encode })
}

// MarkExpiring limits the replay of the result to [Options.MaxAge].
func (x *Execution) MarkExpiring() { x.withLock(func() { x.entry.Expires = true }) }

// MarkBuild says that the files that the run reads are the sources of a build.
func (x *Execution) MarkBuild() { x.withLock(func() { x.entry.IsBuild = true }) }

// MarkFailed says that the result is a failure of subjects. One at run time is not replayed.
func (x *Execution) MarkFailed(verdict resultcache.Verdict, subjects ...string) {
	if verdict == resultcache.FailedAtRuntime {
		x.DisableReplay("it failed last time")
	}
	x.withLock(func() {
		x.entry.Verdict = max(x.entry.Verdict, verdict)
		x.entry.Failed = append(x.entry.Failed, subjects[:min(len(subjects), maxFailedSubjects-len(x.entry.Failed))]...)
	})
}

// MarkPure allows a replay even if the run records no input and gets no step.
func (x *Execution) MarkPure() { x.withLock(func() { x.isPure = true }) }

// MarkInexact says that the following reads stand for those of an untraced process, and why if reason is not empty.
func (x *Execution) MarkInexact(reason string) {
	x.Inputs.MarkUntraced()
	x.withLock(func() { x.entry.Inexact, x.entry.Untraced = true, reason })
}

// CleanUpAfter calls cleanup when the last unfinished leaf of group finishes, if there is one.
func (x *Execution) CleanUpAfter(group string, cleanup func()) {
	x.round.mu.Lock()
	defer x.round.mu.Unlock()
	if g := x.round.groups[group]; g != nil && g.unfinished > 0 {
		g.cleanups = append(g.cleanups, cleanup)
	}
}

// execute runs t, and sets its node unless a step that it gets shows that it can be replayed.
func (r *round) execute(t *pendingTask, task *Task) {
	s := r.session
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	x := &Execution{Inputs: s.env.NewRecorder(s.getTempDirIfCreated), round: r, pending: t, task: task, cancel: cancel}
	t.search.isOpen.Store(t.search.current != nil)
	x.slot = s.scheduler.acquireSlot(t.key.ID)
	s.observer.Started(t.key)
	start := time.Now()
	err := ctx.Err()
	if err == nil {
		err = callProtected(t.key.ID, func() error { return task.Run(ctx, x) })
	}
	duration := time.Since(start) - x.idle
	s.scheduler.releaseSlot(x.slot)

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.node == nil {
		// An interrupted run may have mistaken the interruption for a finding.
		x.finish(cmp.Or(err, s.ctx.Err()), start, duration)
	}
	if t.search.release(); t.key.Role == resultcache.Step {
		s.observer.StepEnded(t.key, t.getMiss())
	}
}

// finish builds the task's node and its run record.
func (x *Execution) finish(err error, start time.Time, duration time.Duration) {
	x.mu.Lock()
	defer x.mu.Unlock()
	t, e := x.pending, new(x.entry)
	record := &runRecord{getSharedResult: x.getShared, writes: x.Inputs.ListWrites(), reads: x.Inputs.Finish(), interrupted: x.round.session.ctx.Err() != nil}
	e.Clause, e.Code, e.Definition, e.Params, e.Time = t.key.Clause, x.task.Code, x.task.Definition, x.task.Params, start.UnixNano()
	e.Inputs = make([]input.Recorded, len(record.reads))
	for i, read := range record.reads {
		e.Inputs[i] = read.Recorded
	}
	if len(e.Inputs)+len(e.Edges) == 0 && !x.isPure {
		e.NoReplay = cmp.Or(e.NoReplay, "it recorded no input")
	}
	e.Expires = e.Expires && (!x.isPure || len(e.Inputs)+len(e.Edges) > 0)
	noReplayNote := e.NoReplay
	if e.Digest = hashResultAndOutputs(e); err != nil {
		e.Verdict, e.Digest, e.Parts = resultcache.Errored, resultcache.HashResult("\x00"+err.Error()), nil
		e.NoReplay = cmp.Or(e.NoReplay, "it did not finish last time")
	}
	if e.Verdict == resultcache.Passed {
		continuePassStreak(e, t.search.unreliable)
	} else {
		e.Time = time.Now().UnixNano()
	}
	deps := make([]*Node, len(e.Edges))
	for i, edge := range e.Edges {
		deps[i] = x.deps[edgeKey{edge.Step, edge.Part}]
	}
	t.node, t.origin, t.record = newNode(t.key, e, deps, &decodedValue{value: x.value}), computed, record
	t.node.Err, t.reason = err, x.round.explainMiss(t, e)
	record.miss = Miss{Reason: t.reason, Duration: duration, Notes: x.notes}
	if noReplayNote != "" && noReplayNote != t.reason && (e.Verdict == resultcache.Passed || e.Verdict == resultcache.Failed) {
		record.miss.Notes = append(record.miss.Notes, "will not replay: "+noReplayNote)
	}
}

// hashResultAndOutputs covers the files that a run left, since its dependents may read them.
func hashResultAndOutputs(e *resultcache.Entry) string {
	digest := resultcache.HashResult(e.Result)
	for _, in := range e.Inputs {
		if in.Access == input.Output {
			digest = resultcache.HashResult(digest + in.Name + "\x00" + in.State)
		}
	}
	return digest
}

// continuePassStreak marks the passing entry e as flaky if the last run on its inputs failed, or was flaky and not yet replayable.
func continuePassStreak(e *resultcache.Entry, unreliable []*resultcache.Entry) {
	var last *resultcache.Entry
	for _, earlier := range unreliable {
		if (last == nil || earlier.Time > last.Time) && e.HasSameInputs(earlier) {
			last = earlier
		}
	}
	if last == nil || last.PassStreak >= minPassStreak {
		return
	}
	if e.PassStreak, e.Failed = last.PassStreak+1, last.Failed; e.PassStreak < minPassStreak {
		e.NoReplay = cmp.Or(e.NoReplay, fmt.Sprintf("it is flaky, and has not yet passed %d times in a row", minPassStreak))
	}
}

// Reinspect makes the round forget the states of inputs, if a task has run, and so may have written files. No other task may be running.
func (x *Execution) Reinspect() {
	r := x.round
	for _, t := range r.tasks {
		if t.record != nil {
			r.inputs = r.session.env.NewSnapshot()
			r.graph = r.session.markDirty(r.inputs)
			return
		}
	}
}
