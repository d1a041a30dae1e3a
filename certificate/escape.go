package certificate

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"
)

// escapeText losslessly encodes s as one line of valid UTF-8: "%", control characters and invalid bytes become %XX.
func escapeText(s string) string { return escapeWithLimit(s, utf8.MaxRune+1) }

// escapeKey also escapes non-ASCII bytes, so that map keys have the same order in UTF-8 and UTF-16.
func escapeKey(s string) string { return escapeWithLimit(s, utf8.RuneSelf) }

func escapeWithLimit(s string, limit rune) string {
	prefixLength := 0
	for prefixLength < len(s) && s[prefixLength] >= ' ' && s[prefixLength] < 0x7f && s[prefixLength] != '%' {
		prefixLength++
	}
	if prefixLength == len(s) {
		return s
	}
	escaped := []byte(s[:prefixLength])
	for rest := s[prefixLength:]; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		if r < ' ' || r == 0x7f || r == '%' || r >= limit || r == utf8.RuneError && size == 1 {
			escaped, size = fmt.Appendf(escaped, "%%%02X", rest[0]), 1
		} else {
			escaped = append(escaped, rest[:size]...)
		}
		rest = rest[size:]
	}
	return string(escaped)
}

// unescapeText inverts escape or escapeKey, and reports whether s is the canonical encoding.
func unescapeText(s string, escape func(string) string) (string, bool) {
	if !strings.Contains(s, "%") {
		return s, escape(s) == s
	}
	text, err := url.PathUnescape(s)
	return text, err == nil && escape(text) == s
}
