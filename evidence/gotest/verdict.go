package gotest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

const (
	// exitAfterPass starts the reason that a run is incomplete although every test ran to its end.
	exitAfterPass = "the tests passed, and then TestMain ended with "
	noCaseRan     = "no case of the suite ran"
)

// buildRun converts the events to a run. declared lists the top-level tests that
// should have run. exitedOK and status describe how the process ended.
func (r *recorder) buildRun(declared []string, exitedOK bool, status string) Run {
	var run Run
	var ran []string
	failed := false
	for _, t := range r.tests {
		if t.parent == nil && !t.nested {
			ran = append(ran, t.name)
			failed = t.collectResults(&run.Tests) == proof.Failed || failed
		}
	}
	if r.mainSuite != nil {
		r.mainSuite.collectResults(&run.Tests)
	}
	// Of two tests with one name, the worse result is kept.
	rankOutcome := func(t Test) int {
		return slices.Index([]proof.Outcome{proof.Failed, proof.Skipped, proof.OK}, t.Outcome)
	}
	slices.SortStableFunc(run.Tests, func(a, b Test) int { return cmp.Or(strings.Compare(a.Name, b.Name), rankOutcome(a)-rankOutcome(b)) })
	merged := run.Tests[:0]
	for _, t := range run.Tests {
		if n := len(merged); n > 0 && merged[n-1].Name == t.Name {
			merged[n-1].Attrs = append(merged[n-1].Attrs, t.Attrs...)
			merged[n-1].Subtests += t.Subtests
		} else {
			merged = append(merged, t)
		}
	}
	run.Tests = merged
	for _, name := range declared {
		if _, ok := run.Find(name); !ok {
			run.Missing = append(run.Missing, name)
		}
	}

	slices.Sort(ran)
	if run.Incomplete = r.explainIncomplete(declared, ran, failed, exitedOK, status); run.Incomplete != "" {
		if r.current != nil && !r.current.ended {
			r.packageOutput = r.current.output
		}
		run.Incomplete = strings.TrimSpace(run.Incomplete + "\n" + r.packageOutput.String())
	}
	return run
}

// explainIncomplete says why the run is not complete, or returns "".
func (r *recorder) explainIncomplete(declared, ran []string, failed, exitedOK bool, status string) string {
	unfinished := slices.IndexFunc(r.tests, func(t *testInstance) bool { return t.parent == nil && !t.nested && !t.ended })
	if unfinished < 0 {
		unfinished = slices.IndexFunc(r.tests, func(t *testInstance) bool { return !t.nested && !t.ended })
	}
	switch {
	case r.exitCause != "" && !exitedOK:
		return r.exitCause
	case r.exceedsMaxTests:
		return fmt.Sprintf("it started more than %d tests and subtests", maxTests)
	case unfinished >= 0:
		return fmt.Sprintf("%s started and never ended (%s)", r.tests[unfinished].name, status)
	case len(r.unstartedNames) > 0:
		return r.unstartedNames[0] + " has a result but did not start"
	case len(declared)+len(ran)+r.failCount == 0 && exitedOK:
		return ""
	case len(ran) == 0 && r.hasLostFlags():
		return fmt.Sprintf("no test ran, or none reported a result (%s); does TestMain change or reject the flag -test.v?", status)
	case len(ran) == 0 && r.passCount == 0 && !exitedOK:
		return fmt.Sprintf("no test ran: the binary ended in an init function or TestMain (%s)", status)
	case len(ran) == 0 && len(declared) > 0:
		return fmt.Sprintf("no test ran (%s); does TestMain call m.Run?", status)
	case r.passCount+r.failCount == 0 && exitedOK && len(ran) >= len(declared):
		return "the test binary did not print its closing PASS or FAIL; does a test replace os.Stdout and not restore it?"
	case r.passCount+r.failCount == 0:
		return fmt.Sprintf("the test binary ended before its closing PASS or FAIL (%s)", status)
	case r.passCount+r.failCount > 1:
		return "the tests ran more than once, as when TestMain calls m.Run again"
	case r.passCount == 1 && !exitedOK:
		return exitAfterPass + status
	case r.failCount == 1 && !failed:
		return "the run ended in FAIL, and no test failed"
	}
	for i := range max(len(declared), len(ran)) {
		if i < len(declared) && (i >= len(ran) || declared[i] < ran[i]) {
			return declared[i] + " is declared, and did not run; does TestMain filter tests?"
		} else if i >= len(declared) || declared[i] > ran[i] {
			return ran[i] + " ran more often than it is declared"
		}
	}
	return ""
}

func (t *testInstance) toTest() Test {
	test := Test{
		Name: t.name, Outcome: t.outcome, Output: t.output.String(), Attrs: t.attrs,
		Subtests: t.unnamedCaseCount, Parallel: t.isParallel, Case: t.details,
	}
	if t.parent != nil {
		test.Parent = t.parent.name
	}
	if t.failureFile != "" {
		test.File, test.Line = t.failureFile, t.failureLine
	} else if t.details != nil {
		test.File, test.Line = t.details.File, t.details.Line
	}
	return test
}

// collectResults adds t and its subtests to list, and returns t's outcome.
func (t *testInstance) collectResults(list *[]Test) proof.Outcome {
	test := t.toTest()
	var count [proof.Skipped + 1]int
	count[proof.OK] = t.unnamedCaseCount
	var failures excerpt
	for _, child := range t.children {
		// A failure fails every test above it. If t did not fail, it ran this one as a nested test and expected the failure.
		if child.outcome == proof.Failed && child.details == nil && t.ended && t.outcome != proof.Failed {
			count[proof.OK]++
			continue
		}
		child.isParallel = child.isParallel || t.isParallel
		outcome := child.collectResults(list)
		if outcome != proof.Skipped {
			test.Subtests += 1 + (*list)[len(*list)-1].Subtests
		}
		if count[outcome]++; outcome == proof.Failed {
			if child.details != nil && child.details.Framework == Godog {
				test.Output = "" // godog's own output repeats the scenarios' messages, and is in the log
			}
			failures.appendText([]byte(failureHeader + child.name + "\n" + (*list)[len(*list)-1].Output))
		}
	}
	switch {
	case count[proof.Failed] > 0:
		test.Outcome, test.Output = proof.Failed, strings.TrimSpace(test.Output+"\n"+failures.String())
	case !t.ended:
		return proof.Skipped
	case t.outcome == proof.Failed:
	case t.skipReason != "" && t.isSuite:
		test.Outcome, test.SkipReason, test.Output = proof.Skipped, t.skipReason, ""
	case t.skipReason != "":
		test.Outcome, test.SkipReason = proof.Skipped, t.skipReason
	case t.outcome != proof.OK || count[proof.OK] > 0:
	case t.isSuite:
		test.Outcome, test.SkipReason, test.Output = proof.Skipped, noCaseRan, ""
	case count[proof.Skipped] > 0:
		test.Outcome, test.SkipReason, test.Output = proof.Skipped, "every subtest was skipped", ""
	case t.parent == nil && strings.HasPrefix(t.name, "Fuzz"):
		test.Outcome, test.SkipReason = proof.Skipped, "the fuzz target has no seeds"
	}
	*list = append(*list, test)
	return test.Outcome
}
