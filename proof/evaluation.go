package proof

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/engine"
	"github.com/warrantproof/warrant/internal/resultcache"
	"github.com/warrantproof/warrant/internal/wire"
)

// An evaluation turns a plan into the engine's tasks, and their nodes into a result.
type evaluation struct {
	opts    *Options
	session *engine.Session
	eventMu sync.Mutex

	// Of the latest round:
	layout *layout
	leaves []*leaf // those to evaluate, in the order of the tree
}

func (e *evaluation) compute(plan *engine.Task) (*Result, error) {
	stopProgress := e.startProgress()
	audit, err := e.session.Run(plan, e.listLeaves, e)
	if stopProgress(); err != nil {
		return nil, err
	}
	result, err := e.assembleResult(audit)
	if err != nil {
		return nil, err
	}
	e.saveSummary(result, audit)
	return result, nil
}

func (e *evaluation) listLeaves(plan *engine.Node) (tasks []engine.Task, err error) {
	built, _ := getPlanOutput[Tree](plan) // the engine has returned its error
	if e.layout, err = buildLayout(built.value); err != nil {
		return nil, err
	}
	e.layout.exempt, e.leaves = append(e.layout.exempt, built.exempt...), nil
	tasks, shard := make([]engine.Task, 0, len(e.layout.leaves)), built.value.Shard
	for n := range e.layout.root.All() {
		for _, evidence := range n.Evidence {
			if evidence.ClauseHash != "" {
				continue // it supports an earlier claim too
			}
			l := e.layout.leaves[evidence.Rule]
			task := l.newTask()
			evidence.ClauseHash = task.Key.Clause
			if index := shard.indexOf(task.Group); index != shard.Index {
				evidence.Error = fmt.Sprintf("left to shard %d/%d", index, shard.Count)
				continue
			}
			tasks, e.leaves = append(tasks, task), append(e.leaves, l)
		}
	}
	return tasks, nil
}

func (l *leaf) newTask() engine.Task {
	code := CodeID(l.primitive)
	clause := cachekey.Digest("rule", l.rule.Clause, code, string(l.rule.Kind), strconv.FormatBool(l.rule.Attested))
	f, _ := l.primitive.(*function)
	return engine.Task{
		Key:  resultcache.TaskKey{ID: l.rule.ID, Clause: clause, Role: resultcache.Leaf},
		Code: code, Complete: f != nil && f.isBound, Group: cmp.Or(l.rule.Group, l.rule.ID), Run: l.run,
	}
}

func (l *leaf) run(ctx context.Context, x *engine.Execution) error {
	p := newPass(x)
	// What was observed before an error or a panic still counts against the claim.
	defer l.saveOutput(p)
	err := l.primitive.Run(ctx, p)
	return cmp.Or(p.getUsageError(), err)
}

func (l *leaf) saveOutput(p *Pass) {
	var output leafOutput
	p.withLock(func() { output = p.output })
	slices.SortStableFunc(output.Observations, func(a, b Observation) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column,
			strings.Compare(a.Subject, b.Subject), cmp.Compare(a.Outcome%Skipped, b.Outcome%Skipped), strings.Compare(a.Detail, b.Detail))
	})
	slices.Sort(output.Expected)
	output.Expected = slices.Compact(output.Expected)
	var failed []string
	for _, o := range output.Observations {
		if o.Outcome == Failed {
			failed = append(failed, o.Subject)
		}
	}
	if l.rule.Kind.Tag() == Runtime {
		if p.MarkExpiring(); failed != nil {
			p.MarkRuntimeFailure(failed...)
		}
	} else if failed != nil {
		p.execution.MarkFailed(resultcache.Failed)
	}
	p.execution.SetResult(wire.Marshal(&output), nil)
	if slices.ContainsFunc(output.Observations, func(o Observation) bool { return o.Cause != "" }) {
		p.execution.SetSharedResult(func() string {
			for i, o := range output.Observations {
				output.Observations[i] = o.WithoutOutput()
			}
			return wire.Marshal(&output)
		})
	}
}
