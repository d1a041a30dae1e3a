package mutation

import (
	"cmp"
	"go/token"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// computeOutcomes adds each event to sum, with the outcomes that the function can return after it.
func (f *frame) computeOutcomes(sum *summary) {
	variables := f.findTrackedVariables()
	allPaths := f.newPathWalker(variables).walkFromEntry(pathState{})
	sum.Returns = allPaths.returns

	nilInputs, errorInputs := pathState{}, pathState{}
	for _, input := range listInputs(f.fn) {
		if _, tracked := variables[input]; tracked && isErrorPointer(input.Type()) {
			nilInputs[input], errorInputs[input] = outcomeZero, outcomeNonZero
		} else if isError(input.Type()) {
			nilInputs[input] = outcomeZero
		}
	}
	var errorPaths *pathWalker
	if len(errorInputs) == 1 {
		errorPaths = f.newPathWalker(variables).walkFromEntry(errorInputs)
	}
	nilPaths := allPaths
	if len(nilInputs) > 0 {
		nilPaths = f.newPathWalker(variables).walkFromEntry(nilInputs)
	}
	index := statusIndex(f.fn.Signature)
	returnsError := index >= 0 && isError(f.fn.Signature.Results().At(index).Type())
	sum.PreservesNil = !nilPaths.maySetErrorInput && (!returnsError || nilPaths.returns&outcomeNonZero == 0)

	recovers := defersInLoop(f.fn)
	for _, block := range f.fn.Blocks {
		for _, in := range block.Instrs {
			if call, ok := in.(ssa.CallInstruction); ok && program.IsBuiltin(call, "recover") {
				sum.Recovers = true
			}
			if deferred, ok := in.(*ssa.Defer); ok && deferred.Call.StaticCallee() != nil {
				recovers = recovers || f.requireSummary(f.fn, deferred.Call.StaticCallee()).Recovers
			}
		}
	}
	if recovers {
		sum.Returns, sum.PreservesNil = outcomeAny, false
	}

	type start struct {
		at     ssa.Instruction
		status outcome
	}
	walks := map[start]*pathWalker{}
	for _, ev := range f.events {
		e := ev.effect
		e.IfNil = errorPaths != nil && errorPaths.entries[ev.instruction.Block()] == nil
		if existing := sum.findEffect(e); existing != nil && existing.Outcomes == allPaths.returns && !recovers && e.Kind != effectCall {
			continue // the existing effect already has every possible outcome
		}
		after, ok := walks[start{ev.instruction, ev.Outcomes}]
		if !ok {
			after = allPaths.walkAfter(ev)
			walks[start{ev.instruction, ev.Outcomes}] = after
		}
		if after == nil {
			continue
		}
		e.Outcomes, e.exit = after.returns, after.exit
		// A write in a function literal of f.fn keeps its own position.
		if body := f.fn.Syntax(); body == nil || e.pos < body.Pos() || e.pos > body.End() || e.Callee != "" {
			e.pos = f.findPosition(ev.instruction)
		}
		if deferred, ok := ev.instruction.(*ssa.Defer); ok && ev.IfNil && allPaths.checksReturnedError(deferred) {
			e.Outcomes &= outcomeZero
		}
		if e.Position == "" {
			if at := program.Position(f.pass.Fset, e.pos); at.IsValid() {
				e.Position = at.String()
			}
			if e.Callee != "" { // a modelled function has no source position
				e.Description, e.Callee = e.Description+" with "+e.Callee, ""
			}
		}
		sum.addEffect(e)
		if recovers && e.Outcomes != outcomeAny {
			e.Outcomes, e.Panics = outcomeAny, true
			sum.addEffect(e)
		}
	}
	slices.SortStableFunc(sum.Effects, func(a, b effect) int {
		return cmp.Or(cmp.Compare(a.pos, b.pos), cmp.Compare(a.Ref, b.Ref), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.CalleeOutcome, b.CalleeOutcome))
	})
}

// defersInLoop reports whether the body of a range over a function defers a call. SSA does not
// show when that call runs, so it may change the status arbitrarily.
func defersInLoop(fn *ssa.Function) bool {
	for _, block := range fn.Blocks {
		for _, in := range block.Instrs {
			if call, ok := in.(*ssa.Call); ok && program.IsBuiltin(call, "ssa:deferstack") {
				return true
			}
		}
	}
	return false
}

// walkAfter walks the paths that start after ev. It returns nil if ev is unreachable.
func (w *pathWalker) walkAfter(ev event) *pathWalker {
	state := w.stateBefore(ev.instruction)
	if state == nil {
		return nil
	}
	next := w.newPathWalker(w.variables)
	call, isCall := ev.instruction.(*ssa.Call)
	switch {
	case !w.stepInstruction(ev.instruction, state), isCall && ev.Outcomes == outcomeNone:
		return next
	case isCall && ev.Outcomes != outcomeAny:
		state[call] = ev.Outcomes
	}
	if statusIndex(w.fn.Signature) < 0 {
		next.returns = w.returns
		return next
	}
	return next.walkFrom(ev.instruction.Block(), slices.Index(ev.instruction.Block().Instrs, ev.instruction)+1, state)
}

func (s *summary) findEffect(e effect) *effect {
	for i, existing := range s.Effects {
		if existing.Ref == e.Ref && existing.Kind == e.Kind && existing.CalleeOutcome == e.CalleeOutcome && existing.IfNil == e.IfNil && existing.Panics == e.Panics {
			return &s.Effects[i]
		}
	}
	return nil
}

// addEffect merges e into the matching effect, preferring the description of one that an error can follow.
func (s *summary) addEffect(e effect) {
	existing := s.findEffect(e)
	if existing == nil {
		s.Effects = append(s.Effects, e)
		return
	}
	then, args := existing.Outcomes|e.Outcomes, existing.Args.union(e.Args)
	if existing.Outcomes&outcomeNonZero == 0 && e.Outcomes&outcomeNonZero != 0 {
		*existing = e
	}
	existing.Outcomes, existing.Args = then, args
}

func (f *frame) findPosition(in ssa.Instruction) token.Pos {
	if store, ok := in.(*ssa.Store); ok && !in.Pos().IsValid() {
		return cmp.Or(store.Addr.Pos(), f.fn.Pos())
	}
	return cmp.Or(in.Pos(), f.fn.Pos())
}

// exportPointsTo stores in sum the results and points-to edges that are visible to a caller.
func (f *frame) exportPointsTo(sum *summary) {
	collapse := func(r ref) ref {
		if r.isLocal() {
			return newRef(rootAllocated, 0)
		}
		return r
	}
	var visible refSet
	for _, block := range f.fn.Blocks {
		if exit, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok {
			for i, result := range exit.Results {
				visible = visible.union(f.pointsTo(result))
				sum.Results[i] = sum.Results[i].union(f.pointsTo(result).mapRefs(collapse))
			}
		}
	}
	for region := range f.contents {
		if region.isNonLocal() {
			visible = visible.union(refSet{region})
		}
	}
	edges := map[ref]refSet{}
	for _, r := range f.findReachable(visible) {
		if pointees := f.contents[r.region()]; len(pointees) > 0 {
			from := collapse(r.region())
			edges[from] = edges[from].union(pointees.mapRefs(collapse))
		}
	}
	for _, from := range slices.Sorted(maps.Keys(edges)) {
		sum.Edges = append(sum.Edges, pointsToEdge{from, edges[from]})
	}
}
