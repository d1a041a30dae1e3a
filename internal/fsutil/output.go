package fsutil

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// WriteOutput writes a file that the user named. If it fails, a regular file keeps its old content. It follows
// symbolic links, keeps the file's permissions, and syncs. A pipe, a device or a descriptor such as /dev/stdout
// is written directly, as is a file that cannot be replaced, such as a mount point.
func WriteOutput(path string, data []byte) error {
	target, isDescriptor := followLinks(path)
	info, err := os.Stat(path)
	if isDescriptor || err == nil && !info.Mode().IsRegular() || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return writeInPlace(path, data)
	}
	if info != nil {
		// A rename would replace a read-only file.
		file, err := OpenRegular(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		file.Close()
	}
	err = replaceFile(target, data, info)
	if info != nil && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS)) {
		return writeInPlace(path, data)
	}
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
	}
	return nil
}

func writeInPlace(path string, data []byte) error { return os.WriteFile(path, data, 0o666) }

// followLinks returns the path that path leads to, which need not exist, unless it leads to a file descriptor.
func followLinks(path string) (target string, isDescriptor bool) {
	const maxLinks = 255 // os.Stat reports a loop
	for range maxLinks {
		// Clean only after resolving, since ".." follows a link to a directory.
		dir, name := filepath.Split(path)
		resolvedDir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			break
		}
		if path = filepath.Join(resolvedDir, name); resolvedDir == "/dev/fd" || strings.HasPrefix(resolvedDir, "/proc/") {
			return path, true
		}
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if path = link; !filepath.IsAbs(link) {
			path = resolvedDir + string(filepath.Separator) + link
		}
	}
	return path, false
}

// replaceFile renames a new file to path. old describes the file that is there, or is nil.
func replaceFile(path string, data []byte, old fs.FileInfo) error {
	dir, _ := filepath.Split(path)
	temp, err := os.OpenFile(dir+"."+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		_ = temp.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	_, err = temp.Write(data)
	if err = cmp.Or(err, temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		os.Remove(temp.Name())
	}
	return err
}
