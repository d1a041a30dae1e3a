package schema_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/schema"
)

func TestSymlinksAreFollowedAndCyclesReported(t *testing.T) {
	root := t.TempDir()
	for _, dir := range []string{"spec", "shared"} {
		require.NoError(t, os.Mkdir(filepath.Join(root, dir), 0o777))
	}
	require.NoError(t, os.WriteFile(filepath.Join(root, "shared", "a.yaml"), []byte("{kind: persona, slug: a, name: A}"), 0o666))
	for link, target := range map[string]string{"spec/shared": "../shared", "shared/loop": ".", "spec/gone.yaml": "nowhere"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip(err)
		}
	}
	graph, err := schema.Load(os.DirFS(root), "./spec/")
	require.NoError(t, err)
	require.Len(t, graph.Artifacts, 1)
	assert.Equal(t, "spec/shared/a.yaml", graph.Artifacts[0].File)
	assert.ErrorContains(t, graph.Problems, "spec/gone.yaml:1:1: cannot be read")
	assert.ErrorContains(t, graph.Problems, "spec/shared/loop:1:1: a symlinked directory inside a symlinked directory")
}

func TestProblemListIsTruncated(t *testing.T) {
	problems := new(schema.Catalog).Parse("a.yaml", []byte(strings.Repeat("- 1\n", 1000))).Problems
	require.Len(t, problems, 201)
	assert.Equal(t, "a.yaml:201:3: there are 800 more problems from this position on", problems[200].String())
}

// The remaining data of an invalid artifact must still decode, since rules read it.
func FuzzParse(f *testing.F) {
	f.Add("{kind: flow, slug: a, feature: [b], steps: [{number: x, text: a}, 7]}")
	f.Add("- {kind: requirement, slug: a, text: 1, code: [.A, 2], tests: ~}\n- &a {kind: aggregate, slug: b, invariants: [*a]}")
	f.Add("{kind: requirement, slug: a, text: x, code: {}}")
	f.Fuzz(func(t *testing.T, text string) {
		file := new(schema.Catalog).Parse("a.yaml", []byte(text))
		for _, a := range file.Artifacts {
			var err error
			switch a.Kind {
			case "flow":
				_, err = schema.As[schema.Flow](a)
			case "requirement":
				_, err = schema.As[schema.Requirement](a)
			case "aggregate":
				_, err = schema.As[schema.Aggregate](a)
			}
			require.NoError(t, err)
			require.True(t, !a.Invalid || len(file.Problems) > 0)
		}
	})
}
