package commandguard

import (
	"io"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Private-use characters that are placeholders for text that is known only at run time.
const (
	unknownPlaceholder  = "\uE000"
	downloadPlaceholder = "\uE001"
)

// variables holds what a script has assigned so far.
type variables map[string]expand.Variable

func (v variables) Get(name string) expand.Variable {
	if value, ok := v[name]; ok {
		return value
	}
	return newStringVariable(unknownPlaceholder)
}

func (v variables) Each(func(string, expand.Variable) bool) {}

func (v variables) Set(name string, value expand.Variable) error {
	v[name] = value
	return nil
}

func newStringVariable(s string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: s}
}

// A scriptWalker walks one shell script. It visits every branch, taken or not.
type scriptWalker struct {
	classifier *classifier
	vars       variables
}

// classifyScript classifies shell source. params are $0, $1 and so on.
func (c *classifier) classifyScript(source string, params []string, in input) input {
	if source == "" || c.finding != nil {
		return in
	}
	if len(source) > maxSourceSize || estimateNesting(source) > 10*maxDepth {
		c.reportFinding(Unreadable, "too long, or nested too deeply")
		return in
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		// A shell runs the lines before a syntax error, and may know syntax that the parser does not.
		c.reportFinding(Unreadable, err.Error())
		return in
	}
	if exceedsSyntaxDepth(file) {
		c.reportFinding(Unreadable, "nested too deeply")
		return in
	}
	all := expand.Variable{Set: true, Kind: expand.Indexed, List: params[min(1, len(params)):]}
	r := scriptWalker{c, variables{"IFS": newStringVariable(" \t\n"), "@": all, "*": all}}
	for i, param := range params {
		r.vars[strconv.Itoa(i)] = newStringVariable(param)
	}
	return r.walkNode(file, in)
}

// estimateNesting estimates how deep the parser would recurse.
func estimateNesting(source string) (deepest int) {
	depth := 0
	for _, r := range source {
		switch r {
		case '(', '{':
			depth++
			deepest = max(deepest, depth)
		case ')', '}':
			depth = max(0, depth-1)
		}
	}
	return deepest
}

func exceedsSyntaxDepth(file *syntax.File) (deep bool) {
	depth := 0
	syntax.Walk(file, func(n syntax.Node) bool {
		if n == nil {
			depth--
		} else if deep = deep || depth == maxSyntaxDepth; !deep {
			depth++
		}
		return !deep
	})
	return deep
}

// walkNode classifies the statements under node, and returns what they may print.
func (r scriptWalker) walkNode(node syntax.Node, in input) input {
	var out input
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			printed := r.classifyStatement(n, in)
			out.fromDownload, out.fromTreeWalk = out.fromDownload || printed.fromDownload, out.fromTreeWalk || printed.fromTreeWalk
			if printed.text != "" && len(out.text) <= maxExpandedSize {
				out.text += printed.text + "\n"
			}
			return false
		case *syntax.Assign:
			if n.Name != nil && n.Value != nil {
				r.vars[n.Name.Value] = newStringVariable(strings.Join(r.expandWords(n.Value), " "))
				return false
			}
		}
		return r.classifier.finding == nil
	})
	return out
}

func (r scriptWalker) classifyStatement(s *syntax.Stmt, in input) input {
	for _, redirect := range s.Redirs {
		in = r.applyRedirect(redirect, in)
	}
	switch cmd := s.Cmd.(type) {
	case nil:
		return in
	case *syntax.CallExpr:
		for _, assign := range cmd.Assigns {
			r.walkNode(assign, input{})
		}
		return r.classifier.classifyCommand(r.expandWords(cmd.Args...), in)
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			piped := r.classifyStatement(cmd.X, in)
			piped.fromCaller = false
			return r.classifyStatement(cmd.Y, piped)
		}
	}
	return r.walkNode(s.Cmd, in)
}

func (r scriptWalker) applyRedirect(redirect *syntax.Redirect, in input) input {
	target := strings.Join(r.expandWords(redirect.Word), " ")
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		if redirect.Hdoc == nil {
			return input{}
		}
		body, _ := expand.Document(r.newExpandConfig(redirect.Hdoc), redirect.Hdoc)
		return input{text: body, fromDownload: strings.Contains(body, downloadPlaceholder)}
	case syntax.WordHdoc:
		return input{text: target, fromDownload: strings.Contains(target, downloadPlaceholder)}
	case syntax.RdrIn:
		return input{fromDownload: strings.Contains(target, downloadPlaceholder)}
	default:
		if isDiskDevice(target) {
			r.classifier.reportFinding(Disk, redirect.Op.String(), target)
		}
		return in
	}
}

// expandWords expands words as the shell would, without globbing or running anything.
func (r scriptWalker) expandWords(words ...*syntax.Word) []string {
	var fields []string
	size := 0
	for _, word := range words {
		for field, err := range expand.FieldsSeq(r.newExpandConfig(word), word) {
			if err != nil {
				fields = append(fields, unknownPlaceholder)
				break
			}
			if size += len(field); size > maxExpandedSize || len(fields) > maxWords {
				r.classifier.reportFinding(Unreadable, "expands to too much text")
			}
			if r.classifier.finding != nil {
				return nil
			}
			fields = append(fields, field)
		}
	}
	return fields
}

// newExpandConfig classifies every substitution in word, even one that expansion would
// skip, and returns an expansion that puts a placeholder for each.
func (r scriptWalker) newExpandConfig(word *syntax.Word) *expand.Config {
	output := map[syntax.Node]string{}
	syntax.Walk(word, func(n syntax.Node) bool {
		switch n.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			output[n] = unknownPlaceholder
			if r.walkNode(n, input{}).fromDownload {
				output[n] = downloadPlaceholder
			}
			return false
		}
		return true
	})
	return &expand.Config{
		Env: r.vars,
		CmdSubst: func(w io.Writer, n *syntax.CmdSubst) error {
			_, err := io.WriteString(w, output[n])
			return err
		},
		ProcSubst: func(n *syntax.ProcSubst) (string, error) { return output[n], nil },
	}
}
