package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Size limits of a run's [Context].
const (
	maxObligations   = 20
	maxAttempts      = 5
	maxFailures      = 5
	maxFailureOutput = 1500
	// optionalProofTimeout limits the proof in [Ledger.Claim] for a task that requires no claims.
	optionalProofTimeout = 30 * time.Second
)

// NewTask describes a task to add.
type NewTask struct {
	Title string
	Text  string
	// Require names claims that must be proved, besides those of [Settings].
	Require []string
}

// AddTask adds a task, with the next number.
func (l *Ledger) AddTask(ctx context.Context, t NewTask) (Task, error) {
	if err := cmp.Or(checkRequiredText("title", t.Title), checkTextLength("text", t.Text)); err != nil {
		return Task{}, err
	}
	for _, id := range t.Require {
		if id == "" || strings.ContainsFunc(id, unicode.IsSpace) {
			return Task{}, fmt.Errorf("%q is not a valid claim id", id)
		}
	}
	settings, err := l.prover.Settings(ctx)
	if err != nil {
		return Task{}, err
	}
	masker := newMasker(settings.Secrets)
	body := Task{
		Title: masker.maskText(strings.TrimSpace(t.Title)), Text: masker.maskText(t.Text),
		Require: mergeSorted(t.Require, settings.Require), ProjectDir: l.projectDir,
	}
	return withWrite(ctx, l, func(store *eventStore) (Task, error) {
		return store.decodeTask(store.appendEvent(taskAdded, 0, store.countEvents(taskAdded, 0)+1, body)), nil
	})
}

func checkRequiredText(name, text string) error {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("the %s is empty", name)
	}
	return checkTextLength(name, text)
}

// maxTextSize is the size of the longest text, reason or summary, in bytes.
const maxTextSize = 64 << 10

func checkTextLength(name, text string) error {
	if len(text) > maxTextSize {
		return fmt.Errorf("the %s is longer than %d KiB: keep it as an artifact instead", name, maxTextSize>>10)
	}
	return nil
}

// Claim starts a run of a task in this working tree. If the task's active run
// has gone idle, that run is cancelled. agent names the claimant, and may be empty.
//
// It runs the project's proof, to find the open obligations and, for a task that
// names claims, to make the baseline.
func (l *Ledger) Claim(ctx context.Context, task int, agent string) (Run, error) {
	if err := checkTextLength("agent's name", agent); err != nil {
		return Run{}, err
	}
	// The proof may be slow, so refuse before it as well as after.
	t, err := withRead(ctx, l, func(store *eventStore) (Task, error) { return store.readClaimableTask(task) })
	if err != nil {
		return Run{}, err
	}
	settings, err := l.prover.Settings(ctx)
	if err != nil {
		return Run{}, err
	}
	start := Context{Title: t.Title, Text: t.Text, Require: mergeSorted(t.Require, settings.Require)}
	if err := l.evaluateBaseline(ctx, &start, newMasker(settings.Secrets)); err != nil {
		return Run{}, fmt.Errorf("create the baseline of task %d: %w", task, err)
	}

	return withWrite(ctx, l, func(store *eventStore) (Run, error) {
		t, err := store.readClaimableTask(task)
		if err != nil {
			return Run{}, err
		}
		latest, _ := getFirst(store.listRunStarts(0, Page{Limit: 1}))
		n := latest.run + 1
		if t.Status == TaskClaimed {
			store.appendEvent(runFinished, t.LatestRun, task, Run{Status: RunCancelled, Note: fmt.Sprintf("it went idle, and run %d replaced it", n)})
		}
		earlier := mapSlice(store.listRunStarts(task, Page{Limit: maxAttempts}), store.decodeRun)
		previous, _ := getFirst(earlier)
		start.Require = mergeSorted(start.Require, t.Require)
		start.Baseline = cmp.Or(previous.Context.Baseline, start.Certificate)
		start.Earlier = mapSlice(earlier, store.summarizeAttempt)
		body := runStart{Run{Agent: agent, Root: l.root, Context: start}, l.sessionIDs}
		return store.decodeRun(store.appendEvent(runStarted, n, task, body)), nil
	})
}

// runStart is the body of the event that starts a run.
type runStart struct {
	Run
	SessionIDs []string `json:"sessionIDs,omitzero"`
}

func (store *eventStore) readClaimableTask(n int) (Task, error) {
	t, err := store.readTask(n)
	operation := fmt.Sprintf("task %d cannot be claimed", n)
	switch {
	case err != nil:
		return t, err
	case t.Status == TaskDone:
		return t, newRefusal(operation, "it is done")
	case t.ProjectDir != store.ledger.projectDir:
		return t, newRefusal(operation, "it belongs to the project in %q, and this is the one in %q", t.ProjectDir, store.ledger.projectDir)
	case t.Status == TaskOpen:
		return t, nil
	}
	active, err := store.readRun(t.LatestRun)
	if err != nil {
		return t, err
	}
	// A manually started execution has no process, so it does not count as activity.
	busy := slices.ContainsFunc(slices.Concat(store.listRunningSteps(executionSteps, active.Number), store.listRunningSteps(validationSteps, active.Number)),
		func(s Validation) bool { return s.Source == Executed })
	if busy {
		return t, newRefusal(operation, "run %d is active, and is running a command", active.Number)
	}
	if wait := store.ledger.idleAfter - time.Since(active.LastActive); wait > 0 {
		return t, newRefusal(operation, "run %d is active; finish it, or claim again once it has been idle for another %s",
			active.Number, wait.Round(time.Second))
	}
	return t, nil
}

// evaluateBaseline evaluates the project, and sets start's obligations and certificate. An
// evaluation error is returned only if the task requires claims.
func (l *Ledger) evaluateBaseline(ctx context.Context, start *Context, masker textMasker) error {
	hasRequiredClaims := len(start.Require) > 0
	if !hasRequiredClaims {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, optionalProofTimeout)
		defer cancel()
	}
	result, signed, err := l.prover.Prove(ctx, false)
	switch {
	case err != nil && hasRequiredClaims:
		return err
	case errors.Is(err, context.DeadlineExceeded):
		start.Unknown = fmt.Sprintf("the proof takes longer than %s", optionalProofTimeout)
		return nil
	case err != nil:
		start.Unknown = masker.maskText(err.Error())
		return nil
	}
	open := formatObligations(result, masker)
	start.Obligations = open[:min(len(open), maxObligations)]
	start.MoreObligations = len(open) - len(start.Obligations)
	if hasRequiredClaims {
		start.Certificate, _, err = l.putBlob(certificateStore, bytes.NewReader(signed))
	}
	return err
}

func (store *eventStore) summarizeAttempt(r Run) Attempt {
	a := Attempt{Run: r.Number, Status: r.Status, Note: r.Note}
	for _, check := range store.listSteps(validationSteps, r.Number, unlimitedPage) {
		if check.Status.IsFailure() && len(a.Failures) < maxFailures {
			a.Failures = append(a.Failures, Failure{
				Validation: check.Number, What: check.What(), Source: check.Source, Status: check.Status,
				Output: strings.TrimSpace(store.ledger.Tail(check.Execution, maxFailureOutput) + "\n" + check.Detail),
			})
		}
	}
	return a
}
