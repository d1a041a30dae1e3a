package ledger

import (
	"context"
	"fmt"
	"slices"
)

// Task returns task n.
func (l *Ledger) Task(ctx context.Context, n int) (Task, error) {
	return withRead(ctx, l, func(store *eventStore) (Task, error) { return store.readTask(n) })
}

// Tasks lists the repository's tasks.
func (l *Ledger) Tasks(ctx context.Context, p Page) ([]Task, error) {
	return withRead(ctx, l, func(store *eventStore) ([]Task, error) {
		return mapSlice(store.listEvents(taskAdded, 0, p), store.decodeTask), nil
	})
}

// OpenTasks lists the tasks that are not done, claimed or not.
func (l *Ledger) OpenTasks(ctx context.Context, p Page) ([]Task, error) {
	return withRead(ctx, l, func(store *eventStore) ([]Task, error) {
		return mapSlice(store.listUnfinished(taskAdded, taskDone, 0, p), store.decodeTask), nil
	})
}

// Run returns run n.
func (l *Ledger) Run(ctx context.Context, n int) (Run, error) {
	return withRead(ctx, l, func(store *eventStore) (Run, error) { return store.readRun(n) })
}

// A Review is a run with its latest records, newest first.
type Review struct {
	Run         Run          `json:"run"`
	Executions  []Execution  `json:"executions"`
	Validations []Validation `json:"validations"`
	Artifacts   []Artifact   `json:"artifacts"`
}

// Review returns run n with up to limit records of each kind.
func (l *Ledger) Review(ctx context.Context, n, limit int) (Review, error) {
	return withRead(ctx, l, func(store *eventStore) (Review, error) {
		r, err := store.readRun(n)
		p := Page{Limit: limit}
		return Review{r, store.listExecutions(n, p), store.listSteps(validationSteps, n, p), mapSlice(store.listEvents(artifactAdded, n, p), store.decodeArtifact)}, err
	})
}

// Runs lists the runs of a task, or of every task if task is 0.
func (l *Ledger) Runs(ctx context.Context, task int, p Page) ([]Run, error) {
	return withRead(ctx, l, func(store *eventStore) ([]Run, error) {
		return mapSlice(store.listRunStarts(task, p), store.decodeRun), nil
	})
}

// ActiveRuns lists the runs that are active in this working tree.
func (l *Ledger) ActiveRuns(ctx context.Context) ([]Run, error) {
	return withRead(ctx, l, func(store *eventStore) ([]Run, error) {
		runs := mapSlice(store.queryEvents("subject", "kind = ? AND "+withoutEventOfKind+" ORDER BY run DESC", runStarted, runFinished), store.decodeRun)
		return slices.DeleteFunc(runs, func(r Run) bool { return r.Root != l.root }), nil
	})
}

// SessionIDs returns, sorted, the [Config.SessionIDs] of the clients that claimed a run or started one of its steps.
func (l *Ledger) SessionIDs(ctx context.Context, run int) ([]string, error) {
	return withRead(ctx, l, func(store *eventStore) (ids []string, _ error) {
		for _, kind := range []eventKind{runStarted, executionStarted, validationStarted} {
			for _, e := range store.listEvents(kind, run, unlimitedPage) {
				var body struct {
					SessionIDs []string `json:"sessionIDs"`
				}
				store.decodeBody(e, &body)
				ids = mergeSorted(ids, body.SessionIDs)
			}
		}
		return ids, nil
	})
}

// Execution returns a run's execution n.
func (l *Ledger) Execution(ctx context.Context, run, n int) (Execution, error) {
	return withRead(ctx, l, func(store *eventStore) (Execution, error) {
		s, err := store.readStep(executionSteps, run, n)
		return s.Execution, err
	})
}

// Executions lists a run's executions.
func (l *Ledger) Executions(ctx context.Context, run int, p Page) ([]Execution, error) {
	return withRead(ctx, l, func(store *eventStore) ([]Execution, error) { return store.listExecutions(run, p), nil })
}

// Validation returns a run's validation n.
func (l *Ledger) Validation(ctx context.Context, run, n int) (Validation, error) {
	return withRead(ctx, l, func(store *eventStore) (Validation, error) { return store.readStep(validationSteps, run, n) })
}

// Validations lists a run's validations.
func (l *Ledger) Validations(ctx context.Context, run int, p Page) ([]Validation, error) {
	return withRead(ctx, l, func(store *eventStore) ([]Validation, error) { return store.listSteps(validationSteps, run, p), nil })
}

// Artifacts lists a run's files.
func (l *Ledger) Artifacts(ctx context.Context, run int, p Page) ([]Artifact, error) {
	return withRead(ctx, l, func(store *eventStore) ([]Artifact, error) {
		return mapSlice(store.listEvents(artifactAdded, run, p), store.decodeArtifact), nil
	})
}

func (store *eventStore) readTask(n int) (Task, error) {
	e, ok := store.findEvent(taskAdded, 0, n)
	if !ok {
		return Task{}, fmt.Errorf("task %d is %w", n, ErrNotFound)
	}
	return store.decodeTask(e), nil
}

