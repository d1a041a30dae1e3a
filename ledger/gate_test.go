package ledger_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/warrantproof/warrant/ledger"
)

const checkFixedScript = "grep -q fixed code"

func TestFailureThenFixThenDone(t *testing.T) {
	s := startRun(t, "code", "bug")
	must(s.Exec(s.ctx, 1, newShellCommand("true")))(t)
	s.requireFinishRefused(1, "no validation has passed")

	assert.Equal(t, ledger.Failed, s.validateScript(1, checkFixedScript).Status)
	s.writeFiles("code", "fixed")
	s.validateScript(1, "true")
	s.requireFinishRefused(1, "validation 1")
	s.validateScript(1, checkFixedScript)
	assert.Empty(t, must(s.Missing(s.ctx, 1))(t))
	s.requireCompleteRefused(1, ledger.Citation{Run: 1}, "still active")
	s.requireRunSucceeds(1)

	s.requireCompleteRefused(1, ledger.Citation{Run: 1, Validation: 1}, "did not pass")
	grounds := s.completeTask(1, 1)
	assert.Equal(t, ledger.BasisCommand, grounds.Basis)
	assert.Equal(t, 3, grounds.Validation)
	assert.Equal(t, ledger.Failed, must(s.Validation(s.ctx, 1, 1))(t).Status)
	s.requireCompleteRefused(1, ledger.Citation{Run: 1}, "done already")
	requireRefusal(t, getError(s.Claim(s.ctx, 1, "")), "it is done")
	requireRefusal(t, getError(s.Exec(s.ctx, 1, newShellCommand("true"))), "has ended")
	s.requireIntact()
}

func TestBothGatesCheckTheFiles(t *testing.T) {
	s := startRun(t, "code", "fixed")
	s.validateScript(1, checkFixedScript)
	s.writeFiles("code", "bug")
	s.requireFinishRefused(1, "files have changed")
	s.writeFiles("code", "fixed")
	s.requireRunSucceeds(1)
	s.writeFiles("new", "")
	s.requireCompleteRefused(1, ledger.Citation{Run: 1}, "files have changed")
	s.removeFile("new")
	s.completeTask(1, 1)
}

func TestEditDuringValidation(t *testing.T) {
	for name, script := range map[string]string{
		"changed":  "echo fixed >code",
		"added":    "echo x >code.new",
		"removed":  "rm code",
		"restored": "cp -p code ../saved; sleep 0.02; echo fixed >code; " + checkFixedScript + "; cp -p ../saved code",
	} {
		t.Run(name, func(t *testing.T) {
			s := startRun(t, "code", "bug")
			check := s.validateScript(1, script)
			assert.Equal(t, ledger.Stale, check.Status)
			assert.Contains(t, check.Detail, "code")
			s.requireFinishRefused(1, "no validation has passed")
		})
	}
}

func TestUnrelatedPassDoesNotResolveFailure(t *testing.T) {
	for name, bypass := range map[string]func(*fixture){
		"a pass on other files": func(s *fixture) {
			s.writeFiles("code", "fixed")
			s.validateScript(1, checkFixedScript)
			s.writeFiles("code", "bug")
		},
		"a pass in another directory": func(s *fixture) {
			c := newShellCommand(checkFixedScript)
			c.Dir = "sub"
			assert.Equal(t, ledger.Passed, must(s.Validate(s.ctx, 1, c))(t).Status)
		},
		"an attestation": func(s *fixture) {
			e := must(s.StartExecution(s.ctx, 1, newShellCommand(checkFixedScript)))(t)
			must(s.FinishExecution(s.ctx, 1, e.Number, 0))(t)
			s.attestRun(1, ledger.Passed, e.Number)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := startRun(t, "code", "bug", "sub/code", "fixed")
			s.validateScript(1, checkFixedScript)
			bypass(s)
			s.validateScript(1, "true")
			s.requireFinishRefused(1, "validation 1")
			s.dismissValidation(1, 1)
			assert.Equal(t, 1, s.requireRunSucceeds(1).Dismissed)
		})
	}
}

func TestLaterRunsFailureBlocksAnEarlierSuccess(t *testing.T) {
	s := startRun(t, "code", "bug")
	s.validateScript(1, "true")
	s.requireRunSucceeds(1)
	s.claimTask(1)
	s.validateScript(2, checkFixedScript)
	s.finishRun(2, ledger.RunFailed)
	s.requireCompleteRefused(1, ledger.Citation{Run: 1}, "later run 2")
	s.requireCompleteRefused(1, ledger.Citation{Run: 2}, "run 2 is failed")
	s.requireCompleteRefused(s.addTask(), ledger.Citation{Run: 1, Override: "any"}, "belongs to task 1")
}

