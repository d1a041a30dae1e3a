package proof

import (
	"cmp"
	"context"
	"fmt"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/codeid"
	"github.com/warrantproof/warrant/internal/engine"
	"github.com/warrantproof/warrant/internal/resultcache"
)

// A Plan builds the tree to evaluate from what it finds in the repository.
type Plan struct {
	// Clause holds every parameter that Build uses and does not read through
	// its Pass. If it is not empty, an evaluation in which nothing changed is
	// replayed whole, and an [Evaluator] reuses the tree until something that
	// Build read changes. The tree must then hold no Pass.
	Clause string
	Build  func(context.Context, *Pass) (Tree, error)
}

// A Tree is a root claim, and the parts of it to leave out.
type Tree struct {
	Root Conclusion
	// Exempt takes claims out of the tree, each with its reason.
	Exempt map[string]string
	// Only, if not empty, selects the claims and rules with these ids, and all
	// that is below them. Claims that lose support by it are partial.
	Only []string
	// Shard evaluates a share of the leaves. The others are open.
	Shard Shard
}

// A Shard is the Index'th of Count shares, counted from 1. The zero value is everything.
type Shard struct{ Index, Count int }

// An UnknownError reports an id in [Tree.Only] that names nothing in the tree.
type UnknownError struct {
	ID     string
	Claims []string // the ids that exist
}

func (e *UnknownError) Error() string { return fmt.Sprintf("there is no claim %q", e.ID) }

// A Branch builds a part of a plan's tree. An [Evaluator] keeps its conclusions
// in memory, and builds it again only when something that it read has changed.
type Branch struct {
	ID string
	// Clause is as for a [Plan]. If it is empty, the branch is built in every evaluation.
	Clause string
	Build  func(context.Context, *Pass) ([]Conclusion, error)
}

// GetBranches builds branches in parallel, for the plan or branch that p belongs
// to, and returns their conclusions in order.
func GetBranches(p *Pass, branches ...Branch) (conclusions []Conclusion, _ error) {
	if key := p.execution.Key(); key.Role != resultcache.Transient {
		return nil, fmt.Errorf("%s is not a plan or a branch, and cannot get branches", key.ID)
	}
	tasks := make([]*engine.Task, len(branches))
	for i, b := range branches {
		tasks[i] = newPlanTask("branch "+b.ID, b.Clause, b.Build)
	}
	nodes, err := p.execution.Get("", tasks...)
	if err != nil {
		return nil, err
	}
	for _, node := range nodes {
		built, err := getPlanOutput[[]Conclusion](node)
		if err != nil {
			return nil, err
		}
		conclusions = append(conclusions, built.value...)
		p.withLock(func() { p.output.Exempt = append(p.output.Exempt, built.exempt...) })
	}
	return conclusions, nil
}

// RunFirst gets steps that may write files which the rest of the evaluation reads,
// such as a code generator. Call it at the start of a plan. Results are as for [GetAll].
func RunFirst[T any](p *Pass, steps []Step[T]) ([]T, error) {
	if key := p.execution.Key(); key.ID != planID || key.Role != resultcache.Transient {
		return nil, fmt.Errorf("%s is not a plan, and cannot call RunFirst", key.ID)
	}
	results, err := GetAll(p, steps)
	p.execution.Reinspect()
	return results, err
}

const planID = "the plan"

// A planOutput is the result of a plan or a branch.
type planOutput[T any] struct {
	value  T
	exempt []Omission
}

func newPlanTask[T any](id, clause string, build func(context.Context, *Pass) (T, error)) *engine.Task {
	code := codeid.Of(build)
	key := resultcache.TaskKey{ID: id, Clause: cachekey.Digest("plan", clause, code), Role: resultcache.Transient}
	return &engine.Task{Key: key, Code: code, Complete: true, Run: func(ctx context.Context, x *engine.Execution) error {
		if x.MarkPure(); clause == "" {
			x.DisableReplay("it has no clause")
		}
		p := newPass(x)
		value, err := build(ctx, p)
		x.SetValue(planOutput[T]{value, p.output.Exempt})
		return cmp.Or(err, p.getUsageError())
	}}
}

func getPlanOutput[T any](node *engine.Node) (planOutput[T], error) {
	if node.Err != nil {
		return planOutput[T]{}, node.Err
	}
	value, _ := node.Value(nil)
	return value.(planOutput[T]), nil
}

// indexOf returns the shard that evaluates the rules of a group.
func (s Shard) indexOf(group string) int {
	if s.Count <= 1 {
		return s.Index
	}
	key := cachekey.New("shard", group)
	return (int(key[0])<<8|int(key[1]))%s.Count + 1
}
