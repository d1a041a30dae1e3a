package project

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/warrantproof/warrant/evidence/codespec"
	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/proptest"
	"github.com/warrantproof/warrant/evidence/review"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// RootClaim is the id of every project's root.
const RootClaim = "project.is_validated"

// ErrNothingToProve matches the error for a directory without Go packages, artifacts or checks.
var ErrNothingToProve = errors.New("nothing to prove")

// A Catalog is what branches build their claims from. Do not modify it.
type Catalog struct {
	Config schema.Config
	// Go holds the repository's Go packages, if any.
	Go *tooling.Workspace
	// Tests runs their tests under the project's settings.
	Tests gotest.Runner
	// Code analyzes them.
	Code *codespec.Code
	// Properties judges their property tests, from the runs of Tests.
	Properties proptest.Source
	// Spec gives the artifacts.
	Spec *schema.Folder
	// Review asks the configured model. Without one it is nil, and its questions stay open.
	Review *review.Agent

	requirementEvidence func(context.Context, *proof.Pass, *Catalog, schema.Requirement) ([]proof.Primitive, error)
}

// A Branch returns claims to put under the root, or none if the project declares
// nothing for it. It reads the repository through the pass.
type Branch func(context.Context, *proof.Pass, *Catalog) ([]proof.Conclusion, error)

// Claims returns the branch that has the same claims in every project.
func Claims(claims ...proof.Conclusion) Branch {
	return func(context.Context, *proof.Pass, *Catalog) ([]proof.Conclusion, error) { return claims, nil }
}

func (p *Project) newCatalog(pass *proof.Pass, config configFile, req Request) (c *Catalog, err error) {
	c = &Catalog{Config: config.Config, Spec: schema.NewFolder(getSpecDir(config.Config), p.opts.Kinds...), requirementEvidence: p.opts.RequirementEvidence}
	if c.Review, err = p.newReviewAgent(config.Config); err != nil {
		return nil, fmt.Errorf("%s: %w", config.name, err)
	}
	settings := config.Go
	c.Go, err = tooling.Load(pass, tooling.Settings{
		Packages: settings.Packages, Exclude: settings.Exclude, Tags: settings.Tags, Race: settings.Race, Vet: settings.Vet, Env: config.Env,
		TestJobs: settings.Jobs, UnlistedEnv: listStoreCredentials(config.Store),
	})
	if err != nil {
		return nil, err
	}
	c.Code = codespec.New(c.Go)
	c.Properties = proptest.Source{
		Tests: gotest.Runner{Workspace: c.Go, Short: settings.Short || req.Short, Timeout: time.Duration(settings.Timeout)},
		Code:  c.Code, Seed: config.Properties.Seed, MinCases: config.Properties.MinCases,
	}
	c.Tests = c.Properties.Runner()
	return c, nil
}

// listStoreCredentials returns the variables that may hold the credentials of store, which may be nil.
func listStoreCredentials(store *schema.Store) []string {
	if store == nil || !strings.HasPrefix(store.URL, "s3:") {
		return nil
	}
	return []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN"}
}
