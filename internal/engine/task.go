package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/warrantproof/warrant/internal/resultcache"
)

// A Task describes work that can be memoized.
type Task struct {
	Key resultcache.TaskKey
	// Code is the id of Run's code.
	Code string
	// Complete says that Key determines which steps Run gets. Otherwise an entry
	// is replayed only after Run has been started and has got the same steps.
	Complete bool
	// Constant says that the task has no parameters, so it is the same step for every caller.
	Constant bool
	// Definition and Params, if set, let [Options.Restore] rebuild the task.
	Definition, Params string
	// Group names leaves that share steps. They start together.
	Group string
	Run   func(context.Context, *Execution) error
}

// A Node is a finished task. It is immutable, and later evaluations reuse it.
type Node struct {
	Key   resultcache.TaskKey
	Entry *resultcache.Entry
	Err   error
	// Deps has the node of each of Entry.Edges.
	Deps []*Node
	// Flaky and Untraced are inherited from Deps.
	Flaky, Untraced bool

	value *decodedValue
}

type decodedValue struct {
	once  sync.Once
	value any
	err   error
}

func newNode(key resultcache.TaskKey, entry *resultcache.Entry, deps []*Node, value *decodedValue) *Node {
	n := &Node{Key: key, Entry: entry, Deps: deps, Flaky: entry.PassStreak > 0, Untraced: entry.Inexact, value: value}
	for _, dep := range deps {
		n.Flaky, n.Untraced = n.Flaky || dep.Flaky, n.Untraced || dep.Untraced
	}
	return n
}

// Value returns the node's result, which decode converts on first use. For a
// transient task it returns the argument of [Execution.SetValue].
func (n *Node) Value(decode func(result string) (any, error)) (any, error) {
	if n.Key.Role != resultcache.Transient {
		n.value.once.Do(func() { n.value.value, n.value.err = decode(n.Entry.Result) })
	}
	return n.value.value, n.value.err
}

// hasResult is false for a transient node that was loaded from a snapshot.
func (n *Node) hasResult() bool { return n.Key.Role != resultcache.Transient || n.value.value != nil }

// A Miss describes the run of a task.
type Miss struct {
	Reason   string
	Duration time.Duration // without the time spent waiting
	Notes    []string
}

// ErrCycle is the error of a step that would wait for itself.
var ErrCycle = errors.New("dependency cycle")

// callProtected calls do, and turns a panic or [runtime.Goexit] into an error.
func callProtected(name string, do func() error) (err error) {
	finished := make(chan struct{})
	go func() {
		returned := false
		defer close(finished)
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v", cause)
			} else if !returned {
				err = fmt.Errorf("task %q called runtime.Goexit", name)
			}
		}()
		err, returned = do(), true
	}()
	<-finished
	return err
}
