// Package testutil provides synthetic results for the tests of reports and pages, and finds the tools that tests require.
package testutil

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/warrantproof/warrant/proof"
)

// Secret is a value that the results' Mask hides.
const Secret = "correct-horse-battery"

// NewClaim returns a claim with every required field.
func NewClaim(id, what string) proof.Claim {
	return proof.Claim{ID: id, What: what, Why: "Guests rely on it.", Prevents: "A release that loses bookings."}
}

// NewAtomicClaim returns a claim that rests on the given observations.
func NewAtomicClaim(id, what string, kind proof.Kind, observations ...proof.Observation) proof.Conclusion {
	return addJustification(NewClaim(id, what), kind).By(NewSource(id, kind, observations...))
}

func addJustification(c proof.Claim, kind proof.Kind) proof.Claim {
	if kind.Tag() != proof.Static {
		c.Justification = proof.Justification{Gap: proof.Decidability, Explanation: "No analysis decides what the code does."}
	}
	return c
}

// NewSource returns a primitive that reports the given observations.
func NewSource(id string, kind proof.Kind, observations ...proof.Observation) proof.Primitive {
	return proof.Rule{ID: "rule/" + id, Kind: kind}.Func(func(_ context.Context, p *proof.Pass) error {
		for _, o := range observations {
			p.Report(o)
		}
		return nil
	})
}

// NewOKObservations returns an ok observation of each subject.
func NewOKObservations(subjects ...string) []proof.Observation {
	var list []proof.Observation
	for _, s := range subjects {
		list = append(list, proof.Observation{Outcome: proof.OK, Subject: s})
	}
	return list
}

