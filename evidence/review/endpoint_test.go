package review_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/review"
	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

const (
	apiKey     = "sk-test-0123456789abcdef"
	holdsReply = `{"rationale": "It reads well.", "verdict": "holds"}`
	failsReply = `{"rationale": "Step 2 is missing.", "verdict": "fails"}`
)

var providers = []string{"gemini", "openai"}

// A recordedCall is a request as the endpoint decoded it.
type recordedCall struct {
	path, key, model, system, text string
	format                         string // OpenAI's response_format.type
	media                          []review.Part
	body                           []byte
}

// An endpoint implements one provider's wire format on the loopback interface. It
// decodes requests without the SDK, so that it does not share the SDK's bugs.
type endpoint struct {
	provider, url string

	mu      sync.Mutex
	calls   []recordedCall
	respond func(http.ResponseWriter, recordedCall)
}

func startEndpoint(t *testing.T, provider string) *endpoint {
	e := &endpoint{provider: provider}
	e.setReplyText(holdsReply)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "POST application/json", r.Method+" "+r.Header.Get("Content-Type"))
		c := recordedCall{path: r.URL.RequestURI()}
		c.body, _ = io.ReadAll(r.Body)
		if provider == "gemini" {
			c.readGemini(t, r)
		} else {
			c.readOpenAI(t, r)
		}
		e.mu.Lock()
		e.calls = append(e.calls, c)
		respond := e.respond
		e.mu.Unlock()
		respond(w, c)
	}))
	t.Cleanup(server.Close)
	e.url = server.URL
	return e
}

func (c *recordedCall) readGemini(t *testing.T, r *http.Request) {
	type content struct {
		Role  string
		Parts []struct {
			Text       string
			InlineData *struct {
				MimeType string
				Data     []byte
			}
		}
	}
	var request struct {
		Contents          []content
		SystemInstruction content
		GenerationConfig  struct {
			ResponseMimeType   string
			ResponseJSONSchema jsontext.Value
		}
	}
	// The API also rejects unknown members.
	assert.NoError(t, json.Unmarshal(c.body, &request, json.MatchCaseInsensitiveNames(true), json.RejectUnknownMembers(true)))
	assert.Equal(t, "application/json", request.GenerationConfig.ResponseMimeType)
	assert.Contains(t, string(request.GenerationConfig.ResponseJSONSchema), `"enum":["holds","fails"]`)
	c.key, c.system = r.Header.Get("x-goog-api-key"), request.SystemInstruction.Parts[0].Text
	c.model = strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/v1beta/models/"), ":generateContent")
	for _, part := range request.Contents[0].Parts {
		if c.text += part.Text; part.InlineData != nil {
			c.media = append(c.media, review.Part{MediaType: part.InlineData.MimeType, Data: part.InlineData.Data})
		}
	}
}

func (c *recordedCall) readOpenAI(t *testing.T, r *http.Request) {
	var request struct {
		Model    string
		Messages [2]struct {
			Role    string
			Content jsontext.Value
		}
		Format struct {
			Type   string
			Schema struct {
				Name   string
				Strict bool
				Schema jsontext.Value
			} `json:"json_schema"`
		} `json:"response_format"`
	}
	assert.NoError(t, json.Unmarshal(c.body, &request, json.MatchCaseInsensitiveNames(true)))
	assert.Equal(t, "system user", request.Messages[0].Role+" "+request.Messages[1].Role)
	if c.format = request.Format.Type; c.format == "json_schema" {
		assert.True(t, request.Format.Schema.Strict && request.Format.Schema.Name != "")
		assert.Contains(t, string(request.Format.Schema.Schema), `"additionalProperties":false`, "strict mode requires it")
		assert.Contains(t, string(request.Format.Schema.Schema), `"required":["request_id",`)
	}
	c.key, c.model = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), request.Model
	assert.NoError(t, json.Unmarshal(request.Messages[0].Content, &c.system))
	if json.Unmarshal(request.Messages[1].Content, &c.text) == nil {
		return
	}
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	assert.NoError(t, json.Unmarshal(request.Messages[1].Content, &parts, json.MatchCaseInsensitiveNames(true)))
	for _, part := range parts {
		if c.text += part.Text; part.Type == "image_url" {
			mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(part.Image.URL, "data:"), ";base64,")
			data, err := base64.StdEncoding.DecodeString(encoded)
			assert.NoError(t, err)
			c.media = append(c.media, review.Part{MediaType: mediaType, Data: data})
		}
	}
}

