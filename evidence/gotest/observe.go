package gotest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// An observer reports the tests of one run. A subtest has an observation of its own
// if its name is stable. The others are counted, so that equal runs give equal certificates.
type observer struct {
	pass        *proof.Pass
	suite       Suite
	run         Run
	stableNames []string
	// namesPackage adds [proof.FactPackage] to each observation.
	namesPackage bool
}

func (s Suite) newObserver(p *proof.Pass) (o observer, err error) {
	o = observer{pass: p, suite: s}
	if o.run, err = s.Run().Get(p); err == nil && slices.ContainsFunc(o.run.Tests, func(t Test) bool { return t.Parent != "" }) {
		o.stableNames, err = stableNamesStep(s).Get(p)
	}
	return o, err
}

// reportTree reports t, and those of its subtests that have stable names. If all that
// t says is that some of them failed, it reports only them, and returns false.
func (o observer) reportTree(t Test) (isReported bool) {
	var unnamedFailures excerpt
	hasNamedFailure, skippedCount := false, 0
	unnamed := map[string]bool{}
	for _, sub := range o.run.Descendants(t.Name) {
		_, isNamed := slices.BinarySearch(o.stableNames, sub.Name)
		switch {
		case sub.Parent == t.Name && isNamed:
			o.reportTree(sub)
			hasNamedFailure = hasNamedFailure || sub.Outcome == proof.Failed
		case sub.Parent == t.Name || unnamed[sub.Parent]:
			if unnamed[sub.Name] = true; sub.Outcome == proof.Skipped {
				skippedCount++
			} else if sub.Outcome == proof.Failed && sub.Parent == t.Name {
				unnamedFailures.appendText([]byte(failureHeader + sub.Name + "\n" + sub.Output))
			}
		}
	}
	if hasNamedFailure {
		t.Output = strings.TrimSpace(t.OwnOutput() + "\n" + unnamedFailures.String())
		if t.Output == "" && len(unnamed) == 0 {
			return false
		}
		if t.Output == "" { // it is reported for its counts
			t.Output, t.File, t.Line = "a subtest failed", "", 0
		}
	}
	observation := o.describeTest(t)
	if skippedCount > 0 {
		observation.Facts = setFact(observation.Facts, proof.FactSkippedSubtests, strconv.Itoa(skippedCount))
	}
	o.pass.Report(observation)
	return true
}

func (o observer) describeTest(t Test) proof.Observation {
	observation := t.toObservation()
	if o.namesPackage {
		observation.Facts = setFact(observation.Facts, proof.FactPackage, o.suite.Target.ID)
	}
	switch {
	case t.Outcome == proof.Failed && t.Case != nil && t.Case.Framework != Godog:
		observation.Log, observation.Reproduce = o.run.Log, o.suite.Reproduce(t.Parent, t.Case.Flag)
	case t.Outcome == proof.Failed && t.Case != nil:
		observation.Log, observation.Reproduce = o.run.Log, o.suite.Reproduce(t.Parent)
	case t.Outcome == proof.Failed:
		observation.Log, observation.Reproduce = o.run.Log, o.suite.Reproduce(t.Name)
	case t.Outcome != proof.Skipped || o.run.Incomplete != "":
	case t.SkipReason == noCaseRan || t.Case != nil && t.SkipReason != "":
		observation.Remedy = "implement it, so that it runs and checks a result"
	default:
		observation.Remedy = "give the test what it needs to run"
	}
	return observation
}

func (t Test) toObservation() proof.Observation {
	o := proof.Observation{Outcome: t.Outcome, Subject: t.Name, File: t.File, Line: t.Line}
	if t.Outcome != proof.OK {
		o.Detail = strings.TrimSpace(t.SkipReason + "\n" + t.Output)
		if o.Cause = t.describeOutcome(); t.Outcome == proof.Skipped {
			o.Detail = cmp.Or(o.Detail, o.Cause)
		}
	}
	if t.Subtests > 0 {
		o.Facts = setFact(nil, proof.FactSubtests, strconv.Itoa(t.Subtests))
	}
	return o
}

func setFact(facts map[string]string, name, value string) map[string]string {
	if facts == nil {
		facts = map[string]string{}
	}
	facts[name] = value
	return facts
}
