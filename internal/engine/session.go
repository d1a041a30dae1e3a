package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/resultcache"
)

// A Check says which inputs a session inspects before it reuses results.
type Check uint8

// The checks.
const (
	// CheckAll inspects every input.
	CheckAll Check = iota
	// CheckInvalidated assumes that files have changed only where [Engine.Invalidate] said so.
	CheckInvalidated
)

// An Observer is told what a session does. Its methods are called concurrently.
type Observer interface {
	Started(key resultcache.TaskKey)
	// StepEnded follows Started for a step. miss is nil if it was replayed after all.
	StepEnded(key resultcache.TaskKey, miss *Miss)
	// LeafEnded is called for every leaf, with its index. miss is nil if it was replayed.
	LeafEnded(index int, n *Node, miss *Miss)
}

// A Session is one evaluation. Its methods are called in this order:
// ReplaySummary, Run, SaveGraph, Flush, Close. All but Close are optional.
type Session struct {
	engine    *Engine
	ctx       context.Context
	env       *input.Environment
	fresh     bool
	start     time.Time
	cache     *resultcache.Cache
	scheduler *scheduler
	observer  Observer

	inputs *input.Snapshot
	// checkGraph compares the engine's graph with inputs and with the result cache, once.
	checkGraph    func() graphCheck
	saveStatCache func()
	background    sync.WaitGroup // writes to the stores

	leafCount, finishedCount atomic.Int64
	createTempDir            func() (*fsutil.TempDir, error)
	tempDir                  atomic.Pointer[fsutil.TempDir]
	values                   sync.Map
	writeErr                 atomic.Pointer[error]
}

type graphCheck struct {
	changedInputs []int
	revoked       []int32
	allAccepted   bool
}

