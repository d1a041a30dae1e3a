package cli

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/cli/internal/mcpserver"
	"github.com/warrantproof/warrant/cli/internal/stophook"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/project/tasks"
	"github.com/warrantproof/warrant/proof"
)

func (a *App) newMCPCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve validate, todo, tasks and runs to an agent, over standard input and output",
		Long: `Mcp is a Model Context Protocol server for the project in the current directory.
An agent starts it; docs/ledger.md has the set-up for common ones.`,
		Example: "  claude mcp add warrant -- warrant mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.OpenProject()
			if err != nil {
				return err
			}
			l, err := tasks.Prover{Project: p, SessionIDs: stophook.ListServerSessionIDs(p.Environ())}.Open(cmd.Context())
			if err != nil {
				return err
			}
			defer l.Close()
			server := mcpserver.New(cmd.Context(), l, func(ctx context.Context, targets []string) (*proof.Result, error) {
				v, err := p.Validate(ctx, project.Request{Only: targets})
				if err != nil {
					return nil, err
				}
				return v.Result, nil
			}, readVersion())
			return server.Run(cmd.Context(), &mcp.IOTransport{Reader: io.NopCloser(a.stdin), Writer: nopWriteCloser{a.stdout}})
		},
	}
}

// nopWriteCloser ignores Close, because the caller owns the stream.
type nopWriteCloser struct{ io.Writer }

func (nopWriteCloser) Close() error { return nil }
