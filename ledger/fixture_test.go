package ledger_test

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/ledger"
	"github.com/warrantproof/warrant/proof"
)

// testProver proves a tiny project with the real evaluator. Its files hold words:
// each *.tests file is a claim, in which "a" passes, "!a" fails and "?a" skips;
// "require" and "exempt" list claims; and "broken" invalidates the configuration.
type testProver struct {
	root     string
	memo     proof.Memo
	secrets  []string
	untraced bool
	attested bool
	// afterProof, if set, is called once the result is known.
	afterProof func()
}

func (p *testProver) readWords(name string) []string {
	data, _ := os.ReadFile(filepath.Join(p.root, name))
	return strings.Fields(string(data))
}

func (p *testProver) Settings(context.Context) (ledger.Settings, error) {
	if len(p.readWords("broken")) > 0 {
		return ledger.Settings{}, errors.New("the configuration is broken")
	}
	return ledger.Settings{Require: p.readWords("require"), Env: command.Environ(os.Environ()), Secrets: p.secrets}, nil
}

func (p *testProver) Manifest(ctx context.Context) ([]proof.File, error) {
	return proof.Manifest(ctx, proof.Options{Root: p.root})
}

func newSigner() crypto.Signer { return ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)) }

func (p *testProver) Keys(context.Context) ([]crypto.PublicKey, error) {
	return []crypto.PublicKey{newSigner().Public()}, nil
}

func newClaim(id string) proof.Claim {
	return proof.Claim{
		ID: id, What: id + " passes", Why: "it is tested", Prevents: "regressions",
		Justification: proof.Justification{Gap: proof.Decidability, Explanation: "only a run shows it"},
	}
}

func (p *testProver) newSuite(file string) proof.Conclusion {
	rule := proof.Rule{ID: file, Kind: proof.UnitTest, Attested: p.attested}
	return newClaim(strings.TrimSuffix(file, ".tests")).By(rule.Func(func(_ context.Context, pass *proof.Pass) error {
		if p.untraced {
			pass.Untraced("the test says so")
		}
		data, err := pass.ReadFile(file)
		for word := range strings.FieldsSeq(string(data)) {
			switch name := strings.TrimLeft(word, "!?"); word[0] {
			case '!':
				pass.Failf(name, "got 1, want 2")
			case '?':
				pass.Report(proof.Observation{Subject: name})
			default:
				pass.OK(name)
			}
		}
		return err
	}))
}

func (p *testProver) Prove(ctx context.Context, fresh bool) (*proof.Result, []byte, error) {
	files, _ := filepath.Glob(filepath.Join(p.root, "*.tests"))
	if len(files) == 0 {
		return nil, nil, errors.New("there is nothing to prove")
	}
	var parts []proof.Conclusion
	for _, file := range files {
		parts = append(parts, p.newSuite(filepath.Base(file)))
	}
	tree := proof.Tree{Root: newClaim("root").From(parts...), Exempt: map[string]string{}}
	for _, id := range p.readWords("exempt") {
		tree.Exempt[id] = "later"
	}
	plan := proof.Plan{Build: func(context.Context, *proof.Pass) (proof.Tree, error) { return tree, nil }}
	result, err := plan.Evaluate(ctx, proof.Options{Root: p.root, Memo: p.memo, Fresh: fresh})
	if err != nil {
		return nil, nil, err
	}
	if p.afterProof != nil {
		p.afterProof()
	}
	cert, err := certificate.New(result, "shop", "")
	if err != nil {
		return nil, nil, err
	}
	signed, err := cert.Sign(newSigner())
	return result, signed, err
}

// A fixture is a project and its ledger. Its methods fail the test on an error.
type fixture struct {
	*ledger.Ledger
	t      testing.TB
	ctx    context.Context
	prover *testProver
	config ledger.Config
}

