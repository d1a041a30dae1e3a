package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/internal/sanitize"
)

func (a *App) newGenerateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Write stubs for the code and tests that artifacts name",
		Long: `Generate writes stubs, in new files, for the aggregates, commands, tests and
properties that artifacts name and the code lacks. It never changes a file that
exists. A stub compiles, and its claim stays open until it is filled in.

The exit status is 1 if something is missing for which no stub can be generated.`,
		Example: "  warrant generate --dry-run\n  warrant generate",
		Args:    cobra.NoArgs,
	}
	dryRun := cmd.Flags().BoolP("dry-run", "n", false, "print the files, and write nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := a.OpenProject()
		if err != nil {
			return err
		}
		generate, verb := p.Generate, "wrote"
		if *dryRun {
			generate, verb = p.Stubs, "would write"
		}
		g, failure := generate(cmd.Context())
		if failure != nil && len(g.Files) == 0 {
			return failure
		}
		var text strings.Builder
		for _, file := range g.Files {
			fmt.Fprintf(&text, "%s %s: %s\n", verb, sanitize.Line(file.Path), strings.Join(file.Declares, ", "))
			if *dryRun {
				fmt.Fprintf(&text, "\n%s\n", file.Content)
			}
		}
		for _, refused := range g.Refused {
			fmt.Fprintf(&text, "cannot write %s: %s\n", sanitize.Line(refused.ID), sanitize.Line(refused.Reason))
		}
		if text.Len() == 0 {
			text.WriteString("nothing is missing\n")
		}
		if failure == nil && len(g.Refused) > 0 {
			failure = ErrCheckFailed
		}
		return cmp.Or(printResult(a, g, text.String()), failure)
	}
	return cmd
}
