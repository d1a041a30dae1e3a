package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/cli/internal/ledgertext"
	"github.com/warrantproof/warrant/cli/internal/stophook"
)

func (a *App) newRunCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "check [RUN]", Short: "Say what a run still needs to succeed, and record nothing", Args: cobra.MaximumNArgs(1),
		Long: `Check asks the gate of 'run finish' without ending the run. With no number, it asks
for every run that is active in this working tree.

Given a Stop hook's JSON on standard input and no number, it asks only for the runs
of that agent's session, and exits with 0 if stop_hook_active is true.`,
		Example: "  warrant run check 1\n  warrant run check >&2; [ $? != 1 ] || exit 2    as a Stop hook",
	}
	return a.withLedger(cmd, 1, func(s ledgerSession) (err error) {
		var hook stophook.Input
		runs, emptyText := s.numbers, "no run is active in this working tree\n"
		if len(runs) == 0 {
			if runs, hook, err = s.selectActiveRuns(); err != nil {
				return err
			}
			if hook != (stophook.Input{}) {
				emptyText = "this agent has no active run in this working tree\n"
			}
		}
		type state struct {
			Run     int      `json:"run"`
			Missing []string `json:"missing"`
		}
		states, text, ready := []state{}, "", true
		for _, run := range runs {
			missing, err := s.ledger.Missing(s.ctx, run)
			if err != nil {
				return err
			}
			states = append(states, state{run, append([]string{}, missing...)})
			if len(missing) == 0 {
				text += fmt.Sprintf("run %d can succeed\n", run)
			} else {
				text, ready = text+ledgertext.FormatList(fmt.Sprintf("run %d cannot succeed yet", run), missing), false
			}
		}
		if !ready && !hook.AllowsStop() {
			return failCheck(printResult(a, states, text+"if it is your run and you cannot complete it, finish it as failed or blocked, with a note\n"))
		}
		return printResult(a, states, cmp.Or(text, emptyText))
	})
}

// selectActiveRuns returns the numbers of this working tree's active runs. If standard input
// holds a hook's input, it returns that too, and only the runs of the hook's agent.
func (s ledgerSession) selectActiveRuns() (numbers []int, hook stophook.Input, _ error) {
	active, err := s.ledger.ActiveRuns(s.ctx)
	if err != nil || len(active) == 0 {
		return nil, hook, err
	}
	hook, isHook := stophook.ReadInput(s.app.stdin)
	for _, run := range active {
		isSelected := true
		if isHook {
			if isSelected, err = hook.OwnsRun(s.ctx, s.ledger, run, s.sessionIDs); err != nil {
				return nil, hook, err
			}
		}
		if isSelected {
			numbers = append(numbers, run.Number)
		}
	}
	return numbers, hook, nil
}
