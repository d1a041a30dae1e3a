package certificate_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/proof"
)

func listRefusals(t *testing.T, c *certificate.Certificate, tree []proof.File, policy certificate.Policy) (list []string) {
	t.Helper()
	verdict, err := certificate.Gate(c, tree, policy)
	require.NoError(t, err)
	for _, r := range verdict.Refusals {
		list = append(list, string(r.Cause)+": "+r.String())
	}
	require.Equal(t, len(list) == 0, verdict.Passed)
	return list
}

func TestGate(t *testing.T) {
	type policy = certificate.Policy
	passing := proof.Tree{Root: newRoot(newBuildClaim(), newTestsClaim("a", "TestA"), newTestsClaim("idle", "?TestB"), newTestsClaim("slow", "TestC")), Exempt: map[string]string{"slow": "an hour"}}
	failing := proof.Tree{Root: newRoot(newBuildClaim(), newTestsClaim("a", "!TestA"))}
	partial := proof.Tree{Root: passing.Root, Only: []string{"a"}}
	attested := proof.Tree{Root: newRoot(newBuildClaim(), newClaim("a").By(newSource(proof.Rule{ID: "r", Kind: proof.UnitTest, Attested: true}, parseObservations("TestA")...)))}
	for name, c := range map[string]struct {
		tree     proof.Tree
		policy   policy
		expected string
	}{
		"holds":            {passing, policy{}, ""},
		"fails":            {failing, policy{}, "does-not-hold: root fails, because of a"},
		"open":             {proof.Tree{Root: newRoot(newBuildClaim(), newClaim("todo").From())}, policy{}, "does-not-hold: root is open, because of todo"},
		"another holds":    {failing, policy{Require: []string{"builds"}}, ""},
		"one of two fails": {failing, policy{Require: []string{"builds", "a", "a"}}, "does-not-hold: a fails"},
		"unknown":          {passing, policy{Require: []string{"bulids"}}, `not-covered: bulids is not in the certificate; did you mean "builds"?`},
		"blank":            {passing, policy{Require: []string{""}}, "not-covered:  is not in the certificate"},
		"exempt":           {passing, policy{Require: []string{"slow"}}, "not-covered: slow is exempt, so nothing shows that it holds: an hour"},
		"untested":         {passing, policy{Require: []string{"idle"}}, "not-covered: idle is untested: everything was skipped"},
		"tags allowed":     {passing, policy{Allow: proof.Static | proof.Runtime}, ""},
		"tags refused":     {passing, policy{Allow: proof.Static}, "tag-not-allowed: root rests on [R] evidence in a, and the policy allows only [S]"},
		"tags of a part":   {passing, policy{Allow: proof.Static, Require: []string{"builds"}}, ""},
		"partial root":     {partial, policy{}, "not-covered: root was only partly evaluated: validate all of it, or require a claim that the certificate covers"},
		"partial, covered": {partial, policy{Require: []string{"a"}}, ""},
		"partial, outside": {partial, policy{Require: []string{"builds"}}, "not-covered: builds is not in the certificate, which is partial"},
		"attested":         {attested, policy{}, "attested-evidence: root rests on attested evidence in a, which the policy does not allow"},
		"attested allowed": {attested, policy{AllowAttested: true}, ""},
		"attested, unused": {attested, policy{Require: []string{"builds"}}, ""},
		"baseline":         {passing, policy{Baseline: certifyTree(t, passing)}, ""},
		"test deleted": {
			passing, policy{Require: []string{"builds"}, Baseline: certifyTree(t, proof.Tree{Root: newRoot(newBuildClaim(), newTestsClaim("a", "TestA !TestBad"), newTestsClaim("slow", "TestC")), Exempt: passing.Exempt})},
			"weakened: a no longer runs TestBad, which failed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			cert := certifyTree(t, c.tree)
			expected := slices.DeleteFunc([]string{c.expected}, func(s string) bool { return s == "" })
			assert.ElementsMatch(t, expected, listRefusals(t, cert, cert.Result().Manifest, c.policy))
		})
	}
}

func TestGateRejectsAssumedEvidence(t *testing.T) {
	result := evaluateTree(t, proof.Tree{Root: newTestsClaim("a", "TestA")}, proof.Options{})
	result.Root.Evidence[0].Untraced = true
	assert.Empty(t, listRefusals(t, signAndVerify(t, result), result.Manifest, certificate.Policy{}), "a run that really happened")
	result.Root.Evidence[0].Assumed = true
	assert.Equal(t, []string{"assumed-evidence: a rests on a replayed run that could not be traced: validate with --fresh"},
		listRefusals(t, signAndVerify(t, result), result.Manifest, certificate.Policy{}))
	assert.Empty(t, listRefusals(t, signAndVerify(t, result), result.Manifest, certificate.Policy{AllowAssumed: true}))
}

func TestGateNamesTheFilesThatDiffer(t *testing.T) {
	dir := writeTempDir(t, map[string]string{"same": "1", "edited": "1", "gone": "1", "mode": "1"})
	c := signAndVerify(t, evaluateTree(t, proof.Tree{Root: newBuildClaim()}, proof.Options{Root: dir}))
	tree, err := proof.Manifest(t.Context(), proof.Options{Root: writeTempDir(t, map[string]string{"same": "1", "edited": "2", "new": "1", "mode": "1"})})
	require.NoError(t, err)
	tree[1].Mode = "100755"
	assert.Equal(t, []string{
		"file-differs: edited differs from the certified file",
		"file-differs: mode has the mode 100755, and was certified with 100644",
		"file-differs: new is not in the certified tree",
		"file-differs: gone was certified, and is missing",
	}, listRefusals(t, c, tree, certificate.Policy{}))
	assert.Len(t, listRefusals(t, c, nil, certificate.Policy{}), 4, "no tree is an empty tree")
	assert.Len(t, listRefusals(t, c, tree, certificate.Policy{Ignore: []string{"new", "edited"}}), 2)

	one := certificate.Hash([]byte("1"))
	assert.Empty(t, listRefusals(t, c, nil, certificate.Policy{Files: map[string]string{"same": one}}))
	assert.Len(t, listRefusals(t, c, tree, certificate.Policy{Files: map[string]string{"same": one}}), 4)
	assert.Equal(t, []string{"file-differs: new is not in the certified tree", "file-differs: same was certified with the hash " + one},
		listRefusals(t, c, nil, certificate.Policy{Files: map[string]string{"same": certificate.Hash(nil), "new": one}}))
}

func TestGateRejectsUnverifiedCertificates(t *testing.T) {
	c := certifyTree(t, proof.Tree{Root: newBuildClaim()})
	inspected, err := certificate.Inspect(c.Unsigned())
	require.NoError(t, err)
	for _, pair := range [][2]*certificate.Certificate{{inspected, nil}, {c, inspected}, {nil, nil}, {{}, nil}, {c, {}}} {
		_, err = certificate.Gate(pair[0], c.Result().Manifest, certificate.Policy{Baseline: pair[1]})
		assert.ErrorContains(t, err, "verified")
	}
}
