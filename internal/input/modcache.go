package input

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// moduleCachePrefix starts the name of a file in Go's module cache, whose path differs between machines.
const moduleCachePrefix = "$GOMODCACHE/"

// findModuleCache returns the directory of Go's module cache as the go command spells it, and
// then without links. It returns nil if there is none, or if the root is inside it.
func (e *Environment) findModuleCache() []string {
	configDir := cmp.Or(e.variables["XDG_CONFIG_HOME"], filepath.Join(e.Home, ".config"))
	switch runtime.GOOS {
	case "darwin":
		configDir = filepath.Join(e.Home, "Library", "Application Support")
	case "windows":
		configDir = e.variables["APPDATA"]
	}
	saved := map[string]string{} // by go env -w
	data, _ := os.ReadFile(cmp.Or(e.variables["GOENV"], filepath.Join(configDir, "go", "env")))
	for line := range strings.Lines(string(data)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		saved[name] = value
	}
	gopath, _, _ := strings.Cut(cmp.Or(e.variables["GOPATH"], saved["GOPATH"], filepath.Join(e.Home, "go")), string(filepath.ListSeparator))
	dir := filepath.Clean(cmp.Or(e.variables["GOMODCACHE"], saved["GOMODCACHE"], filepath.Join(gopath, "pkg", "mod")))
	dirs := slices.Compact([]string{dir, fsutil.RealPath(dir)})
	if !filepath.IsAbs(dir) || fsutil.WithinAny(dirs, e.Root) {
		return nil
	}
	return dirs
}

// nameInModuleCache returns the name of the file at an absolute path, if it is in the module cache.
func (e *Environment) nameInModuleCache(file string) (name string, ok bool) {
	for _, dir := range e.moduleCache {
		if rest, ok := fsutil.Within(dir, file); ok {
			return moduleCachePrefix + rest, true
		}
	}
	return "", false
}
