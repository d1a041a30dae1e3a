package document_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/warrantproof/warrant/schema/internal/document"
)

func TestParseValidFiles(t *testing.T) {
	utf16Text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"a": "é"}`)
	require.NoError(t, err)
	for _, c := range []struct{ name, text, expected string }{
		{"a.json", utf16Text, `{"a": "é"}`},
		{"a.yaml", "a: 2024-01-02\nb: no\nc: 0x10\n1: ~", `{"a": "2024-01-02", "b": "no", "c": 16, "1": null}`},
		{"a.cue", "// Old line ends\ra: 1\r", `{"a": 1}`},
		{"a.yaml", "- &x {a: 1, b: 2}\n- {<<: *x, b: 3}", `[{"a": 1, "b": 2}, {"a": 1, "b": 3}]`},
		{"a.cue", "package p\na: b: -1.5, a: \"c d\": [4Ki, null]", `{"a": {"b": -1.5, "c d": [4096, null]}}`},
		{"a.JSONC", "// Comment\n{/* a */ \"a\": [\"//\",],}", `{"a": ["//"]}`},
	} {
		documents, errs := document.Parse(c.name, []byte(c.text))
		require.Empty(t, errs, c.text)
		assert.JSONEq(t, c.expected, string(documents[0].AppendJSON(nil)))
	}
}

func TestInvalidAndOversizedFilesAreRejected(t *testing.T) {
	yamlBomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		yamlBomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, c := range []struct{ name, text, expected string }{
		{"a.yaml", yamlBomb, "expand this file too much"},
		{"a.yaml", "&a [*a]", "nested more than 64"},
		{"a.json", nested(100), "nested more than 64"},
		{"a.yaml", nested(100), "nested more than 64"},
		{"a.cue", nested(100), "nested more than 64"},
		{"a.cue", strings.Repeat("a: ", 1000) + "1", "nested more than 64"},
		{"a.json", nested(1e6), "nested more than 64"},
		{"a.yaml", nested(2e5), "nested more than 64"},
		{"a.cue", nested(2e5), "nest"},
		{"a.yaml", nested(1e6), "250000 brackets and operators"},
		{"a.yaml", strings.Repeat(strings.Repeat("- ", 50)+"x\n", 11_000), "250000 brackets and operators"},
		{"a.cue", "a: 1" + strings.Repeat("+1", 1e6), "250000 brackets and operators"},
		{"a.json", "[" + strings.Repeat(nested(50)+",", 11_000) + "1]", "500000 values"},
		{"a.yaml", "#" + strings.Repeat("x", 1<<20) + "\n" + yamlBomb, "500000 values"},
		{"a.json", strings.Repeat(" ", document.MaxBytes+1), "larger than 16 MiB"},
		{"a.yaml", "[" + strings.Repeat("a,", 1e6) + "]", "lines and commas"},
		{"a.yaml", "a:\n\tb: 1", "indent with spaces"},
		{"a.yaml", "a: 1\nb:\u00a02\nc: 3", "2:3: invalid YAML: this is a no-break space"},
		{"a.json", "```json\n{}\n```", "Markdown code fence"},
		{"a.yaml", "a: .inf", "not a finite number"},
		{"a.cue", "a: {b: 1, b: 1}", `1:11: duplicate key "b"`},
		{"a.json", "// Comment\n{}", "change the extension to .jsonc"},
		{"a.jsonc", "/* {}", "1:1: invalid JSON"},
	} {
		_, errs := document.Parse(c.name, []byte(c.text))
		require.Len(t, errs, 1, c.expected)
		assert.ErrorContains(t, errs[0], c.expected)
	}
}

func TestJSONPositions(t *testing.T) {
	documents, errs := document.Parse("a.json", []byte("{\"é\\n\": [1 , \"\\ud800\"],\n  \"b\" :{}, \"b\": null}"))
	require.Len(t, errs, 1)
	assert.EqualError(t, errs[0], `2:12: duplicate key "b"; it is also on line 2`)
	list := documents[0].Get("é\n")
	assert.Equal(t, "[{1 1} {1 2} {1 9} {1 10} {1 14} {2 3} {2 8}]", fmt.Sprint([]document.Position{
		documents[0].Position, documents[0].Members[0].Position, list.Position, list.Items[0].Position, list.Items[1].Position,
		documents[0].Members[1].Position, documents[0].Get("b").Position,
	}))
	assert.Equal(t, "\ufffd", list.Items[1].Text)
	assert.Equal(t, document.Object, documents[0].Get("b").Type, "a duplicate key keeps its first value")
}

func TestJSONSyntaxErrors(t *testing.T) {
	for text, expected := range map[string]string{
		"{\"a\": 1,\n}":        `2:1: invalid JSON: invalid character '}' at start of string`,
		"{\"a\": 1\n\"b\": 2}": `2:1: invalid JSON: invalid character '"' after object value (expecting ',' or '}')`,
		`{"a" 1}`:              `1:6: invalid JSON: invalid character '1' after object name (expecting ':')`,
		`{{}: 1}`:              `1:2: invalid JSON: invalid character '{' at start of string`,
		`["é", tru]`:           `1:10: invalid JSON: invalid character ']' in literal true`,
		`[1}`:                  `1:3: invalid JSON: invalid character '}' after array element`,
		`{"a": "b`:             `1:8: invalid JSON: unexpected end of JSON input`,
		`{} {}`:                `1:4: invalid JSON: invalid character '{' after top-level value`,
	} {
		documents, errs := document.Parse("a.json", []byte(text))
		assert.Empty(t, documents, text)
		require.Len(t, errs, 1, text)
		assert.ErrorContains(t, errs[0], expected)
	}
}

func FuzzJSONAgreesWithTheStandardLibrary(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, "\u00e9\"\\", null, true, {}], "b": {"c": []}}`)
	f.Fuzz(func(t *testing.T, text string) {
		documents, errs := document.Parse("a.json", []byte(text))
		var expected, actual any
		if len(errs) > 0 || len(documents) == 0 || json.Unmarshal([]byte(text), &expected, jsontext.AllowInvalidUTF8(true)) != nil {
			return
		}
		require.NoError(t, json.Unmarshal(documents[0].AppendJSON(nil), &actual))
		assert.Equal(t, expected, actual)
	})
}
