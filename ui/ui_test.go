package ui_test

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/testutil"
	"github.com/warrantproof/warrant/ledger"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/ui"
)

const injectedMarkup = "</title></pre></code>\"'><img src=x onerror=alert(1)><script>alert(2)</script>\x1b[2J\u202e"

func TestPages(t *testing.T) {
	s := newFixture(t, testutil.NewMixedResult(t))
	assert.Contains(t, fetchPage(t, s, "/runs"), "No runs here")
	s.recordRuns(t, "")
	head := must(s.Verify(t.Context()))(t).Head
	for path, expectedTexts := range map[string][]string{
		"/proof":                      {"opinion of small-1", "Each step follows", "check first, then assign", "the spec is a draft", "it has no tests", "attested"},
		"/proof?claim=receipt.is_met": {"add a test that names it", "exempt: {", "No analysis decides", ">requirements.are_met</a>"},
		"/tasks":                      {"Halve late refunds", "an override"},
		"/tasks?show=open":            {"No tasks here"},
		"/tasks/1":                    {"gets half", "agreed with the owner", "first agent"},
		"/runs/1":                     {"exit 1", "got 120, want 60", "TestRefund"},
		"/runs/2":                     {"the release cannot wait", "agreed with the owner", "it fails on the base too", "attested", "coverage.html", "the rate is in two places"},
		"/runs/2/executions/1":        {`<pre class="output">generated 3 files`},
		s.listPagePaths(t)[len(s.listPagePaths(t))-1]: {"booking.no_mutation_on_reject", "signature is not checked"},
	} {
		body := fetchPage(t, s, path)
		for _, expected := range expectedTexts {
			assert.True(t, strings.Contains(body, expected), "%s lacks %q", path, expected)
		}
	}
	assert.Equal(t, "/proof", sendGet(s, "/").Header().Get("Location"))
	for _, path := range []string{
		"/nothing", "/runs/9", "/runs/x", "/runs/-1", "/tasks/0", "/runs/2/executions/2", "/runs/2/artifacts/2", "/runs/2/artifacts/0",
		"/runs?before=x", "/proof?claim=x", "/proof?page=99999999999999999999", "/certificates/..%2f", "/certificates/" + strings.Repeat("0", 64),
	} {
		assert.Equal(t, http.StatusNotFound, sendGet(s, path).Code, path)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, sendRequest(s, http.MethodPost, "http://localhost/runs").Code)
	assert.Equal(t, head, must(s.Verify(t.Context()))(t).Head, "looking records nothing")
}

func TestStoredTextIsEscaped(t *testing.T) {
	s := newFixture(t, testutil.NewResultWithText(t, injectedMarkup))
	s.recordRuns(t, injectedMarkup)
	for _, path := range append(s.listPagePaths(t), "/proof?claim=a.fails", "/proof?claim=b.is_open") {
		body := fetchPage(t, s, path)
		assert.Equal(t, 1, strings.Count(body, "<script"), path)
		assert.False(t, strings.Contains(body, "<img") || strings.ContainsAny(body, "\x1b\u202e"), path)
		assert.True(t, strings.Contains(body, "&lt;img"), path)
	}
}

func TestArtifactIsADownload(t *testing.T) {
	s := newFixture(t, testutil.NewMixedResult(t))
	s.recordRuns(t, "")
	w := sendGet(s, "/runs/2/artifacts/1")
	assert.Equal(t, "<script>1</script>", w.Body.String())
	assert.Equal(t, "application/octet-stream", w.Header().Get("Content-Type"))
	assert.Equal(t, "attachment; filename=coverage.html", w.Header().Get("Content-Disposition"))

	stored := must(filepath.Glob(filepath.Join(s.dir, "artifacts", "*", "*")))(t)
	require.NoError(t, os.WriteFile(stored[0], []byte("other"), 0o600))
	require.NoError(t, os.RemoveAll(filepath.Join(s.dir, "logs")))
	assert.Contains(t, sendGet(s, "/runs/2/artifacts/1").Body.String(), "has changed since it was stored")
	assert.Contains(t, fetchPage(t, s, "/runs/2/executions/1"), "It cannot be read")
}

func TestForeignHostsAndSitesAreRejected(t *testing.T) {
	var evaluationCount atomic.Int32
	h := ui.New(ui.Config{Hosts: []string{"proof.test"}, Prove: func(context.Context, func(proof.Progress)) (*proof.Result, error) {
		evaluationCount.Add(1)
		return nil, errors.New("warrant.cue: no such setting")
	}})
	defer h.Close()
	for host, expected := range map[string]int{
		"localhost:7700": 302, "LOCALHOST": 302, "127.0.0.1:1": 302, "[::1]:7700": 302, "proof.test:80": 302,
		"other.test:7700": 403, "localhost.other.test": 403, "127.0.0.1.other.test:7700": 403, "0.0.0.0:7700": 403,
	} {
		w := sendRequest(h, http.MethodGet, "http://"+host+"/")
		assert.Equal(t, expected, w.Code, host)
		assert.Regexp(t, `^default-src 'none';.*frame-ancestors 'none'$`, w.Header().Get("Content-Security-Policy"))
		assert.NotContains(t, w.Header().Get("Content-Security-Policy"), "unsafe")
	}
	assert.Equal(t, http.StatusForbidden, sendGet(h, "/proof", "Sec-Fetch-Site", "cross-site").Code)
	assert.Contains(t, sendGet(h, "//other.test/", "Sec-Fetch-Site", "same-site").Body.String(), `href="/other.test/"`)
	assert.Zero(t, evaluationCount.Load())
	assert.Contains(t, sendGet(h, "/proof", "Sec-Fetch-Site", "same-origin").Body.String(), "warrant.cue: no such setting")
	assert.Equal(t, http.StatusNotFound, sendGet(h, "/runs").Code)
}