// newFixture makes a project from pairs of names and contents.
func newFixture(t testing.TB, files ...string) *fixture {
	s := openFixture(t, ledger.Config{Dir: t.TempDir(), Root: t.TempDir()})
	s.writeFiles(files...)
	return s
}

func openFixture(t testing.TB, config ledger.Config) *fixture {
	p := &testProver{root: config.Root}
	config.Prover = p
	l, err := ledger.Open(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() { l.Close() })
	return &fixture{l, t, t.Context(), p, config}
}

// startRun is newFixture with task 1 claimed as run 1.
func startRun(t testing.TB, files ...string) *fixture {
	s := newFixture(t, files...)
	s.claimTask(s.addTask())
	return s
}

func (s *fixture) resolvePath(name string) string { return filepath.Join(s.config.Root, name) }

func (s *fixture) writeFiles(files ...string) {
	for i := 0; i < len(files); i += 2 {
		require.NoError(s.t, os.MkdirAll(filepath.Dir(s.resolvePath(files[i])), 0o700))
		require.NoError(s.t, os.WriteFile(s.resolvePath(files[i]), []byte(files[i+1]), 0o600))
	}
}

func (s *fixture) removeFile(name string) { require.NoError(s.t, os.Remove(s.resolvePath(name))) }

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

func getError[T any](_ T, err error) error { return err }

func newShellCommand(script string) ledger.Command {
	return ledger.Command{Args: []string{"sh", "-c", script}}
}

func (s *fixture) addTask(claims ...string) int {
	return must(s.AddTask(s.ctx, ledger.NewTask{Title: "Fix refunds", Require: claims}))(s.t).Number
}

func (s *fixture) claimTask(task int) ledger.Run { return must(s.Claim(s.ctx, task, ""))(s.t) }

func (s *fixture) validateScript(run int, script string) ledger.Validation {
	return must(s.Validate(s.ctx, run, newShellCommand(script)))(s.t)
}

func (s *fixture) proveRun(run int) ledger.Validation { return must(s.Prove(s.ctx, run, 0))(s.t) }

func (s *fixture) attestRun(run int, status ledger.Status, execution int) ledger.Validation {
	return must(s.Attest(s.ctx, run, ledger.Attestation{Status: status, Summary: "seen in CI", Execution: execution}))(s.t)
}

func (s *fixture) dismissValidation(run, validation int) {
	must(s.Dismiss(s.ctx, run, validation, "not this task's"))(s.t)
}

func (s *fixture) finishRun(run int, status ledger.RunStatus) ledger.Run {
	s.t.Helper()
	return must(s.Finish(s.ctx, run, ledger.Ending{Status: status}))(s.t)
}

func (s *fixture) requireRunSucceeds(run int) ledger.Grounds {
	s.t.Helper()
	return *s.finishRun(run, ledger.RunSucceeded).Grounds
}

func (s *fixture) requireFinishRefused(run int, reason string) {
	s.t.Helper()
	requireRefusal(s.t, getError(s.Finish(s.ctx, run, ledger.Ending{Status: ledger.RunSucceeded})), reason)
}

func (s *fixture) completeTask(task, run int) ledger.Grounds {
	s.t.Helper()
	return must(s.Complete(s.ctx, task, ledger.Citation{Run: run}))(s.t).Done.Grounds
}

func (s *fixture) requireCompleteRefused(task int, c ledger.Citation, reason string) {
	s.t.Helper()
	requireRefusal(s.t, getError(s.Complete(s.ctx, task, c)), reason)
}

func requireRefusal(t testing.TB, err error, reason string) {
	t.Helper()
	var refusal *ledger.Refusal
	require.ErrorAs(t, err, &refusal)
	require.ErrorContains(t, err, reason)
}

func (s *fixture) requireIntact() ledger.Audit {
	s.t.Helper()
	audit := must(s.Verify(s.ctx))(s.t)
	require.Empty(s.t, audit.Problems)
	return audit
}