// Start begins an evaluation, once the previous one is closed.
func (e *Engine) Start(ctx context.Context, check Check) (*Session, error) {
	env, err := input.NewEnvironment(e.opts.Root, e.opts.Environ, e.opts.Hidden)
	if err != nil {
		return nil, err
	}
	select {
	case e.semaphore <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if e.root != env.Root {
		e.root, e.graph, e.stats, e.inputs = env.Root, nil, nil, nil
	}
	processors := runtime.GOMAXPROCS(0)
	jobs := cmp.Or(max(e.opts.Jobs, 0), processors)
	s := &Session{engine: e, ctx: ctx, env: env, fresh: e.opts.Fresh, start: time.Now(), inputs: env.NewSnapshot()}
	s.scheduler = &scheduler{slotCount: jobs, concurrency: max(jobs, processors), active: 1}
	s.saveStatCache = s.loadStatCache()
	if invalidated := e.takeInvalidated(); check == CheckInvalidated && e.inputs != nil && !s.fresh {
		s.inputs.Inherit(e.inputs, invalidated)
	}
	e.inputs = nil
	s.checkGraph = sync.OnceValue(s.loadAndCheckGraph)
	s.createTempDir = sync.OnceValues(func() (*fsutil.TempDir, error) {
		parent, err := fsutil.ResolveExisting(os.TempDir())
		if err != nil {
			return nil, fmt.Errorf("open the temporary directory: %w", err)
		}
		dir, err := fsutil.NewTempDir(parent)
		s.tempDir.Store(dir)
		return dir, err
	})
	return s, nil
}

func (s *Session) loadAndCheckGraph() (check graphCheck) {
	e := s.engine
	s.cache = resultcache.Open(s.ctx, resultcache.Options{Project: e.opts.Project, Local: e.opts.Local, Shared: e.opts.Shared})
	if s.fresh {
		e.graph = newEmptyGraph()
	} else if e.graph == nil {
		e.graph = s.loadGraph()
	}
	check.changedInputs = s.inputs.FindChanged(e.graph.inputs)
	check.revoked, check.allAccepted = e.graph.findRevoked(s)
	return check
}

// Manifest lists the repository's files.
func (s *Session) Manifest() ([]input.File, error) {
	return s.inputs.Manifest(s.ctx, s.env.StartFileList(s.ctx))
}

// ReplaySummary returns the manifest if the graph holds a summary for
// planClause and nothing has changed. It passes that summary to decode, in parallel.
func (s *Session) ReplaySummary(planClause string, decode func(summary string) error) ([]input.File, bool) {
	if s.fresh || s.engine.opts.Local == nil && s.engine.graph == nil {
		return nil, false
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	fileList := s.env.StartFileList(ctx)
	check, g := s.checkGraph(), s.engine.graph
	if g.Summary == "" || g.PlanClause != planClause || len(check.changedInputs) > 0 || !check.allAccepted {
		return nil, false
	}
	var decodeErr error
	var decoding sync.WaitGroup
	decoding.Go(func() { decodeErr = decode(g.Summary) })
	manifest, err := s.inputs.Manifest(ctx, fileList)
	// A file that appeared after its directory was inspected may be in the manifest.
	var listings []input.Recorded
	for _, in := range g.inputs {
		if in.Access == input.Listing {
			listings = append(listings, in)
		}
	}
	changed := s.env.NewSnapshot().FindChanged(listings)
	if decoding.Wait(); err != nil || decodeErr != nil || len(changed) > 0 {
		return nil, false
	}
	if positions := s.cache.Positions(g.Positions); positions != g.Positions {
		checked := *g
		checked.Positions, s.engine.graph = positions, &checked
		s.background.Go(func() { s.saveHeader(&checked) })
	}
	s.engine.inputs = s.inputs
	return manifest, true
}

// Run resolves plan, then the leaves that listLeaves derives from its node, and
// audits the result. It does all that a second time if an input changed
// meanwhile. Valid results are stored even if it returns an error.
func (s *Session) Run(plan *Task, listLeaves func(plan *Node) ([]Task, error), observer Observer) (*Audit, error) {
	s.observer = observer
	fsutil.RemoveAbandoned(os.TempDir())
	check := s.checkGraph()
	graph := s.engine.graph.markDirty(check.changedInputs, check.revoked)
	var carried map[resultcache.TaskKey]*pendingTask
	for isRetry := false; ; isRetry = true {
		r := &round{
			session: s, inputs: s.inputs, graph: graph, carried: carried,
			tasks: map[resultcache.TaskKey]*pendingTask{}, groups: map[string]*leafGroup{},
		}
		planErr := r.run(plan, listLeaves)

		current, fileList := s.env.NewSnapshot(), s.env.StartFileList(s.ctx)
		// Inspect directories after git ls-files returns, so that an added file invalidates its listing.
		current.InspectFilesOf(r.inputs)
		manifest, manifestErr := current.Manifest(s.ctx, fileList)
		a := r.audit(current)
		writes := a.listWrites()
		if isRetry || s.ctx.Err() != nil || !a.needsSecondRound() {
			s.background.Go(func() { s.cache.Store(s.ctx, writes) })
			a.Manifest, s.engine.inputs = manifest, current
			return a, cmp.Or(context.Cause(s.ctx), planErr, manifestErr)
		}
		s.cache.Store(s.ctx, writes)
		carried, s.inputs = a.findCarried(), s.env.NewSnapshot()
		graph = s.markDirty(s.inputs)
	}
}

func (s *Session) markDirty(inputs *input.Snapshot) *markedGraph {
	return s.engine.graph.markDirty(inputs.FindChanged(s.engine.graph.inputs), s.checkGraph().revoked)
}

func (s *Session) hasExpired(e *resultcache.Entry) bool { return e.Expires && s.isTooOld(e.Time) }

// isTooOld also rejects a time far in the future, which a wrong clock has written.
func (s *Session) isTooOld(unixNano int64) bool {
	return s.start.Sub(time.Unix(0, unixNano)).Abs() > s.engine.opts.MaxAge
}

func (r *round) run(plan *Task, listLeaves func(*Node) ([]Task, error)) error {
	if r.plan, _ = r.resolve(nil, plan.Key, plan); r.plan.Err != nil { // without a caller there is no cycle
		return r.plan.Err
	}
	leaves, err := listLeaves(r.plan)
	r.resolveLeaves(leaves, r.session.observer.LeafEnded)
	return err
}

// SaveGraph makes the audit's nodes the engine's graph, and starts to store it.
// If all of them can be replayed, it calls getSummary for what ReplaySummary will return.
func (s *Session) SaveGraph(a *Audit, getSummary func() string) {
	s.background.Go(s.saveStatCache)
	s.background.Go(func() {
		previous, hasSummary := s.engine.graph, a.isReplayable()
		g := a.buildGraph(header{ID: rand.Text(), Positions: s.cache.Positions(previous.Positions), PlanClause: a.Plan.Key.Clause})
		mustStore := s.engine.opts.Local != nil && (hasSummary || previous.Summary != "" || previous.isBorrowed || g.Positions != previous.Positions || a.hasNewNodes())
		if mustStore {
			s.saveVertices(g)
		}
		if hasSummary {
			g.Summary = getSummary()
		}
		if s.engine.graph = g; mustStore {
			s.saveHeader(g)
		}
	})
}

// Flush waits for the writes to the stores, and returns the first error of each tier.
func (s *Session) Flush() (localErr, sharedErr error) {
	s.background.Wait()
	if err := s.writeErr.Load(); err != nil {
		localErr = *err
	}
	return cmp.Or(s.cache.WriteError(resultcache.Local), localErr), s.cache.WriteError(resultcache.Shared)
}

// Close ends the evaluation, and removes its temporary directory.
func (s *Session) Close() {
	s.saveStatCache()
	s.background.Wait()
	if dir := s.tempDir.Load(); dir != nil {
		dir.Remove()
	}
	<-s.engine.semaphore
}

// Environment returns what tasks can read.
func (s *Session) Environment() *input.Environment { return s.env }

// Jobs returns how many tasks may run at once.
func (s *Session) Jobs() int { return s.scheduler.slotCount }

// Progress returns how many leaves have finished, how many there are, and the tasks and batches that are running.
func (s *Session) Progress() (finished, total int, running []string) {
	return int(s.finishedCount.Load()), int(s.leafCount.Load()), s.scheduler.listHolders()
}

// NewTempDir creates a directory that is removed when the session is closed. Nothing in it is an input.
func (s *Session) NewTempDir() (string, error) {
	parent, err := s.createTempDir()
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent.Path, "")
}

func (s *Session) getTempDirIfCreated() string {
	if dir := s.tempDir.Load(); dir != nil {
		return dir.Path
	}
	return ""
}

// Values holds state that the session's tasks share, such as the queues of batches.
func (s *Session) Values() *sync.Map { return &s.values }

// PutBlob stores data in the local store, and reports whether that succeeded.
func (s *Session) PutBlob(key cachekey.Key, data []byte) bool {
	return s.engine.opts.Local != nil && s.engine.opts.Local.Put(s.ctx, key, data) == nil
}

func (s *Session) putCached(key cachekey.Key, data []byte) {
	if s.engine.opts.Local == nil {
		return
	}
	if err := s.engine.opts.Local.Put(context.WithoutCancel(s.ctx), key, data); err != nil {
		s.writeErr.CompareAndSwap(nil, &err)
	}
}