// walkPages follows the links to the next page, and returns the matches of pattern on each.
func walkPages(t *testing.T, h http.Handler, path, pattern string) (sizes []int, seen map[string]bool) {
	seen = map[string]bool{}
	for {
		body := fetchPage(t, h, path)
		matches := regexp.MustCompile(pattern).FindAllString(body, -1)
		for _, m := range matches {
			seen[m] = true
		}
		sizes = append(sizes, len(matches))
		next := regexp.MustCompile(`rel="next" href="([^"]*)"`).FindStringSubmatch(body)
		if next == nil {
			return sizes, seen
		}
		path = html.UnescapeString(next[1])
	}
}

func TestLongListsArePaged(t *testing.T) {
	result := testutil.NewLargeResult(t, 230, 0)
	s := newFixture(t, testutil.NewLargeResult(t, 1, 0))
	for range 100 {
		must(s.AddTask(t.Context(), ledger.NewTask{Title: "a task"}))(t)
	}
	must(s.Claim(t.Context(), 1, ""))(t)
	for range 21 {
		must(s.StartExecution(t.Context(), 1, ledger.Command{Args: []string{"make"}}))(t)
	}
	sizes, seen := walkPages(t, s, "/tasks", `href="/tasks/\d+"`)
	assert.Equal(t, []int{50, 50}, sizes)
	assert.Len(t, seen, 100)
	sizes, _ = walkPages(t, s, "/runs/1", `/executions/\d+`)
	assert.Equal(t, []int{20, 1}, sizes)

	evaluationCount := 0
	h := ui.New(ui.Config{Prove: func(context.Context, func(proof.Progress)) (*proof.Result, error) {
		evaluationCount++
		return result, nil
	}})
	defer h.Close()
	sizes, seen = walkPages(t, h, "/proof?claim=tests.pass", `id="inn/p\d+`)
	assert.Equal(t, []int{100, 100, 30}, sizes)
	assert.Len(t, seen, 230)
	assert.Equal(t, 1, evaluationCount, "paging evaluates nothing")
	assert.Contains(t, fetchPage(t, h, "/proof"), "205 more…")
	assert.Equal(t, 2, evaluationCount, "opening the page again does")
}

func TestSlowProofShowsProgressAndRunsOnce(t *testing.T) {
	result := testutil.NewMixedResult(t)
	synctest.Test(t, func(t *testing.T) {
		var evaluationCount atomic.Int32
		finish := make(chan struct{})
		h := ui.New(ui.Config{Prove: func(ctx context.Context, progress func(proof.Progress)) (*proof.Result, error) {
			evaluationCount.Add(1)
			progress(proof.Progress{Done: 3, Total: 9, Active: []string{"test inn/rooms"}})
			select {
			case <-finish:
				return result, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}})
		sendGet(h, "/proof")
		w := sendGet(h, "/proof")
		assert.Equal(t, http.StatusAccepted, w.Code)
		assert.Contains(t, w.Body.String(), "3 of 9 rules done")
		finish <- struct{}{}
		synctest.Wait()
		assert.Contains(t, fetchPage(t, h, strings.TrimPrefix(w.Header().Get("Refresh"), "0; url=")), "TestRefund")
		assert.EqualValues(t, 1, evaluationCount.Load())

		assert.Equal(t, http.StatusAccepted, sendGet(h, "/proof").Code)
		h.Close() // the bubble fails the test if the evaluation is left running
	})
}

func TestServeStopsOnCancellation(t *testing.T) {
	l := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- ui.Serve(ctx, l, ui.Config{Prove: stubProver{testutil.NewMixedResult(t)}.evaluate}) }()
	response, err := http.Get("http://" + l.Addr().String())
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, "/proof", response.Request.URL.Path)
	cancel()
	assert.NoError(t, <-ended)
}

func BenchmarkPage(b *testing.B) {
	s := newFixture(b, testutil.NewLargeResult(b, 1000, 100))
	s.recordRuns(b, "")
	for i := range 200 {
		must(s.AddTask(b.Context(), ledger.NewTask{Title: fmt.Sprint("task ", i)}))(b)
	}
	for _, path := range append(s.listPagePaths(b), "/proof?claim=tests.pass") {
		b.Run(strings.ReplaceAll(path[1:min(len(path), 24)], "/", "-"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				fetchPage(b, s, path)
			}
		})
	}
}
