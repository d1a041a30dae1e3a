package memo_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/memo"
)

func TestOtherProgramsFilesAreKept(t *testing.T) {
	m := &memo.Local{Dir: t.TempDir(), Limit: 10 * 4096}
	writeOldFile := func(name string) string {
		path := filepath.Join(m.Dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte("not a record"), 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-48*time.Hour)))
		return path
	}
	var paths []string
	for _, name := range []string{"db/dump.sql", "ca/sub/file", "ff", "locks/mine", "ab/" + strings.Repeat("c", 62), "ab/.swap.tmp"} {
		paths = append(paths, writeOldFile(name))
	}
	abandoned := writeOldFile("ab/." + strings.Repeat("A", 26) + ".tmp")

	for i := range 30 {
		require.NoError(t, m.Put(t.Context(), newKey(i), nil))
	}
	usage, err := m.Usage()
	require.NoError(t, err)
	assert.Equal(t, 7, usage.Records, "trimming ran")
	require.NoError(t, m.Clean())
	usage, err = m.Usage()
	require.NoError(t, err)
	assert.Zero(t, usage.Records)
	for _, path := range paths {
		assert.FileExists(t, path)
	}
	assert.NoFileExists(t, abandoned)
}
