package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/project/tasks"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/ui"
)

func (a *App) newUICommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Browse the proof tree, tasks and runs on this machine",
		Long: `UI serves read-only pages on 127.0.0.1 until it is interrupted. Opening the
proof page evaluates the project, as 'warrant show' does.`,
		Example: "  warrant ui\n  warrant ui --port 0    on any free port",
		Args:    cobra.NoArgs,
	}
	port := cmd.Flags().Uint16("port", 7700, "listen on port `N`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := a.OpenProject()
		if err != nil {
			return err
		}
		ledger, err := tasks.Open(cmd.Context(), p)
		if err != nil {
			return err
		}
		defer ledger.Close()
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
		if err != nil {
			return fmt.Errorf("%w: choose another with --port", err)
		}
		defer listener.Close()
		address := "http://" + listener.Addr().String()
		if err := printResult(a, map[string]string{"url": address}, "Serving "+address+" (Ctrl-C stops)\n"); err != nil {
			return err
		}
		config, _ := p.Config() // The proof page shows the error.
		return ui.Serve(cmd.Context(), listener, ui.Config{
			Project: cmp.Or(config.Project, filepath.Base(p.Root())),
			Ledger:  ledger,
			Prove: func(ctx context.Context, progress func(proof.Progress)) (*proof.Result, error) {
				return p.Evaluate(ctx, project.Request{Progress: progress})
			},
		})
	}
	return cmd
}
