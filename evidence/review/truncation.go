package review

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

const truncationRemedy = "increase its context window, or name fewer files"

// checkTruncation returns an error if the endpoint truncated the prompt to fit its context
// window, as Ollama does silently. echoedID is the request id in the reply, if it has that field.
func checkTruncation(prompt Prompt, reply Reply, echoedID *string) error {
	// No context window is smaller. Ollama keeps half of one, so a lower count is of uncached tokens only.
	const minContextTokens = 512
	if reply.InputTokens >= minContextTokens/2 {
		if estimate := estimateMinTokens(prompt.joinText()); estimate > minContextTokens && reply.InputTokens < estimate*9/10 {
			return fmt.Errorf("the model read only %d tokens of a prompt of about %d or more: %s", reply.InputTokens, estimate, truncationRemedy)
		}
	}
	// Only the start of the prompt has the id and the form of the answer. A model that lost it can
	// still answer under a schema, but the schema requires the id.
	if echoedID != nil && !strings.Contains(strings.ToUpper(*echoedID), prompt.requestID) {
		return fmt.Errorf("the model did not repeat the request id, so the start of the prompt was probably truncated: %s", truncationRemedy)
	}
	return nil
}

// pretoken matches a piece into which byte-pair tokenizers split text before they merge bytes: a
// word with the character before it, up to three digits, or punctuation. No token spans two.
var pretoken = regexp.MustCompile(`[^\n\pL\pN]?[\pL\pM]+|\pN{1,3}|[^\s\pL\pN]+`)

// estimateMinTokens returns a low estimate of the tokens in text, whichever model reads it.
func estimateMinTokens(text string) (tokenCount int) {
	// Scripts without spaces make long pieces.
	const maxIdeographsPerToken = 3
	for line := range strings.Lines(text) {
		for _, piece := range pretoken.FindAllString(line, -1) {
			ideographCount := 0
			for _, r := range piece {
				if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) {
					ideographCount++
				}
			}
			tokenCount += max(1, ideographCount/maxIdeographsPerToken)
		}
	}
	return tokenCount
}
