package command

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

func (c Cmd) resolveDir() (string, error) { return filepath.Abs(c.Dir) }

// findProgram resolves Args[0] as a shell in dir would, and calls onCandidate with each path that it tries.
func (c Cmd) findProgram(dir string, onCandidate func(path string)) (string, error) {
	name := c.Args[0]
	if !isBareName(name) {
		onCandidate(resolvePath(dir, name))
		path, err := exec.LookPath(resolvePath(dir, name))
		if err != nil {
			return "", fmt.Errorf("start %s: %w", name, err)
		}
		return path, nil
	}
	for _, pathDir := range filepath.SplitList(lookupEnv(c.Env, "PATH")) {
		candidate := filepath.Join(resolvePath(dir, pathDir), name)
		onCandidate(candidate)
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

func isBareName(name string) bool {
	return !strings.ContainsAny(name, "/"+string(filepath.Separator))
}

func resolvePath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
