package mutation

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// An outcome is the set of values that a status can take. A function's status is
// its error result, or else a final bool.
type outcome uint8

const (
	outcomeNone    outcome = 0
	outcomeZero    outcome = 1 // nil or false
	outcomeNonZero outcome = 2 // an error, or true
	outcomeAny             = outcomeZero | outcomeNonZero
)

type effectKind uint8

const (
	effectWrite  effectKind = iota
	effectEscape            // passes the region to code that is not analyzed
	effectAppend            // appends to the region, which is a write if the caller shortened the slice
	effectCall              // calls a function value stored in the region
)

// An effect is an operation that a function performs on a region.
type effect struct {
	Ref  ref
	Kind effectKind
	// Outcomes holds the statuses that the function can return afterwards.
	Outcomes outcome
	// For an effectCall, CalleeOutcome is the status that the callee returns and Args are its arguments.
	CalleeOutcome outcome
	Args          refSet
	// IfNil is set if the effect occurs only when the *error inputs point to nil.
	IfNil bool
	// Panics is set if Outcomes results from a recovered panic.
	Panics bool

	// Description is such as "sets b.x", and Position such as "file.go:12". Callee names the
	// called function that has the effect, if any.
	Description, Position, Callee string

	pos, exit token.Pos
}

func (e effect) formatMessage() string {
	if e.Callee == "" {
		return e.Description
	}
	if e.Position == "" {
		return fmt.Sprintf("calls %s, which %s", e.Callee, e.Description)
	}
	return fmt.Sprintf("calls %s, which %s (%s)", e.Callee, e.Description, e.Position)
}

// A pointsToEdge records that region From may point to the regions To.
type pointsToEdge struct {
	From ref
	To   refSet
}

// A summary describes the effects of a function for its callers.
type summary struct {
	Effects []effect
	Edges   []pointsToEdge
	Results []refSet
	Returns outcome
	// PreservesNil is set if the function returns and stores only nil errors when all its error inputs are nil.
	PreservesNil bool
	Recovers     bool
}

func (*summary) AFact() {}

func (s *summary) String() string { return fmt.Sprintf("%d effects", len(s.Effects)) }

// toFact returns s without this package's globals, which cannot hold an importer's aggregate.
func (s *summary) toFact() *summary {
	collapseGlobal := func(r ref) ref {
		if r.root() >= firstGlobal {
			return rootOtherGlobals
		}
		return r
	}
	out := &summary{Returns: s.Returns, PreservesNil: s.PreservesNil, Recovers: s.Recovers}
	for _, e := range s.Effects {
		if e.Ref.isInput() {
			out.Effects = append(out.Effects, e)
		}
	}
	for _, l := range s.Edges {
		out.Edges = append(out.Edges, pointsToEdge{collapseGlobal(l.From), l.To.mapRefs(collapseGlobal)})
	}
	for _, result := range s.Results {
		out.Results = append(out.Results, result.mapRefs(collapseGlobal))
	}
	return out
}

// equalEffects compares summaries, ignoring descriptions, positions and Panics.
func (s *summary) equalEffects(other *summary) bool {
	stripText := func(s summary) summary {
		s.Effects = slices.Clone(s.Effects)
		for i, e := range s.Effects {
			s.Effects[i] = effect{Ref: e.Ref, Kind: e.Kind, Outcomes: e.Outcomes, CalleeOutcome: e.CalleeOutcome, Args: e.Args, IfNil: e.IfNil}
		}
		return s
	}
	return reflect.DeepEqual(stripText(*s), stripText(*other))
}

// A solver summarizes the functions of one package.
type solver struct {
	pass       *analysis.Pass
	summaries  map[*ssa.Function]*summary
	models     map[*types.Func]*summary
	callers    map[*ssa.Function][]*ssa.Function
	rounds     map[*ssa.Function]int
	coarse     map[*ssa.Function]bool // functions whose allocation sites are merged to stay within the budget
	worklist   []*ssa.Function
	roots      map[*ssa.Global]ref
	globals    []*ssa.Global
	formatters map[types.Type][]*types.Func

	tokenChannels tokenChannels
}

// maxRounds bounds how often a recursive function is summarized again.
const maxRounds = 12

