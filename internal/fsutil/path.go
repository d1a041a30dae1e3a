package fsutil

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// RealPath resolves the symbolic links in as much of path as exists.
func RealPath(path string) string {
	path = filepath.Clean(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}

// ResolveExisting returns path as an absolute path without symbolic links, or an error if it does not exist.
func ResolveExisting(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Within returns path relative to dir, with forward slashes, if it is dir or lies below it. Both must be clean.
func Within(dir, path string) (relative string, ok bool) {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator)))
	switch {
	case !ok || dir == "" || rest != "" && rest[0] != filepath.Separator:
		return "", false
	case len(rest) <= 1:
		return ".", true
	}
	return filepath.ToSlash(rest[1:]), true
}

// WithinAny reports whether path is one of dirs or lies below one.
func WithinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		_, ok := Within(dir, path)
		return ok
	})
}

// FindUpwards returns the nearest directory at or above dir that contains one of names.
func FindUpwards(dir string, names ...string) (string, bool) {
	for {
		for _, name := range names {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				return dir, true
			}
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}
