package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/cli"
	"github.com/warrantproof/warrant/project"
)

func TestVersion1CertificateAndIndexStillServe(t *testing.T) {
	fixtures, err := filepath.Abs("../certificate/testdata/version1")
	require.NoError(t, err)
	archive, err := txtar.ParseFile(filepath.Join(fixtures, "project.txtar"))
	require.NoError(t, err)
	dir, home := t.TempDir(), t.TempDir()
	require.NoError(t, txtar.Write(archive, dir))
	runCommand := func(expectedStatus int, args ...string) string {
		t.Helper()
		var out bytes.Buffer
		status := cli.Run(t.Context(), append(args, "-C", dir), nil, &out, &out, project.Options{Home: home})
		require.Equal(t, expectedStatus, status, out.String())
		return out.String()
	}
	old, oldKey := filepath.Join(fixtures, "certificate.json"), filepath.Join(fixtures, "key.pem")
	assert.Regexp(t, `(?s)may have differed from commit.*shop\.tests_pass ✓ \[R\]  2 passed`, runCommand(0, "verify", old, "--key", oldKey, "--all"))
	assert.Contains(t, runCommand(0, "gate", old, "--key", oldKey), "Passed")
	assert.Contains(t, runCommand(0, "show"), "project.is_validated ✓")

	current, key := filepath.Join(home, "current.json"), filepath.Join(home, "pub.pem")
	require.NoError(t, os.WriteFile(key, []byte(runCommand(0, "key", "public")), 0o600))
	assert.Contains(t, runCommand(0, "validate", "--fresh", "--out", current, "--format", "markdown", "--baseline", old), "Nothing is weakened")
	gateArgs := []string{"gate", current, "--key", key, "--key", oldKey, "--baseline", old}
	runCommand(0, gateArgs...)
	index, err := os.ReadFile(filepath.Join(dir, certificate.IndexFile))
	require.NoError(t, err)
	assert.Equal(t, string(archive.Files[len(archive.Files)-1].Data), string(index), "an index with the same statuses is not rewritten")

	require.NoError(t, os.WriteFile(filepath.Join(dir, "fee_test.go"), []byte("package shop\nimport \"testing\"\nfunc TestSmallOrder(*testing.T) {}\n"), 0o600))
	runCommand(0, "validate", "--out", current)
	assert.Contains(t, runCommand(1, gateArgs...), "TestLargeOrder")
}
