package proof_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/proof"
)

func TestLeafStatus(t *testing.T) {
	skip := proof.Observation{Outcome: proof.Skipped, Subject: "b"}
	for name, c := range map[string]struct {
		run      func(*proof.Pass) error
		expected proof.Status
	}{
		"ok":                  {reportOK, proof.Holds},
		"failed":              {reportFailure, proof.Fails},
		"nothing":             {func(*proof.Pass) error { return nil }, proof.Open},
		"only a skip":         {func(p *proof.Pass) error { p.Report(skip); return nil }, proof.Open},
		"ok and a skip":       {func(p *proof.Pass) error { p.Report(skip); return reportOK(p) }, proof.Holds},
		"ok and failed":       {func(p *proof.Pass) error { p.OK("a"); return reportFailure(p) }, proof.Fails},
		"ok, then an error":   {func(p *proof.Pass) error { p.OK("a"); return errors.New("") }, proof.Open},
		"ok, then a panic":    {func(p *proof.Pass) error { p.OK("a"); panic("boom") }, proof.Open},
		"ok, then Goexit":     {func(p *proof.Pass) error { p.OK("a"); runtime.Goexit(); return nil }, proof.Open},
		"failed, then panics": {func(p *proof.Pass) error { p.Failf("a", "no"); panic("boom") }, proof.Fails},
		"expected and ok":     {func(p *proof.Pass) error { p.Expect("x"); return reportOK(p) }, proof.Holds},
		"expected and unseen": {func(p *proof.Pass) error { p.Expect("b"); return reportOK(p) }, proof.Open},
		"expected, ok, skip":  {func(p *proof.Pass) error { p.Expect("b"); p.OK("b"); p.Report(skip); return nil }, proof.Open},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			for range 2 {
				result := r.evaluate(newAtomicClaim("a", proof.Tooling, c.run))
				assert.Equal(t, c.expected, result.Root.Status)
				assert.Equal(t, c.expected == proof.Holds, len(result.Obligations()) == 0)
			}
		})
	}
}

func TestParentsAndTags(t *testing.T) {
	result := newRepo(t).evaluate(
		newClaim("empty").From(),
		newClaim("both").From(newAtomicClaim("s", proof.Schema, reportOK), newAtomicClaim("r", proof.CustomKind("load", proof.Runtime), reportOK)),
		newClaim("bad").From(newAtomicClaim("q", proof.LLM, reportFailure), newClaim("open").By()),
	)
	got := map[string]string{}
	for n := range result.Root.All() {
		got[n.ID] = n.Status.Mark() + n.Tags.String()
	}
	assert.Equal(t, map[string]string{
		"root": "✗S,R,Q", "empty": "?", "both": "✓S,R", "s": "✓S", "r": "✓R", "bad": "✗Q", "q": "✗Q", "open": "?",
	}, got)
}

type custom struct {
	id       string
	parts    []proof.Conclusion
	evidence []proof.Primitive
}

func (c *custom) Claim() proof.Claim                               { return newClaim(c.id) }
func (c *custom) Support() ([]proof.Conclusion, []proof.Primitive) { return c.parts, c.evidence }

func TestPlanErrorsAreFoundBeforeAnythingRuns(t *testing.T) {
	never := func(p *proof.Pass) error { t.Error("a rule ran"); return reportOK(p) }
	loop := &custom{id: "loop"}
	loop.parts = []proof.Conclusion{newClaim("between").From(loop)}
	justified := func(gap proof.Gap, text string) proof.Conclusion {
		c := newClaim("a")
		c.Justification = proof.Justification{Gap: gap, Explanation: text}
		return c.By(newLeaf("a", proof.UnitTest, never))
	}
	for expected, bad := range map[string]proof.Conclusion{
		"two claims have the id fine": newClaim("fine").By(),
		"rests on itself":             loop,
		`has no "why"`:                proof.Claim{ID: "a", What: "w", Prevents: "p"}.By(),
		"without spaces":              newClaim("a b").By(),
		"both parts and evidence":     &custom{"a", []proof.Conclusion{newClaim("b").By()}, []proof.Primitive{newLeaf("a", proof.Schema, never)}},
		"names a gap":                 justified("", "Some reason."),
		"must explain":                justified(proof.Soundness, " "),
		"is no justification":         justified(proof.Soundness, "It's just easier to test."),
		`has the kind "fancy"`:        newAtomicClaim("a", "fancy", never),
		`has the kind "llm:S"`:        newAtomicClaim("a", proof.CustomKind("llm", proof.Static), never),
		`has the kind "two:S,R"`:      newAtomicClaim("a", proof.CustomKind("two", proof.Static|proof.Runtime), never),
		"two different rules":         newClaim("a").By(newLeaf("fine", proof.Prolog, never)),
		"nil conclusion":              nil,
	} {
		_, err := proof.Evaluate(t.Context(), newClaim("root").From(newAtomicClaim("fine", proof.Schema, never), bad), proof.Options{Root: t.TempDir()})
		assert.ErrorContains(t, err, expected)
	}
}

