package redact_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/redact"
)

func TestMask(t *testing.T) {
	masker := redact.NewMasker(map[string]string{
		"abcd": "<1>", "cdef": "<2>", "bc": "<3>", "abcdx": "<4>", "zz": "<5>", "clé": "<6>", "<1>": "<7>", "": "<empty>",
	})
	for _, c := range []struct{ name, text, expected string }{
		{"empty text", "", ""},
		{"no secret", "ab cd", "ab cd"},
		{"every occurrence", "zz, zz and zz", "<5>, <5> and <5>"},
		{"overlapping secrets", "-abcdef-", "-<1><2>-"},
		{"nested secret", "-abcd-", "-<1>-"},
		{"secret that is a prefix of another", "-abcdx-", "-<4>-"},
		{"secret that overlaps itself", "-zzz-", "-<5>-"},
		{"adjacent secrets", "bczz", "<3><5>"},
		{"adjacent secrets with one replacement", "bcbc", "<3>"},
		{"multi-byte secret", "é clé é", "é <6> é"},
		{"replacements are not masked again", "abcd <1>", "<1> <7>"},
	} {
		t.Run(c.name, func(t *testing.T) { assert.Equal(t, c.expected, masker.Mask(c.text)) })
	}
}

func TestMaskExcerpt(t *testing.T) {
	masker := redact.NewMasker(map[string]string{"secret": "*"})
	for _, c := range []struct {
		text                         string
		truncatedStart, truncatedEnd bool
		expected                     string
	}{
		{"cret secret sec", false, false, "cret * sec"},
		{"cret secret sec", true, false, "* * sec"},
		{"cret secret sec", false, true, "cret * *"},
		{"cret secret sec", true, true, "* * *"},
		{"sec and cret", true, true, "sec and cret"},
		{"ecre", true, true, "*"},
		{"ecre", true, false, "ecre"},
		{"ecre", false, true, "ecre"},
		{"", true, true, ""},
	} {
		assert.Equal(t, c.expected, string(masker.MaskExcerpt([]byte(c.text), c.truncatedStart, c.truncatedEnd)), "%+v", c)
	}
}

func TestMaskerWithoutSecretsReturnsText(t *testing.T) {
	masker := redact.NewMasker(nil)
	assert.Equal(t, "text", masker.Mask("text"))
	assert.Equal(t, "text", string(masker.MaskExcerpt([]byte("text"), true, true)))
}

// A three-letter alphabet makes overlaps frequent. The oracle marks each byte
// of the whole text that lies within a secret, by comparing at every offset.
func TestNoSecretByteSurvivesMasking(t *testing.T) {
	overlapCount, splitCount := 0, 0
	for seed := range uint64(10_000) {
		random := rand.New(rand.NewPCG(seed, 0))
		secrets, text := generateSecretsAndText(random)
		replacements := map[string]string{}
		for _, secret := range secrets {
			replacements[secret] = []string{"*", "#"}[random.IntN(2)]
		}
		masker := redact.NewMasker(replacements)

		coverCounts := make([]int, len(text))
		for secret := range replacements {
			for offset := range len(text) {
				if strings.HasPrefix(text[offset:], secret) {
					for i := range len(secret) {
						coverCounts[offset+i]++
					}
				}
			}
		}
		// removeSecretBytes returns the bytes of text[start:end] that masking may keep.
		removeSecretBytes := func(start, end int) string {
			var kept []byte
			for i := start; i < end; i++ {
				if coverCounts[i] == 0 {
					kept = append(kept, text[i])
				}
			}
			return string(kept)
		}
		removeReplacements := strings.NewReplacer("*", "", "#", "").Replace

		masked := masker.Mask(text)
		require.Equal(t, removeSecretBytes(0, len(text)), removeReplacements(masked), "seed %d: secrets %q, text %q", seed, secrets, text)
		for _, secret := range secrets {
			require.NotContains(t, masked, secret, "seed %d: text %q", seed, text)
		}

		middle := random.IntN(len(text))
		for _, bounds := range [][2]int{{0, middle}, {middle, len(text)}, {middle, middle + 1 + random.IntN(len(text)-middle)}} {
			start, end := bounds[0], bounds[1]
			excerpt := string(masker.MaskExcerpt([]byte(text[start:end]), start > 0, end < len(text)))
			// At a truncated end the masker also replaces text that only resembles part of a secret.
			require.Contains(t, removeSecretBytes(start, end), removeReplacements(excerpt),
				"seed %d: secrets %q, text %q, excerpt [%d:%d] masked as %q", seed, secrets, text, start, end, excerpt)
			require.Equal(t, strings.Count(text[start:end], " "), strings.Count(excerpt, " "), "seed %d: no secret contains a space", seed)
		}
		if coverCounts[middle] > 1 {
			overlapCount++
		}
		if middle > 0 && coverCounts[middle-1] > 0 && coverCounts[middle] > 0 {
			splitCount++
		}
	}
	assert.Greater(t, overlapCount, 500, "too few cases truncate inside overlapping secrets")
	assert.Greater(t, splitCount, 500, "too few cases truncate inside a secret")
}

// generateSecretsAndText returns a non-empty text of secrets, random letters and spaces.
func generateSecretsAndText(random *rand.Rand) (secrets []string, text string) {
	generateString := func(alphabet string, length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(letters)
	}
	for range 1 + random.IntN(4) {
		secrets = append(secrets, generateString("abc", 2+random.IntN(6)))
	}
	for range 1 + random.IntN(6) {
		text += generateString("abc ", random.IntN(4)) + secrets[random.IntN(len(secrets))]
	}
	return secrets, text + generateString("abc ", random.IntN(4))
}
