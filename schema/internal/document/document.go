// Package document parses JSON, JSONC, YAML and CUE into one tree type that records
// the position of each value.
package document

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/jsonc"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on one file.
const (
	MaxBytes = 16 << 20
	MaxDepth = 64
	// maxValues bounds values, written or computed, each of which costs a parser hundreds of bytes.
	maxValues = 500_000
	// maxItems bounds lines and commas, which rejects most oversized files before parsing.
	maxItems = 250_000
	// maxAliasExpansion is the number of bytes that aliases and references may add to a file,
	// beyond four times its size.
	maxAliasExpansion = 1 << 20
)

// A Type is one of JSON's types.
type Type uint8

// The types of a Node.
const (
	Null Type = iota
	Bool
	Number
	String
	List
	Object
)

// A Position is a line and a column, both 1-based. Zero means unknown.
type Position struct{ Line, Column int }

// A Node is a value in a file.
type Node struct {
	Position
	Type Type
	// Text is a string's value, or the JSON encoding of a number or a boolean.
	Text    string
	Items   []*Node
	Members []Member
}

// A Member is a key and a value of an object, with the key's position.
type Member struct {
	Position
	Key   string
	Value *Node
}

// Get returns the value under key, or nil.
func (n *Node) Get(key string) *Node {
	for _, m := range n.Members {
		if m.Key == key {
			return m.Value
		}
	}
	return nil
}

// An Error describes invalid input at a position in a file.
type Error struct {
	Position
	Message string
	// Remedy is the suffix of Message that says how to fix the input, if it has one.
	Remedy string
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message) }

func newError(at Position, format string, args ...any) *Error {
	return &Error{Position: at, Message: fmt.Sprintf(format, args...)}
}

// WithRemedy appends remedy to e's message, unless it is empty, and returns e.
func (e *Error) WithRemedy(remedy string) *Error {
	if remedy != "" {
		e.Message, e.Remedy = e.Message+"; "+remedy, remedy
	}
	return e
}

// Supported reports whether Parse reads files with this name's extension.
func Supported(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".json", ".jsonc", ".yaml", ".yml", ".cue":
		return true
	}
	return false
}

// DecodeText returns data as UTF-8 without a byte-order mark and with \n line endings.
func DecodeText(data []byte) ([]byte, *Error) {
	if len(data) > MaxBytes {
		return nil, newError(Position{1, 1}, "the file is larger than %d MiB", MaxBytes>>20).WithRemedy("split it")
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, newError(Position{1, 1}, "%v", err)
	}
	// A CUE or Datalog comment does not end at a carriage return, and would hide the following lines.
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if bytes.Count(data, []byte("\n"))+bytes.Count(data, []byte(",")) > maxItems {
		return nil, newError(Position{1, 1}, "the file has more than %d lines and commas", maxItems).WithRemedy("split it")
	}
	if !utf8.Valid(data) {
		at := (&cursor{data: data}).advanceTo(bytes.IndexRune(data, utf8.RuneError))
		return nil, newError(at, "the file is not UTF-8").WithRemedy("save it as UTF-8")
	}
	return data, nil
}

// Parse returns the documents in data, in the format given by name's extension. An
// empty file has none. A duplicate key is an error, but the documents are still
// returned, with the key's first value, so that callers can report their other errors.
func Parse(name string, data []byte) ([]*Node, []*Error) {
	data, err := DecodeText(data)
	if err != nil {
		return nil, []*Error{err}
	}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("```")) {
		return nil, []*Error{newError(Position{1, 1}, "the file starts with a Markdown code fence").WithRemedy("remove the ``` lines")}
	}
	p := newParser(data)
	var documents []*Node
	switch ext := strings.ToLower(path.Ext(name)); ext {
	case ".json":
		documents, err = p.parseJSON(data)
		if err != nil && !jsontext.Value(data).IsValid() && jsontext.Value(jsonc.ToJSON(data)).IsValid() {
			err = err.WithRemedy("remove comments and trailing commas, or change the extension to .jsonc")
		}
	case ".jsonc":
		documents, err = p.parseJSON(jsonc.ToJSON(data))
	case ".yaml", ".yml":
		documents, err = p.parseYAML(data)
	case ".cue":
		documents, err = p.parseCUE(name, data)
	default:
		err = newError(Position{1, 1}, "cannot read %q files", ext).WithRemedy("use .cue, .json, .jsonc, .yaml or .yml")
	}
	if err != nil {
		p.errors = append(p.errors, err)
	}
	return documents, p.errors
}

type parser struct {
	remainingBytes int
	valueCount     int
	errors         []*Error
}

func newParser(text []byte) *parser {
	return &parser{remainingBytes: 4*len(text) + maxAliasExpansion}
}

// checkLimits checks one value against the depth, count and size limits.
func (p *parser) checkLimits(at Position, depth, size int) *Error {
	if depth > MaxDepth {
		return newDepthError(at)
	}
	if p.valueCount++; p.valueCount > maxValues {
		return newError(at, "the file has more than %d values", maxValues).WithRemedy("split it")
	}
	return p.consumeBytes(at, size)
}

// consumeBytes subtracts size from the bytes that the expanded file may still use.
func (p *parser) consumeBytes(at Position, size int) *Error {
	if p.remainingBytes -= size + 4; p.remainingBytes < 0 {
		return newError(at, "aliases or references expand this file too much").WithRemedy("write the values out")
	}
	return nil
}

// checkTokenCount bounds the occurrences of tokens in data. It runs before a parser that
// allocates a value for each token before any value can be counted.
func checkTokenCount(data []byte, tokens []string) *Error {
	count := 0
	for _, token := range tokens {
		count += bytes.Count(data, []byte(token))
	}
	if count > maxItems {
		return newError(Position{1, 1}, "the file has more than %d brackets and operators", maxItems).WithRemedy("split it")
	}
	return nil
}

func newDepthError(at Position) *Error {
	return newError(at, "values are nested more than %d deep", MaxDepth)
}

func (p *parser) reportDuplicate(key string, first, duplicate Position) {
	p.errors = append(p.errors, newError(duplicate, "duplicate key %q; it is also on line %d", key, first.Line))
}

// removeDuplicates removes and reports each member whose key occurred earlier.
func (p *parser) removeDuplicates(members []Member) []Member {
	seen := make(map[string]Position, len(members))
	kept := members[:0]
	for _, m := range members {
		if first, ok := seen[m.Key]; ok {
			p.reportDuplicate(m.Key, first, m.Position)
			continue
		}
		seen[m.Key] = m.Position
		kept = append(kept, m)
	}
	return kept
}

// A cursor converts increasing byte offsets to positions, in one pass over data.
type cursor struct {
	data                 []byte
	offset, line, column int
}

func (c *cursor) advanceTo(offset int) Position {
	for ; c.offset < min(offset, len(c.data)); c.offset++ {
		if b := c.data[c.offset]; b == '\n' {
			c.line, c.column = c.line+1, 0
		} else if utf8.RuneStart(b) {
			c.column++
		}
	}
	return Position{c.line + 1, c.column + 1}
}
