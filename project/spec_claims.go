package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/warrantproof/warrant/evidence/rules"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// buildClaimsBranch returns the claims that claim artifacts and rule files make.
func buildClaimsBranch(_ context.Context, p *proof.Pass, c *Catalog) ([]proof.Conclusion, error) {
	index, err := c.Spec.Index(p)
	if err != nil || index.Unrelated {
		return nil, err
	}
	claims, err := schema.All[schema.Claim](p, c.Spec)
	if err != nil {
		return nil, err
	}
	t := claimTree{catalog: c, pass: p, checks: newCheckResolver(c.Config), counts: slugCounter{}, remaining: map[string]schema.Claim{}}
	if len(claims) > 0 {
		if err := t.prepareBinding(); err != nil {
			return nil, err
		}
	}
	isPart := map[string]bool{}
	for _, claim := range claims {
		t.remaining[claim.Slug] = claim
		for _, part := range claim.Parts {
			isPart[part] = true
		}
	}
	var parts []proof.Conclusion
	// What remains after the first pass lies on a cycle.
	for _, onCycle := range []bool{false, true} {
		for _, claim := range claims {
			if _, ok := t.remaining[claim.Slug]; ok && isPart[claim.Slug] == onCycle {
				parts = append(parts, t.addClaim(claim))
			}
		}
	}
	for _, file := range index.Rules {
		parts = append(parts, t.buildRuleFileClaim(file))
	}
	return parts, errors.Join(t.errs...)
}

// A claimTree gives each claim artifact one position in the tree.
type claimTree struct {
	catalog   *Catalog
	binder    *binder
	checks    *checkResolver
	counts    slugCounter
	pass      *proof.Pass
	remaining map[string]schema.Claim
	errs      []error
}

// prepareBinding loads the binder, and reserves the ids of invariants, which have the same form as those of claims.
func (t *claimTree) prepareBinding() error {
	aggregates, err := schema.All[schema.Aggregate](t.pass, t.catalog.Spec)
	if err != nil {
		return err
	}
	for _, a := range aggregates {
		for _, invariant := range a.Invariants {
			t.counts.nextClaimID(invariant.Slug)
		}
	}
	t.binder, err = t.catalog.newBinder(t.pass)
	return err
}

func (t *claimTree) addClaim(artifact schema.Claim) proof.Conclusion {
	delete(t.remaining, artifact.Slug)
	claim := proof.Claim{
		ID: t.counts.nextClaimID(artifact.Slug), What: artifact.What, Why: artifact.Why, Prevents: artifact.Prevents,
		Terms: collectClaimTerms(artifact),
	}
	if j := artifact.Justification; j != nil {
		claim.Justification = proof.Justification{Gap: proof.Gap(j.Gap), Explanation: j.Explanation}
	}
	if len(artifact.Parts) == 0 {
		conclusion := claim.By(t.collectEvidence(artifact)...)
		if err := proof.Check(conclusion); err != nil {
			t.errs = append(t.errs, fmt.Errorf("%s: %w", artifact.At("justification"), err))
		}
		return conclusion
	}
	var parts []proof.Conclusion
	for _, slug := range sortDistinct(artifact.Parts) {
		if part, ok := t.remaining[slug]; ok {
			parts = append(parts, t.addClaim(part))
			continue
		}
		id := artifact.Slug + "." + slug + ".is_a_part"
		parts = append(parts, proof.Claim{
			ID: id, What: slug + " is a valid claim, and a part of this one alone.",
			Why: "A claim holds only if all its parts do.", Prevents: "A claim holding without one of its parts.",
		}.By(newOpenLeaf(id, proof.Schema, artifact.At("parts").Observe(proof.Observation{
			Subject: slug, Detail: slug + " cannot be a part of " + artifact.Slug, Remedy: "correct what spec.is_cohesive reports",
		}))))
	}
	return claim.From(parts...)
}

func collectClaimTerms(c schema.Claim) map[string]string {
	texts := map[string]string{"what": c.What, "rule": c.Rule}
	if c.Check != nil {
		maps.Copy(texts, buildCheckClaim(newCheck(c.Slug, *c.Check, nil), *c.Check).Terms)
	}
	if c.Review != nil {
		texts["question"], texts["files"] = c.Review.Question, strings.Join(sortDistinct(c.Review.Files), "\n")
	}
	maps.DeleteFunc(texts, func(_, text string) bool { return text == "" })
	return texts
}

// acceptsTests reports whether tests that name the claim count for it. They do not
// for one that rests on other evidence alone, whose tags they would change.
func acceptsTests(c schema.Claim) bool {
	other := len(c.Parts)+len(c.Code) > 0 || c.Rule != "" || c.Check != nil || c.Review != nil
	return len(c.Tests)+len(c.Properties) > 0 || !other && c.Justification != nil
}

func (t *claimTree) collectEvidence(c schema.Claim) []proof.Primitive {
	evidence := t.catalog.listSymbolEvidence(c.Code)
	if c.Rule != "" {
		position := c.At("rule")
		if strings.Contains(strings.TrimSpace(c.Rule), "\n") {
			position.Line++ // Text of several lines starts below its key.
		}
		evidence = append(evidence, rules.Program{ID: "rule of " + c.Slug, Source: c.Rule, At: position}.Over(t.catalog.Spec))
	}
	if acceptsTests(c) {
		evidence = append(evidence, t.binder.collectEvidence(testedArtifact{slug: c.Slug, source: c.Source, tests: c.Tests, properties: c.Properties})...)
	}
	if c.Check != nil {
		check, err := newCheck(c.Slug+".holds", *c.Check, t.catalog.Config.Env), error(nil)
		check.Needs, err = t.checks.resolveAll(fmt.Sprintf("%s: needs", c.At("check")), c.Check.Needs)
		evidence, t.errs = append(evidence, check), append(t.errs, err)
	}
	if c.Review != nil {
		evidence = append(evidence, t.catalog.newClaimReview(c))
	}
	return evidence
}

// buildRuleFileClaim returns the claim that a .mg file makes, in the words of its comments.
func (t *claimTree) buildRuleFileClaim(file string) proof.Conclusion {
	name := strings.TrimPrefix(strings.TrimSuffix(file, path.Ext(file)), t.catalog.Spec.Dir()+"/")
	name = strings.Join(strings.Fields(name), "-")
	data, err := t.pass.ReadFile(file)
	source, decodeErr := schema.DecodeText(data)
	headers := map[string]string{}
	for line := range strings.Lines(source) {
		if comment, ok := strings.CutPrefix(line, "#"); ok {
			key, value, _ := strings.Cut(comment, ":")
			headers[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
		}
	}
	claim := proof.Claim{
		ID:       name + ".is_obeyed",
		What:     cmp.Or(headers["what"], "The specification does not violate the rule in "+file+"."),
		Why:      cmp.Or(headers["why"], "The project has made it a rule."),
		Prevents: cmp.Or(headers["prevents"], "Artifacts that break the project's own conventions."),
		Terms:    map[string]string{"rule": source},
	}
	if decodeErr != nil {
		err = decodeErr
	}
	if err != nil {
		return claim.By(newOpenLeaf("rule:"+name, proof.Schema, proof.Observation{Subject: file, File: file, Detail: err.Error(), Remedy: "correct the file"}))
	}
	return claim.By(rules.Program{ID: "rule:" + name, Source: source, At: schema.Position{File: file, Line: 1, Column: 1}, Remedy: headers["remedy"]}.Over(t.catalog.Spec))
}
