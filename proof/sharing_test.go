package proof_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
)

// evaluateOnTwoMachines returns the results on a machine that writes the shared store, and on one that reads it.
func evaluateOnTwoMachines(r *repo, claim proof.Conclusion) (first, second *proof.Result) {
	r.opts.Shared = &memo.Local{Dir: r.t.TempDir()}
	first = r.evaluate(claim)
	r.opts.Memo = &memo.Local{Dir: r.t.TempDir()}
	return first, r.evaluate(claim)
}

type processResult struct{ Status, Output string }

func (r processResult) WithoutOutput() processResult { return processResult{Status: r.Status} }

func TestProcessOutputIsNotShared(t *testing.T) {
	r := newRepo(t)
	process := newStep("process", func(p *proof.Pass) (processResult, error) {
		p.MarkPure()
		r.countRun("process")
		return processResult{"exit status 1", "token hunter2"}, nil
	})
	report := func(p *proof.Pass) error {
		result, err := process.Get(p)
		p.Report(proof.Observation{Outcome: proof.Failed, Subject: "lint", Cause: result.Status, Detail: result.Status + result.Output})
		return err
	}
	first, second := evaluateOnTwoMachines(r, newAtomicClaim("a", proof.Tooling, report))
	assert.Contains(t, getFirstEvidence(first).Observations[0].Detail, "hunter2")
	assert.Equal(t, "exit status 1", getFirstEvidence(second).Observations[0].Detail)
	assert.Equal(t, "exit status 1", getFirstEvidence(r.evaluate(newAtomicClaim("b", proof.Tooling, report))).Observations[0].Detail)
	assert.Equal(t, 1, r.runs["process"])
}

func TestResultsThatHoldSecretsAreNotShared(t *testing.T) {
	for text, expectedRuns := range map[string]int{
		"nothing private": 1, "the configured-value": 2, "the variable-value": 2,
		"postgres://app:hunter2@db/app": 2, "Authorization: Basic aHVudGVyMg==": 2,
	} {
		r := newRepo(t)
		r.opts.Environ, r.opts.Secrets = []string{"TOKEN=variable-value"}, map[string]string{"KEY": "configured-value"}
		first, _ := evaluateOnTwoMachines(r, newAtomicClaim("a", proof.Schema, func(p *proof.Pass) error {
			r.countRun("a")
			p.Getenv("TOKEN")
			p.OK(text)
			return nil
		}))
		assert.Equal(t, expectedRuns, r.runs["a"], text)
		assert.Equal(t, expectedRuns == 1, first.Mask(text) == text, text)
	}
}

func TestAPathIntoOneCheckoutIsNotReplayedInAnother(t *testing.T) {
	first, second := newRepo(t, "data", "good"), newRepo(t, "data", "good")
	second.opts.Memo = first.opts.Memo
	claim := newAtomicClaim("a", proof.Tooling, func(p *proof.Pass) error {
		path, err := p.ReadFile("path")
		if err != nil {
			return err
		}
		data, err := p.ReadFile(string(path))
		return reportText(p, string(data), err)
	})
	for _, r := range []*repo{first, second} {
		r.write("path", first.path("data"))
	}
	assert.Equal(t, proof.Holds, first.evaluate(claim).Root.Status)
	first.write("data", "bad")
	result := second.evaluate(claim)
	assert.Equal(t, proof.Fails, result.Root.Status, fmt.Sprint(collectReasons(result)))
}
