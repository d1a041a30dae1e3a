package proof_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/proof"
)

func newBranchPlan(branches ...proof.Branch) proof.Plan {
	return proof.Plan{Clause: "branches", Build: func(_ context.Context, p *proof.Pass) (proof.Tree, error) {
		parts, err := proof.GetBranches(p, branches...)
		return proof.Tree{Root: newClaim("root").From(parts...)}, err
	}}
}

// newDirectoryBranch makes a claim of each file in dir.
func (r *repo) newDirectoryBranch(dir string) proof.Branch {
	return proof.Branch{ID: dir, Clause: dir, Build: func(_ context.Context, p *proof.Pass) (claims []proof.Conclusion, _ error) {
		r.countRun("branch " + dir)
		p.Exempt(dir, "an example")
		entries, err := p.ReadDir(dir)
		for _, entry := range entries {
			claims = append(claims, r.newFileClaim(dir+"/"+entry.Name(), dir+"/"+entry.Name()))
		}
		return claims, err
	}}
}

func TestAnEvaluatorRebuildsOnlyTheBranchThatChanged(t *testing.T) {
	r := newRepo(t, "a/1", "good", "b/1", "good")
	r.opts.Memo = nil // memory alone serves
	evaluator, plan := proof.NewEvaluator(r.opts), newBranchPlan(r.newDirectoryBranch("a"), r.newDirectoryBranch("b"))
	evaluate := func() *proof.Result {
		result, err := evaluator.Evaluate(t.Context(), plan)
		require.NoError(t, err)
		assert.Len(t, result.Exempt, 2)
		return result
	}
	first := evaluate()
	r.write("a/1", "bad")
	assert.Equal(t, proof.Fails, evaluate().Root.Status)
	assert.Equal(t, proof.Holds, first.Root.Status, "an earlier result is not modified")
	r.write("b/2", "good")
	assert.NotNil(t, evaluate().Root.Find("b/2"))
	assert.Equal(t, map[string]int{"branch a": 1, "branch b": 2, "a/1": 2, "b/1": 1, "b/2": 1}, r.runs)
}

func TestRefreshFollowsInvalidatedPaths(t *testing.T) {
	r := newRepo(t, "dir/sub/in", "good", "other", "good")
	require.NoError(t, os.Symlink("dir", r.path("link")))
	evaluator := proof.NewEvaluator(r.opts)
	plan := proof.Plan{Clause: "files", Build: func(ctx context.Context, p *proof.Pass) (proof.Tree, error) {
		parts, err := r.newDirectoryBranch("dir/sub").Build(ctx, p)
		return proof.Tree{Root: newClaim("root").From(append(parts, r.newFileClaim("linked", "link/sub/in"), r.newFileClaim("other", "other"))...)}, err
	}}
	refresh := func(paths ...string) (marks string) {
		evaluator.Invalidate(paths...)
		result, err := evaluator.Refresh(t.Context(), plan)
		require.NoError(t, err)
		for _, part := range result.Root.Parts {
			marks += part.Status.Mark()
		}
		return marks
	}
	assert.Equal(t, "✓✓✓", refresh())
	r.write("dir/sub/in", "bad")
	assert.Equal(t, "✗✗✓", refresh("dir/sub/in"), "also through the link")
	r.write("dir/sub/in", "good")
	assert.Equal(t, "✓✓✓", refresh(r.path("dir")), "a directory covers its files")
	r.write("dir/sub/new", "bad")
	assert.Equal(t, "✓✗✓✓", refresh("link/sub/new"), "a new file changes its directory")

	r.write("other", "bad")
	assert.Equal(t, "✓✗✓✓", refresh(), "other files are not inspected")
	result, err := evaluator.Evaluate(t.Context(), plan)
	require.NoError(t, err)
	assert.Equal(t, proof.Fails, result.Root.Find("other").Status)
}

func TestEvents(t *testing.T) {
	r := newRepo(t, "a", "good", "b", "good")
	parts := []proof.Conclusion{r.newFileClaim("A", "a"), r.newFileClaim("B", "b")}
	r.evaluate(parts...)
	judged := []string{"judged A", "judged B", "judged root"}
	events := recordEvents(r, proof.Started, proof.Replayed, proof.Finished, proof.Judged)
	r.evaluate(parts...)
	assert.Equal(t, append([]string{"replayed A", "replayed B"}, judged...), *events)

	*events = nil
	r.write("b", "bad")
	r.evaluate(parts...)
	assert.Equal(t, append([]string{"replayed A", "started B", "finished B"}, judged...), *events)
}

