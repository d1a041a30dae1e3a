package mcpserver

import (
	"context"
	"fmt"

	"github.com/warrantproof/warrant/cli/internal/ledgertext"
	"github.com/warrantproof/warrant/ledger"
)

type addInput struct {
	Title   string   `json:"title"`
	Text    string   `json:"text,omitempty" jsonschema:"what is to be done"`
	Require []string `json:"require,omitempty" jsonschema:"ids of claims that must be proved, such as project.is_validated"`
}

func (t tools) handleTaskAdd(ctx context.Context, c toolCall[addInput]) (reply, error) {
	task, err := t.ledger.AddTask(ctx, ledger.NewTask(c.in))
	if err != nil {
		return reply{}, err
	}
	return reply{ledgertext.FormatTask(task, nil), fmt.Sprintf("task_claim with task %d, before you edit anything.", task.Number)}, nil
}

type listInput struct {
	Before int `json:"before,omitempty" jsonschema:"list only tasks with lower numbers"`
}

func (t tools) handleTaskList(ctx context.Context, c toolCall[listInput]) (reply, error) {
	const limit = 50
	tasks, err := t.ledger.OpenTasks(ctx, ledger.Page{Before: c.in.Before, Limit: limit})
	switch len(tasks) {
	case 0:
		return reply{"No task is open.", "task_add, or todo to see what the project lacks."}, err
	case limit:
		return reply{ledgertext.FormatTasks(tasks), fmt.Sprintf("task_claim, or task_list with before %d for older ones.", tasks[limit-1].Number)}, nil
	}
	return reply{ledgertext.FormatTasks(tasks), "task_claim for an open task, or run_show for one that you claimed."}, nil
}

type claimInput struct {
	Task int `json:"task"`
}

func (t tools) handleTaskClaim(ctx context.Context, c toolCall[claimInput]) (reply, error) {
	run, err := t.ledger.Claim(ctx, c.in.Task, c.client)
	if err != nil {
		return reply{}, err
	}
	next := fmt.Sprintf("do the work, then run_validate with run %d", run.Number)
	if len(run.Context.Require) > 0 {
		next += " and no command"
	}
	return reply{ledgertext.FormatRunContext(run), next + "."}, nil
}

type doneInput struct {
	Task       int    `json:"task"`
	Run        int    `json:"run"`
	Validation int    `json:"validation,omitempty" jsonschema:"the default is the run's latest that passed"`
	Override   string `json:"override,omitempty" jsonschema:"a reason to complete it without evidence, shown with the task permanently; only if the user agreed"`
}

func (t tools) handleTaskDone(ctx context.Context, c toolCall[doneInput]) (reply, error) {
	task, err := t.ledger.Complete(ctx, c.in.Task, ledger.Citation{Run: c.in.Run, Validation: c.in.Validation, Override: c.in.Override})
	if err != nil {
		return reply{}, err
	}
	return reply{ledgertext.FormatTask(task, nil), "tell the user what the task rests on."}, nil
}
