package canfail

import (
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// unbounded is the bound of a value that is not known, and of a quick.Config that sets no count.
var unbounded = math.Inf(1)

const (
	quickDefaultCases = 100
	maxBoundDepth     = 8
)

// A boundFinder computes upper bounds of numbers, and of the case counts that quick.Config values request.
type boundFinder struct {
	pass *analysis.Pass
	// stores holds the assignments in the package, by *ssa.Global, or by *types.Var for a field.
	stores map[any][]*ssa.Store
	// globalUses holds the field addresses that are taken from each package-level quick.Config.
	globalUses map[*ssa.Global][]ssa.Instruction
}

// paramBounds holds the bounds of the arguments of the calls that are being followed.
type paramBounds map[*ssa.Parameter]float64

// newBoundFinder returns nil if neither the package nor one that it imports uses testing/quick.
func newBoundFinder(pass *analysis.Pass, funcs []*ssa.Function) *boundFinder {
	if !importsAny(pass.Pkg, Quick) && !slices.ContainsFunc(pass.Pkg.Imports(), func(p *types.Package) bool { return hasQuickFacts(pass, p) }) {
		return nil
	}
	b := &boundFinder{pass, map[any][]*ssa.Store{}, map[*ssa.Global][]ssa.Instruction{}}
	for _, fn := range funcs {
		for _, in := range program.ReachableInstructions(fn, nil) {
			switch in := in.(type) {
			case *ssa.Store:
				if key := getStoreKey(in.Addr); key != nil {
					b.stores[key] = append(b.stores[key], in)
				}
			case *ssa.FieldAddr:
				if global := findGlobal(in.X); global != nil {
					b.globalUses[global] = append(b.globalUses[global], in)
				}
			}
		}
	}
	return b
}

func hasQuickFacts(pass *analysis.Pass, pkg *types.Package) bool {
	return program.InModule(pass, pkg.Path()) && slices.ContainsFunc(pkg.Scope().Names(), func(name string) bool {
		var fact summary
		return pass.ImportObjectFact(pkg.Scope().Lookup(name), &fact) && (len(fact.QuickParams) > 0 || fact.ConfigCases > 0)
	})
}

func getStoreKey(address ssa.Value) any {
	switch address := address.(type) {
	case *ssa.Global:
		return address
	case *ssa.FieldAddr:
		if field := program.Field(address.X.Type(), address.Field); field != nil {
			return field
		}
	}
	return nil
}

// findGlobal returns the package-level variable that v is the address or the value of, or nil.
func findGlobal(v ssa.Value) *ssa.Global {
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		v = load.X
	}
	global, _ := v.(*ssa.Global)
	return global
}

func isQuickConfig(t types.Type) bool {
	name := program.TypeName(t)
	return program.PackagePath(name) == Quick && name.Name() == "Config"
}

// toCaseCount converts a bound to [Test.QuickCases].
func toCaseCount(bound float64) int {
	if bound >= math.MaxInt32 {
		return 0
	}
	return max(1, int(bound))
}

// findFewestCases returns the lowest bound among the checks of fn, and of the helpers to which it passes a bounded value.
func (b *boundFinder) findFewestCases(fn *ssa.Function, params paramBounds, depth int) float64 {
	fewest := unbounded
	if depth > maxBoundDepth/2 {
		return fewest
	}
	for _, in := range program.ReachableInstructions(fn, isSkipCall) {
		if closure, ok := in.(*ssa.MakeClosure); ok && len(params) > 0 {
			fewest = min(fewest, b.findFewestCases(closure.Fn.(*ssa.Function), params, depth+1))
		}
		call, ok := in.(ssa.CallInstruction)
		if !ok {
			continue
		}
		callee, args := program.Callee(call.Common()), call.Common().Args
		if program.PackagePath(callee) == Quick && (callee.Name() == "Check" || callee.Name() == "CheckEqual") {
			fewest = min(fewest, b.findBound(args[len(args)-1], params, 0))
		} else if helper := findLocalFunction(call.Common().Value); helper == nil {
			fewest = min(fewest, b.findImportedBound(call.Common(), params, 0))
		} else if bound := b.bindArguments(helper, args, params, 0); len(bound) > 0 {
			fewest = min(fewest, b.findFewestCases(helper, bound, depth+1))
		}
	}
	return fewest
}

