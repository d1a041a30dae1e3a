package sanitize_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/internal/sanitize"
)

func TestLine(t *testing.T) {
	assert.Equal(t, `a\nb\x1b[2J\u202e\xff\u009b\t`, sanitize.Line("a\nb\x1b[2J\u202e\xff\u009b\t"))
	const ordinary = `héllo 世界 👩‍💻 "C:\dir" �`
	assert.Equal(t, ordinary, sanitize.Line(ordinary))
}

func TestBlocks(t *testing.T) {
	assert.Equal(t, "> red\n> \tb\\rc\n", sanitize.Indent("> ", "\x1b[31mred\x1b[0m\r\n\tb\rc"))
	assert.Equal(t, "1\n… 3 more lines\n5", sanitize.Excerpt("\n1\n2\n3\n4\n5\n\n", 3, 20))
	assert.Equal(t, "one two\nthree\n\n    abcd\nabcdefgh\nij", sanitize.Wrap("one two three\n\n\tabcd\nabcdefghij", 8))
	assert.Equal(t, "世界…", sanitize.Clip("世界世界", 3))
	assert.Equal(t, "世界世", sanitize.Clip("世界世", 3))
}

func FuzzSafe(f *testing.F) {
	f.Add("a\x1b\x1b[0m[2J\r\n\u2028\xc2")
	f.Fuzz(func(t *testing.T, s string) {
		line, block := sanitize.Line(s), sanitize.Excerpt(s, 3, 20)
		assert.Equal(t, line, sanitize.Line(line))
		assert.LessOrEqual(t, strings.Count(block, "\n"), 2)
		for _, out := range []string{line, strings.NewReplacer("\n", "", "\t", "").Replace(block)} {
			assert.True(t, utf8.ValidString(out))
			assert.False(t, strings.ContainsFunc(out, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl) }))
		}
	})
}
