package suggest_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/warrantproof/warrant/internal/suggest"
)

func TestClosest(t *testing.T) {
	names := []string{"tests", "text", "reviewAgent", "timeout", "go", "pain-point"}
	for word, expected := range map[string]string{
		"tets":         "tests",
		"test":         "tests",
		"review_agent": "reviewAgent",
		"timoeut":      "timeout",
		"Go":           "go",
		"painpoint":    "pain-point",
		"banana":       "",
		"x":            "",
		"":             "",
	} {
		assert.Equal(t, expected, suggest.Closest(word, names), word)
	}
	assert.Equal(t, `; did you mean "timeout"?`, suggest.Hint("timeot", names))
	assert.Empty(t, suggest.Hint("banana", names))
}

func TestOrderDoesNotMatter(t *testing.T) {
	word := rapid.StringMatching(`[abc]{1,7}`)
	rapid.Check(t, func(t *rapid.T) {
		typed, names := word.Draw(t, "typed"), rapid.SliceOf(word).Draw(t, "names")
		first := suggest.Closest(typed, names)
		slices.Reverse(names)
		assert.Equal(t, first, suggest.Closest(typed, names))
	})
}
