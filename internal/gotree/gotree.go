// Package gotree makes small Go modules and evaluates sources on them, for tests.
package gotree

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
)

// A Tree is a directory of Go code with a memo of its own.
type Tree struct {
	Root string
	t    testing.TB
	memo *memo.Local
}

// At returns the tree in an existing directory.
func At(t testing.TB, root string) *Tree { return &Tree{root, t, &memo.Local{Dir: t.TempDir()}} }

// New writes an archive as the module example.com/m, which may import whatever Warrant does.
func New(t testing.TB, archive string) *Tree {
	tree := At(t, t.TempDir())
	goModPath, err := exec.Command("go", "env", "GOMOD").Output()
	require.NoError(t, err)
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(filepath.Dir(string(goModPath)), name))
		require.NoError(t, err)
		text = bytes.Replace(text, []byte("module github.com/warrantproof/warrant"), []byte("module example.com/m"), 1)
		require.NoError(t, os.WriteFile(filepath.Join(tree.Root, name), text, 0o666))
	}
	tree.Write(archive)
	return tree
}

// Write adds or replaces the files of an archive.
func (tree *Tree) Write(archive string) {
	for _, file := range txtar.Parse([]byte(archive)).Files {
		name := filepath.Join(tree.Root, file.Name)
		require.NoError(tree.t, os.MkdirAll(filepath.Dir(name), 0o777))
		require.NoError(tree.t, os.WriteFile(name, file.Data, 0o666))
	}
}

// Replace edits one file.
func (tree *Tree) Replace(name, old, replacement string) {
	text, err := os.ReadFile(filepath.Join(tree.Root, name))
	require.NoError(tree.t, err)
	require.Contains(tree.t, string(text), old)
	require.NoError(tree.t, os.WriteFile(filepath.Join(tree.Root, name), bytes.Replace(text, []byte(old), []byte(replacement), 1), 0o666))
}

// Append adds text to the end of one file.
func (tree *Tree) Append(name, text string) {
	before, err := os.ReadFile(filepath.Join(tree.Root, name))
	require.NoError(tree.t, err)
	require.NoError(tree.t, os.WriteFile(filepath.Join(tree.Root, name), append(before, text...), 0o666))
}

// Sources gives evidence a name, which becomes the id of its claim.
type Sources map[string]proof.Primitive

// Evaluate runs the sources that build returns.
func (tree *Tree) Evaluate(build func(*tooling.Workspace) Sources) *proof.Result {
	return tree.EvaluateVariants(build, tooling.Settings{})
}

// EvaluateVariants calls build with a workspace for each of variants, and runs all the sources in one evaluation.
func (tree *Tree) EvaluateVariants(build func(*tooling.Workspace) Sources, variants ...tooling.Settings) *proof.Result {
	newClaim := func(id string) proof.Claim {
		return proof.Claim{ID: id, What: "It holds.", Why: "It is tested.", Prevents: "A defect."}
	}
	plan := proof.Plan{Build: func(_ context.Context, p *proof.Pass) (proof.Tree, error) {
		sources := Sources{}
		for _, settings := range variants {
			w, err := tooling.Load(p, settings)
			if err != nil {
				return proof.Tree{}, err
			}
			maps.Copy(sources, build(w))
		}
		var parts []proof.Conclusion
		for id, source := range sources {
			c := newClaim(id)
			c.Justification = proof.Justification{Gap: proof.Decidability, Explanation: "What a program does shows only when it runs."}
			parts = append(parts, c.By(source))
		}
		return proof.Tree{Root: newClaim("all").From(parts...)}, nil
	}}
	result, err := plan.Evaluate(tree.t.Context(), proof.Options{Root: tree.Root, Memo: tree.memo})
	require.NoError(tree.t, err)
	return result
}

// Show returns a claim's status, and then a line for each observation of its evidence.
func Show(result *proof.Result, id string) string {
	node := result.Root.Find(id)
	lines := []string{node.Status.String()}
	for _, e := range node.Evidence {
		for _, o := range e.Observations {
			line := fmt.Sprintf("%s %s:%d %s", o.Outcome, o.File, o.Line, o.Subject)
			if len(o.Facts) > 0 {
				line += " " + strings.TrimPrefix(fmt.Sprint(o.Facts), "map")
			}
			lines = append(lines, strings.TrimSuffix(line+": "+o.Detail, ": "))
		}
		if e.Error != "" {
			lines = append(lines, "error: "+e.Error)
		}
	}
	return strings.Join(lines, "\n")
}

// Recomputed returns the ids of the rules and steps that ran and start with prefix.
func Recomputed(result *proof.Result, prefix string) (ids []string) {
	for _, miss := range result.Stats.Misses {
		if strings.HasPrefix(miss.ID, prefix) {
			ids = append(ids, miss.ID)
		}
	}
	return ids
}
