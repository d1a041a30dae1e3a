// Package gitignore keeps git from adding the files that Warrant writes in a
// directory, and edits no file that git could track.
package gitignore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// Patterns that match the names of Warrant's files.
const (
	// HexByte matches two hexadecimal digits.
	HexByte = "[0-9a-f][0-9a-f]"
	// TempFile matches the temporary file of [fsutil.WriteAtomic].
	TempFile = ".??????????????????????????.tmp"
)

// header starts a .gitignore that this package wrote. The file ignores itself.
const header = "# Written by Warrant.\n/.gitignore\n"

// Ensure makes git ignore patterns, which are relative to dir, and creates dir if necessary.
//
// It writes dir/.gitignore, which also applies if dir later becomes part of a checkout. If
// that file is the user's, or dir is a checkout's root, it calls [Exclude] instead.
func Ensure(dir string, patterns ...string) error {
	path := filepath.Join(dir, ".gitignore")
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
			content = []byte(header)
		}
	}
	if !strings.HasPrefix(string(content), header) {
		return Exclude(dir, patterns...)
	}
	if missing := formatMissingLines(string(content), "/", patterns); missing != "" {
		return fsutil.WriteAtomic(path, append(content, missing...), 0o644)
	}
	return nil
}

// Exclude adds patterns, which are relative to dir, to the info/exclude file of the
// checkout that contains dir. It does nothing if there is no such checkout.
func Exclude(dir string, patterns ...string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	dir = fsutil.RealPath(dir)
	root, inCheckout := fsutil.FindUpwards(dir, ".git")
	if !inCheckout {
		return nil
	}
	prefix := "/"
	if relative, _ := fsutil.Within(root, dir); relative != "." {
		prefix += Escape(relative) + "/"
	}
	// In a submodule or a linked worktree, .git is a file. Worktrees share one info directory.
	gitDir := followPathFile(root, ".git", filepath.Join(root, ".git"))
	path := filepath.Join(followPathFile(gitDir, "commondir", gitDir), "info", "exclude")
	content, _ := os.ReadFile(path) // if it is unreadable, appending still loses nothing
	missing := formatMissingLines(string(content), prefix, patterns)
	if missing == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := fsutil.OpenRegular(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(missing)
	return errors.Join(err, file.Close())
}

// Escape returns the pattern that matches path, which has forward slashes.
func Escape(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?").Replace(path)
}

// formatMissingLines returns the text to append to content so that it has the line prefix+pattern for each pattern.
func formatMissingLines(content, prefix string, patterns []string) string {
	lines := strings.Split(content, "\n")
	var missing strings.Builder
	for _, pattern := range patterns {
		if !slices.Contains(lines, prefix+pattern) {
			fmt.Fprintln(&missing, prefix+pattern)
		}
	}
	if missing.Len() > 0 && lines[len(lines)-1] != "" {
		return "\n" + missing.String()
	}
	return missing.String()
}

// followPathFile returns the path that the file dir/name holds, or fallback if there is no such file.
func followPathFile(dir, name, fallback string) string {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return fallback
	}
	target := strings.TrimPrefix(strings.TrimSpace(string(data)), "gitdir: ")
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}