func evaluateTree(t *testing.T, tree proof.Tree) (*proof.Result, error) {
	return proof.Plan{Build: func(context.Context, *proof.Pass) (proof.Tree, error) { return tree, nil }}.Evaluate(t.Context(), proof.Options{Root: t.TempDir()})
}

func TestExemptions(t *testing.T) {
	root := newClaim("root").From(newAtomicClaim("good", proof.Schema, reportOK), newClaim("branch").From(newAtomicClaim("bad", proof.UnitTest, reportFailure)))
	result, err := evaluateTree(t, proof.Tree{Root: root, Exempt: map[string]string{"branch": "later", "typo": "x"}})
	require.NoError(t, err)
	assert.Equal(t, proof.Holds, result.Root.Status)
	assert.Equal(t, proof.Static, result.Root.Tags)
	assert.Equal(t, []proof.Omission{{ID: "branch", Reason: "later"}}, result.Exempt)
	assert.Equal(t, []string{`the exemption of "typo" matches no claim`}, result.Warnings)

	result, err = evaluateTree(t, proof.Tree{Root: root, Exempt: map[string]string{"bad": "later"}})
	require.NoError(t, err)
	assert.Equal(t, proof.Open, result.Root.Status, "a branch with nothing left does not hold")

	_, err = evaluateTree(t, proof.Tree{Root: root, Exempt: map[string]string{"bad": " "}})
	assert.ErrorContains(t, err, "needs a reason")
	_, err = evaluateTree(t, proof.Tree{Root: root, Exempt: map[string]string{"root": "all"}})
	assert.ErrorContains(t, err, "cannot be exempt")
}

func TestSelection(t *testing.T) {
	root := newClaim("root").From(newAtomicClaim("a", proof.Schema, reportOK), newClaim("two").By(newLeaf("x", proof.Schema, reportOK), newLeaf("y", proof.Schema, reportFailure)))
	result, err := evaluateTree(t, proof.Tree{Root: root, Only: []string{"a", "x"}})
	require.NoError(t, err)
	assert.Equal(t, proof.Holds, result.Root.Status)
	assert.True(t, result.Root.Partial)
	assert.True(t, result.Root.Find("two").Partial)
	assert.False(t, result.Root.Find("a").Partial)

	_, err = evaluateTree(t, proof.Tree{Root: root, Only: []string{"b"}})
	assert.ErrorContains(t, err, `there is no claim "b"`)
}

func TestShardsShareTheWork(t *testing.T) {
	for _, leaves := range []int{20, 50} {
		var runs atomic.Int64
		var parts []proof.Conclusion
		for i := range leaves {
			parts = append(parts, newAtomicClaim(fmt.Sprint("c", i), proof.Schema, func(p *proof.Pass) error { runs.Add(1); return reportOK(p) }))
		}
		for i := 1; i <= 3; i++ {
			result, err := evaluateTree(t, proof.Tree{Root: newClaim("root").From(parts...), Shard: proof.Shard{Index: i, Count: 3}})
			require.NoError(t, err)
			assert.Equal(t, proof.Open, result.Root.Status)
		}
		assert.EqualValues(t, leaves, runs.Load())
	}
}

func TestOptionalClaims(t *testing.T) {
	optional := func(id string, run func(*proof.Pass) error) proof.Conclusion {
		c := newClaim(id)
		c.Optional = true
		return c.By(newLeaf(id, proof.UnitTest, run))
	}
	skips := optional("skips", func(p *proof.Pass) error { p.Report(proof.Observation{Subject: "x"}); return nil })
	result := newRepo(t).evaluate(skips, optional("good", reportOK))
	assert.Equal(t, proof.Holds, result.Root.Status)
	assert.Equal(t, "skips", result.Untested[0].ID)

	assert.Equal(t, proof.Open, newRepo(t).evaluate(skips).Root.Status)
	silent := optional("silent", func(*proof.Pass) error { return nil })
	assert.Equal(t, proof.Open, newRepo(t).evaluate(silent, optional("good", reportOK)).Root.Status)
}

func TestObligationsPutCausesFirstAndOnce(t *testing.T) {
	broken := func(p *proof.Pass) error {
		p.Report(proof.Observation{Outcome: proof.Failed, Subject: "build", File: "a.go", Line: 3, Detail: "undefined"})
		return nil
	}
	list := newRepo(t).evaluate(newAtomicClaim("run", proof.UnitTest, reportFailure), newAtomicClaim("tests", proof.UnitTest, broken), newAtomicClaim("builds", proof.Tooling, broken)).Obligations()
	require.Len(t, list, 2)
	assert.Equal(t, []string{"builds", "tests", "run"}, []string{list[0].Claim, list[0].Also[0], list[1].Claim})
}

