package ledger

import (
	"cmp"
	"context"
	"crypto"
	"fmt"
	"slices"

	"github.com/warrantproof/warrant/certificate"
)

// projectState is the input of a gate from outside the ledger. It is read before the
// transaction, so that a slow listing does not block other writers.
type projectState struct {
	tree    snapshot
	require []string
	keys    []crypto.PublicKey
	// err, if not nil, fails the gate.
	err error
}

func (l *Ledger) readProjectState(ctx context.Context) (state projectState) {
	settings, settingsErr := l.prover.Settings(ctx)
	keys, keysErr := l.prover.Keys(ctx)
	tree, treeErr := l.takeSnapshot(ctx, false)
	return projectState{tree, settings.Require, keys, cmp.Or(settingsErr, treeErr, keysErr)}
}

// A gate collects the grounds for a success, and the unmet conditions.
type gate struct {
	Grounds
	unmet []string
}

func (g *gate) addUnmet(format string, args ...any) {
	g.unmet = append(g.unmet, fmt.Sprintf(format, args...))
}

// enforce returns a [Refusal] if a condition is unmet and override is empty.
func (g *gate) enforce(operation, override string) error {
	if override != "" {
		g.Override = &Override{Reason: override, Waived: g.unmet}
	}
	if len(g.unmet) == 0 {
		return nil
	}
	if override == "" {
		return &Refusal{What: operation, Reasons: g.unmet}
	}
	g.Basis, g.Claims, g.Certificate = BasisOverride, nil, ""
	return nil
}

func (store *eventStore) checkRunGate(run int, state projectState) (gate, error) {
	var g gate
	r, err := store.readLocalActiveRun(run)
	if err != nil {
		return g, err
	}
	for _, kind := range []stepKind{executionSteps, validationSteps} {
		for _, step := range store.listRunningSteps(kind, run) {
			g.addUnmet("%s %d (%s) is still running: wait for it, or finish it if it was started manually", kind.name, step.Number, step.What())
		}
	}
	records := store.listAllValidations(run)
	for _, failure := range findUnresolvedFailures(records, state.tree.digest) {
		g.addUnmet("validation %d (%s) is unresolved (%s): make the same check pass, or dismiss it with a reason",
			failure.Number, failure.What(), failure.Status)
	}
	store.checkEvidence(&g, r, records, 0, mergeSorted(r.Context.Require, state.require), state)
	return g, nil
}

func (store *eventStore) checkTaskGate(t Task, r Run, cited int, state projectState) gate {
	var g gate
	if r.Status != RunSucceeded {
		g.addUnmet("run %d is %s, and only a succeeded run completes a task: claim the task again", r.Number, r.Status)
		return g
	}
	if t.ProjectDir != store.ledger.projectDir {
		g.addUnmet("it belongs to the project in %q, and this is the one in %q", t.ProjectDir, store.ledger.projectDir)
		return g
	}
	if state.err == nil && r.Grounds.Tree != state.tree.digest {
		g.addUnmet("the files have changed since run %d succeeded: restore them, or claim the task again and validate", r.Number)
		return g
	}
	for _, later := range store.listRunStarts(t.Number, unlimitedPage) {
		if later.run <= r.Number {
			break
		}
		for _, failure := range findUnresolvedFailures(store.listAllValidations(later.run), state.tree.digest) {
			g.addUnmet("the later run %d left validation %d (%s) unresolved (%s): dismiss it with a reason, or claim the task again",
				later.run, failure.Number, failure.What(), failure.Status)
		}
	}
	store.checkEvidence(&g, r, store.listAllValidations(r.Number), cited, mergeSorted(t.Require, state.require), state)
	return g
}

// listAllValidations returns all of a run's validations, newest first.
func (store *eventStore) listAllValidations(run int) []Validation {
	records := store.listSteps(validationSteps, run, unlimitedPage)
	if latest, _ := getFirst(records); latest.Number != len(records) {
		store.setError(fmt.Errorf("a validation of run %d was removed; see `warrant ledger verify`", run))
	}
	return records
}

// findUnresolvedFailures returns the failed validations that were neither dismissed nor repeated successfully.
func findUnresolvedFailures(records []Validation, tree string) []Validation {
	var failures []Validation
	for i, failure := range slices.Backward(records) {
		if !failure.Status.IsFailure() || failure.Dismissed != "" {
			continue
		}
		resolved := slices.ContainsFunc(records[:i], func(later Validation) bool {
			// A pass on other files does not resolve a failure on the current ones.
			return later.Status == Passed && later.isRepeatOf(failure) && (failure.Tree != tree || later.Tree == tree)
		})
		if !resolved {
			failures = append(failures, failure)
		}
	}
	return failures
}

