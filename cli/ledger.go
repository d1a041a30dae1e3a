package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/cli/internal/ledgertext"
	"github.com/warrantproof/warrant/cli/internal/stophook"
	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/ledger"
	"github.com/warrantproof/warrant/project/tasks"
	"github.com/warrantproof/warrant/report"
)

// A ledgerSession holds one command's open ledger and arguments.
type ledgerSession struct {
	app      *App
	ledger   *ledger.Ledger
	ctx      context.Context
	progress *report.Progress
	// sessionIDs identify the agent session that started this process, if any.
	sessionIDs []string
	// numbers are the command's leading arguments, and rest the others.
	numbers []int
	args    []string
}

// withLedger sets cmd to open the ledger and call action. Up to numberCount leading arguments are parsed as record numbers.
func (a *App) withLedger(cmd *cobra.Command, numberCount int, action func(ledgerSession) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		numberCount := min(numberCount, len(args))
		s := ledgerSession{app: a, ctx: cmd.Context(), progress: report.NewProgress(a.stderr), args: args[numberCount:]}
		for _, arg := range args[:numberCount] {
			number, err := strconv.Atoi(strings.TrimPrefix(arg, "#"))
			if err != nil || number < 1 {
				return fmt.Errorf("%q is not a positive integer (usage: %s)", arg, cmd.UseLine())
			}
			s.numbers = append(s.numbers, number)
		}
		// Reject an empty reason, which may come from an unset shell variable.
		for _, name := range []string{"override", "allow-dangerous"} {
			if f := cmd.Flags().Lookup(name); f != nil && f.Changed && strings.TrimSpace(f.Value.String()) == "" {
				return fmt.Errorf("--%s needs a reason", name)
			}
		}
		p, err := a.OpenProject()
		if err != nil {
			return err
		}
		s.sessionIDs = stophook.ListSessionIDs(p.Environ())
		if s.ledger, err = (tasks.Prover{Project: p, Progress: s.progress.Update, SessionIDs: s.sessionIDs}).Open(s.ctx); err != nil {
			return err
		}
		defer s.ledger.Close()
		err = action(s)
		s.progress.Clear()
		if refused, ok := errors.AsType[*ledger.Refusal](err); ok {
			return a.printRefusal(refused, cmd.Annotations)
		}
		return err
	}
	return cmd
}

// These annotate a command with how to report a refusal.
const (
	refusalHintAnnotation = "refusal hint"
	// forwardsOutputAnnotation marks a command whose standard output belongs to the process that it runs.
	forwardsOutputAnnotation = "passes output"
)

func (a *App) printRefusal(refused *ledger.Refusal, annotations map[string]string) error {
	text := ledgertext.FormatList(refused.What, refused.Reasons)
	if annotations[forwardsOutputAnnotation] != "" && a.Format() != report.JSON {
		fmt.Fprint(a.stderr, text)
	} else if err := printResult(a, refused, text); err != nil {
		return err
	}
	if hint := annotations[refusalHintAnnotation]; hint != "" && a.Format() != report.JSON {
		fmt.Fprintln(a.stderr, hint)
	}
	return ErrCheckFailed
}

// newResultPrinter returns a function that prints the result of a ledger call.
func newResultPrinter[T any](s ledgerSession, format func(T) string) func(T, error) error {
	return func(value T, err error) error {
		if s.progress.Clear(); err != nil {
			return err
		}
		return printResult(s.app, value, format(value))
	}
}

func addPageFlags(cmd *cobra.Command) *ledger.Page {
	var page ledger.Page
	cmd.Flags().IntVar(&page.Limit, "limit", 50, "list the latest `N`")
	cmd.Flags().IntVar(&page.Before, "before", 0, "list only numbers below `N`")
	return &page
}

// printNextPageHint prints how to list the next page, if this one is full. lastNumber is that of its last record.
func printNextPageHint(w io.Writer, page *ledger.Page, listedCount, lastNumber int) {
	if listedCount == page.Limit && lastNumber > 1 {
		fmt.Fprintf(w, "for earlier ones, add --before %d\n", lastNumber)
	}
}

func (a *App) newLedgerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the repository's chain of events, and every file that it names",
		Long: `Verify recomputes every event's hash, and checks the logs, certificates and
artifacts against theirs. It detects a database that was emptied, truncated or
replaced. It prints the chain's head: keep that outside the state directory, and
--head later shows that nothing up to it was rewritten.`,
		Example: "  warrant ledger verify",
		Args:    cobra.NoArgs,
	}
	heads := cmd.Flags().StringArray("head", nil, "require that the chain still contains this `hash`")
	return newCommandGroup("ledger", "Check the record of tasks and runs", a.withLedger(cmd, 0, func(s ledgerSession) error {
		return s.printAudit(s.ledger.Verify(s.ctx, *heads...))
	}))
}

func (s ledgerSession) printAudit(audit ledger.Audit, err error) error {
	if err != nil {
		return err
	}
	if len(audit.Problems) > 0 {
		return failCheck(printResult(s.app, audit, ledgertext.FormatList("corrupt", audit.Problems)))
	}
	text := fmt.Sprintf("intact: %s, %s\n", outline.Pluralize(audit.Events, "event", "events"), outline.Pluralize(audit.Files, "file", "files"))
	if audit.Head != "" {
		text += "head " + audit.Head + "\n"
	}
	return printResult(s.app, audit, text)
}

// failCheck returns err, or [ErrCheckFailed] if err is nil.
func failCheck(err error) error {
	if err != nil {
		return err
	}
	return ErrCheckFailed
}
