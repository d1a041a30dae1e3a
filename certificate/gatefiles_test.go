package certificate_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/proof"
)

func newFile(path, content string) proof.File {
	return proof.File{Path: path, Mode: "100644", SHA256: certificate.Hash([]byte(content))}
}

func newPlaceholder(path, mode, content string) proof.File {
	return proof.File{Path: path, Mode: mode, SHA256: certificate.Hash([]byte(content))}
}

func certifyFiles(t *testing.T, manifest []proof.File, ignored ...proof.File) *certificate.Certificate {
	result := evaluateTree(t, proof.Tree{Root: newBuildClaim()}, proof.Options{})
	result.Manifest, result.Ignored = manifest, ignored
	return signAndVerify(t, result)
}

func TestGateBoundsTheAgeOfEvidence(t *testing.T) {
	result := evaluateTree(t, proof.Tree{Root: newTestsClaim("a", "TestA")}, proof.Options{})
	static := certifyTree(t, proof.Tree{Root: newBuildClaim()})
	current := signAndVerify(t, result)
	assert.WithinDuration(t, time.Now(), current.Result().OldestEvidence, time.Hour)

	synctest.Test(t, func(t *testing.T) {
		policy := certificate.Policy{MaxAge: time.Hour}
		gateAtAge := func(age time.Duration) []string {
			result.OldestEvidence = time.Now().Add(-age)
			c := signAndVerify(t, result)
			assert.Equal(t, current.RootHash(), c.RootHash(), "no record's hash covers the time")
			assert.Empty(t, listRefusals(t, c, result.Manifest, certificate.Policy{}))
			return listRefusals(t, c, result.Manifest, policy)
		}
		assert.Empty(t, gateAtAge(time.Hour))
		assert.Equal(t, []string{"too-old: a rests on evidence from 1999-12-31T22:59:59Z, which is 1h0m1s old, and the maximum age is 1h0m0s: validate with --fresh"},
			gateAtAge(time.Hour+time.Second))
		assert.Empty(t, gateAtAge(-time.Minute), "clock skew")
		assert.Contains(t, strings.Join(gateAtAge(-time.Hour), "\n"), "in the future")

		assert.Empty(t, listRefusals(t, static, static.Result().Manifest, policy))
		result.OldestEvidence = time.Time{}
		assert.Contains(t, strings.Join(listRefusals(t, signAndVerify(t, result), result.Manifest, policy), "\n"), "unknown age")
	})
}

func TestGateRejectsInvalidPolicy(t *testing.T) {
	c := certifyFiles(t, nil)
	for _, policy := range []certificate.Policy{{MaxAge: -time.Second}, {AllowIgnored: []string{""}}, {AllowIgnored: []string{"gen/[a"}}} {
		_, err := certificate.Gate(c, nil, policy)
		assert.Error(t, err, policy)
	}
}

func TestGateRefusesIgnoredSourcesUnlessAllowed(t *testing.T) {
	tree, generated := []proof.File{newFile("a.go", "a")}, newFile("api/v1/x.pb.go", "x")
	c := certifyFiles(t, tree, generated)
	assert.Equal(t, []proof.File{generated}, c.Result().Ignored)
	refused := []string{"ignored-source: api/v1/x.pb.go took part in a build, and is ignored by git (SHA-256 " + generated.SHA256 + "): commit it, or pass --allow-ignored"}
	assert.Equal(t, refused, listRefusals(t, c, tree, certificate.Policy{}))
	assert.Equal(t, refused, listRefusals(t, c, nil, certificate.Policy{Files: map[string]string{"a.go": tree[0].SHA256}}))
	for glob := range strings.FieldsSeq("api/v1/x.pb.go ./api/ api api/* api/** **/*.pb.go **/v1 api/**/v1/*.go api/v[0-9] **") {
		verdict := must(certificate.Gate(c, tree, certificate.Policy{AllowIgnored: []string{"other", glob}}))
		assert.True(t, verdict.Passed, glob)
		assert.Equal(t, []proof.File{generated}, verdict.Ignored, glob)
	}
	for glob := range strings.FieldsSeq("*.pb.go api/*.go ap v1/** api/v2/** **/y.pb.go api/v1/x.pb.go/y .") {
		assert.Equal(t, refused, listRefusals(t, c, tree, certificate.Policy{AllowIgnored: []string{glob}}), glob)
	}

	gateWithCheckout := func(checkout fstest.MapFS) []string {
		return listRefusals(t, c, tree, certificate.Policy{AllowIgnored: []string{"api"}, Checkout: checkout})
	}
	assert.Empty(t, gateWithCheckout(fstest.MapFS{}), "a clone has not generated it")
	assert.Empty(t, gateWithCheckout(fstest.MapFS{generated.Path: {Data: []byte("x")}}))
	assert.Equal(t, []string{"file-differs: api/v1/x.pb.go is ignored, and differs from the certified file"}, gateWithCheckout(fstest.MapFS{generated.Path: {Data: []byte("y")}}))

	assert.Empty(t, listRefusals(t, c, append(slices.Clone(tree), generated), certificate.Policy{}), "it has since been committed")
	assert.Equal(t, []string{"file-differs: api/v1/x.pb.go differs from the certified file"},
		listRefusals(t, c, append(slices.Clone(tree), newFile(generated.Path, "y")), certificate.Policy{}))
}

