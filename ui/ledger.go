package ui

import (
	"cmp"
	"fmt"
	"io"
	"mime"
	"net/http"
	"reflect"

	"github.com/warrantproof/warrant/ledger"
)

// Sizes of pages.
const (
	rowsPerPage  = 50
	stepsPerPage = 20
)

func (h *Handler) serveTasks(w http.ResponseWriter, r *http.Request) error {
	read, open := h.config.Ledger.Tasks, r.FormValue("show") == "open"
	if open {
		read = h.config.Ledger.OpenTasks
	}
	tasks, err := readPage(r, "before", rowsPerPage, func(t ledger.Task) int { return t.Number }, func(p ledger.Page) ([]ledger.Task, error) {
		return read(r.Context(), p)
	})
	if err != nil {
		return err
	}
	return renderPage(w, http.StatusOK, "tasks", h.buildFrame(r, "Tasks"), struct {
		Tasks recordPage[ledger.Task]
		Open  bool
	}{tasks, open})
}

func (h *Handler) serveTask(w http.ResponseWriter, r *http.Request) error {
	n, err := parseNumber(r.PathValue("task"))
	if err != nil {
		return err
	}
	task, err := h.config.Ledger.Task(r.Context(), n)
	if err != nil {
		return err
	}
	runs, err := h.readRuns(r, n)
	if err != nil {
		return err
	}
	return renderPage(w, http.StatusOK, "task", h.buildFrame(r, fmt.Sprint("Task ", n)), struct {
		ledger.Task
		Runs recordPage[ledger.Run]
	}{task, runs})
}

func (h *Handler) readRuns(r *http.Request, task int) (recordPage[ledger.Run], error) {
	return readPage(r, "before", rowsPerPage, func(run ledger.Run) int { return run.Number }, func(p ledger.Page) ([]ledger.Run, error) {
		return h.config.Ledger.Runs(r.Context(), task, p)
	})
}

func (h *Handler) serveRuns(w http.ResponseWriter, r *http.Request) error {
	runs, err := h.readRuns(r, 0)
	if err != nil {
		return err
	}
	return renderPage(w, http.StatusOK, "runs", h.buildFrame(r, "Runs"), runs)
}

// A step is an execution or a validation.
type step struct {
	ledger.Validation
	Kind string
	// Tail is the end of a failure's output.
	Tail string
}

func (s step) URL() string { return fmt.Sprintf("/runs/%d/%ss/%d", s.Run, s.Kind, s.Number) }

// StatusClass returns the status that selects the step's colour.
func (s step) StatusClass() ledger.Status {
	if s.Status.IsFailure() {
		return ledger.Failed
	}
	return s.Status
}

func readSteps[T any](h *Handler, r *http.Request, kind string, read func(ledger.Page) ([]T, error), convert func(T) ledger.Validation) (recordPage[step], error) {
	page, err := readPage(r, kind+"s", stepsPerPage, func(t T) int { return convert(t).Number }, read)
	l := recordPage[step]{Pager: page.Pager}
	for _, item := range page.Items {
		s := step{Validation: convert(item), Kind: kind}
		if s.Status.IsFailure() {
			s.Tail = h.config.Ledger.Tail(s.Execution, 600)
		}
		l.Items = append(l.Items, s)
	}
	return l, err
}

func toValidation(e ledger.Execution) ledger.Validation { return ledger.Validation{Execution: e} }

