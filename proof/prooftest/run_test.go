package prooftest_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/proof/prooftest"
)

func newClaim(id string) proof.Claim {
	return proof.Claim{
		ID: id, What: "It is so.", Why: "It matters.", Prevents: "Trouble.",
		Justification: proof.Justification{Gap: proof.Decidability, Explanation: "It depends on running the code."},
	}
}

func newReportingClaim(id string, kind proof.Kind, err error, observations ...proof.Observation) proof.Conclusion {
	return newClaim(id).By(proof.Rule{ID: id, Kind: kind}.Func(func(_ context.Context, p *proof.Pass) error {
		for _, o := range observations {
			p.Report(o)
		}
		return err
	}))
}

// TestSubject is the harness that the other tests run in a subprocess.
func TestSubject(t *testing.T) {
	good := newReportingClaim("good", proof.LLM, nil, proof.Observation{Outcome: proof.OK, Subject: "guide", Detail: "It is clear.", Facts: files{"model": "judge"}})
	root := newClaim("root").From(good)
	switch os.Getenv("PROOFTEST_TREE") {
	case "mixed":
		root = newClaim("root").From(good,
			newReportingClaim("bad", proof.Tooling, nil, proof.Observation{Outcome: proof.Failed, Subject: "F", File: "a.go", Line: 3, Detail: "is \x16long", Remedy: "split it"}),
			newReportingClaim("crashed", proof.Tooling, errors.New("no disk")),
			newClaim("bare").From())
	case "invalid":
		root = newClaim("root").From(good, good)
	case "itself", "itself, with an earlier environment":
		root = newClaim("root").By(proof.Rule{ID: "tests", Kind: proof.UnitTest}.Func(func(ctx context.Context, p *proof.Pass) error {
			// If the recursion guard fails, the inner tree is the default one, which terminates.
			res, err := command.Run(ctx, command.Cmd{Args: []string{os.Args[0], "-test.v", "-test.run=^TestSubject$"}, Env: command.Env(p)})
			if strings.Contains(res.Stdout.String(), "--- SKIP: TestSubject") {
				p.OK("the inner harness")
			}
			return err
		}))
	}
	if strings.HasSuffix(os.Getenv("PROOFTEST_TREE"), "earlier environment") {
		opts := proof.Options{Root: t.TempDir(), Environ: os.Environ(), Memo: &memo.Local{Dir: t.TempDir()}}
		for range 2 {
			result := prooftest.RunFunc(t, func(ctx context.Context) (*proof.Result, error) { return proof.Evaluate(ctx, root, opts) })
			assert.NotEmpty(t, result.Stats.Misses, "a run that skipped the harness must not stand for one that would not")
		}
		return
	}
	for range 2 {
		result := prooftest.Run(t, root, proof.Options{Root: t.TempDir(), Environ: os.Environ()})
		assert.Equal(t, "root", result.Root.ID)
	}
}

func runSubject(t *testing.T, tree, pattern string) (output string, passed bool) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run="+pattern)
	cmd.Env = append(os.Environ(), "PROOFTEST_TREE="+tree, "WARRANT_HARNESS=")
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func TestEachClaimIsASubtest(t *testing.T) {
	out, passed := runSubject(t, "mixed", "^TestSubject$")
	assert.False(t, passed)
	for _, expected := range []string{
		"--- FAIL: TestSubject/root ",
		"--- PASS: TestSubject/root/good ", "an opinion of judge: It is clear.",
		"--- FAIL: TestSubject/root/bad ", "fails [S]: a.go:3: F: is \uFFFDlong", "remedy: split it",
		"--- FAIL: TestSubject/root/crashed ", "is open [S]: no disk",
		"--- FAIL: TestSubject/root/bare ", "nothing supports this claim",
	} {
		assert.Contains(t, out, expected)
	}
}

func TestFilterDoesNotHideAFailure(t *testing.T) {
	out, passed := runSubject(t, "mixed", "^TestSubject$/root/good")
	assert.False(t, passed)
	assert.Contains(t, out, "root fails, in a part that was filtered out")
}

func TestInvalidTreeIsFatal(t *testing.T) {
	out, passed := runSubject(t, "invalid", "^TestSubject$")
	assert.False(t, passed)
	assert.Contains(t, out, "two claims have the id good")
}

func TestRecursiveHarnessTerminates(t *testing.T) {
	out, passed := runSubject(t, "itself", "^TestSubject$")
	assert.True(t, passed, out)
	assert.Contains(t, out, "--- PASS: TestSubject/root#01 ", "a second call in one test is not an inner one")
}

func TestRecursiveHarnessWithEarlierEnvironTerminates(t *testing.T) {
	out, passed := runSubject(t, "itself, with an earlier environment", "^TestSubject$")
	assert.True(t, passed, out)
}

func TestGoTestNeverCachesAHarness(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	dir := t.TempDir()
	for name, content := range (files{
		"go.mod": "module m\ngo 1.27.0\nrequire github.com/warrantproof/warrant v0.0.0\nreplace github.com/warrantproof/warrant => " + checkout + "\n",
		"m_test.go": `package m
import ("context"; "testing"; "github.com/warrantproof/warrant/proof"; "github.com/warrantproof/warrant/proof/prooftest")
func TestPlain(t *testing.T) {}
func TestHarness(t *testing.T) {
	root := &proof.Node{Status: proof.Holds, Evidence: []*proof.Evidence{{Status: proof.Holds}}}
	prooftest.RunFunc(t, func(context.Context) (*proof.Result, error) { return &proof.Result{Root: root}, nil })
}`,
	}) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	runTwice := func(test string) (out []byte) {
		for range 2 {
			cmd := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-run", test, ".")
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOFLAGS=", "GOWORK=off", "GOPROXY=off", "WARRANT_HARNESS=")
			out, err = cmd.CombinedOutput()
			require.NoError(t, err, string(out))
		}
		return out
	}
	require.Contains(t, string(runTwice("TestPlain")), "(cached)")
	assert.NotContains(t, string(runTwice("TestHarness")), "(cached)")
}
