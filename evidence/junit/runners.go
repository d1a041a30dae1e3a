package junit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// This file holds the conventions of single runners. Each applies only to a report that has that
// runner's signature, since the same structure can be a failure in another's.

func markFlaky(o *proof.Observation) { o.Facts = map[string]string{proof.FactFlaky: "true"} }

// isGotestsumProperty reports whether e is the property that gotestsum gives each suite. Its
// value ends with GOOS/GOARCH, unlike go-junit-report's.
func (e *element) isGotestsumProperty() bool {
	return e.lookupAttr("name") == "go.version" && strings.Contains(e.lookupAttr("value"), "/")
}

// mergeReruns removes the failed attempts of each test of suite that also passed, and marks
// the pass as flaky. With --rerun-fails, gotestsum writes a testcase for every attempt.
func (p *parser) mergeReruns(suite *element) {
	tests := p.observations[suite.firstObservation:]
	passIndexes := map[string]int{}
	for i, o := range tests {
		if o.Outcome == proof.OK {
			passIndexes[o.Subject] = i
		}
	}
	isRetried := func(o proof.Observation) bool {
		_, passed := passIndexes[o.Subject]
		return passed && o.Outcome == proof.Failed
	}
	for _, o := range tests {
		if isRetried(o) {
			markFlaky(&tests[passIndexes[o.Subject]])
			p.failureCount--
			p.toleratedCount++
		}
	}
	p.observations = p.observations[:suite.firstObservation+len(slices.DeleteFunc(tests, isRetried))]
}

// skipJestTodos marks the passes of suite as skipped if its totals count no pass. jest-junit
// writes a test.todo like a test that passed, but omits it from the totals.
func (p *parser) skipJestTodos(suite *element) {
	if suite.lookupAttr("tests") == "" || suite.parseCountAttr("tests") > suite.parseCountAttr("skipped")+suite.parseCountAttr("failures") {
		return
	}
	for i := suite.firstObservation; i < len(p.observations); i++ {
		if o := &p.observations[i]; o.Outcome == proof.OK {
			o.Outcome, o.Detail = proof.Skipped, "todo"
		}
	}
}

// readNodeSummary reads a comment such as "fail 1", with which Node ends a report. It is the
// only record of a test that failed while all its subtests passed.
func (p *parser) readNodeSummary(comment string) {
	name, value, _ := strings.Cut(strings.TrimSpace(comment), " ")
	count, err := strconv.Atoi(value)
	if err != nil || len(p.stack) != 1 {
		return
	}
	switch root := p.stack[0]; name {
	case "tests": // the first line of the summary; earlier comments are diagnostics
		root.summaryHasFailure = false
	case "fail", "cancelled":
		root.summaryHasFailure = root.summaryHasFailure || count > 0
	}
}
