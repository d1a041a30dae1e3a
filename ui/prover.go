package ui

import (
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warrantproof/warrant/proof"
)

// A prover runs one evaluation at a time, which outlives the request that began it.
type prover struct {
	prove  func(context.Context, func(proof.Progress)) (*proof.Result, error)
	ctx    context.Context
	cancel context.CancelFunc

	mu     sync.Mutex
	latest *evaluation
}

type evaluation struct {
	id       string
	started  time.Time
	progress atomic.Pointer[proof.Progress]
	done     chan struct{} // closed after result and err are set
	result   *proof.Result
	err      error
}

func newProver(prove func(context.Context, func(proof.Progress)) (*proof.Result, error)) *prover {
	ctx, cancel := context.WithCancel(context.Background())
	return &prover{prove: prove, ctx: ctx, cancel: cancel}
}

// getOrStart returns the evaluation with the given id, or the running one, or else starts one.
func (p *prover) getOrStart(id string) *evaluation {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e := p.latest; e != nil && (e.id == id || !e.isDone()) {
		return e
	}
	e := &evaluation{id: rand.Text()[:8], started: time.Now(), done: make(chan struct{})}
	e.progress.Store(&proof.Progress{})
	p.latest = e
	go func() {
		defer close(e.done)
		if e.err = p.ctx.Err(); e.err == nil {
			e.result, e.err = p.prove(p.ctx, func(progress proof.Progress) { e.progress.Store(&progress) })
		}
	}()
	return e
}

func (e *evaluation) isDone() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

func (p *prover) close() {
	p.cancel()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest != nil {
		<-p.latest.done
	}
}
