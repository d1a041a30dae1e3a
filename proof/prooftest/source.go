package prooftest

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// A Source is a source of evidence, with the inputs to test it on.
type Source struct {
	// New creates the primitive. It is called for each evaluation.
	New func() proof.Primitive
	// Plan replaces New for a primitive that is built from what a plan reads. It may return nil if
	// the input contains nothing to check.
	Plan func(*proof.Pass) (proof.Primitive, error)
	// Good is an input on which it holds.
	Good Input
	// Bad are edits that make it fail. Each is applied to Good separately. Together they should
	// modify every input that the source reads.
	Bad []Input
	// Empty is a whole input with nothing to examine. The default is an empty directory.
	Empty Input
}

// The rules, as error messages state them.
const (
	ruleValid    = "a primitive has a valid rule, which is the same each time it is made"
	ruleGood     = "good input holds"
	ruleBad      = "bad input fails"
	ruleEmpty    = "empty input does not hold"
	ruleReplay   = "a replay equals a fresh run, so a source reads only through its Pass"
	ruleExplain  = "a failure has a subject or a detail"
	ruleReadOnly = "a source writes nothing in the repository"
	rulePortable = "an observation does not hold the checkout's path"
	ruleNoPanic  = "a source does not panic"
)

// TestSource tests a source in a temporary directory, and returns an error that
// states each rule that it violated:
//
//   - Its rule is valid, and the same each time it is made.
//   - Good input holds, bad input fails, and empty input does not hold.
//   - A replay equals a fresh run. This is checked on each of those inputs, and
//     after each single file or variable is taken from Bad, emptied or removed,
//     which detects a read that bypasses the Pass.
//   - A failure has a subject or a detail.
//   - It writes nothing in the repository, reports no absolute path into it, and never panics.
func TestSource(ctx context.Context, s Source) error {
	if (s.New == nil) == (s.Plan == nil) || len(s.Bad) == 0 {
		return errors.New("a Source needs either New or Plan, and at least one Bad input")
	}
	if s.Plan == nil {
		s.Plan = func(*proof.Pass) (proof.Primitive, error) { return s.New(), nil }
	}
	tempDir, err := os.MkdirTemp("", "prooftest")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tempDir)
	if tempDir, err = filepath.EvalSymlinks(tempDir); err != nil {
		return err
	}
	r := &conformanceRun{Source: s, ctx: ctx, root: filepath.Join(tempDir, "repo"), violated: map[string]bool{}}
	err = r.runCases()
	return errors.Join(append(r.errs, err)...)
}

// buildTree is the plan of every evaluation.
func (s Source) buildTree(_ context.Context, p *proof.Pass) (proof.Tree, error) {
	primitive, err := s.Plan(p)
	if primitive == nil || err != nil {
		primitive = proof.Rule{ID: "the plan", Kind: proof.Tooling}.Func(func(context.Context, *proof.Pass) error {
			return cmp.Or(err, errors.New("it returned no primitive"))
		})
	}
	// The evaluator never replays a source that records nothing, which would hide its unrecorded reads.
	source := primitive
	primitive = source.Rule().Func(func(ctx context.Context, p *proof.Pass) error {
		p.MarkPure()
		return source.Run(ctx, p)
	})
	claim := proof.Claim{
		ID: "source.holds", What: "The source holds.", Why: "It is under test.", Prevents: "A false verdict.",
		Justification: proof.Justification{Gap: proof.Decidability, Explanation: "The source may be of any kind."},
	}
	if err := proof.Check(claim.By(source)); err != nil {
		return proof.Tree{}, newRuleError(ruleValid, "%w", err)
	}
	return proof.Tree{Root: claim.By(primitive)}, nil
}

func newRuleError(rule, format string, args ...any) error {
	return fmt.Errorf("broken rule: %s\n\t%w", rule, fmt.Errorf(format, args...))
}

type conformanceRun struct {
	Source
	ctx      context.Context
	root     string
	errs     []error
	violated map[string]bool // by rule
}

// reportViolation records the first violation of rule.
func (r *conformanceRun) reportViolation(rule string, c testCase, format string, args ...any) {
	if !r.violated[rule] {
		r.violated[rule] = true
		r.errs = append(r.errs, newRuleError(rule, "%s, %s", c.name, fmt.Sprintf(format, args...)))
	}
}

func (r *conformanceRun) runCases() error {
	baselineMemo := new(memoryMemo)
	var first *proof.Evidence
	for i, c := range r.listCases() {
		if err := c.writeFiles(r.root); err != nil {
			return err
		}
		// Each case starts from the memo that the first evaluation of the good input produced.
		memo := baselineMemo
		if i > 0 {
			memo = baselineMemo.clone()
		}
		result, err := r.evaluateCase(c, memo)
		if err != nil {
			return err
		}
		e := result.Root.Evidence[0]
		if first = cmp.Or(first, e); c.rule == ruleGood && (e.Rule != first.Rule || e.ClauseHash != first.ClauseHash) {
			r.reportViolation(ruleValid, c, "its id or clause changed, so it can never be replayed")
		}
		if result.Stats.Hits > 0 {
			replayed := result
			if result, err = r.evaluateCase(c, nil); err != nil {
				return err
			}
			if differences := proof.Compare(replayed, result); len(differences) > 0 {
				r.reportViolation(ruleReplay, c, "a replay and then a fresh run gave %s", strings.Join(differences, "; "))
			}
		}
		switch e = result.Root.Evidence[0]; {
		case c.rule == ruleGood && e.Status != proof.Holds:
			r.reportViolation(ruleGood, c, "it %s: %s", formatStatus(e.Status), formatObservation(e.Shortfall()[0]))
			return nil // The remaining cases are meaningless if the good input does not hold.
		case c.rule == ruleBad && e.Status == proof.Holds:
			r.reportViolation(ruleBad, c, "it holds (the input is given only through the Pass)")
		case c.rule == ruleBad && e.Status == proof.Open:
			r.reportViolation(ruleBad, c, "it is open: %s", formatObservation(e.Shortfall()[0]))
		case c.rule == ruleEmpty && e.Status == proof.Holds:
			r.reportViolation(ruleEmpty, c, "it holds: report ok only for something that was examined")
		}
	}
	return nil
}

// evaluateCase evaluates the source on c, and checks the rules that apply to every run.
func (r *conformanceRun) evaluateCase(c testCase, memo proof.Memo) (*proof.Result, error) {
	result, err := proof.Plan{Build: r.buildTree}.Evaluate(r.ctx, proof.Options{Root: r.root, Memo: memo, Environ: r.buildEnviron(c.Input)})
	if err != nil {
		return nil, fmt.Errorf("%w (%s)", err, c.name)
	}
	e := result.Root.Evidence[0]
	if strings.HasPrefix(e.Error, "panic: ") {
		r.reportViolation(ruleNoPanic, c, "it ended in %s", e.Error)
	}
	// The root is searched for in its JSON encoding, since a path may contain escaped characters.
	options := json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	root, _ := json.Marshal(r.root, options)
	for _, o := range e.Observations {
		if o.Outcome == proof.Failed && o.Subject == "" && o.Detail == "" {
			r.reportViolation(ruleExplain, c, "it reported one with neither")
		}
		if text, _ := json.Marshal(o, options); strings.Contains(string(text), strings.Trim(string(root), `"`)) {
			r.reportViolation(rulePortable, c, "it reported %s: use Pass.Name", text)
		}
	}
	name, err := c.findChangedFile(r.root)
	if name != "" {
		r.reportViolation(ruleReadOnly, c, "it wrote %s: use Pass.TempDir", name)
	}
	return result, err
}
