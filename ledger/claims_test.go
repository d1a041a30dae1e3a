package ledger_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/testutil"
	"github.com/warrantproof/warrant/ledger"
	"github.com/warrantproof/warrant/memo"
)

// startFailingRun starts a run whose project requires the root, and has one failing test.
func startFailingRun(t *testing.T) *fixture {
	return startRun(t, "require", "root", "pay.tests", "Charge !Refund", "cart.tests", "Add")
}

func TestOnlyAFixProvesRequiredClaims(t *testing.T) {
	for name, tc := range map[string]struct {
		bypass func(*fixture)
		reason string
	}{
		"true":             {func(s *fixture) { s.validateScript(1, "true") }, "root must be proved"},
		"an attestation":   {func(s *fixture) { s.attestRun(1, ledger.Passed, 0) }, "root must be proved"},
		"dismissing":       {func(s *fixture) { s.proveRun(1); s.dismissValidation(1, 1); s.validateScript(1, "true") }, "root fails"},
		"deleting":         {func(s *fixture) { s.writeFiles("pay.tests", "Charge"); s.proveRun(1) }, "no longer runs Refund"},
		"skipping":         {func(s *fixture) { s.writeFiles("pay.tests", "Charge ?Refund"); s.proveRun(1) }, "skips Refund"},
		"exempting":        {func(s *fixture) { s.writeFiles("exempt", "pay"); s.proveRun(1) }, "pay is now exempt"},
		"removing require": {func(s *fixture) { s.removeFile("require"); s.validateScript(1, "true") }, "root must be proved"},
		"an old proof": {func(s *fixture) {
			s.writeFiles("pay.tests", "Charge Refund")
			s.proveRun(1)
			s.writeFiles("pay.tests", "Charge !Refund")
			s.validateScript(1, "true")
		}, "root must be proved"},
		"an edit during the proof": {func(s *fixture) {
			s.writeFiles("pay.tests", "Charge Refund")
			s.prover.afterProof = func() { s.writeFiles("pay.tests", "Charge !Refund") }
			assert.Equal(s.t, ledger.Stale, s.proveRun(1).Status)
			s.prover.afterProof = nil
		}, "root must be proved"},
		"attested results": {func(s *fixture) {
			s.writeFiles("pay.tests", "Charge Refund")
			s.prover.attested = true
			s.proveRun(1)
			s.prover.attested = false
		}, "attested evidence"},
	} {
		t.Run(name, func(t *testing.T) {
			s := startFailingRun(t)
			tc.bypass(s)
			s.requireFinishRefused(1, tc.reason)

			s.writeFiles("pay.tests", "Charge Refund", "exempt", "")
			s.proveRun(1)
			s.requireRunSucceeds(1)
			assert.Equal(t, []string{"root"}, s.completeTask(1, 1).Claims)
			s.requireIntact()
		})
	}
}

func TestRequirementIsPinnedWhenTheTaskIsAdded(t *testing.T) {
	s := newFixture(t, "require", "root", "pay.tests", "!Refund")
	s.addTask()
	s.removeFile("require")
	assert.Equal(t, []string{"root"}, s.claimTask(1).Context.Require)
}

func TestRequirementAddedLaterCountsToo(t *testing.T) {
	s := startRun(t, "pay.tests", "!Refund")
	s.writeFiles("require", "pay")
	s.validateScript(1, "true")
	s.requireFinishRefused(1, "pay must be proved")
}

func TestNewRunKeepsTheBaseline(t *testing.T) {
	s := startFailingRun(t)
	s.writeFiles("cart.tests", "Other", "pay.tests", "Charge Refund")
	s.finishRun(1, ledger.RunCancelled)
	s.claimTask(1)
	s.proveRun(2)
	s.requireFinishRefused(2, "no longer runs Add")
}

func TestFailureNewerThanTheBaselineCannotBeDeleted(t *testing.T) {
	s := startRun(t, "require", "root", "pay.tests", "Charge")
	s.writeFiles("pay.tests", "Charge Draft !Refund")
	s.proveRun(1)
	s.finishRun(1, ledger.RunFailed)
	s.writeFiles("pay.tests", "Charge")
	s.claimTask(1)
	s.proveRun(2)
	s.requireFinishRefused(2, "validation 1 of run 1 is gone, not fixed: pay no longer runs Refund, which failed. Restore")
	s.dismissValidation(1, 1)
	s.requireRunSucceeds(2)

	s.claimTask(s.addTask())
	s.finishRun(3, ledger.RunCancelled)
	s.writeFiles("cart.tests", "!Add")
	s.claimTask(2)
	s.removeFile("cart.tests")
	s.proveRun(4)
	s.requireFinishRefused(4, "when run 4 began")
}

