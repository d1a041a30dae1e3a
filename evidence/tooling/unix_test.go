//go:build unix

package tooling_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

const passingTest = "import \"testing\"\nfunc TestA(*testing.T) {}\n"

func TestUnusualPathsAndSpecialFiles(t *testing.T) {
	t.Parallel()
	tree := gotree.At(t, filepath.Join(t.TempDir(), "job@2 a...b"))
	tree.Write("-- go.mod --\nmodule (\n\tm\n)\ngo 1.27\n-- a_test.go --\npackage a\n" + passingTest +
		"-- finding/a.go --\npackage a\nimport \"fmt\"\nfunc F() { fmt.Printf(\"%d\") }\n" +
		"-- left/go.mod --\n// Not for Go.\n-- left/out/a.go --\nbroken\n-- links/odd\tname --\n")
	for link, target := range map[string]string{"links/directory.go": "..", "links/loop": "loop", "links/up": ".."} {
		require.NoError(t, os.Symlink(target, filepath.Join(tree.Root, link)))
	}
	require.NoError(t, syscall.Mkfifo(filepath.Join(tree.Root, "pipe"), 0o600))

	result := tree.Evaluate(newStaticSources)
	assert.Equal(t, map[string]string{"build:m": "✓", "vet:m": "✓", "build:m/finding": "✓", "vet:m/finding": "✗"}, collectMarks(result, ""))
	if assert.Len(t, result.Exempt, 1) {
		assert.Equal(t, "./left", result.Exempt[0].ID)
	}
	assert.Empty(t, tree.Evaluate(newStaticSources).Stats.Misses)

	require.NoError(t, os.Rename(filepath.Join(tree.Root, "pipe"), filepath.Join(tree.Root, "pipe.go")))
	_, err := proof.Plan{Build: func(_ context.Context, p *proof.Pass) (proof.Tree, error) {
		_, err := tooling.Load(p, tooling.Settings{})
		return proof.Tree{}, err
	}}.Evaluate(t.Context(), proof.Options{Root: tree.Root})
	assert.ErrorContains(t, err, "pipe.go is a pipe")
}

func TestAddedFileInvalidatesBuild(t *testing.T) {
	for _, name := range []string{"default.pgo", "vendor/README"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\nrequire d v1.0.0\nreplace d => ./_d\n-- _d/go.mod --\nmodule d\n"+
				"-- a.go --\npackage main\nfunc main() {}\n")
			require.Equal(t, proof.Holds, tree.Evaluate(newStaticSources).Root.Status)
			tree.Write("-- " + name + " --\ntext\n")
			assert.Equal(t, proof.Fails, tree.Evaluate(newStaticSources).Root.Status)
		})
	}
}

func TestTransientGoFailureIsNotReplayed(t *testing.T) {
	program, err := exec.LookPath("go")
	require.NoError(t, err)
	for name, c := range map[string]struct{ argument, stderr, expected string }{
		"the package is not assumed to have no tests": {"-test=true", "fatal error", "fails\nfailed :0 : fatal error"},
		"a full disk is an error, not a failure":      {"-vet=off", "link: no space left on device", "open\nerror: go could not finish: no space left on device"},
	} {
		t.Run(name, func(t *testing.T) {
			bin := t.TempDir()
			script := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *%s*) cat \"$0.stderr\" >&2 && exit 2;; esac\nexec '%s' \"$@\"\n", c.argument, program)
			require.NoError(t, os.WriteFile(filepath.Join(bin, "go"), []byte(script), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(bin, "go.stderr"), []byte(c.stderr), 0o600))
			t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
			tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\n-- a_test.go --\npackage a\n"+passingTest)
			assert.Equal(t, c.expected, gotree.Show(tree.Evaluate(newTestSources), "m"))
			require.NoError(t, os.Remove(filepath.Join(bin, "go.stderr")))
			assert.Equal(t, proof.Holds, tree.Evaluate(newTestSources).Root.Status)
		})
	}
}

func TestPositionedBuildErrorIsNotReplayed(t *testing.T) {
	program, err := exec.LookPath("go")
	require.NoError(t, err)
	bin := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *-export*) cat \"$0.json\" 2>/dev/null && exit;; esac\nexec '%s' \"$@\"\n", program)
	require.NoError(t, os.WriteFile(filepath.Join(bin, "go"), []byte(script), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(bin, "go.json"), []byte(`{"Match": ["."], "Error": {"Err": "# m\n./a.go:2:8: could not import os"}}`), 0o600))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\n-- a.go --\npackage a\nimport _ \"os\"\n")
	assert.Equal(t, "fails\nfailed a.go:2 : could not import os", gotree.Show(tree.Evaluate(newStaticSources), "build:m"))
	require.NoError(t, os.Remove(filepath.Join(bin, "go.json")))
	assert.Equal(t, proof.Holds, tree.Evaluate(newStaticSources).Root.Status)
}

func TestUnreadableDirectoryCanBeIgnored(t *testing.T) {
	t.Parallel()
	tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\nignore ./data\n-- a.go --\npackage a\n")
	require.NoError(t, os.Mkdir(filepath.Join(tree.Root, "data"), 0))
	tree.Write("-- .gitignore --\ndata\n")
	require.NoError(t, exec.Command("git", "init", tree.Root).Run())
	if _, err := os.ReadDir(filepath.Join(tree.Root, "data")); err == nil {
		t.Skip("this user can read every directory")
	}
	assert.Equal(t, proof.Holds, tree.Evaluate(newStaticSources).Root.Status)
}
