package routes

import (
	"cmp"
	"go/token"
	"slices"
	"strings"
)

// A Route is one registration, with its full path.
type Route struct {
	// Package is the import path of the code at At.
	Package string
	At      token.Position
	// Method is empty if the route serves every method.
	Method string
	Path   string
	// Undecided says why the route is not known, or may not be served. Method and Path are then empty.
	Undecided string
	// Origin is the import path of the dependency that registers the route, or "". At is then
	// the import or call that causes it.
	Origin string
	// Remedy describes the change that would make the route decidable.
	Remedy string

	// optionalTrailingSlash is set if the path is also served without its final slash.
	optionalTrailingSlash bool
	// isSubtree is set if a final slash matches the rest of the path, as in net/http.
	isSubtree bool
	// servesHead is set if the method GET includes HEAD.
	servesHead bool
}

// String returns the route as a page would declare it.
func (r Route) String() string { return strings.TrimSpace(r.Method + " " + r.Path) }

// A router is one value that a source can have.
type router struct {
	source
	// merged is set if the value flowed through a node that represents several variables.
	merged bool
}

type mount struct {
	registration
	pkg           string
	parent, child router
}

// A leaf is a registration whose handler is not a router.
type leaf struct {
	registration
	pkg     string
	routers []router
}

type linker struct {
	flows    map[string][]source
	resolved map[string][]router
	stack    []string // the nodes being resolved
	cycles   int
	mounts   map[string][]mount // by the child's origin
	budget   int

	origins       map[string]string // the family of each router that has routes, by node
	servedNodes   map[string]bool   // the result of [linker.findServedNodes]
	defaultMuxUse muxUse            // by servers, apart from mounts
}

func newLinker(results []*Result) *linker {
	l := &linker{
		flows: map[string][]source{}, resolved: map[string][]router{}, mounts: map[string][]mount{}, origins: map[string]string{},
		budget: 2_000_000,
	}
	for _, result := range results {
		for _, f := range result.Flows {
			l.flows[f.To] = append(l.flows[f.To], f.From)
		}
	}
	for _, result := range results {
		for _, call := range result.Calls {
			for _, r := range l.resolveSources(call.Router) {
				if r.Node != "" && (r.Family != "" || !call.Guess) {
					l.origins[r.Node] = cmp.Or(r.Family, call.Family)
				}
			}
		}
	}
	l.defaultMuxUse = l.findDefaultMuxUse(results)
	l.servedNodes = l.findServedNodes()
	return l
}

// Link returns the routes of a program, given the results of all its packages.
// Where no server is started, a router that is never mounted is taken to serve from the root.
func Link(results []*Result) []Route {
	l := newLinker(results)
	hasOwnDefaultRoutes, imported := l.origins[defaultMux] != "", collectImportedRoutes(results)
	if len(imported) > 0 {
		l.origins[defaultMux] = netHTTP
	}
	var leaves []leaf
	var routes []Route
	for _, result := range results {
		for _, call := range result.Calls {
			routers := slices.DeleteFunc(l.resolveSources(call.Router), func(r router) bool {
				return call.Guess && r.Lost == "" && cmp.Or(l.origins[r.Node], netHTTP) != call.Family
			})
			children := slices.DeleteFunc(l.resolveSources(call.Handler), func(r router) bool { return l.origins[r.Node] == "" })
			for _, child := range children {
				child.Family = l.origins[child.Node]
				for _, parent := range routers {
					l.mounts[child.Node] = append(l.mounts[child.Node], mount{call, result.Package, parent, child})
				}
			}
			if len(children) == 0 && (len(routers) > 0 || !call.Guess) {
				leaves = append(leaves, leaf{call, result.Package, routers})
			}
		}
		for _, escape := range result.Gifts {
			if !slices.ContainsFunc(results, func(r *Result) bool { return r.Package == escape.Package }) {
				routes = append(routes, Route{Package: result.Package, At: escape.At, Undecided: "the router is passed to " + escape.Callee + ", which may add routes"})
			}
		}
	}
	for _, leaf := range leaves {
		for _, route := range l.expandRegistration(leaf.registration, leaf.routers) {
			if route.Package == "" {
				route.Package, route.At = leaf.pkg, leaf.At
			}
			routes = append(routes, route)
		}
	}
	routes = append(routes, l.expandImportedRoutes(imported, hasOwnDefaultRoutes)...)
	for i, route := range routes {
		if route.Undecided != "" {
			const defaultRemedy = "register routes with constant paths, or describe the function that registers them under routers in the configuration"
			routes[i] = Route{Package: route.Package, At: route.At, Undecided: route.Undecided, Remedy: cmp.Or(route.Remedy, defaultRemedy)}
		}
	}
	slices.SortFunc(routes, func(a, b Route) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.At.Filename, b.At.Filename), cmp.Compare(a.At.Line, b.At.Line),
			cmp.Compare(a.String(), b.String()), cmp.Compare(a.Undecided, b.Undecided))
	})
	return slices.Compact(routes)
}

