package clispec

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/proof"
)

// runListing runs the program's listing command.
func (program Program) runListing(ctx context.Context, p *proof.Pass, file string) ([]node, error) {
	// The program's directory may contain others that were linked with it.
	bin, err := p.TempDir()
	if err != nil {
		return nil, err
	}
	if err := os.Rename(file, filepath.Join(bin, filepath.Base(file))); err != nil {
		return nil, err
	}
	dirs, _ := p.LookupEnvUntracked("PATH")
	env := append(command.Env(p, program.Env...), "PATH="+bin+string(filepath.ListSeparator)+dirs)
	result, err := command.Trace(ctx, p, command.Cmd{Args: program.List, Env: env, Timeout: 10 * queryTimeout})
	if err != nil {
		return nil, err
	}
	if !result.OK() {
		return nil, fmt.Errorf("its listing command ended with %s%s", result.Status(), formatStderr(result))
	}
	if result.Stdout.Truncated() {
		return nil, errors.New("its listing is longer than 1 MiB")
	}
	return parseListing(result.Stdout.String()), nil
}

func parseListing(output string) []node {
	nodes := []node{{Implied: true}}
	index := map[string]int{"": 0}
	for line := range strings.Lines(strings.TrimPrefix(output, "\uFEFF")) {
		words, current := strings.Fields(line), 0
		if len(words) == 0 {
			continue
		}
		for ; len(words) > 0 && !strings.HasPrefix(words[0], "-"); words = words[1:] {
			path := normalizePath(nodes[current].Path + " " + words[0])
			if _, known := index[path]; !known {
				index[path], nodes = len(nodes), append(nodes, node{Path: path, Implied: true})
			}
			current = index[path]
		}
		nodes[current].Implied = false
		for _, word := range words {
			if name := parseFlagName(word); strings.HasPrefix(word, "-") && name != "" {
				nodes[current].Flags = append(nodes[current].Flags, flag{Name: name, Builtin: name == "help"})
			}
		}
	}
	return nodes
}
