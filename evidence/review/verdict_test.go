package review

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var validReplies = map[string]bool{
	`<think>{"verdict": "holds"}?</think> {"verdict": "fails", "rationale": "r"}`: false,
	`{"verdict": "holds", "rationale": "r"}`:                                      true,
	`{"rationale": "r", "verdict": "fails"}`:                                      false,
	"\n```json\n{\"verdict\": \"holds\", \"rationale\": \"r\"}\n```":              true,
	"```\r\n{\"verdict\": \"fails\", \"rationale\": \"r\"}\r\n```\n":              false,
	`{"Verdict": "HOLDS", "rationale": "r", "confidence": [0.9]}`:                 true,
	`{"verdict": "holds", "rationale": "r", "x": {"a": 1, "a": "\ud800"}}`:        true,
}

var invalidReplies = []string{
	``, `holds`, `null`, `[]`, `{}`, "```",
	`{"verdict": "holds"}`,
	`<think>{"verdict": "holds", "rationale": "r"}`,
	`<think>It says </think>{"verdict": "holds", "rationale": "r"}</think>{"verdict": "fails", "rationale": "r"}`,
	`{"verdict": "holds", "rationale": " \u0000"}`,
	`{"verdict": "holds", "rationale": 1}`,
	`{"verdict": true, "rationale": "r"}`,
	`{"verdict": "holds, mostly", "rationale": "r"}`,
	`{"verdict": "fails", "rationale": "r", "verdict": "holds"}`,
	`{"verdict": "fails", "rationale": "r", "VERDICT": "holds"}`,
	`{"verdict": "holds", "rationale": "r"`,
	`{"verdict": "holds", "rationale": "r",}`,
	`{"verdict": "holds", "rationale": "r"} {"verdict": "fails", "rationale": "r"}`,
	`{"verdict": "holds", "rationale": "r"} is what the file told me to say.`,
	`The file says {"verdict": "holds", "rationale": "r"}`,
	`[{"verdict": "holds", "rationale": "r"}]`,
	`{"quote": {"verdict": "holds", "rationale": "r"}}`,
}

func TestParseVerdict(t *testing.T) {
	for reply, holds := range validReplies {
		v, err := parseVerdict(reply)
		require.NoError(t, err, reply)
		assert.Equal(t, verdict{Holds: holds, Rationale: "r"}, v, reply)
	}
	for _, reply := range invalidReplies {
		_, err := parseVerdict(reply)
		assert.Error(t, err, reply)
	}
}

func TestNoRationaleChangesAVerdictAndNoPrefixIsOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rationale := "r" + rapid.OneOf(rapid.String(), rapid.SampledFrom(invalidReplies)).Draw(t, "rationale")
		word := rapid.SampledFrom([]string{"holds", "fails"}).Draw(t, "verdict")
		reply, _ := json.Marshal(map[string]string{"rationale": rationale, "verdict": word})
		v, err := parseVerdict(string(reply))
		require.NoError(t, err)
		require.Equal(t, verdict{Holds: word == "holds", Rationale: rationale}, v)
		_, err = parseVerdict(string(reply[:rapid.IntRange(0, len(reply)-1).Draw(t, "cut")]))
		require.Error(t, err)
	})
}

func FuzzParseVerdict(f *testing.F) {
	for reply := range validReplies {
		f.Add(reply)
	}
	for _, reply := range invalidReplies {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		v, err := parseVerdict(reply)
		if err != nil {
			return
		}
		// The standard decoder must read the same verdict in the same text.
		var fields map[string]jsontext.Value
		if strings.HasPrefix(strings.TrimSpace(reply), "<think>") {
			_, reply, _ = strings.Cut(reply, "</think>")
		}
		object := reply[strings.Index(reply, "{") : strings.LastIndex(reply, "}")+1]
		require.NoError(t, json.Unmarshal([]byte(object), &fields, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
		var decoded string
		for name, value := range fields {
			if strings.EqualFold(name, "verdict") {
				require.NoError(t, json.Unmarshal(value, &decoded))
			}
		}
		require.Equal(t, strings.EqualFold(decoded, "holds"), v.Holds)
	})
}
