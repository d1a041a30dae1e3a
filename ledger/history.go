package ledger

import (
	"fmt"
	"slices"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/proof"
)

// checkHistory detects what a diff with the baseline cannot: a test that was added
// later, failed or could not run, and was then removed.
func (store *eventStore) checkHistory(g *gate, r Run, current *certificate.Certificate, state projectState) error {
	seen := map[string]bool{"": true, g.Certificate: true}
	compare := func(digest, origin, remedy string) error {
		if seen[digest] {
			return nil
		}
		seen[digest] = true
		earlier, err := store.loadCertificate(digest, state)
		if err != nil {
			return err
		}
		if lost := findRemovedFailures(earlier, current); len(lost) > 0 {
			g.addUnmet("what failed %s is gone, not fixed: %s. Restore it%s", origin, joinTruncated(lost, "; "), remedy)
		}
		return nil
	}
	for _, run := range mapSlice(store.listRunStarts(r.Task, Page{Before: r.Number + 1, Limit: unlimitedPage.Limit}), store.decodeRun) {
		if err := compare(run.Context.Certificate, fmt.Sprintf("when run %d began", run.Number), ""); err != nil {
			return err
		}
		for _, check := range store.listAllValidations(run.Number) {
			if check.Status != Failed || check.Dismissed != "" {
				continue
			}
			origin := fmt.Sprintf("in validation %d of run %d", check.Number, run.Number)
			if err := compare(check.Certificate, origin, ", or dismiss that validation with a reason"); err != nil {
				return err
			}
		}
	}
	return nil
}

// findRemovedFailures lists the tests and claims that failed in before, and are not checked in after.
func findRemovedFailures(before, after *certificate.Certificate) []string {
	failed := indexFailures(before)
	losses := []certificate.ChangeKind{
		certificate.TestRemoved, certificate.TestSkipped, certificate.ClaimLost, certificate.ClaimExempted, certificate.ClaimUntested,
	}
	var lost []string
	for _, change := range certificate.Diff(before, after).Weakened {
		if slices.Contains(losses, change.Kind) && failed[subject{change.Claim, change.Subject}] {
			lost = append(lost, change.String())
		}
	}
	return lost
}

// A subject is a test of a claim or, with no test, the claim itself.
type subject struct{ claim, test string }

// indexFailures maps each subject in c to whether it failed. An expected test without a
// result, such as one that did not compile, counts as failed.
func indexFailures(c *certificate.Certificate) map[subject]bool {
	failed := map[subject]bool{}
	for n := range c.Result().Root.All() {
		failed[subject{claim: n.ID}] = n.Status == proof.Fails
		for _, e := range n.Evidence {
			for _, o := range e.Observations {
				s := subject{n.ID, o.Subject}
				failed[s] = failed[s] || o.Outcome == proof.Failed
			}
			for _, test := range e.Expected {
				if _, ran := failed[subject{n.ID, test}]; !ran {
					failed[subject{n.ID, test}] = true
				}
			}
		}
	}
	return failed
}
