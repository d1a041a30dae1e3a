package mutation

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A frame computes the flow-insensitive points-to sets of one function's values, and the
// effects of each instruction on non-local memory.
type frame struct {
	*solver
	fn        *ssa.Function
	values    map[slot]refSet
	contents  map[ref]refSet
	locals    map[allocationSite]ref
	sites     []allocationSite // the allocation site of each local region
	imprecise map[ref]bool     // local regions that point to several roots
	changed   bool
	budget    int

	current ssa.Instruction
	events  []event
	active  []*ssa.Function // callbacks being applied
}

// An allocationSite is an instruction that allocates, or a function used as a value.
type allocationSite interface{ Pos() token.Pos }

// A slot is a value, or one result of a call.
type slot struct {
	value  ssa.Value
	result int
}

// An event is an effect at one instruction. Its Outcomes are those of that instruction.
type event struct {
	effect
	instruction ssa.Instruction
}

// summarizeFunction returns the summary of fn, or nil if the budget is exceeded even with all allocations merged.
func summarizeFunction(s *solver, fn *ssa.Function) *summary {
	f := &frame{solver: s, fn: fn, locals: map[allocationSite]ref{}, imprecise: map[ref]bool{}, budget: 20_000}
	for _, block := range fn.Blocks {
		f.budget += 50 * len(block.Instrs)
	}
	f.runToFixedPoint()
	// The analysis is field-insensitive, so a load from a region that points to several roots is weak.
	for region, pointees := range f.contents {
		if s.coarse[fn] || pointees[0].root() != pointees[len(pointees)-1].root() {
			f.imprecise[region] = true
		}
	}
	if len(f.imprecise) > 0 && len(f.events) > 0 {
		f.runToFixedPoint()
	}
	if f.budget < 0 {
		if s.coarse[fn] {
			return nil
		}
		s.coarse[fn] = true
		return summarizeFunction(s, fn)
	}
	sum := &summary{Results: make([]refSet, fn.Signature.Results().Len())}
	f.exportPointsTo(sum)
	f.computeOutcomes(sum)
	return sum
}

func (f *frame) runToFixedPoint() {
	f.values, f.contents = map[slot]refSet{}, map[ref]refSet{}
	for i, input := range listInputs(f.fn) {
		f.assignValue(input, refSet{newRef(firstInput+i, 0)})
	}
	for f.changed = true; f.changed && f.budget >= 0; {
		f.changed, f.events = false, f.events[:0]
		for _, block := range f.fn.Blocks {
			for _, f.current = range block.Instrs {
				if f.budget--; f.budget < 0 {
					return
				}
				f.executeInstruction()
			}
		}
	}
}

func listInputs(fn *ssa.Function) (all []ssa.Value) {
	for _, param := range fn.Params {
		all = append(all, param)
	}
	for _, captured := range fn.FreeVars {
		all = append(all, captured)
	}
	return all
}

func (f *frame) executeInstruction() {
	switch in := f.current.(type) {
	case ssa.CallInstruction:
		f.executeCall(in)
	case *ssa.Store:
		f.recordAccess(f.pointsTo(in.Addr), effectWrite, "sets ", in.Addr)
		f.store(f.pointsTo(in.Addr), f.pointsTo(in.Val))
	case *ssa.MapUpdate:
		f.recordAccess(f.pointsTo(in.Map), effectWrite, "sets an entry of ", in.Map)
		f.store(f.pointsTo(in.Map), f.pointsTo(in.Key).union(f.pointsTo(in.Value)))
	case *ssa.Send:
		f.executeChannelOp(in.Chan, in.X)
	case *ssa.Select:
		for _, state := range in.States {
			f.assignValue(in, f.executeChannelOp(state.Chan, state.Send))
		}
	case *ssa.UnOp:
		if in.Op == token.ARROW {
			f.assignValue(in, f.executeChannelOp(in.X, nil))
		} else if hasPointers(in.Type()) {
			f.assignValue(in, f.load(f.pointsTo(in.X)))
		}
	case *ssa.Lookup:
		f.assignValue(in, f.load(f.pointsTo(in.X)))
	case *ssa.Next:
		f.assignValue(in, f.load(f.pointsTo(in.Iter)))
	case *ssa.Extract:
		if _, ok := in.Tuple.(*ssa.Call); ok {
			f.assignValue(in, f.values[slot{in.Tuple, in.Index}])
		} else {
			f.assignValue(in, f.pointsTo(in.Tuple))
		}
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan:
		f.assignValue(in.(ssa.Value), f.allocateRegion(in))
	case *ssa.MakeClosure:
		f.assignValue(in, f.allocateRegion(in))
		for _, binding := range in.Bindings {
			f.store(f.pointsTo(in), f.pointsTo(binding))
		}
	case *ssa.Slice:
		if in.High != nil && !isClipped(in) {
			f.assignValue(in, f.pointsTo(in.X).withFlags(shortened))
		} else {
			f.assignValue(in, f.pointsTo(in.X))
		}
	case *ssa.Convert:
		if basic, ok := in.Type().Underlying().(*types.Basic); ok && basic.Kind() == types.Uintptr {
			f.recordAccess(f.findReachable(f.pointsTo(in.X)), effectEscape, "takes the raw address of ", in.X)
		}
		f.assignValue(in, f.pointsTo(in.X).union(f.allocateRegion(in)))
	case *ssa.MakeInterface:
		f.recordFormatterEffects(in.X)
		f.assignValue(in, f.pointsTo(in.X))
	case *ssa.IndexAddr:
		f.assignValue(in, f.pointsTo(in.X))
	case ssa.Value: // the remaining instructions select from their operands or convert them
		for _, operand := range f.current.Operands(nil) {
			f.assignValue(in, f.pointsTo(*operand))
		}
	}
}

