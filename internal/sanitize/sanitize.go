// Package sanitize makes untrusted text safe to print: it cannot move the cursor,
// change colours, reorder what is read, or start a line of its own.
package sanitize

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one line. Control characters, line breaks, invisible
// formatting and invalid bytes are escaped as in a Go string.
func Line(s string) string { return escapeControls(s, "") }

// Text is [Line] for a block, such as a program's output. It keeps newlines and tabs, and removes
// colour codes. The caller must visibly delimit the block, as [Indent] does.
func Text(s string) string {
	if strings.Contains(s, "\x1b[") {
		s = colorCodePattern().ReplaceAllString(s, "")
	}
	return escapeControls(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t")
}

var colorCodePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })

// Indent returns the lines of [Text], each with prefix before it and a newline after it.
func Indent(prefix, s string) string {
	var b strings.Builder
	for line := range strings.Lines(Text(s)) {
		b.WriteString(prefix)
		b.WriteString(strings.TrimSuffix(line, "\n"))
		b.WriteByte('\n')
	}
	return b.String()
}

// Clip truncates s to at most n characters, the last of which is then an ellipsis.
func Clip(s string, n int) string {
	count, end := 0, 0
	for i := range s {
		if count++; count > n {
			return s[:end] + "…"
		}
		end = i
	}
	return s
}

// Excerpt returns [Text] of s without leading and trailing blank lines, truncated to maxLines lines of width
// characters. It keeps the head, where a failure reports its cause, and the tail, where a crash does.
func Excerpt(s string, maxLines, width int) string {
	all := strings.Split(strings.TrimLeft(strings.TrimRightFunc(s, unicode.IsSpace), "\r\n"), "\n")
	if len(all) > maxLines {
		tail := maxLines / 3
		head := maxLines - tail - 1
		all[head] = fmt.Sprintf("… %d more lines", len(all)-head-tail)
		all = append(all[:head+1], all[len(all)-tail:]...)
	}
	for i, line := range all {
		all[i] = Clip(Text(strings.TrimSuffix(line, "\r")), width)
	}
	return strings.Join(all, "\n")
}

// Wrap breaks the lines of s that have more than width characters, at a space
// where there is one. Tabs become spaces, since their width is unknown.
func Wrap(s string, width int) string {
	var b strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(s, "\t", "    ")) {
		rest := []rune(strings.TrimSuffix(line, "\n"))
		for len(rest) > width {
			end, next := width, width
			for i := width; i > width/2; i-- {
				if rest[i] == ' ' {
					end, next = i, i+1
					break
				}
			}
			b.WriteString(string(rest[:end]) + "\n")
			rest = rest[next:]
		}
		b.WriteString(string(rest) + "\n")
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func escapeControls(s, keep string) string {
	var b strings.Builder
	copiedLength := 0
	for i := 0; i < len(s); {
		if ' ' <= s[i] && s[i] <= '~' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if r == utf8.RuneError && size == 1 || isNonPrinting(r) && !strings.ContainsRune(keep, r) {
			quoted := strconv.QuoteToASCII(s[i : i+size])
			b.WriteString(s[copiedLength:i])
			b.WriteString(quoted[1 : len(quoted)-1])
			copiedLength = i + size
		}
		i += size
	}
	if copiedLength == 0 {
		return s
	}
	return b.String() + s[copiedLength:]
}

func isNonPrinting(r rune) bool {
	const nonJoiner, joiner = 0x200c, 0x200d // scripts and emoji need these
	return r != nonJoiner && r != joiner && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}
