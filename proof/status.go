package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Status says whether a claim holds.
type Status uint8

// The statuses. Open, the zero value, stands for everything unknown.
const (
	Open Status = iota
	Holds
	Fails
)

var statusNames = []string{"open", "holds", "fails"}

// String returns "open", "holds" or "fails".
func (s Status) String() string { return statusNames[s] }

// Mark returns "?", "✓" or "✗".
func (s Status) Mark() string { return [...]string{"?", "✓", "✗"}[s] }

// MarshalText implements [encoding.TextMarshaler].
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Status) UnmarshalText(text []byte) error { return parseName(s, statusNames, text) }

// An Outcome is what a source saw of one subject.
type Outcome uint8

// The outcomes. The zero value is none of them: see [Pass.Report].
const (
	OK      Outcome = iota + 1 // the subject is as it should be
	Failed                     // it is not
	Skipped                    // no evidence either way
)

var outcomeNames = []string{"ok", "failed", "skipped"}

// String returns "ok", "failed" or "skipped".
func (o Outcome) String() string { return outcomeNames[cmp.Or(o, Skipped)-1] }

// MarshalText implements [encoding.TextMarshaler].
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (o *Outcome) UnmarshalText(text []byte) error {
	if err := parseName(o, outcomeNames, text); err != nil {
		return err
	}
	*o++
	return nil
}

func parseName[T ~uint8](v *T, names []string, text []byte) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(names, ", "))
	}
	*v = T(i)
	return nil
}

// Tags is a set of kinds of reasoning. Combine them with |.
type Tags uint8

// The tags.
const (
	Static      Tags = 1 << iota // S: derived without running the code
	Runtime                      // R: seen by running the code
	Qualitative                  // Q: an opinion
)

var tagNames = []string{"S", "R", "Q"}

// String returns the tags as in "S,R".
func (t Tags) String() string {
	var names []string
	for i, name := range tagNames {
		if t&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// MarshalText implements [encoding.TextMarshaler].
func (t Tags) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a list such as "S,R".
func (t *Tags) UnmarshalText(text []byte) error {
	*t = 0
	for name := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == ',' || r == ' ' }) {
		var bit uint8
		if err := parseName(&bit, tagNames, []byte(name)); err != nil {
			return err
		}
		*t |= 1 << bit
	}
	return nil
}

// A Kind names a sort of evidence.
type Kind string

// The built-in kinds. [CustomKind] makes others.
const (
	Schema   Kind = "schema"
	Prolog   Kind = "prolog"
	Codespec Kind = "codespec"
	Tooling  Kind = "tooling"
	UnitTest Kind = "unit_test"
	PropTest Kind = "proptest"
	LLM      Kind = "llm"
)

// CustomKind returns a kind that states its one tag, spelled as in "benchmark:R".
func CustomKind(name string, tag Tags) Kind { return Kind(name + ":" + tag.String()) }

// Name returns the kind without the tag that a custom one states.
func (k Kind) Name() string {
	name, _, _ := strings.Cut(string(k), ":")
	return name
}

// Tag returns the kind's one tag, or zero if k is not a valid kind.
func (k Kind) Tag() Tags {
	switch k {
	case Schema, Prolog, Codespec, Tooling:
		return Static
	case UnitTest, PropTest:
		return Runtime
	case LLM:
		return Qualitative
	}
	name, tag, stated := strings.Cut(string(k), ":")
	// A built-in kind cannot be given another tag.
	if i := slices.Index(tagNames, tag); stated && i >= 0 && name != "" && Kind(name).Tag() == 0 {
		return 1 << i
	}
	return 0
}
