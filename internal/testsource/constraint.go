// Package testsource reads the source of Go tests without building it, so it also reads
// the files that build constraints exclude.
package testsource

import (
	"bytes"
	"go/build"
	"go/build/constraint"
	"io"
	"path"
	"slices"
	"strings"
)

// FindConstraint returns the build constraint of a file, from its //go:build line or its name, or "".
func FindConstraint(name string, source []byte) string {
	for line := range bytes.Lines(source) {
		text := string(bytes.TrimSpace(line))
		if strings.HasPrefix(text, "package ") {
			break
		}
		if expr, err := constraint.Parse(text); err == nil && constraint.IsGoBuild(text) {
			return expr.String()
		}
	}
	return findPlatformSuffix(path.Base(name))
}

// findPlatformSuffix returns the operating system or architecture at the end of a test file's name, or "".
func findPlatformSuffix(name string) string {
	// A context without a platform matches only the names that have none.
	context := build.Context{OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("package p")), nil }}
	if matches, _ := context.MatchFile("", name); matches {
		return ""
	}
	_, suffix, _ := strings.CutLast(strings.TrimSuffix(name, "_test.go"), "_")
	return suffix
}

// DescribeExclusion says why the tests in a file with the given constraint were not built, and what to change.
func DescribeExclusion(buildConstraint string) (cause, remedy string) {
	if buildConstraint == "" {
		return "its package is not one that the project checks", "include the package, in go.packages and go.exclude of the configuration"
	}
	cause = "its file has the build constraint " + buildConstraint
	var tags []string
	for word := range strings.FieldsSeq(strings.NewReplacer("(", " ", ")", " ", "&&", " ", "||", " ").Replace(buildConstraint)) {
		if word[0] != '!' && word != "unix" && word != "cgo" && findPlatformSuffix("a_"+word+"_test.go") == "" && !slices.Contains(tags, word) {
			tags = append(tags, word)
		}
	}
	if len(tags) == 0 {
		return cause, "validate with a platform and go.tags that satisfy the constraint"
	}
	return cause, "add the build tag " + strings.Join(tags, ", ") + " to go.tags in the configuration"
}

// FindDeclaration returns the line of source that declares the test called name, or 0. For
// a subtest or a framework's case it looks for the last element of name, as a method or a string.
func FindDeclaration(source []byte, name string) int {
	root, _, _ := strings.Cut(name, "/")
	last := name[strings.LastIndexAny(name, "/.")+1:]
	lineNumber := 0
	for line := range strings.Lines(string(source)) {
		lineNumber++
		if strings.HasPrefix(line, "func "+root+"(") || root != name && strings.HasPrefix(line, "func (") && strings.Contains(line, ") "+last+"(") {
			return lineNumber
		}
		if _, call, ok := strings.Cut(line, `It("`); ok && root != name {
			if text, _, _ := strings.Cut(call, `"`); text != "" && strings.HasSuffix(name, strings.ReplaceAll(text, " ", "_")) {
				return lineNumber
			}
		}
	}
	return 0
}
