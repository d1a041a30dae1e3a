//go:build linux || darwin

package fsutil

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRemoveAbandonedSkipsLockedAndForeignDirectories(t *testing.T) {
	parent, elsewhere := t.TempDir(), t.TempDir()
	used, err := NewTempDir(parent)
	require.NoError(t, err)
	abandoned, err := NewTempDir(parent)
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Join(abandoned.Path, "a", "b"), 0o700))
	require.NoError(t, os.Chmod(filepath.Join(abandoned.Path, "a"), 0o500))
	require.NoError(t, abandoned.lock.Close()) // as the end of a process does
	other, link := filepath.Join(parent, tempPrefix+"stable"), filepath.Join(parent, tempPrefix+"LINKED")
	require.NoError(t, os.Mkdir(other, 0o700))
	require.NoError(t, os.Symlink(elsewhere, link))

	RemoveAbandoned(parent)
	names, err := filepath.Glob(filepath.Join(parent, "*"))
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{used.Path, other, link}, names)
	used.Remove()
	assert.NoDirExists(t, used.Path)
}

func TestRemoveAbandonedNeverRemovesANewDirectory(t *testing.T) {
	parent := t.TempDir()
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 100 {
				if dir, err := NewTempDir(parent); assert.NoError(t, err) {
					RemoveAbandoned(parent)
					assert.DirExists(t, dir.Path)
					dir.Remove()
				}
			}
		})
	}
	wg.Wait()
}
