package ledger_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/ledger"
)

// executeSQL executes statements directly on the test's database.
func executeSQL(t *testing.T, dir, statements string) error {
	db := must(sql.Open("sqlite", filepath.Join(dir, "ledger.db")))(t)
	defer db.Close()
	return getError(db.Exec(statements))
}

const dropTriggers = "DROP TRIGGER no_update; DROP TRIGGER no_delete;"

func TestModifiedEventsAreDetectedAndFailGate(t *testing.T) {
	for statement, problem := range map[string]string{
		`UPDATE events SET body = replace(body, 'failed', 'passed')`:       "event 4 (validation.finished) was altered",
		`DELETE FROM events WHERE kind LIKE 'validation.%' AND number = 1`: "broken before event 5",
	} {
		s := startRun(t)
		s.validateScript(1, "false")
		s.validateScript(1, "true")
		require.ErrorContains(t, executeSQL(t, s.config.Dir, statement), "append-only")
		s.requireIntact()

		require.NoError(t, executeSQL(t, s.config.Dir, dropTriggers+statement))
		assert.Contains(t, strings.Join(must(s.Verify(s.ctx))(t).Problems, "\n"), problem)
		require.ErrorContains(t, getError(s.Finish(s.ctx, 1, ledger.Ending{Status: ledger.RunSucceeded})), "warrant ledger verify")
	}
}

func TestSavedHeadDetectsTruncatedChain(t *testing.T) {
	s := startRun(t)
	s.validateScript(1, "false")
	head := s.requireIntact().Head
	s.validateScript(1, "true")
	assert.Empty(t, must(s.Verify(s.ctx, head))(t).Problems)
	require.NoError(t, executeSQL(t, s.config.Dir, dropTriggers+"DELETE FROM events WHERE seq > 2"))
	require.NoError(t, os.RemoveAll(filepath.Join(s.config.Dir, "checkpoints")))
	assert.Equal(t, []string{"the chain does not contain " + head}, must(s.Verify(s.ctx, head))(t).Problems)
}

func TestChangedFilesAreFound(t *testing.T) {
	s := startRun(t, "require", "root", "pay.tests", "Refund")
	must(s.Exec(s.ctx, 1, newShellCommand("echo output")))(t)
	must(s.AddArtifact(s.ctx, 1, s.resolvePath("pay.tests")))(t)
	assert.Empty(t, must(s.VerifyArtifacts(s.ctx, 1))(t).Problems)

	files := must(filepath.Glob(filepath.Join(s.config.Dir, "*", "??", "*")))(t)
	require.Len(t, files, 3, "a baseline, a log and an artifact")
	for _, file := range files {
		require.NoError(t, os.WriteFile(file, []byte("changed"), 0o600))
	}
	assert.Len(t, must(s.Verify(s.ctx))(t).Problems, 3)
	assert.Contains(t, must(s.VerifyArtifacts(s.ctx, 1))(t).Problems[0], "pay.tests")
}

// testdata/v1 was written by version 1. Never regenerate it: add a directory for each new version.
func TestVersion1LedgerIsReadableAndAppendable(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	s := openFixture(t, ledger.Config{Dir: dir, Root: t.TempDir()})
	s.SetRepository("/shop")
	assert.Equal(t, ledger.Audit{
		Events: 21, Files: 6, Problems: []string{}, Head: "4066743c54207dad7f496e058302889fc713ebbbc8a0384ac3326122d5372d74",
	}, s.requireIntact())

	assert.Equal(t, "proved claims: root (failures dismissed: 1)", must(s.Task(s.ctx, 1))(t).Done.String())
	assert.Equal(t, "working", s.Tail(must(s.Execution(s.ctx, 1, 1))(t), 100))
	second := must(s.Review(s.ctx, 2, 10))(t)
	assert.Equal(t, "needs the tax table", second.Run.Context.Earlier[0].Note)
	assert.Equal(t, "failed (attested), exit 2", second.Validations[1].Outcome())
	assert.Equal(t, "pay.tests", second.Artifacts[0].Name)
	assert.Equal(t, "an override: only prose", must(s.Run(s.ctx, 3))(t).Grounds.String())

	assert.Equal(t, 3, s.addTask())
	assert.Equal(t, 22, s.requireIntact().Events)
}

func TestOpenRejectsUnsupportedFiles(t *testing.T) {
	s := newFixture(t)
	require.NoError(t, executeSQL(t, s.config.Dir, "PRAGMA user_version = 99"))
	require.ErrorContains(t, getError(ledger.Open(s.ctx, s.config)), "upgrade Warrant")

	s.config.Dir = t.TempDir()
	file := filepath.Join(s.config.Dir, "ledger.db")
	require.NoError(t, os.WriteFile(file, []byte(strings.Repeat("notes\n", 100)), 0o600))
	require.ErrorContains(t, getError(ledger.Open(s.ctx, s.config)), file)

	require.NoError(t, os.WriteFile(file, must(os.ReadFile("testdata/v1-cli/ledger.db"))(t)[:9000], 0o600))
	require.ErrorContains(t, getError(ledger.Open(s.ctx, s.config)), "truncated or corrupt")
}

func TestDirectoryNameIsEscapedInDSN(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b#%41é")
	openFixture(t, ledger.Config{Dir: dir, Root: t.TempDir()}).addTask()
	assert.FileExists(t, filepath.Join(dir, "ledger.db"))
}
