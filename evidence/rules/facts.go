package rules

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/TauCeti/mangle-go/ast"

	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// An environment gives one run of a program access to the specification.
type environment struct {
	pass    *proof.Pass
	spec    *schema.Folder
	index   schema.Index
	catalog *schema.Catalog
}

// A predicate is a relation that the specification supplies.
type predicate struct {
	ast.PredicateSym
	// kind is the only kind that the predicate covers, or "".
	kind      string
	emitFacts func(env *environment, emit emitter) error
}

type emitter func(...ast.BaseTerm)

const fileExistsName = "file_exists"

func buildPredicates(catalog *schema.Catalog) map[string]predicate {
	all := map[string]predicate{}
	addPredicate := func(name string, arity int, kind string, facts func(*environment, emitter) error) {
		all[name] = predicate{ast.PredicateSym{Symbol: name, Arity: arity}, kind, facts}
	}
	for _, kind := range catalog.Kinds() {
		addPredicate(toIdentifier(kind), 1, kind, func(env *environment, emit emitter) error {
			for _, slug := range env.index.SlugsOfKind(kind) {
				emit(ast.String(slug))
			}
			return nil
		})
		for _, field := range catalog.Fields(kind) {
			named := slices.DeleteFunc(slices.Clone(field), func(key string) bool { return key == "*" })
			addPredicate(toIdentifier(kind+"."+strings.Join(named, ".")), 2+len(field)-len(named), kind, func(env *environment, emit emitter) error {
				return env.emitFieldFacts(kind, field, emit)
			})
		}
	}
	addPredicate("artifact", 2, "", func(env *environment, emit emitter) error {
		for slug, entries := range env.index.Slugs {
			for _, e := range entries {
				emit(ast.String(slug), ast.String(e.Kind))
			}
		}
		return nil
	})
	addPredicate("slug_count", 2, "", func(env *environment, emit emitter) error {
		for slug, entries := range env.index.Slugs {
			emit(ast.String(slug), ast.Number(int64(len(entries))))
		}
		return nil
	})
	addPredicate("refers", 2, "", func(env *environment, emit emitter) error {
		return env.forEachLink(func(l schema.Link) { emit(ast.String(l.From), ast.String(l.To)) })
	})
	addPredicate("reference", 4, "", func(env *environment, emit emitter) error {
		return env.forEachLink(func(l schema.Link) {
			for _, kind := range l.Kinds {
				emit(ast.String(l.From), ast.String(l.Path), ast.String(l.To), ast.String(kind))
			}
		})
	})
	addPredicate("on_cycle", 1, "", func(env *environment, emit emitter) error {
		successors := map[string][]string{}
		err := env.forEachLink(func(l schema.Link) { successors[l.From] = append(successors[l.From], l.To) })
		for _, slug := range findCyclicNodes(successors) {
			emit(ast.String(slug))
		}
		return err
	})
	addPredicate(fileExistsName, 1, "", func(*environment, emitter) error { return nil }) // The store checks each path on demand.
	return all
}

func toIdentifier(name string) string { return strings.ReplaceAll(name, "-", "_") }

func (env *environment) loadFacts(reads []predicate) (*factStore, error) {
	s := &factStore{relations: map[ast.PredicateSym]*relation{}, fileExists: env.fileExists}
	for _, pred := range reads {
		if err := pred.emitFacts(env, func(args ...ast.BaseTerm) { s.insertFact(ast.Atom{Predicate: pred.PredicateSym, Args: args}) }); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (env *environment) fileExists(name string) bool {
	info, err := fs.Stat(env.pass.FS(), path.Clean(name))
	return err == nil && info.Mode().IsRegular()
}

func (env *environment) forEachLink(visit func(schema.Link)) error {
	links, err := env.spec.Links(env.pass)
	for _, link := range links {
		visit(link)
	}
	return err
}

func (env *environment) emitFieldFacts(kind string, field []string, emit emitter) error {
	artifacts, err := env.spec.Artifacts(env.pass, kind)
	for _, a := range artifacts {
		var data any
		if err := json.Unmarshal(a.Data, &data, json.WithUnmarshalers(numberUnmarshaler)); err != nil {
			return err
		}
		emitScalars(data, field, []ast.BaseTerm{ast.String(a.Slug)}, emit)
	}
	return err
}

// numberUnmarshaler decodes a JSON number as a Datalog constant, since a float64
// would round a large integer.
var numberUnmarshaler = json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, value *any) error {
	if decoder.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	text, err := decoder.ReadValue()
	if integer, parseErr := strconv.ParseInt(string(text), 10, 64); parseErr == nil {
		*value = ast.Number(integer)
	} else {
		float, _ := strconv.ParseFloat(string(text), 64) // Out of range gives an infinity.
		*value = ast.Float64(float)
	}
	return err
})

// emitScalars emits one fact for each scalar at the path field in value: args, then the
// index or key that each "*" matched, then the scalar.
func emitScalars(value any, field []string, args []ast.BaseTerm, emit emitter) {
	args = slices.Clip(args)
	switch value := value.(type) {
	case map[string]any:
		if len(field) > 0 && field[0] != "*" {
			emitScalars(value[field[0]], field[1:], args, emit)
		} else if len(field) > 0 {
			for key, item := range value {
				emitScalars(item, field[1:], append(args, ast.String(key)), emit)
			}
		}
	case []any:
		for i, item := range value {
			if len(field) == 0 {
				emitScalars(item, nil, args, emit)
			} else if field[0] == "*" {
				emitScalars(item, field[1:], append(args, ast.Number(int64(i+1))), emit)
			}
		}
	default:
		if value != nil && len(field) == 0 {
			emit(append(args, toConstant(value))...)
		}
	}
}

func toConstant(value any) ast.Constant {
	switch value := value.(type) {
	case ast.Constant:
		return value
	case string:
		return ast.String(value)
	}
	if value == true {
		return ast.TrueConstant
	}
	return ast.FalseConstant
}

// findCyclicNodes returns the nodes that can reach themselves, by Tarjan's algorithm. Datalog
// would need a transitive closure, which is quadratic.
func findCyclicNodes(successors map[string][]string) (cyclic []string) {
	const finished = int(^uint(0) >> 1)
	order := map[string]int{}
	var stack []string
	var visit func(string) int
	visit = func(node string) int {
		if n, seen := order[node]; seen {
			return n
		}
		nodeIndex, depth := len(order), len(stack)
		order[node], stack = nodeIndex, append(stack, node)
		lowLink := nodeIndex
		for _, other := range successors[node] {
			lowLink = min(lowLink, visit(other))
		}
		if lowLink < nodeIndex {
			return lowLink
		}
		component := stack[depth:]
		if len(component) > 1 || slices.Contains(successors[node], node) {
			cyclic = append(cyclic, component...)
		}
		for _, member := range component {
			order[member] = finished
		}
		stack = stack[:depth]
		return finished
	}
	for node := range maps.Keys(successors) {
		visit(node)
	}
	return cyclic
}