// expandRegistration returns the full routes of one registration on each of routers.
func (l *linker) expandRegistration(call registration, routers []router) (all []Route) {
	if call.Lost != "" {
		return []Route{{Undecided: call.Lost}}
	}
	if len(routers) == 0 {
		return []Route{{Undecided: "the router cannot be found"}}
	}
	path := call.Path
	if call.Role == Mount {
		path = joinPath(path, "/*")
	}
	merged := map[string]bool{}
	for _, r := range routers {
		route := Route{Method: call.Method, Path: cmp.Or(joinPath(r.Prefix, path), "/"), optionalTrailingSlash: call.Family == chi && path == "/", Undecided: r.Lost}
		route.isSubtree, route.servesHead = call.Family == netHTTP && strings.HasSuffix(path, "/"), call.ServesHead
		if r.Lost == "" {
			route.Undecided, route.Remedy = diagnoseRegistration(call, r)
		}
		for _, route := range l.applyMounts(route, r, nil) {
			if route.Undecided == "" && r.merged {
				merged[route.Path] = true
			}
			all = append(all, route)
		}
	}
	if len(merged) > 1 {
		return []Route{{Undecided: "it may be registered on any of several routers"}}
	}
	return all
}

// diagnoseRegistration returns the reason that call is unreachable or has a malformed pattern, or "".
func diagnoseRegistration(call registration, target router) (reason, remedy string) {
	if call.Uncalled != "" {
		return "nothing calls " + call.Uncalled + ", which registers it", "call " + call.Uncalled + ", or remove it"
	}
	return checkPatternSyntax(call, joinPath(target.Prefix, call.Path))
}

// applyMounts prefixes route with each chain of mounts above target.
func (l *linker) applyMounts(route Route, target router, visited []string) (all []Route) {
	mounts := l.mounts[target.Node]
	if l.budget--; slices.Contains(visited, target.Node) || l.budget < 0 {
		route.Undecided = "its routers are mounted in a way that cannot be followed"
	}
	if len(mounts) == 0 && route.Undecided == "" && l.servedNodes != nil && !l.servedNodes[target.Node] {
		route.Undecided, route.Remedy = route.String()+" is on a router that no server uses", "mount that router, or register the route on one that is served"
	}
	if len(mounts) == 0 || route.Undecided != "" {
		return []Route{route}
	}
	if target.Node == defaultMux && l.defaultMuxUse == served {
		all = append(all, route)
	}
	merged := map[string]bool{}
	for _, m := range mounts {
		mounted, hasMethod := route.restrictMethod(m.registration)
		reason, remedy := cmp.Or(m.Lost, m.parent.Lost, m.child.Lost), ""
		if reason == "" {
			reason, remedy = diagnoseRegistration(m.registration, m.parent)
		}
		if reason != "" {
			all = append(all, Route{Package: m.pkg, At: m.At, Undecided: reason, Remedy: remedy})
			continue
		}
		mountPath := joinPath(m.parent.Prefix, m.Path)
		if m.Role == Mount && (m.child.Family == m.Family || m.Family != chi) {
			mounted.Path = joinPath(mountPath, route.Path)
		} else if mounted.Path = m.child.Strip + route.Path; m.Family == chi && len(l.mounts[m.parent.Node]) > 0 {
			// chi does not strip the prefix from the URL, so the child's paths must already contain it.
			mounted.Undecided = "its router is not chi's but is mounted below a chi sub-router"
		} else if mounted.Undecided == "" && !patternCovers(mountPath, mounted.Path, m.Role == Mount) {
			continue
		}
		if !hasMethod {
			continue
		}
		for _, expanded := range l.applyMounts(mounted, m.parent, append(visited, target.Node)) {
			if all = append(all, expanded); m.child.merged || m.parent.merged {
				merged[expanded.Path] = true
			}
		}
	}
	if len(merged) > 1 {
		return []Route{{Undecided: "its router may be mounted at any of several paths"}}
	}
	return all
}
