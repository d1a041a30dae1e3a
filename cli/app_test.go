package cli_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/cli"
	"github.com/warrantproof/warrant/project"
)

// runCustomTool is the main function of the program in testdata/script/custom_command.txtar.
func runCustomTool() {
	app := cli.New(project.Options{})
	app.Command().Use = "custom-tool"
	app.Command().AddCommand(&cobra.Command{Use: "wait FILE", RunE: func(cmd *cobra.Command, args []string) error {
		if err := os.WriteFile(args[0], nil, 0o600); err != nil {
			return err
		}
		<-cmd.Context().Done()
		return cmd.Context().Err()
	}})
	app.Main()
}

func TestSubcommandExitStatus(t *testing.T) {
	for name, tc := range map[string]struct {
		err            error
		cancelled      bool
		expectedStatus int
		expectedStderr string
	}{
		"success":           {nil, false, 0, ""},
		"failed check":      {cli.ErrCheckFailed, false, 1, ""},
		"wrapped failure":   {fmt.Errorf("%w: too slow", cli.ErrCheckFailed), false, 1, "warrant: check failed: too slow\n"},
		"error":             {errors.New("bad\x1b[2J input"), false, 2, "warrant: bad\\x1b[2J input\n"},
		"cancelled":         {context.Canceled, true, 2, "warrant: interrupted\n"},
		"failed, cancelled": {cli.ErrCheckFailed, true, 1, ""},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if tc.cancelled {
				cancel()
			}
			app := cli.New(project.Options{})
			app.Command().AddCommand(&cobra.Command{Use: "custom", RunE: func(*cobra.Command, []string) error { return tc.err }})
			var stderr strings.Builder
			assert.Equal(t, tc.expectedStatus, app.Run(ctx, []string{"custom"}, nil, io.Discard, &stderr))
			assert.Equal(t, tc.expectedStderr, stderr.String())
		})
	}
}

func TestSubcommandInheritsGlobalFlags(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for flag, expectedFormat := range map[string]string{"--": "text", "--json": "json", "--format=json": "json"} {
		app := cli.New(project.Options{Home: t.TempDir()})
		app.Command().AddCommand(&cobra.Command{
			Use:              "custom",
			PersistentPreRun: func(*cobra.Command, []string) {}, // Cobra runs this instead of the root's hook.
			RunE: func(cmd *cobra.Command, _ []string) error {
				p, err := app.OpenProject()
				if err == nil {
					cmd.Println(p.Root(), app.Format())
				}
				return err
			},
		})
		var stdout strings.Builder
		assert.Zero(t, app.Run(t.Context(), []string{"-C", dir, "custom", flag}, nil, &stdout, t.Output()))
		assert.Equal(t, dir+" "+expectedFormat+"\n", stdout.String())
	}
}
