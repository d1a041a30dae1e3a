package review

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// A commandProvider is the command provider: a prompt on standard input, the answer on standard output.
type commandProvider struct {
	line   schema.CommandLine
	env    []string
	keyEnv string

	// resolveCommand sets these.
	cmd                     command.Cmd
	programNames, filePaths []string
}

func newCommandProvider(c *schema.ReviewAgent, env []string) (commandProvider, error) {
	args := c.Command.Args()
	if len(args) == 0 {
		return commandProvider{}, errors.New("the command provider needs a command")
	}
	if c.BaseURL != "" {
		return commandProvider{}, errors.New(`baseURL is set, but the provider is "command": remove it, or use "gemini" or "openai"`)
	}
	if c.Model == "" {
		name, _, _ := strings.Cut(cmp.Or(strings.TrimSpace(c.Command.Shell), filepath.Base(args[0])), " ")
		if strings.Contains(name, "=") { // It sets a variable, perhaps to a key.
			name = args[0]
		}
		c.Model = filepath.Base(name)
	}
	// The values in env are hashed, so the API key is passed separately.
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return entry == c.APIKeyEnv })
	return commandProvider{line: c.Command, env: env, keyEnv: c.APIKeyEnv}, nil
}

func (commandProvider) Takes(string) bool { return false }

// resolveCommand returns g with the command's environment, and the programs and files that it names.
func (g commandProvider) resolveCommand(leaf *proof.Pass) commandProvider {
	g.cmd = command.Cmd{Args: g.line.Args(), Dir: leaf.Root(), Env: command.Env(leaf, g.env...), Limit: maxReplyBytes}
	for _, call := range g.listSimpleCommands() {
		if !strings.ContainsAny(call[0], `/\`) {
			g.programNames = append(g.programNames, call[0])
		}
		for _, word := range call {
			if info, err := leaf.Stat(word); err == nil && info.Mode().IsRegular() && (filepath.IsLocal(word) || word == call[0]) {
				g.filePaths = append(g.filePaths, word)
			}
		}
	}
	return g
}

// newReviewer records as inputs the programs and scripts that the command names, and the
// configured variables. The process is not traced: a model's client connects to a
// server and rewrites its own state, so it would never replay.
func (g commandProvider) newReviewer(step *proof.Pass, key string) (Reviewer, error) {
	for _, name := range g.programNames {
		_, _ = step.LookPath(name) // It may be a shell builtin.
	}
	for _, path := range g.filePaths {
		step.RecordRead(proof.Content, path)
	}
	for _, entry := range g.env {
		if !strings.Contains(entry, "=") {
			step.LookupEnv(entry)
		}
	}
	if key != "" {
		g.cmd.Env = append(g.cmd.Env, g.keyEnv+"="+key)
	}
	return g, nil
}

// listSimpleCommands returns the words of each simple command in the line.
func (g commandProvider) listSimpleCommands() [][]string {
	if g.line.Shell == "" {
		return [][]string{g.line.Argv}
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(g.line.Shell), "")
	if err != nil {
		return nil // The shell reports the syntax error.
	}
	var calls [][]string
	// Substitutions are not run. Their commands are visited like any other.
	config := &expand.Config{ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", nil }}
	// The program may be "$HOME/bin/review" or "~/bin/review".
	withVariables := &expand.Config{ProcSubst: config.ProcSubst, Env: expand.ListEnviron(append(slices.Clip(g.cmd.Env), "PWD="+g.cmd.Dir)...)}
	for node := range syntax.Preorder(script) {
		if call, ok := node.(*syntax.CallExpr); ok {
			var words []string
			expansion := withVariables
			for _, arg := range call.Args {
				if word, _ := expand.Literal(expansion, arg); word != "" {
					words, expansion = append(words, word), config
				}
			}
			if words != nil {
				calls = append(calls, words)
			}
		}
	}
	return calls
}

func (g commandProvider) Review(ctx context.Context, prompt Prompt) (Reply, error) {
	g.cmd.Stdin = strings.NewReader(prompt.joinText())
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	g.cmd.Stdout = &limitWriter{remainingBytes: maxReplyBytes, onLimit: stop}
	res, err := command.Run(ctx, g.cmd)
	switch {
	case res.Stdout.Truncated():
		return Reply{}, errTooLong
	case err != nil:
		return Reply{}, err
	case !res.OK():
		lines := strings.Split(strings.TrimSpace(res.Stderr.String()), "\n")
		return Reply{}, &remoteError{"the review command ended with " + res.Status(), lines[len(lines)-1]}
	}
	return Reply{Text: res.Stdout.String()}, nil
}

// A limitWriter discards its input, and calls onLimit once more than remainingBytes have been written.
type limitWriter struct {
	remainingBytes int
	onLimit        func()
}

func (m *limitWriter) Write(p []byte) (int, error) {
	if m.remainingBytes -= len(p); m.remainingBytes < 0 {
		m.onLimit()
	}
	return len(p), nil
}
