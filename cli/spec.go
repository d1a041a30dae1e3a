package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/report"
	"github.com/warrantproof/warrant/schema"
)

func (a *App) newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Start a configuration and a small specification",
		Long: `Init checks the repository, then writes warrant.cue and a first specification,
unless it has them. It overwrites nothing. For each claim that does not hold
yet it proposes an exemption, which is off until you switch it on.`,
		Example:           "  warrant init",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.OpenProject()
			if err != nil {
				return err
			}
			progress := report.NewProgress(a.stderr)
			start, err := p.Init(cmd.Context(), project.Request{Progress: progress.Update})
			progress.Clear()
			if err != nil {
				return err
			}
			var text string
			for _, name := range start.Created {
				text += "created " + name + "\n"
			}
			for _, name := range start.Kept {
				text += "kept " + name + "\n"
			}
			if len(start.Proposed) > 0 {
				text += "\nThese claims do not hold yet. Make them hold (warrant todo), or exempt them:\n"
			}
			for _, id := range start.Proposed {
				text += fmt.Sprintf("  exempt: %q: \"<reason>\"\n", id)
			}
			return printResult(a, start, sanitize.Text(text)+"\nNext: warrant validate\n")
		},
	}
}

func (a *App) newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema [KIND]",
		Short: "Print the definition of a kind of artifact, or of the configuration",
		Long: `Schema prints documented CUE, or with --json a JSON Schema for editors. With no
KIND it prints every kind, your own too. The KIND "config" is the configuration.`,
		Example: `  warrant schema requirement
  warrant schema config
  warrant schema --json > .artifact.schema.json`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return append(new(schema.Catalog).Kinds(), schema.ConfigName), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			// A catalog's methods take no context. Their child process ends with this one, or at its limits.
			var text []byte
			done := make(chan error, 1)
			go func() {
				var err error
				text, err = a.formatSchema(append(args, "")[0])
				done <- err
			}()
			select {
			case <-cmd.Context().Done():
				return cmd.Context().Err()
			case err := <-done:
				if err == nil {
					_, err = fmt.Fprint(a.stdout, sanitize.Text(string(text)))
				}
				return err
			}
		},
	}
}

func (a *App) formatSchema(name string) ([]byte, error) {
	catalog, err := a.loadKinds(name)
	if err != nil {
		return nil, err
	}
	if a.Format() == report.JSON {
		return catalog.JSONSchema(name)
	}
	return catalog.CUE(name)
}

// loadKinds does not open the project for a built-in name, so that it works with an invalid configuration.
func (a *App) loadKinds(name string) (*schema.Catalog, error) {
	if builtIn := new(schema.Catalog); name == schema.ConfigName || slices.Contains(builtIn.Kinds(), name) {
		return builtIn, nil
	}
	p, err := a.OpenProject()
	if err != nil {
		return nil, err
	}
	return p.Kinds()
}