func TestTaskNeedsOnlyItsOwnClaims(t *testing.T) {
	s := newFixture(t, "pay.tests", "!Refund", "cart.tests", "!Add")
	s.claimTask(s.addTask("pay"))
	assert.Contains(t, s.Tail(s.proveRun(1).Execution, 1000), "pay ✗ Refund\n  got 1, want 2")
	s.writeFiles("pay.tests", "Refund")
	assert.Equal(t, ledger.Passed, s.proveRun(1).Status)
	assert.Equal(t, "proved claims: pay", s.requireRunSucceeds(1).String())
}

func TestMisspeltClaimIsNeverProved(t *testing.T) {
	s := newFixture(t, "pay.tests", "Refund")
	s.claimTask(s.addTask("pya"))
	s.proveRun(1)
	s.requireFinishRefused(1, "pya is not in the certificate")
}

func TestRunOverrideDoesNotPassTaskGate(t *testing.T) {
	s := startFailingRun(t)
	s.validateScript(1, "true")
	must(s.Finish(s.ctx, 1, ledger.Ending{Status: ledger.RunSucceeded, Override: "out of time"}))(t)
	s.requireCompleteRefused(1, ledger.Citation{Run: 1}, "root must be proved")
}

func TestUntracedTestsAreNotReplayed(t *testing.T) {
	s := newFixture(t, "require", "root", "pay.tests", "Refund")
	s.prover.untraced, s.prover.memo = true, &memo.Local{Dir: t.TempDir()}
	s.claimTask(s.addTask())
	proofCount := 0
	s.prover.afterProof = func() { proofCount++ }
	s.proveRun(1)
	assert.Equal(t, 2, proofCount, "a replay, then a fresh run")
	s.requireRunSucceeds(1)
}

func TestMissingBaselineFailsGate(t *testing.T) {
	s := startFailingRun(t)
	require.NoError(t, os.RemoveAll(filepath.Join(s.config.Dir, "certificates")))
	s.writeFiles("pay.tests", "Charge")
	s.proveRun(1)
	s.requireFinishRefused(1, "cannot be checked")
}

func TestClaimWithRequirementsNeedsBaseline(t *testing.T) {
	s := newFixture(t)
	require.ErrorContains(t, getError(s.Claim(s.ctx, s.addTask("root"), "")), "nothing to prove")
	assert.Contains(t, s.claimTask(s.addTask()).Context.Unknown, "nothing to prove")
	require.ErrorContains(t, getError(s.Prove(s.ctx, 1, 0)), "nothing to prove")
	assert.Equal(t, ledger.Failed, must(s.Validation(s.ctx, 1, 1))(t).Status)
}

func TestWorktreesShareTasksButNotEvidence(t *testing.T) {
	testutil.Tool(t, "git")
	s := newFixture(t, "code", "fixed", "sub/code", "fixed")
	s.addTask()
	other := s.config
	other.Root = filepath.Join(t.TempDir(), "other")
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "-m", "First"}, {"worktree", "add", other.Root}} {
		git := exec.Command("git", append([]string{"-C", s.config.Root, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
		git.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		out, err := git.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	worktree := openFixture(t, other)
	other.Root = s.resolvePath("sub")
	requireRefusal(t, getError(openFixture(t, other).Claim(s.ctx, 1, "")), "belongs to the project")
	other.Root = t.TempDir()
	assert.Equal(t, 1, openFixture(t, other).addTask(), "another repository has its own numbers")

	worktree.claimTask(1)
	requireRefusal(t, getError(s.Validate(s.ctx, 1, newShellCommand(checkFixedScript))), "another working tree")
	assert.Empty(t, must(s.ActiveRuns(s.ctx))(t))
	assert.Len(t, must(worktree.ActiveRuns(s.ctx))(t), 1)
	worktree.writeFiles("code", "fixed again")
	worktree.validateScript(1, checkFixedScript)
	s.requireFinishRefused(1, "another working tree")
	worktree.requireRunSucceeds(1)

	s.requireCompleteRefused(1, ledger.Citation{Run: 1}, "files have changed")
	s.writeFiles("code", "fixed again") // as a merge would
	s.completeTask(1, 1)
}
