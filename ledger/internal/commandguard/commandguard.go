// Package commandguard recognises commands that destroy work or a machine when they
// are run by accident. It reads the command and starts nothing.
//
// It analyzes shells and wrappers, but not script files or other languages, so it is not a sandbox.
package commandguard

import (
	"path"
	"strings"
)

// Kind is a class of dangerous command.
type Kind string

// The kinds of dangerous command.
const (
	Privilege  Kind = "privilege escalation"
	Disk       Kind = "disk tool"
	Shutdown   Kind = "shutdown"
	Deletion   Kind = "recursive deletion"
	Git        Kind = "destructive git"
	Download   Kind = "download run as a script"
	Unreadable Kind = "script that cannot be checked"
)

// Finding says why a command is dangerous.
type Finding struct {
	Kind Kind
	// Fragment is the fragment of the command that matched.
	Fragment string
}

func (f *Finding) String() string { return string(f.Kind) + " (" + f.Fragment + ")" }

// Classify returns the first danger in argv, or nil if it sees none.
func Classify(argv []string) *Finding {
	c := classifier{remainingCommands: maxCommands}
	c.classifyCommand(argv, input{fromCaller: true})
	return c.finding
}

// A command that exceeds these limits is classified as [Unreadable].
const (
	maxDepth        = 32
	maxCommands     = 20_000
	maxSourceSize   = 128 << 10 // the longest argument on Linux; it bounds the parser's recursion
	maxSyntaxDepth  = 2000      // levels of a parsed script, where each link of a && b && c takes two
	maxExpandedSize = 1 << 20   // bytes after word expansion
	maxWords        = 100_000
)

type classifier struct {
	finding           *Finding
	depth             int
	remainingCommands int
}

// input is what is known of the data that flows into a command.
type input struct {
	fromCaller   bool   // the caller's standard input, whose content is unknown
	fromDownload bool   // downloaded from the network
	fromTreeWalk bool   // a recursive list of files
	text         string // literal text
}

func (c *classifier) reportFinding(kind Kind, words ...string) {
	if c.finding != nil {
		return
	}
	part := strings.NewReplacer(unknownPlaceholder, "…", downloadPlaceholder, "…").Replace(strings.Join(words, " "))
	c.finding = &Finding{Kind: kind, Fragment: part}
}

// classifyCommand classifies one simple command, and returns what it passes down a pipe.
func (c *classifier) classifyCommand(argv []string, in input) input {
	if len(argv) == 0 || c.finding != nil {
		return in
	}
	c.depth++
	defer func() { c.depth-- }()
	if c.remainingCommands--; c.remainingCommands < 0 || c.depth > maxDepth {
		c.reportFinding(Unreadable, "too many commands, or nested too deeply")
		return in
	}
	if strings.Contains(argv[0], downloadPlaceholder) {
		c.reportFinding(Download, "the output of a download is the command")
		return in
	}

	name, args := normalizeProgramName(argv[0]), argv[1:]
	if w, ok := lookupWrapper(name); ok {
		return c.classifyWrapper(name, w, args, in)
	}
	switch name {
	case "sh", "bash", "zsh", "dash", "ash", "ksh", "mksh", "fish", "csh", "tcsh", "source", ".":
		c.classifyShell(name, args, in)
	case "cmd", "powershell", "pwsh":
		c.classifyWindowsShell(args, in)
	case "python", "perl", "ruby", "node", "php":
		c.classifyInterpreter(name, args, in)
	case "eval":
		c.classifyScript(strings.Join(args, " "), nil, in)
	case "trap":
		if operands := parseArguments(args, "").operands; len(operands) > 0 {
			c.classifyScript(operands[0], nil, in)
		}
	case "git":
		c.classifyGit(args)
	case "find":
		c.classifyFind(args)
		in.fromTreeWalk = true
	case "curl", "wget", "fetch", "http", "https", "aria2c", "iwr", "irm", "invoke-webrequest", "invoke-restmethod":
		in.fromDownload = true
	case "echo", "printf":
		for len(args) > 0 && containsAny(args[:1], "-n", "-e", "-ne", "-en", "%s", `%s\n`) {
			args = args[1:]
		}
		in.text = strings.ReplaceAll(strings.Join(args, " "), `\n`, "\n")
	default:
		if kind := classifyProgram(name, args, in); kind != "" {
			c.reportFinding(kind, argv...)
		}
	}
	return in
}

// normalizeProgramName returns the lower-case base name of an executable, without ".exe" or a Python version.
func normalizeProgramName(word string) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/")))
	name = strings.TrimSuffix(name, ".exe")
	if strings.HasPrefix(name, "python") {
		return "python"
	}
	return name
}
