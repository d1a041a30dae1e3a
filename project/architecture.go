package project

import (
	"context"
	"fmt"
	"slices"

	"github.com/warrantproof/warrant/evidence/codespec"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

func buildArchitectureBranch(_ context.Context, p *proof.Pass, c *Catalog) ([]proof.Conclusion, error) {
	aggregates, err := schema.All[schema.Aggregate](p, c.Spec)
	if err != nil {
		return nil, err
	}
	parts, err := c.findUnreadClaims(p, "aggregates.are_read", "aggregate")
	if err != nil {
		return nil, err
	}
	if len(aggregates) > 0 {
		b, err := c.newBinder(p)
		if err != nil {
			return nil, err
		}
		counts := slugCounter{}
		for _, a := range aggregates {
			parts = append(parts, c.buildAggregateClaim(b, counts, a))
		}
	}
	if len(parts) == 0 {
		return nil, nil
	}
	return []proof.Conclusion{proof.Claim{
		ID:       "architecture.is_sound",
		What:     "Every aggregate guards its state as it is declared to.",
		Why:      "The rest of the code relies on an aggregate never being in a state that its rules forbid.",
		Prevents: "A design that exists only in its description.",
	}.From(parts...)}, nil
}

// findUnreadClaims returns an open claim if some artifacts of the kinds are too malformed to make claims of their own.
func (c *Catalog) findUnreadClaims(p *proof.Pass, id string, kinds ...string) ([]proof.Conclusion, error) {
	index, err := c.Spec.Index(p)
	if err == nil && slices.ContainsFunc(kinds, func(kind string) bool { return !index.AllValid(kind) && len(index.SlugsOfKind(kind)) > 0 }) {
		return []proof.Conclusion{c.newUnreadClaim(id)}, nil
	}
	return nil, err
}

func (c *Catalog) buildAggregateClaim(b *binder, counts slugCounter, a schema.Aggregate) proof.Conclusion {
	code := codespec.Aggregate{Name: a.Slug, Type: a.Code, Commands: sortDistinct(a.Commands), Tested: len(a.Properties) > 0, Declared: toCodePosition(a.At("code"))}
	parts := []proof.Conclusion{
		proof.Claim{
			ID:       a.Slug + ".code_conforms",
			What:     "The type and its commands exist, and no other exported method changes it.",
			Why:      "What is shown of the commands covers the aggregate only if they are every way to change it.",
			Prevents: "A command that is renamed or gone, and a way to change the state that nobody declared.",
			Terms:    map[string]string{"code": a.Code},
		}.By(c.Code.Conforms(code)),
		c.buildRejectionClaim(a, code),
	}
	var invariants []proof.Conclusion
	for i, invariant := range a.Invariants {
		source := schema.Source{Position: a.At(fmt.Sprint("invariants.", i))}
		evidence := b.collectEvidence(testedArtifact{slug: invariant.Slug, source: source, tests: invariant.Tests, properties: invariant.Properties})
		invariants = append(invariants, proof.Claim{
			ID:       counts.nextClaimID(invariant.Slug),
			What:     "The tests and properties of the invariant " + invariant.Slug + " pass.",
			Why:      "They are the evidence that no sequence of commands breaks it.",
			Prevents: "State that the rest of the code takes to be impossible.",
			Justification: proof.Justification{
				Gap: proof.LanguageGuarantee, Explanation: "Go's types cannot state a condition on the values of fields.",
			},
			Terms: map[string]string{"text": invariant.Text},
		}.By(evidence...))
	}
	if len(invariants) > 0 {
		parts = append(parts, proof.Claim{
			ID:       a.Slug + ".invariants_hold",
			What:     "Tests show each of the aggregate's invariants.",
			Why:      "Keeping them is what the aggregate is for.",
			Prevents: "An invariant that is written down and not kept.",
		}.From(invariants...))
	}
	return proof.Claim{
		ID:       a.Slug + ".is_correct",
		What:     "The aggregate " + a.Slug + " has its declared commands, and they keep its rules.",
		Why:      "Its callers check nothing that it promises.",
		Prevents: "Corrupt state that shows up far from its cause.",
	}.From(parts...)
}

func (c *Catalog) buildRejectionClaim(a schema.Aggregate, code codespec.Aggregate) proof.Conclusion {
	claim := proof.Claim{
		ID:       a.Slug + ".no_mutation_on_reject",
		What:     "No command writes to the aggregate and then returns an error.",
		Why:      "A caller takes an error to mean that nothing happened.",
		Prevents: "A rejected command that leaves half of its work behind.",
		Terms:    map[string]string{},
	}
	for _, command := range code.Commands {
		claim.Terms["the command "+command] = proof.Covered
	}
	evidence := []proof.Primitive{c.Code.NoMutationOnReject(code)}
	for _, text := range sortDistinct(a.Properties) {
		claim.Justification = proof.Justification{
			Gap: proof.Soundness, Explanation: "Analysis cannot follow the aggregate into interfaces, function values or reflection.",
		}
		if t, found := c.findTest(text); found {
			evidence = append(evidence, c.Properties.Test(t.Package, t.Name))
		} else {
			evidence = append(evidence, c.newMissingPackageLeaf(a.Slug, text, t.Name, a.At("properties")))
		}
	}
	return claim.By(evidence...)
}
