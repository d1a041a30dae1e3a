package proof

import (
	"sync"
	"time"

	"github.com/warrantproof/warrant/internal/engine"
	"github.com/warrantproof/warrant/internal/resultcache"
)

// An EventKind says what an [Event] reports.
type EventKind string

// The kinds of event. Every rule that is evaluated gets Replayed or Finished,
// and gets it again if an edit forces a second round. A step gets one only after Started.
const (
	Started  EventKind = "started"  // a rule or step began to run
	Replayed EventKind = "replayed" // its result came from the memo, perhaps after it had started
	Finished EventKind = "finished" // it ran to its end
	Judged   EventKind = "judged"   // a claim has its final status; its parts come first
)

// An Event is one moment of an evaluation. Do not modify what it points to.
type Event struct {
	Kind EventKind
	// ID is that of the rule, step or claim.
	ID   string
	Step bool
	// Miss says why it ran, for Finished.
	Miss *Miss
	// Evidence is a rule's, for Replayed and Finished. It is provisional: the
	// inputs have not been inspected a second time.
	Evidence *Evidence
	// Claim is set for Judged.
	Claim *Node
}

// Progress tells how far an evaluation has come.
type Progress struct {
	Done, Total int      // leaves; Total is 0 while the plan is being built
	Active      []string // the rules and steps that are running
}

func (e *evaluation) emit(event Event) {
	if e.opts.OnEvent != nil {
		e.eventMu.Lock()
		defer e.eventMu.Unlock()
		e.opts.OnEvent(event)
	}
}

// Started implements [engine.Observer].
func (e *evaluation) Started(key resultcache.TaskKey) {
	if key.Role != resultcache.Transient {
		e.emit(Event{Kind: Started, ID: key.ID, Step: key.Role == resultcache.Step})
	}
}

// StepEnded implements [engine.Observer].
func (e *evaluation) StepEnded(key resultcache.TaskKey, miss *engine.Miss) {
	e.emit(newEndEvent(key, miss))
}

// LeafEnded implements [engine.Observer].
func (e *evaluation) LeafEnded(index int, node *engine.Node, miss *engine.Miss) {
	if e.opts.OnEvent == nil {
		return
	}
	event := newEndEvent(node.Key, miss)
	event.Evidence = new(*e.leaves[index].evidence)
	_, _ = event.Evidence.setOutput(node) // assembleResult returns the error
	event.Evidence.Status = event.Evidence.Judge()
	e.emit(event)
}

func newEndEvent(key resultcache.TaskKey, miss *engine.Miss) Event {
	event := Event{Kind: Replayed, ID: key.ID, Step: key.Role == resultcache.Step}
	if miss != nil {
		event.Kind, event.Miss = Finished, new(convertMiss(key, miss))
	}
	return event
}

func (e *evaluation) emitReplayed(root *Node) {
	if e.opts.OnEvent == nil {
		return
	}
	emitted := map[string]bool{}
	for n := range root.All() {
		for _, evidence := range n.Evidence {
			if !emitted[evidence.Rule] {
				emitted[evidence.Rule] = true
				e.emit(Event{Kind: Replayed, ID: evidence.Rule, Evidence: evidence})
			}
		}
	}
}

func (e *evaluation) emitJudged(n *Node) {
	if e.opts.OnEvent == nil {
		return
	}
	for _, part := range n.Parts {
		e.emitJudged(part)
	}
	e.emit(Event{Kind: Judged, ID: n.ID, Claim: n})
}

// startProgress reports progress until stop is called.
func (e *evaluation) startProgress() (stop func()) {
	if e.opts.Progress == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for tick := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-stopped:
				return
			case <-tick:
				done, total, active := e.session.Progress()
				e.opts.Progress(Progress{done, total, active})
			}
		}
	})
	return func() {
		close(stopped)
		reporter.Wait()
	}
}
