package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// ReadHead returns the commit that is checked out in the repository that contains dir, or "" if there is none.
func ReadHead(ctx context.Context, dir string) string {
	if _, inGit := fsutil.FindUpwards(dir, ".git"); !inGit {
		return ""
	}
	out, _ := Run(ctx, dir, "rev-parse", "--verify", "--quiet", "HEAD")
	return strings.TrimSpace(out)
}

// FindChange reports whether the repository that contains root has an uncommitted change, or does not track one of
// files, which are relative to root. Other untracked files under root do not count, nor does any file named exemptName.
// A failure of git counts as a change. If hint is a changedPath of an earlier call, it may spare a scan of every file.
func FindChange(ctx context.Context, root string, files []string, exemptName, hint string) (changedPath string, isDirty bool) {
	top, _ := fsutil.FindUpwards(root, ".git")
	prefix, inGit := fsutil.Within(top, root)
	if !inGit {
		return "", true
	}
	readStatus := func(args ...string) (string, error) {
		return Run(ctx, top, append([]string{"status", "--porcelain=v1", "-z", "--no-renames", "--ignore-submodules=none"}, args...)...)
	}
	if hint != "" {
		if out, _ := readStatus("--untracked-files=all", "--", ":(literal)"+hint); out != "" {
			return hint, true
		}
	}
	untrackedFlag := "--untracked-files=no"
	if top != root {
		untrackedFlag = "--untracked-files=normal" // a build can read files outside root
	}
	out, err := readStatus(untrackedFlag)
	if err != nil {
		return "", true
	}
	for record := range strings.SplitSeq(out, "\x00") {
		if record != "" && !strings.HasPrefix(record, "?? "+prefix+"/") && path.Base(record[len("XY "):]) != exemptName {
			return record[len("XY "):], true
		}
	}
	tracked := map[string]bool{}
	if !checkIndex(ctx, top, ".", tracked) {
		return "", true
	}
	for _, name := range files {
		if name = path.Join(prefix, name); !tracked[name] {
			return name, true
		}
	}
	return "", false
}

// checkIndex adds the paths that the repository at top/prefix and its submodules track to tracked.
// It reports whether the files that git status skips are unchanged.
func checkIndex(ctx context.Context, top, prefix string, tracked map[string]bool) bool {
	dir := filepath.Join(top, prefix)
	entries, err := ListIndex(ctx, dir)
	if err != nil {
		return false
	}
	var skipped []Entry
	for _, entry := range entries {
		name := path.Join(prefix, entry.Path)
		tracked[name] = true
		if entry.Mode == ModeSubmodule {
			if IsRepository(filepath.Join(top, name)) && !checkIndex(ctx, top, name, tracked) {
				return false
			}
		} else if entry.SkipWorktree || entry.AssumeUnchanged {
			if _, err := os.Lstat(filepath.Join(top, name)); err == nil || !entry.SkipWorktree {
				skipped = append(skipped, entry)
			}
		}
	}
	const pathsPerCommand = 100 // within the limit on a command line
	for chunk := range slices.Chunk(skipped, pathsPerCommand) {
		args, expected := []string{"hash-object", "--"}, ""
		for _, entry := range chunk {
			args, expected = append(args, entry.Path), expected+entry.Object+"\n"
		}
		if out, err := Run(ctx, dir, args...); err != nil || out != expected {
			return false
		}
	}
	return true
}

// IsRepository reports whether dir is the top of a checkout.
func IsRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}
