// Package cli is the warrant command line. One call gives a program all of it,
// with its own claims and artifact kinds added:
//
//	func main() { cli.Main(project.Options{Extend: []project.Branch{myClaims}}) }
//
// To add subcommands, create an [App] with [New], and add them to [App.Command].
//
// The package contains only flags and printing: every operation is also available from the other packages.
package cli

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/internal/jsonformat"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/report"
)

// Main is shorthand for New(opts).Main().
func Main(opts project.Options) { New(opts).Main() }

// Run is shorthand for New(opts).Run(ctx, args, stdin, stdout, stderr).
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer, opts project.Options) int {
	return New(opts).Run(ctx, args, stdin, stdout, stderr)
}

// ErrCheckFailed makes a command exit with status 1 instead of 2. If a command
// returns it directly, nothing is printed. An error that wraps it is printed.
var ErrCheckFailed = errors.New("check failed")

// A checkFailure matches [ErrCheckFailed], and has the message of its cause.
type checkFailure struct{ error }

func (checkFailure) Is(target error) bool { return target == ErrCheckFailed }

// An App is one invocation of the command line. Flags keep their values, so run it only once.
type App struct {
	opts           project.Options
	command        *cobra.Command
	stdin          io.Reader
	stdout, stderr io.Writer

	dir    string
	format report.Format
	asJSON bool
}

// New returns the command line for projects that are opened with opts.
func New(opts project.Options) *App {
	a := &App{opts: opts}
	a.command = a.newRootCommand()
	return a
}

// Command returns the root command, to add subcommands or to change its name and help.
// Execute it with [App.Main] or [App.Run], not with its own Execute methods.
//
// A subcommand inherits -C, --json and --format (text or json). It should stop when
// cmd.Context() is cancelled, and print to cmd.OutOrStdout().
func (a *App) Command() *cobra.Command { return a.command }

// OpenProject opens the project that -C selects. Call it from a running command.
func (a *App) OpenProject() (*project.Project, error) { return project.Open(a.dir, a.opts) }

// Format returns the output format that --format or --json selects. Call it from a running command.
func (a *App) Format() report.Format {
	if a.asJSON {
		return report.JSON
	}
	return cmp.Or(a.format, report.Text)
}

// Main calls [App.Run] with the process's arguments and streams, and exits with its status.
// SIGINT, SIGTERM and SIGHUP cancel the command's context, which stops its child processes.
func (a *App) Main() {
	delayFirstGC()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // A second signal terminates the process immediately.
	os.Exit(a.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run executes the command that args select, and returns the exit status: 0 on success, 1 if a
// check failed, and 2 on any other error. Results go to stdout, progress and errors to stderr.
func (a *App) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a.stdin, a.stdout, a.stderr = stdin, stdout, stderr
	a.command.SetArgs(append([]string{}, args...)) // Cobra replaces nil with os.Args.
	a.command.SetIn(stdin)
	a.command.SetOut(stdout)
	a.command.SetErr(stderr)
	err, status := a.command.ExecuteContext(ctx), 2
	switch {
	case err == nil:
		return 0
	case err == ErrCheckFailed: //nolint:errorlint // A wrapping error has a message to print.
		return 1
	case errors.Is(err, ErrCheckFailed):
		status = 1
	case ctx.Err() != nil:
		err = errors.New("interrupted")
	}
	fmt.Fprintf(stderr, "%s: %s\n", a.command.Name(), sanitize.Text(err.Error()))
	return status
}

// delayFirstGC postpones the first garbage collection until the heap reaches 144 MiB. Most runs exit before that.
func delayFirstGC() {
	if os.Getenv("GOGC") == "" {
		runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, debug.SetGCPercent(3600))
	}
}

func (a *App) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "warrant",
		Short: "Prove what holds about a repository, and sign the result",
		Long: `Warrant composes tests, analyzers, schemas, rules and reviews into one tree of
claims, recomputes only what an edit touched, and signs the result.

A claim holds (✓), fails (✗) or is open (?), on static (S), runtime (R) or
qualitative (Q) evidence. Exit status: 0 yes, 1 no, 2 could not answer.
WARRANT_HOME moves all state into one directory.`,
		Example: `  warrant validate --out cert.json     prove the repository, and save the certificate
  warrant key public > pub.pem         the key that checks it
  warrant verify cert.json --key pub.pem`,
		Version:       readVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.dir, "dir", "C", ".", "run as if started in `directory`")
	flags.Var(&a.format, "format", fmt.Sprintf("output format; validate and show have %v, the others text and json", report.Formats()))
	flags.BoolVar(&a.asJSON, "json", false, "the same as --format json")
	_ = root.MarkPersistentFlagDirname("dir")
	_ = root.RegisterFlagCompletionFunc("format", func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		for _, f := range report.Formats() {
			names = append(names, string(f))
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if format := a.Format(); format != report.Text && format != report.JSON && cmd.Annotations[allFormatsAnnotation] == "" {
			return fmt.Errorf("%s has no %s format: use text or json", cmd.CommandPath(), format)
		}
		return nil
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})

	root.AddCommand(a.newValidateCommand(), a.newShowCommand(), a.newTodoCommand())

	root.AddCommand(a.newInitCommand(), a.newSchemaCommand())

	root.AddCommand(a.newTaskCommand(), a.newRunCommand(), a.newLedgerCommand(), a.newMCPCommand(), a.newUICommand())

	root.AddCommand(a.newVerifyCommand(), a.newGateCommand(), a.newDiffCommand(), a.newKeyCommand(), a.newSignCommand())

	root.AddCommand(a.newGenerateCommand())

	root.AddCommand(a.newCacheCommand())
	return root
}

// allFormatsAnnotation marks a command that accepts any [report.Format].
const allFormatsAnnotation = "every format"

// newCommandGroup returns a command that only contains subcommands. By default, cobra would
// print help and exit with 0 for a misspelt one.
func newCommandGroup(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return fmt.Errorf("%[1]s needs a subcommand (see %[1]s --help)", cmd.CommandPath())
	}}
	cmd.AddCommand(commands...)
	return cmd
}

func readVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// resolvePath resolves a path argument relative to the -C directory.
func (a *App) resolvePath(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.dir, name)
}

// printResult prints a command's result: value if the format is JSON, and otherwise text.
func printResult[T any](a *App, value T, text string) error {
	if a.Format() != report.JSON {
		_, err := io.WriteString(a.stdout, text)
		return err
	}
	return jsonformat.Write(a.stdout, value, jsontext.EscapeForHTML(true))
}
