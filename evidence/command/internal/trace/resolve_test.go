//go:build linux && (amd64 || arm64)

package trace

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// In random trees of directories, files and links, resolve returns the same path as the kernel.
func TestResolveMatchesKernel(t *testing.T) {
	self := thread(os.Getpid())
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		// Paths have at most four components, so at this depth most stay inside the temporary directory.
		root := filepath.Join(absoluteRealPath(t.TempDir()), "1", "2", "3", "4")
		require.NoError(t, os.MkdirAll(root, 0o700))
		joinRandomNames := func(maxParts int, names ...string) string {
			parts := make([]string, 1+random.IntN(maxParts))
			for i := range parts {
				parts[i] = names[random.IntN(len(names))]
			}
			return strings.Join(parts, "/")
		}
		randomPath := func() string {
			return joinRandomNames(1, "./", root+"/") + joinRandomNames(4, "a", "b", "c", "a", "b", "c", "..", ".", "")
		}

		// The parent must be a real directory, so that nothing is created outside the tree.
		for range 30 {
			name := filepath.Join(root, joinRandomNames(3, "a", "b", "c"))
			if dir := filepath.Dir(name); readFileType(name) != typeAbsent || readFileType(dir) != typeDirectory || absoluteRealPath(dir) != dir {
				continue
			}
			switch random.IntN(5) {
			case 0:
				require.NoError(t, os.WriteFile(name, nil, 0o600))
			case 1, 2:
				require.NoError(t, os.Symlink(randomPath(), name))
			default:
				require.NoError(t, os.Mkdir(name, 0o700))
			}
		}

		r := newResolver(Options{Root: root}, func(Kind, resolvedPath) {})
		for range 200 {
			name, followLinks, flags := randomPath(), random.IntN(2) == 0, unix.O_PATH
			if name[0] != '/' {
				name = root + "/" + name
			}
			if !followLinks {
				flags |= unix.O_NOFOLLOW
			}
			actual := r.resolvePath(self, name, followLinks)
			fd, err := unix.Open(name, flags, 0)
			if err != nil {
				require.Contains(t, []fileType{typeAbsent, typeRegular}, actual.typ, "seed %d: %s: %v", seed, name, err)
				continue
			}
			expected, err := self.readFDPath(fd)
			require.NoError(t, err)
			require.NoError(t, unix.Close(fd))
			require.Equal(t, expected, actual.path, "seed %d: %s", seed, name)
			require.Equal(t, readFileType(expected), actual.typ, "seed %d: %s", seed, name)
		}
	}
}
