package git

import (
	"context"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// SelectIgnored returns those of files, relative to root, that git ignores, and in whose
// directory it tracks nothing. It returns none where [ListFiles] does not use git, or if git fails.
func SelectIgnored(ctx context.Context, root string, files []string) []string {
	top, inGit := fsutil.FindUpwards(root, ".git")
	if !inGit {
		return nil
	}
	// With the index, git would refuse a path inside a submodule.
	cmd := exec.CommandContext(ctx, "git", "--no-optional-locks", "-c", "core.fsmonitor=false", "check-ignore", "--no-index", "--stdin", "-z")
	cmd.Dir, cmd.Stdin = root, strings.NewReader(".\x00./"+strings.Join(files, "\x00./"))
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	output, _ := cmd.Output() // the exit status is 1 if nothing matches
	matches := strings.Split(string(output), "\x00")
	ignored := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !slices.Contains(matches, "./"+file) })
	if len(ignored) == 0 || top != root && matches[0] == "." {
		return nil
	}
	args := []string{"ls-files", "-z", "--cached", "--recurse-submodules", "--"}
	for _, file := range ignored {
		args = append(args, ":(literal)"+path.Dir(file))
	}
	tracked, err := Run(ctx, root, args...)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(ignored, func(file string) bool { return strings.Contains("\x00"+tracked, "\x00"+path.Dir(file)+"/") })
}
