package review_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/review"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

func forEachProvider(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			test(t, newFixture(t, provider))
		})
	}
}

func TestVerdictIsAnOpinionWithModelAndRationale(t *testing.T) {
	forEachProvider(t, func(t *testing.T, f *fixture) {
		f.writeFile("secret.txt", "not named by the claim")
		result := f.evaluateQuestions(guideQuestion)
		assert.Equal(t, proof.Holds, result.Root.Status)
		assert.Equal(t, proof.Qualitative, result.Root.Tags)
		e := result.Root.Evidence[0]
		o := e.Observations[0]
		assert.Equal(t, "It reads well.", o.Detail)
		assert.Len(t, o.Facts["prompt"], 16)
		assert.Subset(t, o.Facts, map[string]string{"provider": f.provider, "model": "judge", "modelVersion": "judge-001"})
		assert.Equal(t, []string{"guide.md"}, e.Reads.Files)
		assert.Contains(t, result.Stats.Misses[0].Notes, "321 tokens in, 45 out")

		calls := f.drainCalls()
		require.Len(t, calls, 1)
		c := calls[0]
		assert.Equal(t, map[string]string{"gemini": "/v1beta/models/judge:generateContent", "openai": "/v1/chat/completions"}[f.provider], c.path)
		assert.Equal(t, apiKey, c.key)
		assert.Equal(t, "judge", c.model)
		assert.Contains(t, c.system, "Is the guide clear?")
		assert.Contains(t, c.text, "Open the booking")
		assert.NotContains(t, string(c.body), "not named")
		assert.NotContains(t, string(c.body), f.root)
	})
}

func TestInvalidReplyIsOpenAndNotCached(t *testing.T) {
	cases := map[string]map[string]string{
		"gemini": {
			`{"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}`:                                                                        "blocked: PROHIBITED_CONTENT",
			`{"candidates": [{"finishReason": "SAFETY", "safetyRatings": [{"category": "HARM_CATEGORY_HARASSMENT", "probability": "HIGH"}]}]}`: "did not finish: SAFETY",
			`{"candidates": [{"content": {"parts": [{"text": ` + quoteJSON(holdsReply) + `}]}, "finishReason": "MAX_TOKENS"}]}`:                "truncated",
			`{"candidates": [{"content": {"parts": [{"text": ` + quoteJSON(holdsReply) + `}]}}]}`:                                              "did not finish",
			`{"candidates": [{"content": {"role": "model"}, "finishReason": "STOP"}]}`:                                                         "empty",
			`{"candidates": [{"finishReason": "STOP"}]}`:                                                                                       "empty",
			`{"candidates": [{"content": {"parts": [{"thought": true, "text": ` + quoteJSON(holdsReply) + `}]}, "finishReason": "STOP"}]}`:     "empty",
		},
		"openai": {
			`{"choices": [{"message": {"content": null, "refusal": "I cannot help."}, "finish_reason": "stop"}]}`:       "refused\nI cannot help.",
			`{"choices": [{"message": {"content": ` + quoteJSON(holdsReply) + `}, "finish_reason": "length"}]}`:         "truncated",
			`{"choices": [{"message": {"content": ` + quoteJSON(holdsReply) + `}, "finish_reason": "content_filter"}]}`: "did not finish: content_filter",
			`{"choices": [{"message": {"content": null}, "finish_reason": "stop"}]}`:                                    "empty",
			`{"choices": []}`: "empty",
		},
	}
	forEachProvider(t, func(t *testing.T, f *fixture) {
		bodies := cases[f.provider]
		bodies[`{}`] = "empty"
		bodies[`<html>Sign in</html>`] = "could not be read"
		bodies[f.formatReply(holdsReply)[:80]] = "could not be read"
		bodies[f.formatReply("Yes, it holds.")] = "not one JSON object"
		bodies[f.formatReply(strings.Repeat(" ", 2<<20)+holdsReply)] = "longer than"
		for body, reason := range bodies {
			f.setResponse(http.StatusOK, body)
			f.assertOpen(guideQuestion, reason)
			assert.Len(t, f.drainCalls(), 1, reason)
		}
		f.setReplyText(holdsReply)
		assert.Equal(t, proof.Holds, f.askQuestion(guideQuestion).Status)
	})
}

func TestRejectionIsNotRetried(t *testing.T) {
	forEachProvider(t, func(t *testing.T, f *fixture) {
		for status, hint := range map[int]string{400: "Bad Request", 401: "apiKeyEnv", 404: "reviewAgent.model", 413: "Too Large"} {
			f.setResponse(status, `{"error": {"code": 400, "message": "No such luck.", "status": "INVALID_ARGUMENT", "type": "invalid_request_error"}}`)
			e := f.askQuestion(guideQuestion)
			assert.Equal(t, proof.Open, e.Status)
			assert.Regexp(t, fmt.Sprintf(`answered %d .*%s.*\nNo such luck\.$`, status, hint), e.Error)
			expectedCalls := 1
			if status == 400 && f.provider == "openai" {
				expectedCalls = 3 // one for each response format
			}
			assert.Len(t, f.drainCalls(), expectedCalls)
		}
	})
}

func TestRedirectIsNotFollowed(t *testing.T) {
	forEachProvider(t, func(t *testing.T, f *fixture) {
		otherEndpoint := startEndpoint(t, f.provider)
		f.setHandler(func(w http.ResponseWriter, c recordedCall) {
			w.Header().Set("Location", otherEndpoint.url+c.path)
			w.WriteHeader(http.StatusTemporaryRedirect)
		})
		f.assertOpen(guideQuestion, "307")
		assert.Empty(t, otherEndpoint.drainCalls())
	})
}

