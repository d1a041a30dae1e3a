package cli

import (
	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/cli/internal/ledgertext"
	"github.com/warrantproof/warrant/ledger"
)

func (a *App) newTaskCommand() *cobra.Command {
	return newCommandGroup("task", "Add, claim and complete tasks, whose \"done\" needs evidence",
		a.newTaskAddCommand(), a.newTaskListCommand(), a.newTaskShowCommand(), a.newTaskClaimCommand(), a.newTaskDoneCommand())
}

func formatTask(t ledger.Task) string { return ledgertext.FormatTask(t, nil) }

func (a *App) newTaskAddCommand() *cobra.Command {
	var task ledger.NewTask
	cmd := &cobra.Command{
		Use: "add TITLE", Short: "Add a task", Args: cobra.ExactArgs(1),
		Example: `  warrant task add 'Fix refunds' --require project.is_validated`,
	}
	cmd.Flags().StringVar(&task.Text, "text", "", "what is to be done")
	cmd.Flags().StringSliceVar(&task.Require, "require", nil, "a `claim` that must be proved, besides those in done.require")
	return a.withLedger(cmd, 0, func(s ledgerSession) error {
		task.Title = s.args[0]
		return newResultPrinter(s, formatTask)(s.ledger.AddTask(s.ctx, task))
	})
}

func (a *App) newTaskListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List tasks, and what each done one rests on", Example: "  warrant task list --open", Args: cobra.NoArgs}
	page, open := addPageFlags(cmd), cmd.Flags().Bool("open", false, "leave out tasks that are done")
	return a.withLedger(cmd, 0, func(s ledgerSession) error {
		query := s.ledger.Tasks
		if *open {
			query = s.ledger.OpenTasks
		}
		list, err := query(s.ctx, *page)
		if n := len(list); n > 0 {
			defer printNextPageHint(a.stderr, page, n, list[n-1].Number)
		}
		return newResultPrinter(s, ledgertext.FormatTasks)(list, err)
	})
}

func (a *App) newTaskShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show TASK", Short: "Show a task and its runs", Example: "  warrant task show 1", Args: cobra.ExactArgs(1)}
	return a.withLedger(cmd, 1, func(s ledgerSession) error {
		task, err := s.ledger.Task(s.ctx, s.numbers[0])
		if err != nil {
			return err
		}
		runs, err := s.ledger.Runs(s.ctx, task.Number, ledger.Page{})
		if err != nil {
			return err
		}
		return printResult(a, struct {
			ledger.Task
			Runs []ledger.Run `json:"runs"`
		}{task, runs}, ledgertext.FormatTask(task, runs))
	})
}

func (a *App) newTaskClaimCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "claim TASK", Short: "Start a run of a task in this working tree", Args: cobra.ExactArgs(1),
		Long: `Claim starts a run, and prints what it starts with: the task, the open obligations
and earlier runs' failures. A task has one active run; one that has been idle for
an hour is cancelled and replaced. Claim before you edit: the first claim of a
task that requires claims makes the baseline that it may not fall below.`,
		Example: "  warrant task claim 1",
	}
	agent := cmd.Flags().String("agent", "", "record who claims it, by this `name`")
	return a.withLedger(cmd, 1, func(s ledgerSession) error {
		return newResultPrinter(s, ledgertext.FormatRunContext)(s.ledger.Claim(s.ctx, s.numbers[0], *agent))
	})
}

func (a *App) newTaskDoneCommand() *cobra.Command {
	var c ledger.Citation
	cmd := &cobra.Command{
		Use: "done TASK --run RUN", Short: "Complete a task on a succeeded run", Args: cobra.ExactArgs(1),
		Example: "  warrant task done 1 --run 1",
	}
	cmd.Flags().IntVar(&c.Run, "run", 0, "the succeeded `run`")
	cmd.Flags().IntVar(&c.Validation, "validation", 0, "the `validation` to cite (default: the latest that passed)")
	cmd.Flags().StringVar(&c.Override, "override", "", "complete it without the evidence, for this `reason`, which stays on the record")
	_ = cmd.MarkFlagRequired("run")
	return a.withLedger(cmd, 1, func(s ledgerSession) error {
		return newResultPrinter(s, formatTask)(s.ledger.Complete(s.ctx, s.numbers[0], c))
	})
}
