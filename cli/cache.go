package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/project"
)

func (a *App) newCacheCommand() *cobra.Command {
	run := func(clean bool) func(*cobra.Command, []string) error {
		return func(*cobra.Command, []string) error {
			state, err := project.OpenState(a.opts)
			if err == nil && clean {
				err = state.Memo().Clean()
			}
			if err != nil {
				return err
			}
			usage, err := state.Memo().Usage()
			if err != nil {
				return err
			}
			dir := state.Memo().Dir
			return printResult(a, struct {
				Dir string `json:"dir"`
				memo.Usage
			}{dir, usage}, fmt.Sprintf("%s: %d records, %.1f MiB of %d MiB\n", sanitize.Line(dir), usage.Records, float64(usage.Bytes)/(1<<20), usage.Limit>>20))
		}
	}
	return newCommandGroup("cache", "Measure or empty the memo",
		&cobra.Command{Use: "stats", Short: "Print the memo's directory and size", Example: "  warrant cache stats --json", Args: cobra.NoArgs, RunE: run(false)},
		&cobra.Command{Use: "clean", Short: "Empty the memo; certificates, the key, the ledger and other programs' files stay",
			Example: "  warrant cache clean", Args: cobra.NoArgs, RunE: run(true)},
	)
}
