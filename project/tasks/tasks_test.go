package tasks_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/project/tasks"
)

func TestSettingsFollowTheConfiguration(t *testing.T) {
	dir := t.TempDir()
	p, err := project.Open(dir, project.Options{Home: t.TempDir(), Environ: []string{
		"PATH=/usr/local/bin", "GOPROXY=https://me:p%40ssword@proxy.example.com,direct", "UNRELATED=not-passed",
		"TOKEN=token-value", "DEBUG=1", "PIN=1234", "MODEL_KEY=model-key", "LINT_TOKEN=lint-token",
	}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "warrant.cue"), []byte(`
env: ["TOKEN", "DEBUG", "GOFLAGS=-mod=readonly"]
secrets: ["PIN"]
checks: lint: {command: "lint", env: ["LINT_TOKEN"]}
reviewAgent: {provider: "openai", model: "m", apiKeyEnv: "MODEL_KEY"}
done: require: ["tests.pass"]
`), 0o600))

	s, err := tasks.Prover{Project: p}.Settings(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"tests.pass"}, s.Require)
	assert.Equal(t, []string{
		"DEBUG=1", "GOPROXY=https://me:p%40ssword@proxy.example.com,direct", "PATH=/usr/local/bin", "TOKEN=token-value", "GOFLAGS=-count=1 -mod=readonly",
	}, s.Env)
	assert.Contains(t, s.Variables, "UNRELATED")
	assert.ElementsMatch(t, []string{"1234", "lint-token", "model-key", "p@ssword", "p%40ssword", "token-value"}, s.Secrets)
}
