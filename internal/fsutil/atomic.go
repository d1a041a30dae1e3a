// Package fsutil holds the file-system operations that several packages share:
// atomic writes, locks, path tests, temporary directories, and trimming a
// directory to a size. It imports only the standard library.
package fsutil

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteAtomic replaces the file at path so that no reader sees part of it, and
// creates its directory if necessary. It does not sync: a caller that must
// survive a power failure validates what it reads.
func WriteAtomic(path string, data []byte, perm fs.FileMode) error {
	temp := filepath.Join(filepath.Dir(path), "."+rand.Text()+".tmp")
	err := createFile(temp, data, perm)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = createFile(temp, data, perm)
		}
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		os.Remove(temp)
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}

func createFile(path string, data []byte, perm fs.FileMode) error {
	file, err := OpenRegular(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return cmp.Or(err, file.Close())
}
