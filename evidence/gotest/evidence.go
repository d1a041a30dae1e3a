package gotest

import (
	"cmp"
	"context"
	"errors"
	"go/token"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/proof"
)

// Package returns the evidence that pkg's tests pass: the run is complete, none
// failed and at least one passed. If it has no tests, or all skip, it reports only skips.
func (r Runner) Package(pkg tooling.Package) proof.Primitive {
	s := r.Suite(pkg)
	return proof.Rule{ID: "test:" + s.Target.ID, Kind: proof.UnitTest, Group: s.Target.ID}.Bind(s, checkPackage)
}

func checkPackage(_ context.Context, p *proof.Pass, s Suite) error {
	if !s.Target.HasTests {
		p.MarkPure()
		p.Report(proof.Observation{Outcome: proof.Skipped, Detail: "it has no test files"})
		return nil
	}
	o, err := s.newObserver(p)
	if err != nil {
		return err
	}
	run := o.run
	if len(run.Tests)+len(run.Problems) == 0 && run.Incomplete == "" {
		p.Report(proof.Observation{Outcome: proof.Skipped, Detail: "its test files declare no test"})
	}
	p.Expect(run.Missing...) // so that a certificate shows them, and a diff their removal
	for _, t := range run.Tests {
		if t.Parent == "" {
			o.reportTree(t)
		}
	}
	return s.reportRunErrors(p, run)
}

// Test returns the evidence that one test, subtest or case of pkg passed in a complete run, whatever
// the others did. The name is as for [Run.Select], and every test that it selects must pass.
func (r Runner) Test(pkg tooling.Package, name string) proof.Primitive {
	s := r.Suite(pkg)
	return proof.Rule{ID: "test " + name + ":" + s.Target.ID, Kind: proof.UnitTest, Group: s.Target.ID}.Bind(testParams{s, name}, checkTest)
}

type testParams struct {
	suite Suite
	name  string
}

func checkTest(_ context.Context, p *proof.Pass, params testParams) error {
	return params.suite.ReportTest(p, params.name)
}

// ReportTest reports what [Runner.Test] does, for a primitive that depends on several tests.
func (s Suite) ReportTest(p *proof.Pass, name string) error {
	o, err := s.newObserver(p)
	if err != nil {
		return err
	}
	o.namesPackage = true
	run, subject := o.run, SubtestName(name)
	tests := run.Select(name)
	for _, t := range tests {
		if o.reportTree(t) {
			p.Expect(t.Name)
		}
		// Unlike a skip, a step without a definition is often a mistake, so other scenarios do not compensate for it.
		for _, sub := range run.Descendants(t.Name) {
			if sub.Case != nil && sub.Case.HasMissingStep {
				p.Expect(sub.Name)
			}
		}
	}
	switch {
	case len(tests) == 0:
		// Without this, another test that passes would compensate for this one.
		if p.Expect(subject); run.Incomplete == "" && len(run.Problems) == 0 {
			err = s.reportMissingTest(p, run, subject)
		}
	case SubtestName(tests[0].Name) != subject && !slices.ContainsFunc(tests, func(t Test) bool { return t.Outcome != proof.OK }):
		// A diff looks for the subject that was expected while the cases did not exist.
		p.Report(o.describeTest(Test{Name: subject, Outcome: proof.OK}))
	}
	return cmp.Or(err, s.reportRunErrors(p, run))
}

func (s Suite) reportMissingTest(p *proof.Pass, run Run, name string) error {
	binary, err := s.Target.TestBinary().Get(p)
	o, isExcluded := DescribeExcludedTest(p, s.Target.Dir, name, binary.Files)
	if !isExcluded {
		o = describeMissingTest(s.Target.Package, run, name)
	}
	o.Subject, o.Facts = name, setFact(nil, proof.FactPackage, s.Target.ID)
	p.Report(o)
	return err
}

func describeMissingTest(pkg tooling.Package, run Run, name string) proof.Observation {
	var names []string
	for _, t := range run.Tests {
		if names = append(names, t.Name); t.Outcome != proof.OK && strings.HasPrefix(name, t.Name+"/") && len(run.Descendants(t.Name)) == 0 {
			return proof.Observation{
				Outcome: proof.Skipped, File: t.File, Line: t.Line, Detail: t.Name + " ended without running it", Remedy: "correct what " + t.Name + " reports",
			}
		}
	}
	o := proof.Observation{Outcome: proof.Skipped, Detail: pkg.ImportPath + " has no such test" + suggest.Hint(name, names)}
	if o.Remedy = "write the test in the directory " + pkg.Dir + ", or correct its name"; strings.HasPrefix(name, "Test") && token.IsIdentifier(name) {
		o.Skeleton = "func " + name + "(t *testing.T) {\n\tt.Skip(\"not written yet\")\n}\n"
	}
	return o
}

// reportRunErrors reports what invalidates a whole run.
func (s Suite) reportRunErrors(p *proof.Pass, run Run) error {
	for _, o := range run.Problems {
		p.Report(o)
	}
	if run.Incomplete == "" {
		return nil
	}
	if strings.HasPrefix(run.Incomplete, exitAfterPass) {
		return errors.New(run.Incomplete)
	}
	summary, _, _ := strings.Cut(run.Incomplete, "\n")
	p.Report(proof.Observation{
		Outcome: proof.Skipped, Detail: run.Incomplete, Cause: summary, Log: run.Log, Reproduce: s.Reproduce(""),
		Remedy: "make the test binary run every test to its end",
	})
	return errors.New("the run is incomplete: " + summary)
}
