package rules

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/TauCeti/mangle-go/analysis"
	"codeberg.org/TauCeti/mangle-go/ast"
	builtins "codeberg.org/TauCeti/mangle-go/builtin"
	"codeberg.org/TauCeti/mangle-go/parse"

	"github.com/warrantproof/warrant/internal/suggest"
)

// Limits on a program's text.
const (
	maxSourceBytes = 256 << 10
	maxNesting     = 8
)

const violationName = "violation"

// A programError is an error in a program's source. Its line is 0 if the position is unknown.
type programError struct {
	line, column int
	message      string
}

func (f *programError) Error() string { return f.message }

// A compiledProgram is an analyzed program with the predicates that it reads.
type compiledProgram struct {
	info  *analysis.ProgramInfo
	reads []predicate
}

// listReadKinds returns the kinds that the program reads, or nil if it reads them all.
func (c *compiledProgram) listReadKinds() (kinds []string) {
	for _, pred := range c.reads {
		if pred.kind == "" && pred.Symbol != fileExistsName {
			return nil
		}
		kinds = append(kinds, pred.kind)
	}
	return kinds
}

type compiler struct {
	// code is the source with its comments and strings blanked.
	code     string
	supplied map[string]predicate
	defined  map[string]int
	reads    map[string]predicate
	firstErr *programError
}

func compileProgram(source string, supplied map[string]predicate) (*compiledProgram, error) {
	c := &compiler{supplied: supplied, defined: map[string]int{}, reads: map[string]predicate{}}
	unit, err := c.parseSource(source)
	if err != nil {
		return nil, err
	}
	for _, clause := range unit.Clauses {
		c.definePredicate(clause)
	}
	if c.defined[violationName] == 0 {
		c.recordErrorf("", `the program never derives violation(Subject, "message"), so it could never fail`)
	}
	for i, clause := range unit.Clauses {
		c.checkClause(clause)
		if head := &unit.Clauses[i].Head.Predicate; head.Symbol == violationName {
			// Mangle allows one arity per name.
			head.Symbol += "__" + strconv.Itoa(head.Arity)
		}
	}
	if c.firstErr != nil {
		return nil, c.firstErr
	}
	result, decls := &compiledProgram{}, map[ast.PredicateSym]ast.Decl{}
	for _, pred := range c.reads {
		result.reads = append(result.reads, pred)
		decls[pred.PredicateSym] = ast.NewSyntheticDeclFromSym(pred.PredicateSym)
	}
	slices.SortFunc(result.reads, func(a, b predicate) int { return strings.Compare(a.Symbol, b.Symbol) })
	// This entry point bypasses Mangle's package resolution, so a name can contain dots.
	analyzer, err := analysis.New(decls, nil, analysis.NoBoundsChecking)
	if err == nil {
		result.info, err = analyzer.Analyze(unit.Clauses)
	}
	if err != nil {
		return nil, convertMangleError(err)
	}
	return result, nil
}

func convertMangleError(err error) *programError {
	return &programError{message: regexp.MustCompile(violationName+`__\d+`).ReplaceAllString(err.Error(), violationName)}
}

func (c *compiler) parseSource(source string) (unit parse.SourceUnit, err error) {
	if len(source) > maxSourceBytes {
		return unit, &programError{message: fmt.Sprintf("the program is larger than %d KiB; split it", maxSourceBytes>>10)}
	}
	notCode := regexp.MustCompile("#.*|\"(\\\\.|[^\"\\\\\n])*\"|'(\\\\.|[^'\\\\\n])*'|`[^`]*`")
	c.code = notCode.ReplaceAllStringFunc(source, func(text string) string {
		return strings.Map(func(r rune) rune { return map[bool]rune{true: r, false: ' '}[r == '\n'] }, text)
	})
	depth := 0
	for i, r := range c.code {
		if strings.ContainsRune("([{", r) {
			depth++
		} else if strings.ContainsRune(")]}", r) {
			depth = max(depth-1, 0)
		}
		if depth > maxNesting {
			return unit, c.newErrorAt(i, fmt.Sprintf("brackets are nested more than %d deep", maxNesting))
		}
	}
	if found := regexp.MustCompile(`\b(Decl|Package|Use)\s+[a-z]|@|<-|\[[-+]\[|<\+`).FindStringIndex(c.code); found != nil {
		return unit, c.newErrorAt(found[0], "declarations and temporal operators are not supported; write plain rules")
	}
	if unit, err = parse.Unit(strings.NewReader(source)); err != nil {
		syntaxErr := &programError{}
		first, _, _ := strings.Cut(err.Error(), "\n")
		if _, err := fmt.Sscanf(first, "%d:%d", &syntaxErr.line, &syntaxErr.column); err == nil {
			_, first, _ = strings.Cut(first, " ")
		}
		syntaxErr.column, syntaxErr.message = syntaxErr.column+1, "invalid Datalog: "+first
		return unit, syntaxErr
	}
	return unit, nil
}

func (c *compiler) newErrorAt(offset int, message string) *programError {
	before := c.code[:offset]
	return &programError{1 + strings.Count(before, "\n"), offset - strings.LastIndexByte(before, '\n'), message}
}

