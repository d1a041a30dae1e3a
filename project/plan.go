package project

import (
	"context"
	"errors"
	"fmt"
	"slices"

	_ "github.com/warrantproof/warrant" // identifies the built-in sources when Warrant has no checksum
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// ErrMissingExtension matches the error for a project that needs a custom tool. See [Options.Extensions].
var ErrMissingExtension = errors.New("missing extension")

func (p *Project) newPlan(config configFile, req Request) (plan proof.Plan, err error) {
	for _, name := range config.Extensions {
		if !slices.Contains(p.opts.Extensions, name) {
			return plan, fmt.Errorf("%s: %w %q: this program would skip its claims, so run the tool that provides it", config.name, ErrMissingExtension, name)
		}
	}
	plan.Build = func(_ context.Context, pass *proof.Pass) (proof.Tree, error) { return p.buildTree(pass, config, req) }
	// No key covers what an embedder's functions capture, so a plan that uses one is built every time.
	if len(p.opts.Extend) > 0 || p.opts.RequirementEvidence != nil || p.opts.Reviewer != nil {
		return plan, nil
	}
	params := struct {
		only, extensions []string
		kinds            []schema.Kind
		shard            proof.Shard
		short            bool
		dir              string
	}{req.Only, p.opts.Extensions, p.opts.Kinds, req.Shard, req.Short, ""}
	if len(req.Only) > 0 {
		params.dir = p.dir
	}
	plan.Clause, err = cachekey.DigestValue("project", params)
	return plan, err
}

func (p *Project) buildTree(pass *proof.Pass, config configFile, req Request) (tree proof.Tree, err error) {
	if err := config.recordAndCheck(pass); err != nil {
		return tree, err
	}
	failedNeeds, err := runGoNeeds(pass, config)
	if err != nil {
		return tree, err
	}
	c, err := p.newCatalog(pass, config, req)
	if err != nil {
		return tree, err
	}
	parts, err := p.buildBranches(pass, c, config)
	if err != nil {
		return tree, err
	}
	if len(parts) == 0 {
		return tree, fmt.Errorf("%w in %s: it has no Go packages, no artifacts and no checks", ErrNothingToProve, p.root)
	}
	root := proof.Claim{
		ID:       RootClaim,
		What:     "The code is healthy, and does what the project declares.",
		Why:      "Separate checks that each pass say little about the whole, and one that never ran looks like one that passed.",
		Prevents: "Calling work done on evidence that is missing, stale or about something else.",
	}
	// The holders of trusted keys decide verdicts, so a change to them must show in a diff.
	keyIDs, err := p.listTrustedKeyIDs(config, pass.ReadFile)
	if err != nil {
		return tree, err
	}
	root.Terms = joinTerms(map[string][]string{"store.trustedKeys": keyIDs})
	for _, name := range p.opts.Extensions {
		root.Terms["the extension "+name] = proof.Covered
	}
	only, err := p.resolveSelection(c.Go, req.Only)
	if len(only) > 0 {
		only = append(only, failedNeeds...) // the selected claims may rest on code that was not generated
	}
	return proof.Tree{Root: root.From(append(parts, buildShardClaims(req.Shard)...)...), Exempt: config.Exempt, Only: only, Shard: req.Shard}, err
}

func (p *Project) buildBranches(pass *proof.Pass, c *Catalog, config configFile) ([]proof.Conclusion, error) {
	// An evaluator's options and request are fixed, so these are all that can change the catalog.
	clause, err := cachekey.DigestValue("catalog", struct {
		config   string
		packages []tooling.Package
	}{config.text, c.Go.Packages})
	if err != nil {
		return nil, err
	}
	bind := func(id, clause string, build Branch) proof.Branch {
		return proof.Branch{ID: id, Clause: clause, Build: func(ctx context.Context, pass *proof.Pass) ([]proof.Conclusion, error) { return build(ctx, pass, c) }}
	}
	requirementsClause := clause
	if c.requirementEvidence != nil {
		requirementsClause = ""
	}
	parts, err := proof.GetBranches(pass,
		bind("code", clause, buildCodeBranch), bind("spec", clause, buildSpecBranch), bind("requirements", requirementsClause, buildRequirementsBranch),
		bind("architecture", clause, buildArchitectureBranch), bind("features", clause, buildFeaturesBranch),
		bind("checks", clause, buildChecksBranch), bind("claims", clause, buildClaimsBranch),
	)
	// One at a time, since they may share state.
	for i := 0; i < len(p.opts.Extend) && err == nil; i++ {
		var claims []proof.Conclusion
		claims, err = proof.GetBranches(pass, bind(fmt.Sprintf("Options.Extend[%d]", i), "", p.opts.Extend[i]))
		parts = append(parts, claims...)
	}
	return parts, err
}
