package routes

import (
	"slices"
	"strings"
)

// Serves reports whether the route serves a page, written as "GET /rooms/{id}" or "/rooms/:id".
// The names of parameters do not matter, and a missing method, on either side, stands for any.
// In net/http, GET includes HEAD, and a final slash matches the rest of the path.
func (r Route) Serves(page string) bool {
	method, path := splitPage(page)
	if r.Undecided != "" || method != "" && !r.acceptsMethod(method) {
		return false
	}
	declared, registered := splitPattern(path), splitPattern(r.Path)
	last := len(registered) - 1
	switch {
	case slices.Equal(declared, registered):
		return true
	case r.isSubtree:
		return slices.Equal(declared, append(registered[:last], restWildcard))
	case strings.HasSuffix(r.Path, "...}"): // net/http's other spelling of a final slash
		return slices.Equal(declared, append(registered[:last], ""))
	}
	return r.optionalTrailingSlash && slices.Equal(append(declared, ""), registered)
}

// IsDeclaredBy reports whether the route serves page, and page is not just a part of it: HEAD
// of a GET route, or the "{$}" of a path that matches more.
func (r Route) IsDeclaredBy(page string) bool {
	method, path := splitPage(page)
	matchesRest := r.isSubtree || strings.HasSuffix(r.Path, "...}")
	return r.Serves(page) && (method == "" || r.Method == "" || method == r.Method) && (!matchesRest || !strings.HasSuffix(path, "{$}"))
}

func splitPage(page string) (method, path string) {
	if fields := strings.Fields(page); len(fields) == 2 {
		return strings.ToUpper(fields[0]), fields[1]
	}
	return "", strings.TrimSpace(page)
}

func (r Route) acceptsMethod(method string) bool {
	return r.Method == "" || r.Method == method || r.servesHead && r.Method == "GET" && method == "HEAD"
}

// restrictMethod returns r with only the methods that mount passes on, and whether any is left.
func (r Route) restrictMethod(mount registration) (Route, bool) {
	outer := Route{Method: mount.Method, servesHead: mount.ServesHead}
	r.servesHead = r.acceptsMethod("HEAD") && outer.acceptsMethod("HEAD")
	switch {
	case r.Method != "" && outer.acceptsMethod(r.Method), outer.Method == "":
		return r, true
	case r.acceptsMethod(outer.Method):
		r.Method = outer.Method
		return r, true
	}
	return r, false
}

const (
	segmentWildcard = "{}"
	restWildcard    = "{...}"
)

// splitPattern splits path into segments, and normalizes the wildcard syntax of every router.
func splitPattern(path string) []string {
	var normalized strings.Builder
	depth, start := 0, 0
	for i, c := range path {
		switch {
		case c == '{':
			if depth++; depth == 1 {
				start = i
			}
		case c == '}' && depth > 0:
			if depth--; depth > 0 {
				continue
			}
			if name := path[start+1 : i]; strings.HasSuffix(name, "...") {
				normalized.WriteString(restWildcard)
			} else if name != "$" {
				normalized.WriteString(segmentWildcard)
			}
		case depth == 0:
			normalized.WriteRune(c)
		}
	}
	parts := strings.Split(normalized.String(), "/")
	for i, part := range parts {
		if strings.HasPrefix(part, ":") {
			parts[i] = segmentWildcard
		} else if strings.HasPrefix(part, "*") {
			parts[i] = restWildcard
		}
	}
	return parts
}

// checkPatternSyntax returns the reason that call's router does not support the syntax of path, or "".
func checkPatternSyntax(call registration, path string) (reason, remedy string) {
	first, _, _ := strings.Cut(call.Path, "/")
	host := call.Family == netHTTP && (strings.Contains(first, ".") || first == "localhost")
	switch {
	case call.Legacy && (call.Method != "" || strings.Contains(path, "{")):
		return "net/http reads methods and wildcards in a pattern only from Go 1.22", "raise the go line of go.mod"
	case (call.Family == netHTTP || call.Family == chi) && first != "" && !host:
		return call.Path + " does not start with a slash", "add the slash"
	}
	for part := range strings.SplitSeq(path, "/") {
		colon, star, braces := strings.HasPrefix(part, ":"), strings.HasPrefix(part, "*"), strings.HasPrefix(part, "{")
		switch {
		case call.Family == netHTTP && (colon || star):
			return "net/http takes " + part + " literally", "write {name} or {name...}"
		case call.Family == chi && (colon || braces && strings.HasSuffix(part, "...}")):
			return "chi does not read " + part + " as other routers do", "write {name} or *"
		case call.Family == gin && braces:
			return "gin takes " + part + " literally", "write :name or *name"
		}
	}
	return "", ""
}

// patternCovers reports whether a handler registered at pattern receives requests for path.
func patternCovers(pattern, path string, mounted bool) bool {
	outer, inner := splitPattern(pattern), splitPattern(path)
	for i, part := range outer {
		if i == len(outer)-1 && (part == "" || part == restWildcard) {
			return mounted || i < len(inner)
		}
		if i >= len(inner) {
			return false
		}
		if inner[i] == restWildcard || inner[i] == "" && i > 0 && i == len(inner)-1 {
			return true
		}
		if part != inner[i] && part != segmentWildcard && inner[i] != segmentWildcard {
			return false
		}
	}
	return mounted || len(inner) == len(outer)
}

func joinPath(prefix, path string) string {
	if prefix == "" && strings.Contains(strings.Split(path, "/")[0], ".") {
		return path // path starts with a host
	}
	if path == "" {
		return prefix
	}
	return strings.TrimSuffix(prefix, "/") + "/" + strings.TrimPrefix(path, "/")
}
