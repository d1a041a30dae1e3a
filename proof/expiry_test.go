package proof_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
)

func TestRuntimeResultsExpire(t *testing.T) {
	for name, maxAge := range map[string]time.Duration{"default": 0, "configured": time.Hour} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRepo(t, "in", "good")
				if r.opts.MaxAge = maxAge; maxAge == 0 {
					maxAge = proof.DefaultMaxAge
				}
				test := newAtomicClaim("test", proof.UnitTest, func(p *proof.Pass) error {
					r.countRun("test")
					data, err := p.ReadFile("in")
					return reportText(p, string(data), err)
				})
				static, start := r.newFileClaim("static", "in"), time.Now().UTC()
				r.evaluate(test, static)

				time.Sleep(maxAge - time.Minute)
				assert.Equal(t, start, r.evaluate(test, static).OldestEvidence)
				assert.Equal(t, 1, r.runs["test"])

				time.Sleep(2 * time.Minute)
				result := r.evaluate(test, static)
				assert.Equal(t, map[string]string{"test": "its result is older than the maximum age"}, collectReasons(result))
				assert.Equal(t, time.Now().UTC(), result.OldestEvidence)
				assert.Zero(t, r.evaluate(static).OldestEvidence)
			})
		})
	}
}

func TestSharedResultsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRepo(t, "in", "good")
		r.opts.Shared = &memo.Local{Dir: t.TempDir()}
		test := newAtomicClaim("test", proof.UnitTest, func(p *proof.Pass) error {
			r.countRun("test")
			data, err := p.ReadFile("in")
			return reportText(p, string(data), err)
		})
		for _, expectedRuns := range []int{1, 1, 2} { // a download does not renew a result
			r.opts.Memo = &memo.Local{Dir: t.TempDir()}
			r.evaluate(test)
			assert.Equal(t, expectedRuns, r.runs["test"])
			time.Sleep(proof.DefaultMaxAge * 2 / 3)
		}
	})
}

func TestFlakySubjectsAreNamed(t *testing.T) {
	r := newRepo(t, "in", "")
	const failingRun = 3 // it restarts the count of passes
	suite := newStep("suite", func(p *proof.Pass) (bool, error) {
		p.RecordRead(proof.Content, "in")
		run := r.countRun("suite")
		if run == 1 || run == failingRun {
			p.MarkRuntimeFailure("TestFlaky")
			return false, nil
		}
		return true, nil
	})
	newTestClaim := func(name string) proof.Conclusion {
		return newAtomicClaim(name, proof.UnitTest, func(p *proof.Pass) error {
			passed, err := suite.Get(p)
			if passed || name == "TestStable" {
				p.OK(name)
			} else if err == nil {
				p.Failf(name, "it failed")
			}
			return err
		})
	}
	var result *proof.Result
	for range failingRun + 5 {
		result = r.evaluate(newTestClaim("TestFlaky"), newTestClaim("TestStable"))
	}
	assert.Equal(t, failingRun+3, r.runs["suite"])
	flaky, stable := result.Root.Parts[0].Evidence[0], result.Root.Parts[1].Evidence[0]
	assert.True(t, flaky.Flaky)
	assert.Equal(t, "true", flaky.Observations[0].Facts[proof.FactFlaky])
	assert.False(t, stable.Flaky)

	r.write("in", "fixed")
	assert.False(t, getFirstEvidence(r.evaluate(newTestClaim("TestFlaky"))).Flaky)
}
