package schema

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"strings"

	"github.com/warrantproof/warrant/schema/internal/document"
)

// An Artifact is one item of a specification, of any kind.
type Artifact struct {
	Kind string `json:"kind"`
	Slug string `json:"slug"`
	// Data is the whole artifact as JSON.
	Data       jsontext.Value `json:"data"`
	References []Reference    `json:"references,omitempty"`
	// Invalid is set if the artifact does not conform to its kind. Data then omits the
	// invalid values. The artifact stays in the graph, so that one error does not also
	// break every reference to it.
	Invalid bool `json:"invalid,omitzero"`
	Source  `json:"$source"`
}

// A Reference is a value, marked with @ref, that names another artifact.
type Reference struct {
	// Path is the value's path, as for [Source.At]: "steps.0.page".
	Path string `json:"path"`
	To   string `json:"to"`
	// Kinds are the kinds that the other artifact may have.
	Kinds []string `json:"kinds"`
}

// A Source holds the positions of an artifact and of its values.
type Source struct {
	Position
	// Both embedded types have a String method, so neither is promoted. Otherwise
	// fmt would print only the position of every struct that embeds a Source.
	ValuePositions `json:"places,omitempty"`
}

// ValuePositions is the encoded table of positions that [Source.At] reads.
type ValuePositions string

// String returns the table as a sequence of " path=line:column".
func (v ValuePositions) String() string { return string(v) }

// At returns the position of the value at path, whose keys and indexes are joined by
// dots: "route", "steps.0.page". If there is no such value, it returns the position of
// the nearest ancestor.
func (s Source) At(path string) Position {
	for path != "" {
		if _, rest, ok := strings.Cut(string(s.ValuePositions), " "+path+"="); ok {
			position, _, _ := strings.Cut(rest, " ")
			line, column, _ := strings.Cut(position, ":")
			s.Line, _ = strconv.Atoi(line)
			s.Column, _ = strconv.Atoi(column)
			break
		}
		path = path[:max(strings.LastIndexByte(path, '.'), 0)]
	}
	return s.Position
}

// appendValuePositions appends " path=line:column" to b for each value in n. One string is
// much cheaper to store and decode than a map.
func appendValuePositions(b []byte, n *document.Node, path string) []byte {
	if path != "" && path != "kind" {
		b = append(append(append(b, ' '), path...), '=')
		b = strconv.AppendInt(append(strconv.AppendInt(b, int64(n.Line), 10), ':'), int64(n.Column), 10)
	}
	for _, m := range n.Members {
		// A long key would be repeated for every value under it.
		if len(m.Key) <= 64 {
			b = appendValuePositions(b, m.Value, joinPath(path, m.Key))
		}
	}
	for i, item := range n.Items {
		b = appendValuePositions(b, item, joinPath(path, strconv.Itoa(i)))
	}
	return b
}

// As decodes a into T. It is an error if their kinds differ.
func As[T Typed](a Artifact) (T, error) {
	var value T
	if a.Kind != value.Kind() {
		return value, fmt.Errorf("%s: %q is of kind %s, not %s", a.Position, a.Slug, a.Kind, value.Kind())
	}
	// T may be a user's struct that relies on case-insensitive names or on time.Duration.
	if err := json.Unmarshal(a.Data, &value, jsonv1.DefaultOptionsV1()); err != nil {
		return value, fmt.Errorf("%s: %w", a.Position, err)
	}
	any(&value).(interface{ setSource(Source) }).setSource(a.Source)
	return value, nil
}

func (h *Header) setSource(s Source) { h.Source = s }

// Select decodes the artifacts of T's kind. It omits invalid artifacts and duplicate
// slugs, both of which fail the specification's own claims.
func Select[T Typed](artifacts []Artifact) ([]T, error) {
	var zero T
	var values []T
	seen := map[string]bool{}
	for _, a := range artifacts {
		if a.Kind != zero.Kind() || a.Invalid || seen[a.Slug] {
			continue
		}
		seen[a.Slug] = true
		value, err := As[T](a)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
