package project

import (
	"context"
	"fmt"
	"slices"

	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

func buildRequirementsBranch(ctx context.Context, p *proof.Pass, c *Catalog) ([]proof.Conclusion, error) {
	index, err := c.Spec.Index(p)
	if err != nil || index.Unrelated && c.Config.Spec == "" {
		return nil, err
	}
	b, err := c.newBinder(p)
	if err != nil {
		return nil, err
	}
	requirements, err := schema.All[schema.Requirement](p, c.Spec)
	if err != nil {
		return nil, err
	}
	var parts []proof.Conclusion
	for _, r := range requirements {
		var custom []proof.Primitive
		if c.requirementEvidence != nil {
			if custom, err = c.requirementEvidence(ctx, p, c, r); err != nil {
				return nil, fmt.Errorf("%s: the evidence of %s: %w", r.Position, r.Slug, err)
			}
		}
		evidence := b.collectEvidence(testedArtifact{r.Slug, r.Source, r.Tests, r.Properties, len(custom) > 0})
		parts = append(parts, proof.Claim{
			ID:       r.Slug + ".is_met",
			What:     "The tests of the requirement " + r.Slug + " pass.",
			Why:      "They are the evidence that the code does what the requirement says.",
			Prevents: "A requirement that is written down and not built, or broken later.",
			Justification: proof.Justification{
				Gap: proof.Decidability, Explanation: "Whether a program behaves as a sentence says cannot be derived from its text.",
			},
			Terms: map[string]string{"text": r.Text},
		}.By(slices.Concat(c.listSymbolEvidence(r.Code), evidence, custom)...))
	}
	if !index.AllValid("requirement") && len(index.SlugsOfKind("requirement")) > 0 {
		parts = append(parts, c.newUnreadClaim("requirements.are_read"))
	}
	if len(b.usage.Packages) > 0 && (len(parts) > 0 || b.usage.HasKey) {
		parts = append(parts, proof.Claim{
			ID:       "bindings.resolve",
			What:     "Every slug that a test names with t.Attr is that of something that tests can show.",
			Why:      "A test that names nothing is evidence for nothing.",
			Prevents: "A renamed or deleted requirement losing its tests unnoticed.",
			Justification: proof.Justification{
				Gap: proof.Soundness, Explanation: "A test can compute the slug, so only a run shows every one.",
			},
		}.By(proof.Rule{ID: "bindings", Kind: proof.UnitTest}.Bind(resolveParams{b.tests, c.Spec}, checkBindingsResolve)))
	}
	if len(parts) == 0 {
		return nil, nil
	}
	return []proof.Conclusion{proof.Claim{
		ID:       "requirements.are_met",
		What:     "Tests show every requirement to be met.",
		Why:      "Passing tests say nothing of a requirement that none of them is about.",
		Prevents: "Calling a product done while something that it must do is untested.",
	}.From(parts...)}, nil
}

// listSymbolEvidence returns the evidence that the named declarations exist.
func (c *Catalog) listSymbolEvidence(names []string) (evidence []proof.Primitive) {
	for _, name := range sortDistinct(names) {
		evidence = append(evidence, c.Code.Symbol(name))
	}
	return evidence
}
