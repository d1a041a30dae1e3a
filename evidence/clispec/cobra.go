package clispec

import (
	"fmt"
	"slices"
	"strings"
)

// maxCommands stops the walk of a program that lists infinitely many commands.
const maxCommands = 2000

// A completion is one line of a response in cobra's completion protocol.
type completion struct{ word, description string }

// A completer runs the program's hidden __complete command, and nothing else. It
// reports a command line that the program could not parse as not ok.
type completer func(args ...string) (found []completion, ok bool, err error)

// parseCompletions reads "word<TAB>description" lines up to the ":directive" that ends them.
func parseCompletions(output string) (found []completion, ok bool) {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(output, "\r\n", "\n")), "\n")
	directive, ok := strings.CutPrefix(lines[len(lines)-1], ":")
	if !ok || directive == "" || strings.Trim(directive, "0123456789") != "" {
		return nil, false
	}
	for _, line := range lines[:len(lines)-1] {
		// A word with a space is other output, such as a banner.
		if word, description, _ := strings.Cut(line, "\t"); word != "" && !strings.Contains(word, " ") {
			found = append(found, completion{word, description})
		}
	}
	return found, true
}

// listCommands lists a program's commands. Hidden ones are found only if they are in declaredPaths.
func (complete completer) listCommands(declaredPaths []string) ([]node, error) {
	helpCompletions, _, err := complete("help", "")
	if err != nil {
		return nil, err
	}
	viaHelp := slices.ContainsFunc(helpCompletions, func(c completion) bool { return c.word == "help" })
	nodes := []node{{}}
	for i := 0; i < len(nodes); i++ {
		if len(nodes) > maxCommands {
			return nil, fmt.Errorf("the program lists more than %d commands", maxCommands)
		}
		path := strings.Fields(nodes[i].Path)
		if nodes[i].Flags, nodes[i].Partial, err = complete.listFlags(path); err != nil {
			return nil, err
		}
		children, err := complete.listSubcommands(path, viaHelp, declaredPaths)
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			full := strings.Join(append(path, child), " ")
			if full != "help" && full != "completion" || slices.Contains(declaredPaths, full) {
				nodes = append(nodes, node{Path: full})
			}
		}
	}
	return nodes, nil
}

func (complete completer) listSubcommands(path []string, viaHelp bool, declaredPaths []string) (children []string, err error) {
	// The help command completes subcommands alone. A command itself also offers
	// values for its arguments, and runs the program's code to get them.
	args := slices.Concat(path, []string{""})
	if viaHelp {
		args = slices.Insert(args, 0, "help")
	}
	listed, _, err := complete(args...)
	if err != nil {
		return nil, err
	}
	var candidates []string
	for _, c := range listed {
		if viaHelp {
			children = append(children, c.word)
		} else {
			candidates = append(candidates, c.word)
		}
	}
	for _, other := range declaredPaths {
		if words := strings.Fields(other); len(words) > len(path) && slices.Equal(words[:len(path)], path) {
			candidates = append(candidates, words[len(path)])
		}
	}
	slices.Sort(candidates)
	for _, word := range slices.Compact(candidates) {
		if strings.HasPrefix(word, "-") || slices.Contains(children, word) {
			continue
		}
		found, err := complete.isSubcommand(path, word)
		if err != nil {
			return nil, err
		}
		if found {
			children = append(children, word)
		}
	}
	slices.Sort(children)
	return slices.Compact(children), nil
}

// isSubcommand reports whether word is a command below path, and not an argument. The
// description of --help names the command that the words resolve to.
func (complete completer) isSubcommand(path []string, word string) (bool, error) {
	child, ok, err := complete(slices.Concat(path, []string{word, "--hel"})...)
	if err != nil || !ok {
		return false, err
	}
	parent, _, err := complete(slices.Concat(path, []string{"--hel"})...)
	if helpFlag := (completion{"--help", "help for " + word}); slices.Contains(child, helpFlag) {
		return !slices.Contains(parent, helpFlag), err // the parent may have that name itself
	}
	// A command with required flags, or one that parses its own, does not offer --help.
	isHelp := func(c completion) bool { return c.word == "--help" }
	return slices.ContainsFunc(parent, isHelp) && !slices.ContainsFunc(child, isHelp), err
}

// listFlags lists a command's flags. While a required flag is unset, cobra offers no
// others, so each is given a value; partial is true if no value was accepted.
func (complete completer) listFlags(path []string) (flags []flag, partial bool, err error) {
	line := slices.Clone(path)
	for {
		listed, ok, err := complete(append(line, "-")...)
		if err != nil || !ok {
			return flags, true, err
		}
		known := len(flags)
		for i, c := range listed {
			name, long := strings.CutPrefix(strings.TrimSuffix(c.word, "="), "--")
			if !long || slices.ContainsFunc(flags, func(f flag) bool { return f.Name == name }) {
				continue
			}
			f := flag{Name: name}
			if i+1 < len(listed) && len(listed[i+1].word) == 2 && listed[i+1].word[0] == '-' {
				f.Short = listed[i+1].word[1:]
			}
			f.Builtin = name == "help" || name == "version" && strings.HasPrefix(c.description, "version for ")
			flags = append(flags, f)
		}
		if len(flags) == known || slices.ContainsFunc(flags, func(f flag) bool { return f.Name == "help" }) {
			return flags, false, nil
		}
		for _, required := range flags[known:] {
			setting, err := complete.findFlagValue(line, required.Name)
			if setting == "" {
				return flags, true, err
			}
			line = append(line, setting)
		}
	}
}

// addHiddenFlags adds to n each of declared that it has but does not list. Cobra reports an
// error when it is asked to complete the value of a flag that does not exist.
func (complete completer) addHiddenFlags(n *node, declared []string) error {
	for _, text := range declared {
		f := flag{Name: parseFlagName(text)}
		if len(f.Name) == 1 { // Cobra looks up one letter as a shorthand.
			f.Short = f.Name
		}
		if n.hasFlag(text) || f.Name == "" || f.Short != "" && strings.HasPrefix(strings.TrimSpace(text), "--") {
			continue
		}
		_, exists, err := complete(append(strings.Fields(n.Path), "--"+f.Name+"=")...)
		if err != nil {
			return err
		}
		if !exists {
			continue
		}
		// A command that parses its own flags accepts any name.
		_, acceptsAny, err := complete(append(strings.Fields(n.Path), "--warrant-no-such-flag=")...)
		if err != nil || acceptsAny {
			return err
		}
		n.Flags = append(n.Flags, f)
	}
	return nil
}

// findFlagValue finds a value that a flag accepts.
func (complete completer) findFlagValue(line []string, name string) (string, error) {
	values := []string{"1", "1s", "a=1", "00", "2000-01-01", "2000-01-01T00:00:00Z", "0.0.0.0", "0.0.0.0/0"}
	for i, last := 0, len(values)-1; i < len(values); i++ {
		setting := "--" + name + "=" + values[i]
		if _, ok, err := complete(slices.Concat(line, []string{setting, "-"})...); ok || err != nil {
			return setting, err
		}
		if i == last {
			completions, _, err := complete(slices.Concat(line, []string{"--" + name, ""})...)
			if err != nil {
				return "", err
			}
			if len(completions) > 0 {
				values = append(values, completions[0].word)
			}
		}
	}
	return "", nil
}
