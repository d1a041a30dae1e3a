package ledger

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// StartExecution records that a command is being run elsewhere. It starts no
// process, and uses only c's Args and Dir. The run cannot succeed until
// [Ledger.FinishExecution] is called.
func (l *Ledger) StartExecution(ctx context.Context, run int, c Command) (Execution, error) {
	settings, err := l.prover.Settings(ctx)
	if err != nil {
		return Execution{}, err
	}
	start, err := l.prepareExecution(c, newMasker(settings.Secrets))
	if err != nil {
		return Execution{}, err
	}
	tree, err := l.takeSnapshot(ctx, false)
	if err != nil {
		return Execution{}, err
	}
	start.Source, start.Tree = Attested, tree.digest
	step, err := withWrite(ctx, l, func(store *eventStore) (Validation, error) {
		return store.beginStep(executionSteps, run, stepStart{Execution: start})
	})
	return step.Execution, err
}

// FinishExecution records how an execution from [Ledger.StartExecution] ended.
func (l *Ledger) FinishExecution(ctx context.Context, run, execution, exitCode int) (Execution, error) {
	tree, err := l.takeSnapshot(ctx, false)
	if err != nil {
		return Execution{}, err
	}
	return withWrite(ctx, l, func(store *eventStore) (Execution, error) {
		// Record the result even if the run has ended.
		if r, err := store.readLocalActiveRun(run); err != nil && r.Root != store.ledger.root {
			return Execution{}, err
		}
		step, err := store.readStep(executionSteps, run, execution)
		operation := fmt.Sprintf("execution %d cannot be finished manually", execution)
		switch {
		case err != nil:
			return Execution{}, err
		case step.Source != Attested:
			return Execution{}, newRefusal(operation, "the ledger ran it, and records its result itself")
		case step.Status != Running:
			return Execution{}, newRefusal(operation, "it has already %s", step.Status)
		}
		end := newExitResult(exitCode)
		end.Duration, end.TreeAfter = time.Since(step.Started), tree.digest
		store.appendEvent(executionFinished, run, execution, end)
		step, err = store.readStep(executionSteps, run, execution)
		return step.Execution, err
	})
}

// An Attestation reports a check that the ledger did not run as a validation.
type Attestation struct {
	// Status is [Passed] or [Failed].
	Status  Status
	Summary string
	// Execution, if not 0, is the finished execution that made the check.
	Execution int
}

// Attest records a validation that the caller reports. It applies to the current files
// or, if a.Execution is set, to the files during that execution. It cannot contradict the
// execution's result, and never proves a required claim.
func (l *Ledger) Attest(ctx context.Context, run int, a Attestation) (Validation, error) {
	if a.Status != Passed && a.Status != Failed {
		return Validation{}, fmt.Errorf("an attestation's status is %s or %s, not %q", Passed, Failed, a.Status)
	}
	if err := checkRequiredText("summary", a.Summary); err != nil {
		return Validation{}, err
	}
	settings, err := l.prover.Settings(ctx)
	if err != nil {
		return Validation{}, err
	}
	tree, err := l.takeSnapshot(ctx, false)
	if err != nil {
		return Validation{}, err
	}
	return withWrite(ctx, l, func(store *eventStore) (Validation, error) {
		start := Validation{
			Source: Attested, Tree: tree.digest,
			Summary: newMasker(settings.Secrets).maskText(a.Summary), Attests: a.Execution,
		}
		end := Execution{Status: a.Status, TreeAfter: tree.digest}
		if a.Execution != 0 {
			e, err := store.readStep(executionSteps, run, a.Execution)
			operation := fmt.Sprintf("execution %d cannot be attested as %s", a.Execution, a.Status)
			switch {
			case err != nil:
				return Validation{}, err
			case e.Status == Running:
				return Validation{}, newRefusal(operation, "it has not finished")
			case (e.Status == Passed) != (a.Status == Passed):
				return Validation{}, newRefusal(operation, "its result was: %s", e.Outcome())
			}
			start.Command, start.Dir, start.Tree = e.Command, e.Dir, e.Tree
			end.ExitCode, end.Duration, end.TreeAfter, end.Stdout, end.Stderr = e.ExitCode, e.Duration, e.TreeAfter, e.Stdout, e.Stderr
			if a.Status == Passed && (e.Tree == "" || e.Tree != e.TreeAfter) {
				end.Status, end.Detail = Stale, fmt.Sprintf("files changed while execution %d ran", e.Number)
			}
		}
		step, err := store.beginStep(validationSteps, run, stepStart{Validation: start})
		if err != nil {
			return Validation{}, err
		}
		store.appendEvent(validationFinished, run, step.Number, end)
		return store.readStep(validationSteps, run, step.Number)
	})
}

// Dismiss excludes a failed validation from the gates. The failure and the reason both
// remain recorded. It cannot make a required claim count as proved.
func (l *Ledger) Dismiss(ctx context.Context, run, validation int, reason string) (Validation, error) {
	if err := checkRequiredText("reason", reason); err != nil {
		return Validation{}, err
	}
	reason = l.loadMasker(ctx).maskText(reason)
	return withWrite(ctx, l, func(store *eventStore) (Validation, error) {
		r, err := store.readRun(run)
		if err != nil {
			return Validation{}, err
		}
		t, taskErr := store.readTask(r.Task)
		step, err := store.readStep(validationSteps, run, validation)
		operation := fmt.Sprintf("validation %d cannot be dismissed", validation)
		switch {
		case cmp.Or(taskErr, err) != nil:
			return Validation{}, cmp.Or(taskErr, err)
		case t.Status == TaskDone:
			return Validation{}, newRefusal(operation, "task %d is done", t.Number)
		case !step.Status.IsFailure():
			return Validation{}, newRefusal(operation, "its status is %q, which is not a failure", step.Status)
		case step.Dismissed != "":
			return Validation{}, newRefusal(operation, "it was dismissed already: %s", step.Dismissed)
		}
		store.appendEvent(validationDismissed, run, validation, Validation{Dismissed: reason})
		return store.readStep(validationSteps, run, validation)
	})
}