// recordErrorf records the first error, at the first use of name, since Mangle keeps no positions.
func (c *compiler) recordErrorf(name, format string, args ...any) {
	if c.firstErr != nil {
		return
	}
	c.firstErr = &programError{message: fmt.Sprintf(format, args...)}
	if found := regexp.MustCompile(`(?:^|[^\w.])(` + regexp.QuoteMeta(name) + `)\s*[(,).]`).FindStringSubmatchIndex(c.code); name != "" && found != nil {
		c.firstErr = c.newErrorAt(found[2], c.firstErr.message)
	}
}

func (c *compiler) definePredicate(clause ast.Clause) {
	head := clause.Head.Predicate
	if _, ok := c.supplied[head.Symbol]; ok {
		c.recordErrorf(head.Symbol, "%s comes from the specification, and a rule cannot add to it", head.Symbol)
	} else if head.Symbol == violationName && head.Arity == 0 {
		c.recordErrorf(head.Symbol, "a violation needs a subject")
	} else if hint := suggest.Hint(head.Symbol, []string{violationName}); hint != "" {
		c.recordErrorf(head.Symbol, "%s is never reported%s", head.Symbol, hint)
	}
	c.defined[head.Symbol] = head.Arity
}

func (c *compiler) checkClause(clause ast.Clause) {
	c.checkTerms(clause.Head.Args...)
	for _, premise := range clause.Premises {
		switch premise := premise.(type) {
		case ast.Atom:
			c.checkAtom(premise)
		case ast.NegAtom:
			c.checkAtom(premise.Atom)
			for i, arg := range premise.Atom.Args {
				if arg.Equals(newWildcard()) && !premise.Atom.Predicate.IsBuiltin() {
					premise.Atom.Args[i] = newNegatedWildcard()
				}
			}
		case ast.Eq:
			c.checkTerms(premise.Left, premise.Right)
		case ast.Ineq:
			c.checkTerms(premise.Left, premise.Right)
		default:
			c.recordErrorf("", "%v is not supported; write plain rules", premise)
		}
	}
	for transform := clause.Transform; transform != nil; transform = transform.Next {
		for _, statement := range transform.Statements {
			c.checkTerms(statement.Fn)
		}
	}
}

func (c *compiler) checkAtom(a ast.Atom) {
	c.checkTerms(a.Args...)
	name := a.Predicate.Symbol
	arity, known := c.defined[name]
	if pred, ok := c.supplied[name]; ok {
		c.reads[name], arity, known = pred, pred.Arity, true
	}
	switch {
	case a.Predicate.IsBuiltin():
		if _, ok := builtins.Predicates[a.Predicate]; !ok {
			c.recordErrorf(name, "Mangle has no predicate %s with %d arguments", name, len(a.Args))
		}
	case name == violationName:
		c.recordErrorf(name, "a rule cannot read violation; derive a predicate of your own and use that in both")
	case !known:
		names := slices.Concat(slices.Collect(maps.Keys(c.supplied)), slices.Collect(maps.Keys(c.defined)))
		c.recordErrorf(name, "unknown predicate %s%s", name, suggest.Hint(name, names))
	case arity != len(a.Args):
		c.recordErrorf(name, "%s has %d arguments, not %d", name, arity, len(a.Args))
	case name == "artifact" || name == "reference":
		c.checkKind(name, a.Args[arity-1])
	}
}

// checkKind rejects an unknown kind, which would match nothing and so never fail.
func (c *compiler) checkKind(predicate string, arg ast.BaseTerm) {
	kinds := []string{"invariant"}
	for _, pred := range c.supplied {
		kinds = append(kinds, pred.kind)
	}
	if kind, ok := arg.(ast.Constant); ok && !slices.Contains(kinds, kind.Symbol) {
		c.recordErrorf(predicate, "unknown kind %v%s", kind, suggest.Hint(kind.Symbol, kinds))
	}
}

// allowedFunctions do not read the clock, depend on the order of facts or build unbounded
// values, so the limit on facts also limits memory.
const allowedFunctions = "fn:plus fn:minus fn:mult fn:div fn:mod fn:group_by fn:count fn:count_distinct fn:sum fn:min fn:max"

func (c *compiler) checkTerms(terms ...ast.BaseTerm) {
	for _, term := range terms {
		switch term := term.(type) {
		case ast.Constant:
			if term.Type == ast.NameType && !term.Equals(ast.TrueConstant) && !term.Equals(ast.FalseConstant) {
				c.recordErrorf(term.Symbol, "%s would match nothing, since slugs and values are strings; write %q", term.Symbol, term.Symbol[1:])
			}
		case ast.ApplyFn:
			name := term.Function.Symbol
			literal := name == "fn:list" && !slices.ContainsFunc(term.Args, func(arg ast.BaseTerm) bool {
				_, ok := arg.(ast.Constant)
				return !ok
			})
			if !literal && !slices.Contains(strings.Fields(allowedFunctions), name) {
				c.recordErrorf(name, "%s is not available; a rule can use lists of constants and %s", name, allowedFunctions)
			}
			c.checkTerms(term.Args...)
		}
	}
}
