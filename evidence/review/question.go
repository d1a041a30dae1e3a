package review

import (
	"cmp"
	"context"
	"fmt"

	"github.com/warrantproof/warrant/proof"
)

// A Question is a request for a model's verdict. Paths are slash-separated, relative
// to the root, and must resolve to files inside it.
type Question struct {
	// ID names the rule, as in "review:checkout".
	ID string
	// Text is the question. Yes means that the claim holds.
	Text string

	// Documents are in-memory texts to review.
	Documents []Document
	// Files are text, or media that the provider accepts.
	Files []string
	// Screenshots must be images that the provider accepts.
	Screenshots []string
	// Recordings are videos or animations. One that the provider does not accept is
	// omitted, and listed as exempt.
	Recordings []string

	// Subject, File and Line say what a verdict is about, and are not sent.
	// Subject defaults to ID.
	Subject, File string
	Line          int
	// Remedy says what to do about a failing verdict.
	Remedy string
}

// A Document is a named text.
type Document struct{ Name, Text string }

// Ask returns the primitive that sends q to the model. Its one observation has the
// rationale as its detail, and the facts "model", "provider" and "prompt", a prefix of
// the prompt's hash. With a nil agent it sends nothing, and is open.
func (a *Agent) Ask(q Question) proof.Primitive {
	return proof.Rule{ID: q.ID, Kind: proof.LLM}.Bind(questionParams{a, q}, askQuestion)
}

type questionParams struct {
	agent    *Agent
	question Question
}

func askQuestion(_ context.Context, p *proof.Pass, params questionParams) error {
	a, q := params.agent, params.question
	if a == nil {
		return fmt.Errorf("%w: add one, or exempt this claim", errNoAgent)
	}
	if a.configErr != nil {
		return a.configErr
	}
	items, err := a.collectItems(p, q)
	if err != nil {
		return err
	}
	request := a.newRequest(p, buildPrompt(q.Text, items))
	step := verdictStep(request)
	step.ID = "answer to " + q.ID
	v, err := step.Get(p)
	if err != nil {
		return err
	}
	o := proof.Observation{
		Outcome: proof.OK, Subject: cmp.Or(q.Subject, q.ID), File: q.File, Line: q.Line, Detail: v.Rationale,
		Facts: map[string]string{"provider": a.config.Provider, "model": cmp.Or(a.config.Model, v.Model, "unnamed"), "prompt": request.promptHash[:16]},
	}
	if v.Model != "" && v.Model != o.Facts["model"] {
		o.Facts["modelVersion"] = v.Model
	}
	if !v.Holds {
		o.Outcome = proof.Failed
		o.Remedy = cmp.Or(q.Remedy, "change what the model objects to, or exempt the claim if the model is wrong")
	}
	p.Report(o)
	return nil
}
