package codespec

import (
	"context"
	"fmt"
	"go/token"
	"maps"
	"slices"

	"github.com/warrantproof/warrant/evidence/codespec/passes/mutation"
	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/proof"
)

// An Aggregate is a type that guards its own state.
type Aggregate struct {
	// Name distinguishes its rules from those of other aggregates.
	Name string
	// Type is named as for [Code.Symbol].
	Type string
	// Commands are the methods that change it.
	Commands []string
	// Tested says that the claim also depends on a property test of rejected commands,
	// which then covers what analysis cannot decide.
	Tested   bool
	Declared Position
}

// A method is a [mutation.Method] without the unexported fields, which a step cannot return.
type method struct {
	At            token.Position
	Stub, Decoder bool
	Write, Reject *methodFinding
}

type methodFinding struct {
	At        token.Position
	Message   string
	Undecided bool
}

func convertMethods(result mutation.Result) map[string]map[string]method {
	convertFinding := func(f *mutation.Finding) *methodFinding {
		if f == nil {
			return nil
		}
		return &methodFinding{f.At, f.Message, f.Undecided}
	}
	converted := make(map[string]map[string]method, len(result))
	for typeName, methods := range result {
		converted[typeName] = make(map[string]method, len(methods))
		for name, m := range methods {
			converted[typeName][name] = method{m.At, m.Stub, m.Decoder, convertFinding(m.Write), convertFinding(m.Reject)}
		}
	}
	return converted
}

type aggregateParams struct {
	aggregate Aggregate
	reference reference
}

// getMethods returns the methods of the type r. If they cannot be analyzed, it reports why and returns false.
func (r reference) getMethods(p *proof.Pass) (_ map[string]method, ok bool, _ error) {
	result, err := newPackageStep(analyzerSpec{name: mutationAnalyzer}, r.target, false).Get(p)
	if err != nil || result.reportProblem(p, r.target.Package) {
		return nil, false, err
	}
	methods, ok := result.Methods[r.name]
	if !ok {
		reportOpen(p, proof.Observation{Subject: r.text, Detail: "the methods of " + r.name + " cannot be analyzed", Remedy: "name a type that is not an interface"})
	}
	return methods, ok, nil
}

// Conforms returns the evidence that an aggregate's type and commands exist, and
// that no other exported method changes it.
func (c *Code) Conforms(a Aggregate) proof.Primitive {
	r := c.resolveReference(a.Type)
	return r.newRule("conforms:"+a.Name).Bind(aggregateParams{a, r}, checkConforms)
}

func checkConforms(_ context.Context, p *proof.Pass, params aggregateParams) error {
	a, r, pkg := params.aggregate, params.reference, params.reference.target.Package
	all, err := r.getSymbols(p, a.Declared, true)
	if all == nil {
		return err
	}
	if symbol := all[r.name]; symbol.Kind != "type" {
		p.Report(setPosition(pkg, symbol.At, proof.Observation{
			Outcome: proof.Failed, Subject: r.name, Detail: fmt.Sprintf("%s is declared as %s, and an aggregate is a concrete type", r.name, symbol.Kind),
			Remedy: "name the type that holds the state",
		}))
		return nil
	}
	reportSymbol(p, pkg, r.name, all[r.name])
	methods, ok, err := r.getMethods(p)
	if !ok {
		return err
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(methods)), func(name string) bool { return slices.Contains(a.Commands, name) })
	for _, command := range a.Commands {
		name := r.name + "." + command
		if _, ok := methods[command]; ok {
			reportSymbol(p, pkg, name, all[name])
			continue
		}
		p.Report(setPosition(pkg, all[r.name].At, proof.Observation{
			Outcome: proof.Failed, Subject: name, Detail: fmt.Sprintf("%s has no method %s%s", r.name, command, suggest.Hint(command, others)),
			Remedy: fmt.Sprintf("write %s (warrant generate adds a stub), or remove it from the commands of %s", name, a.Name),
		}))
	}
	for _, name := range others {
		write := methods[name].Write
		if write == nil || !token.IsExported(name) || methods[name].Decoder {
			continue
		}
		o := setPosition(pkg, write.At, proof.Observation{
			Outcome: proof.Failed, Subject: r.name + "." + name, Detail: write.Message + ", and is not a declared command",
			Remedy: fmt.Sprintf("add %s to the commands of %s, or remove its writes to the aggregate", name, a.Name),
		})
		if write.Undecided {
			reportOpen(p, o)
		} else {
			p.Report(o)
		}
	}
	return nil
}

// NoMutationOnReject returns the evidence that no command writes to its aggregate
// and then returns an error. What the analysis cannot decide is open, unless the
// aggregate is [Aggregate.Tested].
func (c *Code) NoMutationOnReject(a Aggregate) proof.Primitive {
	r := c.resolveReference(a.Type)
	return r.newRule("no_mutation_on_reject:"+a.Name).Bind(aggregateParams{a, r}, checkNoMutationOnReject)
}

func checkNoMutationOnReject(_ context.Context, p *proof.Pass, params aggregateParams) error {
	a, r, pkg := params.aggregate, params.reference, params.reference.target.Package
	all, err := r.getSymbols(p, a.Declared, false)
	if all == nil {
		return err
	}
	methods, ok, err := r.getMethods(p)
	if !ok {
		return err
	}
	reportSymbol(p, pkg, r.name, all[r.name])
	for _, command := range a.Commands {
		method, exists := methods[command]
		o := setPosition(pkg, method.At, proof.Observation{Outcome: proof.OK, Subject: r.name + "." + command})
		switch reject := method.Reject; {
		case !exists:
			o.Detail, o.Remedy = o.Subject+" does not exist", "write "+o.Subject
			reportOpen(p, setPosition(pkg, all[r.name].At, o))
		case method.Stub:
			o.Detail, o.Remedy = o.Subject+" is still a stub: it never returns", "write "+o.Subject
			reportOpen(p, o)
		case reject == nil:
			p.Report(o)
		case !reject.Undecided:
			o.Outcome, o.Detail, o.Remedy = proof.Failed, reject.Message, "make every check before the first write"
			p.Report(setPosition(pkg, reject.At, o))
		case a.Tested:
			o.Outcome, o.Detail = proof.Skipped, "left to the property tests: "+reject.Message
			p.Report(setPosition(pkg, reject.At, o))
		default:
			o.Detail = "undecided: " + reject.Message
			o.Remedy = "move that after the last check, or name a property test of rejected commands in the properties of " + a.Name
			reportOpen(p, setPosition(pkg, reject.At, o))
		}
	}
	return nil
}