// bindArguments returns the parameters of fn whose arguments have a bound.
func (b *boundFinder) bindArguments(fn *ssa.Function, args []ssa.Value, params paramBounds, depth int) paramBounds {
	bounds := paramBounds{}
	for i, param := range fn.Params[:min(len(fn.Params), len(args))] {
		if bound := b.findBound(args[i], params, depth+1); bound != unbounded {
			bounds[param] = bound
		}
	}
	return bounds
}

// findImportedBound returns the lowest bound of the arguments that a function of another package uses as a case count.
func (b *boundFinder) findImportedBound(call *ssa.CallCommon, params paramBounds, depth int) float64 {
	bound, args := unbounded, program.Arguments(call)
	for _, index := range b.importSummary(program.Callee(call)).QuickParams {
		bound = min(bound, b.findBound(args[index], params, depth+1))
	}
	return bound
}

func (b *boundFinder) importSummary(fn *types.Func) (fact summary) {
	if fn != nil && fn.Pkg() != b.pass.Pkg && program.InModule(b.pass, program.PackagePath(fn)) {
		b.pass.ImportObjectFact(fn, &fact)
	}
	return fact
}

// findBound returns the bound of a number or a quick.Config, or of the variable that v is the address of.
func (b *boundFinder) findBound(v ssa.Value, params paramBounds, depth int) float64 {
	if depth > maxBoundDepth {
		return unbounded
	}
	bound := b.findInitialBound(v, params, depth+1)
	if !isQuickConfig(v.Type()) {
		return bound
	}
	uses := b.globalUses[findGlobal(v)]
	if referrers := v.Referrers(); referrers != nil {
		uses = slices.Concat(uses, *referrers)
	}
	// MaxCount takes precedence over MaxCountScale.
	for _, field := range []struct {
		name  string
		scale float64
	}{{"MaxCountScale", quickDefaultCases}, {"MaxCount", 1}} {
		for _, store := range findFieldStores(uses, field.name) {
			if count := field.scale * b.findBound(store.Val, params, depth+1); isUnconditional(store, v) {
				bound = count
			} else { // for example, set only if testing.Short()
				bound = max(bound, count)
			}
		}
	}
	return bound
}

func findFieldStores(uses []ssa.Instruction, name string) (stores []*ssa.Store) {
	for _, use := range uses {
		if field, ok := use.(*ssa.FieldAddr); ok && program.Field(field.X.Type(), field.Field).Name() == name {
			for _, use := range *field.Referrers() {
				if store, ok := use.(*ssa.Store); ok {
					stores = append(stores, store)
				}
			}
		}
	}
	return stores
}

// isUnconditional reports whether store, to a field of config, runs whenever config is computed.
func isUnconditional(store *ssa.Store, config ssa.Value) bool {
	if definition, ok := config.(ssa.Instruction); ok && definition.Block() == store.Block() {
		return true
	}
	fn := store.Parent()
	isInitializer := fn.Synthetic != "" && fn.Name() == "init"
	isSetup := fn.Name() == "TestMain" || fn.Object() != nil && fn.Object().Name() == "init" || config.Parent() == fn
	return isInitializer || isSetup && store.Block().Index == 0
}

