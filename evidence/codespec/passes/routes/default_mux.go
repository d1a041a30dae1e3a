package routes

import (
	"slices"
	"strings"
)

// A muxUse says whether a server has the default mux as its handler.
type muxUse int

const (
	unserved muxUse = iota
	maybeServed
	assumedServed // it escapes to code that is not analyzed
	served
)

func (l *linker) findDefaultMuxUse(results []*Result) (use muxUse) {
	for _, r := range l.resolveSources(l.flows[servedNode]) {
		if r.Node == defaultMux && r.Strip == "" && !r.merged {
			return served
		}
		if r.Node == defaultMux || r.Node == nilHandler {
			use = maybeServed
		}
	}
	var bare, configured []string
	for _, result := range results {
		bare, configured = append(bare, result.BareServers...), append(configured, result.ConfiguredServers...)
	}
	// An assignment to a server that cannot be identified may set the Handler of any.
	mayBeConfigured := slices.ContainsFunc(configured, func(node string) bool { return node == "" || !slices.Contains(bare, node) })
	for _, node := range bare {
		switch {
		case node != "" && slices.Contains(configured, node):
		case mayBeConfigured:
			use = maybeServed
		default:
			return served
		}
	}
	if slices.ContainsFunc(l.resolveSources(l.flows[escapedNode]), func(r router) bool { return r.Node == defaultMux }) {
		return assumedServed
	}
	return use
}

// mentionsDefaultMux reports whether the package may serve the default mux or register a route on it.
func (result *Result) mentionsDefaultMux() bool {
	isDefault := func(s source) bool { return s.Node == defaultMux || s.Node == nilHandler }
	return len(result.BareServers) > 0 || slices.ContainsFunc(result.Flows, func(f flow) bool { return isDefault(f.From) }) ||
		slices.ContainsFunc(result.Calls, func(call registration) bool {
			return slices.ContainsFunc(call.Router, isDefault) || slices.ContainsFunc(call.Handler, isDefault)
		})
}

// An importedLeaf is a route that a dependency registers for the package pkg.
type importedLeaf struct {
	importedRoute
	pkg string
}

// collectImportedRoutes returns each route that a dependency registers in a program that uses
// the default mux. Another program of the same project may import anything.
func collectImportedRoutes(results []*Result) (leaves []importedLeaf) {
	imports, importers := map[string][]string{}, map[string][]string{}
	var users []string
	for _, result := range results {
		imports[result.ImportPath] = append(imports[result.ImportPath], result.Imports...)
		for _, path := range result.Imports {
			importers[path] = append(importers[path], result.ImportPath)
		}
		if result.mentionsDefaultMux() {
			users = append(users, result.ImportPath)
		}
	}
	linked := findReachable(findReachable(users, importers), imports)
	seen := map[[2]string]bool{}
	for _, result := range results {
		if len(result.Imported) == 0 || !slices.Contains(linked, result.ImportPath) {
			continue
		}
		for _, route := range result.Imported {
			_, isAnalyzed := imports[route.Origin] // as another module of the project
			if key := [2]string{route.Origin, route.Pattern}; !isAnalyzed && !seen[key] {
				seen[key], leaves = true, append(leaves, importedLeaf{route, result.Package})
			}
		}
	}
	return leaves
}

// findReachable returns start and every node that edges lead to from it.
func findReachable(start []string, edges map[string][]string) (nodes []string) {
	visited := map[string]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !visited[node] {
			visited[node], nodes, queue = true, append(nodes, node), append(queue, edges[node]...)
		}
	}
	return nodes
}

// expandImportedRoutes returns the routes of leaves, or none if the default mux is not served.
// hasOwnRoutes is set if the project registers on that mux too, and so means to serve it.
func (l *linker) expandImportedRoutes(leaves []importedLeaf, hasOwnRoutes bool) (all []Route) {
	isServed := l.defaultMuxUse >= assumedServed || len(l.mounts[defaultMux]) > 0 || hasOwnRoutes && (l.servedNodes == nil || l.defaultMuxUse == maybeServed)
	if !isServed && l.defaultMuxUse == unserved {
		return nil
	}
	for _, leaf := range leaves {
		route := Route{Path: leaf.Pattern, Origin: leaf.Origin, isSubtree: strings.HasSuffix(leaf.Pattern, "/"), servesHead: true}
		if fields := strings.Fields(leaf.Pattern); len(fields) == 2 {
			route.Method, route.Path = fields[0], fields[1]
		}
		switch {
		case !isServed:
			route.Undecided = leaf.Origin + " registers routes on http.DefaultServeMux, and a server's handler may be nil"
			route.Remedy = "give each server its handler where it is created"
		case leaf.Pattern == "":
			route.Undecided = leaf.Origin + " may register routes on http.DefaultServeMux whose paths are not constant"
			route.Remedy = "serve a mux of your own instead of the default one"
		}
		for _, route := range l.applyMounts(route, router{Node: defaultMux}, nil) {
			if route.Package == "" {
				route.Package, route.At = leaf.pkg, leaf.At
			}
			all = append(all, route)
		}
	}
	return all
}
