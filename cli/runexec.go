package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/warrantproof/warrant/cli/internal/ledgertext"
	"github.com/warrantproof/warrant/ledger"
	"github.com/warrantproof/warrant/report"
)

// requireRunAndCommand accepts "RUN -- PROGRAM ARG...", and a bare "RUN" if the command is optional.
func requireRunAndCommand(optional bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash == 1 && len(args) > 1 || optional && dash < 0 && len(args) == 1 {
			return nil
		}
		return fmt.Errorf("give the run's number, then -- and the command (usage: %s)", cmd.UseLine())
	}
}

func addCommandFlags(cmd *cobra.Command, defaultTimeout fmt.Stringer) *ledger.Command {
	var c ledger.Command
	cmd.Flags().DurationVar(&c.Timeout, "timeout", 0, fmt.Sprintf("stop it and its children after this long (default %s)", defaultTimeout))
	cmd.Flags().StringVar(&c.AllowDangerous, "allow-dangerous", "", "run a dangerous command, for this `reason`, which stays on the record")
	return &c
}

// completeCommand completes c from the arguments. Unless the format is JSON, its output is streamed.
func (s ledgerSession) completeCommand(c ledger.Command) (ledger.Command, error) {
	var err error
	c.Dir, err = filepath.Abs(s.app.dir)
	c.Args, c.Stdin = s.args, s.app.stdin
	// Do not forward a terminal, because that would consume input intended for the shell.
	if f, ok := s.app.stdin.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		c.Stdin = nil
	}
	if s.app.Format() != report.JSON {
		c.Stdout, c.Stderr = s.app.stdout, s.app.stderr
	}
	return c, err
}

// ignoreBrokenPipe handles SIGPIPE, so that the result is recorded even if a reader such as head exits.
func ignoreBrokenPipe() (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGPIPE)
	return func() { signal.Stop(signals) }
}

func requirePassed(status ledger.Status, printErr error) error {
	if status != ledger.Passed {
		return failCheck(printErr)
	}
	return printErr
}

func (a *App) newRunExecCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "exec RUN -- COMMAND...", Short: "Run a command as part of the work, and record it", Args: requireRunAndCommand(false),
		Long: `Exec runs a command with the allowlisted environment, passes its output on, and
records it. Its result is not evidence. It exits with 1 if the command failed.`,
		Example: `  warrant run exec 1 -- go generate ./...
  warrant run exec 1 --allow-dangerous 'stale build output' -- rm -rf dist`,
		Annotations: map[string]string{forwardsOutputAnnotation: "yes"},
	}
	flags := addCommandFlags(cmd, ledger.ExecTimeout)
	return a.withLedger(cmd, 1, func(s ledgerSession) error {
		c, err := s.completeCommand(*flags)
		if err != nil {
			return err
		}
		defer ignoreBrokenPipe()()
		e, err := s.ledger.Exec(s.ctx, s.numbers[0], c)
		if err != nil {
			return err
		}
		if a.Format() == report.JSON {
			return requirePassed(e.Status, s.printStepWithOutput(ledger.Validation{Execution: e}, ""))
		}
		fmt.Fprint(a.stderr, ledgertext.FormatExecution(e))
		return requirePassed(e.Status, nil)
	})
}

func (a *App) newRunValidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "validate RUN [-- COMMAND...]", Short: "Run a check whose result is evidence", Args: requireRunAndCommand(true),
		Long: `Validate runs a command, or with none the project's own proof, and records the
result for the files as they are. Only the proof can satisfy required claims. It
exits with 1 if the check failed, or if the files changed while it ran.`,
		Example: `  warrant run validate 1
  warrant run validate 1 -- go test ./refund`,
	}
	flags := addCommandFlags(cmd, ledger.ValidateTimeout)
	return a.withLedger(cmd, 1, func(s ledgerSession) error {
		c, err := s.completeCommand(*flags)
		if err != nil {
			return err
		}
		defer ignoreBrokenPipe()()
		var v ledger.Validation
		if len(c.Args) == 0 {
			v, err = s.ledger.Prove(s.ctx, s.numbers[0], c.Timeout)
		} else {
			v, err = s.ledger.Validate(s.ctx, s.numbers[0], c)
		}
		if s.progress.Clear(); err != nil {
			return err
		}
		if a.Format() == report.JSON {
			return requirePassed(v.Status, s.printStepWithOutput(v, ""))
		}
		text := ledgertext.FormatValidation(v)
		if v.Proof {
			text += ledgertext.FormatOutput(s.ledger, v, ledgertext.MaxFailedOutput)
		} else if output, _ := s.ledger.ReadLog(v.Stdout); len(output) > 0 && !bytes.HasSuffix(output, []byte("\n")) {
			text = "\n" + text // The output has no trailing newline.
		}
		fmt.Fprint(a.stdout, text)
		if v.Status == ledger.Passed {
			if missing, _ := s.ledger.Missing(s.ctx, v.Run); len(missing) > 0 { // only a hint: finish decides
				fmt.Fprint(a.stderr, ledgertext.FormatList(fmt.Sprintf("run %d cannot succeed yet", v.Run), missing))
			}
		}
		return requirePassed(v.Status, nil)
	})
}

func (a *App) newRunExecutionCommand() *cobra.Command {
	start := &cobra.Command{
		Use: "start RUN -- COMMAND...", Short: "Record that a command has started elsewhere; it is not run", Args: requireRunAndCommand(false),
		Example: "  warrant run execution start 1 -- make device-test",
	}
	finish := &cobra.Command{
		Use: "finish RUN EXECUTION --exit-code N", Short: "Record how it ended", Args: cobra.ExactArgs(2),
		Example: "  warrant run execution finish 1 3 --exit-code 0",
	}
	code := finish.Flags().Int("exit-code", 0, "the command's exit `status`")
	_ = finish.MarkFlagRequired("exit-code")
	return newCommandGroup("execution", "Manually record a command that runs elsewhere",
		a.withLedger(start, 1, func(s ledgerSession) error {
			c, err := s.completeCommand(ledger.Command{})
			if err != nil {
				return err
			}
			return newResultPrinter(s, ledgertext.FormatExecution)(s.ledger.StartExecution(s.ctx, s.numbers[0], c))
		}),
		a.withLedger(finish, 2, func(s ledgerSession) error {
			return newResultPrinter(s, ledgertext.FormatExecution)(s.ledger.FinishExecution(s.ctx, s.numbers[0], s.numbers[1], *code))
		}))
}
