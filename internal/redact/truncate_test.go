package redact_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/internal/redact"
)

func TestTruncationDoesNotSplitSecrets(t *testing.T) {
	const key = "K3Y+/=@K3Y"
	for _, text := range []string{"éé a " + key + " b éé", `{"a":"` + key + `","b":1}`, "a\n" + key + "\nb", key} {
		for n := range len(text) + 1 {
			for _, truncated := range []string{redact.Start(text, n), redact.End(text, n)} {
				assert.LessOrEqual(t, len(truncated), n)
				assert.True(t, utf8.ValidString(truncated))
				assert.False(t, strings.ContainsAny(strings.ReplaceAll(truncated, key, ""), key), "%q", truncated)
			}
		}
	}
}

func TestTruncationStopsAtNearestBoundary(t *testing.T) {
	assert.Equal(t, "one two", redact.Start("one two three", 7))
	assert.Equal(t, "日本", redact.Start("日本語", 8))
	assert.Equal(t, " three", redact.End("one two three", 7))
	assert.Equal(t, "three four", redact.End("one two\nthree four", 14))
}
