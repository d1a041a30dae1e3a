package cli_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/cli"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
)

// A tool adds a claim of its own, and has the whole command line.
func ExampleRun() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	licensed := proof.Claim{ID: "repo.is_licensed", What: "There is a licence.", Why: "Others need one.", Prevents: "Code that nobody may use."}.By(
		proof.Rule{ID: "licence", Kind: proof.Tooling}.Func(func(_ context.Context, p *proof.Pass) error {
			if _, err := p.Stat("LICENSE"); err != nil {
				p.Failf("LICENSE", "it is missing")
			} else {
				p.OK("LICENSE")
			}
			return nil
		}))
	opts := project.Options{Home: filepath.Join(dir, ".state"), Extend: []project.Branch{project.Claims(licensed)}}
	fmt.Println("status", cli.Run(context.Background(), []string{"-C", dir, "validate"}, nil, os.Stdout, os.Stderr, opts))
	// Output:
	// project.is_validated ✗ [S]
	// └─ repo.is_licensed ✗ [S]  1 failed
	//    └─ source.tooling ✗  LICENSE: it is missing
	// status 1
}

// A tool adds a subcommand. In its main function, it would call app.Main instead of app.Run.
func ExampleApp_Command() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	app := cli.New(project.Options{Home: filepath.Join(dir, ".state")})
	app.Command().AddCommand(&cobra.Command{
		Use:   "has-file PATH",
		Short: "Check that a certificate would list a file",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := app.OpenProject()
			if err != nil {
				return err
			}
			files, err := p.Manifest(cmd.Context())
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(files, func(f proof.File) bool { return f.Path == args[0] }) {
				return fmt.Errorf("%w: %s is not in the manifest", cli.ErrCheckFailed, args[0])
			}
			return nil
		},
	})
	fmt.Println("status", app.Run(context.Background(), []string{"-C", dir, "has-file", "LICENSE"}, nil, os.Stdout, os.Stdout))
	// Output:
	// warrant: check failed: LICENSE is not in the manifest
	// status 1
}
