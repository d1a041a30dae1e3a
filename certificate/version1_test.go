package certificate_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/proof"
)

// The fixtures in testdata/version1 were written by the last release of that format. Never regenerate them.
func TestVersion1StillVerifiesAndGates(t *testing.T) {
	data, dir := must(certificate.ReadFile("testdata/version1/certificate.json")), t.TempDir()
	require.NoError(t, txtar.Write(must(txtar.ParseFile("testdata/version1/project.txtar")), dir))
	c, err := certificate.Verify(data, must(certificate.ReadPublicKeys("testdata/version1/key.pem"))...)
	require.NoError(t, err)
	assert.Equal(t, 1, c.Version())
	assert.Equal(t, proof.Holds, c.Result().Root.Status)

	tree := must(proof.Manifest(t.Context(), proof.Options{Root: dir}))
	assert.Empty(t, listRefusals(t, c, tree, certificate.Policy{Baseline: c}))
	assert.Contains(t, strings.Join(listRefusals(t, c, tree, certificate.Policy{MaxAge: time.Hour}), "\n"), "unknown age")
	assert.Empty(t, listRefusals(t, c, append(slices.Clone(tree), newPlaceholder("zlib", proof.ModeSubmodule, "1")), certificate.Policy{}))
	assert.Contains(t, strings.Join(listRefusals(t, c, append(slices.Clone(tree), newPlaceholder("zlib", proof.ModeSparse, "1")), certificate.Policy{}), "\n"), "sparse-checkout")

	resigned := must(certificate.Verify(must(c.Sign(newKey(1))), newKey(1).Public()))
	assert.Equal(t, 1, resigned.Version())

	index := filepath.Join(dir, certificate.IndexFile)
	assert.Contains(t, string(must(os.ReadFile(index))), certificate.Hash(data))
	assert.False(t, must(certificate.UpdateIndex(index, c.Result(), certificate.Hash(nil), "")), "the index is read, and is current")
}
