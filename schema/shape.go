package schema

import (
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"

	"github.com/warrantproof/warrant/schema/internal/document"
)

// A definition is a CUE definition with its shape.
type definition struct {
	value cue.Value
	shape *shape
	// exact is set if the shape captures every constraint.
	exact bool
	// syntax is the source of a custom kind.
	syntax *ast.File
}

// A shape approximates a CUE definition. Checking a document against it finds every
// error at the position of its value, whereas CUE stops at the first type error and
// points at the definition. CUE still checks the constraints that the shape omits.
type shape struct {
	types cue.Kind
	// alternatives holds the alternatives of a disjunction of different types.
	alternatives []*shape

	fields []field
	closed bool
	// rest is the shape of a list's items, or of the values under other keys.
	rest *shape
	// first is the shape of the first item of a list that must have one.
	first *shape

	choices  []string
	patterns []pattern
	bounds   []bound
}

type field struct {
	name     string
	required bool
	// refKinds lists the kinds that @ref names.
	refKinds []string
	// refPosition is the position of the @ref.
	refPosition document.Position
	// example is the value that @example gives, for skeletons.
	example string
	*shape
}

type pattern struct {
	*regexp.Regexp
	// description describes the pattern in messages.
	description string
}

type bound struct {
	op    cue.Op
	limit float64
}

// patternDescriptions holds the patterns that have an @expected attribute, by their source.
type patternDescriptions map[string]pattern

func collectPatternDescriptions(root cue.Value) patternDescriptions {
	descriptions := patternDescriptions{}
	for definitions, _ := root.Fields(cue.Definitions(true)); definitions.Next(); {
		attribute := definitions.Value().Attribute("expected")
		if description, err := attribute.String(0); err == nil {
			for _, p := range descriptions.buildShape(definitions.Value()).patterns {
				descriptions[p.String()] = pattern{p.Regexp, description}
			}
		}
	}
	return descriptions
}

func (w patternDescriptions) buildShape(v cue.Value) *shape {
	return (&shapeBuilder{patternDescriptions: w, shapesByName: map[string]*shape{}}).buildShape(v, 0)
}

type shapeBuilder struct {
	patternDescriptions
	// shapesByName caches the shapes of definitions, so a recursive definition yields a cyclic shape.
	shapesByName map[string]*shape
	shapeCount   int
}

// maxShapes bounds a definition that expands infinitely without a named reference.
const maxShapes = 10_000

func (o *shapeBuilder) buildShape(v cue.Value, depth int) *shape {
	_, name := v.ReferencePath()
	if known := o.shapesByName[name.String()]; known != nil {
		return known
	}
	s := &shape{types: v.IncompleteKind()}
	if o.shapeCount++; s.types == cue.BottomKind || depth > document.MaxDepth || o.shapeCount > maxShapes {
		s.types = cue.TopKind
		return s
	}
	if len(name.Selectors()) > 0 {
		o.shapesByName[name.String()] = s
	}
	v, depth = cue.Dereference(v), depth+1
	if op, alternatives := v.Expr(); op == cue.OrOp {
		o.addAlternatives(s, alternatives, depth)
		return s
	}
	switch s.types {
	case cue.StructKind:
		o.addFields(s, v, depth)
	case cue.ListKind:
		if item := v.LookupPath(cue.MakePath(cue.AnyIndex)); item.Exists() {
			s.rest = o.buildShape(item, depth)
		}
		if first := v.LookupPath(cue.MakePath(cue.Index(0))); first.Exists() && v.Unify(cuecontext.New().NewList()).Err() != nil {
			s.first = o.buildShape(first, depth)
		}
	default:
		o.addConstraints(s, v)
	}
	return s
}

func (o *shapeBuilder) addAlternatives(s *shape, alternatives []cue.Value, depth int) {
	var seen cue.Kind
	var choices []string
	distinct := true
	for _, alternative := range alternatives {
		if text, err := alternative.String(); err == nil && alternative.IsConcrete() {
			choices = append(choices, text)
		}
		distinct = distinct && seen&alternative.IncompleteKind() == 0
		seen |= alternative.IncompleteKind()
	}
	if len(choices) == len(alternatives) {
		s.choices = choices
	} else if distinct {
		for _, alternative := range alternatives {
			s.alternatives = append(s.alternatives, o.buildShape(alternative, depth))
		}
	}
}

