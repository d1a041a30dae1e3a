package project

import (
	"context"

	"github.com/warrantproof/warrant/evidence/conformance"
	"github.com/warrantproof/warrant/evidence/rules"
	"github.com/warrantproof/warrant/proof"
)

func buildSpecBranch(_ context.Context, p *proof.Pass, c *Catalog) ([]proof.Conclusion, error) {
	index, err := c.Spec.Index(p)
	if err != nil || index.Unrelated && c.Config.Spec == "" {
		return nil, err
	}
	applyRules := func(programs ...rules.Program) (evidence []proof.Primitive) {
		for _, program := range programs {
			evidence = append(evidence, program.Over(c.Spec))
		}
		return evidence
	}
	claims := []proof.Conclusion{proof.Claim{
		ID:       "spec.is_cohesive",
		What:     "The artifacts are well formed, and fit together.",
		Why:      "Every claim that comes from an artifact assumes that it was read as it was meant.",
		Prevents: "Proving the code against a specification that is broken or contradicts itself.",
		Terms:    map[string]string{"spec": c.Spec.Dir()},
	}.From(
		proof.Claim{
			ID:       "spec.conforms_to_schema",
			What:     "Every artifact conforms to the definition of its kind.",
			Why:      "A misspelt field would otherwise be ignored, along with whatever it asks for.",
			Prevents: "Declarations that silently have no effect.",
		}.By(conformance.Artifacts(c.Spec)),
		proof.Claim{
			ID:       "spec.references_resolve",
			What:     "Every reference names one artifact, of the right kind.",
			Why:      "References are what trace code back to intent.",
			Prevents: "Links left dangling by a rename, and slugs that could mean two things.",
		}.By(applyRules(rules.UniqueSlugs(), rules.References())...),
		proof.Claim{
			ID:       "spec.has_no_orphans",
			What:     "Something refers to every persona, pain point, user goal and product goal.",
			Why:      "Intent that nothing refers to is served by nothing.",
			Prevents: "Goals that were written down and then forgotten.",
		}.By(applyRules(rules.Orphans())...),
		proof.Claim{
			ID:       "spec.is_well_structured",
			What:     "Features have flows, steps are in order, demos' files exist and claims form a tree.",
			Why:      "A feature can be built and reviewed only if it says how it is used.",
			Prevents: "Features without a way through them, lost steps and missing screenshots.",
		}.By(applyRules(rules.Flows(), rules.Steps(), rules.DemoFiles(), rules.ClaimParts())...),
	)}
	if len(index.SlugsOfKind("capability", "requirement")) > 0 {
		claims = append(claims, proof.Claim{
			ID:       "requirements.are_complete",
			What:     "Every capability has a requirement, and every requirement follows an EARS pattern.",
			Why:      "Only a statement with a condition, a system and a response can be tested.",
			Prevents: "Capabilities that promise nothing, and wishes in place of requirements.",
		}.By(append(applyRules(rules.Capabilities()), conformance.EARS(c.Spec))...))
	}
	return claims, nil
}

// newUnreadClaim returns the claim that represents, in a branch, artifacts that could not
// be read. It is open, so that the branch cannot hold on the rest alone.
func (c *Catalog) newUnreadClaim(id string) proof.Conclusion {
	return proof.Claim{
		ID:       id,
		What:     "Every artifact that this branch speaks of could be read.",
		Why:      "One that could not may ask for more than the others do.",
		Prevents: "A slip in a file taking its claims out of the tree.",
	}.By(newOpenLeaf("spec.unread", proof.Schema, conformance.InvalidArtifacts(c.Spec)))
}

// newOpenLeaf returns a leaf that stays open, for the reason that o gives.
func newOpenLeaf(id string, kind proof.Kind, o proof.Observation) proof.Primitive {
	o.Outcome = proof.Skipped
	return proof.Rule{ID: id, Kind: kind}.Bind(o, reportConstant)
}

func reportConstant(_ context.Context, p *proof.Pass, o proof.Observation) error {
	p.MarkPure()
	p.Report(o)
	return nil
}
