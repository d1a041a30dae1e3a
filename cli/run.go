package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/cli/internal/ledgertext"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/ledger"
)

func (a *App) newRunCommand() *cobra.Command {
	return newCommandGroup("run", "Record the work and the evidence of an attempt at a task",
		a.newRunExecCommand(), a.newRunValidateCommand(), a.newRunExecutionCommand(), a.newRunAttestCommand(), a.newRunDismissCommand(), a.newRunArtifactCommand(),
		a.newRunCheckCommand(), a.newRunFinishCommand(), a.newRunShowCommand(), a.newRunListCommand())
}

func (a *App) newRunAttestCommand() *cobra.Command {
	var attestation ledger.Attestation
	cmd := &cobra.Command{
		Use: "attest RUN --status passed|failed --summary TEXT", Short: "Report a check that was made elsewhere", Args: cobra.ExactArgs(1),
		Long: `Attest records a validation that you report, for the files as they are now, or as
they were during the execution that it cites. It is always shown as attested, and
never proves a required claim.`,
		Example: "  warrant run attest 1 --status passed --summary 'CI build 812 is green'",
	}
	cmd.Flags().StringVar((*string)(&attestation.Status), "status", "", "passed or failed")
	cmd.Flags().StringVar(&attestation.Summary, "summary", "", "what was checked, and where")
	cmd.Flags().IntVar(&attestation.Execution, "execution", 0, "the finished `execution` that made the check")
	_, _ = cmd.MarkFlagRequired("status"), cmd.MarkFlagRequired("summary")
	return a.withLedger(cmd, 1, func(s ledgerSession) error {
		return newResultPrinter(s, ledgertext.FormatValidation)(s.ledger.Attest(s.ctx, s.numbers[0], attestation))
	})
}

func (a *App) newRunDismissCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "dismiss RUN VALIDATION --reason TEXT", Short: "Dismiss a failed validation", Args: cobra.ExactArgs(2),
		Example: "  warrant run dismiss 1 2 --reason 'the command was mistyped'",
	}
	reason := cmd.Flags().String("reason", "", "why the failure does not count; it stays on the record")
	_ = cmd.MarkFlagRequired("reason")
	return a.withLedger(cmd, 2, func(s ledgerSession) error {
		return newResultPrinter(s, ledgertext.FormatValidation)(s.ledger.Dismiss(s.ctx, s.numbers[0], s.numbers[1], *reason))
	})
}

func (a *App) newRunArtifactCommand() *cobra.Command {
	add := &cobra.Command{
		Use: "add RUN FILE", Short: "Keep a copy of a file with a run", Args: cobra.ExactArgs(2),
		Example: "  warrant run artifact add 1 checkout.png",
	}
	verify := &cobra.Command{
		Use: "verify RUN", Short: "Check that a run's artifacts are as they were added", Args: cobra.ExactArgs(1),
		Example: "  warrant run artifact verify 1",
	}
	return newCommandGroup("artifact", "Keep files with a run",
		a.withLedger(add, 1, func(s ledgerSession) error {
			return newResultPrinter(s, ledgertext.FormatArtifact)(s.ledger.AddArtifact(s.ctx, s.numbers[0], a.resolvePath(s.args[0])))
		}),
		a.withLedger(verify, 1, func(s ledgerSession) error { return s.printAudit(s.ledger.VerifyArtifacts(s.ctx, s.numbers[0])) }))
}

func (a *App) newRunFinishCommand() *cobra.Command {
	var e ledger.Ending
	cmd := &cobra.Command{
		Use: "finish RUN --status STATUS", Short: "End a run; success needs evidence", Args: cobra.ExactArgs(1),
		Long: `Finish ends a run. To succeed, it needs nothing still running, a passed validation
of the files as they are now, and no unresolved failed validation. Required
claims must be proved by 'warrant run validate RUN', with nothing weakened since
the task was first claimed.`,
		Example: `  warrant run finish 1 --status succeeded
  warrant run finish 1 --status blocked --note 'needs the new tax table'`,
		Annotations: map[string]string{refusalHintAnnotation: "see warrant run validate --help, and warrant run dismiss --help"},
	}
	cmd.Flags().StringVar((*string)(&e.Status), "status", "", "succeeded, failed, blocked or cancelled")
	cmd.Flags().StringVar(&e.Note, "note", "", "what the task's next run should know")
	cmd.Flags().StringVar(&e.Override, "override", "", "succeed without the evidence, for this `reason`, which stays on the record")
	_ = cmd.MarkFlagRequired("status")
	return a.withLedger(cmd, 1, func(s ledgerSession) error {
		return newResultPrinter(s, func(r ledger.Run) string { return ledgertext.FormatRuns([]ledger.Run{r}) })(s.ledger.Finish(s.ctx, s.numbers[0], e))
	})
}

func (a *App) newRunListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List runs", Example: "  warrant run list --task 1", Args: cobra.NoArgs}
	page, task := addPageFlags(cmd), cmd.Flags().Int("task", 0, "list only the runs of this `task`")
	return a.withLedger(cmd, 0, func(s ledgerSession) error {
		list, err := s.ledger.Runs(s.ctx, *task, *page)
		if n := len(list); n > 0 {
			defer printNextPageHint(a.stderr, page, n, list[n-1].Number)
		}
		return newResultPrinter(s, ledgertext.FormatRuns)(list, err)
	})
}

func (a *App) newRunShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show RUN", Short: "Show a run, and the end of each command's output", Args: cobra.ExactArgs(1),
		Example: `  warrant run show 1
  warrant run show 1 --validation 2    all that was kept of its output`,
	}
	limit := cmd.Flags().Int("limit", 20, "show the latest `N` records of each kind")
	execution := cmd.Flags().Int("execution", 0, "show only this `execution`, with all its stored output")
	validation := cmd.Flags().Int("validation", 0, "show only this `validation`, with all its stored output")
	cmd.MarkFlagsMutuallyExclusive("execution", "validation")
	return a.withLedger(cmd, 1, func(s ledgerSession) error {
		switch run := s.numbers[0]; {
		case *execution != 0:
			e, err := s.ledger.Execution(s.ctx, run, *execution)
			if err != nil {
				return err
			}
			return s.printStepWithOutput(ledger.Validation{Execution: e}, ledgertext.FormatExecution(e))
		case *validation != 0:
			v, err := s.ledger.Validation(s.ctx, run, *validation)
			if err != nil {
				return err
			}
			return s.printStepWithOutput(v, ledgertext.FormatValidation(v))
		}
		return newResultPrinter(s, func(r ledger.Review) string { return ledgertext.FormatReview(s.ledger, r) })(s.ledger.Review(s.ctx, s.numbers[0], *limit))
	})
}

// printStepWithOutput prints a step with all its stored output.
func (s ledgerSession) printStepWithOutput(v ledger.Validation, heading string) error {
	stdout, errOut := s.ledger.ReadLog(v.Stdout)
	stderr, errErr := s.ledger.ReadLog(v.Stderr)
	if err := cmp.Or(errOut, errErr); err != nil {
		return err
	}
	return printResult(s.app, struct {
		ledger.Validation
		StdoutText string `json:"stdoutText"`
		StderrText string `json:"stderrText"`
	}{v, string(stdout), string(stderr)}, heading+sanitize.Indent("  │ ", string(stdout))+sanitize.Indent("  ! ", string(stderr)))
}
