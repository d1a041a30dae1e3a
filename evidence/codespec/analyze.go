package codespec

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/warrantproof/warrant/evidence/internal/nolint"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
)

// AnalysisOptions says what an analysis reads and covers. The zero value gives [Code.Analyze].
type AnalysisOptions struct {
	// Inputs are the files and directories that the analyzers read by themselves,
	// such as a configuration file. Each is a slash-separated path or a pattern of
	// [path.Match], absolute or relative to the root. It need not exist. Adding,
	// editing or removing one reruns the analysis of every package and dependency.
	Inputs []string
	// Packages limits the analysis to those that match a pattern, as
	// [tooling.Package.Match] reads it. A pattern that matches none is an error.
	// The patterns are part of the rule's id.
	Packages []string
	// IncludeGenerated also reports findings in files that [go/ast.IsGenerated] recognizes.
	IncludeGenerated bool
}

// Analyze returns the evidence that the analyzers report nothing in any package
// or its tests. Analyzers that are given together share one type check. A finding
// in a generated file is skipped, and one under //nolint:<analyzer name> is listed as exempt.
//
// The memo identifies an analyzer by its name, its flags and the version of its
// code, so every setting must be a flag. A file or directory that a flag names is
// an input, and so is a file read with [analysis.Pass.ReadFile], which resolves
// a relative path from the root. Declare any other with [Code.AnalyzeWith].
func (c *Code) Analyze(analyzers ...*analysis.Analyzer) proof.Primitive {
	return c.AnalyzeWith(AnalysisOptions{}, analyzers...)
}

// AnalyzeWith is [Code.Analyze] with options.
func (c *Code) AnalyzeWith(options AnalysisOptions, analyzers ...*analysis.Analyzer) proof.Primitive {
	rule := proof.Rule{ID: "codespec:invalid", Kind: proof.Codespec}
	if len(analyzers) == 0 {
		return rule.Bind("no analyzer was given", returnError)
	}
	if err := analysis.Validate(analyzers); err != nil {
		return rule.Bind(err.Error(), returnError)
	}
	group := newAnalyzerGroup(analyzers...)
	if rule.ID = "codespec:" + group.name; len(options.Packages) > 0 {
		rule.ID += ":" + strings.Join(options.Packages, ",")
	}
	if err := options.validate(c.workspace); err != nil {
		return rule.Bind(err.Error(), returnError)
	}
	targets := slices.DeleteFunc(c.listTargets(), func(t tooling.Target) bool {
		return len(options.Packages) > 0 && !slices.ContainsFunc(options.Packages, t.Match)
	})
	settings := c.workspace.Settings()
	spec := analyzerSpec{
		name: group.name, custom: group, inputs: slices.Clone(options.Inputs),
		omitsPackages: len(options.Packages)+len(settings.Packages)+len(settings.Exclude) > 0,
	}
	return rule.Bind(analysisParams{spec, targets, options.IncludeGenerated}, checkAnalysis)
}

func (options AnalysisOptions) validate(w *tooling.Workspace) error {
	for _, pattern := range options.Inputs {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return fmt.Errorf("AnalysisOptions.Inputs: %q is not a path or a pattern of path.Match", pattern)
		}
	}
	for _, pattern := range options.Packages {
		if !slices.ContainsFunc(w.Packages, func(pkg tooling.Package) bool { return pkg.Match(pattern) }) {
			return fmt.Errorf("AnalysisOptions.Packages: %q matches no package: write directories as ./dir or ./dir/... from the root", pattern)
		}
	}
	return nil
}

func returnError(_ context.Context, _ *proof.Pass, message string) error { return errors.New(message) }

type analysisParams struct {
	analyzers        analyzerSpec
	targets          []tooling.Target
	includeGenerated bool
}

func checkAnalysis(_ context.Context, p *proof.Pass, params analysisParams) error {
	reports, err := analyzeAll(p, params.analyzers, params.targets, true)
	if err != nil {
		return err
	}
	waivers := map[string]*nolint.Waivers{}
	for _, a := range params.analyzers.custom.roots {
		waivers[a.Name] = &nolint.Waivers{Pass: p, Name: a.Name}
	}
	for i, target := range params.targets {
		isClean := !reports[i].reportProblem(p, target.Package)
		for _, f := range reports[i].Findings {
			switch o := f.Observation; {
			case f.IsGenerated && !params.includeGenerated:
			case waivers[o.Subject].Covers(o.File, o.Line):
				p.Exempt(fmt.Sprintf("codespec:%s:%s", o.File, o.Subject), fmt.Sprintf("//nolint:%s, line %d", o.Subject, o.Line))
			default:
				isClean = false
				p.Report(o)
			}
		}
		if isClean {
			p.Report(setPosition(target.Package, reports[i].PackageClause, proof.Observation{Outcome: proof.OK, Subject: target.ID}))
		}
	}
	return nil
}
