package gotest

import (
	"context"
	"path"
	"slices"

	"github.com/warrantproof/warrant/evidence/internal/gobuild"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/testsource"
	"github.com/warrantproof/warrant/proof"
)

// ListDirectories returns the step that lists every directory of Go files in the repository's modules, also those
// that settings or build constraints exclude. Of each package it sets the import path and the directories.
func ListDirectories() proof.Step[[]tooling.Package] { return directoriesStep(".") }

var directoriesStep = proof.DefineStep("go.directories", func(_ context.Context, p *proof.Pass, _ directory) ([]tooling.Package, error) {
	candidates, _, err := gobuild.Discover(p)
	return candidates, err
})

// DescribeExcludedTest explains that the test called name did not run, if a test file in dir declares it
// and is not one of builtFiles, which are base names. The observation is a skip, without a subject.
func DescribeExcludedTest(p *proof.Pass, dir, name string, builtFiles []string) (o proof.Observation, found bool) {
	for file, source := range directory(dir).readFiles(p, "[^._]*_test.go") {
		if line := testsource.FindDeclaration(source, name); line > 0 && !slices.Contains(builtFiles, path.Base(file)) {
			cause, remedy := testsource.DescribeExclusion(testsource.FindConstraint(file, source))
			return proof.Observation{Outcome: proof.Skipped, File: file, Line: line, Detail: "it was not built: " + cause, Remedy: remedy}, true
		}
	}
	return o, false
}
