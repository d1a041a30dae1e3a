package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"codeberg.org/TauCeti/mangle-go/ast"
	"codeberg.org/TauCeti/mangle-go/engine"
	"codeberg.org/TauCeti/mangle-go/functional"
	"codeberg.org/TauCeti/mangle-go/unionfind"
)

// A violation is a derived violation fact.
type violation struct {
	// args are its arguments, the subject first.
	args     []string
	fact     ast.Atom
	recorder *derivationRecorder
}

// findViolations returns the program's violations, sorted.
func (c *compiledProgram) findViolations(ctx context.Context, facts *factStore, limit int) ([]violation, error) {
	found, err := c.deriveViolations(facts.fork(ctx), limit)
	if len(found) == 0 {
		return nil, err
	}
	// Recording derivations is slow, so do it in a second evaluation, and only if there are violations.
	recorder := &derivationRecorder{store: facts.fork(ctx), premises: map[string][]ast.Term{}}
	if _, err := c.deriveViolations(recorder.store, limit, engine.WithDerivationRecorder(recorder)); err != nil {
		return nil, err
	}
	violations := make([]violation, len(found))
	for i, fact := range found {
		violations[i] = violation{fact: fact, recorder: recorder}
		for _, arg := range fact.Args {
			text := arg.String()
			if constant, ok := arg.(ast.Constant); ok && constant.Type == ast.StringType {
				text = constant.Symbol
			}
			violations[i].args = append(violations[i].args, text)
		}
	}
	slices.SortFunc(violations, func(a, b violation) int { return slices.Compare(a.args, b.args) })
	return violations, nil
}

func (c *compiledProgram) deriveViolations(s *factStore, limit int, options ...engine.EvalOption) (found []ast.Atom, err error) {
	defer func() {
		if v := recover(); v != nil {
			aborted, ok := v.(abortError)
			if !ok {
				panic(v)
			}
			found, err = nil, aborted.error
		}
	}()
	err = engine.EvalProgram(c.info, s, append(options, engine.WithCreatedFactLimit(limit))...)
	if err != nil && strings.Contains(err.Error(), "fact size limit") {
		return nil, fmt.Errorf("the rule was stopped after deriving %d facts: bound its recursion, or narrow its joins", limit)
	} else if err != nil {
		return nil, convertMangleError(err)
	}
	for pred, r := range s.relations {
		if strings.HasPrefix(pred.Symbol, violationName+"__") && !pred.IsInternalPredicate() {
			found = append(found, r.facts...)
		}
	}
	return found, nil
}

// A derivationRecorder records one derivation per fact: the first in sort order among those of the
// round that first derived the fact. Derivations are therefore acyclic and
// deterministic.
type derivationRecorder struct {
	store    *factStore
	premises map[string][]ast.Term
}

func (t *derivationRecorder) recordDerivation(fact ast.Atom, premises []ast.Term) {
	if t.store.Contains(fact) {
		return
	}
	key := fact.String()
	if known, ok := t.premises[key]; !ok || slices.CompareFunc(premises, known, compareTerms) < 0 {
		t.premises[key] = premises
	}
}

func compareTerms(a, b ast.Term) int { return strings.Compare(a.String(), b.String()) }

func groundPremises(premises []ast.Term, bindings ast.Subst) []ast.Term {
	grounded := make([]ast.Term, len(premises))
	for i, premise := range premises {
		grounded[i] = premise.ApplySubst(bindings)
		if atom, ok := premise.(ast.Atom); ok {
			if evaluated, err := functional.EvalAtom(atom, bindings); err == nil {
				grounded[i] = evaluated
			}
		}
	}
	return grounded
}

func (t *derivationRecorder) RuleFired(rule ast.Clause, head ast.Atom, bindings unionfind.UnionFind, _ []ast.Atom) {
	t.recordDerivation(head, groundPremises(rule.Premises, bindings))
}

func (t *derivationRecorder) LetEmit(rule ast.Clause, _ ast.Atom, row ast.ConstSubstList, output ast.Atom) {
	t.recordDerivation(output, groundPremises(rule.Premises, row))
}

func (t *derivationRecorder) DoEmit(_ ast.Clause, _ ast.Atom, _ []ast.Constant, inputs []ast.Atom, output ast.Atom) {
	premises := make([]ast.Term, len(inputs))
	for i, input := range inputs {
		premises[i] = input
	}
	slices.SortFunc(premises, compareTerms)
	t.recordDerivation(output, premises)
}

// maxDerivationLines bounds a derivation, whose tree can be exponential in the number of facts.
const maxDerivationLines = 12

// formatDerivation formats the facts that the violation follows from, one per line, each
// indented below the fact that it supports.
func (v violation) formatDerivation() string {
	var lines []string
	var appendPremises func(fact ast.Term, indent string)
	appendPremises = func(fact ast.Term, indent string) {
		for _, premise := range v.recorder.premises[fact.String()] {
			if len(lines) > maxDerivationLines {
				return
			}
			// Mangle inserts an internal predicate between an aggregate and its premises.
			if atom, ok := premise.(ast.Atom); ok && atom.Predicate.IsInternalPredicate() {
				appendPremises(premise, indent)
				continue
			}
			lines = append(lines, indent+"← "+formatPremise(premise))
			appendPremises(premise, indent+"  ")
		}
	}
	appendPremises(v.fact, "\n")
	if len(lines) > maxDerivationLines {
		lines[maxDerivationLines] = "\n← …"
	}
	return strings.Join(lines, "")
}

// formatPremise formats a premise. It elides prose, which a certificate must not contain.
func formatPremise(premise ast.Term) string {
	formatTerm := func(t ast.BaseTerm) string {
		if constant, ok := t.(ast.Constant); !ok {
			return "_"
		} else if constant.Type == ast.StringType && (len(constant.Symbol) > 80 || strings.Count(constant.Symbol, " ") > 2) {
			return `"…"`
		}
		return t.String()
	}
	switch premise := premise.(type) {
	case ast.NegAtom:
		return "not " + formatPremise(premise.Atom)
	case ast.Eq:
		return formatTerm(premise.Left) + " = " + formatTerm(premise.Right)
	case ast.Ineq:
		return formatTerm(premise.Left) + " != " + formatTerm(premise.Right)
	case ast.Atom:
		args := make([]string, len(premise.Args))
		for i, arg := range premise.Args {
			args[i] = formatTerm(arg)
		}
		if operator := map[string]string{":lt": " < ", ":le": " <= ", ":gt": " > ", ":ge": " >= "}[premise.Predicate.Symbol]; operator != "" {
			return strings.Join(args, operator)
		}
		return premise.Predicate.Symbol + "(" + strings.Join(args, ", ") + ")"
	}
	return premise.String()
}
