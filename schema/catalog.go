package schema

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
)

//go:embed kinds.cue
var kindsCUE string

// inlineArtifactFields replaces each embedding of #Artifact in source with its fields, because
// JSON Schema cannot embed one closed object in another.
func inlineArtifactFields(source string) string {
	_, fields, _ := strings.Cut(kindsCUE, "#Artifact: {\n")
	fields, _, _ = strings.Cut(fields, "}\n")
	return strings.ReplaceAll(source, "\t#Artifact\n", fields)
}

// listBuiltinKinds returns the built-in kinds, ordered from intent to code.
func listBuiltinKinds() []string {
	return []string{
		"persona", "pain-point", "user-goal", "product-goal", "feature", "flow", "demo",
		"page", "command", "capability", "requirement", "aggregate", "claim",
	}
}

// formatDefinitionName turns "pain-point" into "#PainPoint".
func formatDefinitionName(kind string) string {
	name := "#"
	for word := range strings.SplitSeq(kind, "-") {
		name += strings.ToUpper(word[:min(1, len(word))]) + word[min(1, len(word)):]
	}
	return name
}

type builtinSet struct {
	ctx         *cue.Context
	root        cue.Value
	patterns    patternDescriptions
	definitions map[string]definition
}

var loadBuiltins = sync.OnceValue(func() builtinSet {
	ctx := cuecontext.New()
	root := ctx.CompileString(inlineArtifactFields(kindsCUE) + commonCUE)
	set := builtinSet{ctx, root, collectPatternDescriptions(root), map[string]definition{}}
	for _, kind := range listBuiltinKinds() {
		value := root.LookupPath(cue.ParsePath(formatDefinitionName(kind)))
		// A shape captures every constraint of these definitions; TestVerdictsAgreeWithCUE checks that.
		set.definitions[kind] = definition{value: value, shape: set.patterns.buildShape(value), exact: true}
	}
	return set
})

// A Catalog holds the definitions of built-in and custom kinds. The zero value holds
// the built-in ones.
type Catalog struct {
	// custom has only the shape of each definition, except in the child process.
	custom map[string]definition
	source catalogSource
}

// NewCatalog compiles custom kinds. The catalog holds those that compiled, and the
// problems describe the others.
func NewCatalog(kinds ...Kind) (*Catalog, Problems) {
	compiled, _ := compileKinds(context.Background(), kinds)
	return assembleCatalog(compiled)
}

// compileKinds also reports whether a problem says that the child process failed.
func compileKinds(ctx context.Context, kinds []Kind) (compiled []compiledKind, isIncomplete bool) {
	for _, kind := range kinds {
		result, err := compileInChild(ctx, kind)
		if err != nil {
			problems := convertErrors(kind.startPosition().File, newChildError("compiling this kind", err))
			result, isIncomplete = compiledKind{Kind: kind, Problems: problems}, true
		}
		compiled = append(compiled, result)
	}
	return compiled, isIncomplete
}

func assembleCatalog(compiled []compiledKind) (*Catalog, Problems) {
	c := &Catalog{custom: map[string]definition{}, source: catalogSource{uncompiled: map[string]bool{}}}
	var problems Problems
	for _, result := range compiled {
		kind := result.Kind
		if slices.Contains(append(c.Kinds(), ConfigName, CertificateName, "invariant", "artifact"), kind.Name) {
			problems = append(problems, newProblem(kind.startPosition(), fmt.Sprintf("the kind %q is already defined", kind.Name), "choose another name"))
		} else if len(result.Problems) > 0 {
			problems, c.source.uncompiled[kind.Name] = append(problems, result.Problems...), true
		} else if s, err := decodeShape(result.Shape); err != nil {
			problems, c.source.uncompiled[kind.Name] = append(problems, newProblem(kind.startPosition(), "decode the compiled kind: "+err.Error(), "")), true
		} else {
			c.custom[kind.Name], c.source.kinds = definition{shape: s}, append(c.source.kinds, kind)
		}
	}
	for _, kind := range c.source.kinds {
		problems = append(problems, c.checkReferenceTargets(kind, c.custom[kind.Name].shape)...)
	}
	return c, problems
}

func (c *Catalog) checkReferenceTargets(kind Kind, s *shape) (problems Problems) {
	for _, f := range s.collectRefFields(map[*shape]bool{}) {
		for _, target := range f.refKinds {
			if !c.isDefined(target) {
				cause := fmt.Sprintf("%s refers to the unknown kind %q", f.name, target)
				problems = append(problems, newProblem(kind.startPosition(), cause, suggestName(target, c.Kinds())))
			}
		}
	}
	return problems
}

// Kinds returns the name of every kind, the built-in ones first.
func (c *Catalog) Kinds() []string {
	return append(listBuiltinKinds(), slices.Sorted(maps.Keys(c.custom))...)
}

// isDefined reports whether kind has a definition, whether or not it compiled.
func (c *Catalog) isDefined(kind string) bool {
	return slices.Contains(c.Kinds(), kind) || c.source.uncompiled[kind]
}

func (c *Catalog) findDefinition(kind string) (definition, bool) {
	if d, ok := loadBuiltins().definitions[kind]; ok {
		return d, true
	}
	d, ok := c.custom[kind]
	return d, ok
}

func newUnknownKindError(kind string, definedKinds []string) error {
	cause, remedy := explainUnknownName("unknown kind "+quoteExcerpt(kind), kind, definedKinds)
	return errors.New(newProblem(Position{}, cause, remedy).Message)
}

// Fields returns the path to each scalar value of a kind, such as ["steps", "*",
// "page"]. A "*" matches any index in a list of objects, or any key of a map. If the
// kind has more than 10,000 paths, the deepest levels are omitted.
func (c *Catalog) Fields(kind string) [][]string {
	d, ok := c.findDefinition(kind)
	if !ok {
		return nil
	}
	var paths [][]string
	// A definition that is referenced several times multiplies the paths at each level.
	for depth := 0; depth <= maxPathDepth; depth++ {
		var deeper [][]string
		visited := 0
		complete := d.shape.walkFields(nil, nil, depth, func(path []string, f field) bool {
			implied := len(path) == 1 && slices.Contains([]string{"kind", "slug", "$schema"}, f.name)
			if !implied && f.allowsScalars() {
				deeper = append(deeper, path)
			}
			visited++
			return visited <= maxPaths || depth == 0
		})
		if !complete {
			break
		}
		paths = deeper
	}
	return paths
}

// These limits bound the number of Datalog predicates that one kind defines.
const maxPathDepth, maxPaths = 8, 10_000
