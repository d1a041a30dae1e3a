// Package rules gives evidence of kind prolog: Datalog programs, run by Mangle,
// over the graph of a specification.
//
// A program reports errors by deriving violation facts. The first argument is the
// subject, usually a slug, and the others are the words of the message:
//
//	violation(Flow, "has no persona") :- flow(Flow), !flow.persona(Flow, _).
//
// Each kind is a predicate, with underscores for hyphens, and so is each of its
// fields. A field inside a list of objects also has the position, from 1:
//
//	pain_point(Slug)
//	requirement.tests(Slug, Test)
//	flow.steps.page(Slug, Position, Page)
//
// These predicates cover every kind:
//
//	artifact(Slug, Kind)
//	refers(From, To)
//	reference(From, Path, To, Kind)  the value at Path must name an artifact of this Kind
//	slug_count(Slug, Count)
//	on_cycle(Slug)                   references lead from it back to it
//	file_exists(Path)                Path must be bound
//
// Any other predicate that a program does not define is an error.
package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/warrantproof/warrant/evidence/conformance"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// A Program is a set of Datalog rules that derive violations.
type Program struct {
	// ID names the rule in the memo and the certificate.
	ID     string
	Source string
	// At is where Source starts, for messages.
	At schema.Position
	// Remedy says what to do about a violation.
	Remedy string
	// Timeout limits the evaluation; exceeding it leaves the claim open. The default is 10 seconds.
	Timeout time.Duration
	// MaxFacts limits the derived facts in the same way. The default is 200,000, plus four
	// for each fact that the program reads.
	MaxFacts int

	advisor advisor
	// requiredKinds lists the kinds that must be valid for the rule to hold, if fewer than it reads.
	requiredKinds []string
}

// maxReported is the maximum number of violations that are listed individually.
const maxReported = 500

// Over returns evidence that the program derives no violation from the artifacts in
// spec. It depends only on the kinds whose fields the program names.
func (program Program) Over(spec *schema.Folder) proof.Primitive {
	return proof.Rule{ID: program.ID, Kind: proof.Prolog}.Bind(ruleParams{program, spec}, runProgram)
}

type ruleParams struct {
	program Program
	spec    *schema.Folder
}

func runProgram(ctx context.Context, p *proof.Pass, params ruleParams) error {
	program := params.program
	err := program.checkSpec(ctx, &environment{pass: p, spec: params.spec})
	if programErr, ok := errors.AsType[*programError](err); ok {
		at := program.At
		if programErr.line > 0 {
			at.Line, at.Column = max(at.Line, 1)+programErr.line-1, programErr.column
		}
		p.Report(at.Observe(proof.Observation{Outcome: proof.Failed, Subject: program.ID, Detail: programErr.message, Remedy: "correct the rule"}))
		return nil
	}
	return err
}

func (program Program) checkSpec(ctx context.Context, env *environment) (err error) {
	if env.index, err = env.spec.Index(env.pass); err != nil {
		return err
	}
	if env.catalog, _, err = env.spec.Catalog(env.pass); err != nil {
		return err
	}
	c, err := compileProgram(program.Source, buildPredicates(env.catalog))
	if err != nil {
		return err
	}
	facts, err := env.loadFacts(c.reads)
	if err != nil {
		return err
	}
	timeout := cmp.Or(program.Timeout, 10*time.Second)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the rule was stopped after %v: narrow its joins", timeout))
	defer cancel()
	violations, err := c.findViolations(ctx, facts, cmp.Or(program.MaxFacts, 200_000+4*facts.factCount))
	if err != nil {
		return err
	}
	for _, v := range violations[:min(len(violations), maxReported)] {
		if err := program.reportViolation(env, v); err != nil {
			return err
		}
	}
	requiredKinds := program.requiredKinds
	if requiredKinds == nil {
		requiredKinds = c.listReadKinds()
	}
	switch omittedCount := len(violations) - maxReported; {
	case omittedCount > 0:
		env.pass.Failf(program.ID, "there are %d more violations", omittedCount)
	case len(violations) > 0:
	case !env.index.AllValid(requiredKinds...):
		env.pass.Report(conformance.InvalidArtifacts(env.spec))
	case len(env.index.Slugs) == 0:
		env.pass.Report(conformance.Empty(env.spec))
	default:
		env.pass.Report(proof.Observation{Outcome: proof.OK, Subject: program.ID, Detail: fmt.Sprintf("no violation; facts examined: %d", facts.factCount)})
	}
	return nil
}

func (program Program) reportViolation(env *environment, v violation) error {
	d := diagnostic{position: program.At, message: strings.Join(v.args, " "), remedy: program.Remedy}
	var err error
	if d.artifact, err = env.spec.Lookup(env.pass, v.args[0]); err != nil {
		return err
	}
	if d.artifact != nil {
		d.position, d.message = d.artifact.At("slug"), d.artifact.Kind+" "+d.message
	}
	if program.advisor.advise != nil {
		if err := program.advisor.advise(env, &d, v.args); err != nil {
			return err
		}
	} else if d.remedy == "" {
		d.remedy = fmt.Sprintf("change %s so that the rule in %s is met", v.args[0], cmp.Or(program.At.File, program.ID))
	}
	env.pass.Report(d.position.Observe(proof.Observation{
		Outcome: proof.Failed, Subject: v.args[0], Detail: d.message + v.formatDerivation(), Remedy: d.remedy, Skeleton: d.skeleton,
	}))
	return nil
}
