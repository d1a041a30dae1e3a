package proof

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/warrantproof/warrant/internal/codeid"
)

// Check reports every error in the tree below root, without running anything:
// duplicate ids, cycles, missing text, invalid kinds and missing justifications.
func Check(root Conclusion) error {
	_, err := buildLayout(Tree{Root: root})
	return err
}

// A layout is a checked tree, ready to evaluate.
type layout struct {
	root     *Node
	leaves   map[string]*leaf // by rule id
	claims   map[string]bool  // true while the claim's support is being visited
	exempt   []Omission
	warnings []string
	errs     []error
}

type leaf struct {
	primitive Primitive
	rule      Rule
	evidence  *Evidence
}

func buildLayout(tree Tree) (*layout, error) {
	l := &layout{leaves: map[string]*leaf{}, claims: map[string]bool{}}
	l.root = l.addClaim(tree.Root, "the plan")
	if len(l.errs) > 0 {
		return nil, errors.Join(l.errs...)
	}
	only := map[string]bool{}
	for _, id := range tree.Only {
		if _, ok := l.claims[id]; !ok && l.leaves[id] == nil {
			return nil, &UnknownError{id, slices.Sorted(maps.Keys(l.claims))}
		}
		only[id] = true
	}
	for _, id := range slices.Sorted(maps.Keys(tree.Exempt)) {
		_, known := l.claims[id]
		switch reason := tree.Exempt[id]; {
		case strings.TrimSpace(reason) == "":
			return nil, fmt.Errorf("the exemption of %s needs a reason", id)
		case id == l.root.ID:
			return nil, fmt.Errorf("%s is the root, and cannot be exempt", id)
		case known:
			l.exempt = append(l.exempt, Omission{id, reason})
		default:
			l.warnings = append(l.warnings, fmt.Sprintf("the exemption of %q matches no claim", id))
		}
	}
	for n := range l.root.All() {
		n.Parts = slices.DeleteFunc(n.Parts, func(part *Node) bool { return tree.Exempt[part.ID] != "" })
	}
	if len(only) > 0 {
		selectOnly(l.root, only)
	}
	return l, nil
}

// selectOnly prunes n to the selected ids, and reports whether any is left.
func selectOnly(n *Node, only map[string]bool) bool {
	if only[n.ID] {
		return true
	}
	before := len(n.Parts) + len(n.Evidence)
	n.Parts = slices.DeleteFunc(n.Parts, func(part *Node) bool { return !selectOnly(part, only) })
	n.Evidence = slices.DeleteFunc(n.Evidence, func(e *Evidence) bool { return !only[e.Rule] })
	after := len(n.Parts) + len(n.Evidence)
	n.Partial = after < before || slices.ContainsFunc(n.Parts, func(part *Node) bool { return part.Partial })
	return after > 0
}

func (l *layout) addErrorf(format string, args ...any) {
	l.errs = append(l.errs, fmt.Errorf(format, args...))
}

func (l *layout) addClaim(c Conclusion, parent string) *Node {
	if c == nil {
		l.addErrorf("%s has a nil conclusion", parent)
		return nil
	}
	n := &Node{Claim: c.Claim()}
	if visiting, seen := l.claims[n.ID]; visiting {
		l.addErrorf("claim %s rests on itself, through %s", n.ID, parent)
		return nil
	} else if seen {
		l.addErrorf("two claims have the id %s", n.ID)
		return nil
	}
	l.claims[n.ID] = true
	defer func() { l.claims[n.ID] = false }()

	if n.ID == "" || strings.ContainsFunc(n.ID, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		l.addErrorf("claim %q, under %s, needs an id without spaces", n.ID, parent)
	}
	for _, field := range [...][2]string{{"what", n.What}, {"why", n.Why}, {"prevents", n.Prevents}} {
		if strings.TrimSpace(field[1]) == "" {
			l.addErrorf("claim %s has no %q", n.ID, field[0])
		}
	}
	parts, primitives := c.Support()
	if len(parts) > 0 && len(primitives) > 0 {
		l.addErrorf("claim %s has both parts and evidence: move the evidence into a part", n.ID)
	}
	for _, part := range parts {
		n.Parts = append(n.Parts, l.addClaim(part, n.ID))
	}
	var tags Tags
	for _, p := range primitives {
		if e := l.addPrimitive(p, n.ID); e != nil {
			n.Evidence = append(n.Evidence, e)
			tags |= e.Kind.Tag()
		}
	}
	if tags&^Static != 0 {
		if err := n.Justification.Check(); err != nil {
			l.addErrorf("claim %s rests on [%s] evidence, and %w", n.ID, tags, err)
		}
	}
	return n
}

func (l *layout) addPrimitive(p Primitive, claim string) *Evidence {
	if p == nil {
		l.addErrorf("claim %s has a nil primitive", claim)
		return nil
	}
	rule := p.Rule()
	f, _ := p.(*function)
	switch known := l.leaves[rule.ID]; {
	case f != nil && f.paramsErr != nil:
		l.addErrorf("rule %s: %w", rule.ID, f.paramsErr)
	case rule.ID == "":
		l.addErrorf("claim %s has a rule without an id", claim)
	case rule.Kind.Tag() == 0:
		l.addErrorf("rule %s has the kind %q: use a built-in kind, or a custom one with one tag", rule.ID, rule.Kind)
	case known == nil:
		e := &Evidence{Rule: rule.ID, Kind: rule.Kind, Attested: rule.Attested}
		l.leaves[rule.ID] = &leaf{primitive: p, rule: rule, evidence: e}
		return e
	case known.rule != rule || codeid.Name(unwrapCode(known.primitive)) != codeid.Name(unwrapCode(p)):
		l.addErrorf("two different rules have the id %s", rule.ID)
	default:
		return known.evidence
	}
	return nil
}
