package routes

import (
	"cmp"
	"slices"
	"strings"
)

// resolveSources returns the routers that sources can evaluate to.
func (l *linker) resolveSources(sources []source) (all []router) {
	for _, from := range sources {
		found := []router{{Node: from.Node, Family: from.Family}}
		if from.Family == "" && from.Node != "" {
			found = l.resolveNode(from.Node, from.Prefix+from.Strip != "")
		}
		for _, r := range found {
			r.Prefix, r.Strip, r.Lost = joinPath(r.Prefix, from.Prefix), from.Strip+r.Strip, cmp.Or(r.Lost, from.Lost)
			if l.budget--; !slices.Contains(all, r) {
				all = append(all, r)
			}
		}
	}
	return all
}

// resolveNode returns the routers that a node can hold.
func (l *linker) resolveNode(name string, extended bool) []router {
	if found, ok := l.resolved[name]; ok {
		return found
	}
	unresolved := func(reason string) []router { return []router{{Lost: reason}} }
	if l.budget < 0 {
		return unresolved("there are too many routers to follow")
	}
	if start := slices.Index(l.stack, name); start >= 0 {
		l.cycles++
		if extended || slices.Contains(l.stack[start:], "") {
			return unresolved("its group is built in a loop")
		}
		return nil
	}
	depth, cycles := len(l.stack), l.cycles
	if extended {
		l.stack = append(l.stack, "") // marks that a prefix was added on this edge
	}
	l.stack = append(l.stack, name)
	found := l.resolveSources(l.flows[name])
	l.stack = l.stack[:depth]

	kind := strings.TrimPrefix(name, resultKind)
	switch dynamic := strings.HasPrefix(kind, methodKind) || strings.HasPrefix(kind, funcKind); {
	case len(found) > 0 || l.cycles > cycles:
		for i := range found {
			found[i].merged = found[i].merged || len(found) > 1 && (dynamic || strings.HasPrefix(name, fieldKind))
		}
	case strings.HasPrefix(name, methodKind): // never called through an interface
	case dynamic:
		found = unresolved("the router comes from a call that cannot be followed")
	default: // no flow assigns the node, so it is a distinct router
		found = []router{{Node: name}}
	}
	if l.cycles == cycles || depth == 0 {
		l.resolved[name] = found
	}
	return found
}
