package input

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/internal/git"
	"github.com/warrantproof/warrant/internal/parallel"
)

// A File is one entry of a manifest. Mode is spelled as in git.
type File struct{ Path, Mode, SHA256 string }

// The modes of entries that are not regular files.
const (
	ModeLink      = "120000"
	ModeSubmodule = git.ModeSubmodule
	ModeSparse    = "000000"
)

// A FileList waits for the paths of the repository.
type FileList func() ([]string, error)

// StartFileList lists the repository's files in the background.
func (e *Environment) StartFileList(ctx context.Context) FileList {
	list := sync.OnceValues(func() ([]string, error) { return git.ListFiles(ctx, e.Root) })
	go list() //nolint:errcheck // the caller gets the error
	return list
}

// Manifest describes the listed files as the snapshot sees them, sorted by path. It also has an entry for each
// path that a sparse checkout excludes, and each submodule that is not checked out at its recorded commit.
func (s *Snapshot) Manifest(ctx context.Context, list FileList) ([]File, error) {
	names, err := list()
	if err != nil {
		return nil, err
	}
	files, err := s.describeFiles(ctx, ".", names)
	slices.SortFunc(files, func(a, b File) int {
		if order := strings.Compare(a.Path, b.Path); order != 0 {
			return order
		}
		return strings.Compare(a.SHA256, b.SHA256)
	})
	// Git lists a conflicted path once for each side.
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path }), err
}

// describeFiles describes names, which are in the repository at dir. Both are relative to the root.
func (s *Snapshot) describeFiles(ctx context.Context, dir string, names []string) ([]File, error) {
	// Only a path that is not a file needs its entry.
	getIndex := sync.OnceValues(func() (map[string]git.Entry, error) {
		entries, err := git.ListIndex(ctx, filepath.Join(s.env.Root, dir))
		index := make(map[string]git.Entry, len(entries))
		for _, entry := range entries {
			entry.Path = path.Join(dir, entry.Path)
			index[entry.Path] = entry
		}
		return index, err
	})
	files := make([]File, len(names))
	var mu sync.Mutex
	var excluded []git.Entry
	var nested []File
	var errs []error
	parallel.For(len(names), func(i int) {
		file, isDir, err := s.describeFile(names[i])
		if files[i] = file; file.Path != "" && err == nil || s.env.isHidden(filepath.Join(s.env.Root, names[i])) {
			return
		}
		index, indexErr := getIndex()
		entry := index[names[i]]
		entry.Path, err = names[i], cmp.Or(err, indexErr)
		isExcluded := entry.SkipWorktree && !isDir
		var contents []File
		if err == nil && !isExcluded && (isDir || entry.Mode == git.ModeSubmodule) {
			contents, err = s.describeDirectory(ctx, entry)
		}
		mu.Lock()
		defer mu.Unlock()
		if nested, errs = append(nested, contents...), append(errs, err); isExcluded {
			excluded = append(excluded, entry)
		}
	})
	files = slices.DeleteFunc(files, func(f File) bool { return f.Path == "" })
	return append(append(files, nested...), s.describeExcluded(excluded)...), errors.Join(errs...)
}

// describeDirectory describes a submodule or a nested repository. Any other directory has replaced a tracked file.
func (s *Snapshot) describeDirectory(ctx context.Context, entry git.Entry) (files []File, err error) {
	dir := filepath.Join(s.env.Root, entry.Path)
	isCheckedOut := git.IsRepository(dir)
	if isCheckedOut {
		names, listErr := git.ListFiles(ctx, dir)
		for i := range names {
			names[i] = path.Join(entry.Path, names[i])
		}
		files, err = s.describeFiles(ctx, entry.Path, names)
		err = errors.Join(listErr, err)
	}
	if entry.Mode == git.ModeSubmodule && (!isCheckedOut || git.ReadHead(ctx, dir) != entry.Object) {
		files = append(files, File{entry.Path, ModeSubmodule, hashText(entry.Object)})
	}
	return files, err
}

// describeExcluded returns one File for each topmost absent path that is one of entries or contains some.
func (s *Snapshot) describeExcluded(entries []git.Entry) (files []File) {
	slices.SortFunc(entries, func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
	isPresent, listings := map[string]bool{".": true}, map[string][]byte{}
	for _, entry := range entries {
		top := entry.Path
		for ; ; top = path.Dir(top) {
			dir := path.Dir(top)
			if _, known := isPresent[dir]; !known {
				_, err := os.Lstat(filepath.Join(s.env.Root, dir))
				isPresent[dir] = err == nil
			}
			if isPresent[dir] {
				break
			}
		}
		listings[top] = fmt.Appendf(listings[top], "%s %s %s\x00", entry.Mode, entry.Object, entry.Path)
	}
	for _, name := range slices.Sorted(maps.Keys(listings)) {
		files = append(files, File{name, ModeSparse, hashText(string(listings[name]))})
	}
	return files
}

// describeFile returns the zero File for a name that is absent, hidden, or neither a regular file nor a link.
func (s *Snapshot) describeFile(name string) (file File, isDir bool, err error) {
	in := Input{Access: Content, Name: escapeTilde(name)}
	found := s.Inspect(in)
	hash, isRegular := ContentHash(found.State)
	switch {
	case found.IsLink:
		target, err := os.Readlink(s.env.Path(in.Name))
		return File{name, ModeLink, hashText(filepath.ToSlash(target))}, false, err
	case isRegular:
		return File{name, formatGitMode(found.Signature.Mode), hash}, false, nil
	case strings.HasPrefix(found.State, unreadablePrefix):
		return file, false, fmt.Errorf("%s is %s: make it readable, or have git ignore it", name, found.State)
	}
	return file, found.Signature.Mode.IsDir(), nil
}

func hashText(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