func TestJobsAreLimitedAndResultsDeterministic(t *testing.T) {
	var now, most atomic.Int64
	shared := newStep("shared", func(*proof.Pass) (int, error) { return 1, nil })
	var parts []proof.Conclusion
	for i := range 30 {
		parts = append(parts, newAtomicClaim(fmt.Sprint("c", i), proof.Schema, func(p *proof.Pass) error {
			_, err := shared.Get(p)
			n := now.Add(1)
			defer now.Add(-1)
			for m := most.Load(); n > m && !most.CompareAndSwap(m, n); m = most.Load() {
			}
			var wg sync.WaitGroup
			for j := range 5 {
				wg.Go(func() { time.Sleep(time.Millisecond); p.OK(fmt.Sprint(j)) })
			}
			wg.Wait()
			return err
		}))
	}
	var outputs []string
	for _, jobs := range []int{1, 3} {
		result, err := proof.Evaluate(t.Context(), newClaim("root").From(parts...), proof.Options{Root: t.TempDir(), Jobs: jobs})
		require.NoError(t, err)
		assert.LessOrEqual(t, most.Load(), int64(jobs))
		data, err := json.Marshal(result, json.Deterministic(true))
		require.NoError(t, err)
		outputs = append(outputs, string(data)+result.Fingerprint)
	}
	assert.Equal(t, outputs[0], outputs[1])
}

func TestStepCycleIsOpen(t *testing.T) {
	var named func(id, other string) proof.Step[int]
	named = func(id, other string) proof.Step[int] {
		return newStep(id, func(p *proof.Pass) (int, error) { return named(other, id).Get(p) })
	}
	gets := func(id, other string) proof.Conclusion {
		return newAtomicClaim(id, proof.Schema, func(p *proof.Pass) error { p.OK("x"); _, err := named(id, other).Get(p); return err })
	}
	result := newRepo(t).evaluate(gets("a", "b"), gets("b", "a"))
	assert.Equal(t, proof.Open, result.Root.Status)
	assert.Contains(t, getFirstEvidence(result).Error, proof.ErrCycle.Error())
}

func TestBatchCollectsRequests(t *testing.T) {
	var sizes []int
	batch := &proof.Batch[int, int]{Name: "double", Run: func(_ context.Context, requests []int) (map[int]int, error) {
		replies := map[int]int{}
		for i, n := range requests[:min(len(requests), 8)] {
			replies[i] = 2 * n
		}
		sizes = append(sizes, len(replies))
		return replies, nil
	}}
	var parts []proof.Conclusion
	for i := range 40 {
		parts = append(parts, newAtomicClaim(fmt.Sprint("c", i), proof.Schema, func(p *proof.Pass) error {
			n, err := batch.Do(p, i)
			assert.Equal(t, 2*i, n)
			p.OK("x")
			return err
		}))
	}
	assert.Equal(t, proof.Holds, newRepo(t).evaluate(parts...).Root.Status)
	assert.Contains(t, sizes, 8)
}

func TestCancellingStoresOnlyWhatFinished(t *testing.T) {
	r := newRepo(t, "in", "good")
	ctx, cancel := context.WithCancel(t.Context())
	quick := newStep("quick", func(p *proof.Pass) (int, error) { p.MarkPure(); return r.countRun("quick"), nil })
	root := newAtomicClaim("slow", proof.Tooling, func(p *proof.Pass) error {
		_, err := quick.Get(p)
		if r.countRun("slow") == 1 {
			cancel()
			p.Failf("x", "killed")
		}
		p.OK("x")
		return err
	})
	_, err := proof.Evaluate(ctx, root, r.opts)
	require.ErrorIs(t, err, context.Canceled)
	result, err := proof.Evaluate(t.Context(), root, r.opts)
	require.NoError(t, err)
	assert.Equal(t, proof.Holds, result.Root.Status)
	assert.Equal(t, map[string]int{"quick": 1, "slow": 2}, r.runs)
}

func TestMask(t *testing.T) {
	r := newRepo(t)
	r.opts.Environ = []string{"DB=postgres://app:hunter2@localhost/app", "UNUSED=harmless"}
	r.opts.Secrets = map[string]string{"TOKEN": "s3cret"}
	for range 2 {
		result := r.evaluate(newAtomicClaim("a", proof.Schema, func(p *proof.Pass) error { p.OK(p.Getenv("DB")[:2]); return nil }))
		assert.Equal(t, "$DB $DB $TOKEN harmless", result.Mask("postgres://app:hunter2@localhost/app hunter2 s3cret harmless"))
	}
}
