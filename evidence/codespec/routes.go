package codespec

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"github.com/warrantproof/warrant/evidence/codespec/passes/routes"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/proof"
)

// A Page is a route that should be served, as "GET /rooms/{id}".
type Page struct {
	Route    string
	Declared Position
}

// Routes returns the evidence that the pages are exactly the routes that the code
// registers, with net/http, chi, gin or a described router. A route that is not
// constant is open, and so is a page that such a route might serve.
func (c *Code) Routes(pages []Page, described ...routes.Call) proof.Primitive {
	params := routesParams{pages, analyzerSpec{name: routesAnalyzer, routers: described}, c.listTargets()}
	return proof.Rule{ID: "routes", Kind: proof.Codespec}.Bind(params, checkRoutes)
}

type routesParams struct {
	pages    []Page
	analyzer analyzerSpec
	targets  []tooling.Target
}

func checkRoutes(_ context.Context, p *proof.Pass, params routesParams) error {
	p.MarkPure() // there may be no targets
	reports, err := analyzeAll(p, params.analyzer, params.targets, false)
	if err != nil {
		return err
	}
	var results []*routes.Result
	packages, allLoaded := map[string]tooling.Package{}, true
	for i, target := range params.targets {
		packages[target.ID] = target.Package
		if reports[i].reportProblem(p, target.Package) {
			allLoaded = false
		} else if reports[i].Routes != nil {
			result := *reports[i].Routes
			result.Package = target.ID // two modules may share an import path
			results = append(results, &result)
		}
	}
	if allLoaded { // otherwise a missing mount would give other packages' routes the wrong path
		compareRoutes(p, params.pages, routes.Link(results), packages)
	}
	return nil
}

func compareRoutes(p *proof.Pass, pages []Page, found []routes.Route, packages map[string]tooling.Package) {
	served, undecided := make([]bool, len(pages)), false
	var undeclared []string
	for _, route := range found {
		o := setPosition(packages[route.Package], route.At, proof.Observation{Outcome: proof.OK, Subject: route.String()})
		if route.Undecided != "" {
			o.Subject, o.Detail, o.Remedy, undecided = "route", route.Undecided, route.Remedy, true
			reportOpen(p, o)
			continue
		}
		declared := false
		for i, page := range pages {
			if route.Serves(page.Route) {
				served[i], declared = true, declared || route.IsDeclaredBy(page.Route)
			}
		}
		if !declared {
			undeclared = append(undeclared, o.Subject)
			o.Outcome, o.Detail = proof.Failed, o.Subject+" is served, and no page declares it"
			o.Remedy, o.Skeleton = "add a page for it, or remove the route", formatPageSkeleton(o.Subject)
			if route.Origin != "" {
				o.Detail += ": " + route.Origin + " registers it on http.DefaultServeMux"
				o.Remedy = "add a page for it, or serve a mux of your own instead of the default one"
			}
		}
		p.Report(o)
	}
	for i, page := range pages {
		if served[i] {
			continue
		}
		o := page.Declared.applyTo(proof.Observation{
			Outcome: proof.Failed, Subject: page.Route, Detail: page.Route + " is declared, and no router serves it" + suggest.Hint(page.Route, undeclared),
			Remedy: "register the route, or correct the page",
		})
		if undecided {
			o.Detail = page.Route + " is not among the routes that are known"
			reportOpen(p, o)
			continue
		}
		if len(found) == 0 {
			o.Remedy += "; a router other than net/http, chi or gin needs describing under routers in the configuration"
		}
		p.Report(o)
	}
}

func formatPageSkeleton(route string) string {
	quoted, _ := json.Marshal(route, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true)) // a string always encodes
	return fmt.Sprintf("{\"kind\": \"page\", \"slug\": \"%s\", \"route\": %s}\n", suggest.Slug(route+" page"), quoted)
}
