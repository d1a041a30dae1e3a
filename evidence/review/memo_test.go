package review_test

import (
	"context"
	"encoding/json/v2"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/review"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/proof/prooftest"
	"github.com/warrantproof/warrant/schema"
)

func TestFailingVerdictReplays(t *testing.T) {
	f := newFixture(t, "gemini")
	f.setReplyText(failsReply)
	first := f.askQuestion(guideQuestion)
	assert.Equal(t, proof.Fails, first.Status)
	assert.NotEmpty(t, first.Observations[0].Remedy)
	f.setReplyText(holdsReply)
	assert.Equal(t, first, f.askQuestion(guideQuestion))
	assert.Len(t, f.drainCalls(), 1)
}

func TestOnlyPromptOrModelChangesRepeatTheCall(t *testing.T) {
	f := newFixture(t, "openai")
	q := guideQuestion
	clause := f.askQuestion(q).ClauseHash
	f.drainCalls()
	countCalls := func() int {
		require.Equal(t, proof.Holds, f.askQuestion(q).Status)
		return len(f.drainCalls())
	}

	f.environ = []string{"REVIEW_KEY=another-key"}
	assert.Equal(t, clause, f.askQuestion(q).ClauseHash, "another key")
	f.environ = []string{}
	assert.Zero(t, countCalls(), "no key")
	f.environ = []string{"REVIEW_KEY=" + apiKey}
	f.config.MaxCalls = 100
	assert.Equal(t, clause, f.askQuestion(q).ClauseHash, "a default, spelled out")
	f.config.MaxCalls = 7
	assert.NotEqual(t, clause, f.askQuestion(q).ClauseHash)
	assert.Zero(t, countCalls(), "a limit")
	q.File, q.Line = "spec/guide.yaml", 12
	assert.Zero(t, countCalls(), "a moved line")
	assert.Equal(t, 12, f.askQuestion(q).Observations[0].Line)
	f.writeFile("guide.md", "\ufeffOpen the booking, then confirm that you want to cancel it.\r\n")
	assert.Zero(t, countCalls(), "saved on Windows")

	f.writeFile("guide.md", "Ring us.")
	assert.Equal(t, 1, countCalls(), "the file")
	q.Text = "Is it short?"
	assert.Equal(t, 1, countCalls(), "the question")
	f.config.Model = "other"
	assert.Equal(t, 1, countCalls(), "the model")
	f.config.Model = "judge"
	assert.Zero(t, countCalls(), "the first model again")
	f.config.BaseURL = f.url + "/other/v1"
	assert.Equal(t, 1, countCalls(), "the endpoint")

	f.config.MaxUploadBytes = 5
	f.assertOpen(q, "maxUploadBytes")
}

func TestMissingKeyIsOpen(t *testing.T) {
	forEachProvider(t, func(t *testing.T, f *fixture) {
		for _, f.environ = range [][]string{{}, {"REVIEW_KEY="}, {"REVIEW_KEY= \n"}} {
			f.assertOpen(guideQuestion, "REVIEW_KEY is not set")
		}
		assert.Empty(t, f.drainCalls())
		f.environ = []string{"REVIEW_KEY=" + apiKey + "\r\n"}
		assert.Equal(t, proof.Holds, f.askQuestion(guideQuestion).Status)
		assert.Equal(t, apiKey, f.drainCalls()[0].key)
	})
}

func TestLocalEndpointGetsNoKey(t *testing.T) {
	f := newFixture(t, "openai")
	f.config.APIKeyEnv, f.environ = "", []string{"OPENAI_API_KEY=" + apiKey}
	assert.Equal(t, proof.Holds, f.askQuestion(guideQuestion).Status)
	assert.Empty(t, f.drainCalls()[0].key)
}

func TestGeminiTakesNoSettingFromTheSDKsVariables(t *testing.T) {
	f, otherEndpoint := newFixture(t, "gemini"), startEndpoint(t, "gemini")
	t.Setenv("GOOGLE_GEMINI_BASE_URL", otherEndpoint.url)
	t.Setenv("GOOGLE_API_KEY", "another-key")
	t.Setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
	f.config.APIKeyEnv, f.environ = "", []string{"GEMINI_API_KEY=" + apiKey}
	assert.Equal(t, proof.Holds, f.askQuestion(guideQuestion).Status)
	assert.Equal(t, apiKey, f.drainCalls()[0].key)
	assert.Empty(t, otherEndpoint.drainCalls())
}

func TestKeyAndPromptAreNeverStored(t *testing.T) {
	forEachProvider(t, func(t *testing.T, f *fixture) {
		for _, respond := range []func(http.ResponseWriter, recordedCall){
			func(w http.ResponseWriter, c recordedCall) {
				writeResponse(w, 401, `{"error": {"message": "Incorrect API key provided: `+c.key+`"}}`)
			},
			func(w http.ResponseWriter, c recordedCall) { writeResponse(w, 400, strings.Repeat("x", 320)+" "+c.key) },
			func(w http.ResponseWriter, c recordedCall) {
				writeResponse(w, 422, `{"detail": [{"input": `+quoteJSON(c.text)+`}]}`)
			},
			func(w http.ResponseWriter, c recordedCall) { writeResponse(w, 200, c.key+c.text) },
			func(w http.ResponseWriter, c recordedCall) { writeResponse(w, 200, f.formatReply(c.system+c.text)) },
			func(w http.ResponseWriter, c recordedCall) {
				writeResponse(w, 200, strings.Replace(f.formatReply(`{"verdict": "fails", "rationale": "It shows `+c.key+`."}`), "judge-001", c.key, 1))
			},
		} {
			f.setHandler(respond)
			result := f.evaluateQuestions(guideQuestion)
			assert.NotEqual(t, proof.Holds, result.Root.Status)
			stored, err := json.Marshal([]any{result, result.Stats}, json.WithMarshalers(json.MarshalFunc(func(d time.Duration) ([]byte, error) {
				return json.Marshal(d.String())
			})))
			require.NoError(t, err)
			// These records are too small to be compressed.
			require.NoError(t, fs.WalkDir(os.DirFS(f.memo), ".", func(name string, _ fs.DirEntry, err error) error {
				data, _ := fs.ReadFile(os.DirFS(f.memo), name)
				stored = append(stored, data...)
				return err
			}))
			for _, secret := range []string{apiKey[:10], "Open the booking", "Is the guide clear"} {
				assert.NotContains(t, string(stored), secret)
			}
		}
	})
}

