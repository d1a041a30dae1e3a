//go:build unix

package fsutil_test

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/fsutil"
)

func readText(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestWriteOutputReplacesTheTargetOfALink(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("a/b", 0o777))
	require.NoError(t, os.Symlink("a/b", "directory"))
	require.NoError(t, os.Symlink("../target", "a/b/link"))
	require.NoError(t, fsutil.WriteOutput("directory/link", []byte("first")), "a dangling link")
	require.NoError(t, os.Chmod("a/target", 0o640))
	reader, err := os.Open("a/target")
	require.NoError(t, err)
	defer reader.Close()

	require.NoError(t, fsutil.WriteOutput("directory/link", []byte("second")))
	assert.Equal(t, "second", readText(t, "a/target"))
	old, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, "first", string(old), "the old file was replaced, not overwritten")
	info, err := os.Stat("a/target")
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o640), info.Mode())
	_, err = os.Readlink("a/b/link")
	assert.NoError(t, err)
	entries, err := os.ReadDir("a")
	require.NoError(t, err)
	assert.Len(t, entries, 2, "no temporary file remains")
}

func TestWriteOutputWritesToPipesAndDescriptors(t *testing.T) {
	dir := t.TempDir()
	pipe, received := filepath.Join(dir, "pipe"), make(chan []byte)
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	go func() {
		data, _ := os.ReadFile(pipe) // an error fails the comparison
		received <- data
	}()
	require.NoError(t, fsutil.WriteOutput(pipe, []byte("text")))
	assert.Equal(t, "text", string(<-received))

	file, err := os.Create(filepath.Join(dir, "file"))
	require.NoError(t, err)
	defer file.Close()
	require.NoError(t, fsutil.WriteOutput(fmt.Sprintf("/dev/fd/%d", file.Fd()), []byte("text")))
	data := make([]byte, len("text"))
	_, err = file.ReadAt(data, 0)
	require.NoError(t, err, "the descriptor still refers to the written file")
	assert.Equal(t, "text", string(data))
}

func TestWriteOutputErrors(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Symlink("loop", "loop"))
	for _, path := range []string{"absent/file", ".", "loop"} {
		assert.ErrorContains(t, fsutil.WriteOutput(path, nil), path)
	}
	assert.NoDirExists(t, "absent")
}

func TestWriteOutputRespectsPermissions(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root ignores permissions")
	}
	dir := t.TempDir()
	readOnly, writable := filepath.Join(dir, "read-only"), filepath.Join(dir, "writable")
	require.NoError(t, os.WriteFile(readOnly, []byte("old"), 0o400))
	require.NoError(t, os.WriteFile(writable, []byte("old"), 0o600))
	assert.ErrorIs(t, fsutil.WriteOutput(readOnly, []byte("new")), fs.ErrPermission)
	assert.Equal(t, "old", readText(t, readOnly))

	require.NoError(t, os.Chmod(dir, 0o500))
	t.Cleanup(func() { assert.NoError(t, os.Chmod(dir, 0o700)) })
	require.NoError(t, fsutil.WriteOutput(writable, []byte("new")))
	assert.Equal(t, "new", readText(t, writable))
}
