package codespec

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/warrantproof/warrant/evidence/codespec/passes/canfail"
	"github.com/warrantproof/warrant/evidence/codespec/passes/mutation"
	"github.com/warrantproof/warrant/evidence/codespec/passes/routes"
	"github.com/warrantproof/warrant/evidence/codespec/passes/symbols"
	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/proof"
)

// The names of the built-in analyzers.
const (
	symbolsAnalyzer  = "symbols_exist"
	mutationAnalyzer = "no_mutation_on_reject"
	routesAnalyzer   = "constant_routes"
	canFailAnalyzer  = "test_can_fail"
)

// An analyzerSpec selects the analyzers of a step. For a built-in analyzer it is
// plain data, so that the evaluator can run the step from its stored key.
type analyzerSpec struct {
	name    string
	routers []routes.Call
	custom  *analyzerGroup // nil for a built-in analyzer
	inputs  []string       // see [AnalysisOptions]
	// omitsPackages is set if the rule may not cover every package of a module.
	omitsPackages bool
}

// isBuiltin reports whether the step keeps the analyzer's result instead of its
// diagnostics, and analyzes a dependency only when one of its facts is imported.
func (s analyzerSpec) isBuiltin() bool { return s.custom == nil }

func (s analyzerSpec) resolveGroup() *analyzerGroup {
	switch {
	case !s.isBuiltin():
		return s.custom
	case s.name == symbolsAnalyzer:
		return newAnalyzerGroup(symbols.New())
	case s.name == mutationAnalyzer:
		return newAnalyzerGroup(mutation.New())
	case s.name == routesAnalyzer:
		return newAnalyzerGroup(routes.New(s.routers...))
	}
	return newAnalyzerGroup(canfail.New())
}

// selectFactAnalyzers returns the part of s that must run on dependencies.
func (s analyzerSpec) selectFactAnalyzers() analyzerSpec {
	if !s.isBuiltin() {
		s.name, s.custom = s.custom.facts.name, s.custom.facts
	}
	return s
}

// canSkip reports whether the analyzers cannot find anything in u, which saves its type check.
func (s analyzerSpec) canSkip(u *unit) bool {
	return s.isBuiltin() && s.name == routesAnalyzer && len(s.routers) == 0 && !u.dependsOnHTTP()
}

// An analyzerGroup is analyzers that share one type check.
type analyzerGroup struct {
	name, cacheKey string
	roots          []*analysis.Analyzer
	order          []*analysis.Analyzer // the roots and their requirements, sorted topologically
	flagPaths      []string             // flag values that may be paths
	// facts holds the analyzers of order that have fact types, and is nil if none does.
	facts *analyzerGroup
}

// CacheKey implements [proof.Keyer].
func (g *analyzerGroup) CacheKey() string { return g.cacheKey }

func newAnalyzerGroup(roots ...*analysis.Analyzer) *analyzerGroup {
	g := &analyzerGroup{roots: slices.Clone(roots)}
	var names []string
	var key strings.Builder
	var visit func(*analysis.Analyzer)
	visit = func(a *analysis.Analyzer) {
		if slices.Contains(g.order, a) {
			return
		}
		for _, required := range a.Requires {
			visit(required)
		}
		g.order = append(g.order, a)
		fmt.Fprintln(&key, a.Name, proof.CodeID(a.Run))
		a.Flags.VisitAll(func(f *flag.Flag) {
			fmt.Fprintf(&key, "-%s=%q\n", f.Name, f.Value)
			g.flagPaths = append(g.flagPaths, listFlagPaths(f)...)
		})
	}
	for _, a := range roots {
		visit(a)
		names = append(names, a.Name)
	}
	g.name = strings.Join(names, ",")
	g.cacheKey = cachekey.Digest("analyzers", g.name, key.String())
	withFacts := slices.DeleteFunc(slices.Clone(g.order), func(a *analysis.Analyzer) bool { return len(a.FactTypes) == 0 })
	if slices.Equal(withFacts, roots) {
		g.facts = g
	} else if len(withFacts) > 0 {
		g.facts = newAnalyzerGroup(withFacts...)
	}
	return g
}