func TestAFailureIsAnnouncedWhileOthersRun(t *testing.T) {
	r, announced := newRepo(t, "in", "bad"), make(chan proof.Event, 1)
	r.opts.OnEvent = func(e proof.Event) {
		if e.Kind == proof.Finished && e.ID == "quick" {
			announced <- e
		}
	}
	r.evaluate(newAtomicClaim("slow", proof.Tooling, func(p *proof.Pass) error {
		p.Wait(func() {
			e := <-announced
			assert.Equal(t, proof.Fails, e.Evidence.Status)
			assert.Equal(t, "it says bad", e.Evidence.Observations[0].Detail)
			assert.Equal(t, "no earlier result", e.Miss.Reason)
		})
		return reportOK(p)
	}), r.newFileClaim("quick", "in"))
}

func TestConcurrentCallsOfOneEvaluator(t *testing.T) {
	r := newRepo(t, "a/1", "good")
	evaluator, plan := proof.NewEvaluator(r.opts), newBranchPlan(r.newDirectoryBranch("a"))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			evaluator.Invalidate("a")
			if result, err := evaluator.Refresh(t.Context(), plan); assert.NoError(t, err) {
				assert.Equal(t, proof.Holds, result.Root.Status)
			}
		})
	}
	callers.Wait()
	assert.Equal(t, 1, r.runs["a/1"])
}

func TestRulesOfOneGroupShareAShard(t *testing.T) {
	var parts []proof.Conclusion
	for i := range 40 {
		rule := proof.Rule{ID: fmt.Sprint("rule", i), Kind: proof.Tooling, Group: fmt.Sprint(i % 20)}
		parts = append(parts, newClaim(rule.ID).By(rule.Func(func(_ context.Context, p *proof.Pass) error { return reportOK(p) })))
	}
	result, err := evaluateTree(t, proof.Tree{Root: newClaim("root").From(parts...), Shard: proof.Shard{Index: 1, Count: 2}})
	require.NoError(t, err)
	statuses := map[proof.Status]bool{}
	for i, part := range result.Root.Parts[:20] {
		statuses[part.Status] = true
		assert.Equal(t, part.Status, result.Root.Parts[i+20].Status)
	}
	assert.Len(t, statuses, 2)
}

func TestABatchDoesNotWaitForALongTask(t *testing.T) {
	r, answered := newRepo(t), make(chan struct{})
	r.opts.Jobs = 2
	batch := &proof.Batch[int, int]{Name: "echo", Run: func(context.Context, []int) (map[int]int, error) {
		close(answered)
		return map[int]int{0: 0}, nil
	}}
	result := r.evaluate(
		newAtomicClaim("long", proof.Tooling, func(p *proof.Pass) error {
			select {
			case <-answered: // while it holds its slot
				return reportOK(p)
			case <-time.After(time.Minute):
				return reportFailure(p)
			}
		}),
		newAtomicClaim("batched", proof.Tooling, func(p *proof.Pass) error { _, err := batch.Do(p, 0); p.OK("x"); return err }),
	)
	assert.Equal(t, proof.Holds, result.Root.Status)
}

func TestOneJobGivesOneFullBatch(t *testing.T) {
	r := newRepo(t)
	r.opts.Jobs = 1
	var sizes []int
	batch := &proof.Batch[int, int]{Name: "echo", Run: func(_ context.Context, requests []int) (map[int]int, error) {
		sizes = append(sizes, len(requests))
		return maps.Collect(slices.All(requests)), nil
	}}
	var parts []proof.Conclusion
	for i := range 100 {
		inner := newStep(fmt.Sprint("s", i), func(p *proof.Pass) (int, error) { return batch.Do(p, i) })
		parts = append(parts, newAtomicClaim(fmt.Sprint("c", i), proof.Tooling, func(p *proof.Pass) error { _, err := inner.Get(p); p.OK("x"); return err }))
	}
	assert.Equal(t, proof.Holds, r.evaluate(parts...).Root.Status)
	assert.Equal(t, []int{100}, sizes)
}
