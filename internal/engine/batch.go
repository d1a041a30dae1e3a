package engine

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A BatchQueue holds the pending requests of one batch in one evaluation.
type BatchQueue[Request, Reply any] struct {
	mu        sync.Mutex
	pending   []*batchRequest[Request, Reply]
	scheduled bool
}

// A BatchFunc answers at least one of the requests, by index. An error answers all.
type BatchFunc[Request, Reply any] func(context.Context, []Request) (map[int]Reply, error)

type batchRequest[Request, Reply any] struct {
	request  Request
	reply    Reply
	err      error
	duration time.Duration // this request's share of the call
	answered latch
}

// Submit adds a request to the next call of run, and waits for its reply.
func (q *BatchQueue[Request, Reply]) Submit(x *Execution, name string, run BatchFunc[Request, Reply], request Request) (Reply, error) {
	r, session := &batchRequest[Request, Reply]{request: request}, x.round.session
	x.suspend()
	q.mu.Lock()
	if q.pending = append(q.pending, r); !q.scheduled {
		q.schedule(session, name, run)
	}
	q.mu.Unlock()
	session.scheduler.await(&r.answered)
	x.resume(r.duration)
	return r.reply, r.err
}

// schedule requires q.mu.
func (q *BatchQueue[Request, Reply]) schedule(s *Session, name string, run BatchFunc[Request, Reply]) {
	q.scheduled = true
	s.scheduler.scheduleBatch(name, func() { q.serve(s, name, run) })
}

func (q *BatchQueue[Request, Reply]) serve(s *Session, name string, run BatchFunc[Request, Reply]) {
	q.mu.Lock()
	offered := q.pending
	q.pending = nil
	q.mu.Unlock()

	requests := make([]Request, len(offered))
	for i, r := range offered {
		requests[i] = r.request
	}
	start := time.Now()
	var replies map[int]Reply
	err := callProtected(name, func() (err error) {
		replies, err = run(s.ctx, requests)
		return err
	})
	if err == nil && len(replies) == 0 {
		err = fmt.Errorf("batch %q answered no request", name)
	}
	share := time.Since(start) / time.Duration(max(1, len(replies)))
	var unanswered []*batchRequest[Request, Reply]
	for i, r := range offered {
		if reply, ok := replies[i]; ok || err != nil {
			r.reply, r.err, r.duration = reply, err, share
			s.scheduler.open(&r.answered)
		} else {
			unanswered = append(unanswered, r)
		}
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	if q.pending, q.scheduled = append(unanswered, q.pending...), false; len(q.pending) > 0 {
		q.schedule(s, name, run)
	}
}
