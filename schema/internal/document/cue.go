package document

import (
	"cmp"
	"fmt"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	cueparser "cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
)

// ErrNeedsEvaluation is the only error that [Parse] returns for valid CUE that is more
// than literals. [EvaluateCUE] reads such a file.
var ErrNeedsEvaluation = newError(Position{1, 1}, "the file needs the CUE evaluator")

func (p *parser) parseCUE(name string, data []byte) ([]*Node, *Error) {
	file, err := ParseCUE(name, data)
	if err != nil {
		return nil, err
	}
	p.checkCUEDuplicates(file)
	if len(p.errors) > 0 {
		// CUE would merge the two values, or report the same error as a conflict.
		return nil, nil
	}
	r := literalReader{parser: p, members: map[memberKey]*Node{}}
	if n := r.readFile(file); n != nil {
		return omitEmpty(n), nil
	}
	return nil, cmp.Or(r.err, ErrNeedsEvaluation)
}

// EvaluateCUE returns the document in data, if it has one. Its time and memory are
// unbounded, and it cannot be interrupted: call it only in a child process.
func EvaluateCUE(name string, data []byte) ([]*Node, *Error) {
	text, err := DecodeText(data)
	if err != nil {
		return nil, err
	}
	file, err := ParseCUE(name, text)
	if err != nil {
		return nil, err
	}
	n, err := newParser(text).convertCUEValue(name, cuecontext.New().BuildFile(file), Position{1, 1}, 0)
	if err != nil {
		return nil, err
	}
	return omitEmpty(n), nil
}

// omitEmpty returns no document for a CUE file without regular fields.
func omitEmpty(n *Node) []*Node {
	if n.Type == Object && len(n.Members) == 0 {
		return nil
	}
	return []*Node{n}
}

// ParseCUE returns the syntax of text.
func ParseCUE(name string, text []byte) (*ast.File, *Error) {
	if err := checkTokenCount(text, strings.Split("[{(:.|&+-*/<>=", "")); err != nil {
		return nil, err
	}
	file, err := cueparser.ParseFile(name, text, cueparser.ParseComments)
	if err != nil {
		return nil, ConvertCUEError(name, err, Position{1, 1})
	}
	return file, nil
}

func convertPosition(pos token.Pos) Position {
	return Position{max(pos.Line(), 1), max(pos.Column(), 1)}
}

// ConvertCUEError converts the first of CUE's errors, using its position in the named file if
// it has one, and otherwise fallback.
func ConvertCUEError(name string, err error, fallback Position) *Error {
	first := cueerrors.Errors(err)[0]
	for _, pos := range cueerrors.Positions(first) {
		if pos.Filename() == name {
			fallback = convertPosition(pos)
			break
		}
	}
	format, args := first.Msg()
	message := fmt.Sprintf(format, args...)
	if format == "" {
		message = first.Error()
	} else if path := first.Path(); len(path) > 0 {
		message = strings.Join(path, ".") + ": " + message
	}
	return newError(fallback, "invalid CUE: %s", message)
}

// checkCUEDuplicates reports duplicate keys. The short form, as in `go: race: true` and `go:
// short: true`, may reopen one object.
func (p *parser) checkCUEDuplicates(file *ast.File) {
	p.checkCUEScope(file.Decls, "", 0, map[string]Position{})
	ast.Walk(file, func(n ast.Node) bool {
		if s, ok := n.(*ast.StructLit); ok && s.Lbrace.IsValid() {
			p.checkCUEScope(s.Elts, "", 0, map[string]Position{})
		}
		return true
	}, nil)
}

func (p *parser) checkCUEScope(decls []ast.Decl, prefix string, depth int, seen map[string]Position) {
	if depth > MaxDepth {
		return // Each level copies prefix, and conversion rejects this depth.
	}
	for _, decl := range decls {
		field, ok := decl.(*ast.Field)
		if !ok || field.Constraint != token.ILLEGAL {
			continue
		}
		key, _, err := ast.LabelName(field.Label)
		if err != nil {
			continue
		}
		path, at := prefix+"\x00"+key, convertPosition(field.Pos())
		if s, ok := field.Value.(*ast.StructLit); ok && !s.Lbrace.IsValid() {
			p.checkCUEScope(s.Elts, path, depth+1, seen)
		} else if first, ok := seen[path]; ok {
			p.reportDuplicate(key, first, at)
		} else {
			seen[path] = at
		}
	}
}

func (p *parser) convertCUEValue(name string, v cue.Value, at Position, depth int) (*Node, *Error) {
	if pos := v.Pos(); pos.Filename() == name && pos.Line() > 0 {
		at = convertPosition(pos)
	}
	v, _ = v.Default()
	n := &Node{Position: at}
	err := p.checkLimits(at, depth, 0)
	if err != nil {
		return nil, err
	}
	switch v.Kind() {
	case cue.NullKind:
	case cue.StructKind:
		n.Type = Object
		fields, cause := v.Fields()
		if cause != nil {
			return nil, ConvertCUEError(name, cause, at)
		}
		for fields.Next() {
			value, err := p.convertCUEValue(name, fields.Value(), at, depth+1)
			if err != nil {
				return nil, err
			}
			n.Members = append(n.Members, Member{value.Position, fields.Selector().Unquoted(), value})
		}
	case cue.ListKind:
		n.Type = List
		items, cause := v.List()
		if cause != nil {
			return nil, ConvertCUEError(name, cause, at)
		}
		for items.Next() {
			item, err := p.convertCUEValue(name, items.Value(), at, depth+1)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, item)
		}
	default:
		if cause := convertCUEScalar(n, v); cause != nil {
			return nil, ConvertCUEError(name, cause, at)
		}
	}
	return n, p.consumeBytes(at, len(n.Text))
}

func convertCUEScalar(n *Node, v cue.Value) (err error) {
	if err := v.Validate(cue.Concrete(true)); err != nil {
		return err
	}
	switch v.Kind() {
	case cue.BoolKind:
		n.Type = Bool
	case cue.IntKind, cue.FloatKind:
		n.Type = Number
	default:
		n.Type = String
		n.Text, err = v.String()
		return err
	}
	text, err := v.MarshalJSON()
	n.Text = string(text)
	return err
}
