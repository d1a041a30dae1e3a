package rules

import (
	"context"
	"maps"
	"slices"

	"codeberg.org/TauCeti/mangle-go/ast"
	"codeberg.org/TauCeti/mangle-go/factstore"
)

// A factStore holds facts for Mangle. Mangle takes no context and ignores a store's
// errors, so the store aborts an evaluation by panicking with an [abortError].
//
// Mangle's own indexed store keeps a map for every value in every column, and looks
// facts up by the first bound column, regardless of its selectivity.
type factStore struct {
	relations  map[ast.PredicateSym]*relation
	factCount  int
	fileExists func(path string) bool

	ctx            context.Context
	operationCount int
}

type abortError struct{ error }

func newWildcard() ast.Variable { return ast.Variable{Symbol: "_"} }

// newNegatedWildcard replaces _ under a negation, where Mangle allows only bound values. The
// store matches it with every value. It has no source syntax.
func newNegatedWildcard() ast.Constant { return ast.Constant{Type: ast.NameType, Symbol: "_"} }

func isNegatedWildcard(term ast.BaseTerm) bool {
	constant, ok := term.(ast.Constant)
	return ok && constant.Type == ast.NameType && constant.Symbol == "_"
}

type relation struct {
	facts  []ast.Atom
	byHash map[uint64][]int32
	// columns are indexed when they are first searched.
	columns []map[uint64][]int32
}

// fork returns a store to evaluate in. It shares s's relations, which no rule adds to.
func (s *factStore) fork(ctx context.Context) *factStore {
	return &factStore{relations: maps.Clone(s.relations), factCount: s.factCount, fileExists: s.fileExists, ctx: ctx}
}

func (s *factStore) checkCanceled() {
	if s.operationCount++; s.operationCount%256 == 1 && s.ctx.Err() != nil {
		panic(abortError{context.Cause(s.ctx)})
	}
}

func (s *factStore) insertFact(fact ast.Atom) bool {
	r := s.relations[fact.Predicate]
	if r == nil {
		r = &relation{byHash: map[uint64][]int32{}, columns: make([]map[uint64][]int32, len(fact.Args))}
		s.relations[fact.Predicate] = r
	}
	hash, i := fact.Hash(), int32(len(r.facts))
	if r.containsFact(fact, hash) {
		return false
	}
	r.facts, r.byHash[hash] = append(r.facts, fact), append(r.byHash[hash], i)
	for c, column := range r.columns {
		if column != nil {
			column[fact.Args[c].Hash()] = append(column[fact.Args[c].Hash()], i)
		}
	}
	s.factCount++
	return true
}

func (r *relation) containsFact(fact ast.Atom, hash uint64) bool {
	return r != nil && slices.ContainsFunc(r.byHash[hash], func(i int32) bool { return r.facts[i].Equals(fact) })
}

// findCandidates returns the indexes of the facts that match the query's most selective
// constant, and false if the query has no constant.
func (r *relation) findCandidates(query ast.Atom) (indexes []int32, bound bool) {
	for c, arg := range query.Args {
		if _, ok := arg.(ast.Constant); !ok {
			continue
		}
		if r.columns[c] == nil {
			r.columns[c] = map[uint64][]int32{}
			for i, fact := range r.facts {
				r.columns[c][fact.Args[c].Hash()] = append(r.columns[c][fact.Args[c].Hash()], int32(i))
			}
		}
		if found := r.columns[c][arg.Hash()]; !bound || len(found) < len(indexes) {
			indexes, bound = found, true
		}
		if len(indexes) <= 1 {
			break
		}
	}
	return indexes, bound
}

func (s *factStore) GetFacts(query ast.Atom, yield func(ast.Atom) error) error {
	s.checkCanceled()
	if query.Predicate.Symbol == fileExistsName {
		path, bound := query.Args[0].(ast.Constant)
		if !bound {
			panic(abortError{&programError{message: fileExistsName + " cannot list files: bind its path first"}})
		}
		if s.fileExists(path.Symbol) {
			return yield(query)
		}
	}
	if i := slices.IndexFunc(query.Args, isNegatedWildcard); i >= 0 {
		wildcardQuery := ast.Atom{Predicate: query.Predicate, Args: slices.Clone(query.Args)}
		wildcardQuery.Args[i] = newWildcard()
		return s.GetFacts(wildcardQuery, func(ast.Atom) error { return yield(query) })
	}
	r := s.relations[query.Predicate]
	if r == nil {
		return nil
	}
	found, bound := r.findCandidates(query)
	count := len(r.facts)
	if bound {
		count = len(found)
	}
	for i := range count {
		s.checkCanceled()
		if bound {
			i = int(found[i])
		}
		if factstore.Matches(query.Args, r.facts[i].Args) {
			if err := yield(r.facts[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *factStore) Add(fact ast.Atom) bool {
	s.checkCanceled()
	return s.insertFact(fact)
}

func (s *factStore) Contains(fact ast.Atom) bool {
	s.checkCanceled()
	return s.relations[fact.Predicate].containsFact(fact, fact.Hash())
}

func (s *factStore) ListPredicates() []ast.PredicateSym {
	return slices.Collect(maps.Keys(s.relations))
}

func (s *factStore) EstimateFactCount() int { return s.factCount }

func (s *factStore) Merge(other factstore.ReadOnlyFactStore) {
	for _, pred := range other.ListPredicates() {
		_ = other.GetFacts(ast.NewQuery(pred), func(fact ast.Atom) error {
			s.insertFact(fact)
			return nil
		})
	}
}