func TestGateNamesLineEndings(t *testing.T) {
	const advice = ". Check core.autocrlf, or set eol in .gitattributes"
	for _, test := range []struct{ certified, current, expectedSuffix string }{
		{"a\nb\n", "a\r\nb\r\n", " only in line endings: it was certified with LF, and has CRLF here" + advice},
		{"a\nb\n", "a\r\nb\n", " only in line endings: it was certified with LF, and has CRLF here" + advice},
		{"a\r\nb\r\n", "a\nb\n", " only in line endings: it was certified with CRLF, and has LF here" + advice},
		{"a\nb\n", "a\r\nc\r\n", ""},
	} {
		c := certifyFiles(t, []proof.File{newFile("f", test.certified)})
		policy := certificate.Policy{Checkout: fstest.MapFS{"f": {Data: []byte(test.current)}}}
		assert.Equal(t, []string{"file-differs: f differs from the certified file" + test.expectedSuffix}, listRefusals(t, c, []proof.File{newFile("f", test.current)}, policy))
	}
}

func TestGateComparesAbsentPaths(t *testing.T) {
	type files = []proof.File
	source := newFile("lib/x.go", "x")
	submodule, moved := newPlaceholder("lib", proof.ModeSubmodule, "1"), newPlaceholder("lib", proof.ModeSubmodule, "2")
	sparse := newPlaceholder("lib", proof.ModeSparse, "1")
	for name, test := range map[string]struct {
		certified, tree files
		expected        string
	}{
		"the same absent submodule":   {files{submodule}, files{submodule}, ""},
		"an absent submodule moved":   {files{submodule}, files{moved}, "file-differs: lib is a submodule that has moved to another commit"},
		"a submodule was checked out": {files{submodule}, files{source}, "file-differs: lib/x.go is not in the certified tree"},
		"a submodule was removed":     {files{submodule}, files{}, "file-differs: lib was certified, and is missing"},
		"a submodule is absent":       {files{source}, files{submodule}, "file-differs: lib is a submodule that is not checked out, unlike in the certified tree"},
		"a submodule was not updated": {files{source}, files{moved, source}, "file-differs: lib is a submodule that is checked out at a different commit"},
		"a move was recorded":         {files{submodule, source}, files{source}, ""},
		"a sparse certificate":        {files{sparse}, files{sparse}, "sparse-checkout: lib was excluded by a sparse checkout"},
		"a sparse tree":               {files{source}, files{sparse}, "file-differs: lib is excluded by the sparse checkout, unlike in the certified tree"},
	} {
		refusals := listRefusals(t, certifyFiles(t, test.certified), test.tree, certificate.Policy{})
		if test.expected == "" {
			assert.Empty(t, refusals, name)
		} else if assert.Len(t, refusals, 1, name) {
			assert.Contains(t, refusals[0], test.expected, name)
		}
	}

	c, policy := certifyFiles(t, files{sparse}), certificate.Policy{AllowSparse: true}
	verdict, err := certificate.Gate(c, files{sparse}, policy)
	require.NoError(t, err)
	assert.True(t, verdict.Passed)
	assert.Equal(t, []proof.Omission{{ID: "lib", Reason: "is excluded by the sparse checkout"}}, verdict.Absent)
	assert.Len(t, listRefusals(t, c, files{newPlaceholder("lib", proof.ModeSparse, "2")}, policy), 1, "an excluded file changed")
	assert.Len(t, listRefusals(t, c, files{source}, policy), 1, "a full checkout")
}
