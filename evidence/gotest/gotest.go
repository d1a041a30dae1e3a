// Package gotest gives runtime evidence from Go tests.
//
// It runs each package's test binary itself, unfiltered, and accepts a run only
// if it is complete: it ends with one PASS and exit status 0, or with one FAIL
// and a failed test to explain it; every test that started has one result; and
// the tests that ran are those that the package declares. Only lines that the
// testing package marks count, so printed text is never a test's result.
//
// The cases of Ginkgo, gocheck and godog become subtests of the test that runs their suite.
package gotest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/shell"
	"github.com/warrantproof/warrant/proof"
)

// A Runner runs the tests of a workspace's packages. Equal runners share one run of each package.
//
// To run a package's tests under two sets of build tags in one tree, load a
// second workspace with a [tooling.Settings.Variant], and give it its own runner:
//
//	w, err := tooling.Load(p, tooling.Settings{Tags: []string{"integration"}, Variant: "db"})
//	...
//	pkg, _ := w.Lookup("store")
//	evidence := gotest.Runner{Workspace: w}.Package(pkg) // test:example.com/shop/store+db
type Runner struct {
	Workspace *tooling.Workspace
	// Short passes -test.short.
	Short bool
	// Timeout stops a package's tests. Zero means 10 minutes.
	Timeout time.Duration
	// Env adds NAME or NAME=value to the tests' environment.
	Env []string
	// Keep retains the output of a passing test if it contains one of these strings.
	Keep []string
	// Reports holds regular expressions for the parts of retained output that a verdict depends on, such
	// as a count of cases. They become [Test.Report], and are the only output that reaches a shared store.
	Reports []string
	// Flags holds, by import path, flags that the package's init function defines.
	// They go only to test binaries that link it, since others would reject them.
	Flags map[string][]string
}

// A Run is the result of one package's tests.
type Run struct {
	// Problems says why the tests did not build.
	Problems []proof.Observation
	// Tests holds tests and subtests, sorted by name.
	Tests []Test
	// Incomplete, if not empty, says why no pass in the run is valid. Output follows its first line.
	Incomplete string
	// Missing lists the tests that the package declares and that have no result.
	Missing []string
	// Log is the digest of the output of a run that failed or is incomplete.
	Log string
}

// A Test is the result of a test, subtest, fuzz target or example, or of a framework's case.
type Test struct {
	Name string // as in "TestCancel/twice"
	// Parent is the name of the test that ran it, or "" for a top-level test.
	Parent  string `json:",omitempty"`
	Outcome proof.Outcome
	// SkipReason says why a test that did not call Skip counts as skipped, as when all its subtests did.
	SkipReason string `json:",omitempty"`
	// Output is the start and end of what a test that did not pass printed. For a
	// failed test it includes its failed subtests.
	Output string `json:",omitempty"`
	// Report holds the matches of [Runner.Reports] in its own output, one on a line.
	Report string `json:",omitempty"`
	// File and Line are where that output last came from, or else where a case is declared. File is relative to the root.
	File  string `json:",omitempty"`
	Line  int    `json:",omitzero"`
	Attrs []Attr `json:",omitempty"`
	// Subtests counts those at any depth below it that passed or failed.
	Subtests int `json:",omitzero"`
	// Parallel is set if it called [testing.T.Parallel], or a test above it did. What it
	// printed on standard output may then be in another test's Output.
	Parallel bool `json:",omitzero"`
	// Case is set for a Ginkgo spec, a gocheck method and a godog scenario.
	Case *Case `json:",omitempty"`
}

// failureHeader precedes the name and output of a failed subtest in the Output of its parent.
const failureHeader = "\n--- FAIL: "

// OwnOutput returns Output without that of failed subtests.
func (t Test) OwnOutput() string {
	own, _, _ := strings.Cut("\n"+t.Output, failureHeader)
	return strings.TrimSpace(own)
}

// A Case says how a framework declares a test.
type Case struct {
	Framework Framework
	// Path holds a spec's containers and text, a method's type and name, or a scenario's name.
	Path []string
	// File and Line are the position of the declaration, if it is under the root.
	File string `json:",omitempty"`
	Line int    `json:",omitzero"`
	// Flag makes the test binary run only this case, if the framework has such a flag.
	Flag string `json:",omitempty"`
	// HasMissingStep is set for a scenario with an undefined or pending step.
	HasMissingStep bool `json:",omitzero"`
}

// An Attr is a call of [testing.T.Attr].
type Attr struct{ Key, Value string }

// Find returns the test with the given name.
func (r Run) Find(name string) (Test, bool) {
	i, ok := slices.BinarySearchFunc(r.Tests, name, compareName)
	if !ok {
		return Test{}, false
	}
	return r.Tests[i], true
}

// A Suite is the tests of one package under a runner's settings. It is small and
// complete, so it can be a parameter of a rule or a step.
type Suite struct {
	// Target is the package.
	Target tooling.Target

	settings Runner // without its Workspace
	isSerial bool
}

// Label implements [proof.Labeler].
func (s Suite) Label() string { return s.Target.Dir }

// Serial returns the suite with its parallel tests run one at a time, so that each has its own output.
func (s Suite) Serial() Suite {
	s.isSerial = true
	return s
}

// Suite returns the tests of pkg.
func (r Runner) Suite(pkg tooling.Package) Suite {
	target := r.Workspace.Target(pkg)
	r.Workspace, r.Timeout = nil, cmp.Or(r.Timeout, 10*time.Minute)
	return Suite{Target: target, settings: r}
}

// Reproduce returns a shell command that runs one test, or all if test is empty,
// from the root. The flags are for the test binary.
func (s Suite) Reproduce(test string, flags ...string) string {
	args := []string{"-count=1"}
	if s.settings.Short {
		args = append(args, "-short")
	}
	if test != "" {
		args = append(args, "-run=^"+strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^")+"$")
	}
	return strings.TrimSpace(s.Target.Reproduce("test", args...) + " " + shell.Join(flags...))
}
