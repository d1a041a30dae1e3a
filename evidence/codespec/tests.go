package codespec

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/codespec/passes/canfail"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/proof"
)

// Asserting returns the evidence of a source that depends on one test of pkg, with
// a condition: it is open if no failure can be reached from that test. The kind
// of the evidence does not change.
func (c *Code) Asserting(pkg tooling.Package, test string, source proof.Primitive) proof.Primitive {
	rule, target := source.Rule(), c.workspace.Target(pkg)
	rule.ID, rule.Group = "asserting "+rule.ID, cmp.Or(rule.Group, pkg.ID)
	rule.Clause = cachekey.Digest("asserting", rule.Clause, proof.CodeID(source), test)
	// Not Bind: the source's clause need not determine its steps.
	return rule.Func(func(ctx context.Context, p *proof.Pass) error {
		_, err := RequireAssertion(p, target, test)
		// If the package does not build, the source's own error takes precedence.
		return cmp.Or(source.Run(ctx, p), err)
	})
}

// RequireAssertion leaves the caller's leaf open if no failure can be reached from
// the named test of target. It returns the analysis of the test, or the zero value if
// there is no such test. A subtest whose name is not constant gets its parent's result.
func RequireAssertion(p *proof.Pass, target tooling.Target, name string) (canfail.Test, error) {
	tests, err := analyzeTests(p, target)
	var test canfail.Test
	for ancestor := name; ancestor != "" && !test.At.IsValid(); ancestor = ancestor[:max(0, strings.LastIndex(ancestor, "/"))] {
		test = findTest(tests, ancestor)
	}
	if test.At.IsValid() && !test.CanFail {
		reportCannotFail(p, target, name, test)
	}
	return test, err
}

// RequireCaseAssertion is [RequireAssertion] for the Ginkgo specs or gocheck methods that subject stands for. It
// leaves the leaf open if none of them can fail. cases names them as [canfail.Result] does.
func RequireCaseAssertion(p *proof.Pass, target tooling.Target, subject string, cases ...string) error {
	tests, err := analyzeTests(p, target)
	mayFail := func(name string) bool {
		test := findTest(tests, name)
		return test.CanFail || !test.At.IsValid()
	}
	if len(cases) > 0 && !slices.ContainsFunc(cases, mayFail) {
		reportCannotFail(p, target, subject, findTest(tests, cases[0]))
	}
	return err
}

func analyzeTests(p *proof.Pass, target tooling.Target) ([]canfail.Result, error) {
	result, err := newPackageStep(analyzerSpec{name: canFailAnalyzer}, target, true).Get(p)
	if result.Problem != "" {
		return nil, fmt.Errorf("%s: %s", target.ID, result.Problem)
	}
	return result.Tests, err
}

func findTest(units []canfail.Result, name string) (test canfail.Test) {
	// The package and its external tests may both use a name, and both run.
	for _, unit := range units {
		if found, ok := unit[name]; ok && !test.CanFail {
			test = found
		}
	}
	return test
}

func reportCannotFail(p *proof.Pass, target tooling.Target, name string, test canfail.Test) {
	reportOpen(p, setPosition(target.Package, test.At, proof.Observation{
		Subject: name, Detail: name + " cannot fail, so it is no evidence: it reaches no assertion",
		Remedy: "make it check a result, and call t.Error or t.Fatal when that is wrong",
	}))
}