func TestRetryWaitsForTheRequestedDelay(t *testing.T) {
	forEachProvider(t, func(t *testing.T, f *fixture) {
		var times []time.Time
		f.setHandler(func(w http.ResponseWriter, _ recordedCall) {
			switch times = append(times, time.Now()); {
			case len(times) == 1 && f.provider == "gemini":
				writeResponse(w, 429, `{"error": {"code": 429, "message": "Quota.", "status": "RESOURCE_EXHAUSTED", "details": [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "1.01s"}]}}`)
			case len(times) == 1:
				w.Header().Set("Retry-After", "1")
				writeResponse(w, 429, `{"error": {"message": "Rate limit reached.", "type": "requests", "param": null, "code": "rate_limit_exceeded"}}`)
			case len(times) == 2:
				writeResponse(w, 503, "upstream is down")
			default:
				writeResponse(w, 200, f.formatReply(holdsReply))
			}
		})
		assert.Equal(t, proof.Holds, f.askQuestion(guideQuestion).Status)
		calls := f.drainCalls()
		require.Len(t, calls, 3)
		assert.Equal(t, calls[0].body, calls[2].body)
		assert.GreaterOrEqual(t, times[1].Sub(times[0]), time.Second)
		assert.GreaterOrEqual(t, times[2].Sub(times[1]), 500*time.Millisecond)
	})
}

func TestRetriesAreBounded(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "openai")
	f.setResponse(500, `{"error": {"message": "Oops."}}`)
	f.assertOpen(guideQuestion, "gave up after attempt 4")
	assert.Len(t, f.drainCalls(), 4)

	// A retry delay that exceeds the timeout ends the attempts immediately.
	for _, after := range []string{"86400", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		f.setHandler(func(w http.ResponseWriter, _ recordedCall) {
			w.Header().Set("Retry-After", after)
			w.WriteHeader(429)
		})
		f.assertOpen(guideQuestion, "429")
		assert.Len(t, f.drainCalls(), 1)
	}
}

func TestTimeoutIsOpen(t *testing.T) {
	forEachProvider(t, func(t *testing.T, f *fixture) {
		f.config.Timeout = schema.Duration(50 * time.Millisecond)
		f.setHandler(func(http.ResponseWriter, recordedCall) { <-t.Context().Done() })
		f.assertOpen(guideQuestion, "did not answer within 50ms")
	})
}

func TestDroppedConnectionIsOpen(t *testing.T) {
	forEachProvider(t, func(_ *testing.T, f *fixture) {
		f.setHandler(func(http.ResponseWriter, recordedCall) { panic(http.ErrAbortHandler) })
		f.assertOpen(guideQuestion, "could not be reached")
	})
}

func newQuestions(n int) []review.Question {
	questions := make([]review.Question, n)
	for i := range questions {
		questions[i] = review.Question{ID: fmt.Sprint("review:", i), Text: fmt.Sprintf("Is point %d made?", i), Files: []string{"guide.md"}}
	}
	return questions
}

func TestConcurrencyIsIndependentOfJobs(t *testing.T) {
	f := newFixture(t, "openai")
	f.config.Concurrency = 3
	var active, peak atomic.Int32
	saturated := make(chan struct{})
	f.setHandler(func(w http.ResponseWriter, _ recordedCall) {
		if n := active.Add(1); n > 3 {
			peak.Store(n)
		} else if n == 3 && peak.CompareAndSwap(0, 3) {
			time.Sleep(50 * time.Millisecond) // long enough for a fourth to arrive
			close(saturated)
		}
		select {
		case <-saturated:
		case <-t.Context().Done():
		}
		active.Add(-1)
		writeResponse(w, 200, f.formatReply(holdsReply))
	})
	agent := f.newAgent()
	var evidence []proof.Primitive
	for _, q := range newQuestions(9) {
		evidence = append(evidence, agent.Ask(q))
	}
	opts := f.newOptions()
	opts.Jobs = 1 // a model call holds no job slot
	result, err := proof.Evaluate(t.Context(), newClaim(evidence...), opts)
	require.NoError(t, err)
	assert.Equal(t, proof.Holds, result.Root.Status)
	assert.EqualValues(t, 3, peak.Load())
}

func TestRunsResumeAfterMaxCalls(t *testing.T) {
	f := newFixture(t, "gemini")
	f.config.MaxCalls = 2
	for _, expected := range []int{2, 2} {
		result := f.evaluateQuestions(newQuestions(5)...)
		assert.Equal(t, proof.Open, result.Root.Status)
		assert.Contains(t, result.Obligations()[0].Detail, "maxCalls")
		assert.Len(t, f.drainCalls(), expected)
	}
	assert.Equal(t, proof.Holds, f.evaluateQuestions(newQuestions(5)...).Root.Status)
	assert.Len(t, f.drainCalls(), 1)
}

func TestSettingsAreChecked(t *testing.T) {
	line := schema.CommandLine{Shell: "judge"}
	for expected, config := range map[string]schema.ReviewAgent{
		"not gemini, openai or command": {Provider: "other"},
		"needs a model":                 {Provider: "openai"},
		"needs a command":               {Provider: "command"},
		"command is set":                {Provider: "gemini", Command: line},
		"baseURL is set":                {Provider: "command", Command: line, BaseURL: "http://127.0.0.1"},
		"http or https":                 {Provider: "openai", BaseURL: "localhost:11434"},
		"may not contain a password":    {Provider: "openai", BaseURL: "http://me:" + apiKey + "@127.0.0.1"},
		"or a query":                    {Provider: "gemini", BaseURL: "http://127.0.0.1/?key=" + apiKey},
	} {
		_, err := review.New(config)
		require.ErrorContains(t, err, expected)
		assert.NotContains(t, err.Error(), apiKey)
	}
}
