package proof

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/codeid"
	"github.com/warrantproof/warrant/internal/engine"
	"github.com/warrantproof/warrant/internal/resultcache"
	"github.com/warrantproof/warrant/internal/wire"
)

// A Step is work that sources share. Equal steps run once in an evaluation, and
// are memoized like leaves. Make one with [DefineStep], or write a literal.
//
// Whoever gets a step depends on its result, not on what it read: if the step
// runs again and gives the same result, its dependents replay. The result must
// be something that JSON can hold, without unexported fields, and empty slices
// and maps in it may be decoded as nil. It is shared: do not modify it.
//
// A step reports nothing. It returns its findings for a primitive to report.
type Step[T any] struct {
	// ID names the step in the memo and the certificate.
	ID string
	// Clause holds every parameter that Run uses and does not read through its Pass.
	Clause string
	Run    func(context.Context, *Pass) (T, error)

	defined *definedStep[T]
}

// A definedStep is a step definition applied to parameters.
type definedStep[T any] struct {
	definition    *stepDefinition
	run           func(context.Context, *Pass) (T, error)
	encodedParams string
	decodable     bool
	err           error
}

type stepDefinition struct {
	name    string
	code    any
	restore func(encodedParams string) *engine.Task
}

// stepDefinitions lets the evaluator run a step that it knows only from the
// memo. A name that was defined twice maps to nil, since either may be meant.
var stepDefinitions sync.Map // by name

// DefineStep is [Define] for a [Step]. After an edit, the evaluator runs such a
// step again from its stored parameters, without starting whatever gets it.
func DefineStep[Params, T any](name string, run func(context.Context, *Pass, Params) (T, error)) func(Params) Step[T] {
	definition := &stepDefinition{name: name + " " + codeid.Name(run), code: run}
	apply := func(params Params) Step[T] {
		d := &definedStep[T]{definition: definition, run: func(ctx context.Context, p *Pass) (T, error) { return run(ctx, p, params) }}
		d.encodedParams, d.decodable, d.err = encodeParams(&params)
		return Step[T]{ID: formatID(name, params, d.encodedParams), defined: d}
	}
	definition.restore = func(encodedParams string) *engine.Task {
		var params Params
		if wire.Unmarshal(encodedParams, &params) != nil {
			return nil
		}
		task, _ := apply(params).newTask()
		return task
	}
	if _, isDuplicate := stepDefinitions.LoadOrStore(definition.name, definition); isDuplicate {
		stepDefinitions.Store(definition.name, (*stepDefinition)(nil))
	}
	return apply
}

// restoreStep implements [engine.Options.Restore].
func restoreStep(key resultcache.TaskKey, name, encodedParams string) *engine.Task {
	known, _ := stepDefinitions.Load(name)
	definition, _ := known.(*stepDefinition)
	if definition == nil {
		return nil
	}
	task := definition.restore(encodedParams)
	if task == nil || task.Key.Clause != key.Clause {
		return nil
	}
	task.Key = key
	return task
}

func (s Step[T]) newTask() (*engine.Task, error) {
	task, run := &engine.Task{Key: resultcache.TaskKey{ID: s.ID}}, s.Run
	switch d := s.defined; {
	case run != nil:
		task.Code = codeid.Of(run)
		task.Key.Clause = cachekey.Digest("step", s.Clause, task.Code)
	case d == nil:
		return nil, fmt.Errorf("step %s has no Run function", s.ID)
	case d.err != nil:
		return nil, fmt.Errorf("step %s: %w", s.ID, d.err)
	default:
		run, task.Code, task.Complete, task.Constant = d.run, codeid.Of(d.definition.code), true, d.encodedParams == ""
		task.Key.Clause = cachekey.Digest("defined step", s.Clause, task.Code, d.definition.name, d.encodedParams)
		if d.decodable {
			task.Definition, task.Params = d.definition.name, d.encodedParams
		}
	}
	task.Run = func(ctx context.Context, x *engine.Execution) error {
		p := newPass(x)
		value, err := run(ctx, p)
		if err = cmp.Or(err, p.getUsageError()); err != nil {
			return err
		}
		result, err := wire.MarshalResult(&value)
		var parts map[string]string
		if table, ok := any(value).(interface{ hashRows() map[string]string }); ok && err == nil {
			parts = table.hashRows()
		}
		if _, ok := any(value).(Redactor[T]); ok {
			x.SetSharedResult(func() string {
				var decoded T                              // a private copy, which the method may modify
				_ = wire.UnmarshalResult(result, &decoded) // it was just encoded
				shared, _ := wire.MarshalResult(new(any(decoded).(Redactor[T]).WithoutOutput()))
				return shared
			})
		}
		if x.SetResult(result, parts); err != nil {
			return fmt.Errorf("the result of step %s: %w", x.Key().ID, err)
		}
		return nil
	}
	return task, nil
}

// ErrCycle matches the error of a step that would wait for itself.
var ErrCycle = engine.ErrCycle

// Get returns the step's result, and records that p depends on it.
//
// Return its error promptly. It also tells a caller to stop because the memo
// turns out to have the caller's own result, so get steps before doing costly work.
func (s Step[T]) Get(p *Pass) (T, error) {
	values, err := getSteps(p, "", s)
	return values[0], err
}

// GetAll gets steps in parallel. It returns every result that there is, and the first error.
func GetAll[T any](p *Pass, steps []Step[T]) ([]T, error) { return getSteps(p, "", steps...) }

// A Redactor is the result of a step that holds what a process printed.
type Redactor[T any] interface {
	// WithoutOutput returns the result for the shared store, which must lead to the same verdicts.
	// It is called on a copy, which it may modify.
	WithoutOutput() T
}

// A Table is the result of a step whose dependents each need one row. See [GetRow].
type Table[Row any] map[string]Row

// GetRow returns the row with the given key from a step's table, or the zero
// value. The caller depends on that row alone.
func GetRow[Row any](p *Pass, step Step[Table[Row]], key string) (Row, error) {
	tables, err := getSteps(p, rowPrefix+key, step)
	return tables[0][key], err
}

// rowPrefix keeps an empty key from selecting the whole table.
const rowPrefix = "="

func (t Table[Row]) hashRows() map[string]string {
	digests := make(map[string]string, len(t))
	for key, row := range t {
		data, _ := wire.MarshalResult(&row) // the whole table has been encoded
		digests[rowPrefix+key] = resultcache.HashResult(data)
	}
	return digests
}

func getSteps[T any](p *Pass, part string, steps ...Step[T]) (values []T, err error) {
	values, tasks := make([]T, len(steps)), make([]*engine.Task, len(steps))
	for i, step := range steps {
		if tasks[i], err = step.newTask(); err != nil {
			p.setUsageError(err)
			return values, err
		}
	}
	nodes, err := p.execution.Get(part, tasks...)
	for i, node := range nodes {
		var stepErr error
		values[i], stepErr = decodeResult[T](node)
		err = cmp.Or(err, stepErr)
	}
	return values, err
}

// decodeResult also decodes a fresh result, so that it cannot differ from a replayed one.
func decodeResult[T any](node *engine.Node) (zero T, _ error) {
	if node.Err != nil {
		return zero, node.Err
	}
	decoded, err := node.Value(func(result string) (any, error) {
		value := new(T)
		return value, wire.UnmarshalResult(result, value)
	})
	value, ok := decoded.(*T)
	if !ok {
		return zero, fmt.Errorf("two steps of different types have the id %s", node.Key.ID)
	}
	return *value, err
}
