package review

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/warrantproof/warrant/internal/redact"
)

// A verdict is the part of a reply that the memo stores.
type verdict struct {
	Holds     bool
	Rationale string
	Model     string `json:",omitempty"`
	// RequestID is nil if the reply has no such field.
	RequestID *string `json:",omitempty"`
}

// parseVerdict accepts one JSON object, bare or in a code fence. It does not
// search prose for one, since the model may be quoting the reviewed text.
func parseVerdict(reply string) (verdict, error) {
	reply = strings.TrimSpace(reply)
	if strings.HasPrefix(reply, "<think>") { // Without a schema, some servers leave the reasoning in the reply.
		_, reply, _ = strings.Cut(reply, "</think>")
		reply = strings.TrimSpace(reply)
	}
	if reply == "" {
		return verdict{}, errors.New("the model's reply is empty")
	}
	if body, ok := strings.CutPrefix(reply, "```"); ok && strings.HasSuffix(body, "```") {
		reply = strings.TrimPrefix(strings.TrimSuffix(body, "```"), "json")
	}
	fields, ok := parseStringMembers(reply)
	word := strings.ToLower(fields["verdict"])
	switch {
	case !ok:
		return verdict{}, errors.New("the model's reply is not one JSON object with each field once")
	case word != "holds" && word != "fails":
		return verdict{}, errors.New(`the model's verdict is neither "holds" nor "fails"`)
	case sanitizeLine(fields["rationale"], 1) == "":
		return verdict{}, errors.New("the model gave no rationale")
	}
	v := verdict{Holds: word == "holds", Rationale: fields["rationale"]}
	if id, ok := fields["request_id"]; ok {
		v.RequestID = &id
	}
	return v, nil
}

// parseStringMembers returns an object's string members by lower-case name. It fails on names
// that differ only in case, so that a second verdict cannot replace the first.
func parseStringMembers(object string) (map[string]string, bool) {
	decoder := jsontext.NewDecoder(strings.NewReader(object), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if start, _ := decoder.ReadToken(); start.Kind() != '{' {
		return nil, false
	}
	fields := map[string]string{}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, false
		}
		name := strings.ToLower(token.String())
		value, err := decoder.ReadValue()
		if _, duplicate := fields[name]; duplicate || err != nil {
			return nil, false
		}
		text, _ := jsontext.AppendUnquote(nil, value) // A value that is not a string gives no text.
		fields[name] = string(text)
	}
	if _, err := decoder.ReadToken(); err != nil {
		return nil, false
	}
	_, err := decoder.ReadToken()
	return fields, errors.Is(err, io.EOF)
}

// sanitizeLine converts untrusted text to one line of at most limit characters, without
// control and bidirectional characters, which could drive a terminal or disguise the
// text.
func sanitizeLine(text string, limit int) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
	line := strings.Join(words, " ")
	if start := fmt.Sprintf("%.*s", limit, line); len(start) < len(line) {
		return redact.Start(line, len(start)) + "…"
	}
	return line
}
