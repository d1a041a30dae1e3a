package project

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/warrantproof/warrant/evidence/review"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// newReviewAgent returns the embedder's agent, else the configured one, else nil.
func (p *Project) newReviewAgent(config schema.Config) (*review.Agent, error) {
	if p.opts.Reviewer != nil {
		limits := *cmp.Or(config.ReviewAgent, new(schema.ReviewAgent))
		limits.Provider, limits.Model, limits.APIKeyEnv = "custom", p.opts.ReviewerName, ""
		return review.Custom(p.opts.Reviewer, limits), nil
	}
	if config.ReviewAgent == nil {
		return nil, nil
	}
	return review.New(*config.ReviewAgent, config.Env...)
}

// newClaimReview returns the evidence for the review field of a user's claim.
func (c *Catalog) newClaimReview(claim schema.Claim) proof.Primitive {
	position := claim.At("review")
	return c.Review.Ask(review.Question{
		ID: "review:" + claim.Slug, Subject: claim.Slug, File: position.File, Line: position.Line,
		Text: claim.Review.Question, Files: claim.Review.Files,
	})
}

// buildReviewClaims returns a claim for each flow and demo that a model can judge.
func buildReviewClaims(_ context.Context, p *proof.Pass, c *Catalog) ([]proof.Conclusion, error) {
	if c.Review == nil {
		return nil, nil
	}
	claims, flows, err := buildFlowClaims(p, c)
	if err != nil {
		return nil, err
	}
	demos, err := schema.All[schema.Demo](p, c.Spec)
	for _, demo := range demos {
		if claim := buildDemoClaim(p, c, demo, flows[demo.Flow]); claim != nil {
			claims = append(claims, claim)
		}
	}
	return claims, err
}

const flowQuestion = `Is this user flow coherent? It is if each step can follow from those before it, no step contradicts another or fails to fit its page or command, no step that the reader could not infer is missing, and the last step reaches an outcome that suits the feature. Brevity and style do not count against it.`

// buildFlowClaims also returns each flow as the model reads it, by slug.
func buildFlowClaims(p *proof.Pass, c *Catalog) ([]proof.Conclusion, map[string]review.Document, error) {
	labels := map[string]string{}
	flows, err := schema.All[schema.Flow](p, c.Spec)
	err = cmp.Or(err,
		addLabels(p, c, labels, func(a schema.Feature) (string, string) { return a.Slug, a.Name }),
		addLabels(p, c, labels, func(a schema.Persona) (string, string) { return a.Slug, a.Name }),
		addLabels(p, c, labels, func(a schema.Page) (string, string) { return a.Slug, a.Route }),
		addLabels(p, c, labels, func(a schema.Command) (string, string) { return a.Slug, strings.TrimSpace(a.Main + " " + a.Path) }),
	)
	var claims []proof.Conclusion
	documents := map[string]review.Document{}
	for _, flow := range flows {
		documents[flow.Slug] = describeFlow(flow, labels)
		claims = append(claims, proof.Claim{
			ID:            flow.Slug + ".flow_is_coherent",
			What:          fmt.Sprintf("In a model's opinion, the steps of the flow %s make sense in their order.", flow.Slug),
			Why:           "Pages, commands and demos are built from the flow.",
			Prevents:      "Building a flow with a gap, a contradiction or no outcome.",
			Justification: proof.Justification{Gap: proof.Decidability, Explanation: "Steps are prose, and whether one follows from another has no formal definition."},
		}.By(c.Review.Ask(review.Question{
			ID: "review.flow:" + flow.Slug, Subject: flow.Slug, File: flow.File, Line: flow.Line,
			Text: flowQuestion, Documents: []review.Document{documents[flow.Slug]},
			Remedy: "revise the flow's steps, or exempt the claim if the model is wrong",
		})))
	}
	return claims, documents, err
}

// addLabels adds the display name of each artifact of one kind.
func addLabels[T schema.Typed](p *proof.Pass, c *Catalog, labels map[string]string, getLabel func(T) (slug, text string)) error {
	artifacts, err := schema.All[T](p, c.Spec)
	for _, a := range artifacts {
		slug, text := getLabel(a)
		labels[slug] = text
	}
	return err
}

func describeFlow(flow schema.Flow, labels map[string]string) review.Document {
	var b strings.Builder
	writeReference := func(format, slug string) {
		if slug != "" {
			fmt.Fprintf(&b, format, cmp.Or(labels[slug], slug))
		}
	}
	writeReference("Feature: %s\n", flow.Feature)
	writeReference("Taken by: %s\n", flow.Persona)
	if flow.Description != "" {
		fmt.Fprintf(&b, "Notes: %s\n", flow.Description)
	}
	for _, step := range flow.Steps {
		fmt.Fprintf(&b, "%d. %s\n", step.Number, strings.TrimSpace(step.Text))
		writeReference("   Page: %s\n", step.Page)
		writeReference("   Command: %s\n", step.Command)
	}
	return review.Document{Name: "flow " + flow.Slug, Text: b.String()}
}

// buildDemoClaim returns nil, and lists the claim as exempt, if no model can look at the demo.
func buildDemoClaim(p *proof.Pass, c *Catalog, demo schema.Demo, flow review.Document) proof.Conclusion {
	id, mediaType := demo.Slug+".looks_right", "image/png"
	if len(demo.Screenshots) == 0 && len(demo.Recordings) > 0 {
		mediaType = "video/mp4"
	}
	// A claim that the configuration exempts must be in the tree, to be taken out.
	if err := c.Review.CanSee(p, mediaType); err != nil && c.Config.Exempt[id] == "" {
		p.Exempt(id, err.Error()+", so it is only checked that the demo's files exist")
		return nil
	}
	expected := review.Document{Name: "expectation", Text: demo.Expect}
	question := "Do the screenshots and recordings show what the expectation describes, with nothing visibly broken?"
	if demo.Expect == "" {
		expected = flow
		question = "Does each screenshot and recording show a step of the flow, with nothing visibly broken?"
	}
	return proof.Claim{
		ID:            id,
		What:          fmt.Sprintf("In a model's opinion, the pictures of the demo %s show what they should.", demo.Slug),
		Why:           "People take a demo for what the product looks like.",
		Prevents:      "A demo that shows an error, a blank page or another feature.",
		Justification: proof.Justification{Gap: proof.Decidability, Explanation: "Whether a picture matches a description has no formal definition."},
		Terms:         map[string]string{"expect": demo.Expect},
	}.By(c.Review.Ask(review.Question{
		ID: "review.demo:" + demo.Slug, Subject: demo.Slug, File: demo.File, Line: demo.Line,
		Text: question, Documents: []review.Document{expected}, Screenshots: demo.Screenshots, Recordings: demo.Recordings,
		Remedy: "fix the product and take the pictures again, or correct the demo's expect text",
	}))
}
