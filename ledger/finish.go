package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// An Ending holds the parameters of [Ledger.Finish].
type Ending struct {
	// Status is any but [RunActive].
	Status RunStatus
	// Note is passed to the task's next run.
	Note string
	// Override, if not empty, is the reason to succeed without the evidence.
	Override string
}

// Finish ends a run. A run can always end as failed, blocked or cancelled. To
// succeed, it needs all of these:
//
//   - nothing is still running;
//   - a validation passed on the files as they are now;
//   - each failed validation was dismissed, or its command passed later;
//   - if claims are required, the latest proof of these files passes
//     [certificate.Gate] against the task's baseline, and has dropped nothing
//     that an earlier proof of the task saw fail.
func (l *Ledger) Finish(ctx context.Context, run int, e Ending) (Run, error) {
	if !slices.Contains([]RunStatus{RunSucceeded, RunFailed, RunBlocked, RunCancelled}, e.Status) {
		return Run{}, fmt.Errorf("a run ends as succeeded, failed, blocked or cancelled, not as %q", e.Status)
	}
	if e.Override != "" && e.Status != RunSucceeded {
		return Run{}, errors.New("an override requires the status succeeded")
	}
	if err := cmp.Or(checkTextLength("note", e.Note), checkOverride(e.Override)); err != nil {
		return Run{}, err
	}
	masker := l.loadMasker(ctx)
	var state projectState
	if e.Status == RunSucceeded {
		state = l.readProjectState(ctx)
	}
	return withWrite(ctx, l, func(store *eventStore) (Run, error) {
		r, err := store.readActiveRun(run)
		if err != nil {
			return Run{}, err
		}
		end := Run{Status: e.Status, Note: masker.maskText(e.Note)}
		if e.Status == RunSucceeded {
			g, err := store.checkRunGate(run, state)
			if err != nil {
				return Run{}, err
			}
			if err := g.enforce(fmt.Sprintf("run %d cannot succeed", run), masker.maskText(e.Override)); err != nil {
				return Run{}, err
			}
			end.Grounds = &g.Grounds
		}
		store.appendEvent(runFinished, run, r.Task, end)
		return store.readRun(run)
	})
}

// Missing returns the unmet conditions for an active run to succeed. It records nothing.
func (l *Ledger) Missing(ctx context.Context, run int) ([]string, error) {
	state := l.readProjectState(ctx)
	return withRead(ctx, l, func(store *eventStore) ([]string, error) {
		store.verifyHashes = true
		g, err := store.checkRunGate(run, state)
		return g.unmet, err
	})
}

// A Citation names the evidence that completes a task.
type Citation struct {
	// Run is a succeeded run of the task.
	Run int
	// Validation is one of the run's that passed. 0 means the latest.
	Validation int
	// Override, if not empty, is the reason to complete the task without the evidence.
	Override string
}

// Complete marks a task as done. The files must still be those on which the
// cited run succeeded, though they may be in another working tree, and required
// claims go through the gate again.
func (l *Ledger) Complete(ctx context.Context, task int, c Citation) (Task, error) {
	if err := checkOverride(c.Override); err != nil {
		return Task{}, err
	}
	override, state := l.loadMasker(ctx).maskText(c.Override), l.readProjectState(ctx)
	return withWrite(ctx, l, func(store *eventStore) (Task, error) {
		t, taskErr := store.readTask(task)
		r, err := store.readRun(c.Run)
		if err == nil && c.Validation != 0 {
			_, err = store.readStep(validationSteps, c.Run, c.Validation)
		}
		operation := fmt.Sprintf("task %d cannot be done", task)
		switch {
		case cmp.Or(taskErr, err) != nil:
			return Task{}, cmp.Or(taskErr, err)
		case t.Status == TaskDone:
			return Task{}, newRefusal(operation, "it is done already")
		case r.Task != task:
			return Task{}, newRefusal(operation, "run %d belongs to task %d", r.Number, r.Task)
		case t.Status == TaskClaimed:
			return Task{}, newRefusal(operation, "run %d is still active; finish it first", t.LatestRun)
		}
		g := store.checkTaskGate(t, r, c.Validation, state)
		if err := g.enforce(operation, override); err != nil {
			return Task{}, err
		}
		if g.Basis != BasisOverride && r.Grounds != nil && r.Grounds.Basis == BasisOverride {
			// The task inherits the override of the run that it cites.
			g.Basis, g.Override = BasisOverride, cmp.Or(g.Override, r.Grounds.Override)
		}
		store.appendEvent(taskDone, 0, task, Completion{Run: c.Run, Grounds: g.Grounds})
		return store.readTask(task)
	})
}

func checkOverride(reason string) error {
	if reason == "" {
		return nil
	}
	return checkRequiredText("override's reason", reason)
}
