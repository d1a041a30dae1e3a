package ui_test

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/ledger"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/ui"
)

// With the arguments "print TEXT STATUS", the test binary is a command for the ledger to run.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "print" {
		fmt.Println(os.Args[2])
		status, _ := strconv.Atoi(os.Args[3])
		os.Exit(status)
	}
	m.Run()
}

func newPrintCommand(t testing.TB, text, status string) ledger.Command {
	return ledger.Command{Args: []string{must(os.Executable())(t), "print", text, status}}
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		return v
	}
}

// A stubProver always returns the same result.
type stubProver struct{ result *proof.Result }

var signingKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func (stubProver) Settings(context.Context) (ledger.Settings, error) { return ledger.Settings{}, nil }
func (stubProver) Manifest(context.Context) ([]proof.File, error)    { return nil, nil }
func (stubProver) Keys(context.Context) ([]crypto.PublicKey, error) {
	return []crypto.PublicKey{signingKey.Public()}, nil
}

func (f stubProver) Prove(context.Context, bool) (*proof.Result, []byte, error) {
	c, err := certificate.New(f.result, "inn", "")
	if err != nil {
		return nil, nil, err
	}
	signed, err := c.Sign(signingKey)
	return f.result, signed, err
}

func (f stubProver) evaluate(context.Context, func(proof.Progress)) (*proof.Result, error) {
	return f.result, nil
}

type fixture struct {
	*ledger.Ledger
	*ui.Handler
	dir string
}

func newFixture(t testing.TB, result *proof.Result) fixture {
	dir := t.TempDir()
	l := must(ledger.Open(t.Context(), ledger.Config{Dir: dir, Root: t.TempDir(), Prover: stubProver{result}}))(t)
	h := ui.New(ui.Config{Project: "example.com/inn", Prove: stubProver{result}.evaluate, Ledger: l})
	t.Cleanup(func() {
		h.Close()
		require.NoError(t, l.Close())
	})
	return fixture{l, h, dir}
}

// recordRuns records a failed run, and then one that succeeds by override, with extra in each text.
func (s fixture) recordRuns(t testing.TB, extra string) {
	ctx := t.Context()
	must(s.AddTask(ctx, ledger.NewTask{Title: "Halve late refunds" + extra, Text: "A guest who cancels late gets half." + extra, Require: []string{"project.is_validated"}}))(t)
	must(s.Claim(ctx, 1, "first agent"+extra))(t)
	must(s.Validate(ctx, 1, newPrintCommand(t, "got 120, want 60"+extra, "1")))(t)
	must(s.Finish(ctx, 1, ledger.Ending{Status: ledger.RunFailed, Note: "the rate is in two places" + extra}))(t)

	must(s.Claim(ctx, 1, "second agent"))(t)
	must(s.Exec(ctx, 2, newPrintCommand(t, "generated 3 files"+extra, "0")))(t)
	must(s.Prove(ctx, 2, 0))(t)
	must(s.Dismiss(ctx, 2, 1, "it fails on the base too"+extra))(t)
	must(s.Attest(ctx, 2, ledger.Attestation{Status: ledger.Passed, Summary: "checked on staging" + extra}))(t)
	file := filepath.Join(t.TempDir(), "coverage.html")
	require.NoError(t, os.WriteFile(file, []byte("<script>1</script>"), 0o600))
	must(s.AddArtifact(ctx, 2, file))(t)
	must(s.Finish(ctx, 2, ledger.Ending{Status: ledger.RunSucceeded, Override: "the release cannot wait" + extra}))(t)
	must(s.Complete(ctx, 1, ledger.Citation{Run: 2, Override: "agreed with the owner" + extra}))(t)
}

// listPagePaths lists one page of each kind, after recordRuns.
func (s fixture) listPagePaths(t testing.TB) []string {
	return []string{
		"/proof", "/tasks", "/tasks/1", "/runs", "/runs/1", "/runs/2", "/runs/1/validations/1", "/runs/2/validations/1",
		"/runs/2/validations/2", "/runs/2/executions/1", "/certificates/" + must(s.Validation(t.Context(), 2, 1))(t).Certificate,
	}
}

func sendRequest(h http.Handler, method, url string, header ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, url, nil), httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	h.ServeHTTP(w, r)
	return w
}

func sendGet(h http.Handler, path string, header ...string) *httptest.ResponseRecorder {
	return sendRequest(h, http.MethodGet, "http://127.0.0.1:7700"+path, header...)
}

func fetchPage(t testing.TB, h http.Handler, path string) string {
	t.Helper()
	w := sendGet(h, path)
	require.Equal(t, http.StatusOK, w.Code, "%s: %s", path, w.Body.String()[max(0, w.Body.Len()-6000):])
	return w.Body.String()
}