func quoteJSON(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

// formatReply returns the body of a finished reply.
func (e *endpoint) formatReply(text string) string {
	if e.provider == "gemini" {
		return `{"candidates": [{"content": {"role": "model", "parts": [{"text": "Let me think.", "thought": true}, {"text": ` + quoteJSON(text) + `}]}, "finishReason": "STOP", "index": 0}],
			"usageMetadata": {"promptTokenCount": 321, "candidatesTokenCount": 20, "thoughtsTokenCount": 25, "totalTokenCount": 366},
			"modelVersion": "judge-001", "responseId": "r1"}`
	}
	return `{"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "judge-001",
		"choices": [{"index": 0, "message": {"role": "assistant", "content": ` + quoteJSON(text) + `, "refusal": null}, "logprobs": null, "finish_reason": "stop"}],
		"usage": {"prompt_tokens": 321, "completion_tokens": 45, "total_tokens": 366}}`
}

func (e *endpoint) setHandler(respond func(http.ResponseWriter, recordedCall)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.respond = respond
}

func (e *endpoint) setResponse(status int, body string) {
	e.setHandler(func(w http.ResponseWriter, _ recordedCall) { writeResponse(w, status, body) })
}

func (e *endpoint) setReplyText(text string) { e.setResponse(http.StatusOK, e.formatReply(text)) }

func writeResponse(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

// drainCalls returns and clears the recorded calls.
func (e *endpoint) drainCalls() []recordedCall {
	e.mu.Lock()
	defer e.mu.Unlock()
	calls := e.calls
	e.calls = nil
	return calls
}

// A fixture is a repository with a memo and an agent's settings.
type fixture struct {
	*endpoint
	t          *testing.T
	root, memo string
	config     schema.ReviewAgent
	environ    []string
	env        []string
}

func newFixture(t *testing.T, provider string) *fixture {
	f := &fixture{t: t, root: t.TempDir(), memo: t.TempDir(), environ: []string{"REVIEW_KEY=" + apiKey, "PATH=" + os.Getenv("PATH")}}
	f.config = schema.ReviewAgent{Provider: provider, Model: "judge", APIKeyEnv: "REVIEW_KEY"}
	if provider != "command" {
		f.endpoint = startEndpoint(t, provider)
		f.config.BaseURL = f.url + map[string]string{"openai": "/v1"}[provider]
	}
	f.writeFile("guide.md", "Open the booking, then confirm that you want to cancel it.\n")
	return f
}

var guideQuestion = review.Question{ID: "review:guide", Text: "Is the guide clear?", Files: []string{"guide.md"}}

func (f *fixture) writeFile(name, content string) {
	path := filepath.Join(f.root, name)
	require.NoError(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(f.t, os.WriteFile(path, []byte(content), 0o755))
}

func (f *fixture) newAgent() *review.Agent {
	agent, err := review.New(f.config, f.env...)
	require.NoError(f.t, err)
	return agent
}

func (f *fixture) newOptions() proof.Options {
	return proof.Options{Root: f.root, Memo: &memo.Local{Dir: f.memo}, Environ: f.environ}
}

func newClaim(evidence ...proof.Primitive) proof.Conclusion {
	return proof.Claim{
		ID: "guide.is_clear", What: "The guide is clear.", Why: "People read it.", Prevents: "Confusion.",
		Justification: proof.Justification{Gap: proof.Decidability, Explanation: "Clarity has no formal definition."},
	}.By(evidence...)
}

func (f *fixture) evaluateQuestions(questions ...review.Question) *proof.Result {
	agent := f.newAgent()
	var evidence []proof.Primitive
	for _, q := range questions {
		evidence = append(evidence, agent.Ask(q))
	}
	result, err := proof.Evaluate(f.t.Context(), newClaim(evidence...), f.newOptions())
	require.NoError(f.t, err)
	return result
}

func (f *fixture) askQuestion(q review.Question) *proof.Evidence {
	return f.evaluateQuestions(q).Root.Evidence[0]
}

func (f *fixture) assertOpen(q review.Question, reason string) {
	f.t.Helper()
	e := f.askQuestion(q)
	assert.Equal(f.t, proof.Open, e.Status)
	assert.Contains(f.t, e.Error, reason)
}

func encodePNG(width int) string {
	var b bytes.Buffer
	_ = png.Encode(&b, image.NewGray(image.Rect(0, 0, width, 1)))
	return b.String()
}

// The magic bytes of each format; the code under test reads no further.
const (
	mp4  = "\x00\x00\x00\x18ftypisom\x00\x00\x02\x00isommp41 frames"
	webm = "\x1a\x45\xdf\xa3 frames"
	mov  = "\x00\x00\x00\x14ftypqt  \x00\x00\x00\x00qt   frames"
	gif  = "GIF89a\x01\x00\x01\x00 frames"
)
