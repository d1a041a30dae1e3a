package commandguard

import (
	"slices"
	"strings"
)

// arguments is a command line split the way getopt would.
type arguments struct {
	options  []option
	operands []string
	// remaining is the first operand and all that follows it, options or not.
	remaining []string
	// hasTerminator is whether "--" appeared.
	hasTerminator bool
}

type option struct{ name, value string }

// parseArguments splits args. valueOptions lists the options that take a value, as in "-n --max-args".
func parseArguments(args []string, valueOptions string) arguments {
	var a arguments
	takesValue := strings.Fields(valueOptions)
	for i := 0; i < len(args); i++ {
		arg := args[i]
		next := func() string {
			if i++; i < len(args) {
				return args[i]
			}
			return ""
		}
		switch {
		case a.hasTerminator || arg == "-" || !strings.HasPrefix(arg, "-"):
			if a.remaining == nil {
				a.remaining = args[i:]
			}
			a.operands = append(a.operands, arg)
		case arg == "--":
			a.hasTerminator = true
		case strings.HasPrefix(arg, "--"):
			name, value, inline := strings.Cut(arg, "=")
			if !inline && slices.Contains(takesValue, name) {
				value = next()
			}
			a.options = append(a.options, option{name, value})
		default:
			for j := 1; j < len(arg); j++ {
				o := option{name: "-" + arg[j:j+1]}
				if slices.Contains(takesValue, o.name) {
					if o.value = arg[j+1:]; o.value == "" {
						o.value = next()
					}
					j = len(arg)
				}
				a.options = append(a.options, o)
			}
		}
	}
	return a
}

// parseLeadingOptions splits args for a program whose own options end at its first operand.
func parseLeadingOptions(args []string, valueOptions string) arguments {
	after := parseArguments(args, valueOptions).remaining
	a := parseArguments(args[:len(args)-len(after)], valueOptions)
	a.remaining = after
	return a
}

// lookupOption finds the first of the named options. Long ones may be abbreviated.
func (a arguments) lookupOption(names ...string) (string, bool) {
	for _, o := range a.options {
		for _, name := range names {
			if o.name == name || len(o.name) > 2 && strings.HasPrefix(name, o.name) {
				return o.value, true
			}
		}
	}
	return "", false
}

func (a arguments) hasOption(names ...string) bool {
	_, ok := a.lookupOption(names...)
	return ok
}

func (a arguments) firstOperand() string {
	if len(a.operands) == 0 {
		return ""
	}
	return a.operands[0]
}

// containsAny reports whether any word is one of the names, whatever its case.
func containsAny(words []string, names ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(names, strings.ToLower(w)) })
}

func hasAnyPrefix(word string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(word, p) })
}
