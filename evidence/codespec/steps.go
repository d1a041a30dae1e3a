package codespec

import (
	"context"
	"errors"
	"go/token"

	"github.com/warrantproof/warrant/evidence/codespec/passes/canfail"
	"github.com/warrantproof/warrant/evidence/codespec/passes/mutation"
	"github.com/warrantproof/warrant/evidence/codespec/passes/routes"
	"github.com/warrantproof/warrant/evidence/codespec/passes/symbols"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
)

// A report is the result of analyzing one package.
type report struct {
	// Problem says why the package could not be analyzed.
	Problem       string
	PackageClause token.Position
	Findings      []finding
	Facts         []storedFact

	// The result of a built-in analyzer.
	Symbols symbols.Result
	Methods map[string]map[string]method // by type name, then method name
	Routes  *routes.Result
	Tests   []canfail.Result // one for each unit
}

// A finding is a diagnostic, whose Subject is the analyzer's name.
type finding struct {
	proof.Observation
	IsGenerated bool
}

func (r *report) addResult(result any) {
	switch result := result.(type) {
	case symbols.Result:
		r.Symbols = result
	case mutation.Result:
		r.Methods = convertMethods(result)
	case *routes.Result:
		r.Routes = result
	case canfail.Result:
		r.Tests = append(r.Tests, result)
	}
}

// reportProblem leaves the leaf open and returns true if pkg could not be analyzed.
func (r *report) reportProblem(p *proof.Pass, pkg tooling.Package) bool {
	if r.Problem != "" {
		reportOpen(p, proof.Observation{Subject: pkg.ID, Detail: r.Problem, Cause: "it could not be analyzed", Remedy: "make " + pkg.ID + " build"})
	}
	return r.Problem != ""
}

// The steps are mutually recursive, so they are set in init.
var (
	packageStep        func(packageParams) proof.Step[report]
	externalStep       func(externalParams) proof.Step[report]
	importedRoutesStep func(externalPackage) proof.Step[routes.ImportedRoutes]
)

func init() {
	packageStep = proof.DefineStep("analyze", analyzePackage)
	externalStep = proof.DefineStep("facts", analyzeExternal)
	importedRoutesStep = proof.DefineStep("default mux", findImportedRoutes)
}

type packageParams struct {
	analyzers analyzerSpec
	target    tooling.Target
	withTests bool
}

// Label implements [proof.Labeler].
func (params packageParams) Label() string {
	label := params.analyzers.name + ":" + params.target.Dir
	if params.withTests {
		label += " with tests"
	}
	return label
}

// newPackageStep returns the analysis of a package. Its key omits what an importer,
// which has no workspace, cannot know about target, so that both get the same step.
func newPackageStep(analyzers analyzerSpec, target tooling.Target, withTests bool) proof.Step[report] {
	target.Package = tooling.Package{Dir: target.Dir, Module: target.Module}
	return packageStep(packageParams{analyzers, target, withTests})
}

// analyzeAll analyzes targets in parallel.
func analyzeAll(p *proof.Pass, analyzers analyzerSpec, targets []tooling.Target, withTests bool) ([]report, error) {
	steps := make([]proof.Step[report], len(targets))
	for i, target := range targets {
		steps[i] = newPackageStep(analyzers, target, withTests && target.HasTests)
	}
	return proof.GetAll(p, steps)
}

func analyzePackage(ctx context.Context, p *proof.Pass, params packageParams) (r report, _ error) {
	loaded, err := loadUnits(p, params.target, params.withTests)
	if err == nil {
		d := newDriver(p, params.analyzers, loaded.arch)
		d.target, d.modulePath = params.target, loaded.units[0].getModulePath()
		r, err = d.analyzeUnits(ctx, loaded.units)
	}
	if params.withTests {
		r.Facts = nil // importers see the package without its tests
	}
	if cause, ok := errors.AsType[*packageError](err); ok {
		p.Volatile("the package did not load")
		return report{Problem: "it could not be analyzed: " + cause.summarize(p)}, nil
	}
	return r, err
}

type externalParams struct {
	analyzers analyzerSpec
	pkg       externalPackage
}

// Label implements [proof.Labeler].
func (params externalParams) Label() string {
	return params.analyzers.name + ":" + params.pkg.unit.ImportPath
}

// An externalPackage is a dependency in another module or in the standard library.
type externalPackage struct {
	unit *unit
	arch string
}

// CacheKey implements [proof.Keyer] with Go's build ids, which cover the sources and the architecture.
func (pkg externalPackage) CacheKey() string { return pkg.unit.digest() }

// Label implements [proof.Labeler].
func (pkg externalPackage) Label() string { return pkg.unit.ImportPath }

func analyzeExternal(ctx context.Context, p *proof.Pass, params externalParams) (report, error) {
	p.MarkPure()
	r, err := newDriver(p, params.analyzers, params.pkg.arch).analyzeUnits(ctx, []*unit{params.pkg.unit})
	return report{Facts: r.Facts}, err
}

// newFactsStep returns the step whose report holds the facts about dep.
func (d *driver) newFactsStep(dep *unit) proof.Step[report] {
	analyzers := d.analyzers.selectFactAnalyzers()
	if d.modulePath == "" || dep.getModulePath() != d.modulePath {
		return externalStep(externalParams{analyzers, externalPackage{dep, d.arch}})
	}
	if len(dep.TestGoFiles)+len(dep.XTestGoFiles) == 0 && !analyzers.omitsPackages {
		analyzers = d.analyzers // the rule gets this step too, so dep is checked once
	}
	target := d.target
	target.Dir = d.pass.Name(dep.Dir)
	return newPackageStep(analyzers, target, false)
}