// EvaluateParts evaluates the parts under the usual root, in an empty directory.
func EvaluateParts(t testing.TB, parts ...proof.Conclusion) *proof.Result {
	t.Helper()
	root := NewClaim("project.is_validated", "The project does what it says.").From(parts...)
	r, err := proof.Evaluate(t.Context(), root, proof.Options{Root: t.TempDir(), Secrets: map[string]string{"TOKEN": Secret}})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// NewMixedResult returns a result with every status, tag and omission.
func NewMixedResult(t testing.TB) *proof.Result {
	t.Helper()
	skip := proof.Observation{Outcome: proof.Skipped, Subject: "TestWindows", Detail: "Windows only"}
	crash := proof.Rule{ID: "rule/lint", Kind: proof.Tooling}.Func(func(context.Context, *proof.Pass) error {
		return errors.New("lint was not found on PATH")
	})
	saved := proof.Rule{ID: "rule/load", Kind: proof.UnitTest, Attested: true}.Func(func(_ context.Context, p *proof.Pass) error {
		p.OK("TestLoad")
		return nil
	})
	r := EvaluateParts(t,
		NewClaim("code.is_healthy", "The code builds, and its tests pass.").From(
			NewAtomicClaim("code.builds", "Every package compiles.", proof.Tooling, NewOKObservations("inn/booking", "inn/rooms")...),
			NewClaim("tests.pass", "Every package's tests pass.").From(
				NewAtomicClaim("inn/rooms.tests_pass", "The tests of inn/rooms pass.", proof.UnitTest, append(NewOKObservations("TestList", "TestFind"), skip)...),
				NewAtomicClaim("inn/booking.tests_pass", "The tests of inn/booking pass.", proof.UnitTest, append(NewOKObservations("TestBook"), proof.Observation{
					Outcome: proof.Failed, Subject: "TestRefund", File: "booking/refund_test.go", Line: 31,
					Detail: "refund of a late cancellation:\n\tgot  120\n\twant 60", Reproduce: "go test -run '^TestRefund$' ./booking",
				})...),
			),
		),
		NewClaim("spec.is_cohesive", "The artifacts fit together.").From(
			NewAtomicClaim("spec.conforms_to_schema", "Every artifact fits its schema.", proof.Schema, NewOKObservations("guest", "refund")...),
			NewAtomicClaim("spec.references_resolve", "Every reference names an artifact.", proof.Prolog, NewOKObservations("references")...),
		),
		NewClaim("requirements.are_met", "Every requirement has evidence.").From(
			NewAtomicClaim("no-overlap.is_met", "The system shall never book a room twice.", proof.PropTest, proof.Observation{
				Outcome: proof.OK, Subject: "TestNoOverlap", Facts: map[string]string{"seed": "7", "cases": "100"},
			}),
			NewAtomicClaim("receipt.is_met", "When a guest pays, the system shall send a receipt.", proof.UnitTest, proof.Observation{
				Outcome: proof.Skipped, Subject: "receipt", File: "spec/receipt.yaml", Line: 1, Detail: "no test is bound to it", Remedy: "add a test that names it",
				Skeleton: "func TestReceipt(t *testing.T) {\n\tt.Attr(\"warrant\", \"receipt\")\n}\n",
			}),
		),
		NewClaim("architecture.is_sound", "The code has the declared shape.").From(
			NewAtomicClaim("booking.no_mutation_on_reject", "A rejected command changes nothing.", proof.Codespec, proof.Observation{
				Outcome: proof.Failed, Subject: "Cancel", File: "booking/booking.go", Line: 42, Column: 2,
				Detail: "Cancel sets b.status, then can return an error at line 45", Remedy: "check first, then assign",
			}),
		),
		NewClaim("features.are_implemented", "The features work as described.").From(
			NewAtomicClaim("pages.match_router", "Every page has a route.", proof.Codespec, NewOKObservations("GET /rooms")...),
			NewAtomicClaim("checkout.flow_is_coherent", "The checkout flow makes sense.", proof.LLM, proof.Observation{
				Outcome: proof.OK, Subject: "checkout", Detail: "Each step follows from the last.", Facts: map[string]string{"model": "small-1"},
			}),
		),
		NewClaim("checks.pass", "The configured checks pass.").From(
			NewClaim("lint.passes", "The linter finds nothing.").By(crash),
			addJustification(NewClaim("load.passes", "The load test passes."), proof.UnitTest).By(saved),
		),
	)
	r.Exempt = []proof.Omission{{ID: "spec.has_no_orphans", Reason: "the spec is a draft"}}
	r.Untested = []proof.Omission{{ID: "inn/cmd/inn.tests_pass", Reason: "it has no tests"}}
	return r
}

// NewResultWithText returns a result that has text in every field that users, tests or models write.
func NewResultWithText(t testing.TB, text string) *proof.Result {
	t.Helper()
	newObservation := func(outcome proof.Outcome) proof.Observation {
		return proof.Observation{
			Outcome: outcome, Subject: "s" + text, File: "f" + text, Line: 1 + int(outcome), Detail: "d" + text, Remedy: "r" + text,
			Skeleton: "k" + text, Reproduce: "c" + text, Facts: map[string]string{"model": "m" + text, "seed": text},
		}
	}
	r := EvaluateParts(t,
		NewAtomicClaim("a.fails", "w"+text, proof.UnitTest, newObservation(proof.Failed)),
		NewAtomicClaim("b.is_open", "w"+text, proof.Tooling, newObservation(proof.Skipped)),
		NewAtomicClaim("c.holds", "w"+text, proof.LLM, newObservation(proof.OK)),
	)
	for n := range r.Root.All() {
		n.Why, n.Prevents, n.Terms = text, text, map[string]string{"text": text}
		n.Justification = proof.Justification{Gap: proof.Soundness, Explanation: text}
	}
	r.Root.Find("b.is_open").Evidence[0].Error = "e" + text
	r.Exempt = []proof.Omission{{ID: "x", Reason: text}}
	r.Untested, r.Warnings = r.Exempt, []string{text}
	r.Stats.Misses = []proof.Miss{{ID: "x", Reason: text, Notes: []string{text}}}
	r.Stats.Untraced = []string{text}
	return r
}

// NewLargeResult returns a result with packageCount packages of twenty tests. The first
// failingCount packages have one failure each.
func NewLargeResult(t testing.TB, packageCount, failingCount int) *proof.Result {
	t.Helper()
	var parts []proof.Conclusion
	for i := range packageCount {
		var observations []proof.Observation
		for j := range 20 {
			observations = append(observations, proof.Observation{Outcome: proof.OK, Subject: fmt.Sprint("Test", j)})
		}
		if i < failingCount {
			observations[0] = proof.Observation{Outcome: proof.Failed, Subject: "Test0", File: fmt.Sprintf("p%d/p_test.go", i), Line: 9, Detail: "got 1\nwant 2"}
		}
		parts = append(parts, NewAtomicClaim(fmt.Sprintf("inn/p%d.tests_pass", i), "The package's tests pass.", proof.UnitTest, observations...))
	}
	return EvaluateParts(t, NewClaim("tests.pass", "Every package's tests pass.").From(parts...))
}