func (o *shapeBuilder) addFields(s *shape, v cue.Value, depth int) {
	fields, err := v.Fields(cue.Optional(true))
	if err != nil {
		return
	}
	for fields.Next() {
		selector, value := fields.Selector(), fields.Value()
		f := field{name: selector.Unquoted(), shape: o.buildShape(value, depth)}
		f.required = selector.ConstraintType() == cue.RequiredConstraint
		example := value.Attribute("example")
		f.example, _ = example.String(0)
		ref := value.Attribute("ref")
		f.refPosition = document.Position{Line: value.Pos().Line(), Column: value.Pos().Column()}
		for i := range ref.NumArgs() {
			f.refKinds = append(f.refKinds, strings.Trim(ref.RawArg(i), `" `))
		}
		s.fields = append(s.fields, f)
	}
	if rest := v.LookupPath(cue.MakePath(cue.AnyString)); rest.Exists() {
		s.rest = o.buildShape(rest, depth)
	}
	s.closed = !v.Allows(cue.AnyString)
}

func (o *shapeBuilder) addConstraints(s *shape, v cue.Value) {
	op, operands := cue.Dereference(v).Expr()
	switch op {
	case cue.AndOp:
		for _, operand := range operands {
			o.addConstraints(s, operand)
		}
	case cue.RegexMatchOp:
		source, _ := operands[0].String()
		if known, ok := o.patternDescriptions[source]; ok {
			s.patterns = append(s.patterns, known)
		} else if compiled, err := regexp.Compile(source); err == nil && len(operands) == 1 {
			s.patterns = append(s.patterns, pattern{compiled, "a string that matches " + source})
		}
	case cue.GreaterThanEqualOp, cue.GreaterThanOp, cue.LessThanEqualOp, cue.LessThanOp:
		if limit, err := operands[0].Float64(); err == nil && len(operands) == 1 {
			s.bounds = append(s.bounds, bound{op, limit})
		}
	}
}

func (s *shape) findField(name string) *field {
	for i := range s.fields {
		if s.fields[i].name == name {
			return &s.fields[i]
		}
	}
	return nil
}

func (s *shape) fieldNames() []string {
	var names []string
	for _, f := range s.fields {
		if f.name != "$schema" {
			names = append(names, f.name)
		}
	}
	return names
}

// selectAlternative returns the alternative that applies to values of this type.
func (s *shape) selectAlternative(t cue.Kind) *shape {
	for _, alternative := range s.alternatives {
		if alternative.types&t != 0 {
			return alternative
		}
	}
	return s
}

// allowsScalars reports whether s allows a scalar, or a list of scalars.
func (s *shape) allowsScalars() bool {
	if s.types == cue.ListKind && s.rest != nil {
		s = s.rest
	}
	return s.types&^cue.StructKind != 0
}

// walkFields calls yield with the path of each field under s, until yield returns false. It
// does not follow cycles or descend below depth.
func (s *shape) walkFields(path []string, ancestors []*shape, depth int, yield func([]string, field) bool) bool {
	if len(path) > depth || slices.Contains(ancestors, s) {
		return true
	}
	ancestors = append(ancestors, s)
	for _, alternative := range s.alternatives {
		if !alternative.walkFields(path, ancestors, depth, yield) {
			return false
		}
	}
	for _, f := range s.fields {
		if childPath := append(slices.Clip(path), f.name); !yield(childPath, f) || !f.walkFields(childPath, ancestors, depth, yield) {
			return false
		}
	}
	if s.rest == nil {
		return true
	}
	childPath := append(slices.Clip(path), "*")
	if s.types == cue.StructKind && s.rest.types != cue.TopKind && !yield(childPath, field{name: "*", shape: s.rest}) {
		return false
	}
	return s.rest.walkFields(childPath, ancestors, depth, yield)
}

// collectRefFields returns every field under s that has a @ref.
func (s *shape) collectRefFields(seen map[*shape]bool) (marked []field) {
	if s == nil || seen[s] {
		return nil
	}
	seen[s] = true
	for _, f := range s.fields {
		if marked = append(marked, f.collectRefFields(seen)...); f.refKinds != nil {
			marked = append(marked, f)
		}
	}
	for _, other := range append([]*shape{s.rest}, s.alternatives...) {
		marked = append(marked, other.collectRefFields(seen)...)
	}
	return marked
}
