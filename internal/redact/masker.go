package redact

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A Masker replaces secrets in text. It is safe for concurrent use.
type Masker struct {
	secrets      []string
	replacements map[string]string
}

// NewMasker returns a masker that writes replacements[secret] in place of each secret.
func NewMasker(replacements map[string]string) *Masker {
	secrets := slices.DeleteFunc(slices.Sorted(maps.Keys(replacements)), func(secret string) bool { return secret == "" })
	return &Masker{secrets, replacements}
}

// Mask replaces every byte of text that lies within a secret, even where secrets overlap.
func (m *Masker) Mask(text string) string { return m.replaceMatches(text, false, false) }

// MaskExcerpt is [Masker.Mask] for text that was truncated at its start or its
// end, where it also replaces a part of a secret.
func (m *Masker) MaskExcerpt(text []byte, truncatedStart, truncatedEnd bool) []byte {
	if len(m.secrets) == 0 {
		return text
	}
	return []byte(m.replaceMatches(string(text), truncatedStart, truncatedEnd))
}

type match struct {
	start, end  int
	replacement string
}

func (m *Masker) replaceMatches(text string, truncatedStart, truncatedEnd bool) string {
	matches := m.findMatches(text, truncatedStart, truncatedEnd)
	if len(matches) == 0 {
		return text
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var masked strings.Builder
	last := match{end: -1}
	for _, next := range matches {
		if next.end <= last.end {
			continue
		}
		if next.start > last.end {
			masked.WriteString(text[max(last.end, 0):next.start])
		}
		if next.start > last.end || next.replacement != last.replacement {
			masked.WriteString(next.replacement)
		}
		last = next
	}
	masked.WriteString(text[last.end:])
	return masked.String()
}

func (m *Masker) findMatches(text string, truncatedStart, truncatedEnd bool) (matches []match) {
	for _, secret := range m.secrets {
		addMatch := func(start, length int) {
			matches = append(matches, match{start, start + length, m.replacements[secret]})
		}
		for offset := 0; ; offset++ {
			index := strings.Index(text[offset:], secret)
			if index < 0 {
				break
			}
			offset += index
			addMatch(offset, len(secret))
		}
		if truncatedStart && truncatedEnd && text != "" && strings.Contains(secret, text) {
			addMatch(0, len(text))
		}
		for length := 1; (truncatedStart || truncatedEnd) && length < len(secret); length++ {
			if truncatedStart && strings.HasPrefix(text, secret[len(secret)-length:]) {
				addMatch(0, length)
			}
			if truncatedEnd && strings.HasSuffix(text, secret[:length]) {
				addMatch(len(text)-length, length)
			}
		}
	}
	return matches
}