func TestOverridesAreRecorded(t *testing.T) {
	s := startRun(t, "code", "bug")
	s.validateScript(1, checkFixedScript)
	s.validateScript(1, "true")
	require.Error(t, getError(s.Finish(s.ctx, 1, ledger.Ending{Status: ledger.RunSucceeded, Override: " "})))
	run := must(s.Finish(s.ctx, 1, ledger.Ending{Status: ledger.RunSucceeded, Override: "known bug"}))(t)
	assert.Contains(t, run.Grounds.Override.Waived[0], "validation 1")
	assert.Equal(t, "an override: known bug", s.completeTask(1, 1).String())

	s.claimTask(s.addTask())
	must(s.Finish(s.ctx, 2, ledger.Ending{Status: ledger.RunSucceeded, Override: "only prose"}))(t)
	s.requireCompleteRefused(2, ledger.Citation{Run: 2}, "no validation has passed")
	task := must(s.Complete(s.ctx, 2, ledger.Citation{Run: 2, Override: "agreed"}))(t)
	assert.Equal(t, "an override: agreed", task.Done.String())
}

func TestInvalidConfigurationFailsGateButRunCanEnd(t *testing.T) {
	s := startRun(t)
	s.validateScript(1, "true")
	s.writeFiles("broken", "yes")
	s.requireFinishRefused(1, "configuration is broken")
	s.finishRun(1, ledger.RunBlocked)
}

func TestAttestations(t *testing.T) {
	s := startRun(t, "code", "bug")
	e := must(s.StartExecution(s.ctx, 1, newShellCommand("make check")))(t)
	requireRefusal(t, getError(s.Attest(s.ctx, 1, ledger.Attestation{Status: ledger.Passed, Summary: "ok", Execution: e.Number})), "not finished")
	s.attestRun(1, ledger.Passed, 0)
	s.requireFinishRefused(1, "execution 1 (sh -c 'make check') is still running")

	must(s.FinishExecution(s.ctx, 1, 1, 2))(t)
	requireRefusal(t, getError(s.FinishExecution(s.ctx, 1, 1, 0)), "already failed")
	requireRefusal(t, getError(s.Attest(s.ctx, 1, ledger.Attestation{Status: ledger.Passed, Summary: "ok", Execution: 1})), "exit 2")
	s.attestRun(1, ledger.Failed, 1)
	s.requireFinishRefused(1, "validation 2")

	must(s.StartExecution(s.ctx, 1, newShellCommand("make check")))(t)
	must(s.FinishExecution(s.ctx, 1, 2, 0))(t)
	s.attestRun(1, ledger.Passed, 2)
	s.requireRunSucceeds(1)
	assert.Equal(t, ledger.BasisAttestation, s.completeTask(1, 1).Basis)
}

func TestAttestationIsBoundToItsExecutionsFiles(t *testing.T) {
	s := startRun(t, "code", "fixed")
	must(s.Exec(s.ctx, 1, newShellCommand(checkFixedScript)))(t)
	requireRefusal(t, getError(s.FinishExecution(s.ctx, 1, 1, 0)), "the ledger ran it")
	s.writeFiles("code", "bug")
	s.attestRun(1, ledger.Passed, 1)
	s.requireFinishRefused(1, "files have changed")

	must(s.Exec(s.ctx, 1, newShellCommand("echo more >>code")))(t)
	assert.Equal(t, ledger.Stale, s.attestRun(1, ledger.Passed, 2).Status)
}

// Whatever was tried before, a run never succeeds on files whose latest check failed.
func TestNoHistoryHidesAFailure(t *testing.T) {
	s := newFixture(t)
	rapid.Check(t, func(rt *rapid.T) {
		run, code := s.claimTask(s.addTask()).Number, "bug"
		s.writeFiles("code", code)
		failedOn, passedOn := map[string]bool{}, map[string]bool{}
		for _, action := range rapid.SliceOfN(rapid.SampledFrom([]string{"bug", "fixed", "check", "attest"}), 0, 6).Draw(rt, "actions") {
			switch action {
			case "check":
				failedOn[code] = s.validateScript(run, checkFixedScript).Status == ledger.Failed
				passedOn[code] = passedOn[code] || !failedOn[code]
			case "attest":
				s.attestRun(run, ledger.Passed, 0)
				passedOn[code] = true
			default:
				code = action
				require.NoError(rt, os.WriteFile(s.resolvePath("code"), []byte(code), 0o600))
			}
		}
		if missing := must(s.Missing(s.ctx, run))(t); len(missing) == 0 {
			require.True(rt, passedOn[code] && !failedOn[code])
		} else {
			require.True(rt, !passedOn[code] || failedOn["bug"], missing)
		}
	})
}
