package clispec_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/evidence/clispec"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
)

// Both programs create the file $RAN if one of their commands runs.
const programs = `
-- hotel/main.go --
package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
)

type size string

func (s *size) String() string { return string(*s) }
func (s *size) Type() string   { return "size" }
func (s *size) Set(v string) error {
	if v != "large" {
		return errors.New("no such size")
	}
	return nil
}

func main() {
	command := func(name string) *cobra.Command {
		return &cobra.Command{Use: name, Run: func(*cobra.Command, []string) { os.WriteFile(os.Getenv("RAN"), nil, 0o666) }}
	}
	root, rooms, list, add, debug := command("hotel"), command("rooms"), command("list"), command("add"), command("debug")
	root.Version, debug.Hidden, list.ValidArgs = "1", true, []string{"free", "taken"}
	root.PersistentFlags().BoolP("verbose", "v", false, "")
	list.Flags().BoolP("all", "a", false, "")
	list.Flags().IntP("trace", "t", 0, "")
	list.Flags().MarkHidden("trace")
	debug.DisableFlagParsing = true
	add.Flags().Duration("for", 0, "")
	add.Flags().Var(new(size), "size", "")
	add.Flags().String("note", "", "")
	add.MarkFlagRequired("for")
	add.MarkFlagRequired("size")
	add.RegisterFlagCompletionFunc("size", cobra.FixedCompletions([]string{"large"}, 0))
	rooms.AddCommand(list, add)
	root.AddCommand(rooms, debug)
	root.Execute()
}
-- plain/main.go --
package main

import (
	"fmt"
	"os"
)

func main() {
	if os.Args[1] == "-commands" {
		fmt.Print("rooms list --all -n\r\n\nserve\n")
		return
	}
	os.WriteFile(os.Getenv("RAN"), nil, 0o666)
}
`

func TestMatches(t *testing.T) {
	tree, markerFile := gotree.New(t, programs), filepath.Join(t.TempDir(), "ran")
	evaluate := func(main string, list []string, declared ...string) string {
		program := clispec.Program{Main: main, List: list, Env: []string{"RAN=" + markerFile}}
		for _, line := range declared {
			path, flags, _ := strings.Cut(line, ":")
			program.Commands = append(program.Commands, clispec.Command{Path: path, Flags: strings.Fields(flags)})
		}
		lines := strings.Split(gotree.Show(tree.Evaluate(func(w *tooling.Workspace) gotree.Sources {
			return gotree.Sources{"c": clispec.Matches(w, program)}
		}), "c"), "\n")
		for i, line := range lines {
			lines[i] = line[strings.LastIndex(line, ": ")+1:]
		}
		return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "ok ") }), ";")
	}
	assert.Equal(t, "holds", evaluate("./hotel", nil, ":--verbose", "rooms  list:-a", "rooms add:for size note", "debug"))
	assert.Equal(t, `fails; ./hotel rooms list is in the program, and no command declares it`+
		`; ./hotel rooms add has no flag --nate; did you mean "--note"?; ./hotel rooms add has the flag --note, which is not declared`+
		`; ./hotel rooms lst is declared, and the program does not have it; did you mean "rooms list"?`,
		evaluate("./hotel", nil, "rooms lst", "rooms add:for size nate verbose"))

	assert.Equal(t, "fails; ./hotel rooms list has no flag --a; ./hotel rooms list has no flag -z",
		evaluate("./hotel", nil, ":--verbose", "rooms list:all --a -z", "rooms add:for size note"))

	assert.Equal(t, "fails; ./hotel debug has no flag --trace; ./hotel rooms add has no flag --trace",
		evaluate("./hotel", nil, ":--verbose", "rooms list:all --trace -t", "rooms add:for size note trace", "debug:trace"), "only rooms list has the hidden flag")

	tree.Replace("hotel/main.go", "root.Execute()", "root.Args = cobra.ArbitraryArgs; root.Execute()")
	assert.Equal(t, "fails; ./hotel hotel is declared, and the program does not have it",
		evaluate("./hotel", nil, ":--verbose", "hotel", "rooms list:all", "rooms add:for size note"), "the program's name is only an argument")

	tree.Replace("hotel/main.go", `[]string{"large"}`, "nil")
	assert.Equal(t, "open; ./hotel rooms add lists only its required flags, and no value was found for one of them",
		evaluate("./hotel", nil, "rooms list:all verbose", "rooms add:for size note verbose"))

	assert.Equal(t, "open; give a listing command under commands in the configuration", evaluate("./plain", nil, "serve"))
	assert.Equal(t, "holds", evaluate("./plain", []string{"plain", "-commands"}, "serve", "rooms list:all n"))
	assert.Equal(t, "fails; ./plain serve is in the program, and no command declares it", evaluate("./plain", []string{"plain", "-commands"}, "rooms list:all n"))
	assert.Equal(t, "fails; ./gone is not a main package of this project", evaluate("./gone", nil, "serve"))
	assert.NoFileExists(t, markerFile)
}
