package certificate_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/proof"
)

func TestProcessOutputIsReplacedByItsCauseAndDigest(t *testing.T) {
	const output = "the token is printed-secret"
	log := certificate.Hash([]byte("the whole log"))
	source := proof.Rule{ID: "r", Kind: proof.UnitTest}.Func(func(_ context.Context, p *proof.Pass) error {
		p.Report(proof.Observation{Outcome: proof.Failed, Subject: "TestA", Detail: output, Cause: "the test failed", Log: log})
		p.Report(proof.Observation{Outcome: proof.Failed, Subject: "TestB", Detail: output, Cause: "the test panicked"})
		p.Report(proof.Observation{Outcome: proof.Skipped, Subject: "TestC", Detail: output, Cause: "it timed out", Log: log})
		return errors.New("exit status 2\n" + output)
	})
	untested := newClaim("untested")
	untested.Optional = true
	skip := proof.Observation{Outcome: proof.Skipped, Detail: output, Cause: "no test ran"}
	root := newRoot(newClaim("a").By(source), untested.By(newSource(proof.Rule{ID: "s", Kind: proof.UnitTest}, skip)))
	result := evaluateTree(t, proof.Tree{Root: root}, proof.Options{})

	assert.NotContains(t, string(extractPayload(t, signResult(t, result))), "printed-secret")
	certified := signAndVerify(t, result).Result()
	assert.Equal(t, []proof.Omission{{ID: "untested", Reason: "no test ran"}}, certified.Untested)
	assert.ElementsMatch(t, []proof.Observation{
		{Outcome: proof.Failed, Subject: "TestA", Detail: "the test failed", Log: log},
		{Outcome: proof.Failed, Subject: "TestB", Detail: "the test panicked", Log: certificate.Hash([]byte(output))},
		{Outcome: proof.Skipped, Subject: "TestC", Log: log},
	}, certified.Root.Find("a").Evidence[0].Observations)
}

func TestFlakyTestIsNamed(t *testing.T) {
	observations := parseObservations("TestA TestB")
	observations[1].Facts = map[string]string{proof.FactFlaky: "true"}
	c := certifyTree(t, proof.Tree{Root: newClaim("a").By(newSource(proof.Rule{ID: "r", Kind: proof.UnitTest}, observations...))})
	assert.Equal(t, []string{"TestB"}, c.Result().Root.Evidence[0].ListFlaky())
}
