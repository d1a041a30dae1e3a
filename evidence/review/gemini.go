package review

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/genai"

	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

type gemini struct{ baseURL, model, key string }

func newGemini(c *schema.ReviewAgent) (gemini, error) {
	// An explicit BaseURL stops the SDK from reading one from the environment.
	c.BaseURL = cmp.Or(c.BaseURL, "https://generativelanguage.googleapis.com")
	c.Model = cmp.Or(c.Model, "gemini-3.8-flash")
	c.APIKeyEnv = cmp.Or(c.APIKeyEnv, "GEMINI_API_KEY")
	_, err := checkEndpoint(c)
	return gemini{baseURL: c.BaseURL, model: c.Model}, err
}

func (g gemini) newReviewer(_ *proof.Pass, key string) (Reviewer, error) {
	g.key = key
	return g, nil
}

func (gemini) Takes(mediaType string) bool {
	return slices.Contains([]string{
		"image/png", "image/jpeg", "image/webp", "application/pdf", "video/mp4", "video/webm", "video/mov", "video/avi",
	}, mediaType)
}

func (g gemini) Review(ctx context.Context, prompt Prompt) (Reply, error) {
	client, err := genai.NewClient(ctx, &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: g.key, HTTPClient: newHTTPClient(),
		HTTPOptions: genai.HTTPOptions{BaseURL: g.baseURL, APIVersion: "v1beta"},
	})
	if err != nil {
		return Reply{}, err
	}
	content := &genai.Content{Role: genai.RoleUser}
	for _, part := range prompt.Parts {
		if part.MediaType == "" {
			content.Parts = append(content.Parts, genai.NewPartFromText(part.Text))
		} else {
			content.Parts = append(content.Parts, genai.NewPartFromBytes(part.Data, part.MediaType))
		}
	}
	resp, err := client.Models.GenerateContent(ctx, g.model, []*genai.Content{content}, &genai.GenerateContentConfig{
		SystemInstruction:     &genai.Content{Parts: []*genai.Part{genai.NewPartFromText(prompt.Instructions)}},
		ResponseMIMEType:      "application/json",
		ResponseJsonSchema:    jsontext.Value(answerSchema),
		AutomaticContinuation: new(false), // It would make calls that are not counted.
	})
	if err != nil {
		return Reply{}, unwrapSDKError(err)
	}
	return convertGeminiResponse(resp)
}

func convertGeminiResponse(resp *genai.GenerateContentResponse) (Reply, error) {
	reply := Reply{Model: resp.ModelVersion}
	if u := resp.UsageMetadata; u != nil {
		reply.InputTokens, reply.OutputTokens = int(u.PromptTokenCount), int(u.CandidatesTokenCount+u.ThoughtsTokenCount)
	}
	if f := resp.PromptFeedback; f != nil && f.BlockReason != "" {
		return reply, fmt.Errorf("the prompt was blocked: %s", f.BlockReason)
	}
	if len(resp.Candidates) == 0 || resp.Candidates[0] == nil {
		return reply, errors.New("the model's reply is empty")
	}
	candidate := resp.Candidates[0]
	switch candidate.FinishReason {
	case genai.FinishReasonStop:
	case genai.FinishReasonMaxTokens:
		return reply, errTruncated
	default:
		return reply, fmt.Errorf("the model did not finish: %s", cmp.Or(candidate.FinishReason, "no reason given"))
	}
	var text strings.Builder
	for _, part := range cmp.Or(candidate.Content, &genai.Content{}).Parts {
		if part != nil && !part.Thought {
			text.WriteString(part.Text)
		}
	}
	reply.Text = text.String()
	return reply, nil
}
