package commandguard

import (
	"slices"
	"strings"
)

// A wrapper is a program that runs the command given in its arguments.
type wrapper struct {
	valueOptions   string // its options that take a value
	operandCount   int    // how many operands come before the command
	scriptOptions  string // its options whose value is a shell script
	joinsArguments bool   // it joins the command's words and gives them to a shell
}

func lookupWrapper(name string) (wrapper, bool) {
	switch name {
	case "command", "builtin", "nohup", "setsid", "busybox", "toybox", "unbuffer", "chronic", "fakeroot", "noglob":
		return wrapper{}, true
	case "env":
		return wrapper{valueOptions: "-u -C -P -a --unset --chdir --argv0", scriptOptions: "-S --split-string"}, true
	case "exec":
		return wrapper{valueOptions: "-a"}, true
	case "nice":
		return wrapper{valueOptions: "-n --adjustment"}, true
	case "ionice":
		return wrapper{valueOptions: "-c -n --class --classdata"}, true
	case "time":
		return wrapper{valueOptions: "-f -o --format --output"}, true
	case "stdbuf":
		return wrapper{valueOptions: "-i -o -e --input --output --error"}, true
	case "caffeinate":
		return wrapper{valueOptions: "-t -w"}, true
	case "strace", "ltrace":
		return wrapper{valueOptions: "-e -o -p -s -u -E -P"}, true
	case "npx", "bunx":
		return wrapper{valueOptions: "-p --package", scriptOptions: "-c --call"}, true
	case "xargs":
		return wrapper{valueOptions: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"}, true
	case "timeout", "gtimeout":
		return wrapper{valueOptions: "-k -s --kill-after --signal", operandCount: 1}, true
	case "chroot", "chrt", "taskset":
		return wrapper{operandCount: 1}, true
	case "flock":
		return wrapper{valueOptions: "-w -E --timeout --conflict-exit-code", operandCount: 1, scriptOptions: "-c --command"}, true
	case "script":
		return wrapper{operandCount: 1, scriptOptions: "-c --command"}, true
	case "uv", "poetry", "pipenv", "bundle", "pnpm", "npm", "yarn": // as in "uv run"
		return wrapper{operandCount: 1}, true
	case "watch":
		return wrapper{valueOptions: "-n --interval", joinsArguments: true}, true
	case "parallel":
		return wrapper{valueOptions: "-j -n -N -a -I --jobs", joinsArguments: true}, true
	case "ssh":
		return wrapper{valueOptions: "-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W -w", operandCount: 1, joinsArguments: true}, true
	}
	return wrapper{}, false
}

func (c *classifier) classifyWrapper(name string, w wrapper, args []string, in input) input {
	valueOptions := w.valueOptions + " " + w.scriptOptions
	a := parseLeadingOptions(args, valueOptions)
	if name == "command" && a.hasOption("-v", "-V") {
		return in
	}
	if w.operandCount > 0 && len(a.remaining) > 0 {
		more := parseLeadingOptions(a.remaining[w.operandCount:], valueOptions)
		a.options, a.remaining = append(a.options, more.options...), more.remaining
	}
	inner := a.remaining
	if script, ok := a.lookupOption(strings.Fields(w.scriptOptions)...); ok {
		return c.classifyScript(script+` "$@"`, append([]string{name}, inner...), in)
	}
	switch {
	case w.joinsArguments:
		return c.classifyScript(strings.Join(inner, " "), nil, in)
	case name == "env":
		for len(inner) > 0 && (inner[0] == "-" || strings.Contains(inner[0], "=")) {
			inner = inner[1:]
		}
	case name == "xargs" && len(inner) > 0:
		// The input becomes arguments.
		inner = slices.Concat(inner, strings.Fields(in.text))
		if in.fromDownload {
			inner = append(inner, downloadPlaceholder)
		}
		in = input{fromTreeWalk: in.fromTreeWalk}
	}
	return c.classifyCommand(inner, in)
}

func (c *classifier) classifyShell(name string, args []string, in input) {
	args = slices.Clone(args)
	for i, arg := range args {
		if len(arg) == 2 && arg[0] == '+' { // "+e" and "+o name" are options too
			args[i] = "-" + arg[1:]
		}
	}
	a := parseLeadingOptions(args, "-o -O --rcfile --init-file")
	switch {
	case a.hasOption("-n", "--version", "--help"): // runs nothing
	case a.hasOption("-c") && len(a.remaining) > 0:
		c.classifyScript(a.remaining[0], a.remaining[1:], in)
	case len(a.remaining) > 0 && strings.Contains(a.remaining[0], downloadPlaceholder):
		c.reportFinding(Download, name, "reads a download")
	case a.hasOption("-s") || readsStdin(a.remaining):
		if in.fromDownload {
			c.reportFinding(Download, "a download is piped to", name)
		}
		if in.fromCaller {
			c.reportFinding(Unreadable, name, "would read it from standard input; pass it with -c")
		}
		c.classifyScript(in.text, nil, input{})
	}
}

func (c *classifier) classifyInterpreter(name string, args []string, in input) {
	a := parseLeadingOptions(args, "-c -e -E -m -p -r --eval")
	code, inline := a.lookupOption("-c", "-e", "-E", "-m", "-p", "-r", "--eval")
	if !inline && len(a.remaining) > 0 {
		code = a.remaining[0]
	}
	if strings.Contains(code, downloadPlaceholder) || in.fromDownload && !inline && readsStdin(a.remaining) {
		c.reportFinding(Download, "a download is given to", name)
	}
}

func readsStdin(operands []string) bool {
	return len(operands) == 0 || operands[0] == "-" || operands[0] == "/dev/stdin"
}

// classifyWindowsShell reads the script of cmd or PowerShell as plain words between
// separators, since neither has a POSIX grammar.
func (c *classifier) classifyWindowsShell(args []string, in input) {
	start := slices.IndexFunc(args, func(arg string) bool { return containsAny([]string{arg}, "/c", "/k", "-c", "-command") })
	script := strings.Join(args[start+1:], " ")
	for part := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune(";&|(){}\"\n", r) }) {
		in = c.classifyCommand(strings.Fields(part), in)
	}
}
