package fsutil

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The name is short, since the path of a socket must fit in about 100 bytes.
const (
	tempPrefix       = "wrnt-"
	tempSuffixLength = 6
)

// A TempDir is a temporary directory that does not leak when its process is
// killed: the process locks it, and [RemoveAbandoned] removes those that are unlocked.
type TempDir struct {
	Path string
	lock *os.File
}

// NewTempDir creates a directory in parent that only its owner can use.
func NewTempDir(parent string) (*TempDir, error) {
	for {
		path := filepath.Join(parent, tempPrefix+rand.Text()[:tempSuffixLength])
		if err := os.Mkdir(path, 0o700); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		// Where locks are unsupported the directory is still usable, and RemoveAbandoned skips it.
		lock, err := lockDirectory(path)
		if _, statErr := os.Lstat(path); !errors.Is(err, ErrLocked) && !errors.Is(statErr, fs.ErrNotExist) {
			return &TempDir{path, lock}, nil
		}
		lock.Close() // RemoveAbandoned locked it first
	}
}

// Remove removes the directory and its contents.
func (d *TempDir) Remove() {
	if os.RemoveAll(d.Path) != nil {
		// A test may leave read-only directories, such as those of a module cache.
		_ = filepath.WalkDir(d.Path, func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		_ = os.RemoveAll(d.Path)
	}
	d.lock.Close()
}

// RemoveAbandoned removes the temporary directories in parent that this user's terminated processes created.
func RemoveAbandoned(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		suffix, ok := strings.CutPrefix(entry.Name(), tempPrefix)
		if ok && len(suffix) == tempSuffixLength && suffix == strings.ToUpper(suffix) && entry.IsDir() {
			path := filepath.Join(parent, entry.Name())
			if lock, err := lockDirectory(path); err == nil {
				(&TempDir{path, lock}).Remove()
			}
		}
	}
}

func lockDirectory(path string) (*os.File, error) {
	file, err := openOwnedDirectory(path)
	if err != nil {
		return nil, err
	}
	if err := TryLock(file, Exclusive); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
