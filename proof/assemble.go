package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/warrantproof/warrant/internal/engine"
	"github.com/warrantproof/warrant/internal/resultcache"
	"github.com/warrantproof/warrant/internal/wire"
)

// assembleResult fills the layout with what its leaves found.
func (e *evaluation) assembleResult(audit *engine.Audit) (*Result, error) {
	result := &Result{Root: e.layout.root, Exempt: e.layout.exempt, Warnings: e.layout.warnings, Manifest: convertManifest(audit.Manifest)}
	stepCount := len(audit.Assessments) - len(audit.Leaves)
	steps := stepTable{make([]StepRecord, 0, stepCount), make(map[*engine.Node]int, stepCount)}
	plan := audit.Of(audit.Plan)
	for i, node := range audit.Leaves {
		evidence, assessment := e.leaves[i].evidence, audit.Of(node)
		exempt, err := evidence.setOutput(node)
		if err != nil {
			return nil, fmt.Errorf("the result of %s: %w: run 'warrant cache clean'", evidence.Rule, err)
		}
		result.Exempt = append(result.Exempt, exempt...)
		// If the plan is not valid, the tree may lack claims.
		for _, finding := range [...]engine.Finding{plan.Finding, assessment.Finding} {
			if finding.Validity >= engine.Changed {
				evidence.Error = finding.Cause + " while it was being checked, twice: stop whatever writes it, and run again"
			}
		}
		evidence.Assumed, evidence.Reads = assessment.Assumed, steps.describeReads(node)
		evidence.Status = evidence.Judge()
	}
	if len(steps.records) > 0 {
		result.Steps = steps.records
	}
	result.OldestEvidence = findOldestEvidence(audit)
	result.judgeTree(result.Root)
	slices.SortFunc(result.Exempt, func(a, b Omission) int {
		return cmp.Or(strings.Compare(a.ID, b.ID), strings.Compare(a.Reason, b.Reason))
	})
	result.Exempt, result.Stats = slices.Compact(result.Exempt), collectStats(audit)
	return result, nil
}

// setOutput copies what a leaf reported, and returns its exemptions.
func (e *Evidence) setOutput(node *engine.Node) ([]Omission, error) {
	var output leafOutput
	if node.Err != nil {
		e.Error = cmp.Or(node.Err.Error(), "an error without a message")
	}
	if err := wire.Unmarshal(node.Entry.Result, &output); err != nil {
		return nil, err
	}
	e.Observations, e.Expected, e.Untraced = output.Observations, output.Expected, node.Untraced
	// A source can see a rerun itself, as in a JUnit report.
	e.Flaky = slices.ContainsFunc(e.Observations, func(o Observation) bool { return o.Outcome == OK && o.Facts[FactFlaky] != "" })
	if node.Flaky {
		e.markFlaky(node)
	}
	return output.Exempt, nil
}

// markFlaky marks the observations of what failed before, in node or a step below it.
// If a failure named no subject, the evidence as a whole is flaky.
func (e *Evidence) markFlaky(node *engine.Node) {
	subjects, visited := map[string]bool{}, map[*engine.Node]bool{}
	var visit func(*engine.Node)
	visit = func(n *engine.Node) {
		if !n.Flaky || visited[n] {
			return
		}
		if visited[n] = true; n.Entry.PassStreak > 0 {
			for _, subject := range n.Entry.Failed {
				subjects[subject] = true
			}
			e.Flaky = e.Flaky || len(n.Entry.Failed) == 0 || slices.Contains(n.Entry.Failed, "") || n == node
		}
		for _, dep := range n.Deps {
			visit(dep)
		}
	}
	visit(node)
	for i := range e.Observations {
		if o := &e.Observations[i]; o.Outcome == OK && subjects[o.Subject] {
			if e.Flaky = true; o.Facts == nil {
				o.Facts = map[string]string{}
			}
			o.Facts[FactFlaky] = "true"
		}
	}
}

// findOldestEvidence returns the zero time if no node expires.
func findOldestEvidence(audit *engine.Audit) (oldest time.Time) {
	for _, assessment := range audit.Assessments {
		if e := assessment.Node.Entry; e.Expires && (oldest.IsZero() || e.Time < oldest.UnixNano()) {
			oldest = time.Unix(0, e.Time)
		}
	}
	return oldest.Truncate(time.Second).UTC()
}

// judgeTree sets statuses and tags from the leaves up, and withdraws optional claims without evidence.
func (r *Result) judgeTree(n *Node) {
	n.Parts = slices.DeleteFunc(n.Parts, func(part *Node) bool {
		r.judgeTree(part)
		if !part.Optional || len(part.Evidence) == 0 || slices.ContainsFunc(part.Evidence, func(e *Evidence) bool {
			return e.Error != "" || len(e.Expected) > 0 || !hasOnlySkips(e.Observations)
		}) {
			return false
		}
		reason := "everything was skipped"
		if observations := part.Evidence[0].Observations; len(observations) == 1 && observations[0].Subject == "" {
			reason = observations[0].WithoutOutput().Detail // a certificate keeps it
		}
		r.Untested = append(r.Untested, Omission{part.ID, reason})
		return true
	})
	n.Status, n.Tags = n.Judge()
}

// A stepTable numbers steps in the order in which they are first cited.
type stepTable struct {
	records []StepRecord
	indexes map[*engine.Node]int
}

func (t *stepTable) describeReads(node *engine.Node) (reads Reads) {
	for _, in := range node.Entry.Inputs {
		if file, ok := in.AsRepositoryFile(); ok {
			reads.Files = append(reads.Files, file.Path)
		} else {
			reads.Other++
		}
	}
	slices.Sort(reads.Files)
	// The order in which a task got its steps may vary between runs.
	deps := slices.SortedFunc(slices.Values(node.Deps), func(a, b *engine.Node) int {
		return cmp.Or(strings.Compare(a.Key.ID, b.Key.ID), strings.Compare(a.Key.Clause, b.Key.Clause))
	})
	for _, dep := range slices.Compact(deps) {
		index, ok := t.indexes[dep]
		if !ok {
			record := StepRecord{dep.Key.ID, dep.Key.Clause, t.describeReads(dep)}
			index = len(t.records)
			t.indexes[dep], t.records = index, append(t.records, record)
		}
		reads.Steps = append(reads.Steps, index)
	}
	return reads
}

func collectStats(audit *engine.Audit) (stats Stats) {
	for _, assessment := range audit.Assessments {
		node := assessment.Node
		switch {
		case node.Key.Role == resultcache.Transient:
		case assessment.Miss == nil:
			stats.Hits++
		default:
			stats.Misses = append(stats.Misses, convertMiss(node.Key, assessment.Miss))
		}
		if reason := node.Entry.Untraced; reason != "" && !slices.Contains(stats.Untraced, reason) {
			stats.Untraced = append(stats.Untraced, reason)
		}
	}
	return stats
}

func convertMiss(key resultcache.TaskKey, miss *engine.Miss) Miss {
	return Miss{ID: key.ID, Step: key.Role == resultcache.Step, Reason: miss.Reason, Duration: miss.Duration, Notes: miss.Notes}
}
