// Package clispec gives runtime evidence that a program has exactly the commands
// and flags that its specification declares.
//
// It builds the program and queries it, through cobra's completion protocol or a
// listing command. It never runs one of the program's own commands. Cobra does
// call initializers and the root's persistent hooks before it responds, so the
// program is started in an empty directory, which is also its home.
package clispec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
)

// Kind is the kind of this evidence.
const Kind proof.Kind = "cli:R"

// queryTimeout is how long a program has to respond to one query.
const queryTimeout = 30 * time.Second

// A Program is a main package and the commands that it should have.
type Program struct {
	// Main is the package's directory, relative to the root.
	Main     string
	Commands []Command
	// List, if set, is run from the root with the built program first on PATH. It
	// prints one command a line: its path, then its flags, as in "rooms list --all".
	List []string
	// Env adds NAME or NAME=value to the program's environment.
	Env []string
}

// A Command is one command of a program.
type Command struct {
	// Path is the words after the program's name, and is empty for the program itself.
	Path string
	// Flags are written as "--all", "all" or "-a". One that subcommands inherit is
	// declared on each of them, or once on a command above them.
	Flags []string
	// File and Line say where it is declared.
	File string
	Line int
}

// A node is a command that the program has.
type node struct {
	Path  string
	Flags []flag
	// Partial is set if it may have more flags.
	Partial bool
	// Implied is set for a command that a listing only mentions as part of longer paths.
	Implied bool
}

type flag struct {
	Name, Short string
	Builtin     bool
}

// Matches returns the evidence that the program's commands and flags are the
// declared ones, in both directions. A command that only groups others need not
// be declared, nor need cobra's own help, completion, --help and --version.
func Matches(w *tooling.Workspace, program Program) proof.Primitive {
	params := matchParams{program: program}
	if pkg, ok := w.Lookup(program.Main); ok {
		params.target, params.hasPackage = w.Target(pkg), true
	}
	return proof.Rule{ID: "commands:" + program.Main, Kind: Kind, Group: params.target.ID}.Bind(params, checkProgram)
}

type matchParams struct {
	program    Program
	target     tooling.Target
	hasPackage bool
}

func checkProgram(ctx context.Context, p *proof.Pass, params matchParams) error {
	program, target := params.program, params.target
	if !params.hasPackage || target.Name != "main" && target.Name != "" {
		p.MarkPure()
		o := proof.Observation{Outcome: proof.Failed, Detail: program.Main + " is not a main package of this project"}
		if o.Remedy = "write the program, or correct main"; len(program.Commands) > 0 {
			o.File, o.Line = program.Commands[0].File, program.Commands[0].Line
		}
		p.Report(o)
		return nil
	}
	file, build, err := target.Program(p)
	if err != nil {
		return err
	}
	if file == "" {
		return fmt.Errorf("%s does not build:\n%s", program.Main, build.Problems[0].Detail)
	}
	defer os.Remove(file)
	var nodes []node
	if len(program.List) > 0 {
		nodes, err = program.runListing(ctx, p, file)
	} else if err = requireCobra(ctx, p, target); err == nil {
		nodes, err = program.queryCompletions(ctx, p, file)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", program.Main, err)
	}
	program.compareCommands(p, nodes)
	return nil
}

const listingRemedy = "give a listing command under commands in the configuration"

// requireCobra rejects any other program, which would execute the query as a command line.
func requireCobra(ctx context.Context, p *proof.Pass, target tooling.Target) error {
	const ownImports = `{{if and .Module .Module.Main}}{{range .Imports}}{{println .}}{{end}}{{end}}`
	driver, err := target.Driver(p)
	if err != nil {
		return err
	}
	cmd, err := driver.Command("list", "-deps", "-f="+ownImports, target.ImportPath)
	if err != nil {
		return err
	}
	var imports strings.Builder
	cmd.Stdout = &imports
	result, err := command.Run(ctx, cmd)
	if err != nil || !result.OK() {
		return cmp.Or(err, fmt.Errorf("go list ended with %s%s", result.Status(), formatStderr(result)))
	}
	if !slices.Contains(strings.Fields(imports.String()), "github.com/spf13/cobra") {
		return errors.New("it is not built on cobra, so it was not run: " + listingRemedy)
	}
	return nil
}

func (program Program) queryCompletions(ctx context.Context, p *proof.Pass, file string) ([]node, error) {
	home, err := p.TempDir()
	if err != nil {
		return nil, err
	}
	env := slices.DeleteFunc(command.Env(p, program.Env...), func(v string) bool { return strings.HasPrefix(v, "XDG_") })
	env = append(env, "HOME="+home, "USERPROFILE="+home)
	var declaredPaths []string
	for _, c := range program.Commands {
		declaredPaths = append(declaredPaths, normalizePath(c.Path))
	}
	complete := completer(func(args ...string) ([]completion, bool, error) {
		result, err := command.Trace(ctx, p, command.Cmd{Args: append([]string{file, "__complete"}, args...), Dir: home, Env: env, Timeout: queryTimeout})
		if err != nil {
			return nil, false, err
		}
		found, isValid := parseCompletions(result.Stdout.String())
		if !isValid || !result.OK() || result.Stdout.Truncated() {
			return nil, false, fmt.Errorf("it did not respond in cobra's completion protocol (%s): %s%s", result.Status(), listingRemedy, formatStderr(result))
		}
		return found, !strings.Contains(result.Stderr.String(), "[Error]"), nil
	})
	nodes, err := complete.listCommands(declaredPaths)
	if err != nil {
		return nil, err
	}
	for _, c := range program.Commands {
		if i := slices.IndexFunc(nodes, func(n node) bool { return n.Path == normalizePath(c.Path) }); i >= 0 {
			if err := complete.addHiddenFlags(&nodes[i], c.Flags); err != nil {
				return nil, err
			}
		}
	}
	return nodes, nil
}

func formatStderr(result command.Result) string {
	return strings.TrimRight(fmt.Sprintf("\n%.400s", strings.TrimSpace(result.Stderr.String())), "\n")
}

func normalizePath(path string) string { return strings.Join(strings.Fields(path), " ") }

// parseFlagName returns all for "--all", "-all" and "--all=true".
func parseFlagName(text string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(strings.TrimSpace(text), "-"), "=")
	return name
}