func newSolver(pass *analysis.Pass) *solver {
	return &solver{
		pass:       pass,
		summaries:  map[*ssa.Function]*summary{},
		models:     map[*types.Func]*summary{},
		callers:    map[*ssa.Function][]*ssa.Function{},
		rounds:     map[*ssa.Function]int{},
		coarse:     map[*ssa.Function]bool{},
		roots:      map[*ssa.Global]ref{},
		formatters: map[types.Type][]*types.Func{},
	}
}

// summarizeAll summarizes callees first, then iterates recursive functions to a fixed point.
func (s *solver) summarizeAll(funcs []*ssa.Function) {
	for _, fn := range funcs {
		if fn.Synthetic == "" {
			s.ensureSummary(fn)
		}
	}
	for len(s.worklist) > 0 {
		fn := s.worklist[0]
		s.worklist = s.worklist[1:]
		s.updateSummary(fn)
	}
}

func (s *solver) ensureSummary(fn *ssa.Function) *summary {
	fn = program.Origin(fn)
	if fn.Blocks == nil {
		obj, _ := fn.Object().(*types.Func)
		if obj == nil {
			return buildOpaqueSummary(fn.Signature, 0, fn.Name())
		}
		return s.externalSummary(obj)
	}
	if s.summaries[fn] == nil {
		s.summaries[fn] = &summary{PreservesNil: true}
		s.updateSummary(fn)
	}
	return s.summaries[fn]
}

func (s *solver) updateSummary(fn *ssa.Function) {
	var next *summary
	if s.rounds[fn]++; s.rounds[fn] <= maxRounds {
		next = summarizeFunction(s, fn)
	}
	if next == nil {
		next = buildOpaqueSummary(fn.Signature, len(fn.FreeVars), fn.Name()+" (too complex)")
	}
	changed := !next.equalEffects(s.summaries[fn])
	s.summaries[fn] = next
	for _, caller := range s.callers[fn] {
		if changed && !slices.Contains(s.worklist, caller) {
			s.worklist = append(s.worklist, caller)
		}
	}
}

// requireSummary returns the summary of callee and records that caller depends on it.
func (s *solver) requireSummary(caller, callee *ssa.Function) *summary {
	callee = program.Origin(callee)
	sum := s.ensureSummary(callee)
	if callee.Blocks != nil && !slices.Contains(s.callers[callee], caller) {
		s.callers[callee] = append(s.callers[callee], caller)
	}
	return sum
}

// externalSummary returns the summary of a function whose body is not in this package.
func (s *solver) externalSummary(obj *types.Func) *summary {
	obj = obj.Origin()
	if s.models[obj] != nil {
		return s.models[obj]
	}
	path := program.PackagePath(obj)
	sum := buildModelSummary(obj)
	if sum == nil && obj.Pkg() != s.pass.Pkg && !isInterfaceMethod(obj) && (!program.IsStandard(path) || program.InModule(s.pass, path)) {
		if fact := new(summary); s.pass.ImportObjectFact(obj, fact) {
			sum = fact
		}
	}
	if sum == nil {
		sum = buildOpaqueSummary(obj.Signature(), 0, qualifiedName(obj))
	}
	s.models[obj] = sum
	return sum
}

// globalRef returns a distinct root if g can hold one of this package's types, and otherwise rootOtherGlobals.
func (s *solver) globalRef(g *ssa.Global) ref {
	r, cached := s.roots[g]
	if !cached {
		_, holds := findPointerDepth(g.Type(), func(name *types.TypeName) bool {
			return name.Pkg() == s.pass.Pkg && types.NewMethodSet(types.NewPointer(name.Type())).Len() > 0
		})
		if holds {
			r = newRef(firstGlobal+len(s.globals), 0)
			s.globals = append(s.globals, g)
		}
		s.roots[g] = r
	}
	return r
}

func isInterfaceMethod(obj *types.Func) bool {
	recv := obj.Signature().Recv()
	return recv != nil && types.IsInterface(recv.Type())
}

// qualifiedName returns "pkg.Func" or "Type.Method".
func qualifiedName(obj *types.Func) string {
	if recv := obj.Signature().Recv(); recv != nil {
		if name := program.TypeName(recv.Type()); name != nil {
			return name.Name() + "." + obj.Name()
		}
		return obj.Name()
	}
	return obj.Pkg().Name() + "." + obj.Name()
}
