package ledger

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// locateRepository returns the path that identifies root's repository in all its git worktrees, and root relative to its own
// worktree. A directory outside git is its own repository, and keeps its identity after `git init`.
func locateRepository(root string) (repository, projectDir string) {
	for worktreeRoot := root; ; worktreeRoot = filepath.Dir(worktreeRoot) {
		if _, err := os.Stat(filepath.Join(worktreeRoot, ".git")); err == nil {
			projectDir, _ = filepath.Rel(worktreeRoot, root)
			return findMainWorktree(worktreeRoot), filepath.ToSlash(projectDir)
		}
		if worktreeRoot == filepath.Dir(worktreeRoot) {
			return root, "."
		}
	}
}

// findMainWorktree follows a linked worktree's .git file to the main worktree.
func findMainWorktree(worktreeRoot string) string {
	gitDir, ok := readPathFile(worktreeRoot, ".git", "gitdir: ")
	if !ok {
		return worktreeRoot
	}
	commonDir, ok := readPathFile(gitDir, "commondir", "")
	if !ok { // a submodule, or a separate git directory
		commonDir = gitDir
	}
	if filepath.Base(commonDir) == ".git" {
		return filepath.Dir(commonDir)
	}
	return commonDir
}

// readPathFile resolves the path that follows prefix in the file dir/name.
func readPathFile(dir, name, prefix string) (string, bool) {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return "", false
	}
	target := strings.TrimPrefix(strings.TrimSpace(string(data)), prefix)
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	target, err = fsutil.ResolveExisting(target)
	return target, err == nil
}
