package codespec

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
)

// A driver runs a group of analyzers on the units of one package.
type driver struct {
	pass      *proof.Pass
	analyzers analyzerSpec
	group     *analyzerGroup
	arch      string
	// target and modulePath are zero for an [externalPackage].
	target     tooling.Target
	modulePath string
}

func newDriver(p *proof.Pass, analyzers analyzerSpec, arch string) *driver {
	return &driver{pass: p, analyzers: analyzers, group: analyzers.resolveGroup(), arch: arch}
}

func (d *driver) analyzeUnits(ctx context.Context, units []*unit) (r report, _ error) {
	if err := d.analyzers.recordInputs(d.pass); err != nil {
		return r, err
	}
	// Analyze dependencies first, so that no syntax is held in memory while they run.
	if d.group.facts != nil && !d.analyzers.isBuiltin() {
		var steps []proof.Step[report]
		for _, u := range units {
			for _, dep := range u.deps {
				if dep.ImportPath != units[0].ImportPath && dep.Export != "" {
					steps = append(steps, d.newFactsStep(dep))
				}
			}
		}
		if _, err := proof.GetAll(d.pass, steps); err != nil {
			return r, err
		}
	}
	checker := newChecker(d.pass, d.arch)
	for i, u := range units {
		if len(u.CompiledGoFiles) == 0 || d.analyzers.canSkip(u) {
			continue
		}
		pass, err := checker.checkUnit(u)
		if err != nil {
			return r, &packageError{err}
		}
		if !r.PackageClause.IsValid() && len(pass.Files) > 0 {
			clause := pass.Fset.Position(pass.Files[0].Package)
			r.PackageClause = token.Position{Filename: filepath.Base(clause.Filename), Line: clause.Line}
		}
		facts := newFactSet(d, u, pass.Pkg)
		if i > 0 {
			facts.setPackageFacts(units[0].ImportPath, r.Facts)
		}
		if err := d.runAnalyzers(ctx, pass, facts, &r); err != nil {
			return r, err
		}
		if r.Routes != nil {
			imported, err := mergeImportedRoutes(d.pass, u, d.arch, d.modulePath)
			if err != nil {
				return r, err
			}
			imported.AddTo(r.Routes, pass)
		}
		if r.Facts, err = facts.encodeExported(); err != nil {
			return r, err
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Detail, b.Detail))
	})
	return r, nil
}

func (d *driver) runAnalyzers(ctx context.Context, shared *analysis.Pass, facts *factSet, r *report) error {
	results := map[*analysis.Analyzer]any{}
	for _, a := range d.group.order {
		pass := *shared
		pass.Analyzer, pass.ResultOf = a, map[*analysis.Analyzer]any{}
		for _, required := range a.Requires {
			pass.ResultOf[required] = results[required]
		}
		pass.Report = func(diagnostic analysis.Diagnostic) {
			if !d.analyzers.isBuiltin() && slices.Contains(d.group.roots, a) {
				r.Findings = append(r.Findings, d.newFinding(&pass, diagnostic))
			}
		}
		facts.installCallbacks(&pass)
		result, err := runWithRecovery(&pass)
		if err := cmp.Or(facts.err, ctx.Err()); err != nil {
			return err
		}
		if err == nil && reflect.TypeOf(result) != a.ResultType {
			err = fmt.Errorf("its result is a %T, not a %v", result, a.ResultType)
		}
		if err != nil {
			return &packageError{fmt.Errorf("analyzer %s: %w", a.Name, err)}
		}
		results[a] = result
	}
	if d.analyzers.isBuiltin() {
		r.addResult(results[d.group.roots[0]])
	}
	return nil
}

// runWithRecovery converts a panic to an error, so that findings in other packages are still reported.
func runWithRecovery(pass *analysis.Pass) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return pass.Analyzer.Run(pass)
}

func (d *driver) newFinding(pass *analysis.Pass, diagnostic analysis.Diagnostic) finding {
	o := proof.Observation{Outcome: proof.Failed, Subject: pass.Analyzer.Name, Detail: diagnostic.Message}
	if position := pass.Fset.Position(diagnostic.Pos); position.IsValid() {
		o.File, o.Line, o.Column = d.pass.Name(position.Filename), position.Line, position.Column
	}
	if len(diagnostic.SuggestedFixes) > 0 {
		o.Remedy = diagnostic.SuggestedFixes[0].Message
	}
	return finding{o, d.isGenerated(pass, diagnostic.Pos)}
}

// isGenerated reports whether pos is in a generated file of the package.
func (d *driver) isGenerated(pass *analysis.Pass, pos token.Pos) bool {
	i := slices.IndexFunc(pass.Files, func(file *ast.File) bool { return file.FileStart <= pos && pos <= file.FileEnd })
	if i < 0 || !ast.IsGenerated(pass.Files[i]) {
		return false
	}
	// Cgo marks its translation of every file as generated. A line directive names the original.
	compiled, original := pass.Fset.PositionFor(pos, false).Filename, pass.Fset.Position(pass.Files[i].Package).Filename
	if filepath.Dir(compiled) == filepath.Dir(original) {
		return true
	}
	text, err := pass.ReadFile(original)
	if err != nil {
		return true // the file is the generator's input, which need not exist
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.PackageClauseOnly|parser.ParseComments)
	return err != nil || ast.IsGenerated(file)
}
