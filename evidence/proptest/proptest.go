// Package proptest gives runtime evidence from property tests written with rapid,
// gopter or testing/quick, and from the seeds of fuzz targets.
//
// Beyond the test's verdict it reports what each tool prints: the cases run, the
// seed, the shrinks and the counterexample. A property that ran too few cases, or
// that cannot fail, is no evidence.
package proptest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/warrantproof/warrant/evidence/codespec"
	"github.com/warrantproof/warrant/evidence/codespec/passes/canfail"
	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
)

// DefaultMinCases is how many generated cases a property needs. It is below the
// tools' default of 100, and above the 20 that rapid runs under -short.
const DefaultMinCases = 50

// A Source evaluates the property tests of a workspace.
type Source struct {
	// Tests runs them. To run each package only once, use [Source.Runner] for its other tests too.
	Tests gotest.Runner
	// Code is optional and has no effect: tests are analyzed as the workspace of Tests builds them.
	Code *codespec.Code
	// Seed is given to rapid, the one tool that takes a seed from outside. Zero means 1.
	Seed uint64
	// MinCases is the fewest cases that count, where the tool prints a count. Zero means
	// [DefaultMinCases], and one seed for a fuzz target.
	MinCases int
}

func (s Source) formatSeed() string { return strconv.FormatUint(cmp.Or(s.Seed, 1), 10) }

// Runner returns s.Tests, set to fix rapid's seed, to keep it from writing failures
// into testdata, and to keep the tools' reports.
func (s Source) Runner() gotest.Runner {
	r := s.Tests
	r.Keep = slices.Concat(r.Keep, []string{"OK,", "[rapid]", "Falsified", "discarded", "evaluation", "failed on input"})
	r.Keep = slices.Compact(slices.Sorted(slices.Values(r.Keep)))
	r.Reports = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Reports, reportPatterns))))
	// Flags, unlike rapid's variables, work in every version.
	r.Flags = map[string][]string{}
	maps.Copy(r.Flags, s.Tests.Flags)
	r.Flags[canfail.Rapid] = formatRapidFlags(s.formatSeed())
	return r
}

func formatRapidFlags(seed string) []string {
	return []string{"-rapid.seed=" + seed, "-rapid.nofailfile=true"}
}

// Test returns the evidence that a property test of pkg, a subtest or a fuzz
// target held on enough cases, in a complete run.
func (s Source) Test(pkg tooling.Package, name string) proof.Primitive {
	suite := s.Runner().Suite(pkg)
	rule := proof.Rule{ID: "property " + name + ":" + pkg.ID, Kind: proof.PropTest, Group: pkg.ID}
	return rule.Bind(propertyParams{suite, name, s.formatSeed(), s.MinCases}, checkProperty)
}

type propertyParams struct {
	suite      gotest.Suite
	name, seed string
	minCases   int
}

func checkProperty(_ context.Context, p *proof.Pass, params propertyParams) error {
	analysis, analysisErr := codespec.RequireAssertion(p, params.suite.Target, params.name)
	run, err := params.suite.Run().Get(p)
	if err != nil {
		return err
	}
	tests := run.Select(params.name)
	if len(tests) == 0 || run.Incomplete != "" || slices.ContainsFunc(tests, func(t gotest.Test) bool { return t.Outcome == proof.Skipped }) {
		return params.suite.ReportTest(p, params.name)
	}
	for _, test := range tests {
		r := reporter{params: params, pass: p, run: run, test: test, analysis: analysis}
		if slices.Contains(analysis.Uses, canfail.Gopter) && slices.ContainsFunc(r.listTestTree(), func(t gotest.Test) bool { return t.Parallel }) {
			if err := r.useSerialRun(); err != nil {
				return err
			}
		}
		r.reportTest()
	}
	return analysisErr
}

// useSerialRun takes the test's reports from a run without parallelism, because gopter prints them on
// standard output, where parallel tests share a name. A failure in either run counts.
func (r *reporter) useSerialRun() error {
	run, err := r.params.suite.Serial().Run().Get(r.pass)
	if err != nil {
		return err
	}
	switch test, found := run.Find(r.test.Name); {
	case found && test.Outcome == proof.Failed, found && test.Outcome == proof.OK && r.test.Outcome == proof.OK && run.Incomplete == "":
		r.run, r.test = run, test
	case r.test.Outcome == proof.OK:
		return fmt.Errorf("%s did not pass in a complete run with -parallel=1, which is needed to read gopter's reports\n%s", r.test.Name, run.Incomplete)
	}
	return nil
}
