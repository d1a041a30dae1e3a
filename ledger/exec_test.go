package ledger_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/jsonformat"
	"github.com/warrantproof/warrant/ledger"
)

func (s *fixture) readLog(log ledger.Log) string { return string(must(s.ReadLog(log))(s.t)) }

func TestExecRecordsOutcome(t *testing.T) {
	t.Setenv("API_TOKEN", "hunter2")
	s := startRun(t)
	c := newShellCommand("cat; echo token=$API_TOKEN >&2; exit 3")
	c.Stdin = strings.NewReader("in")
	e := must(s.Exec(s.ctx, 1, c))(t)
	assert.Equal(t, "failed, exit 3", e.Outcome())
	assert.Equal(t, "in\ntoken=", s.Tail(e, 100))
	assert.Empty(t, must(s.Validate(s.ctx, 1, ledger.Command{Args: []string{"cat"}, Stdin: strings.NewReader("in")}))(t).Stdout)

	assert.Contains(t, must(s.Exec(s.ctx, 1, ledger.Command{Args: []string{"no-such-program"}}))(t).Detail, "no-such-program")
	slow := ledger.Command{Args: []string{"sleep", "20"}, Timeout: 50 * time.Millisecond}
	assert.Equal(t, ledger.TimedOut, must(s.Validate(s.ctx, 1, slow))(t).Status)
	s.requireFinishRefused(1, "timed out")

	require.ErrorContains(t, getError(s.Exec(s.ctx, 1, ledger.Command{})), "empty")
	require.ErrorContains(t, getError(s.Exec(s.ctx, 1, ledger.Command{Args: []string{"true"}, Dir: ".."})), "outside the project")
	require.ErrorIs(t, getError(s.Exec(s.ctx, 9, newShellCommand("true"))), ledger.ErrNotFound)
}

func TestLongOutputKeepsHeadAndTail(t *testing.T) {
	s := startRun(t)
	fullHash := sha256.New()
	c := newShellCommand("echo first; head -c 5000000 /dev/zero; echo; echo last")
	c.Stdout = fullHash
	e := must(s.Exec(s.ctx, 1, c))(t)
	assert.Equal(t, fmt.Sprintf("%x", fullHash.Sum(nil)), e.Stdout.SHA256)
	assert.EqualValues(t, 5000012, e.Stdout.Size)
	kept := s.readLog(e.Stdout)
	assert.True(t, e.Stdout.Truncated && strings.HasPrefix(kept, "first\n") && strings.HasSuffix(kept, "last\n"))
	assert.InDelta(t, 1<<20, len(kept), 100)
}

func TestSecretsAreNotStored(t *testing.T) {
	s := newFixture(t)
	s.prover.secrets = []string{"hunter2", "ter2-pass", ""}
	task := must(s.AddTask(s.ctx, ledger.NewTask{Title: "Rotate hunter2", Text: "hunter2"}))(t)
	s.claimTask(1)
	check := s.validateScript(1, "printf 'a hun'; printf 'ter2-pass b' ; echo hunter2 >&2; false")
	assert.Equal(t, "a *** b\n***", s.Tail(check.Execution, 100))
	assert.Equal(t, check.Stderr.Stored, check.Stderr.SHA256, "the hash is of the masked text")

	// Both truncation points are inside a secret.
	cut := s.validateScript(1, "head -c 524284 /dev/zero; printf hunter2; head -c 9999 /dev/zero; printf hunter2; head -c 524284 /dev/zero")
	assert.NotRegexp(t, "hunt|ter2", strings.Trim(s.readLog(cut.Stdout), "\x00"))

	dismissed := must(s.Dismiss(s.ctx, 1, 1, "hunter2 expired"))(t)
	attested := must(s.Attest(s.ctx, 1, ledger.Attestation{Status: ledger.Failed, Summary: "hunter2"}))(t)
	run := must(s.Finish(s.ctx, 1, ledger.Ending{Status: ledger.RunSucceeded, Note: "hunter2", Override: "hunter2"}))(t)
	assert.NotContains(t, string(must(json.Marshal([]any{task, cut, dismissed, attested, run}, jsonformat.Options))(t)), "hunter2")
}

