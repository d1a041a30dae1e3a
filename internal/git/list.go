package git

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// ModeSubmodule is the mode of a submodule's entry, whose object is a commit.
const ModeSubmodule = "160000"

// An Entry is a path in git's index.
type Entry struct {
	Path, Mode, Object string
	// SkipWorktree is set for a path that a sparse checkout excludes. AssumeUnchanged
	// is set by git update-index. For either, git status reports no change.
	SkipWorktree, AssumeUnchanged bool
}

// ListFiles returns the paths of the repository at root: those that git tracks or
// does not ignore, or without git all files. A submodule or nested
// repository is one path; call ListFiles on it in turn.
func ListFiles(ctx context.Context, root string) ([]string, error) {
	top, inGit := fsutil.FindUpwards(root, ".git")
	if inGit && top != root {
		// A directory that the outer repository ignores would have no files at all.
		_, err := Run(ctx, root, "check-ignore", "-q", ".")
		inGit = err != nil
	}
	if inGit {
		out, err := Run(ctx, root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
		paths := strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
		for i := range paths {
			paths[i] = strings.TrimSuffix(paths[i], "/")
		}
		return paths, err
	}
	var paths []string
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && d.Name() == ".git":
			return fs.SkipDir
		case !d.IsDir():
			paths = append(paths, filepath.ToSlash(strings.TrimPrefix(path[len(root):], string(filepath.Separator))))
		}
		return ctx.Err()
	})
	return paths, err
}

// ListIndex returns the entries under dir, or none outside a repository. It costs more than [ListFiles].
func ListIndex(ctx context.Context, dir string) ([]Entry, error) {
	if _, inGit := fsutil.FindUpwards(dir, ".git"); !inGit {
		return nil, nil
	}
	out, err := Run(ctx, dir, "ls-files", "-z", "-v", "--cached", "--stage")
	return parseEntries(out), err
}

// parseEntries reads records of the form "<tag> <mode> <object> <stage>\t<path>".
func parseEntries(out string) []Entry {
	entries := make([]Entry, 0, strings.Count(out, "\x00"))
	for record := range strings.SplitSeq(out, "\x00") {
		tag, rest, _ := strings.Cut(record, " ")
		entry := Entry{SkipWorktree: tag == "S" || tag == "s", AssumeUnchanged: tag >= "a"}
		rest, entry.Path, _ = strings.Cut(rest, "\t")
		entry.Mode, rest, _ = strings.Cut(rest, " ")
		if entry.Object, _, _ = strings.Cut(rest, " "); entry.Path != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}