// isRepeatOf reports whether v repeats the earlier check, from a source that is at least as trusted.
func (v Validation) isRepeatOf(earlier Validation) bool {
	if v.Proof || earlier.Proof {
		return v.Proof && earlier.Proof
	}
	// An earlier release stored credentials unmasked.
	mask := newMasker(nil).maskArgument
	same := len(v.Command) > 0 && slices.EqualFunc(v.Command, earlier.Command, func(a, b string) bool { return mask(a) == mask(b) }) && v.Dir == earlier.Dir
	return same && (v.Source == Executed || earlier.Source == Attested && v.Attests > earlier.Attests)
}

// checkEvidence checks the evidence that both gates require: a pass on the current files, and the required claims.
func (store *eventStore) checkEvidence(g *gate, r Run, records []Validation, cited int, require []string, state projectState) {
	if state.err != nil {
		g.addUnmet("the project cannot be checked: %v", state.err)
		return
	}
	g.Tree = state.tree.digest
	for _, check := range records {
		if check.Dismissed != "" {
			g.Dismissed++
		}
	}
	passed := func(c Validation) bool { return c.Status == Passed && (cited == 0 || c.Number == cited) }
	switch i := slices.IndexFunc(records, func(c Validation) bool { return passed(c) && c.Tree == g.Tree }); {
	case i >= 0:
		g.setBasis(records[i])
	case cited != 0:
		g.addUnmet("validation %d did not pass on the files as they are now: cite another", cited)
	case len(require) > 0: // checkRequiredClaims reports a more specific reason.
	case slices.ContainsFunc(records, passed):
		g.addUnmet("the files have changed since the last validation that passed: validate again")
	default:
		g.addUnmet("no validation has passed: validate the run with a command, or with none for the project's proof")
	}
	if len(require) > 0 {
		if err := store.checkRequiredClaims(g, r, records, require, state); err != nil {
			g.addUnmet("the required claims cannot be checked: %v", err)
		}
	}
}

func (g *gate) setBasis(check Validation) {
	g.Validation = check.Number
	switch {
	case check.Proof && len(check.Claims) > 0:
		g.Basis, g.Claims, g.Certificate = BasisClaims, check.Claims, check.Certificate
	case check.Proof || check.Source == Attested: // a proof that holds on attested evidence
		g.Basis = BasisAttestation
	default:
		g.Basis = BasisCommand
	}
}

func (store *eventStore) checkRequiredClaims(g *gate, r Run, records []Validation, require []string, state projectState) error {
	// Only the latest proof counts, dismissed or not, so that an earlier pass cannot override it.
	i := slices.IndexFunc(records, func(c Validation) bool { return c.Proof && c.Tree == g.Tree && c.Certificate != "" })
	if i < 0 || records[i].Status == Stale {
		g.addUnmet("%s must be proved on the files as they are now: validate the run with no command", joinTruncated(require, ", "))
		return nil
	}
	latest := records[i]
	cert, err := store.loadCertificate(latest.Certificate, state)
	if err != nil {
		return err
	}
	policy := store.ledger.newPolicy(require)
	if r.Context.Baseline != "" {
		if policy.Baseline, err = store.loadCertificate(r.Context.Baseline, state); err != nil {
			return err
		}
	}
	verdict, err := certificate.Gate(cert, state.tree.files, policy)
	if err != nil {
		return err
	}
	var weakened, other []string
	for _, refusal := range verdict.Refusals {
		if refusal.Cause == certificate.Weakened {
			weakened = append(weakened, refusal.String())
		} else {
			other = append(other, refusal.String())
		}
	}
	if len(other) > 0 {
		g.addUnmet("in validation %d, %s", latest.Number, joinTruncated(other, "; "))
	}
	if len(weakened) > 0 {
		g.addUnmet("the proof is weaker than when the task was first claimed: %s. Restore what was lost", joinTruncated(weakened, "; "))
	}
	if !verdict.Passed {
		return nil
	}
	if g.Validation == 0 && len(g.unmet) == 0 {
		g.addUnmet("no validation has passed on the files as they are now: validate the run with no command")
	}
	g.Basis, g.Claims, g.Certificate = BasisClaims, verdict.Required, latest.Certificate
	return store.checkHistory(g, r, cert, state)
}
