//go:build linux

package project_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
)

// The test does what the file named order says.
const scriptedModule = `
-- go.mod --
module m
go 1.27
-- a_test.go --
package a
import ("fmt"; "os"; "testing"; "time")
func TestA(t *testing.T) {
	switch order, _ := os.ReadFile("order"); string(order) {
	case "fail\n":
		t.Fail()
	case "wait\n":
		os.WriteFile("waiting", nil, 0o666)
		time.Sleep(time.Minute)
	case "print\n":
		for { fmt.Printf("%01000d", 0) }
	}
}
`

func validateProject(t *testing.T, root, home string) *proof.Result {
	p, err := project.Open(root, project.Options{Home: home})
	require.NoError(t, err)
	v, err := p.Validate(t.Context(), project.Request{})
	require.NoError(t, err)
	return v.Result
}

func TestEightValidationsShareOneMemo(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	var wg sync.WaitGroup
	for i := range 8 {
		tree := gotree.At(t, t.TempDir())
		tree.Write(scriptedModule + "-- order --\n" + []string{"pass\n", "fail\n"}[i%2])
		wg.Go(func() {
			for range 2 {
				assert.Equal(t, []proof.Status{proof.Holds, proof.Fails}[i%2], validateProject(t, tree.Root, home).Root.Status)
			}
		})
	}
	wg.Wait()
}

func TestAKilledValidationLeavesNoVerdictAndNoFiles(t *testing.T) {
	if root := os.Getenv("KILLED_ROOT"); root != "" {
		validateProject(t, root, os.Getenv("KILLED_HOME"))
		return
	}
	tree, home, temp := gotree.At(t, t.TempDir()), t.TempDir(), t.TempDir()
	tree.Write(scriptedModule + "-- order --\nwait\n")
	t.Setenv("TMPDIR", temp)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "KILLED_ROOT="+tree.Root, "KILLED_HOME="+home)
	require.NoError(t, child.Start())
	require.Eventually(t, func() bool { return os.Remove(filepath.Join(tree.Root, "waiting")) == nil }, 2*time.Minute, 10*time.Millisecond)
	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	listLeftovers := func() []os.DirEntry {
		list, err := os.ReadDir(temp)
		require.NoError(t, err)
		return list
	}
	require.NotEmpty(t, listLeftovers())

	tree.Write("-- order --\nfail\n")
	assert.Equal(t, proof.Fails, validateProject(t, tree.Root, home).Root.Status)
	assert.Empty(t, listLeftovers())
}

func TestATestThatPrintsWithoutEndIsStopped(t *testing.T) {
	t.Parallel()
	tree := gotree.At(t, t.TempDir())
	tree.Write(scriptedModule + "-- order --\nprint\n-- warrant.json --\n{\"go\": {\"timeout\": \"500ms\"}}\n")
	summary := gotree.Show(validateProject(t, tree.Root, t.TempDir()), "m.tests_pass")
	assert.Regexp(t, `^open\n`, summary)
	assert.Contains(t, summary, "TestA started and never ended")
	assert.Less(t, len(summary), 20<<10)
}

func TestAPipeInPlaceOfTheIndexIsReplaced(t *testing.T) {
	t.Parallel()
	tree := gotree.At(t, t.TempDir())
	tree.Write(scriptedModule)
	index := filepath.Join(tree.Root, certificate.IndexFile)
	require.NoError(t, syscall.Mkfifo(index, 0o600))
	validateProject(t, tree.Root, t.TempDir())
	info, err := os.Stat(index)
	require.NoError(t, err)
	assert.True(t, info.Mode().IsRegular())
}
