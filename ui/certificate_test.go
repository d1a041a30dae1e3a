package ui_test

import (
	"context"
	"crypto"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/testutil"
	"github.com/warrantproof/warrant/ledger"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/ui"
)

// A version1Prover returns a certificate that the last release of format version 1 wrote.
type version1Prover struct{ stubProver }

const version1Directory = "../certificate/testdata/version1/"

func (version1Prover) Keys(context.Context) ([]crypto.PublicKey, error) {
	return certificate.ReadPublicKeys(version1Directory + "key.pem")
}

func (p version1Prover) Manifest(context.Context) ([]proof.File, error) {
	return p.result.Manifest, nil
}

func (p version1Prover) Prove(context.Context, bool) (*proof.Result, []byte, error) {
	data, err := os.ReadFile(version1Directory + "certificate.json")
	return p.result, data, err
}

func fetchCertificatePage(t *testing.T, prover ledger.Prover) string {
	ctx := t.Context()
	l := must(ledger.Open(ctx, ledger.Config{Dir: t.TempDir(), Root: t.TempDir(), Prover: prover}))(t)
	defer l.Close()
	must(l.AddTask(ctx, ledger.NewTask{Title: "Waive the fee"}))(t)
	must(l.Claim(ctx, 1, "agent"))(t)
	must(l.Prove(ctx, 1, 0))(t)
	h := ui.New(ui.Config{Project: "shop", Prove: stubProver{}.evaluate, Ledger: l})
	defer h.Close()
	return fetchPage(t, h, "/certificates/"+must(l.Validation(ctx, 1, 1))(t).Certificate)
}

func TestVersion1CertificateOpens(t *testing.T) {
	c := must(certificate.Inspect(must(os.ReadFile(version1Directory + "certificate.json"))(t)))(t)
	page := fetchCertificatePage(t, version1Prover{stubProver{c.Result()}})
	assert.Contains(t, page, `<section class="verdict holds">`)
	assert.Contains(t, page, "TestLargeOrder")
}

func TestPagesNameFlakyTestsAndIgnoredSources(t *testing.T) {
	result := testutil.EvaluateParts(t, testutil.NewAtomicClaim("a.tests_pass", "They pass.", proof.UnitTest,
		proof.Observation{Outcome: proof.OK, Subject: "TestEdge", Facts: map[string]string{proof.FactFlaky: "true"}}))
	result.Ignored = []proof.File{{Path: "api.pb.go", Mode: "100644", SHA256: certificate.Hash(nil)}}
	for _, page := range []string{fetchPage(t, newFixture(t, result), "/proof"), fetchCertificatePage(t, stubProver{result})} {
		assert.Contains(t, page, ">flaky: TestEdge</span>")
		assert.Contains(t, page, "api.pb.go")
	}
}
