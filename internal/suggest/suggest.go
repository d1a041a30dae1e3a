// Package suggest finds the closest match for a mistyped name.
package suggest

import (
	"fmt"
	"strings"
)

// Closest returns the candidate with the least edit distance to word, or "" if none is close enough to be a typo.
// Letter case, hyphens and underscores are ignored, and the result does not depend on the order of candidates.
func Closest(word string, candidates []string) string {
	typed := normalizeName(word)
	best, limit := "", min(max(len(typed)/3, 1), 3)
	for _, candidate := range candidates {
		if candidate == word {
			continue
		}
		other := normalizeName(candidate)
		d := computeEditDistance(typed, other, limit)
		// Replacing every letter of a very short word is not a typo.
		if d > limit || d >= max(len(typed), len(other)) {
			continue
		}
		if best == "" || d < limit || candidate < best {
			best, limit = candidate, d
		}
	}
	return best
}

// Hint returns `; did you mean "x"?` for the end of a message, or "" if
// [Closest] finds nothing.
func Hint(word string, candidates []string) string {
	if best := Closest(word, candidates); best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return ""
}

func normalizeName(s string) []byte {
	return []byte(strings.Map(func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return r
	}, strings.ToLower(s)))
}

// computeEditDistance counts insertions, deletions, substitutions and adjacent transpositions. It returns
// limit+1 if there are more than limit, and tries at most 4^limit alignments.
func computeEditDistance(a, b []byte, limit int) int {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	lengthDifference := max(len(a)-len(b), len(b)-len(a))
	if len(a) == 0 || len(b) == 0 {
		return min(lengthDifference, limit+1)
	}
	if limit == 0 || lengthDifference > limit {
		return limit + 1
	}
	rest := min(computeEditDistance(a[1:], b[1:], limit-1), computeEditDistance(a[1:], b, limit-1), computeEditDistance(a, b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		rest = min(rest, computeEditDistance(a[2:], b[2:], limit-1))
	}
	return rest + 1
}
