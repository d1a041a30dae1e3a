package gotree

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/testutil"
)

// CopyModule copies the module in source to root, and downloads its dependencies. It
// handles a failed download as [testutil.Need] does. With dirs, it copies only those packages.
func CopyModule(t testing.TB, root, source string, dirs ...string) {
	t.Helper()
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	for _, dir := range dirs {
		require.NoError(t, os.CopyFS(filepath.Join(root, dir), os.DirFS(filepath.Join(source, dir))))
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(source, name))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(root, name), text, 0o666))
	}
	download := exec.CommandContext(t.Context(), "go", "list", "-deps", "-test", "./...")
	download.Dir = root
	if output, err := download.CombinedOutput(); err != nil {
		testutil.Need(t, fmt.Errorf("download the dependencies of %s: %w\n%s", source, err, output))
	}
}
