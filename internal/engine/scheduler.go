package engine

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A scheduler limits how many tasks run at once, and starts batches when no
// task can make progress. To know that without polling, it accounts for every
// goroutine of an evaluation. Each is in one of these states:
//
//   - active: in the engine's own code, such as a look-up
//   - holding a slot, or queued for one
//   - waiting for the shared tier
//   - blocked on a latch, or in [Execution.Wait]
type scheduler struct {
	slotCount   int
	concurrency int // no worker is started while this many goroutines are active, holding or queued

	mu             sync.Mutex
	active, remote int
	holders, queue []*slot
	loops          []*loop // with iterations that have not started
	batches        []batchCall
	timer          *time.Timer
}

type slot struct {
	name    string
	since   time.Time // zero for a batch
	granted chan struct{}
}

type batchCall struct {
	name string
	run  func()
}

// A task that has held its slot for less than preparationTime is probably about to join a batch.
const preparationTime = 25 * time.Millisecond

// maxWorkers bounds the memory of one loop's blocked iterations, and still fills every batch.
const maxWorkers = 2048

// update changes the state under the lock, and starts whatever that allows.
func (s *scheduler) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.startWorkers()
	s.startBatches()
}

func (s *scheduler) activate()   { s.update(func() { s.active++ }) }
func (s *scheduler) deactivate() { s.update(func() { s.active-- }) }

// startWorkers serves the newest loop first, so that started tasks finish before new ones start.
func (s *scheduler) startWorkers() {
	for i := len(s.loops) - 1; i >= 0 && s.active+len(s.holders)+len(s.queue) < s.concurrency; i = min(i, len(s.loops)-1) {
		l := s.loops[i]
		if l.workers == maxWorkers {
			i--
			continue
		}
		l.workers++
		s.active++
		go func(first int) {
			s.runIterations(l, first)
			s.deactivate()
		}(s.takeIteration(l))
	}
}

func (s *scheduler) startBatches() {
	for len(s.batches) > 0 && len(s.holders) < s.slotCount && s.active+s.remote == 0 {
		var delay time.Duration
		for _, holder := range s.holders {
			if !holder.since.IsZero() {
				delay = max(delay, preparationTime-time.Since(holder.since))
			}
		}
		if delay > 0 {
			if s.timer == nil {
				s.timer = time.AfterFunc(delay, func() { s.update(func() {}) })
			}
			s.timer.Reset(delay)
			return
		}
		call, held := s.batches[0], &slot{name: s.batches[0].name}
		s.batches, s.holders = s.batches[1:], append(s.holders, held)
		go func() {
			call.run()
			s.releaseSlot(held)
			s.deactivate()
		}()
	}
}

// scheduleBatch calls run in a slot, once the scheduler is idle.
func (s *scheduler) scheduleBatch(name string, run func()) {
	s.update(func() { s.batches = append(s.batches, batchCall{name, run}) })
}

// acquireSlot turns an active goroutine into a holder.
func (s *scheduler) acquireSlot(name string) *slot {
	requested := &slot{name: name}
	s.update(func() {
		if s.active--; len(s.holders) < s.slotCount {
			requested.since, s.holders = time.Now(), append(s.holders, requested)
		} else {
			requested.granted, s.queue = make(chan struct{}), append(s.queue, requested)
		}
	})
	if requested.granted != nil {
		<-requested.granted
	}
	return requested
}

// releaseSlot turns a holder into an active goroutine.
func (s *scheduler) releaseSlot(held *slot) {
	s.update(func() {
		s.active++
		s.holders = slices.DeleteFunc(s.holders, func(holder *slot) bool { return holder == held })
		if len(s.queue) > 0 {
			next := s.queue[0]
			next.since, s.queue, s.holders = time.Now(), s.queue[1:], append(s.holders, next)
			close(next.granted)
		}
	})
}

// waitForRemote calls do, and lets other work start meanwhile.
func (s *scheduler) waitForRemote(do func()) {
	s.update(func() { s.active, s.remote = s.active-1, s.remote+1 })
	defer s.update(func() { s.active, s.remote = s.active+1, s.remote-1 })
	do()
}

func (s *scheduler) listHolders() (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, holder := range s.holders {
		names = append(names, holder.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// A latch blocks goroutines until it is opened. Opening counts them as active
// at once, so the scheduler never looks idle before they wake up.
type latch struct {
	isOpen  atomic.Bool
	waiters int // guarded by scheduler.mu, as is opened
	opened  chan struct{}
}

func (s *scheduler) await(l *latch) {
	if l.isOpen.Load() {
		return
	}
	var opened chan struct{}
	s.update(func() {
		if l.isOpen.Load() {
			return
		}
		if l.opened == nil {
			l.opened = make(chan struct{})
		}
		opened, l.waiters, s.active = l.opened, l.waiters+1, s.active-1
	})
	if opened != nil {
		<-opened
	}
}

func (s *scheduler) open(l *latch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l.isOpen.Store(true)
	if s.active += l.waiters; l.opened != nil {
		close(l.opened)
	}
}

// A loop is one call of forEach.
type loop struct {
	do                             func(i int)
	count, next, finished, workers int
	done                           latch
}

// forEach calls do for 0 to count-1, and starts another goroutine whenever one
// blocks or a processor is free. The caller must be active.
func (s *scheduler) forEach(count int, do func(i int)) {
	if count <= 1 {
		for i := range count {
			do(i)
		}
		return
	}
	l := &loop{do: do, count: count, next: 1, workers: 1}
	s.update(func() { s.loops = append(s.loops, l) })
	s.runIterations(l, 0)
	s.await(&l.done)
}

// takeIteration returns the next index of l, or -1. The caller holds the lock.
func (s *scheduler) takeIteration(l *loop) int {
	if l.next == l.count {
		return -1
	}
	if l.next++; l.next == l.count {
		s.loops = slices.DeleteFunc(s.loops, func(other *loop) bool { return other == l })
	}
	return l.next - 1
}

func (s *scheduler) runIterations(l *loop, i int) {
	for isLast := false; i >= 0; {
		l.do(i)
		s.mu.Lock()
		l.finished++
		isLast, i = l.finished == l.count, s.takeIteration(l)
		s.mu.Unlock()
		if isLast {
			s.open(&l.done)
		}
	}
}
