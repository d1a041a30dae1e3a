package document

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"unicode/utf8"
)

func (p *parser) parseJSON(data []byte) ([]*Node, *Error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	r := jsonReader{parser: p, decoder: newJSONDecoder(data), cursor: cursor{data: data}}
	n, err := r.readValue(0)
	if err != nil {
		return nil, err
	}
	if rest := bytes.TrimLeft(data[r.decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
		character, _ := utf8.DecodeRune(rest)
		return nil, newError(r.cursor.advanceTo(len(data)-len(rest)), "invalid JSON: invalid character %q after top-level value", character)
	}
	return []*Node{n}, nil
}

// newJSONDecoder returns a decoder that leaves duplicate keys to the parser, which
// reports both positions, and decodes an unpaired surrogate escape as U+FFFD.
func newJSONDecoder(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// A jsonReader builds nodes from a decoder's tokens.
type jsonReader struct {
	parser  *parser
	decoder *jsontext.Decoder
	cursor  cursor
}

func (r *jsonReader) readValue(depth int) (*Node, *Error) {
	n, err := r.readToken()
	if err != nil {
		return nil, err
	}
	if err := r.parser.checkLimits(n.Position, depth, 0); err != nil {
		return nil, err
	}
	switch n.Type {
	case Object:
		err = r.readMembers(n, depth+1)
	case List:
		err = r.readItems(n, depth+1)
	}
	return n, err
}

func (r *jsonReader) readMembers(object *Node, depth int) *Error {
	for r.decoder.PeekKind() != '}' {
		key, err := r.readToken()
		if err != nil {
			return err
		}
		value, err := r.readValue(depth)
		if err != nil {
			return err
		}
		object.Members = append(object.Members, Member{key.Position, key.Text, value})
	}
	object.Members = r.parser.removeDuplicates(object.Members)
	return r.skipDelimiter()
}

func (r *jsonReader) readItems(list *Node, depth int) *Error {
	for r.decoder.PeekKind() != ']' {
		item, err := r.readValue(depth)
		if err != nil {
			return err
		}
		list.Items = append(list.Items, item)
	}
	return r.skipDelimiter()
}

// readToken returns the next scalar, or an empty object or list for an opening delimiter.
func (r *jsonReader) readToken() (*Node, *Error) {
	if kind := r.decoder.PeekKind(); kind == '{' || kind == '[' {
		if err := r.skipDelimiter(); err != nil {
			return nil, err
		}
		n := &Node{Position: r.locateToken(1), Type: Object}
		if kind == '[' {
			n.Type = List
		}
		return n, nil
	}
	raw, err := r.decoder.ReadValue()
	if err != nil {
		return nil, r.describeSyntaxError(err)
	}
	n := &Node{Position: r.locateToken(len(raw))}
	switch raw.Kind() {
	case '"':
		text, _ := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw) // It fails only to report a U+FFFD.
		n.Type, n.Text = String, string(text)
	case 't', 'f':
		n.Type, n.Text = Bool, string(raw)
	case '0':
		n.Type, n.Text = Number, string(raw)
	}
	return n, nil
}

func (r *jsonReader) skipDelimiter() *Error {
	if _, err := r.decoder.ReadToken(); err != nil {
		return r.describeSyntaxError(err)
	}
	return nil
}

// locateToken returns the position of the last token read, which is length bytes long.
func (r *jsonReader) locateToken(length int) Position {
	return r.cursor.advanceTo(int(r.decoder.InputOffset()) - length)
}

// describeSyntaxError converts the decoder's err to an error at the first invalid character.
func (r *jsonReader) describeSyntaxError(err error) *Error {
	data := r.cursor.data
	// Decoding the input as one value gives a message that names the expected token.
	if _, valueErr := newJSONDecoder(data).ReadValue(); valueErr != nil {
		err = valueErr
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return newError(r.cursor.advanceTo(len(data)-1), "invalid JSON: unexpected end of JSON input")
	}
	return newError(r.cursor.advanceTo(int(syntax.ByteOffset)), "invalid JSON: %v", syntax.Err)
}

// AppendJSON appends the node as compact JSON.
func (n *Node) AppendJSON(b []byte) []byte {
	switch n.Type {
	case Null:
		return append(b, "null"...)
	case String:
		return appendQuoted(b, n.Text)
	case List:
		b = append(b, '[')
		for i, item := range n.Items {
			if i > 0 {
				b = append(b, ',')
			}
			b = item.AppendJSON(b)
		}
		return append(b, ']')
	case Object:
		b = append(b, '{')
		for i, m := range n.Members {
			if i > 0 {
				b = append(b, ',')
			}
			b = m.Value.AppendJSON(append(appendQuoted(b, m.Key), ':'))
		}
		return append(b, '}')
	default:
		return append(b, n.Text...)
	}
}

func appendQuoted(b []byte, s string) []byte {
	b, _ = jsontext.AppendQuote(b, s) // It fails only to report a U+FFFD.
	return b
}
