//go:build unix

package command_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/proof"
)

func TestCheckRunsAfterWhatItNeeds(t *testing.T) {
	requireTracing(t)
	r := newRepo(t)
	r.runShell("echo good >in")
	newReader := func(buildScript string) command.Check {
		build := command.Check{Name: "build", Args: command.Shell(buildScript)}
		return command.Check{Name: "test", Args: command.Shell("grep -q good out"), Needs: []command.Check{build}}
	}
	reader := newReader("cat in >out")
	r.requireHolds(reader)
	assert.Empty(t, r.requireHolds(reader))
	r.runShell("rm out")
	assert.Contains(t, r.requireHolds(reader), "its output out is gone")

	r.runShell("echo bad >in")
	assert.Equal(t, proof.Fails, r.evaluateSource(reader).Root.Status)
	r.runShell("echo good >in")
	r.requireHolds(reader)
	assert.Equal(t, proof.Fails, r.evaluateSource(newReader("echo bad >out")).Root.Status)

	r.runShell("echo good >out")
	evidence := r.evaluateSource(newReader("false")).Root.Evidence[0]
	assert.Equal(t, proof.Open, evidence.Status)
	assert.Equal(t, "test did not run, since it needs build, which did not pass", evidence.Error)
}

func TestFailedStaticCheckIsNotReplayed(t *testing.T) {
	r := newRepo(t)
	check := command.Check{Name: "c", Args: command.Shell("echo $$; false"), Kind: proof.Tooling}
	getDetail := func() string { return r.evaluateSource(check).Root.Evidence[0].Observations[0].Detail }
	firstDetail := getDetail()
	assert.NotEqual(t, firstDetail, getDetail())
}

func TestFailedCheckNamesWithheldVariables(t *testing.T) {
	r := newRepo(t)
	r.env = []string{"PATH=" + os.Getenv("PATH"), "SERVICE_TOKEN=value1", "PYTHONPATH=value2", "EDITOR=value3", "PASSED_URL=value4"}
	check := command.Check{Name: "c", Args: command.Shell(`test -n "$SERVICE_TOKEN$PASSED_URL" && false`), Env: []string{"PASSED_URL"}}
	observation := r.evaluateSource(check).Root.Evidence[0].Observations[0]
	assert.Contains(t, observation.Remedy, "it did not get SERVICE_TOKEN, PYTHONPATH from the environment")
	assert.NotContains(t, fmt.Sprint(observation), "value")
}

func TestDisableGoTestShortcuts(t *testing.T) {
	settingsFile := filepath.Join(t.TempDir(), "env")
	assert.NoError(t, os.WriteFile(settingsFile, []byte("GOFLAGS=-short -mod=mod\n"), 0o600))
	for _, c := range []struct {
		inherited, configured, expected string
	}{
		{"GOFLAGS=-run=None --skip=A -test.short -count=0 -tags=e2e", "", "GOFLAGS=-count=1 -tags=e2e"},
		{"GOENV=" + settingsFile, "", "GOFLAGS=-count=1 -mod=mod"},
		{"GOFLAGS=-short", "GOFLAGS=-short", "GOFLAGS=-count=1 -short"},
	} {
		env := command.DisableGoTestShortcuts([]string{c.inherited}, c.configured)
		assert.Equal(t, c.expected, env[len(env)-1])
	}
}
