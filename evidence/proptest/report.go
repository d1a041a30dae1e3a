package proptest

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/warrantproof/warrant/evidence/codespec/passes/canfail"
	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/proof"
)

// The tools, as the fact "tool" names them.
const (
	rapid  = "rapid"
	gopter = "gopter"
	quick  = "testing/quick"
	fuzz   = "fuzz seeds"
)

// A reporter reports on one property test that ran to its end.
type reporter struct {
	params   propertyParams
	pass     *proof.Pass
	run      gotest.Run
	test     gotest.Test
	analysis canfail.Test
}

func (r reporter) reportTest() {
	checks, seeds, failed := r.parseChecks()
	if strings.HasPrefix(r.test.Name, "Fuzz") && len(checks) == 0 {
		checks = append(checks, check{tool: fuzz, test: r.test.Name, cases: seeds})
	}
	if slices.Contains(r.analysis.Uses, canfail.Quick) && !slices.ContainsFunc(checks, func(c check) bool { return c.tool == quick }) {
		checks = append(checks, r.newQuickCheck())
	}
	if r.test.Outcome == proof.Failed {
		checks = slices.DeleteFunc(checks, func(c check) bool { return !c.failed })
		if len(checks) == 0 {
			c := check{test: failed, failed: true, cases: -1, message: r.test.Output}
			if strings.HasPrefix(failed, "Fuzz") {
				_, input, _ := strings.Cut(failed, "/")
				c.tool, c.cases, c.counterexample = fuzz, seeds, input
			}
			checks = append(checks, c)
		}
	}
	if len(checks) == 0 {
		r.reportOpen(proof.Observation{
			Subject: r.test.Name, Detail: "it passed, and no property-testing tool reported any cases",
			Remedy: "check a property with rapid, gopter (and its console reporter), testing/quick or a fuzz target, or list it under tests",
		})
	}
	if r.analysis.Hollow && r.analysis.CanFail {
		r.reportOpen(proof.Observation{
			Subject: r.test.Name, Detail: "its property cannot fail the test, so it is no evidence",
			Remedy: "make the property check a result, and the test fail when the property does",
		})
	}
	for _, c := range checks {
		r.reportCheck(c)
	}
}

// newQuickCheck returns the check for a pass of testing/quick, which prints nothing.
func (r reporter) newQuickCheck() check {
	c := check{tool: quick, test: r.test.Name, cases: -1}
	// The count is of one check among several, so it is used only when it is too low.
	if requested := r.analysis.QuickCases; requested > 0 && requested < r.getMinCases(quick) {
		c.cases = requested
	}
	c.mayBeSkipped = slices.ContainsFunc(r.listTestTree(), func(t gotest.Test) bool { return t.Outcome == proof.Skipped })
	return c
}

// getMinCases returns how many cases a tool must run.
func (r reporter) getMinCases(tool string) int {
	if tool == fuzz {
		return max(r.params.minCases, 1)
	}
	return cmp.Or(r.params.minCases, DefaultMinCases)
}

// listTestTree returns the test and its subtests.
func (r reporter) listTestTree() []gotest.Test {
	return append([]gotest.Test{r.test}, r.run.Descendants(r.test.Name)...)
}

// parseChecks parses the output of the test and its subtests. It also counts those that passed, and
// names the innermost that failed.
func (r reporter) parseChecks() (checks []check, passed int, failed string) {
	failed = r.test.Name
	for _, t := range r.listTestTree() {
		if t.Outcome == proof.Failed && strings.HasPrefix(t.Name, failed+"/") {
			failed = t.Name
		}
		if t.Outcome == proof.OK && (t.Name != r.test.Name || strings.Contains(t.Name, "/")) {
			passed++
		}
		for _, c := range parseOutput(t.OwnOutput()) {
			// Output of parallel tests can be attributed to another test, and a test may print anything.
			if uses := map[string]string{rapid: canfail.Rapid, gopter: canfail.Gopter, quick: canfail.Quick}[c.tool]; t.Outcome == proof.Failed ||
				c.tool == rapid || slices.Contains(r.analysis.Uses, uses) {
				c.test = t.Name
				checks = append(checks, c)
			}
		}
	}
	return checks, passed, failed
}

func (r reporter) reportCheck(c check) {
	o := proof.Observation{Outcome: proof.OK, Subject: c.test, Facts: map[string]string{}}
	// A property has one name whether it passes or not, or a diff would report its fix as a removal.
	if c.tool == gopter {
		o.Subject += ": " + c.name
	} else if c.tool != rapid {
		o.Subject = r.test.Name
	}
	if c.tool == rapid {
		c.seed = cmp.Or(c.seed, r.params.seed)
	}
	for name, value := range map[string]string{"tool": c.tool, "seed": c.seed, "shrinks": c.shrinks} {
		if value != "" {
			o.Facts[name] = value
		}
	}
	if c.cases >= 0 {
		o.Facts["cases"] = strconv.Itoa(c.cases)
	}
	switch minCases := r.getMinCases(c.tool); {
	case c.failed:
		r.reportFailure(c, o)
	case c.mayBeSkipped:
		o.Detail = "a subtest skipped, and testing/quick does not say whether it ran"
		o.Remedy = "let every subtest run, or name the one that checks the property"
		r.reportOpen(o)
	case c.cases >= 0 && c.cases < minCases:
		o.Detail = fmt.Sprintf("it ran %d cases, and %d are needed", c.cases, minCases)
		o.Remedy = "let it run more cases, without -short, or lower properties.minCases in the configuration"
		r.reportOpen(o)
	default:
		r.pass.Report(r.setDefaultPosition(o))
	}
}

func (r reporter) reportFailure(c check, o proof.Observation) {
	o.Outcome, o.Detail, o.Log = proof.Failed, c.message, r.run.Log
	if o.Cause = "the test failed"; c.tool != "" {
		o.Cause = "the property failed"
	}
	if c.counterexample != "" {
		o.Detail += "\ncounterexample: " + c.counterexample
		o.Cause += "\ncounterexample: " + c.counterexample
	}
	var flags []string
	switch {
	case r.test.Outcome == proof.OK:
		o.Remedy = "the test passed although its property did not: make it fail when the check does"
	case c.tool == rapid:
		flags = formatRapidFlags(c.seed)
	case c.tool == gopter && c.seed != "":
		o.Remedy = "to draw the same cases, use gopter.DefaultTestParametersWithSeed(" + c.seed + ")"
	}
	if t, _ := r.run.Find(c.test); t.File != "" {
		o.File, o.Line = t.File, t.Line
	}
	o.Reproduce = r.params.suite.Reproduce(c.test, flags...)
	r.pass.Report(r.setDefaultPosition(o))
}

func (r reporter) reportOpen(o proof.Observation) {
	o.Outcome = proof.Skipped
	r.pass.Expect(o.Subject)
	r.pass.Report(r.setDefaultPosition(o))
}

func (r reporter) setDefaultPosition(o proof.Observation) proof.Observation {
	if position := r.analysis.At; o.File == "" && position.IsValid() {
		o.File, o.Line = path.Join(r.params.suite.Target.Dir, position.Filename), position.Line
	}
	return o
}