func TestDangerousCommandNeedsAReason(t *testing.T) {
	s := startRun(t, "scratch/x", "")
	c := newShellCommand("rm -r scratch")
	requireRefusal(t, getError(s.Exec(s.ctx, 1, c)), "recursive deletion")
	c.AllowDangerous = " "
	requireRefusal(t, getError(s.Validate(s.ctx, 1, c)), "recursive deletion")
	assert.FileExists(t, s.resolvePath("scratch/x"))

	c.AllowDangerous = "scratch files"
	assert.Equal(t, "scratch files", must(s.Exec(s.ctx, 1, c))(t).DangerReason)
	assert.NoDirExists(t, s.resolvePath("scratch"))
}

func TestRunningCommandKeepsRunActive(t *testing.T) {
	s := startRun(t)
	s.validateScript(1, "true")
	s.config.IdleAfter = time.Nanosecond
	otherClient := openFixture(t, s.config)

	ctx, stop := context.WithCancel(s.ctx)
	outputReader, outputWriter := io.Pipe()
	c := newShellCommand("echo; sleep 20")
	c.Stdout = outputWriter
	ended := make(chan ledger.Status)
	go func() {
		check, _ := s.Validate(ctx, 1, c)
		ended <- check.Status
	}()
	must(outputReader.Read(make([]byte, 1)))(t)
	otherClient.requireFinishRefused(1, "still running")
	requireRefusal(t, getError(otherClient.Claim(s.ctx, 1, "")), "running a command")

	stop()
	assert.Equal(t, ledger.Interrupted, <-ended)
	s.requireFinishRefused(1, "unresolved (interrupted)")
}

func TestIdleRunIsReplacedAndItsFailuresAreInherited(t *testing.T) {
	s := startRun(t, "pay.tests", "!Refund")
	s.validateScript(1, "echo rounding is wrong; false")
	must(s.StartExecution(s.ctx, 1, newShellCommand("never finished")))(t)
	requireRefusal(t, getError(s.Claim(s.ctx, 1, "")), "run 1 is active")

	s.config.IdleAfter = time.Nanosecond
	start := openFixture(t, s.config).claimTask(1).Context
	assert.Equal(t, "Fix refunds", start.Title)
	assert.Equal(t, []string{"pay ✗ Refund\n  got 1, want 2"}, start.Obligations)
	require.Len(t, start.Earlier, 1)
	assert.Equal(t, ledger.RunCancelled, start.Earlier[0].Status)
	assert.Equal(t, "rounding is wrong", start.Earlier[0].Failures[0].Output)
	requireRefusal(t, getError(s.Exec(s.ctx, 1, newShellCommand("true"))), "cancelled")
}

func TestInvalidUTF8IsStoredAsReplacementCharacter(t *testing.T) {
	s := newFixture(t)
	assert.Equal(t, "caf\ufffd <&>", must(s.AddTask(s.ctx, ledger.NewTask{Title: "caf\xe9 <&>"}))(t).Title)
	s.requireIntact()
}

func TestListsArePaged(t *testing.T) {
	s := newFixture(t)
	for range 5 {
		s.claimTask(s.addTask())
	}
	s.attestRun(4, ledger.Passed, 0)
	s.requireRunSucceeds(4)
	s.completeTask(4, 4)
	numbers := func(tasks []ledger.Task) (list []int) {
		for _, task := range tasks {
			list = append(list, task.Number)
		}
		return list
	}
	assert.Equal(t, []int{4, 3}, numbers(must(s.Tasks(s.ctx, ledger.Page{Before: 5, Limit: 2}))(t)))
	assert.Equal(t, []int{5, 3, 2, 1}, numbers(must(s.OpenTasks(s.ctx, ledger.Page{}))(t)))
	assert.Len(t, must(s.Runs(s.ctx, 0, ledger.Page{Before: 3}))(t), 2)
	assert.Len(t, must(s.Runs(s.ctx, 2, ledger.Page{}))(t), 1)
}

func TestArtifactOutlivesItsFile(t *testing.T) {
	s := startRun(t, "shot.png", "pixels")
	a := must(s.AddArtifact(s.ctx, 1, s.resolvePath("shot.png")))(t)
	s.removeFile("shot.png")
	var content bytes.Buffer
	require.NoError(t, s.CopyArtifact(&content, a))
	assert.Equal(t, "pixels", content.String())
	assert.Equal(t, []ledger.Artifact{a}, must(s.Artifacts(s.ctx, 1, ledger.Page{}))(t))
	require.ErrorContains(t, getError(s.AddArtifact(s.ctx, 1, s.config.Root)), "not a regular file")
}
