package input

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// An Environment is everything that tasks can read: files and variables.
type Environment struct {
	// Root is the repository's directory: absolute, without links.
	Root string
	// Home is the user's home directory, or "".
	Home string
	// Stats returns the stat cache, which may still be loading.
	Stats func() *StatCache

	variables   map[string]string
	hidden      []string
	systemDirs  []string // they do not move with the checkout
	moduleCache []string // see findModuleCache
}

// NewEnvironment describes the repository at root. A nil environ means the
// process's variables. The hidden paths appear not to exist.
func NewEnvironment(root string, environ, hidden []string) (*Environment, error) {
	resolved, err := fsutil.ResolveExisting(root)
	if err != nil {
		return nil, fmt.Errorf("open root directory %q: %w", root, err)
	}
	e := &Environment{Root: resolved, variables: map[string]string{}}
	if environ == nil {
		environ = os.Environ()
	}
	for _, entry := range environ {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" {
			e.variables[canonicalName(name)] = value
		}
	}
	if home := cmp.Or(e.variables["HOME"], e.variables["USERPROFILE"]); filepath.IsAbs(home) && filepath.Dir(home) != home {
		e.Home = filepath.Clean(home)
	}
	e.moduleCache = e.findModuleCache()
	for _, name := range hidden {
		e.hidden = append(e.hidden, e.Absolute(name))
	}
	e.systemDirs = strings.Fields("/bin /etc /lib /lib32 /lib64 /nix /opt /run /sbin /snap /usr /var /Library /System")
	for _, dir := range filepath.SplitList(e.variables["PATH"]) {
		if filepath.IsAbs(dir) {
			e.systemDirs = append(e.systemDirs, filepath.Clean(dir), filepath.Dir(filepath.Clean(dir)))
		}
	}
	e.systemDirs = slices.DeleteFunc(e.systemDirs, func(dir string) bool {
		_, containsRoot := fsutil.Within(dir, e.Root)
		return containsRoot
	})
	return e, nil
}

func canonicalName(variable string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(variable)
	}
	return variable
}

// LookupEnv returns the value of a variable.
func (e *Environment) LookupEnv(name string) (string, bool) {
	value, ok := e.variables[canonicalName(name)]
	return value, ok
}

// MatchEnv returns the sorted names of the variables that are set and match a pattern: a name, or a prefix and "*".
func (e *Environment) MatchEnv(patterns []string) []string {
	var names []string
	for _, pattern := range patterns {
		if prefix, ok := strings.CutSuffix(canonicalName(pattern), "*"); ok {
			for name := range e.variables {
				if strings.HasPrefix(name, prefix) {
					names = append(names, name)
				}
			}
		} else if _, ok := e.LookupEnv(pattern); ok {
			names = append(names, pattern)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// LookPath finds a program in the absolute directories of PATH.
func (e *Environment) LookPath(name string) (string, bool) {
	dirs, _ := e.LookupEnv("PATH")
	suffixes := []string{""}
	if runtime.GOOS == "windows" {
		extensions, _ := e.LookupEnv("PATHEXT")
		suffixes = append(filepath.SplitList(strings.ToLower(extensions)), "")
	}
	for _, dir := range filepath.SplitList(dirs) {
		for _, suffix := range suffixes {
			file := filepath.Join(dir, name+suffix)
			info, err := os.Stat(file)
			if err == nil && filepath.IsAbs(dir) && !info.IsDir() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
				return file, true
			}
		}
	}
	return "", false
}

// Absolute cleans path, which is absolute or relative to the root, and makes it absolute.
func (e *Environment) Absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(e.Root, path)
}

func (e *Environment) isHidden(path string) bool { return fsutil.WithinAny(e.hidden, path) }

// Name returns a name for path that another checkout or user can resolve: relative to the root,
// the home directory ("~/…") or Go's module cache ("$GOMODCACHE/…"), or absolute.
func (e *Environment) Name(path string) string { return e.listNames(path)[0] }

// listNames returns the names under which path is recorded. A process may have
// reached a path outside the root by a relative or an absolute route, and the
// trace does not say which, so such a path has both names.
func (e *Environment) listNames(path string) []string {
	file := e.Absolute(path)
	if name, ok := e.nameInModuleCache(file); ok {
		return []string{name}
	}
	if name, ok := fsutil.Within(e.Root, file); ok {
		return []string{escapeTilde(name)}
	}
	relative, err := filepath.Rel(e.Root, file)
	relative = filepath.ToSlash(relative)
	if !filepath.IsAbs(path) {
		return []string{relative}
	}
	name := filepath.ToSlash(file)
	if rest, ok := fsutil.Within(e.Home, file); ok {
		name = "~/" + rest
	}
	rootFromHome, _ := fsutil.Within(e.Home, e.Root)
	isUserSetting := strings.HasPrefix(name, "~/.") && !strings.HasPrefix(rootFromHome, ".")
	if err != nil || isUserSetting || fsutil.WithinAny(e.systemDirs, file) {
		return []string{name}
	}
	return []string{name, relative}
}

// escapeTilde keeps a name under the root from reading as one under the home directory or the module cache.
func escapeTilde(name string) string {
	if name[0] == '~' || strings.HasPrefix(name, moduleCachePrefix) {
		return "./" + name
	}
	return name
}

// IsUnderRoot reports whether a result of [Environment.Name] names a file under the root.
func IsUnderRoot(name string) bool {
	return filepath.IsLocal(name) && name[0] != '~' && !strings.HasPrefix(name, moduleCachePrefix)
}

// Path is the inverse of [Environment.Name].
func (e *Environment) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(e.Home, rest)
	}
	if rest, ok := strings.CutPrefix(name, moduleCachePrefix); ok && e.moduleCache != nil {
		return filepath.Join(e.moduleCache[0], rest)
	}
	if name != "" && name[0] != '.' && name[0] != '/' && runtime.GOOS != "windows" {
		return e.Root + "/" + name // the common case, which needs no cleaning
	}
	return e.Absolute(name)
}
