package certificate

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/proof"
)

// A testResult is what a certificate says of a test. Merged, it stands for all those of one name.
type testResult struct {
	outcome                    proof.Outcome
	subtestCount, skippedCount int
}

// merge gives a failure precedence over a skip, and a skip over a pass.
func (r testResult) merge(other testResult) testResult {
	if r.outcome == 0 || r.outcome == proof.OK || other.outcome == proof.Failed {
		r.outcome = other.outcome
	}
	return testResult{r.outcome, max(r.subtestCount, other.subtestCount), max(r.skippedCount, other.skippedCount)}
}

// A testSet holds results by name, and then by [proof.FactPackage], which is "" if a source does not give it.
type testSet map[string]map[string]testResult

func (tests testSet) add(name, pkg string, result testResult) {
	if tests[name] == nil {
		tests[name] = map[string]testResult{}
	}
	tests[name][pkg] = tests[name][pkg].merge(result)
}

// collect adds the tests in n's own evidence.
func (tests testSet) collect(n *proof.Node) {
	for _, e := range n.Evidence {
		if e.Kind.Tag() != proof.Runtime {
			continue
		}
		rulePackage := ""
		if e.Kind == proof.PropTest && strings.HasPrefix(e.Rule, "property ") { // its id ends in the package of its one test
			_, rulePackage, _ = strings.CutLast(e.Rule, ":")
		}
		observed := make(map[string]bool, len(e.Observations))
		for _, o := range e.Observations {
			result := testResult{outcome: o.Outcome}
			result.subtestCount, _ = strconv.Atoi(o.Facts[proof.FactSubtests])
			result.skippedCount, _ = strconv.Atoi(o.Facts[proof.FactSkippedSubtests])
			tests.add(o.Subject, cmp.Or(o.Facts[proof.FactPackage], rulePackage), result)
			observed[o.Subject] = true
		}
		// A test that did not build or did not finish counts as failed.
		for _, name := range e.Expected {
			if !observed[name] {
				tests.add(name, "", testResult{outcome: proof.Failed})
			}
		}
	}
}

// find returns the result of a test. A package that is "" on either side matches any.
func (tests testSet) find(name, pkg string) (result testResult, found bool) {
	for other, r := range tests[name] {
		if pkg == "" || other == "" || other == pkg {
			result, found = result.merge(r), true
		}
	}
	return result, found
}

// compareTests reports the changes to a claim's tests. afterClaim is nil if the claim was removed.
func (d *differ) compareTests(beforeClaim, afterClaim *proof.Node) {
	before, after := testSet{}, testSet{}
	if before.collect(beforeClaim); len(before) == 0 {
		return
	}
	if afterClaim != nil {
		for n := range afterClaim.All() {
			after.collect(n)
		}
	}
	alignNames(before, after)
	c := testComparison{
		claim: beforeClaim.ID, isClaimKept: afterClaim != nil, required: d.findRequiredTests(beforeClaim),
		subtestOutcomes: findSubtestOutcomes(after), hasLostSubtest: map[string]bool{},
	}
	// In reverse order, a subtest that is lost by name comes before the parent whose count it lowers.
	var changes []Change
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(before))) {
		for _, pkg := range slices.Backward(slices.Sorted(maps.Keys(before[name]))) {
			previous, _ := before.find(name, pkg)
			result, kept := after.find(name, pkg)
			label := name
			if pkg != "" && (len(before[name]) > 1 || !kept && len(after[name]) > 0) {
				label += " of " + pkg
			}
			if kind, detail := c.compareTest(name, label, previous, result, kept); kind != "" {
				changes = append(changes, Change{kind, c.claim, name, detail})
				for _, parent := range listParents(name) {
					c.hasLostSubtest[parent] = true
				}
			}
		}
		delete(after, name)
	}
	slices.Reverse(changes)
	d.difference.Weakened = append(d.difference.Weakened, changes...)
	switch names := slices.Collect(maps.Keys(after)); {
	case len(names) == 1:
		d.addOtherChange(TestsAdded, beforeClaim.ID, "has the new test %s", names[0])
	case len(names) > 1:
		d.addOtherChange(TestsAdded, beforeClaim.ID, "has %d new tests", len(names))
	}
}

// A testComparison compares the tests of one claim. Its maps are keyed by name.
type testComparison struct {
	claim                    string
	isClaimKept              bool
	required, hasLostSubtest map[string]bool
	subtestOutcomes          map[string]proof.Outcome
}

