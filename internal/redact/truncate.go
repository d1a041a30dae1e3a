package redact

import (
	"strings"
	"unicode/utf8"
)

// Start returns at most the first n bytes of text. It truncates at a word boundary, since a
// partial secret would not be masked.
func Start(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && (!utf8.RuneStart(text[n]) || isWordByte(text[n-1]) && isWordByte(text[n])) {
		n--
	}
	return text[:n]
}

// End is [Start] for the last n bytes. It prefers a line boundary, which also keeps a secret
// of several words intact.
func End(text string, n int) string {
	if len(text) <= n {
		return text
	}
	start := len(text) - n
	if _, lines, ok := strings.Cut(text[start-1:], "\n"); ok && len(lines) > n/2 {
		return lines
	}
	for start < len(text) && (!utf8.RuneStart(text[start]) || isWordByte(text[start-1]) && isWordByte(text[start])) {
		start++
	}
	return text[start:]
}

// isWordByte reports whether a byte may be part of a key, a password or a URL.
func isWordByte(b byte) bool { return ' ' < b && b < utf8.RuneSelf && b != '"' }
