package fsutil

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
)

// A Signature is the stat data that changes whenever a file does. Times are in Unix nanoseconds.
type Signature struct {
	Size, Modified, Changed, Inode int64
	Mode                           fs.FileMode
}

// Stat returns the signature of the file at path, following links, and whether path itself is a link.
func Stat(path string) (s Signature, isLink bool, err error) {
	info, err := os.Lstat(path)
	if isLink = err == nil && info.Mode()&fs.ModeSymlink != 0; isLink {
		info, err = os.Stat(path)
	}
	if err != nil {
		return s, isLink, err
	}
	s = Signature{Size: info.Size(), Modified: info.ModTime().UnixNano(), Mode: info.Mode()}
	s.Changed, s.Inode = changeTimeAndInode(info)
	return s, isLink, nil
}

// OpenRegular is [os.OpenFile] for a regular file, on which O_NONBLOCK has no
// effect. With that flag, package os skips four system calls.
func OpenRegular(path string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag|syscall.O_NONBLOCK, perm)
}

// HashFile returns the SHA-256, in hex, of the regular file at path.
func HashFile(path string) (string, error) {
	file, err := OpenRegular(path, os.O_RDONLY, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	hash := sha256.New()
	if _, err := io.CopyBuffer(hash, struct{ io.Reader }{file}, buffer[:]); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}
