package ledger_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/ledger"
)

func (s *fixture) formatProblems() string {
	return strings.Join(must(s.Verify(s.ctx))(s.t).Problems, "\n")
}

func TestLostEventsAreDetected(t *testing.T) {
	for name, damage := range map[string]func(database string, olderCopy []byte) error{
		"emptied":           func(database string, _ []byte) error { return os.Truncate(database, 0) },
		"deleted":           func(database string, _ []byte) error { return os.Remove(database) },
		"directory deleted": func(database string, _ []byte) error { return os.RemoveAll(filepath.Dir(database)) },
		"older copy":        func(database string, olderCopy []byte) error { return os.WriteFile(database, olderCopy, 0o600) },
		"last event deleted": func(database string, _ []byte) error {
			return executeSQL(t, filepath.Dir(database), dropTriggers+"DELETE FROM events WHERE seq = 2")
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := ledger.Config{Dir: t.TempDir(), CheckpointDir: t.TempDir(), Root: t.TempDir()}
			database := filepath.Join(config.Dir, "ledger.db")
			var copies [2][]byte
			for i := range copies {
				s := openFixture(t, config)
				s.addTask()
				require.NoError(t, s.Close())
				copies[i] = must(os.ReadFile(database))(t)
			}
			assert.Len(t, must(filepath.Glob(filepath.Join(config.CheckpointDir, "*", "*")))(t), 1, "superseded checkpoints are removed")
			require.NoError(t, damage(database, copies[0]))

			s := openFixture(t, config)
			assert.Contains(t, s.formatProblems(), "event 2 is missing")
			for range 3 {
				s.addTask()
			}
			assert.Contains(t, s.formatProblems(), "event 2 is missing", "new events do not hide the loss")

			_, checkpoint, _ := strings.Cut(s.formatProblems(), "or delete ")
			require.NoError(t, os.Remove(strings.TrimSuffix(checkpoint, " to accept the loss")))
			s.requireIntact()
		})
	}
}

// openVersion1Ledger opens a copy of testdata/v1-cli, which the version 1 command wrote.
func openVersion1Ledger(t *testing.T, dir string) *fixture {
	s := openFixture(t, ledger.Config{Dir: dir, Root: t.TempDir()})
	s.SetRepository("/tmp/shop")
	return s
}

func TestEmptiedVersion1LedgerIsDetectedUntilRestored(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1-cli")))
	database := filepath.Join(dir, "ledger.db")
	backup := must(os.ReadFile(database))(t)
	require.NoError(t, os.Truncate(database, 0))

	s := openFixture(t, ledger.Config{Dir: dir, Root: t.TempDir()})
	assert.Contains(t, s.formatProblems(), "was emptied, and its stored files remain")
	s.addTask()
	require.NoError(t, s.Close())
	s = openFixture(t, s.config)
	assert.Contains(t, s.formatProblems(), "was emptied, and its stored files remain")
	require.NoError(t, s.Close())

	require.NoError(t, os.WriteFile(database, backup, 0o600))
	openVersion1Ledger(t, dir).requireIntact()
}

func TestLedgerOfVersion1CommandOpensWhole(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1-cli")))
	s := openVersion1Ledger(t, dir)
	assert.Equal(t, ledger.Audit{Events: 14, Files: 6, Problems: []string{}, Head: "e9303530719db6e0c2865f795e14646aa83e028931d79e3d5d86b6a649865393"}, s.requireIntact())

	assert.Equal(t, "proved claims: project.is_validated", must(s.Task(s.ctx, 1))(t).Done.String())
	assert.Equal(t, "working", s.Tail(must(s.Execution(s.ctx, 1, 1))(t), 100))
	var statuses []ledger.TaskStatus
	for _, task := range must(s.OpenTasks(s.ctx, ledger.Page{}))(t) {
		statuses = append(statuses, task.Status)
	}
	assert.Equal(t, []ledger.TaskStatus{ledger.TaskOpen, ledger.TaskClaimed}, statuses)
	review := must(s.Review(s.ctx, 2, 10))(t)
	assert.Equal(t, "codex", review.Run.Agent)
	assert.Equal(t, "failed, exit 3", review.Validations[0].Outcome())
	assert.Equal(t, "greeting", review.Artifacts[0].Name)
	assert.Empty(t, must(s.SessionIDs(s.ctx, 2))(t))

	assert.Equal(t, 4, s.addTask())
	s.requireIntact()
}
