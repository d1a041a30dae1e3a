package codespec

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/proof"
)

// maxInputFiles bounds the cost of a flag whose value happens to name a large directory.
const maxInputFiles = 10_000

type inputsParams struct{ patterns, flagPaths []string }

var inputsStep = proof.DefineStep("analyzer inputs", hashInputs)

// recordInputs makes p depend on the files that the analyzers may read without it.
func (s analyzerSpec) recordInputs(p *proof.Pass) error {
	if s.isBuiltin() || len(s.inputs)+len(s.custom.flagPaths) == 0 {
		return nil
	}
	_, err := inputsStep(inputsParams{s.inputs, s.custom.flagPaths}).Get(p)
	return err
}

// listFlagPaths returns the paths that f may name: its value, and the elements of a list.
func listFlagPaths(f *flag.Flag) (paths []string) {
	if getter, ok := f.Value.(flag.Getter); ok {
		switch getter.Get().(type) {
		case bool, int, int64, uint, uint64, float64:
			return nil
		}
	}
	value := f.Value.String()
	candidates := []string{value}
	if strings.ContainsAny(value, ","+string(filepath.ListSeparator)) {
		candidates = append(candidates, strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == filepath.ListSeparator })...)
	}
	for _, candidate := range candidates {
		// A bare slash is a separator or a URL prefix, not the file system's root.
		if candidate = strings.TrimSpace(candidate); strings.Trim(candidate, `/\`) != "" {
			paths = append(paths, candidate)
		}
	}
	return paths
}

func hashInputs(_ context.Context, p *proof.Pass, params inputsParams) (string, error) {
	h := &inputHasher{pass: p, key: cachekey.NewBuilder("analyzer inputs")}
	for _, pattern := range params.patterns {
		for _, name := range expandPattern(p, path.Clean(pattern)) {
			h.addPath(name, name)
		}
	}
	workingDir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for _, name := range params.flagPaths {
		exists := h.addPath(name, name)
		if filepath.IsAbs(name) {
			continue
		}
		// Package os resolves the path from the working directory, which is not an input.
		if exists = h.addPath(name, filepath.Join(workingDir, name)) || exists; exists && p.Name(workingDir) != "." {
			p.Volatile(fmt.Sprintf("an analyzer's flag has the relative path %q, and the working directory is not the root", name))
		}
	}
	if h.fileCount > maxInputFiles {
		p.Volatile(fmt.Sprintf("the analyzers' flags and inputs name more than %d files", maxInputFiles))
		return rand.Text(), nil
	}
	return h.key.Finish().String(), nil
}

// expandPattern is [filepath.Glob] through p, except that the paths need not exist.
func expandPattern(p *proof.Pass, pattern string) (paths []string) {
	if !strings.ContainsAny(pattern, `*?[\`) {
		return []string{pattern}
	}
	base := path.Base(pattern)
	for _, dir := range expandPattern(p, path.Dir(pattern)) {
		entries, _ := p.ReadDir(dir, base, base+"/") // a missing directory is recorded, and has no matches
		for _, entry := range entries {
			paths = append(paths, path.Join(dir, entry.Name()))
		}
	}
	return paths
}

type inputHasher struct {
	pass      *proof.Pass
	key       *cachekey.Builder
	fileCount int
}

// addPath hashes a file or a directory tree under label, and reports whether it exists.
func (h *inputHasher) addPath(label, file string) bool {
	info, err := h.pass.Stat(file)
	if h.fileCount++; err != nil || h.fileCount > maxInputFiles {
		h.key.Add(label, "absent")
		return false
	}
	if !info.IsDir() {
		digest, _ := h.pass.Digest(file) // "" if it is unreadable
		h.key.Add(label, "file "+digest)
		return true
	}
	h.key.Add(label, "directory")
	entries, _ := h.pass.ReadDir(file) // none if it is unreadable
	for _, entry := range entries {
		if entry.Name() != ".git" && h.fileCount <= maxInputFiles {
			h.addPath(path.Join(label, entry.Name()), filepath.Join(file, entry.Name()))
		}
	}
	return true
}