func (store *eventStore) decodeTask(added event) Task {
	t := Task{Number: added.number, Added: added.timestamp(), Status: TaskOpen}
	store.decodeBody(added, &t)
	if claim, ok := getFirst(store.listRunStarts(t.Number, Page{Limit: 1})); ok {
		var latest Run
		store.decodeBody(claim, &latest)
		t.LatestRun, t.Require = claim.run, latest.Context.Require
		if _, ended := store.findEvent(runFinished, claim.run, t.Number); !ended {
			t.Status = TaskClaimed
		}
	}
	if done, ok := store.findEvent(taskDone, 0, t.Number); ok {
		t.Status, t.Done = TaskDone, &Completion{Time: done.timestamp()}
		store.decodeBody(done, t.Done)
	}
	return t
}

// listRunStarts returns a page of the events that started task's runs, or all runs if task is 0.
func (store *eventStore) listRunStarts(task int, p Page) []event {
	before, limit := p.resolveBounds()
	const rest = "kind = 'run.started' AND run < ? ORDER BY run DESC LIMIT ?"
	if task == 0 {
		return store.queryEvents("subject", rest, before, limit)
	}
	return store.queryEvents("claims", "number = ? AND "+rest, task, before, limit)
}

func (store *eventStore) readRun(n int) (Run, error) {
	e, ok := getFirst(store.listEvents(runStarted, n, Page{Limit: 1}))
	if !ok {
		return Run{}, fmt.Errorf("run %d is %w", n, ErrNotFound)
	}
	return store.decodeRun(e), nil
}

func (store *eventStore) decodeRun(started event) Run {
	n := started.run
	latest, _ := getFirst(store.queryEvents("activity", "run = ? ORDER BY seq DESC LIMIT 1", n))
	r := Run{
		Number: n, Task: started.number, Status: RunActive, Started: started.timestamp(), LastActive: latest.timestamp(),
		Executions: store.countEvents(executionStarted, n), Validations: store.countEvents(validationStarted, n), Artifacts: store.countEvents(artifactAdded, n),
	}
	store.decodeBody(started, &r)
	if ended, ok := store.findEvent(runFinished, n, r.Task); ok {
		r.Ended = ended.timestamp()
		store.decodeBody(ended, &r)
	}
	return r
}

// A stepKind selects a run's executions or its validations. Both have the same
// storage format, so this package holds either in a Validation.
type stepKind struct {
	name              string
	started, finished eventKind
}

var (
	executionSteps  = stepKind{"execution", executionStarted, executionFinished}
	validationSteps = stepKind{"validation", validationStarted, validationFinished}
)

// stepStart is the body of the event that starts a step.
type stepStart struct {
	Validation
	// Lease is held by the process that runs the step.
	Lease      string   `json:"lease,omitzero"`
	SessionIDs []string `json:"sessionIDs,omitzero"`
}

func (store *eventStore) readStep(kind stepKind, run, n int) (Validation, error) {
	e, ok := store.findEvent(kind.started, run, n)
	if !ok {
		return Validation{}, fmt.Errorf("%s %d of run %d is %w", kind.name, n, run, ErrNotFound)
	}
	return store.decodeStep(kind, e, nil), nil
}

func (store *eventStore) listSteps(kind stepKind, run int, p Page) []Validation {
	starts, ends := store.listEvents(kind.started, run, p), map[int]event{}
	for _, e := range store.listEvents(kind.finished, run, p) { // one query instead of one each
		ends[e.number] = e
	}
	return mapSlice(starts, func(e event) Validation { return store.decodeStep(kind, e, ends) })
}

func (store *eventStore) listExecutions(run int, p Page) []Execution {
	return mapSlice(store.listSteps(executionSteps, run, p), func(s Validation) Execution { return s.Execution })
}

// decodeStep merges a step's events. ends holds the finish events that were already read, by number.
func (store *eventStore) decodeStep(kind stepKind, started event, ends map[int]event) Validation {
	var start stepStart
	store.decodeBody(started, &start)
	step := start.Validation
	step.Run, step.Number, step.Started, step.Status = started.run, started.number, started.timestamp(), Running

	end, ended := ends[step.Number]
	if !ended {
		// Check the lease first, because its holder releases it only after recording the finish event.
		abandoned := start.Lease != "" && !store.ledger.isLeaseHeld(start.Lease)
		if end, ended = store.findEvent(kind.finished, step.Run, step.Number); !ended && abandoned {
			step.Status, step.Detail = Interrupted, "the process that ran it stopped before it could record a result"
		}
	}
	if ended {
		store.decodeBody(end, &step)
	}
	if kind == validationSteps && step.Status.IsFailure() {
		if dismissed, ok := store.findEvent(validationDismissed, step.Run, step.Number); ok {
			store.decodeBody(dismissed, &step)
		}
	}
	return step
}

// listRunningSteps lists the steps of a series that have not ended.
func (store *eventStore) listRunningSteps(kind stepKind, run int) []Validation {
	var steps []Validation
	for _, e := range store.listUnfinished(kind.started, kind.finished, run, unlimitedPage) {
		if step := store.decodeStep(kind, e, nil); step.Status == Running {
			steps = append(steps, step)
		}
	}
	return steps
}
