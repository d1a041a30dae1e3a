package schema

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/warrantproof/warrant/internal/wire"
	"github.com/warrantproof/warrant/schema/internal/document"
	"github.com/warrantproof/warrant/schema/internal/worker"
)

// CUE cannot be interrupted or bounded. So this process evaluates only Warrant's own
// definitions and plain data, and a child evaluates everything that a user can make compute.
var (
	evaluateInChild    = defineOperation("evaluate", evaluateFile)
	compileInChild     = defineOperation("compile", compileKind)
	checkInChild       = defineOperation("check", checkFile)
	checkConfigInChild = defineOperation("config", checkConfig)
	describeInChild    = defineOperation("describe", describeKinds)
)

// computeLimits returns the limits on one operation. They grow with the input, so that size alone does not exceed them.
func computeLimits(inputBytes int) worker.Limits {
	increments := inputBytes / 100_000
	return worker.Limits{CPUTime: time.Duration(5+increments) * time.Second, MemoryBytes: uint64(512+16*increments) << 20}
}

var operationHandlers = map[string]func(input string) (output string){}

func init() {
	worker.ServeIfChild(func(request string) string {
		name, input, _ := strings.Cut(request, " ")
		return operationHandlers[name](input)
	})
}

// defineOperation returns a function that calls run in the child.
func defineOperation[Input, Output any](name string, run func(Input) Output) func(context.Context, Input) (Output, error) {
	operationHandlers[name] = func(encoded string) string {
		var input Input
		if err := wire.Unmarshal(encoded, &input); err != nil {
			panic(err) // The parent is the same program.
		}
		return wire.Marshal(new(run(input)))
	}
	return func(ctx context.Context, input Input) (output Output, _ error) {
		request := name + " " + wire.Marshal(&input)
		response, err := worker.Call(ctx, request, computeLimits(len(request)))
		if err == nil {
			err = wire.Unmarshal(response, &output)
		}
		return output, err
	}
}

// newChildError describes the failure of an operation on a whole file.
func newChildError(operation string, err error) *document.Error {
	e := &document.Error{Position: document.Position{Line: 1, Column: 1}}
	if _, ok := errors.AsType[*worker.LimitError](err); ok {
		e.Message = fmt.Sprintf("%s %v", operation, err)
		return e.WithRemedy("simplify the definitions, or split the file")
	}
	e.Message = fmt.Sprintf("%s failed: %v", operation, err)
	return e
}

type evaluateInput struct {
	name string
	data []byte
}

type evaluateOutput struct {
	documents []*document.Node
	err       *document.Error
}

func evaluateFile(input evaluateInput) (output evaluateOutput) {
	output.documents, output.err = document.EvaluateCUE(input.name, input.data)
	return output
}

// A compiledKind is the part of a custom kind's definition that needs no CUE evaluator.
type compiledKind struct {
	Kind Kind
	// Shape is the result of encodeShape. It is empty if there are problems.
	Shape    []byte
	Problems Problems
}

func compileKind(kind Kind) compiledKind {
	d, problems := getOrCompileDefinition(kind)
	if len(problems) > 0 {
		return compiledKind{Kind: kind, Problems: problems}
	}
	return compiledKind{Kind: kind, Shape: encodeShape(d.shape)}
}

// childDefinitions caches compiled kinds in the child, which serves one request at a time.
var childDefinitions = map[Kind]definition{}

func getOrCompileDefinition(kind Kind) (d definition, problems Problems) {
	d, ok := childDefinitions[kind]
	if !ok {
		if d, problems = kind.compileDefinition(); len(problems) == 0 {
			childDefinitions[kind] = d
		}
	}
	return d, problems
}

// A catalogSource is the form in which the child receives a [Catalog].
type catalogSource struct {
	kinds []Kind
	// uncompiled holds the kinds whose definitions did not compile.
	uncompiled map[string]bool
}

// compileCatalog returns a catalog whose custom definitions have CUE values.
func (s catalogSource) compileCatalog() *Catalog {
	c := &Catalog{custom: map[string]definition{}, source: s}
	for _, kind := range s.kinds {
		c.custom[kind.Name], _ = getOrCompileDefinition(kind) // It has compiled before.
	}
	return c
}

type checkInput struct {
	catalog   catalogSource
	name      string
	documents []*document.Node
}

func checkFile(input checkInput) File {
	return input.catalog.compileCatalog().checkDocuments(input.name, input.documents)
}

type describeInput struct {
	catalog catalogSource
	name    string
	asJSON  bool
}

type describeOutput struct {
	text         []byte
	errorMessage string
}

func describeKinds(input describeInput) describeOutput {
	text, err := input.catalog.compileCatalog().formatDefinitions(input.name, input.asJSON)
	if err != nil {
		return describeOutput{errorMessage: err.Error()}
	}
	return describeOutput{text: text}
}
