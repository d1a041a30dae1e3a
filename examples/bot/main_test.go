package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type user struct {
	Login string `json:"login"`
}

type comment struct {
	ID   int    `json:"id"`
	User user   `json:"user"`
	Body string `json:"body"`
}

// A pullRequest serves GitHub's API for comments, one to a page.
type pullRequest struct {
	sync.Mutex
	comments []comment
	writes   int
	// writeStatus, if not 0, is the response to every write.
	writeStatus int
}

func (pr *pullRequest) serve(t *testing.T) string {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /repos/acme/shop/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
		if page < len(pr.comments) {
			w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, r.Host, r.URL.Path, page+1))
		}
		assert.NoError(t, json.NewEncoder(w).Encode(pr.comments[page-1:page]))
	})
	save := func(w http.ResponseWriter, r *http.Request, c *comment) {
		pr.writes++
		assert.NoError(t, json.NewDecoder(r.Body).Decode(c))
		assert.NoError(t, json.NewEncoder(w).Encode(c))
	}
	mux.HandleFunc("POST /repos/acme/shop/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		pr.comments = append(pr.comments, comment{ID: len(pr.comments), User: user{"bot"}})
		w.WriteHeader(http.StatusCreated)
		save(w, r, &pr.comments[len(pr.comments)-1])
	})
	mux.HandleFunc("PATCH /repos/acme/shop/issues/comments/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		save(w, r, &pr.comments[id])
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pr.Lock()
		defer pr.Unlock()
		assert.Equal(t, "Bearer test-token", r.Header.Get("Authorization"))
		if pr.writeStatus != 0 && r.Method != http.MethodGet {
			http.Error(w, `{"message": "Resource not accessible by integration"}`, pr.writeStatus)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func checkout(t *testing.T, tests string) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module shop\ngo 1.27\n"), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "shop_test.go"), []byte(`package shop
import ("os"; "testing")
func TestNoToken(t *testing.T) { if os.Getenv("GITHUB_TOKEN") != "" { t.Fail() } }
`+tests), 0o644))
	return dir
}

func TestOneCommentFollowsThePullRequest(t *testing.T) {
	const refund = "func TestRefund(t *testing.T) { t.Log() }\n"
	others := []comment{{0, user{"author"}, marker + "Looks fine."}, {1, user{"bot"}, "Another job's comment."}}
	pr := &pullRequest{comments: append([]comment{}, others...)}
	t.Setenv("GITHUB_API_URL", pr.serve(t))
	t.Setenv("GITHUB_REPOSITORY", "acme/shop")
	t.Setenv("GITHUB_TOKEN", "test-token")
	b := bot{base: checkout(t, refund), pr: 7, login: "bot"}
	push := func(head string) (passed bool, body string, err error) {
		t.Setenv("WARRANT_HOME", t.TempDir()) // Each job has a new machine.
		b.head = head
		passed, err = b.run(t.Context())
		pr.Lock()
		defer pr.Unlock()
		require.Len(t, pr.comments, 3, err)
		require.Equal(t, others, pr.comments[:2])
		return passed, pr.comments[2].Body, err
	}

	passed, body, err := push(checkout(t, `func TestRefund(t *testing.T) { t.Fatal("no refund") }`))
	require.NoError(t, err)
	assert.False(t, passed)
	assert.Contains(t, body, "no refund")

	passed, body, err = push(checkout(t, ""))
	require.NoError(t, err)
	assert.False(t, passed, "deleting the test does not get past the gate")
	assert.Regexp(t, `(?s)refuses.*weakened.*TestRefund`, body)

	fixed := checkout(t, refund+"func TestMore(t *testing.T) { t.Log() }\n")
	for range 2 {
		passed, body, err = push(fixed)
		require.NoError(t, err)
		assert.True(t, passed, body)
		assert.Equal(t, 3, pr.writes, "an unchanged comment is left alone")
	}

	passed, body, err = push(t.TempDir())
	assert.Error(t, err)
	assert.False(t, passed)
	assert.Contains(t, body, "could not check")
}

func TestForkGetsVerdictInJobSummary(t *testing.T) {
	const refund = "func TestRefund(t *testing.T) { t.Log() }\n"
	t.Setenv("GITHUB_REPOSITORY", "acme/shop")
	base, honest, weakened := checkout(t, refund), checkout(t, refund+"// Reviewed.\n"), checkout(t, "")
	for name, c := range map[string]struct {
		token, head, expected string
		writeStatus           int
	}{
		"read-only token": {"test-token", honest, "The gate passes", http.StatusForbidden},
		"refused change":  {"test-token", weakened, "The gate refuses", http.StatusForbidden},
		"no token":        {"", honest, "The gate passes", 0},
		"server error":    {"test-token", honest, "", http.StatusInternalServerError},
	} {
		t.Run(name, func(t *testing.T) {
			pr := &pullRequest{comments: []comment{{0, user{"author"}, "Please review."}}, writeStatus: c.writeStatus}
			summaryPath := filepath.Join(t.TempDir(), "summary.md")
			t.Setenv("GITHUB_API_URL", pr.serve(t))
			t.Setenv("GITHUB_TOKEN", c.token)
			t.Setenv("WARRANT_HOME", t.TempDir())
			t.Setenv("GITHUB_STEP_SUMMARY", summaryPath)
			passed, err := bot{base: base, head: c.head, pr: 7, login: "bot"}.run(t.Context())
			if c.expected == "" {
				require.ErrorContains(t, err, "500")
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.head == honest, passed)
			summary, err := os.ReadFile(summaryPath)
			require.NoError(t, err)
			assert.Contains(t, string(summary), c.expected)
		})
	}
}
