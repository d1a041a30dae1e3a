package proof

import (
	"context"

	"github.com/warrantproof/warrant/internal/engine"
)

// A Batch lets many steps share one call of something that is slow to start,
// such as a compiler. It collects their requests until no task can make
// progress. It records nothing: each caller must record its own inputs first.
//
// A Batch is identified by its address, and each evaluation has its own queue,
// so it can be a package-level variable.
type Batch[Request, Reply any] struct {
	// Name is shown as progress.
	Name string
	// Run answers at least one of the requests, by index. The others are passed
	// to it again. An error is the answer to all.
	Run func(context.Context, []Request) (map[int]Reply, error)
}

// Do adds a request to the next call of Run, and returns its reply.
func (b *Batch[Request, Reply]) Do(p *Pass, request Request) (Reply, error) {
	return getScoped[engine.BatchQueue[Request, Reply]](p, b).Submit(p.execution, b.Name, b.Run, request)
}

// A Scoped is a variable of which each evaluation has its own instance, such as
// an in-memory cache. It is identified by its address. Results must not depend on its content.
type Scoped[T any] struct {
	_ byte // variables of size zero may share an address
}

// Get returns the instance of p's evaluation, which starts as the zero value. Tasks use it concurrently.
func (s *Scoped[T]) Get(p *Pass) *T { return getScoped[T](p, s) }

func getScoped[T any](p *Pass, address any) *T {
	values := p.execution.Session().Values()
	value, ok := values.Load(address)
	if !ok {
		value, _ = values.LoadOrStore(address, new(T))
	}
	return value.(*T)
}
