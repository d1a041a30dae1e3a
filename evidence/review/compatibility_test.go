package review_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/proof"
)

func TestLowTokenCountIsOpen(t *testing.T) {
	for name, c := range map[string]struct {
		text                       string
		truncatedCount, wholeCount int
	}{
		"prose":         {strings.Repeat("word ", 9000), 4096, 9300},
		"code":          {strings.Repeat("\tsums[index]=add(left.Value,right.Value)\n", 500), 2050, 4800},
		"Chinese":       {strings.Repeat("请先打开预订然后确认取消", 800), 2050, 5000},
		"small context": {strings.Repeat("word ", 600), 512, 850},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "openai")
			f.writeFile("guide.md", c.text)
			f.setResponse(200, strings.Replace(f.formatReply(holdsReply), "321", fmt.Sprint(c.truncatedCount), 1))
			f.assertOpen(guideQuestion, fmt.Sprintf("read only %d tokens", c.truncatedCount))
			f.setResponse(200, strings.Replace(f.formatReply(holdsReply), "321", fmt.Sprint(c.wholeCount), 1))
			assert.Equal(t, proof.Holds, f.askQuestion(guideQuestion).Status)
		})
	}
}

func TestWrongRequestIDIsOpen(t *testing.T) {
	forEachProvider(t, func(t *testing.T, f *fixture) {
		formatAnswer := func(id string) string { return `{"request_id": "` + id + `", ` + holdsReply[1:] }
		for _, id := range []string{"", "R000000"} {
			f.setReplyText(formatAnswer(id))
			f.assertOpen(guideQuestion, "start of the prompt was probably truncated")
		}
		f.setHandler(func(w http.ResponseWriter, c recordedCall) {
			id := regexp.MustCompile(`R[0-9A-F]{6}`).FindString(c.system[:30])
			assert.Equal(t, 1, strings.Count(string(c.body), id), "only the start of the prompt has the id")
			writeResponse(w, 200, f.formatReply(formatAnswer(id)))
		})
		assert.Equal(t, proof.Holds, f.askQuestion(guideQuestion).Status)
	})
}

func TestRejectedResponseFormatFallsBack(t *testing.T) {
	for _, c := range []struct {
		status          int
		message         string
		expectedFormats []string // of two reviews
	}{
		{400, "invalid request", []string{"json_schema", "json_object", "json_object"}},
		{500, "response_format.type must be text or json_object", []string{"json_schema", "json_object", "json_object"}},
		{422, "extra inputs are not permitted", []string{"json_schema", "json_object", "", ""}},
	} {
		f := newFixture(t, "openai")
		f.config.Concurrency = 1
		f.setHandler(func(w http.ResponseWriter, call recordedCall) {
			if call.format == c.expectedFormats[len(c.expectedFormats)-1] {
				writeResponse(w, 200, f.formatReply(holdsReply))
			} else {
				writeResponse(w, c.status, `{"error": {"message": "`+c.message+`"}}`)
			}
		})
		require.Equal(t, proof.Holds, f.evaluateQuestions(newQuestions(2)...).Root.Status)
		var formats []string
		for _, call := range f.drainCalls() {
			formats = append(formats, call.format)
		}
		assert.Equal(t, c.expectedFormats, formats)
	}
}

func TestFinishReasonsOfOtherVendors(t *testing.T) {
	for reason, expected := range map[string]proof.Status{
		"eos": proof.Holds, "eos_token": proof.Holds, "end_turn": proof.Holds, "stop_sequence": proof.Holds, "COMPLETE": proof.Holds,
		"model_length": proof.Open, "MAX_TOKENS": proof.Open, "error": proof.Open, "insufficient_system_resource": proof.Open,
	} {
		f := newFixture(t, "openai")
		f.setResponse(200, strings.Replace(f.formatReply(holdsReply), `"stop"`, quoteJSON(reason), 1))
		assert.Equal(t, expected, f.askQuestion(guideQuestion).Status, reason)
	}
}

func TestContentAsAListOfParts(t *testing.T) {
	f := newFixture(t, "openai")
	f.setResponse(200, `{"choices": [{"message": {"content": [{"type": "thinking", "text": "Hm."}, {"type": "text", "text": `+quoteJSON(failsReply)+`}]}}]}`)
	assert.Equal(t, proof.Fails, f.askQuestion(guideQuestion).Status)
}
