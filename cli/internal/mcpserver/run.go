package mcpserver

import (
	"context"
	"fmt"
	"time"

	"github.com/warrantproof/warrant/cli/internal/ledgertext"
	"github.com/warrantproof/warrant/ledger"
)

type commandOptions struct {
	Dir            string `json:"dir,omitempty" jsonschema:"a directory, relative to the project's root"`
	TimeoutSeconds uint32 `json:"timeout_seconds,omitempty"`
	AllowDangerous string `json:"allow_dangerous,omitempty" jsonschema:"the reason to run a command that was refused as dangerous"`
}

func (o commandOptions) buildCommand(args []string) ledger.Command {
	return ledger.Command{Args: args, Dir: o.Dir, Timeout: time.Duration(o.TimeoutSeconds) * time.Second, AllowDangerous: o.AllowDangerous}
}

type execInput struct {
	Run     int      `json:"run"`
	Command []string `json:"command" jsonschema:"the program and its arguments; for pipes use sh, -c, SCRIPT"`
	commandOptions
}

func (t tools) handleRunExec(ctx context.Context, c toolCall[execInput]) (reply, error) {
	e, err := t.ledger.Exec(ctx, c.in.Run, c.in.buildCommand(c.in.Command))
	if err != nil {
		return reply{}, err
	}
	output := ledgertext.FormatOutput(t.ledger, ledger.Validation{Execution: e}, ledgertext.MaxFailedOutput)
	return reply{ledgertext.FormatExecution(e) + output, "continue working, then run_validate."}, nil
}

type runValidateInput struct {
	Run     int      `json:"run"`
	Command []string `json:"command,omitempty" jsonschema:"the program and its arguments; leave it out for the project's proof"`
	commandOptions
}

func (t tools) handleRunValidate(ctx context.Context, c toolCall[runValidateInput]) (reply, error) {
	command := c.in.buildCommand(c.in.Command)
	var v ledger.Validation
	var err error
	if len(command.Args) == 0 {
		v, err = t.ledger.Prove(ctx, c.in.Run, command.Timeout)
	} else {
		v, err = t.ledger.Validate(ctx, c.in.Run, command)
	}
	return t.describeValidation(ctx, v, err)
}

func (t tools) describeValidation(ctx context.Context, v ledger.Validation, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	text := ledgertext.FormatValidation(v)
	switch {
	case v.Dismissed != "" || v.Status == ledger.Passed:
		return t.describeUnmetConditions(ctx, v.Run, text), nil
	case v.Status == ledger.Stale:
		return reply{text, "run_validate again while nothing writes those files. If the check itself writes them, have git ignore them."}, nil
	}
	return reply{text + ledgertext.FormatOutput(t.ledger, v, 0), "fix the cause, then make the same check again."}, nil
}

// describeUnmetConditions returns a reply with text and the run's unmet conditions.
func (t tools) describeUnmetConditions(ctx context.Context, run int, text string) reply {
	missing, err := t.ledger.Missing(ctx, run)
	switch {
	case err != nil:
		return reply{text, err.Error()}
	case len(missing) > 0:
		return reply{text + ledgertext.FormatList(fmt.Sprintf("run %d cannot succeed yet", run), missing), "resolve each of these, then run_finish."}
	}
	return reply{text, "if the work is complete, run_finish with status succeeded."}
}

type attestInput struct {
	Run       int           `json:"run"`
	Status    ledger.Status `json:"status" jsonschema:"passed or failed"`
	Summary   string        `json:"summary" jsonschema:"what was checked, and where"`
	Execution int           `json:"execution,omitempty" jsonschema:"the execution that made the check, if any"`
}

func (t tools) handleRunAttest(ctx context.Context, c toolCall[attestInput]) (reply, error) {
	v, err := t.ledger.Attest(ctx, c.in.Run, ledger.Attestation{Status: c.in.Status, Summary: c.in.Summary, Execution: c.in.Execution})
	return t.describeValidation(ctx, v, err)
}

type dismissInput struct {
	Run        int    `json:"run"`
	Validation int    `json:"validation"`
	Reason     string `json:"reason"`
}

func (t tools) handleRunDismiss(ctx context.Context, c toolCall[dismissInput]) (reply, error) {
	v, err := t.ledger.Dismiss(ctx, c.in.Run, c.in.Validation, c.in.Reason)
	return t.describeValidation(ctx, v, err)
}

type finishInput struct {
	Run      int              `json:"run"`
	Status   ledger.RunStatus `json:"status" jsonschema:"succeeded, failed, blocked or cancelled"`
	Note     string           `json:"note,omitempty" jsonschema:"what the next attempt should know"`
	Override string           `json:"override,omitempty" jsonschema:"a reason to succeed without evidence, shown with the task permanently; only if the user agreed"`
}

func (t tools) handleRunFinish(ctx context.Context, c toolCall[finishInput]) (reply, error) {
	run, err := t.ledger.Finish(ctx, c.in.Run, ledger.Ending{Status: c.in.Status, Note: c.in.Note, Override: c.in.Override})
	if err != nil {
		return reply{next: "resolve each of these, or finish as failed or blocked with a note."}, err
	}
	return reply{ledgertext.FormatRuns([]ledger.Run{run}), suggestNextStep(run)}, nil
}

func suggestNextStep(r ledger.Run) string {
	if r.Status == ledger.RunSucceeded {
		return fmt.Sprintf("unless it is done already, task_done with task %d and run %d.", r.Task, r.Number)
	}
	return fmt.Sprintf("tell the user that this run did not finish task %d. task_claim starts another.", r.Task)
}

type showInput struct {
	Run int `json:"run"`
}

func (t tools) handleRunShow(ctx context.Context, c toolCall[showInput]) (reply, error) {
	review, err := t.ledger.Review(ctx, c.in.Run, 5)
	if err != nil {
		return reply{}, err
	}
	text := ledgertext.FormatReview(t.ledger, review)
	if review.Run.Status != ledger.RunActive {
		return reply{text, suggestNextStep(review.Run)}, nil
	}
	return t.describeUnmetConditions(ctx, c.in.Run, text), nil
}
