package gotest

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/proof"
)

func FuzzStream(f *testing.F) {
	f.Add("\x16=== RUN   TestA\n\x16=== RUN   TestA/b\nno newline\x16--- SKIP: TestA/b (0.00s)\n\x16--- PASS: TestA (0.00s)\n\x16PASS\n", 7)
	f.Add("\x16=== RUN   TestA\n\x16=== PAUSE TestA\n\x16=== CONT  TestA\n\x16=== ATTR  TestA k v\n\x16--- FAIL: TestA (0.00s)\n\x16FAIL\n", 1)
	f.Add("\x16---PASS:", 1)
	f.Add("\x16=== RUN   TestA\n\x0f    a_test.go:1: \x1b\x16\x1b\x1b\x0e\n\x16--- FAIL: TestA (0.00s)\n\x16FAIL\n", 2)
	f.Add("=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\n", 3)
	f.Fuzz(func(t *testing.T, output string, size int) {
		parseChunks := func(size int) Run {
			s := &stream{recorder: newRecorder()}
			for chunk := range slices.Chunk([]byte(output), size) {
				_, _ = s.Write(chunk)
			}
			s.flushLine()
			return s.buildRun([]string{"TestA"}, true, "exit status 0")
		}
		run := parseChunks(len(output) + 1)
		if len(output) < maxLine {
			assert.Equal(t, run, parseChunks(max(1, size)), "how the output arrives does not matter")
		}
		if test, _ := run.Find("TestA"); run.Incomplete == "" && test.Outcome == proof.OK {
			assert.GreaterOrEqual(t, strings.Count(output, marker), 3, "a pass needs a marked start, result and end")
			assert.Contains(t, output, "PASS:")
		}
	})
}

func FuzzReadJSON(f *testing.F) {
	f.Add([]byte(`{"Action":"run","Package":"p","Test":"TestA"}
{"Action":"pass","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Output":"PASS\n"}
{"Action":"pass","Package":"p"}`))
	f.Add([]byte(`{"ImportPath":"p [p.test]","Action":"build-fail"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		runs, _ := ReadJSON(bytes.NewReader(data))
		for _, run := range runs {
			if run.Incomplete == "" && len(run.Tests) > 0 {
				assert.GreaterOrEqual(t, bytes.Count(data, []byte("{")), 3, "a complete run has a start, a result and an end")
			}
		}
	})
}

func FuzzFrameworkOutput(f *testing.F) {
	f.Add("PASS: a_test.go:3: S.TestA\t0.000s\nSKIP: a_test.go:4: S.TestB (why)\nFAIL: a_test.go:5: S.TestC\n\nmessage\nOOPS: 1 passed\n", `[]`)
	f.Add("\x16=== SCENARIO \"undefined\" \"a b\" \"a.feature\" \"step\" \"\"\n1 scenarios (1 undefined)\n", `{`)
	f.Add("Running Suite: A\nRan 1 of 1 Specs in 0 seconds\n", `[{"SpecReports":[{"LeafNodeType":"It","LeafNodeText":"a","State":"panicked"}]}]`)
	f.Fuzz(func(t *testing.T, output, ginkgoReport string) {
		s := &stream{recorder: newRecorder()}
		s.linked = linkedLibraries{ginkgo: true, gocheck: true, godog: true}
		_, _ = s.Write([]byte("\x16=== RUN   TestA\n" + output + "\x16--- PASS: TestA (0.00s)\n\x16PASS\n"))
		_ = s.addGinkgoSpecs(strings.NewReader(ginkgoReport)) // most inputs are invalid
		run := s.buildRun([]string{"TestA"}, true, "exit status 0")
		for _, test := range run.Tests {
			if parent, ok := run.Find(test.Parent); ok && test.Case != nil && test.Outcome == proof.Failed {
				assert.Equal(t, proof.Failed, parent.Outcome, "a failed case fails its suite")
			}
		}
	})
}

func FuzzInsertHooks(f *testing.F) {
	f.Add("package p // comment\nimport \"testing/synctest\"\nfunc f() { synctest.Test(t,\nnil) }")
	f.Add("package p; import g \"github.com/cucumber/godog\"; var s = g.TestSuite{ScenarioInitializer: func() { s.ScenarioInitializer = nil }}")
	f.Fuzz(func(t *testing.T, source string) {
		before, err := parser.ParseFile(token.NewFileSet(), "a.go", source, 0)
		if err != nil {
			return
		}
		hooked := insertHooks("a.go", source, true)
		after, err := parser.ParseFile(token.NewFileSet(), "a.go", hooked, 0)
		require.NoError(t, err)
		if len(before.Decls) > 0 {
			last := len(before.Decls) - 1
			countLines := func(text string, file *ast.File, index int) int {
				return strings.Count(text[:file.Decls[index].End()-1], "\n")
			}
			assert.Equal(t, countLines(source, before, last), countLines(hooked, after, last+countImports(after)-countImports(before)), "line numbers do not change")
		}
	})
}

func countImports(file *ast.File) (count int) {
	for _, decl := range file.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.IMPORT {
			count++
		}
	}
	return count
}