func (h *Handler) serveRun(w http.ResponseWriter, r *http.Request) error {
	ctx, l := r.Context(), h.config.Ledger
	n, err := parseNumber(r.PathValue("run"))
	if err != nil {
		return err
	}
	run, err := l.Run(ctx, n)
	if err != nil {
		return err
	}
	task, taskErr := l.Task(ctx, run.Task)
	validations, validationsErr := readSteps(h, r, "validation",
		func(p ledger.Page) ([]ledger.Validation, error) { return l.Validations(ctx, n, p) },
		func(v ledger.Validation) ledger.Validation { return v })
	executions, executionsErr := readSteps(h, r, "execution",
		func(p ledger.Page) ([]ledger.Execution, error) { return l.Executions(ctx, n, p) }, toValidation)
	artifacts, artifactsErr := readPage(r, "artifacts", stepsPerPage, func(a ledger.Artifact) int { return a.Number },
		func(p ledger.Page) ([]ledger.Artifact, error) { return l.Artifacts(ctx, n, p) })
	if err := cmp.Or(taskErr, validationsErr, executionsErr, artifactsErr); err != nil {
		return err
	}
	// Show the task's override, unless it equals the run's.
	var completed *ledger.Override
	if done := task.Done; done != nil && done.Run == n && (run.Grounds == nil || !reflect.DeepEqual(done.Override, run.Grounds.Override)) {
		completed = done.Override
	}
	return renderPage(w, http.StatusOK, "run", h.buildFrame(r, fmt.Sprint("Run ", n)), struct {
		Run                     ledger.Run
		Completed               *ledger.Override
		Validations, Executions recordPage[step]
		Artifacts               recordPage[ledger.Artifact]
	}{run, completed, validations, executions, artifacts})
}

// parseRecordPath parses the run number and the record number in r's path.
func parseRecordPath(r *http.Request) (run, n int, err error) {
	run, runErr := parseNumber(r.PathValue("run"))
	n, err = parseNumber(r.PathValue("n"))
	return run, n, cmp.Or(runErr, err)
}

func (h *Handler) serveExecution(w http.ResponseWriter, r *http.Request) error {
	run, n, err := parseRecordPath(r)
	if err != nil {
		return err
	}
	e, err := h.config.Ledger.Execution(r.Context(), run, n)
	if err != nil {
		return err
	}
	return h.renderStep(w, r, step{Validation: toValidation(e), Kind: "execution"})
}

func (h *Handler) serveValidation(w http.ResponseWriter, r *http.Request) error {
	run, n, err := parseRecordPath(r)
	if err != nil {
		return err
	}
	v, err := h.config.Ledger.Validation(r.Context(), run, n)
	if err != nil {
		return err
	}
	return h.renderStep(w, r, step{Validation: v, Kind: "validation"})
}

type stream struct {
	ledger.Log
	Name, Text string
	Err        error // The step is still shown if its log is unreadable.
}

func (h *Handler) renderStep(w http.ResponseWriter, r *http.Request, s step) error {
	var streams []stream
	for _, out := range []stream{{Log: s.Stdout, Name: "Standard output"}, {Log: s.Stderr, Name: "Standard error"}} {
		if out.Size > 0 {
			text, err := h.config.Ledger.ReadLog(out.Log)
			out.Text, out.Err = string(text), err
			streams = append(streams, out)
		}
	}
	return renderPage(w, http.StatusOK, "step", h.buildFrame(r, fmt.Sprintf("Run %d, %s %d", s.Run, s.Kind, s.Number)), struct {
		Step    step
		Streams []stream
	}{s, streams})
}

// serveArtifact sends a file as an attachment, so that the browser does not interpret it.
func (h *Handler) serveArtifact(w http.ResponseWriter, r *http.Request) error {
	run, n, err := parseRecordPath(r)
	if err != nil {
		return err
	}
	found, err := h.config.Ledger.Artifacts(r.Context(), run, ledger.Page{Before: n + 1, Limit: 1})
	if err != nil {
		return err
	}
	if len(found) == 0 || found[0].Number != n {
		return notFoundError(fmt.Sprintf("run %d has no artifact %d", run, n))
	}
	// Check the digest first: a mismatch is detected only after copying, too late for an error page.
	if err := h.config.Ledger.CopyArtifact(io.Discard, found[0]); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": found[0].Name}))
	if h.config.Ledger.CopyArtifact(w, found[0]) != nil {
		panic(http.ErrAbortHandler)
	}
	return nil
}

func formatSize(bytes int64) string {
	switch {
	case bytes < 1<<10:
		return fmt.Sprint(bytes, " B")
	case bytes < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
