package document

import (
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"
	"golang.org/x/text/unicode/norm"
)

// A literalReader converts CUE that is only data without evaluating it, in linear time.
// Each method returns nil, or false, for syntax that needs the evaluator.
type literalReader struct {
	parser *parser
	// members indexes the values of each object, which the short form `a: b: 1` may reopen.
	members map[memberKey]*Node
	numbers *cue.Context
	err     *Error
}

type memberKey struct {
	object *Node
	key    string
}

func (r *literalReader) readFile(file *ast.File) *Node {
	var decls []ast.Decl
	for _, decl := range file.Decls {
		switch decl.(type) {
		case *ast.Package, *ast.CommentGroup:
		default:
			decls = append(decls, decl)
		}
	}
	at := Position{1, 1}
	if len(decls) > 0 {
		at = convertPosition(decls[0].Pos())
		if embedded, ok := decls[0].(*ast.EmbedDecl); ok && len(decls) == 1 {
			return r.readValue(embedded.Expr, at, 0)
		}
	}
	return r.readValue(&ast.StructLit{Elts: decls}, at, 0)
}

func (r *literalReader) readValue(x ast.Expr, at Position, depth int) *Node {
	if r.err = r.parser.checkLimits(at, depth, 0); r.err != nil {
		return nil
	}
	n := &Node{Position: at}
	switch x := x.(type) {
	case *ast.StructLit:
		if n.Type = Object; r.readMembers(n, x, depth+1) {
			return n
		}
	case *ast.ListLit:
		n.Type = List
		for _, element := range x.Elts {
			item := r.readValue(element, convertPosition(element.Pos()), depth+1)
			if item == nil {
				return nil
			}
			n.Items = append(n.Items, item)
		}
		return n
	case *ast.BasicLit:
		if r.readScalar(n, x) {
			return n
		}
	case *ast.UnaryExpr:
		if operand, ok := x.X.(*ast.BasicLit); ok && x.Op == token.SUB && r.readNumber(n, x, operand) {
			return n
		}
	}
	return nil
}

func (r *literalReader) readMembers(object *Node, x *ast.StructLit, depth int) bool {
	for _, decl := range x.Elts {
		field, ok := decl.(*ast.Field)
		if !ok || field.Constraint != token.ILLEGAL || field.Alias != nil || len(field.Attrs) > 0 {
			return false
		}
		key, ok := readLabel(field.Label)
		if !ok {
			return false
		}
		if existing := r.members[memberKey{object, key}]; existing != nil {
			reopened, ok := field.Value.(*ast.StructLit)
			if !ok || existing.Type != Object || !r.readMembers(existing, reopened, depth+1) {
				return false
			}
			continue
		}
		value := r.readValue(field.Value, convertPosition(field.Pos()), depth)
		if value == nil {
			return false
		}
		r.members[memberKey{object, key}] = value
		object.Members = append(object.Members, Member{value.Position, key, value})
	}
	return true
}

// readLabel returns the key of a regular field: neither hidden, a definition nor computed.
func readLabel(label ast.Label) (key string, ok bool) {
	switch label := label.(type) {
	case *ast.Ident:
		return label.Name, !strings.HasPrefix(label.Name, "_") && !strings.HasPrefix(label.Name, "#")
	case *ast.BasicLit:
		key, ok = unquoteString(label)
		return norm.NFC.String(key), ok
	}
	return "", false
}

// unquoteString rejects bytes, which are written in single quotes.
func unquoteString(x *ast.BasicLit) (string, bool) {
	text, err := literal.Unquote(x.Value)
	return text, err == nil && strings.HasPrefix(strings.TrimLeft(x.Value, "#"), `"`)
}

func (r *literalReader) readScalar(n *Node, x *ast.BasicLit) (ok bool) {
	switch x.Kind {
	case token.NULL:
		return true
	case token.TRUE, token.FALSE:
		n.Type, n.Text = Bool, x.Value
		return true
	case token.STRING:
		n.Type = String
		n.Text, ok = unquoteString(x)
		return ok
	}
	return r.readNumber(n, x, x)
}

// maxNumberBytes bounds a literal, since converting one takes quadratic time.
const maxNumberBytes = 100

// readNumber reads x, which is digits or its negation.
func (r *literalReader) readNumber(n *Node, x ast.Expr, digits *ast.BasicLit) bool {
	if digits.Kind != token.INT && digits.Kind != token.FLOAT || len(digits.Value) > maxNumberBytes {
		return false
	}
	if x == digits && strings.Trim(digits.Value, "0123456789") == "" {
		n.Type, n.Text = Number, digits.Value
		return true
	}
	if r.numbers == nil {
		r.numbers = cuecontext.New()
	}
	return convertCUEScalar(n, r.numbers.BuildExpr(x)) == nil
}
