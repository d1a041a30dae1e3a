package clispec

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/proof"
)

// matchesName reports whether a declared name is the flag's. A shorthand does not match with two dashes.
func (f flag) matchesName(declared string) bool {
	name := parseFlagName(declared)
	return name == f.Name || name == f.Short && name != "" && !strings.HasPrefix(strings.TrimSpace(declared), "--")
}

func (n node) hasFlag(declared string) bool {
	return slices.ContainsFunc(n.Flags, func(f flag) bool { return f.matchesName(declared) })
}

func (n node) isAncestorOf(other node) bool {
	return n.Path != other.Path && (n.Path == "" || strings.HasPrefix(other.Path, n.Path+" "))
}

type comparison struct {
	Program
	pass     *proof.Pass
	nodes    []node
	declared map[string]Command // by path, with the flags of every artifact for it
}

func (program Program) compareCommands(p *proof.Pass, nodes []node) {
	c := comparison{program, p, nodes, map[string]Command{}}
	var paths []string
	for _, n := range nodes {
		paths = append(paths, n.Path)
	}
	for _, command := range program.Commands {
		command.Path = normalizePath(command.Path)
		if !slices.Contains(paths, command.Path) {
			c.reportCommand(command, proof.Failed, "is declared, and the program does not have it"+suggest.Hint(command.Path, paths), "add the command, or correct its path")
		}
		command.Flags = slices.Concat(command.Flags, c.declared[command.Path].Flags)
		c.declared[command.Path] = command
	}
	for _, n := range nodes {
		c.checkNode(n)
	}
}

func (c comparison) checkNode(n node) {
	command, declared := c.declared[n.Path]
	descendants := slices.DeleteFunc(slices.Clone(c.nodes), func(other node) bool { return !n.isAncestorOf(other) })
	var undeclared, names []string
	for _, f := range n.Flags {
		names = append(names, "--"+f.Name)
		inherited := slices.ContainsFunc(c.nodes, func(parent node) bool {
			return parent.isAncestorOf(n) && parent.hasFlag(f.Name) && slices.ContainsFunc(c.declared[parent.Path].Flags, f.matchesName)
		})
		// If a group's subcommands inherit its flag, they declare it.
		isInheritedByChild := !declared && slices.ContainsFunc(descendants, func(child node) bool { return child.hasFlag(f.Name) })
		if !f.Builtin && !inherited && !isInheritedByChild && !slices.ContainsFunc(command.Flags, f.matchesName) {
			undeclared = append(undeclared, "--"+f.Name)
		}
	}
	command.Path = n.Path
	if !declared {
		if len(undeclared) > 0 || len(descendants) == 0 && !n.Implied {
			o := c.newObservation(command, proof.Failed, "is in the program, and no command declares it", "add a command artifact for it, or remove it")
			// With a subject, a diff would report the command's removal as that of a failing test.
			o.Subject, o.Skeleton = "", c.formatSkeleton(n.Path, undeclared)
			c.pass.Report(o)
		}
		return
	}
	matches := !n.Partial && len(undeclared) == 0
	for _, name := range undeclared {
		c.reportCommand(command, proof.Failed, "has the flag "+name+", which is not declared", "add "+name+" to its flags, or remove the flag")
	}
	for _, name := range command.Flags {
		if !n.hasFlag(name) && !n.Partial {
			if !strings.HasPrefix(name, "-") {
				name = "--" + name
			}
			c.reportCommand(command, proof.Failed, "has no flag "+name+suggest.Hint(name, names), "add the flag, or remove it from flags")
			matches = false
		}
	}
	if n.Partial {
		c.pass.Expect(c.formatSubject(n.Path))
		c.reportCommand(command, proof.Skipped, "lists only its required flags, and no value was found for one of them",
			"register completions for that flag, or "+listingRemedy)
	} else if matches {
		c.reportCommand(command, proof.OK, "", "")
	}
}

func (c comparison) formatSubject(words string) string { return normalizePath(c.Main + " " + words) }

func (c comparison) newObservation(command Command, outcome proof.Outcome, detail, remedy string) proof.Observation {
	o := proof.Observation{Outcome: outcome, Subject: c.formatSubject(command.Path), File: command.File, Line: command.Line, Remedy: remedy}
	if detail != "" {
		o.Detail = o.Subject + " " + detail
	}
	return o
}

func (c comparison) reportCommand(command Command, outcome proof.Outcome, detail, remedy string) {
	c.pass.Report(c.newObservation(command, outcome, detail, remedy))
}

func (c comparison) formatSkeleton(words string, flags []string) string {
	text, _ := json.Marshal(struct { // strings always encode
		Kind  string   `json:"kind"`
		Slug  string   `json:"slug"`
		Main  string   `json:"main"`
		Path  string   `json:"path"`
		Flags []string `json:"flags,omitempty"`
	}{"command", suggest.Slug(fmt.Sprint(path.Base(c.Main), " ", words, " command")), c.Main, words, flags}, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
	return string(text) + "\n"
}
