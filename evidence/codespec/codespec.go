// Package codespec gives static evidence that code matches its specification.
//
// [Code.Analyze] turns any [analysis.Analyzer] into a source, and [LoadTypes]
// gives a source of your own the syntax and types of a package. The other methods
// of [Code] are the built-in sources: that symbols exist, that an aggregate's
// commands are what it declares and reject before they write, and that the
// declared pages are the routes that are served. Their analyzers are below
// [github.com/warrantproof/warrant/evidence/codespec/passes].
//
// Analysis is memoized for each package, facts included. A package is checked
// from its own source and the compiler's export data for the rest, so an edit
// reruns only that package and its importers. A package that does not load is open.
package codespec

import (
	"go/token"
	"path"

	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
)

// Code makes sources that analyze the packages of a workspace. It is immutable,
// and can be a parameter of a rule.
type Code struct{ workspace *tooling.Workspace }

// New returns the sources for a workspace.
func New(w *tooling.Workspace) *Code { return &Code{w} }

func (c *Code) listTargets() []tooling.Target {
	targets := make([]tooling.Target, len(c.workspace.Packages))
	for i, pkg := range c.workspace.Packages {
		targets[i] = c.workspace.Target(pkg)
	}
	return targets
}

// reportOpen reports o as an expected skip, so the claim neither holds nor fails.
func reportOpen(p *proof.Pass, o proof.Observation) {
	o.Outcome = proof.Skipped
	p.Expect(o.Subject)
	p.Report(o)
}

// setPosition returns o at pos, whose file name is relative to pkg.Dir.
func setPosition(pkg tooling.Package, pos token.Position, o proof.Observation) proof.Observation {
	if pos.IsValid() {
		o.File, o.Line = path.Join(pkg.Dir, pos.Filename), pos.Line
	}
	return o
}

// A Position is where an artifact declares something. The zero value is no position.
type Position struct {
	File string
	Line int
}

func (pos Position) applyTo(o proof.Observation) proof.Observation {
	o.File, o.Line = pos.File, pos.Line
	return o
}
