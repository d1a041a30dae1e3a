package codespec

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/codespec/passes/symbols"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/proof"
)

// A reference is a symbol as artifacts write it: "./booking.Booking.Cancel", or
// ".Booking" in the root package.
type reference struct {
	text, name string
	target     tooling.Target
	hasPackage bool
}

// resolveReference tries each dot in turn, since a directory name can contain one too.
func (c *Code) resolveReference(text string) reference {
	for i := strings.LastIndex(text, "/") + 1; i < len(text); i++ {
		if text[i] != '.' {
			continue
		}
		if pkg, ok := c.workspace.Lookup(path.Join(".", text[:i])); ok {
			return reference{text, text[i+1:], c.workspace.Target(pkg), true}
		}
	}
	return reference{text: text}
}

func (r reference) newRule(id string) proof.Rule {
	return proof.Rule{ID: id, Kind: proof.Codespec, Group: r.target.ID}
}

// getSymbols returns the declarations of r's package. If r is not among them it
// reports why, as a failure only if isRequired is set, and returns nil.
func (r reference) getSymbols(p *proof.Pass, declared Position, isRequired bool) (symbols.Result, error) {
	missing := declared.applyTo(proof.Observation{
		Outcome: proof.Failed, Subject: r.text, Detail: r.text + " names no Go package of this project",
		Remedy: "correct the name, or run warrant generate to declare a missing aggregate",
	})
	if r.hasPackage {
		result, err := newPackageStep(analyzerSpec{name: symbolsAnalyzer}, r.target, false).Get(p)
		if err != nil || result.reportProblem(p, r.target.Package) {
			return nil, err
		}
		if _, ok := result.Symbols[r.name]; ok {
			return result.Symbols, nil
		}
		missing.Detail = fmt.Sprintf("%s declares no %s%s", r.target.ImportPath, r.name, suggest.Hint(r.name, slices.Sorted(maps.Keys(result.Symbols))))
	} else {
		p.MarkPure()
	}
	if isRequired {
		p.Report(missing)
	} else {
		reportOpen(p, missing)
	}
	return nil, nil
}

// reportSymbol reports a symbol as ok unless it is a stub.
func reportSymbol(p *proof.Pass, pkg tooling.Package, name string, symbol symbols.Symbol) {
	o := setPosition(pkg, symbol.At, proof.Observation{Outcome: proof.OK, Subject: name})
	if symbol.Stub {
		o.Detail, o.Remedy = name+" is still a stub", "write "+name
		reportOpen(p, o)
		return
	}
	p.Report(o)
}

// Symbol returns the evidence that a declaration exists and is more than a stub.
// It is named after its package's directory, as in "./booking.Booking.Cancel", or
// ".Booking" in the root package.
func (c *Code) Symbol(name string) proof.Primitive {
	r := c.resolveReference(name)
	return r.newRule("symbol:"+name).Bind(r, checkSymbol)
}

func checkSymbol(_ context.Context, p *proof.Pass, r reference) error {
	all, err := r.getSymbols(p, Position{}, true)
	if all != nil {
		reportSymbol(p, r.target.Package, r.name, all[r.name])
	}
	return err
}
