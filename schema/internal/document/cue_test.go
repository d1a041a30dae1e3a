package document_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/schema/internal/document"
)

var literalFiles = []string{
	"",
	"// Comment\npackage p\n\n// Comment\nkind: \"page\"\nslug:   \"a\" // Comment\n",
	"\n\n[\n\t{a: 1},\n\t{a: [true, false, null, [], {}]},\n]",
	"\n {a: 1, b: {\n// Comment\n}}",
	"go: race: true\nenv: []\ngo: short: true\ngo: x: y: 1\ngo: {x: z: 2}",
	"a: 0, b: -0, c: 1_000, d: 0x1f, e: 1.50, f: 1e3, g: -2.5Mi, h: .5, i: 0o17",
	"a: \"\"\"\n\tx\\t\\u00e9\n\t\"\"\"\nb: #\"\\d\"#\n\"c d\": 1, \"_e\": 2, \"#f\": 3, \"e\\u0301\": 4, $g: 5, if: 6",
	`"text"`,
}

func TestLiteralsNeedNoEvaluation(t *testing.T) {
	for _, text := range literalFiles {
		_, errs := document.Parse("a.cue", []byte(text))
		assert.Empty(t, errs, text)
	}
}

func TestOtherCUENeedsEvaluation(t *testing.T) {
	for _, text := range []string{
		"a: b, b: 1", "a: 1 + 1", "a: 1 | 2", "a: int", `a: "\(1)"`, `("a"): 1`, "#A: 1", "_a: 1", "a?: 1", "[string]: 1", "let a = 1", "a: 'x'",
		"a: [...]", "a: {{b: 1}}", "if true {a: 1}", "a: [for x in [1] {x}]", "import \"list\"\na: 1", "a: len([])", "a: b: 1\na: [1]", "a: _|_",
	} {
		documents, errs := document.Parse("a.cue", []byte(text))
		assert.Empty(t, documents, text)
		assert.Equal(t, []*document.Error{document.ErrNeedsEvaluation}, errs, text)
	}
}

func FuzzLiteralsAgreeWithTheEvaluator(f *testing.F) {
	for _, text := range literalFiles {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		actual, errs := document.Parse("a.cue", []byte(text))
		if len(errs) > 0 {
			return
		}
		expected, err := document.EvaluateCUE("a.cue", []byte(text))
		require.Nil(t, err)
		require.Len(t, actual, len(expected))
		for i := range expected {
			assertEqualNodes(t, expected[i], actual[i])
		}
	})
}

// assertEqualNodes ignores the order of members, which CUE does not define.
func assertEqualNodes(t *testing.T, expected, actual *document.Node) {
	require.Equal(t, []any{expected.Type, expected.Text, len(expected.Items), len(expected.Members)}, []any{actual.Type, actual.Text, len(actual.Items), len(actual.Members)})
	// An object that is reopened has several positions.
	if expected.Type != document.Object {
		assert.Equal(t, expected.Position, actual.Position, "%s", expected.AppendJSON(nil))
	}
	for i, item := range expected.Items {
		assertEqualNodes(t, item, actual.Items[i])
	}
	for _, m := range expected.Members {
		require.True(t, slices.ContainsFunc(actual.Members, func(other document.Member) bool { return other.Key == m.Key }), m.Key)
		assertEqualNodes(t, m.Value, actual.Get(m.Key))
	}
}
