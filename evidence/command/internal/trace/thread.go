//go:build linux && (amd64 || arm64)

package trace

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A thread is the id of a traced thread.
type thread int

func (t thread) procDir() string { return "/proc/" + strconv.Itoa(int(t)) }

func (t thread) readMemory(address uint64, p []byte) (int, error) {
	return unix.ProcessVMReadv(int(t), []unix.Iovec{{Base: &p[0], Len: uint64(len(p))}},
		[]unix.RemoteIovec{{Base: uintptr(address), Len: len(p)}}, 0)
}

func (t thread) writeMemory(address uint64, p []byte) (int, error) {
	return unix.ProcessVMWritev(int(t), []unix.Iovec{{Base: &p[0], Len: uint64(len(p))}},
		[]unix.RemoteIovec{{Base: uintptr(address), Len: len(p)}}, 0)
}

// readString reads a NUL-terminated string. No single read crosses a page boundary, since the
// next page may be unmapped.
func (t thread) readString(address uint64, buf []byte) (string, error) {
	const pageSize, chunkSize = 4096, 512
	for offset := 0; offset < len(buf); {
		start := address + uint64(offset)
		n, err := t.readMemory(start, buf[offset:min(len(buf), offset+chunkSize, offset+pageSize-int(start%pageSize))])
		if err != nil {
			return "", err
		}
		if end := bytes.IndexByte(buf[offset:offset+n], 0); end >= 0 {
			return string(buf[:offset+end]), nil
		}
		offset += n
	}
	return "", unix.ENAMETOOLONG
}

// readFDLink returns the target of the /proc link for fd: a path, or such as "socket:[12]".
func (t thread) readFDLink(fd int) (string, error) {
	name := t.procDir() + "/cwd"
	if fd != unix.AT_FDCWD {
		name = t.fdLinkPath(fd)
	}
	target, err := os.Readlink(name)
	switch {
	case errors.Is(err, unix.ENOENT):
		return "", unix.EBADF
	case errors.Is(err, unix.ENAMETOOLONG):
		return "", errors.New("a path is too long")
	}
	return target, err
}

func (t thread) fdLinkPath(fd int) string { return t.procDir() + "/fd/" + strconv.Itoa(fd) }

// readFDPath returns the path of an open file, or "" if it has none.
func (t thread) readFDPath(fd int) (string, error) {
	target, err := t.readFDLink(fd)
	if !isFilePath(target) {
		return "", err
	}
	return target, nil
}

// isFilePath reports whether the target of a link in /proc is a file's path.
func isFilePath(target string) bool {
	if strings.HasSuffix(target, " (deleted)") {
		return readFileType(target) != typeAbsent
	}
	return strings.HasPrefix(target, "/")
}

// findGroupLeader returns the thread group leader, whose id is valid until the process exits.
func (t thread) findGroupLeader() thread {
	status, _ := os.ReadFile(t.procDir() + "/status")
	_, rest, _ := strings.Cut(string(status), "\nTgid:")
	leader := t
	_, _ = fmt.Sscan(rest, &leader)
	return leader
}

// duplicateFD duplicates descriptor fd of process t into this process. Some containers deny pidfd_getfd.
func (t thread) duplicateFD(fd int) (int, error) {
	pidfd, err := unix.PidfdOpen(int(t), 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(pidfd)
	return unix.PidfdGetfd(pidfd, fd, 0)
}
