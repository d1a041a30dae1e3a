package fsutil

import (
	"errors"
	"os"
	"syscall"
	"unsafe"
)

// Package proof imports this one, so it cannot use x/sys/windows.
var (
	kernel32     = syscall.NewLazyDLL("kernel32.dll")
	lockFileEx   = kernel32.NewProc("LockFileEx")
	unlockFileEx = kernel32.NewProc("UnlockFileEx")
)

func lockFile(file *os.File, mode LockMode, wait bool) error {
	const failImmediately, exclusiveLock, errLockViolation = 1, 2, syscall.Errno(33)
	var flags uintptr
	if mode == Exclusive {
		flags |= exclusiveLock
	}
	if !wait {
		flags |= failImmediately
	}
	ok, _, err := lockFileEx.Call(file.Fd(), flags, 0, 1, 0, uintptr(unsafe.Pointer(new(syscall.Overlapped))))
	switch {
	case ok != 0:
		return nil
	case errors.Is(err, errLockViolation):
		return ErrLocked
	}
	return err
}

func unlockFile(file *os.File) {
	_, _, _ = unlockFileEx.Call(file.Fd(), 0, 1, 0, uintptr(unsafe.Pointer(new(syscall.Overlapped))))
}

// Windows cannot lock a directory.
func openOwnedDirectory(string) (*os.File, error) { return nil, errors.ErrUnsupported }
