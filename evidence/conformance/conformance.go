// Package conformance gives evidence of kind schema: that artifacts conform to
// their definitions, and that requirements follow a pattern of EARS, the Easy
// Approach to Requirements Syntax.
package conformance

import (
	"cmp"
	"context"
	"fmt"

	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// Artifacts returns evidence that every artifact in spec conforms to its kind. A
// directory without artifacts leaves the claim open.
func Artifacts(spec *schema.Folder) proof.Primitive {
	return proof.Rule{ID: "conformance.artifacts", Kind: proof.Schema}.Bind(spec, checkArtifacts)
}

func checkArtifacts(_ context.Context, p *proof.Pass, spec *schema.Folder) error {
	index, err := spec.Index(p)
	if err != nil {
		return err
	}
	problems, err := spec.Problems(p)
	if err != nil {
		return err
	}
	for _, problem := range problems {
		remedy := cmp.Or(problem.Remedy, "correct the file: `warrant schema KIND` prints what each kind allows")
		p.Report(problem.Observe(proof.Observation{Outcome: proof.Failed, Subject: problem.File, Detail: problem.Cause(), Remedy: remedy}))
	}
	switch {
	case len(problems) > 0:
	case len(index.Slugs) > 0:
		count := len(index.Slugs) - len(index.SlugsOfKind("invariant"))
		p.Report(proof.Observation{Outcome: proof.OK, Subject: spec.Dir(), Detail: fmt.Sprintf("artifacts that conform: %d", count)})
	default:
		p.Report(Empty(spec))
	}
	return nil
}

// Empty returns the observation to report instead of an ok one when spec has no artifacts.
func Empty(spec *schema.Folder) proof.Observation {
	return proof.Observation{
		Outcome: proof.Skipped, Subject: spec.Dir(), Detail: "there are no artifacts here",
		Remedy: "add one, or correct the spec setting: `warrant init` starts a specification",
	}
}

// InvalidArtifacts returns the observation to report instead of an ok one when some of the
// artifacts that a source depends on are invalid or unreadable.
func InvalidArtifacts(spec *schema.Folder) proof.Observation {
	return proof.Observation{
		Outcome: proof.Skipped, Subject: spec.Dir(), Detail: "some artifacts do not conform, so this cannot be decided yet",
		Remedy: "correct what spec.conforms_to_schema reports",
	}
}

// EARS returns evidence that every requirement in spec follows an EARS pattern.
func EARS(spec *schema.Folder) proof.Primitive {
	return proof.Rule{ID: "conformance.ears", Kind: proof.Schema}.Bind(spec, checkRequirements)
}

func checkRequirements(_ context.Context, p *proof.Pass, spec *schema.Folder) error {
	index, err := spec.Index(p)
	if err != nil {
		return err
	}
	artifacts, err := spec.Artifacts(p, "requirement")
	if err != nil {
		return err
	}
	matchCount := 0
	for _, a := range artifacts {
		requirement, err := schema.As[schema.Requirement](a)
		if err != nil {
			return err
		}
		if _, err := ParseEARS(requirement.Text); err == nil {
			matchCount++
		} else if requirement.Text != "" {
			p.Report(a.At("text").Observe(proof.Observation{
				Outcome: proof.Failed, Subject: a.Slug, Detail: fmt.Sprintf("requirement %s follows no EARS pattern: %v", a.Slug, err),
				Remedy:   `reword it as "[Where <feature>,] [While <state>,] [When <event>, | If <fault>, then] the <system> shall <response>"`,
				Skeleton: `text: "When TODO happens, the system shall TODO."` + "\n",
			}))
		}
	}
	if !index.AllValid("requirement") {
		p.Report(InvalidArtifacts(spec))
	} else if len(index.Slugs) == 0 {
		p.Report(Empty(spec))
	} else if matchCount == len(artifacts) {
		p.Report(proof.Observation{Outcome: proof.OK, Subject: spec.Dir(), Detail: fmt.Sprintf("requirements that follow an EARS pattern: %d", matchCount)})
	}
	return nil
}
