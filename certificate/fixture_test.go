package certificate_test

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/proof"
)

func newKey(seed byte) crypto.Signer {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
}

func newClaim(id string) proof.Claim {
	return proof.Claim{
		ID: id, What: "the wording of " + id, Why: "it matters", Prevents: "harm",
		Justification: proof.Justification{Gap: proof.Decidability, Explanation: "only a run shows it"},
	}
}

// newLeaf reports one observation for each word: "a" is ok, "!a" failed and "?a" skipped.
func newLeaf(id string, kind proof.Kind, words string) proof.Primitive {
	return newSource(proof.Rule{ID: id, Kind: kind}, parseObservations(words)...)
}

func parseObservations(words string) (list []proof.Observation) {
	for word := range strings.FieldsSeq(words) {
		o := proof.Observation{Outcome: proof.OK, Subject: strings.TrimLeft(word, "!?")}
		switch word[0] {
		case '!':
			o.Outcome, o.Detail = proof.Failed, "got 1, want 2"
		case '?':
			o.Outcome = proof.Skipped
		}
		list = append(list, o)
	}
	return list
}

func newSource(rule proof.Rule, list ...proof.Observation) proof.Primitive {
	return rule.Func(func(_ context.Context, p *proof.Pass) error {
		for _, o := range list {
			p.Report(o)
		}
		return nil
	})
}

// newTestsClaim returns a package's claim, which is omitted if every test skips.
func newTestsClaim(id, words string) proof.Conclusion {
	c := newClaim(id)
	c.Optional = true
	return c.By(newLeaf(id, proof.UnitTest, words))
}

func newBuildClaim() proof.Conclusion {
	return newClaim("builds").By(newLeaf("build", proof.Tooling, "m"))
}

func newRoot(parts ...proof.Conclusion) proof.Conclusion { return newClaim("root").From(parts...) }

func writeTempDir(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func evaluateTree(t testing.TB, tree proof.Tree, opts proof.Options) *proof.Result {
	t.Helper()
	if opts.Root == "" {
		opts.Root = writeTempDir(t, map[string]string{"a.go": "package a", "b/b.go": "package b"})
	}
	plan := proof.Plan{Build: func(context.Context, *proof.Pass) (proof.Tree, error) { return tree, nil }}
	result, err := plan.Evaluate(t.Context(), opts)
	require.NoError(t, err)
	return result
}

func signResult(t testing.TB, result *proof.Result) []byte {
	t.Helper()
	c, err := certificate.New(result, "shop", "0123456789abcdef0123456789abcdef01234567")
	require.NoError(t, err)
	data, err := c.Sign(newKey(1))
	require.NoError(t, err)
	return data
}

func signAndVerify(t testing.TB, result *proof.Result) *certificate.Certificate {
	t.Helper()
	c, err := certificate.Verify(signResult(t, result), newKey(1).Public())
	require.NoError(t, err)
	return c
}

func certifyTree(t testing.TB, tree proof.Tree) *certificate.Certificate {
	t.Helper()
	return signAndVerify(t, evaluateTree(t, tree, proof.Options{}))
}

func extractPayload(t testing.TB, data []byte) []byte {
	var bundle struct{ DSSEEnvelope struct{ Payload []byte } }
	require.NoError(t, json.Unmarshal(data, &bundle, json.MatchCaseInsensitiveNames(true)))
	return bundle.DSSEEnvelope.Payload
}
