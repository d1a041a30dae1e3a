package mutation

import (
	"go/constant"
	"go/token"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A pathState holds the errors and bools whose outcome is the same on every path walked so
// far. A variable in memory is keyed by its address.
type pathState map[ssa.Value]outcome

func (s pathState) setOutcome(v ssa.Value, o outcome) {
	if o == outcomeAny {
		delete(s, v)
	} else {
		s[v] = o
	}
}

// A pathWalker walks every control-flow path from one instruction, skipping infeasible branches.
type pathWalker struct {
	*frame
	variables map[ssa.Value][]ssa.Value // tracked variables, and the closures that may set them
	entries   map[*ssa.BasicBlock]pathState
	queue     []*ssa.BasicBlock

	returns          outcome
	exit             token.Pos // the first return whose status can be non-zero
	maySetErrorInput bool      // an *error input may point to a non-nil error on return
}

func (f *frame) newPathWalker(variables map[ssa.Value][]ssa.Value) *pathWalker {
	return &pathWalker{frame: f, variables: variables, entries: map[*ssa.BasicBlock]pathState{}}
}

// walkFrom walks all paths that start at block.Instrs[index].
func (w *pathWalker) walkFrom(block *ssa.BasicBlock, index int, state pathState) *pathWalker {
	w.walkBlock(block, index, state)
	for len(w.queue) > 0 {
		next := w.queue[0]
		w.queue = w.queue[1:]
		w.walkBlock(next, 0, maps.Clone(w.entries[next]))
	}
	return w
}

// walkFromEntry walks all paths from the function's entry.
func (w *pathWalker) walkFromEntry(state pathState) *pathWalker {
	w.entries[w.fn.Blocks[0]] = maps.Clone(state)
	return w.walkFrom(w.fn.Blocks[0], 0, state)
}

// stateBefore returns the state just before target, or nil if target is unreachable.
func (w *pathWalker) stateBefore(target ssa.Instruction) pathState {
	state := maps.Clone(w.entries[target.Block()])
	for _, in := range target.Block().Instrs {
		if state == nil || in == target {
			break
		}
		if !w.stepInstruction(in, state) {
			return nil
		}
	}
	return state
}

func (w *pathWalker) walkBlock(block *ssa.BasicBlock, index int, state pathState) {
	for _, in := range block.Instrs[index:] {
		if !w.stepInstruction(in, state) {
			return
		}
	}
	switch last := block.Instrs[len(block.Instrs)-1].(type) {
	case *ssa.Jump:
		w.enterBlock(block, block.Succs[0], state)
	case *ssa.If:
		for i, taken := range []outcome{outcomeNonZero, outcomeZero} {
			if w.evalOutcome(last.Cond, state)&taken != 0 {
				branch := maps.Clone(state)
				w.assumeOutcome(last.Cond, taken, block, branch)
				w.enterBlock(block, block.Succs[i], branch)
			}
		}
	case *ssa.Return:
		returned := outcomeAny
		if i := statusIndex(w.fn.Signature); i >= 0 {
			returned = w.evalOutcome(last.Results[i], state)
		}
		if w.returns |= returned; returned&outcomeNonZero != 0 && (!w.exit.IsValid() || last.Pos() < w.exit) {
			w.exit = last.Pos()
		}
		w.maySetErrorInput = w.maySetErrorInput || slices.ContainsFunc(listInputs(w.fn), func(v ssa.Value) bool {
			return isErrorPointer(v.Type()) && state[v] != outcomeZero
		})
	}
}

func (w *pathWalker) enterBlock(from, to *ssa.BasicBlock, state pathState) {
	edge, phis := slices.Index(to.Preds, from), pathState{}
	for _, in := range to.Instrs {
		phi, ok := in.(*ssa.Phi)
		if !ok {
			break
		}
		phis[phi] = w.evalOutcome(phi.Edges[edge], state)
	}
	for phi, o := range phis {
		state.setOutcome(phi, o)
	}
	if entry := w.entries[to]; entry == nil {
		w.entries[to] = state
	} else {
		size := len(entry)
		if maps.DeleteFunc(entry, func(v ssa.Value, o outcome) bool { return state[v] != o }); len(entry) == size {
			return
		}
	}
	if !slices.Contains(w.queue, to) {
		w.queue = append(w.queue, to)
	}
}

// stepInstruction applies in to state, and reports whether execution can continue.
func (w *pathWalker) stepInstruction(in ssa.Instruction, state pathState) bool {
	switch in := in.(type) {
	case *ssa.Phi: // set on entry to the block
	case *ssa.Store:
		if _, tracked := w.variables[in.Addr]; tracked {
			state.setOutcome(in.Addr, w.evalOutcome(in.Val, state))
		}
	case *ssa.RunDefers:
		w.invalidateSharedVariables(state)
	case *ssa.Call:
		returned := w.evalCall(in, state)
		w.invalidateSharedVariables(state)
		state.setOutcome(in, returned)
		return returned != outcomeNone
	case ssa.Value:
		delete(state, in)
		switch in := in.(type) {
		case *ssa.Alloc:
			if _, tracked := w.variables[in]; tracked {
				state[in] = outcomeZero
			}
		case *ssa.UnOp:
			if _, tracked := w.variables[in.X]; tracked && state[in.X] != outcomeNone {
				state[in] = state[in.X]
			}
		case *ssa.Extract:
			if call, ok := in.Tuple.(*ssa.Call); ok && in.Index == statusIndex(call.Call.Signature()) {
				state.setOutcome(in, w.evalOutcome(call, state))
			}
		}
	}
	return true
}

// invalidateSharedVariables drops the variables that a call may have set.
func (w *pathWalker) invalidateSharedVariables(state pathState) {
	for variable, setters := range w.variables {
		if len(setters) > 0 && (state[variable] != outcomeZero || !w.preservesNil(variable)) {
			delete(state, variable)
		}
	}
}

func (w *pathWalker) evalCall(call *ssa.Call, state pathState) outcome {
	callee := call.Call.StaticCallee()
	if callee == nil {
		return outcomeAny
	}
	sum := w.requireSummary(w.fn, callee)
	index := statusIndex(callee.Signature)
	if index < 0 || !isError(callee.Signature.Results().At(index).Type()) || !sum.PreservesNil || sum.Returns&outcomeZero == 0 || len(callee.FreeVars) > 0 {
		return sum.Returns
	}
	for _, arg := range call.Call.Args {
		if isErrorPointer(arg.Type()) || isError(arg.Type()) && w.evalOutcome(arg, state) != outcomeZero {
			return sum.Returns
		}
	}
	return outcomeZero
}

func (w *pathWalker) evalOutcome(v ssa.Value, state pathState) outcome {
	if o := state[v]; o != outcomeNone {
		return o
	}
	switch v := v.(type) {
	case *ssa.Const:
		if v.IsNil() {
			return outcomeZero
		}
		if v.Value != nil && v.Value.Kind() == constant.Bool {
			if constant.BoolVal(v.Value) {
				return outcomeNonZero
			}
			return outcomeZero
		}
	case *ssa.MakeInterface:
		return outcomeNonZero
	case *ssa.ChangeInterface:
		return w.evalOutcome(v.X, state)
	}
	if inner, negated := unwrapCondition(v); inner != nil {
		return w.evalOutcome(inner, state).negateIf(negated)
	}
	if c, ok := parseComparison(v); ok {
		return evalComparison(c, state)
	}
	return outcomeAny
}

// assumeOutcome records the outcome of a condition at the end of a block.
func (w *pathWalker) assumeOutcome(v ssa.Value, o outcome, block *ssa.BasicBlock, state pathState) {
	if inner, negated := unwrapCondition(v); inner != nil {
		w.assumeOutcome(inner, o.negateIf(negated), block, state)
		return
	}
	_, isComparison := parseComparison(v)
	if uses := v.Referrers(); isComparison || uses != nil && len(*uses) > 1 {
		state[v] = o
	}
	// If no store or call follows a load, the variable has the loaded outcome too.
	if load, ok := v.(*ssa.UnOp); ok && load.Block() == block {
		_, tracked := w.variables[load.X]
		if tracked && !slices.ContainsFunc(block.Instrs[slices.Index(block.Instrs, ssa.Instruction(load)):], mayStore) {
			state[load.X] = o
		}
	}
}

func mayStore(in ssa.Instruction) bool {
	switch in.(type) {
	case *ssa.Store, ssa.CallInstruction:
		return true
	}
	return false
}

// unwrapCondition returns x for the conditions !x, err == nil and err != nil.
func unwrapCondition(v ssa.Value) (inner ssa.Value, negated bool) {
	switch v := v.(type) {
	case *ssa.UnOp:
		if v.Op == token.NOT {
			return v.X, true
		}
	case *ssa.BinOp:
		for _, pair := range [][2]ssa.Value{{v.X, v.Y}, {v.Y, v.X}} {
			if c, ok := pair[1].(*ssa.Const); ok && c.IsNil() && isError(pair[0].Type()) {
				return pair[0], v.Op == token.EQL
			}
		}
	}
	return nil, false
}

func (o outcome) negateIf(negated bool) outcome {
	if negated && o != outcomeAny {
		return outcomeAny &^ o
	}
	return o
}
