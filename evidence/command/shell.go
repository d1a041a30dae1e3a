package command

import (
	"cmp"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/warrantproof/warrant/proof"
)

// Shell returns the arguments that run script in the system's shell. A [Check]
// runs it so that it fails as soon as any line, or any command of a pipeline, does.
func Shell(script string) []string {
	if runtime.GOOS == "windows" {
		return []string{"cmd", "/C", script}
	}
	return []string{"sh", "-c", script}
}

// getScript returns the script in a result of [Shell].
func getScript(args []string) (script string, ok bool) {
	if len(args) == 0 {
		return "", false
	}
	script = args[len(args)-1]
	return script, slices.Equal(args, Shell(script))
}

// makeStrict is [Cmd.WithStrictShell] for a check, whose inputs include the search for bash.
func makeStrict(pass *proof.Pass, args []string) []string {
	return rewriteShellArgs(args, func() bool { _, err := pass.LookPath("bash"); return err == nil })
}

// WithStrictShell returns c with arguments under which the script of a shell, as in
// "bash -c SCRIPT", fails as soon as any line, or any command of a pipeline, does.
// A [Check] does this itself. Any other command is returned unchanged.
func (c Cmd) WithStrictShell() Cmd {
	c.Args = rewriteShellArgs(c.Args, func() bool {
		_, err := Cmd{Args: []string{"bash"}, Env: c.Env}.findProgram(c.Dir, func(string) {})
		return err == nil
	})
	return c
}

const (
	shellPrograms = ` sh dash ash bash ksh mksh zsh `
	// wrapperPrograms run the command in their arguments on this machine.
	wrapperPrograms = ` env timeout nice ionice nohup setsid stdbuf time flock taskset xvfb-run uv poetry pipenv bundle direnv mise `
)

func getProgramName(path string) string { return strings.TrimSuffix(filepath.Base(path), ".exe") }

// findShellScript returns the indexes in args of a POSIX shell, of its first short option, and of its -c script.
func findShellScript(args []string) (shellIndex, optionIndex, scriptIndex int, ok bool) {
	shellIndex = slices.IndexFunc(args, func(arg string) bool { return containsName(shellPrograms, getProgramName(arg)) })
	if shellIndex < 0 || shellIndex > 0 && !containsName(wrapperPrograms, getProgramName(args[0])) {
		return 0, 0, 0, false
	}
	for i := shellIndex + 1; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--rcfile" || arg == "--init-file":
			i++
		case strings.HasPrefix(arg, "--"):
		case strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+"):
			optionIndex = cmp.Or(optionIndex, i)
			ok = ok || strings.Contains(arg, "c")
			i += strings.Count(strings.ToLower(arg), "o") // -o and -O take a value
		default:
			return shellIndex, optionIndex, i, ok
		}
	}
	return 0, 0, 0, false
}

func rewriteShellArgs(args []string, hasBash func() bool) []string {
	if script, ok := getScript(args); ok && runtime.GOOS == "windows" { // cmd runs only the first line
		return Shell(strings.Join(strings.FieldsFunc(script, func(r rune) bool { return r == '\r' || r == '\n' }), " && "))
	}
	shellIndex, optionIndex, scriptIndex, ok := findShellScript(args)
	if !ok {
		return args
	}
	args = slices.Clone(args)
	script, hasPipe := insertStatusChecks(args[scriptIndex])
	if args[scriptIndex] = script; !hasPipe {
		return slices.Insert(args, optionIndex, "-e")
	}
	// Debian's sh has no pipefail before dash 0.5.12.
	if name := getProgramName(args[shellIndex]); (name == "sh" || name == "dash") && hasBash() {
		args[shellIndex] = "bash"
	}
	return slices.Insert(args, optionIndex, "-e", "-o", "pipefail")
}

// insertStatusChecks returns script with a command that -e applies to after each statement that it ignores,
// and with SIGPIPE accepted from the commands of a pipeline.
func insertStatusChecks(script string) (_ string, hasPipe bool) {
	script = strings.ReplaceAll(script, "\r\n", "\n")
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return script, strings.Contains(script, "|") // the shell reports the error, or has another grammar
	}
	insertions := map[uint]string{} // by offset
	for node := range syntax.Preorder(file) {
		if pipe, ok := asPipe(node); ok {
			hasPipe = true
			writer := pipe.X
			if inner, ok := asPipe(writer.Cmd); ok {
				writer = inner.Y
			}
			// A reader such as head or grep -q may exit first. In a compound command, "||" would turn -e off.
			if _, isSimple := writer.Cmd.(*syntax.CallExpr); isSimple && writer.Pos() == writer.Cmd.Pos() {
				insertions[writer.Pos().Offset()] += "{ "
				insertions[pipe.OpPos.Offset()] += " || (exit $(($? == 141 ? 0 : $?))); } "
			}
		}
		statements := listStatements(node)
		for i := 1; i < len(statements); i++ {
			if start := statements[i].Pos().Offset(); isExemptFromErrexit(statements[i-1]) && !strings.Contains(script[start:statements[i].End().Offset()], "$?") {
				insertions[start] = "(exit $?); " + insertions[start]
			}
		}
	}
	var rewritten strings.Builder
	copied := uint(0)
	for _, offset := range slices.Sorted(maps.Keys(insertions)) {
		rewritten.WriteString(script[copied:offset] + insertions[offset])
		copied = offset
	}
	return rewritten.String() + script[copied:], hasPipe
}

func asPipe(node syntax.Node) (*syntax.BinaryCmd, bool) {
	binary, ok := node.(*syntax.BinaryCmd)
	return binary, ok && (binary.Op == syntax.Pipe || binary.Op == syntax.PipeAll)
}

func listStatements(node syntax.Node) []*syntax.Stmt {
	switch node := node.(type) {
	case *syntax.File:
		return node.Stmts
	case *syntax.Block:
		return node.Stmts
	case *syntax.Subshell:
		return node.Stmts
	case *syntax.IfClause:
		return node.Then
	case *syntax.ForClause:
		return node.Do
	case *syntax.WhileClause:
		return node.Do
	case *syntax.CaseItem:
		return node.Stmts
	}
	return nil
}

// isExemptFromErrexit reports whether -e ignores a failure of statement: one in
// "a && b", or of "! a". A list that starts with "[" is a conditional, and does not count.
func isExemptFromErrexit(statement *syntax.Stmt) bool {
	list, ok := statement.Cmd.(*syntax.BinaryCmd)
	if !ok || list.Op != syntax.AndStmt {
		return statement.Negated
	}
	for first := list.X; ; first = list.X {
		switch cmd := first.Cmd.(type) {
		case *syntax.BinaryCmd:
			list = cmd
		case *syntax.TestClause:
			return false
		case *syntax.CallExpr:
			return len(cmd.Args) == 0 || cmd.Args[0].Lit() != "["
		default:
			return true
		}
	}
}
