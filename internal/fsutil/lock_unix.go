//go:build unix

package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func lockFile(file *os.File, mode LockMode, wait bool) error {
	operation := syscall.LOCK_SH
	if mode == Exclusive {
		operation = syscall.LOCK_EX
	}
	if !wait {
		operation |= syscall.LOCK_NB
	}
	for {
		switch err := syscall.Flock(int(file.Fd()), operation); {
		case errors.Is(err, syscall.EWOULDBLOCK):
			return ErrLocked
		case !errors.Is(err, syscall.EINTR):
			return err
		}
	}
}

func unlockFile(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }

// openOwnedDirectory opens path if it is a directory of this user's, and not a link.
func openOwnedDirectory(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		err = fs.ErrPermission
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
