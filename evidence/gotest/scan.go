package gotest

import (
	"bytes"
	"context"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
)

// These steps return names and no source text, so that most edits do not change their results.
var (
	libraryScanStep = proof.DefineStep("go.testlibraries", scanLibraryUse)
	hookSetStep     = proof.DefineStep("go.testhooks", collectHookFiles)
	stableNamesStep = proof.DefineStep("go.testnames", findStableNames)
)

// A directory is relative to the root.
type directory string

// Label implements [proof.Labeler].
func (d directory) Label() string { return string(d) }

// readFiles yields the path and content of the files that match pattern. It skips what cannot be read, since the build reports that.
func (d directory) readFiles(p *proof.Pass, pattern string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		entries, _ := p.ReadDir(string(d), pattern)
		for _, entry := range entries {
			name := path.Join(string(d), entry.Name())
			if source, err := p.ReadFile(name); err == nil && !yield(name, source) {
				return
			}
		}
	}
}

// libraryUse says how the files of a directory use test libraries.
type libraryUse struct {
	Hooks hookSet
	// SuiteTests are the functions that call testify's suite.Run in their own body.
	SuiteTests []string
}

func scanLibraryUse(_ context.Context, p *proof.Pass, dir directory) (use libraryUse, _ error) {
	for name, source := range dir.readFiles(p, "[^._]*.go") {
		if !slices.ContainsFunc([]string{synctestPath, godogPath, testifySuitePath}, func(s string) bool { return bytes.Contains(source, []byte(s)) }) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		synctestCalls, initializers := findHookSites(file)
		if len(synctestCalls) > 0 {
			use.Hooks.SynctestFiles = append(use.Hooks.SynctestFiles, name)
		}
		if len(initializers) > 0 {
			use.Hooks.GodogFiles = append(use.Hooks.GodogFiles, name)
		}
		suiteName := findImportName(file, testifySuitePath)
		for _, decl := range file.Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if ok && fn.Recv == nil && fn.Body != nil && slices.ContainsFunc(fn.Body.List, func(s ast.Stmt) bool { return isCallOf(s, suiteName, "Run") }) {
				use.SuiteTests = append(use.SuiteTests, fn.Name.Name)
			}
		}
	}
	return use, nil
}

func isCallOf(statement ast.Stmt, importName, name string) bool {
	expr, ok := statement.(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := expr.X.(*ast.CallExpr)
	return ok && isImportedName(call.Fun, importName, name)
}

// collectHookFiles scans the package, and the packages of the repository that its tests import.
func collectHookFiles(_ context.Context, p *proof.Pass, target tooling.Target) (hooks hookSet, _ error) {
	dirs := []string{target.Dir}
	for i := 0; i < len(dirs); i++ {
		use, err := libraryScanStep(directory(dirs[i])).Get(p)
		if err != nil {
			return hooks, err
		}
		isForeignTest := func(name string) bool { return i > 0 && strings.HasSuffix(name, "_test.go") }
		hooks.SynctestFiles = append(hooks.SynctestFiles, slices.DeleteFunc(slices.Clone(use.Hooks.SynctestFiles), isForeignTest)...)
		hooks.GodogFiles = append(hooks.GodogFiles, slices.DeleteFunc(slices.Clone(use.Hooks.GodogFiles), isForeignTest)...)
		imported := target
		imported.Dir = dirs[i]
		steps := []proof.Step[tooling.Sources]{imported.Sources()}
		if i == 0 {
			steps = append(steps, target.TestSources())
		}
		sources, err := proof.GetAll(p, steps)
		if err != nil {
			return hooks, err
		}
		for _, s := range sources {
			for _, dir := range s.Imports {
				if filepath.IsLocal(dir) && !strings.HasPrefix(dir, "~/") && !strings.Contains("/"+dir, "/vendor/") && !slices.Contains(dirs, dir) {
					dirs = append(dirs, dir)
				}
			}
		}
	}
	return hooks, nil
}

// findStableNames returns, sorted, the subtests whose names are the same in every run: a framework's cases, and
// those that are written out in the package's test files. A computed name may hold a time or a random value.
func findStableNames(_ context.Context, p *proof.Pass, s Suite) (names []string, _ error) {
	run, err := s.Run().Get(p)
	if err != nil {
		return nil, err
	}
	literals := map[string]bool{}
	for _, source := range directory(s.Target.Dir).readFiles(p, "[^._]*_test.go") {
		collectLiterals(source, literals)
	}
	isStable := map[string]bool{}
	for _, t := range run.Tests { // a parent sorts before its subtests
		name := strings.TrimPrefix(t.Name, t.Parent+"/")
		if base, index, ok := strings.CutLast(name, "#"); ok && isDecimal(index) && !literals[name] {
			name = base // the testing package numbers repeated names
		}
		isMethod := strings.HasPrefix(name, "Test") && token.IsIdentifier(name)
		// A random number is likely to equal some literal.
		isStable[t.Name] = t.Parent == "" || isStable[t.Parent] && (t.Case != nil || isMethod || literals[name] && !isDecimal(name))
		if t.Parent != "" && isStable[t.Name] {
			names = append(names, t.Name)
		}
	}
	return names, nil
}

// isDecimal is also true of "".
func isDecimal(text string) bool { return strings.Trim(text, "0123456789") == "" }

// collectLiterals adds the string literals of source to literals, spelled as the names of subtests.
func collectLiterals(source []byte, literals map[string]bool) {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for {
		_, kind, text := tokens.Scan()
		if kind == token.EOF {
			return
		}
		if kind == token.STRING && len(text) <= maxName {
			value, _ := strconv.Unquote(text)
			literals[SubtestName(value)] = true
		}
	}
}

// SubtestName returns name as the testing package spells it: with underscores for spaces, and escapes for what is not printable.
func SubtestName(name string) string {
	var result strings.Builder
	for _, r := range name {
		switch {
		case unicode.IsSpace(r):
			result.WriteByte('_')
		case !strconv.IsPrint(r):
			result.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		default:
			result.WriteRune(r)
		}
	}
	return result.String()
}