// findInitialBound is findBound without the assignments to the fields of a quick.Config.
func (b *boundFinder) findInitialBound(v ssa.Value, params paramBounds, depth int) float64 {
	var sources []ssa.Value
	switch v := v.(type) {
	case *ssa.Const:
		if v.Value != nil && (v.Value.Kind() == constant.Int || v.Value.Kind() == constant.Float) && constant.Sign(v.Value) != 0 {
			value, _ := constant.Float64Val(v.Value)
			return value
		}
	case *ssa.Parameter:
		if bound, ok := params[v]; ok {
			return bound
		}
	case *ssa.Call:
		return b.findResultBound(&v.Call, params, depth)
	case *ssa.Convert:
		sources = []ssa.Value{v.X}
	case *ssa.Phi:
		sources = v.Edges
	case *ssa.UnOp:
		if v.Op == token.MUL {
			sources = []ssa.Value{v.X}
		}
	case *ssa.FreeVar:
		sources = findCapturedValues(v)
	case *ssa.Alloc:
		for _, use := range *v.Referrers() {
			if store, ok := use.(*ssa.Store); ok && store.Addr == v {
				sources = append(sources, store.Val)
			}
		}
	case *ssa.Global, *ssa.FieldAddr:
		var fact summary
		if global, ok := v.(*ssa.Global); ok && global.Object() != nil && global.Pkg.Pkg != b.pass.Pkg && b.pass.ImportObjectFact(global.Object(), &fact) {
			return float64(fact.ConfigCases)
		}
		for _, store := range b.stores[getStoreKey(v)] {
			sources = append(sources, store.Val)
		}
	}
	return b.findHighestBound(sources, params, depth)
}

func (b *boundFinder) findHighestBound(values []ssa.Value, params paramBounds, depth int) float64 {
	if len(values) == 0 {
		return unbounded
	}
	highest := math.Inf(-1)
	for i := 0; i < len(values) && highest != unbounded; i++ {
		highest = max(highest, b.findBound(values[i], params, depth))
	}
	return highest
}

func findCapturedValues(v *ssa.FreeVar) (values []ssa.Value) {
	fn := v.Parent()
	if fn.Parent() == nil {
		return nil
	}
	for _, use := range *fn.Referrers() {
		if closure, ok := use.(*ssa.MakeClosure); ok {
			values = append(values, closure.Bindings[slices.Index(fn.FreeVars, v)])
		}
	}
	return values
}

func (b *boundFinder) findResultBound(call *ssa.CallCommon, params paramBounds, depth int) float64 {
	if fn := findLocalFunction(call.Value); fn != nil {
		return b.findReturnBound(fn, b.bindArguments(fn, call.Args, params, depth), depth)
	}
	if cases := b.importSummary(program.Callee(call)).ConfigCases; cases > 0 {
		return float64(cases)
	}
	return b.findImportedBound(call, params, depth)
}

func (b *boundFinder) findReturnBound(fn *ssa.Function, params paramBounds, depth int) float64 {
	var results []ssa.Value
	for _, in := range program.ReachableInstructions(fn, nil) {
		if exit, ok := in.(*ssa.Return); ok && len(exit.Results) == 1 {
			results = append(results, exit.Results[0])
		}
	}
	return b.findHighestBound(results, params, depth)
}

// summarizeExported sets what an importer needs to bound the case counts in a call of fn.
func (b *boundFinder) summarizeExported(fn *ssa.Function, fact *summary) {
	results := fn.Signature.Results()
	returnsConfig := results.Len() == 1 && isQuickConfig(results.At(0).Type())
	if returnsConfig {
		fact.ConfigCases = toCaseCount(b.findReturnBound(fn, nil, 0))
	}
	// A parameter is a case count if this value of it comes out as one.
	const probe = 0.5
	for i, param := range fn.Params {
		params := paramBounds{param: probe}
		if b.findFewestCases(fn, params, 0) == probe || returnsConfig && b.findReturnBound(fn, params, 0) == probe {
			fact.QuickParams = append(fact.QuickParams, i)
		}
	}
}

// exportConfigs exports the case count of each exported variable that is a quick.Config.
func (b *boundFinder) exportConfigs(pkg *ssa.Package) {
	for _, member := range pkg.Members {
		if global, ok := member.(*ssa.Global); ok && token.IsExported(global.Name()) && isQuickConfig(global.Object().Type()) {
			if cases := toCaseCount(b.findBound(global, nil, 0)); cases > 0 {
				b.pass.ExportObjectFact(global.Object(), &summary{ConfigCases: cases})
			}
		}
	}
}
