package proof_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
)

func newClaim(id string) proof.Claim {
	return proof.Claim{ID: id, What: "w", Why: "y", Prevents: "p", Justification: proof.Justification{Gap: proof.Decidability, Explanation: "It takes a run."}}
}

func newLeaf(id string, kind proof.Kind, run func(*proof.Pass) error) proof.Primitive {
	return proof.Rule{ID: id, Kind: kind}.Func(func(_ context.Context, p *proof.Pass) error { return run(p) })
}

func newAtomicClaim(id string, kind proof.Kind, run func(*proof.Pass) error) proof.Conclusion {
	return newClaim(id).By(newLeaf(id, kind, run))
}

func newStep[T any](id string, run func(*proof.Pass) (T, error)) proof.Step[T] {
	return proof.Step[T]{ID: id, Run: func(_ context.Context, p *proof.Pass) (T, error) { return run(p) }}
}

func reportOK(p *proof.Pass) error      { p.MarkPure(); p.OK("x"); return nil }
func reportFailure(p *proof.Pass) error { p.MarkPure(); p.Failf("x", "no"); return nil }

// A repo is a directory with a memo, which counts what runs.
type repo struct {
	t    *testing.T
	opts proof.Options
	mu   sync.Mutex
	runs map[string]int
}

func newRepo(t *testing.T, files ...string) *repo {
	r := &repo{t: t, runs: map[string]int{}}
	r.opts = proof.Options{Root: filepath.Join(t.TempDir(), "repo"), Memo: &memo.Local{Dir: t.TempDir()}, Environ: []string{}}
	require.NoError(t, os.Mkdir(r.opts.Root, 0o777))
	for i := 0; i < len(files); i += 2 {
		r.write(files[i], files[i+1])
	}
	return r
}

func (r *repo) path(name string) string { return filepath.Join(r.opts.Root, name) }

func (r *repo) write(name, text string) {
	require.NoError(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o777))
	require.NoError(r.t, os.WriteFile(r.path(name), []byte(text), 0o666))
}

// countRun counts a run, and returns how many there have been.
func (r *repo) countRun(id string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.runs[id]++
	return r.runs[id]
}

// newFileClaim returns the claim that a file says "good".
func (r *repo) newFileClaim(id, file string) proof.Conclusion {
	return newAtomicClaim(id, proof.Tooling, func(p *proof.Pass) error {
		r.countRun(id)
		data, err := p.ReadFile(file)
		return reportText(p, string(data), err)
	})
}

func reportText(p *proof.Pass, text string, err error) error {
	if err == nil && strings.HasPrefix(text, "good") {
		p.OK("text")
	} else if err == nil {
		p.Failf("text", "it says %s", text)
	}
	return err
}

// evaluate evaluates parts under a root, as a plan that can be replayed whole.
func (r *repo) evaluate(parts ...proof.Conclusion) *proof.Result {
	r.t.Helper()
	clause := "plan"
	for _, part := range parts {
		clause += " " + part.Claim().ID
	}
	result, err := proof.Plan{Clause: clause, Build: func(context.Context, *proof.Pass) (proof.Tree, error) {
		r.countRun("plan")
		return proof.Tree{Root: newClaim("root").From(parts...)}, nil
	}}.Evaluate(r.t.Context(), r.opts)
	require.NoError(r.t, err)
	return result
}

func collectReasons(r *proof.Result) map[string]string {
	all := map[string]string{}
	for _, m := range r.Stats.Misses {
		all[m.ID] = m.Reason
	}
	return all
}

func getFirstEvidence(r *proof.Result) *proof.Evidence { return r.Root.Parts[0].Evidence[0] }