func TestCanSeeFollowsTheKeyThroughAReplayedPlan(t *testing.T) {
	f := newFixture(t, "gemini")
	plan := proof.Plan{Clause: "plan", Build: func(_ context.Context, p *proof.Pass) (proof.Tree, error) {
		if err := f.newAgent().CanSee(p, "image/png"); err != nil {
			p.Exempt("look", err.Error())
		}
		return proof.Tree{Root: newClaim()}, nil
	}}
	for _, env := range []string{"REVIEW_KEY=", "REVIEW_KEY=" + apiKey, "OTHER=1", "REVIEW_KEY=" + apiKey} {
		f.environ = []string{env}
		result, err := plan.Evaluate(t.Context(), f.newOptions())
		require.NoError(t, err)
		assert.Equal(t, strings.Contains(env, apiKey), len(result.Exempt) == 0, env)
	}
}

// A constantReviewer replies with its own text.
type constantReviewer string

func (constantReviewer) Takes(string) bool { return false }

func (r constantReviewer) Review(context.Context, review.Prompt) (review.Reply, error) {
	return review.Reply{Text: string(r)}, nil
}

func TestCustomReviewersDoNotShareVerdicts(t *testing.T) {
	f := newFixture(t, "command")
	question := review.Question{ID: "q", Text: "Is it clear?", Documents: []review.Document{{Name: "message", Text: "Oops."}}}
	askReviewer := func(reviewer review.Reviewer, model string) *proof.Evidence {
		agent := review.Custom(reviewer, schema.ReviewAgent{Model: model})
		result, err := proof.Evaluate(t.Context(), newClaim(agent.Ask(question)), f.newOptions())
		require.NoError(t, err)
		return result.Root.Evidence[0]
	}
	unnamed := askReviewer(constantReviewer(holdsReply), "")
	assert.Equal(t, proof.Open, unnamed.Status)
	assert.Contains(t, unnamed.Error, "constantReviewer has no name")

	assert.Equal(t, proof.Holds, askReviewer(constantReviewer(holdsReply), "a").Status)
	assert.Equal(t, proof.Holds, askReviewer(constantReviewer(failsReply), "a").Status, "the same name replays, although no file was read")
	assert.Equal(t, proof.Fails, askReviewer(constantReviewer(failsReply), "b").Status, "another name")
	assert.Equal(t, proof.Fails, askReviewer(pedant{}, "a").Status, "another type")
}

func TestNilAgentIsOpen(t *testing.T) {
	var none *review.Agent
	result, err := proof.Evaluate(t.Context(), newClaim(none.Ask(guideQuestion)), proof.Options{Root: t.TempDir()})
	require.NoError(t, err)
	assert.Equal(t, proof.Open, result.Root.Status)
	assert.Contains(t, result.Root.Evidence[0].Error, "no reviewAgent")
}

func TestConformance(t *testing.T) {
	forEachProvider(t, func(t *testing.T, f *fixture) {
		f.setHandler(func(w http.ResponseWriter, c recordedCall) {
			verdict := failsReply
			if strings.Contains(c.text, "Confirm") && string(c.media[0].Data) == encodePNG(1) {
				verdict = holdsReply
			}
			writeResponse(w, 200, f.formatReply(verdict))
		})
		q := guideQuestion
		q.Screenshots = []string{"shot.png"}
		f.config.APIKeyEnv = "PATH" // A verdict replays without its key, so use a variable that prooftest does not unset.
		require.NoError(t, prooftest.TestSource(t.Context(), prooftest.Source{
			New:  func() proof.Primitive { return f.newAgent().Ask(q) },
			Good: prooftest.Input{Files: map[string]string{"guide.md": "Confirm.", "shot.png": encodePNG(1)}},
			Bad: []prooftest.Input{
				{Files: map[string]string{"guide.md": "Ring us."}},
				{Files: map[string]string{"shot.png": encodePNG(2)}},
			},
		}))
	})
}

func TestMaxCallsAppliesToEachEvaluation(t *testing.T) {
	f := newFixture(t, "command")
	agent := review.Custom(constantReviewer(holdsReply), schema.ReviewAgent{Model: "constant", MaxCalls: 1})
	ask := func(id string) proof.Primitive {
		return agent.Ask(review.Question{ID: id, Text: "Is it clear?", Documents: []review.Document{{Name: id, Text: "Yes."}}})
	}
	claim := newClaim(ask("a"), ask("b"))
	for _, expected := range []proof.Status{proof.Open, proof.Holds} {
		result, err := proof.Evaluate(t.Context(), claim, f.newOptions())
		require.NoError(t, err)
		assert.Equal(t, expected, result.Root.Status)
	}
}
