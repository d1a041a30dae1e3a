package proof

import (
	"context"
	"fmt"
	"reflect"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/codeid"
	"github.com/warrantproof/warrant/internal/wire"
)

// Define makes a source of evidence, and returns the function that applies it
// to parameters. Assign that to a package-level variable.
//
// The cache key is derived from every field of the parameters, exported or not,
// so run must take all its settings from them and capture no variable. They may
// contain a function or an interface only if it is nil or a [Keyer].
//
// The rule's id is name, a colon, and the label of parameters that are a
// [Labeler], or else a short hash of them.
func Define[Params any](name string, kind Kind, run func(context.Context, *Pass, Params) error) func(Params) Primitive {
	return func(params Params) Primitive {
		f := bindParams(Rule{Kind: kind}, params, run)
		f.rule.ID = formatID(name, params, f.encodedParams)
		return f
	}
}

// Bind is [Define] for a source that chooses its own rule. It returns the
// primitive that calls run with params, and derives the rule's Clause from them.
func (r Rule) Bind[Params any](params Params, run func(context.Context, *Pass, Params) error) Primitive {
	return bindParams(r, params, run)
}

// Func returns the primitive with rule r that calls run. Whatever run captures
// must be in r.Clause, which [Define] and [Rule.Bind] guarantee by construction.
func (r Rule) Func(run func(context.Context, *Pass) error) Primitive {
	return &function{rule: r, run: run, code: run}
}

// A Labeler is a set of parameters that names the rule or step made from it.
// The label is shown in reports and certificates.
type Labeler interface{ Label() string }

// A Keyer is a parameter that cannot be compared field by field, such as a client or a callback.
type Keyer interface {
	// CacheKey returns equal strings only for values that behave alike. It
	// includes the [CodeID] of any function that its user supplied.
	CacheKey() string
}

// CodeID identifies the version of the code that defines v, a function or a
// value of a named type. For a module with a checksum, and for Warrant's own
// code, it survives a rebuild of the program that uses them. For other code it
// is the executable's build id.
//
// The evaluator applies it to every primitive and step.
func CodeID(v any) string { return codeid.Of(unwrapCode(v)) }

func unwrapCode(v any) any {
	if f, ok := v.(*function); ok {
		return f.code
	}
	return v
}

// A function is a primitive that calls run.
type function struct {
	rule Rule
	run  func(context.Context, *Pass) error
	code any // the caller's function

	isBound       bool
	encodedParams string
	paramsErr     error
}

func (f *function) Rule() Rule { return f.rule }

func (f *function) Run(ctx context.Context, p *Pass) error {
	if f.paramsErr != nil {
		return f.paramsErr
	}
	return f.run(ctx, p)
}

func bindParams[Params any](rule Rule, params Params, run func(context.Context, *Pass, Params) error) *function {
	f := &function{rule: rule, code: run, isBound: true, run: func(ctx context.Context, p *Pass) error { return run(ctx, p, params) }}
	f.encodedParams, _, f.paramsErr = encodeParams(&params)
	f.rule.Clause = cachekey.Digest("parameters", rule.Clause, codeid.Name(run), f.encodedParams)
	return f
}

func encodeParams[Params any](params *Params) (data string, decodable bool, err error) {
	if data, decodable, err = wire.MarshalParams(params); err != nil {
		err = fmt.Errorf("its parameters of type %s cannot be part of a cache key: %w; use plain data, or implement proof.Keyer", reflect.TypeFor[Params](), err)
	}
	return data, decodable, err
}

func formatID[Params any](name string, params Params, encodedParams string) string {
	var label string
	if labeler, ok := any(params).(Labeler); ok {
		label = labeler.Label()
	} else if encodedParams != "" {
		label = cachekey.Digest("label", encodedParams)[:12]
	}
	if label == "" {
		return name
	}
	return name + ":" + label
}
