package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"

	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/schema/internal/document"
)

// A checker compares the documents of one file with their definitions.
type checker struct {
	file string
	// keyTerm is the term for a key in messages: "field" or "setting".
	keyTerm  string
	problems Problems
}

func (c *checker) reportProblem(at document.Position, format string, args ...any) {
	c.reportWithRemedy(at, fmt.Sprintf(format, args...), "")
}

func (c *checker) reportWithRemedy(at document.Position, cause, remedy string) {
	c.problems = append(c.problems, newProblem(newPosition(c.file, at), cause, remedy))
}

func (c *checker) reportMissing(at document.Position, path string) {
	c.reportWithRemedy(at, fmt.Sprintf("the %s %q is missing", c.keyTerm, path), "add it")
}

func joinPath(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func cueKindOf(n *document.Node) cue.Kind {
	if n.Type == document.Number && strings.ContainsAny(n.Text, ".eE") {
		return cue.FloatKind
	}
	return [...]cue.Kind{cue.NullKind, cue.BoolKind, cue.IntKind, cue.StringKind, cue.ListKind, cue.StructKind}[n.Type]
}

func describeTypes(types cue.Kind) string {
	var words []string
	for _, t := range []struct {
		kind cue.Kind
		word string
	}{
		{cue.StringKind, "a string"}, {cue.NumberKind, "a number"}, {cue.IntKind, "an integer"},
		{cue.FloatKind, "a decimal number"}, {cue.BoolKind, "true or false"}, {cue.ListKind, "a list"},
		{cue.StructKind, "an object"}, {cue.NullKind, "null"},
	} {
		if types&t.kind == t.kind {
			words, types = append(words, t.word), types&^t.kind
		}
	}
	return strings.Join(words, " or ")
}

// quoteExcerpt quotes the first 60 characters of text, to keep messages short.
func quoteExcerpt(text string) string {
	if short := fmt.Sprintf("%.60s", text); short != text {
		text = short + "…"
	}
	return strconv.Quote(text)
}

// checkShape checks n against s and reports whether n itself is valid. It removes invalid
// members, and optional members that are null.
func (c *checker) checkShape(n *document.Node, s *shape, path string) bool {
	actual := cueKindOf(n)
	if s.types&actual == 0 {
		remedy := ""
		if s.types&cue.StringKind != 0 && (n.Type == document.Number || n.Type == document.Bool) {
			remedy = "put it in quotes"
		} else if s.types == cue.ListKind && n.Type == document.String {
			remedy = "put it in [ ]"
		} else if s.types&cue.NumberKind != 0 && n.Text != "" && strings.Trim(n.Text, "0123456789") == "" && n.Type == document.String {
			remedy = "remove the quotes"
		}
		c.reportWithRemedy(n.Position, fmt.Sprintf("%s must be %s, but is %s", path, describeTypes(s.types), describeTypes(actual)), remedy)
		return false
	}
	s = s.selectAlternative(actual)
	problemCount := len(c.problems)
	switch n.Type {
	case document.Object:
		c.checkObject(n, s, path)
		return true
	case document.List:
		c.checkList(n, s, path)
		return true
	case document.String:
		c.checkString(n, s, path)
	case document.Number:
		c.checkNumber(n, s, path)
	}
	return len(c.problems) == problemCount
}

func (c *checker) checkList(n *document.Node, s *shape, path string) {
	if s.first != nil && len(n.Items) == 0 {
		c.reportProblem(n.Position, "%s must not be empty", path)
	}
	for i := 0; s.rest != nil && i < len(n.Items); i++ {
		item := s.rest
		if i == 0 && s.first != nil {
			item = s.first
		}
		if !c.checkShape(n.Items[i], item, joinPath(path, strconv.Itoa(i))) {
			n.Items[i] = &document.Node{} // A null keeps the other items' indexes.
		}
	}
}

func (c *checker) checkObject(n *document.Node, s *shape, path string) {
	// given holds the fields that are present, valid or not.
	present := make([]string, 0, 8)
	n.Members = slices.DeleteFunc(n.Members, func(m document.Member) bool {
		switch f := s.findField(m.Key); {
		case f != nil:
			present = append(present, m.Key)
			blank := m.Value.Type == document.Null && !f.required && f.types&cue.NullKind == 0
			return blank || !c.checkShape(m.Value, f.shape, joinPath(path, m.Key))
		case s.rest != nil:
			return !c.checkShape(m.Value, s.rest, joinPath(path, m.Key))
		case s.closed:
			if closest := suggest.Closest(m.Key, s.fieldNames()); closest != "" {
				present = append(present, closest)
			}
			cause, remedy := explainUnknownName("unknown "+c.keyTerm+" "+quoteExcerpt(joinPath(path, m.Key)), m.Key, s.fieldNames())
			c.reportWithRemedy(m.Position, cause, remedy)
		}
		return s.closed
	})
	for _, f := range s.fields {
		if f.required && !slices.Contains(present, f.name) {
			c.reportMissing(n.Position, joinPath(path, f.name))
		}
	}
}

func (c *checker) checkString(n *document.Node, s *shape, path string) {
	if s.choices != nil && !slices.Contains(s.choices, n.Text) {
		cause := fmt.Sprintf("%s must be one of %s, but is %s", path, strings.Join(s.choices, ", "), quoteExcerpt(n.Text))
		c.reportWithRemedy(n.Position, cause, suggestName(n.Text, s.choices))
	}
	for _, p := range s.patterns {
		if !p.MatchString(n.Text) {
			// Omit the value: in env or store it may be a secret.
			c.reportProblem(n.Position, "%s must be %s", path, p.description)
			return
		}
	}
}

func (c *checker) checkNumber(n *document.Node, s *shape, path string) {
	value, _ := strconv.ParseFloat(n.Text, 64) // Out of range gives an infinity, which compares correctly.
	for _, b := range s.bounds {
		if b.op == cue.GreaterThanEqualOp && value < b.limit || b.op == cue.GreaterThanOp && value <= b.limit ||
			b.op == cue.LessThanEqualOp && value > b.limit || b.op == cue.LessThanOp && value >= b.limit {
			c.reportProblem(n.Position, "%s must be %s %s", path, b.op, strconv.FormatFloat(b.limit, 'f', -1, 64))
			return
		}
	}
}

// checkDefinition checks n against d, and returns it with defaults filled in and invalid
// values removed. Unless d.exact is set, CUE decides whether n is valid.
func (c *checker) checkDefinition(n *document.Node, d definition) *document.Node {
	if d.exact {
		c.checkShape(n, d.shape, "")
		return n
	}
	filled, err := unifyDocument(n, d.value)
	if err == nil {
		return filled
	}
	problemCount := len(c.problems)
	if c.checkShape(n, d.shape, ""); len(c.problems) > problemCount {
		return n
	}
	// checkShape removed the optional members that were null.
	if filled, err = unifyDocument(n, d.value); err == nil {
		return filled
	}
	c.reportConflicts(n, d.value, err)
	return n
}

func unifyDocument(n *document.Node, definition cue.Value) (*document.Node, error) {
	value := definition.Unify(cuecontext.New().CompileBytes(n.AppendJSON(nil)))
	if err := value.Validate(cue.Concrete(true)); err != nil {
		return nil, err
	}
	data, err := value.MarshalJSON()
	if err != nil {
		return nil, err
	}
	filled, errs := document.Parse(".json", data)
	if len(errs) > 0 {
		return nil, errs[0]
	}
	return filled[0], nil
}

// reportConflicts reports each of CUE's errors at the position of its value in n.
func (c *checker) reportConflicts(n *document.Node, definition cue.Value, validationErr error) {
	prefix := len(definition.Path().Selectors())
	reported := map[document.Position]bool{}
	for _, err := range cueerrors.Errors(validationErr) {
		path := err.Path()[min(prefix, len(err.Path())):]
		format, args := err.Msg()
		at := findPosition(n, path)
		if reported[at] || strings.Contains(format, "errors in empty disjunction") {
			continue
		}
		reported[at] = true
		switch message := fmt.Sprintf(format, args...); {
		case len(path) == 0:
			c.reportProblem(at, "%s", message)
		case strings.HasPrefix(message, "incomplete value") || strings.HasPrefix(message, "field is required"):
			c.reportMissing(at, strings.Join(path, "."))
		default:
			c.reportProblem(at, "%s: %s", strings.Join(path, "."), message)
		}
	}
	if len(reported) == 0 {
		c.reportProblem(n.Position, "%v", validationErr)
	}
}

// findPosition returns the position of the value at path, or of its nearest ancestor.
func findPosition(n *document.Node, path []string) document.Position {
	for _, key := range path {
		if unquoted, err := strconv.Unquote(key); err == nil {
			key = unquoted
		}
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(n.Items) {
			n = n.Items[i]
		} else if child := n.Get(key); child != nil {
			n = child
		} else {
			break
		}
	}
	return n.Position
}
