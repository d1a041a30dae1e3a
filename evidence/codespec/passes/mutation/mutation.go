// Package mutation defines an analyzer that finds which methods change their
// receiver, and which can do so and then return an error.
//
// An aggregate is its receiver and all memory that can be reached from it. The
// analyzer follows writes through helpers in any package, maps, slices, pointers,
// closures and defer. It knows that a helper which writes only when it returns nil
// (or true) has not written when it returns an error (or false). Where aggregate
// memory escapes to code that is not analyzed, such as an interface method, the answer
// is undecided.
//
// It assumes that:
//   - taking a lock, logging, an append into spare capacity, and receiving from a
//     chan struct{} on which the package never sends are not writes;
//   - String and Error methods called through an interface, and the methods of a
//     context, write nothing; nor does a func() time.Time in a field, or a Now method;
//   - a callback or interface value that the command's caller supplies does not
//     already hold the aggregate.
//
// Diagnostics are reported for types marked with a //warrant:aggregate comment or
// named in the -aggregates flag. The [Result] covers every type.
package mutation

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// Result holds the methods of each type of a package, by type and method name.
type Result map[string]map[string]Method

// A Method describes the effects of a method on its receiver.
type Method struct {
	At token.Position
	// Stub is set if the method panics on every path.
	Stub bool `json:",omitzero"`
	// Decoder is set if the method unmarshals into its receiver, as UnmarshalJSON does.
	Decoder bool `json:",omitzero"`
	// Write is one write to the receiver, or nil if there is none.
	Write *Finding `json:",omitempty"`
	// Reject is a write on a path that returns an error, or nil if there is none.
	Reject *Finding `json:",omitempty"`
}

// A Finding is a write to an aggregate.
type Finding struct {
	At      token.Position
	Message string
	// Undecided is set if the analysis could neither prove nor exclude the write.
	Undecided bool `json:",omitzero"`

	pos token.Pos
}

// New returns the analyzer. It reports on the named aggregates, each written as
// "import/path.Type", as well as on marked ones.
func New(aggregates ...string) *analysis.Analyzer {
	analyzer := &analysis.Analyzer{
		Name:       "no_mutation_on_reject",
		Doc:        "report commands that write to their aggregate and then return an error",
		FactTypes:  []analysis.Fact{new(summary)},
		ResultType: reflect.TypeFor[Result](),
	}
	aggregateNames := analyzer.Flags.String("aggregates", strings.Join(aggregates, ","), "comma-separated `types`, as import/path.Type")
	analyzer.Run = func(pass *analysis.Pass) (any, error) {
		if path := pass.Pkg.Path(); program.IsStandard(path) && !program.InModule(pass, path) {
			return Result{}, nil
		}
		result := analyzePackage(pass)
		reportDiagnostics(pass, result, strings.Split(*aggregateNames, ","))
		return result, nil
	}
	return analyzer
}

func analyzePackage(pass *analysis.Pass) Result {
	prog, funcs := program.BuildFunctions(pass)
	s := newSolver(pass)
	s.tokenChannels = findTokenChannels(funcs)
	s.summarizeAll(funcs)
	for _, fn := range funcs {
		// Another package can call an unexported method indirectly, through a promoted one.
		if obj := fn.Object(); obj != nil && (obj.Exported() || fn.Signature.Recv() != nil) {
			pass.ExportObjectFact(obj, s.ensureSummary(fn).toFact())
		}
	}

	result := Result{}
	for _, name := range pass.Pkg.Scope().Names() {
		aggregate, ok := pass.Pkg.Scope().Lookup(name).(*types.TypeName)
		if !ok || types.IsInterface(aggregate.Type()) {
			continue
		}
		methods := map[string]Method{}
		for selection := range types.NewMethodSet(types.NewPointer(aggregate.Type())).Methods() {
			obj := selection.Obj().(*types.Func).Origin()
			if !obj.Exported() && obj.Pkg() != pass.Pkg {
				continue
			}
			effects := s.externalSummary(obj)
			if fn := prog.FuncValue(obj); fn != nil && obj.Pkg() == pass.Pkg {
				effects = s.ensureSummary(fn)
			}
			methods[obj.Name()] = s.classifyMethod(aggregate, obj, effects)
		}
		result[name] = methods
	}
	return result
}

func reportDiagnostics(pass *analysis.Pass, result Result, aggregateNames []string) {
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			group, ok := decl.(*ast.GenDecl)
			if !ok || group.Tok != token.TYPE {
				continue
			}
			for _, spec := range group.Specs {
				spec := spec.(*ast.TypeSpec)
				if !hasAggregateDirective(group.Doc) && !hasAggregateDirective(spec.Doc) && !slices.Contains(aggregateNames, pass.Pkg.Path()+"."+spec.Name.Name) {
					continue
				}
				methods := result[spec.Name.Name]
				for _, name := range slices.Sorted(maps.Keys(methods)) {
					if found := methods[name].Reject; found != nil && token.IsExported(name) {
						diagnostic := analysis.Diagnostic{Pos: found.pos, Message: found.Message}
						if found.Undecided {
							diagnostic.Category, diagnostic.Message = "undecided", "undecided: "+found.Message
						}
						pass.Report(diagnostic)
					}
				}
			}
		}
	}
}

func hasAggregateDirective(doc *ast.CommentGroup) bool {
	return doc != nil && slices.ContainsFunc(doc.List, func(c *ast.Comment) bool {
		return strings.TrimSpace(c.Text) == "//warrant:aggregate"
	})
}