// compareTest returns how a test was weakened, or "". label names it in the detail.
func (c testComparison) compareTest(name, label string, before, after testResult, kept bool) (kind ChangeKind, detail string) {
	switch previous := before.outcome; {
	case name == "": // not a test
	case !kept && previous == proof.Skipped && !c.required[name]: // skipped, and not required
	case !kept && previous != proof.OK && c.subtestOutcomes[name] != 0 && label == name: // It stopped before its subtests, which now run.
	case !kept && c.subtestOutcomes[name] == proof.Failed && label == name: // Its failed subtests stand for it.
		if c.hasLostSubtest[name] {
			break
		}
		return TestRegressed, fmt.Sprintf("now fails %s, which passed", label)
	case !kept && previous == proof.Failed && c.isClaimKept && strings.HasPrefix(c.claim, name+"."):
		// A whole check, now replaced by its report's test cases.
	case !kept:
		return TestRemoved, fmt.Sprintf("no longer runs %s, which %s", label, formatPastOutcome(previous))
	case after.outcome == proof.Skipped && previous != proof.Skipped:
		return TestSkipped, fmt.Sprintf("now skips %s, which %s", label, formatPastOutcome(previous))
	case after.outcome == proof.Failed && previous == proof.OK:
		return TestRegressed, fmt.Sprintf("now fails %s, which passed", label)
	case after.outcome != proof.OK || c.hasLostSubtest[name]:
	case after.subtestCount < before.subtestCount:
		return TestRemoved, fmt.Sprintf("now runs %d subtests of %s, which had %d", after.subtestCount, label, before.subtestCount)
	case previous == proof.Failed && before.subtestCount > 0 && after.skippedCount > before.skippedCount:
		return TestSkipped, fmt.Sprintf("now skips %d subtests of %s, which failed and skipped %d", after.skippedCount, label, before.skippedCount)
	}
	return "", ""
}

// findRequiredTests returns the expected subjects of claim that are tests. The others are
// placeholders for a suite with an incomplete run, and disappear once that suite runs.
func (d *differ) findRequiredTests(claim *proof.Node) map[string]bool {
	required := map[string]bool{}
	for _, e := range claim.Evidence {
		for _, subject := range e.Expected {
			required[subject] = !d.isUnresolvedSuite(subject)
		}
	}
	return required
}

// isUnresolvedSuite reports whether subject names a test suite whose own claim, which is compared
// separately, did not hold. It ignores the later certificate, which the change under review controls.
func (d *differ) isUnresolvedSuite(subject string) bool {
	id := subject + ".tests_pass"
	if suite := d.claimsBefore[id]; suite != nil {
		return suite.Status != proof.Holds
	}
	_, exempt := d.exemptBefore[id]
	return exempt
}

// findSubtestOutcomes returns, for each test with subtests that ran, whether one of those failed.
func findSubtestOutcomes(tests testSet) map[string]proof.Outcome {
	outcomes := map[string]proof.Outcome{}
	for name := range tests {
		if result, _ := tests.find(name, ""); result.outcome != proof.Skipped {
			for _, parent := range listParents(name) {
				outcomes[parent] = max(outcomes[parent], result.outcome)
			}
		}
	}
	return outcomes
}

// listParents returns the tests that name may be a subtest ("Test/name") or a property ("Test: name") of.
func listParents(name string) (parents []string) {
	for i := range name {
		if name[i] == '/' || strings.HasPrefix(name[i:], ": ") {
			parents = append(parents, name[:i])
		}
	}
	return parents
}

func formatPastOutcome(o proof.Outcome) string {
	switch o {
	case proof.OK:
		return "passed"
	case proof.Skipped:
		return "was still to pass"
	}
	return "failed"
}

var maskedValuePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[A-Za-z_]\w*`) })

// alignNames renames tests in after to their names in before, where they differ only by masking: with CI=true,
// TestParse/true is TestParse/$CI. A spec that did not exist yet has underscores for its spaces.
// Each test is matched once, so a removed test remains unmatched.
func alignNames(before, after testSet) {
	subtractKeys := func(in, notIn testSet) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(in)), func(name string) bool {
			_, both := notIn[name]
			return both
		})
	}
	removed, added := subtractKeys(before, after), subtractKeys(after, before)
	const maxPairs = 1 << 16 // Above this limit, skip the alignment and over-report.
	if len(removed)*len(added) > maxPairs {
		return
	}
	for _, old := range removed {
		isSameTest := func(name string) bool {
			return old == strings.ReplaceAll(name, " ", "_") || matchMaskedNames(old, name)
		}
		if i := slices.IndexFunc(added, isSameTest); i >= 0 {
			after[old] = after[added[i]]
			delete(after, added[i])
			added = slices.Delete(added, i, i+1)
		}
	}
}

// matchMaskedNames reports whether a and b are equal before the first masked value and after the last.
func matchMaskedNames(a, b string) bool {
	if !strings.Contains(a, "$") && !strings.Contains(b, "$") {
		return false
	}
	as, bs := maskedValuePattern().Split(a, -1), maskedValuePattern().Split(b, -1)
	matchAffix := func(has func(s, affix string) bool, x, y string) bool {
		return len(as) > 1 && has(y, x) || len(bs) > 1 && has(x, y)
	}
	return matchAffix(strings.HasPrefix, as[0], bs[0]) && matchAffix(strings.HasSuffix, as[len(as)-1], bs[len(bs)-1])
}
