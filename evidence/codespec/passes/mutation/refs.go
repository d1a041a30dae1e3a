package mutation

import (
	"go/types"
	"slices"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// A ref identifies a memory region that a value may point into: a root, the number of
// dereferences from it, and two flags.
type ref uint32

// The root index ranges.
const (
	rootOtherGlobals = 0       // globals that cannot hold an aggregate
	rootAllocated    = 1       // in a summary, all memory that the function allocated
	firstInput       = 2       // the receiver, the parameters, then the captured variables
	firstGlobal      = 1 << 12 // this package's globals that can hold an aggregate
	firstLocal       = 1 << 20 // one for each allocation site
)

const (
	// shortened marks a slice that was resliced with a high bound, so that append may overwrite elements.
	shortened ref = 1 << iota
	// weak marks a may-alias: the value was loaded from a region with several possible pointees.
	weak
)

// maxDepth is the largest depth of a ref. It also represents every greater depth.
const maxDepth = 3

func newRef(root, depth int) ref { return ref(root<<4 | min(depth, maxDepth)<<2) }

func (r ref) root() int             { return int(r >> 4) }
func (r ref) depth() int            { return int(r >> 2 & 3) }
func (r ref) hasFlag(flag ref) bool { return r&flag != 0 }
func (r ref) region() ref           { return r &^ (weak | shortened) }
func (r ref) flags() ref            { return r & (weak | shortened) }
func (r ref) isLocal() bool         { return r.root() >= firstLocal }

// isNonLocal reports whether the region existed before the call and may be an aggregate.
func (r ref) isNonLocal() bool { return r.root() >= firstInput && !r.isLocal() }

// isInput reports whether the caller supplied the region.
func (r ref) isInput() bool { return r.root() >= firstInput && r.root() < firstGlobal }

// A refSet is an immutable sorted set.
type refSet []ref

func newRefSet(list []ref) refSet {
	slices.Sort(list)
	return slices.Compact(list)
}

func (s refSet) union(other refSet) refSet {
	if len(s) == 0 {
		return other
	}
	for _, r := range other {
		if _, found := slices.BinarySearch(s, r); !found {
			return newRefSet(slices.Concat(s, other))
		}
	}
	return s
}

func (s refSet) mapRefs(transform func(ref) ref) refSet {
	changed := make([]ref, len(s))
	for i, r := range s {
		changed[i] = transform(r)
	}
	return newRefSet(changed)
}

func (s refSet) withFlags(flags ref) refSet {
	if flags == 0 {
		return s
	}
	return s.mapRefs(func(r ref) ref { return r | flags })
}

func (s refSet) filter(keep func(ref) bool) refSet {
	return slices.DeleteFunc(slices.Clone(s), func(r ref) bool { return !keep(r) })
}

func unionAll(sets []refSet) (all refSet) {
	for _, s := range sets {
		all = all.union(s)
	}
	return all
}

// hasPointers reports whether memory can be changed through a value of type t.
func hasPointers(t types.Type) bool {
	if name := program.TypeName(t); program.PackagePath(name) == "time" && name.Name() == "Location" {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.UnsafePointer
	case *types.Array:
		return hasPointers(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if hasPointers(field.Type()) {
				return true
			}
		}
		return false
	}
	return true
}

// findPointerDepth returns the least depth at which a value of type t can point to a
// named type that matches.
func findPointerDepth(t types.Type, matches func(*types.TypeName) bool) (int, bool) {
	seen := map[*types.TypeName]bool{}
	var next []types.Type
	var containsMatch func(t types.Type, pointed bool) bool
	containsMatch = func(t types.Type, pointed bool) bool {
		if named, ok := types.Unalias(t).(*types.Named); ok {
			name := named.Obj()
			if pointed && matches(name) {
				return true
			}
			// A standard-library type can contain a user type only as a type argument.
			if program.IsStandard(program.PackagePath(name)) || seen[name] {
				next = slices.AppendSeq(next, named.TypeArgs().Types())
				return false
			}
			seen[name] = pointed
		}
		switch t := t.Underlying().(type) {
		case *types.Array:
			return containsMatch(t.Elem(), pointed)
		case *types.Struct:
			for field := range t.Fields() {
				if containsMatch(field.Type(), pointed) {
					return true
				}
			}
		case *types.Map:
			next = append(next, t.Key(), t.Elem())
		case interface{ Elem() types.Type }:
			next = append(next, t.Elem())
		}
		return false
	}
	containsMatch(t, false)
	for depth := 0; len(next) > 0; depth++ {
		level := next
		next = nil
		if slices.ContainsFunc(level, func(t types.Type) bool { return containsMatch(t, true) }) {
			return depth, true
		}
	}
	return 0, false
}
