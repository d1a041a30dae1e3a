package project_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/report"
)

const (
	reviewKey  = "AIza-test-key-0123456789"
	reviewSpec = `
- {kind: persona, slug: guest, name: A hotel guest}
- {kind: feature, slug: booking, name: Booking a room}
- {kind: flow, slug: reserve, feature: booking, persona: guest, steps: [{number: 1, text: Pick a room.}]}
- {kind: flow, slug: cancel, feature: booking, steps: [{number: 1, text: Press the red button.}]}
- {kind: demo, slug: tour, flow: cancel, screenshots: [shot.png], expect: The refund is shown.}
- kind: claim
  slug: polite
  what: The guide is polite.
  why: Guests read it.
  prevents: Offence.
  justification: {gap: decidability, explanation: Tone has no formal definition.}
  review: {question: "Would a guest feel welcome?", files: [guide.md]}
`
)

// A reviewRepo is a project whose model, on the loopback interface, objects to the word "nonsense".
type reviewRepo struct {
	*testing.T
	root, home, url, key string
	requests             chan string
}

func newReviewRepo(t *testing.T) *reviewRepo {
	t.Parallel()
	r := &reviewRepo{T: t, root: t.TempDir(), home: t.TempDir(), key: reviewKey, requests: make(chan string, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.requests <- string(body)
		answer := `{"verdict": "holds", "rationale": "All is well."}`
		if strings.Contains(string(body), "nonsense") {
			answer = `{"verdict": "fails", "rationale": "It leads nowhere."}`
		}
		fmt.Fprintf(w, `{"candidates": [{"content": {"parts": [{"text": %q}]}, "finishReason": "STOP"}], "usageMetadata": {"promptTokenCount": 70, "candidatesTokenCount": 9}}`, answer)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	shot, err := os.ReadFile("../examples/booking/screenshots/cancelled.png")
	require.NoError(t, err)
	r.write("shot.png", string(shot))
	r.write("guide.md", "Do come in.")
	r.write("spec/all.yaml", reviewSpec)
	r.configure(`provider: "gemini", model: "judge"`, "")
	return r
}

func (r *reviewRepo) write(name, text string) {
	require.NoError(r, os.MkdirAll(filepath.Dir(filepath.Join(r.root, name)), 0o777))
	require.NoError(r, os.WriteFile(filepath.Join(r.root, name), []byte(text), 0o666))
}

func (r *reviewRepo) configure(agent, more string) {
	r.write("warrant.cue", fmt.Sprintf("reviewAgent: {baseURL: %q, %s}\n%s", r.url, agent, more))
}

// validate also returns the requests that were made.
func (r *reviewRepo) validate() (v *project.Validation, asked []string) {
	p, err := project.Open(r.root, project.Options{Home: r.home, Environ: []string{"PATH=" + os.Getenv("PATH"), "GEMINI_API_KEY=" + r.key}})
	require.NoError(r, err)
	v, err = p.Validate(r.Context(), project.Request{})
	require.NoError(r, err)
	for len(r.requests) > 0 {
		asked = append(asked, <-r.requests)
	}
	return v, asked
}

// collectOpinions returns the status of each claim that rests on a model.
func collectOpinions(result *proof.Result) map[string]string {
	all := map[string]string{}
	for n := range result.Root.All() {
		if len(n.Evidence) > 0 && n.Tags == proof.Qualitative {
			all[n.ID] = n.Status.String()
		}
	}
	return all
}

func TestReviewAsksOnlyAboutWhatChanged(t *testing.T) {
	r := newReviewRepo(t)
	v, asked := r.validate()
	expected := map[string]string{"reserve.flow_is_coherent": "holds", "cancel.flow_is_coherent": "holds", "tour.looks_right": "holds", "polite.holds": "holds"}
	assert.Equal(t, expected, collectOpinions(v.Result))
	assert.Equal(t, proof.Holds, v.Result.Root.Status)
	assert.Len(t, asked, 4)
	shot, _ := os.ReadFile(filepath.Join(r.root, "shot.png"))
	for _, sent := range []string{"A hotel guest", "Booking a room", "The refund is shown.", base64.StdEncoding.EncodeToString(shot), "Do come in."} {
		assert.True(t, strings.Contains(strings.Join(asked, ""), sent), "%.30s", sent)
	}

	// The edit moves the other flow down a line.
	r.write("spec/all.yaml", strings.Replace(reviewSpec, "text: Pick a room.", "\n    text: Talk nonsense.", 1))
	expected["reserve.flow_is_coherent"] = "fails"
	for _, calls := range []int{1, 0} {
		v, asked = r.validate()
		assert.Equal(t, expected, collectOpinions(v.Result))
		assert.Len(t, asked, calls)
	}
	todo := v.Result.Obligations()[0]
	assert.Equal(t, "spec/all.yaml:4", fmt.Sprint(todo.File, ":", todo.Line))

	r.configure(`provider: "gemini", model: "other"`, "")
	v, asked = r.validate()
	assert.Len(t, asked, 4)
	for _, miss := range v.Result.Stats.Misses {
		assert.Contains(t, miss.ID, "review", "nothing else depends on the model")
	}
}

func TestReviewIsShownAsAnOpinion(t *testing.T) {
	r := newReviewRepo(t)
	r.write("guide.md", "What nonsense you ask of us.")
	v, _ := r.validate()
	for _, format := range report.Formats() {
		var out strings.Builder
		require.NoError(t, report.Write(&out, v.Result, report.Options{Format: format, All: true, CacheStats: true}))
		for _, expected := range []string{"opinion", "judge", "it leads nowhere.", "all is well."} {
			assert.True(t, strings.Contains(strings.ToLower(out.String()), expected), "%s lacks %q", format, expected)
		}
		if format == report.Text {
			assert.Contains(t, out.String(), "70 tokens in, 9 out")
		}
	}

	data, err := v.Certificate()
	require.NoError(t, err)
	c, err := certificate.Inspect(data)
	require.NoError(t, err)
	var kept strings.Builder
	require.NoError(t, report.Write(&kept, c.Result(), report.Options{Format: report.JSON}))
	assert.Contains(t, kept.String(), "It leads nowhere.")
	assert.Contains(t, kept.String(), `"model": "judge"`)
	for _, secret := range []string{reviewKey, r.url, "feel welcome", "you ask of us", "red button", "refund is shown"} {
		assert.NotContains(t, kept.String(), secret)
	}
}

func TestReviewWithoutAKey(t *testing.T) {
	r := newReviewRepo(t)
	r.key = ""
	v, asked := r.validate()
	assert.Empty(t, asked)
	assert.Equal(t, map[string]string{"reserve.flow_is_coherent": "open", "cancel.flow_is_coherent": "open", "polite.holds": "open"}, collectOpinions(v.Result))
	data, err := v.Certificate()
	require.NoError(t, err)
	c, err := certificate.Inspect(data)
	require.NoError(t, err)
	assert.Equal(t, []proof.Omission{{ID: "tour.looks_right", Reason: "GEMINI_API_KEY is not set, so it is only checked that the demo's files exist"}}, c.Result().Exempt)

	r.configure(`provider: "gemini"`, `exempt: "tour.looks_right": "The pictures are old."`)
	v, _ = r.validate()
	assert.Equal(t, []proof.Omission{{ID: "tour.looks_right", Reason: "The pictures are old."}}, v.Result.Exempt)
	assert.Empty(t, v.Result.Warnings)
}

func TestReviewNeedsAnAgent(t *testing.T) {
	r := newReviewRepo(t)
	r.write("warrant.cue", "")
	v, asked := r.validate()
	assert.Empty(t, asked)
	assert.Equal(t, map[string]string{"polite.holds": "open"}, collectOpinions(v.Result), "a claim that asks for a review does not hold without one")
	assert.Empty(t, v.Result.Exempt)
}

func TestReviewOfADemoWithoutExpectOrScreenshots(t *testing.T) {
	r := newReviewRepo(t)
	r.validate()
	r.write("clip.webm", "\x1a\x45\xdf\xa3 frames")
	r.write("spec/clip.yaml", "{kind: demo, slug: clip, flow: cancel, screenshots: [], recordings: [clip.webm]}")
	v, asked := r.validate()
	assert.Equal(t, "holds", collectOpinions(v.Result)["clip.looks_right"])
	require.Len(t, asked, 1)
	assert.Contains(t, asked[0], "Press the red button.")
	assert.Contains(t, asked[0], "video/webm")

	r.configure(`provider: "openai"`, "")
	v, _ = r.validate()
	require.Len(t, v.Result.Exempt, 1)
	assert.Contains(t, v.Result.Exempt[0].Reason, "the openai provider takes no videos")
}
