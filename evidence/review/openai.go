package review

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sashabaranov/go-openai"

	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

type openAI struct{ baseURL, model string }

// An openAIReviewer makes the calls of one review, which are sequential.
type openAIReviewer struct {
	openAI
	key         string
	formatIndex int           // into responseFormats
	accepted    *atomic.Int32 // the index that the endpoint last accepted in this evaluation
}

// responseFormats are tried in order, since not every compatible service has each.
var responseFormats = []*openai.ChatCompletionResponseFormat{
	{
		Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
		JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "review", Schema: jsontext.Value(answerSchema), Strict: true},
	},
	{Type: openai.ChatCompletionResponseFormatTypeJSONObject},
	nil,
}

// acceptedFormats maps an [openAI] to its [openAIReviewer.accepted].
var acceptedFormats proof.Scoped[sync.Map]

// errFormatRejected means that the reviewer has chosen the next response format, and can be called again at once.
var errFormatRejected = errors.New("the endpoint rejected response_format")

func newOpenAI(c *schema.ReviewAgent) (openAI, error) {
	c.BaseURL = cmp.Or(c.BaseURL, "https://api.openai.com/v1")
	u, err := checkEndpoint(c)
	if err != nil {
		return openAI{}, err
	}
	// Any other endpoint gets a key only if apiKeyEnv names one.
	if u.Host == "api.openai.com" {
		c.APIKeyEnv = cmp.Or(c.APIKeyEnv, "OPENAI_API_KEY")
		if c.Model == "" {
			err = errors.New("the openai provider needs a model")
		}
	}
	return openAI{baseURL: c.BaseURL, model: c.Model}, err
}

func (o openAI) newReviewer(step *proof.Pass, key string) (Reviewer, error) {
	accepted, _ := acceptedFormats.Get(step).LoadOrStore(o, new(atomic.Int32))
	return &openAIReviewer{openAI: o, key: key, accepted: accepted.(*atomic.Int32)}, nil
}

func (openAI) Takes(mediaType string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/webp"}, mediaType)
}

func (o *openAIReviewer) Review(ctx context.Context, prompt Prompt) (Reply, error) {
	o.formatIndex = max(o.formatIndex, int(o.accepted.Load()))
	config := openai.DefaultConfig(o.key)
	config.BaseURL, config.HTTPClient = o.baseURL, newHTTPClient()
	// Set no temperature: reasoning models reject one, and the memo keeps a verdict stable.
	resp, err := openai.NewClientWithConfig(config).CreateChatCompletion(ctx, openai.ChatCompletionRequest{
		Model:          o.model,
		Messages:       []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleSystem, Content: prompt.Instructions}, newUserMessage(prompt.Parts)},
		ResponseFormat: responseFormats[o.formatIndex],
	})
	if mayRejectFormat(err) && o.formatIndex < len(responseFormats)-1 {
		o.formatIndex++
		return Reply{}, errFormatRejected
	}
	if err != nil {
		return Reply{}, unwrapSDKError(err)
	}
	o.accepted.Store(int32(o.formatIndex))
	return convertOpenAIResponse(resp)
}

// mayRejectFormat reports whether err may be about response_format. Services word that
// differently, so every invalid request counts.
func mayRejectFormat(err error) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && (status.code == http.StatusBadRequest || status.code == http.StatusUnprocessableEntity ||
		strings.Contains(status.message, "response_format") || strings.Contains(status.message, "json_schema"))
}

func convertOpenAIResponse(resp openai.ChatCompletionResponse) (Reply, error) {
	reply := Reply{Model: resp.Model, InputTokens: resp.Usage.PromptTokens, OutputTokens: resp.Usage.CompletionTokens}
	if len(resp.Choices) == 0 {
		return reply, errors.New("the model's reply is empty")
	}
	choice := resp.Choices[0]
	if choice.Message.Refusal != "" {
		return reply, &remoteError{"the model refused", choice.Message.Refusal}
	}
	switch strings.ToLower(string(choice.FinishReason)) {
	case "", "stop", "eos", "eos_token", "stop_sequence", "end_turn", "end", "complete", "completed", "finished", "normal":
	case "length", "model_length", "max_tokens", "max_output_tokens":
		return reply, errTruncated
	default:
		return reply, fmt.Errorf("the model did not finish: %.40s", choice.FinishReason)
	}
	reply.Text = choice.Message.Content
	for _, part := range choice.Message.MultiContent {
		if part.Type == openai.ChatMessagePartTypeText {
			reply.Text += part.Text
		}
	}
	return reply, nil
}

func newUserMessage(parts []Part) openai.ChatCompletionMessage {
	m := openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser}
	if len(parts) == 1 {
		m.Content = parts[0].Text // Servers for text models may not accept a list.
		return m
	}
	for _, part := range parts {
		p := openai.ChatMessagePart{Type: openai.ChatMessagePartTypeText, Text: part.Text}
		if part.MediaType != "" {
			p.Type = openai.ChatMessagePartTypeImageURL
			p.ImageURL = &openai.ChatMessageImageURL{URL: "data:" + part.MediaType + ";base64," + base64.StdEncoding.EncodeToString(part.Data)}
		}
		m.MultiContent = append(m.MultiContent, p)
	}
	return m
}
