package engine

import (
	"cmp"
	"slices"
	"sync"

	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/resultcache"
)

// A round is one attempt to evaluate a plan on one snapshot of the inputs.
type round struct {
	session *Session
	inputs  *input.Snapshot
	graph   *markedGraph
	// carried holds the runs of the previous round that may still be valid.
	carried map[resultcache.TaskKey]*pendingTask

	mu     sync.Mutex
	tasks  map[resultcache.TaskKey]*pendingTask
	groups map[string]*leafGroup

	plan   *Node
	leaves []*Node
}

// A pendingTask is the state, in one round, of a task that is not clean in the graph.
type pendingTask struct {
	key         resultcache.TaskKey
	lookUp, run phase

	// The wait graph, guarded by round.mu.
	waitsFor    map[*pendingTask]int
	waiterCount int

	// Guarded by mu until run.done is open.
	mu     sync.Mutex
	search search
	node   *Node
	origin origin
	reason string     // why the previous entry was not replayed
	record *runRecord // if origin is computed
}

// A phase is performed by the first goroutine that needs it.
type phase struct {
	started bool // guarded by round.mu
	done    latch
}

// An origin says where a task's entry came from.
type origin uint8

const (
	fromGraph origin = iota
	fromLocalTier
	fromSharedTier
	computed
)

// A runRecord is what is known of a run beyond its entry.
type runRecord struct {
	miss        Miss
	writes      []string // sorted
	reads       []*input.Read
	interrupted bool
	// getSharedResult is nil if the shared tier gets the whole result.
	getSharedResult func() string
	stored          bool
}

func (t *pendingTask) isDone() bool { return t.run.done.isOpen.Load() }

func (r *round) getTask(key resultcache.TaskKey) *pendingTask {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.tasks[key]
	if t == nil {
		t = &pendingTask{key: key}
		r.tasks[key] = t
	}
	return t
}

// findTask returns nil for a task that is clean, or was never requested.
func (r *round) findTask(key resultcache.TaskKey) *pendingTask {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.tasks[key]
}

// findFinished returns the task's node if that needs no work, and otherwise nil.
func (r *round) findFinished(key resultcache.TaskKey) *Node {
	if n := r.graph.findClean(key); n != nil {
		return n
	}
	if t := r.findTask(key); t != nil && t.isDone() {
		return t.node
	}
	return nil
}

// resolve replays or runs a task on behalf of caller, which is nil for a leaf
// or the plan. With a nil task, it restores the task from its entries, and
// returns nil if it cannot.
func (r *round) resolve(caller *pendingTask, key resultcache.TaskKey, task *Task) (*Node, error) {
	if n := r.graph.findClean(key); n != nil {
		return n, nil
	}
	t := r.getTask(key)
	err := r.runPhase(caller, t, &t.lookUp, func() {
		if r.verifyCandidates(t, nil) {
			r.mu.Lock()
			t.run.started = true
			r.mu.Unlock()
			r.session.scheduler.open(&t.run.done)
		}
	})
	if err != nil {
		return nil, err
	}
	if task == nil && !t.isDone() {
		if recipe := t.search.recipe.Load(); recipe != nil {
			task = r.session.engine.opts.Restore(key, recipe.Definition, recipe.Params)
		}
		if task == nil {
			return nil, nil
		}
	}
	if err := r.runPhase(caller, t, &t.run, func() { r.execute(t, task) }); err != nil {
		return nil, err
	}
	return t.node, nil
}

// runPhase has the first caller perform p, and makes the others wait for it.
// It returns [ErrCycle] instead of waiting for a task that waits for the caller.
func (r *round) runPhase(caller, t *pendingTask, p *phase, perform func()) error {
	if p.done.isOpen.Load() {
		return nil
	}
	r.mu.Lock()
	if caller != nil {
		if caller == t || caller.waiterCount > 0 && waitsFor(t, caller, map[*pendingTask]bool{}) {
			r.mu.Unlock()
			return ErrCycle
		}
		if caller.waitsFor == nil {
			caller.waitsFor = map[*pendingTask]int{}
		}
		caller.waitsFor[t]++
		t.waiterCount++
		defer r.endWait(caller, t)
	}
	isFirst := !p.started
	p.started = true
	r.mu.Unlock()

	if isFirst {
		perform()
		r.session.scheduler.open(&p.done)
	}
	r.session.scheduler.await(&p.done)
	return nil
}

func (r *round) endWait(caller, t *pendingTask) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t.waiterCount--
	if caller.waitsFor[t]--; caller.waitsFor[t] == 0 {
		delete(caller.waitsFor, t)
	}
}

func waitsFor(from, to *pendingTask, visited map[*pendingTask]bool) bool {
	if from == to {
		return true
	}
	if visited[from] {
		return false
	}
	visited[from] = true
	for next := range from.waitsFor {
		if waitsFor(next, to, visited) {
			return true
		}
	}
	return false
}

// A leafGroup counts the unfinished leaves with one [Task.Group].
type leafGroup struct {
	order, unfinished int
	cleanups          []func()
}

// resolveLeaves resolves the leaves group by group, so that what one builds is soon used by the next.
func (r *round) resolveLeaves(tasks []Task, onFinished func(i int, n *Node, miss *Miss)) {
	s := r.session
	r.leaves = make([]*Node, len(tasks))
	var unfinished []int
	groups := make([]*leafGroup, len(tasks))
	for i, task := range tasks {
		if r.leaves[i] = r.graph.findClean(task.Key); r.leaves[i] != nil {
			onFinished(i, r.leaves[i], nil)
			continue
		}
		groups[i] = cmp.Or(r.groups[task.Group], &leafGroup{order: i})
		groups[i].unfinished++
		r.groups[task.Group], unfinished = groups[i], append(unfinished, i)
	}
	slices.SortStableFunc(unfinished, func(a, b int) int { return groups[a].order - groups[b].order })
	s.leafCount.Store(int64(len(tasks)))
	s.finishedCount.Store(int64(len(tasks) - len(unfinished)))
	s.scheduler.forEach(len(unfinished), func(n int) {
		i := unfinished[n]
		r.leaves[i], _ = r.resolve(nil, tasks[i].Key, &tasks[i]) // without a caller there is no cycle
		s.finishedCount.Add(1)
		onFinished(i, r.leaves[i], r.findTask(tasks[i].Key).getMiss())
		r.finishLeaf(groups[i])
	})
}

func (r *round) finishLeaf(group *leafGroup) {
	r.mu.Lock()
	group.unfinished--
	isLast := group.unfinished == 0
	r.mu.Unlock()
	if isLast {
		for _, cleanup := range group.cleanups {
			cleanup()
		}
	}
}

// getMiss returns nil unless t ran.
func (t *pendingTask) getMiss() *Miss {
	if t == nil || t.record == nil {
		return nil
	}
	return &t.record.miss
}
