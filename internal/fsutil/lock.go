package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrLocked is the error of [TryLock] when another descriptor holds a conflicting lock.
var ErrLocked = errors.New("the file is locked")

// A LockMode says whether other shared locks may coexist with a lock.
type LockMode bool

// The lock modes.
const (
	Shared    LockMode = false
	Exclusive LockMode = true
)

// TryLock locks file without waiting. The lock lasts until file is closed or the process ends.
func TryLock(file *os.File, mode LockMode) error { return lockFile(file, mode, false) }

// WithLock calls do while it holds the exclusive lock of the file at path,
// which it creates, with its directory, if necessary.
func WithLock(path string, do func() error) error {
	file, err := OpenRegular(path, os.O_RDWR|os.O_CREATE, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			file, err = OpenRegular(path, os.O_RDWR|os.O_CREATE, 0o666)
		}
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if err := lockFile(file, Exclusive, true); err != nil {
		return &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	// A child process that is between fork and exec shares the descriptor, so closing it may not unlock.
	defer unlockFile(file)
	return do()
}