func (f *frame) pointsTo(v ssa.Value) refSet {
	switch v := v.(type) {
	case *ssa.Global:
		return refSet{f.globalRef(v)}
	case *ssa.Function:
		return f.allocateRegion(v)
	}
	return f.values[slot{value: v}]
}

func (f *frame) assignValue(v ssa.Value, to refSet) {
	if len(to) > 0 && hasPointers(v.Type()) {
		f.extendSlot(slot{value: v}, to)
	}
}

func (f *frame) extendSlot(s slot, to refSet) {
	if grown := f.values[s].union(to); len(grown) > len(f.values[s]) {
		f.values[s], f.changed = grown, true
	}
}

func (f *frame) allocateRegion(site allocationSite) refSet {
	switch site.(type) {
	case *ssa.Function, *ssa.MakeClosure:
	default:
		if f.coarse[f.fn] {
			site = nil
		}
	}
	r, ok := f.locals[site]
	if !ok {
		r = newRef(firstLocal+len(f.sites), 0)
		f.locals[site], f.sites = r, append(f.sites, site)
	}
	return refSet{r}
}

// load returns what the pointers stored in the regions point to.
func (f *frame) load(from refSet) refSet {
	var found []ref
	for _, r := range from {
		weakFlag := r & weak
		if r.isNonLocal() {
			found = append(found, newRef(r.root(), r.depth()+1)|weakFlag)
		} else if r.root() == rootOtherGlobals {
			found = append(found, rootOtherGlobals)
		}
		if !r.isLocal() || f.imprecise[r.region()] {
			weakFlag = weak
		}
		for _, pointees := range f.contents[r.region()] {
			if pointees.isNonLocal() {
				pointees |= weakFlag
			}
			found = append(found, pointees|r&weak)
		}
	}
	f.budget -= len(found) / 4
	return newRefSet(found)
}

// findReachable returns the transitive closure of from under load.
func (f *frame) findReachable(from refSet) refSet {
	for {
		next := from.union(f.load(from))
		if len(next) == len(from) {
			return from
		}
		from = next
	}
}

func (f *frame) store(into, pointees refSet) {
	if len(pointees) == 0 {
		return
	}
	for _, r := range into {
		if !r.isLocal() && !r.isInput() {
			f.recordAccess(f.findReachable(pointees), effectEscape, "shares its state through a global variable", nil)
		}
		if r.root() == rootOtherGlobals {
			continue
		}
		before := f.contents[r.region()]
		if grown := before.union(pointees); len(grown) > len(before) {
			f.contents[r.region()], f.changed = grown, true
		}
	}
}

// executeChannelOp handles a send, or a receive if sent is nil, and returns what is received.
func (f *frame) executeChannelOp(channel, sent ssa.Value) refSet {
	if sent != nil || !f.tokenChannels.isDoneSignal(channel) {
		f.recordAccess(f.pointsTo(channel), effectEscape, "uses the channel ", channel)
	}
	f.recordAccess(f.findReachable(f.pointsTo(sent)), effectEscape, "shares its state through the channel ", channel)
	f.store(f.pointsTo(channel), f.pointsTo(sent))
	return f.load(f.pointsTo(channel))
}

// recordAccess records an effect of kind k on regions at the current instruction.
func (f *frame) recordAccess(regions refSet, k effectKind, verb string, subject ssa.Value) {
	if slices.ContainsFunc(regions, ref.isNonLocal) {
		f.recordEffect(regions, effect{Kind: k, Outcomes: outcomeAny, Description: verb + formatValue(subject)})
	}
}

func (f *frame) recordEffect(regions refSet, e effect) {
	for _, r := range regions {
		if !r.isNonLocal() {
			continue
		}
		e := e
		if e.Ref = r &^ shortened; e.Kind == effectAppend && r.hasFlag(shortened) {
			e.Kind, e.Description = effectWrite, "overwrites elements by appending to a shortened slice"
		}
		if e.Kind == effectEscape {
			e.Ref = r.region()
		}
		if r.isInput() || e.Kind == effectWrite {
			f.events = append(f.events, event{e, f.current})
		}
	}
}
