package codespec

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/objectpath"
)

// A storedFact is a fact about an object of a package or, with no path, about the package.
type storedFact struct {
	Path objectpath.Path
	Type string
	Data []byte
}

type factKey struct {
	object   types.Object // nil for a package
	pkg      *types.Package
	factType reflect.Type
}

// A factSet holds the facts that one unit exports, and fetches those that it imports.
type factSet struct {
	driver *driver
	pkg    *types.Package
	deps   func() map[string]*unit

	mu      sync.Mutex
	known   map[factKey]analysis.Fact
	stored  map[string][]storedFact // by import path
	encoder objectpath.Encoder
	err     error
}

func newFactSet(d *driver, u *unit, pkg *types.Package) *factSet {
	return &factSet{driver: d, pkg: pkg, deps: sync.OnceValue(u.listTransitiveDeps), known: map[factKey]analysis.Fact{}, stored: map[string][]storedFact{}}
}

// setPackageFacts supplies the facts of a package as its own tests extend it.
func (f *factSet) setPackageFacts(path string, facts []storedFact) { f.stored[path] = facts }

func formatTypeName(t reflect.Type) string { return t.Elem().PkgPath() + "." + t.Elem().String() }

func compareFacts(a, b storedFact) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Type, b.Type))
}

func (f *factSet) installCallbacks(pass *analysis.Pass) {
	pass.ImportObjectFact = func(obj types.Object, into analysis.Fact) bool { return f.importFact(obj, obj.Pkg(), into) }
	pass.ImportPackageFact = func(pkg *types.Package, into analysis.Fact) bool { return f.importFact(nil, pkg, into) }
	pass.ExportObjectFact = func(obj types.Object, fact analysis.Fact) { f.exportFact(obj, obj.Pkg(), fact) }
	pass.ExportPackageFact = func(fact analysis.Fact) { f.exportFact(nil, f.pkg, fact) }
	pass.AllObjectFacts = func() (all []analysis.ObjectFact) {
		f.visitFacts(pass.Analyzer, func(key factKey, fact analysis.Fact) {
			if key.object != nil {
				all = append(all, analysis.ObjectFact{Object: key.object, Fact: fact})
			}
		})
		return all
	}
	pass.AllPackageFacts = func() (all []analysis.PackageFact) {
		f.visitFacts(pass.Analyzer, func(key factKey, fact analysis.Fact) {
			if key.object == nil {
				all = append(all, analysis.PackageFact{Package: key.pkg, Fact: fact})
			}
		})
		return all
	}
}

func (f *factSet) exportFact(obj types.Object, pkg *types.Package, fact analysis.Fact) {
	if pkg != f.pkg {
		panic(fmt.Sprintf("a fact about %s was exported from another package", obj))
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.known[factKey{obj, pkg, reflect.TypeOf(fact)}] = fact
}

func (f *factSet) importFact(obj types.Object, pkg *types.Package, into analysis.Fact) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := factKey{obj, pkg, reflect.TypeOf(into)}
	fact, isKnown := f.known[key]
	if !isKnown && pkg != nil && pkg != f.pkg {
		if stored := f.fetchFacts(pkg); len(stored) > 0 {
			target, err := storedFact{Type: formatTypeName(key.factType)}, error(nil)
			if obj != nil {
				target.Path, err = f.encoder.For(obj)
			}
			if i, found := slices.BinarySearchFunc(stored, target, compareFacts); found && err == nil {
				fact = f.decodeFact(stored[i], key.factType)
			}
		}
		f.known[key] = fact
	}
	if fact != nil {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(fact).Elem())
	}
	return fact != nil
}

func (f *factSet) decodeFact(stored storedFact, factType reflect.Type) analysis.Fact {
	fact := reflect.New(factType.Elem()).Interface().(analysis.Fact)
	if len(stored.Data) > 0 {
		f.err = cmp.Or(f.err, gob.NewDecoder(bytes.NewReader(stored.Data)).Decode(fact))
	}
	return fact
}

// fetchFacts returns a dependency's facts. The callbacks cannot return an error, so it is stored in f.err.
func (f *factSet) fetchFacts(pkg *types.Package) []storedFact {
	stored, fetched := f.stored[pkg.Path()]
	if dep := f.deps()[pkg.Path()]; !fetched && dep != nil && dep.Export != "" && f.err == nil && f.driver.group.facts != nil {
		r, err := f.driver.newFactsStep(dep).Get(f.driver.pass)
		if f.err = err; r.Problem != "" {
			f.err = &packageError{errors.New("it imports " + dep.ImportPath + ", and " + r.Problem)}
		}
		stored, f.stored[pkg.Path()] = r.Facts, r.Facts
	}
	return stored
}

// visitFacts visits an analyzer's facts about this package and every one that it can see.
func (f *factSet) visitFacts(a *analysis.Analyzer, visit func(factKey, analysis.Fact)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	factTypes := map[string]reflect.Type{}
	for _, fact := range a.FactTypes {
		factTypes[formatTypeName(reflect.TypeOf(fact))] = reflect.TypeOf(fact)
	}
	for key, fact := range f.known {
		if key.pkg == f.pkg && factTypes[formatTypeName(key.factType)] != nil {
			visit(key, fact)
		}
	}
	visible := map[string]*types.Package{}
	for queue := slices.Clone(f.pkg.Imports()); len(queue) > 0; queue = queue[1:] {
		if pkg := queue[0]; visible[pkg.Path()] == nil {
			visible[pkg.Path()], queue = pkg, append(queue, pkg.Imports()...)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(f.deps())) {
		pkg := visible[path]
		if pkg == nil { // export data does not mention it, but its package facts count
			pkg = types.NewPackage(path, f.deps()[path].Name)
		}
		for _, stored := range f.fetchFacts(pkg) {
			key := factKey{pkg: pkg, factType: factTypes[stored.Type]}
			if stored.Path != "" {
				key.object, _ = objectpath.Object(pkg, stored.Path) // nil if it is not visible here
			}
			if key.factType != nil && (stored.Path == "" || key.object != nil) {
				visit(key, f.decodeFact(stored, key.factType))
			}
		}
	}
}

// encodeExported returns the facts that an importer can import, sorted.
func (f *factSet) encodeExported() (all []storedFact, _ error) {
	for key, fact := range f.known {
		if key.pkg != f.pkg {
			continue
		}
		stored := storedFact{Type: formatTypeName(key.factType)}
		if key.object != nil {
			var err error
			if stored.Path, err = f.encoder.For(key.object); err != nil {
				continue // it is local
			}
		}
		if key.factType.Elem().Size() > 0 {
			var data bytes.Buffer
			if err := gob.NewEncoder(&data).Encode(fact); err != nil {
				return nil, fmt.Errorf("fact %s: %w", stored.Type, err)
			}
			stored.Data = data.Bytes()
		}
		all = append(all, stored)
	}
	slices.SortFunc(all, compareFacts)
	return all, nil
}
