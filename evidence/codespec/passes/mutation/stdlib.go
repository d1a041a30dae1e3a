package mutation

import (
	"go/types"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// A libraryModel summarizes a library function whose source cannot be analyzed precisely,
// since it uses reflection, pools or assembly.
type libraryModel int

const (
	modelUnknown      libraryModel = iota
	modelReads                     // writes nothing; its results may share memory with its arguments
	modelCopies                    // writes nothing; its results are new, with the same elements
	modelModifies                  // writes to the container that is its first argument
	modelModifiesDeep              // writes to any memory reachable from its first argument
	modelWritesOutput              // reads its arguments; its receiver or first argument escapes
	modelDecodes                   // writes to any memory reachable from its last argument before any options
	modelAppends                   // appends to its first slice
)

func lookupModel(obj *types.Func) libraryModel {
	path, name, receiver := program.PackagePath(obj), obj.Name(), ""
	if recv := obj.Signature().Recv(); recv != nil && program.TypeName(recv.Type()) != nil {
		receiver = program.TypeName(recv.Type()).Name()
	}
	nameIs := func(names string) bool { return slices.Contains(strings.Fields(names), name) }
	nameHasPrefix := func(prefixes string) bool {
		return slices.ContainsFunc(strings.Fields(prefixes), func(p string) bool { return strings.HasPrefix(name, p) })
	}
	choose := func(condition bool, ifTrue, ifFalse libraryModel) libraryModel {
		if condition {
			return ifTrue
		}
		return ifFalse
	}
	for _, logger := range []string{"log", "go.uber.org/zap", "github.com/rs/zerolog", "github.com/sirupsen/logrus", "github.com/go-logr/logr"} {
		if program.HasPathPrefix(path, logger) {
			return choose(nameHasPrefix("Set Swap Unmarshal"), modelUnknown, modelCopies)
		}
	}
	if isInterfaceMethod(obj) {
		printer := nameIs("Error String") && obj.Signature().Params().Len() == 0
		if path == "io" && nameIs("Write") {
			return modelWritesOutput
		}
		return choose(printer || nameIs("Now") && isClock(obj.Signature()) || path == "context" || path == "sync", modelReads, modelUnknown)
	}
	if program.IsStandard(path) && nameHasPrefix("Append") && path != "slices" {
		return modelAppends
	}
	switch path {
	case "fmt":
		if nameHasPrefix("Fprint") {
			return modelModifiesDeep
		}
		return choose(strings.Contains(strings.ToLower(name), "scan"), modelUnknown, modelCopies)
	case "errors":
		return choose(nameIs("As"), modelDecodes, choose(nameIs("New Join"), modelCopies, modelReads))
	case "cmp", "context", "math", "math/bits", "path", "path/filepath", "regexp", "strconv", "unicode", "unicode/utf8", "net/netip", "net/mail":
		return choose(nameHasPrefix("Encode Unmarshal Longest"), modelUnknown, modelReads)
	case "strings", "bytes":
		if receiver == "" || receiver == "Replacer" {
			return choose(nameIs("Clone Join Repeat Replace ReplaceAll ToLower ToUpper"), modelCopies, choose(nameIs("NewBuffer WriteString"), modelUnknown, modelReads))
		}
		return choose(nameIs("Available Bytes Cap Len Size String"), modelReads, choose(nameIs("WriteTo ReadFrom Read ReadAt"), modelUnknown, modelModifiesDeep))
	case "time":
		if nameHasPrefix("Unmarshal GobDecode") {
			return modelModifies
		}
		return choose(receiver == "Timer" || receiver == "Ticker", modelModifies, modelReads)
	case "slices":
		if nameIs("Clone Collect Concat Repeat") || nameHasPrefix("Sorted") {
			return modelCopies
		}
		if nameIs("Grow AppendSeq") {
			return modelAppends
		}
		return choose(nameHasPrefix("Sort Reverse Insert Delete Compact Replace"), modelModifies, modelReads)
	case "maps":
		return choose(nameIs("Clone Collect"), modelCopies, choose(nameIs("Copy DeleteFunc Insert"), modelModifies, modelReads))
	case "sort":
		if nameIs("Ints Float64s Strings Slice SliceStable") {
			return modelModifies
		}
		return choose(nameIs("Sort Stable"), modelModifiesDeep, choose(nameIs("Swap"), modelModifies, modelReads))
	case "sync":
		if receiver == "Map" {
			return choose(nameIs("Load Range"), modelReads, modelModifies)
		}
		return choose(receiver == "Pool", modelUnknown, modelReads)
	case "sync/atomic":
		return choose(nameHasPrefix("Load"), modelReads, modelModifies)
	case "container/list":
		return choose(nameIs("New Back Front Len Next Prev"), modelReads, modelModifies)
	case "container/heap":
		return modelModifiesDeep
	case "math/big":
		if nameIs("Bit BitLen Bytes Denom Float32 Float64 FloatString Int64 Num Sign String Text Uint64") || nameHasPrefix("Cmp Is Marshal New") {
			return modelReads
		}
		return choose(nameIs("Abs Add Div Exp Inv Lsh Mod Mul Neg Quo Rem Rsh Sqrt Sub") || nameHasPrefix("Set"), modelModifiesDeep, modelUnknown)
	case "encoding/json":
		if receiver == "Encoder" {
			return modelWritesOutput
		}
		return choose(nameHasPrefix("Marshal Valid"), modelCopies, choose(nameIs("Unmarshal"), modelDecodes, modelUnknown))
	case "encoding/json/v2":
		if nameIs("MarshalWrite MarshalEncode") {
			return modelWritesOutput
		}
		return choose(nameIs("Marshal"), modelCopies, choose(nameIs("Unmarshal UnmarshalRead UnmarshalDecode"), modelDecodes, modelUnknown))
	case "encoding/json/jsontext":
		if receiver == "Value" {
			return choose(nameIs("Clone IsValid Kind String"), modelCopies, choose(nameIs("MarshalJSON"), modelReads, modelModifiesDeep))
		}
	case "uuid":
		return choose(nameHasPrefix("Unmarshal"), modelModifies, modelCopies)
	case "encoding/hex", "encoding/base64":
		return choose(nameIs("EncodeToString DecodeString"), modelCopies, modelUnknown)
	case "crypto/sha256", "crypto/sha512", "crypto/subtle", "crypto/hmac":
		return choose(nameHasPrefix("Sum Equal ConstantTimeCompare"), modelCopies, modelUnknown)
	case "net/url":
		return choose(nameIs("Set Add Del"), modelModifies, choose(nameHasPrefix("Unmarshal"), modelUnknown, modelReads))
	case "io":
		return choose(nameIs("WriteString"), modelModifiesDeep, modelUnknown)
	case "reflect":
		return choose(nameIs("DeepEqual TypeOf"), modelCopies, modelUnknown)
	}
	return modelUnknown
}

// buildModelSummary returns the summary of a library function, or nil if there is no model of it.
func buildModelSummary(obj *types.Func) *summary {
	model := lookupModel(obj)
	if model == modelUnknown {
		return nil
	}
	sig := obj.Signature()
	params := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		params = slices.Insert(params, 0, sig.Recv())
	}
	var data, elements, callbacks refSet
	for i, param := range params {
		if _, ok := param.Type().Underlying().(*types.Signature); ok && program.PackagePath(program.TypeName(param.Type())) != "iter" {
			callbacks = append(callbacks, newRef(firstInput+i, 0))
		} else {
			data = data.union(regionsFromDepth(i, 0).withFlags(weak))
			elements = elements.union(refSet{newRef(firstInput+i, 1)})
		}
	}
	sum := &summary{Returns: outcomeAny}
	if name := obj.FullName(); name == "fmt.Errorf" || name == "errors.New" {
		sum.Returns = outcomeNonZero
	}
	sum.PreservesNil = obj.FullName() == "errors.Unwrap"
	addEffects := func(k effectKind, description string, regions ...ref) {
		for _, r := range regions {
			sum.Effects = append(sum.Effects, effect{Ref: r, Kind: k, Outcomes: outcomeAny, Description: description})
		}
	}
	const changes = "writes to the aggregate"
	first, result := newRef(firstInput, 0), data.union(refSet{newRef(rootAllocated, 0)})
	switch model {
	case modelReads:
		if program.PackagePath(obj) == "bytes" && (strings.HasPrefix(obj.Name(), "Trim") || strings.HasPrefix(obj.Name(), "Cut")) {
			result = result.union(refSet{first | shortened | weak}) // an append to the result may overwrite the trimmed bytes
		}
	case modelCopies:
		result = refSet{newRef(rootAllocated, 0)}
		sum.Edges = []pointsToEdge{{result[0], elements}}
		if strings.HasPrefix(obj.Name(), "Sorted") || obj.Name() == "Collect" || obj.Name() == "Concat" {
			sum.Edges[0].To = data // the depth of the elements is unknown
		}
	case modelModifies:
		addEffects(effectWrite, changes, first)
		sum.Edges = []pointsToEdge{{first, data.filter(func(r ref) bool { return r.root() != firstInput })}}
		if program.PackagePath(obj) == "slices" {
			result = newRefSet([]ref{first, newRef(rootAllocated, 0)})
			sum.Edges = []pointsToEdge{{first, elements.filter(func(r ref) bool { return r.root() != firstInput })}, {newRef(rootAllocated, 0), elements}}
		}
	case modelModifiesDeep, modelDecodes:
		target := 0
		if model == modelDecodes {
			if target = len(params) - 1; sig.Variadic() {
				target--
			}
			if obj.Name() == "UnmarshalRead" || obj.Name() == "UnmarshalDecode" {
				addEffects(effectEscape, "consumes an input that is part of its state", regionsFromDepth(0, 0)...)
			}
		}
		addEffects(effectWrite, changes, newRef(firstInput+target, 0))
		addEffects(effectWrite, "writes through its argument", regionsFromDepth(target, 1).withFlags(weak)...)
		if result = (refSet{first}); program.PackagePath(obj) == "errors" || program.PackagePath(obj) == "container/heap" {
			result = data
			sum.Edges = []pointsToEdge{{newRef(firstInput+target, 0), data.filter(func(r ref) bool { return r.root() != firstInput+target })}}
			if model == modelDecodes {
				sum.Effects = sum.Effects[:1] // errors.As only sets its target
			}
		}
	case modelWritesOutput:
		addEffects(effectEscape, "writes to an output that is part of its state", regionsFromDepth(0, 0)...)
	case modelAppends:
		target := newRef(firstInput+max(0, slices.IndexFunc(params, func(v *types.Var) bool {
			_, ok := v.Type().Underlying().(*types.Slice)
			return ok
		})), 0)
		addEffects(effectAppend, "appends", target)
		result = newRefSet([]ref{target, newRef(rootAllocated, 0)})
		sum.Edges = []pointsToEdge{{newRef(rootAllocated, 0), data}}
	}
	for _, callback := range callbacks {
		sum.Effects = append(sum.Effects, effect{
			Ref: callback, Kind: effectCall, CalleeOutcome: outcomeAny, Outcomes: outcomeAny, Args: data,
			Description: "passes " + qualifiedName(obj) + " a function that cannot be followed",
		})
		result = result.union(refSet{callback | weak})
	}
	sum.Results = slices.Repeat([]refSet{result}, sig.Results().Len())
	return sum
}

// regionsFromDepth returns the regions of input at depth and all greater depths.
func regionsFromDepth(input, depth int) (regions refSet) {
	for ; depth <= maxDepth; depth++ {
		regions = append(regions, newRef(firstInput+input, depth))
	}
	return regions
}

// buildOpaqueSummary returns a summary in which every input escapes. It needs no edges:
// everything after the call is already undecided.
func buildOpaqueSummary(sig *types.Signature, captured int, name string) *summary {
	sum := &summary{Returns: outcomeAny}
	result := refSet{newRef(rootAllocated, 0)}
	for i := range countParameters(sig) + captured {
		for _, r := range regionsFromDepth(i, 0) {
			sum.Effects = append(sum.Effects, effect{Ref: r, Kind: effectEscape, Outcomes: outcomeAny, Description: "hands its state to " + name + ", which cannot be followed"})
			result = append(result, r|weak)
		}
	}
	sum.Results = slices.Repeat([]refSet{result}, sig.Results().Len())
	return sum
}
