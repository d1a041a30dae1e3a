package proof

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/wire"
)

// FS returns the files under the root. Whatever is read, listed or found absent is recorded.
func (p *Pass) FS() fs.FS { return rootFS{p} }

// ReadFile reads a file, under the root or not, and records it.
func (p *Pass) ReadFile(path string) ([]byte, error) {
	file, err := p.recordRegularFile(path)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(file)
	p.RecordRootIfNamed(wire.Text(data))
	return data, setErrorPath(err, path)
}

// Digest returns the SHA-256 of a file in hex, and records it. It reads the
// file only if it changed since it was last hashed.
func (p *Pass) Digest(path string) (string, error) {
	file, err := p.recordRegularFile(path)
	if err != nil {
		return "", err
	}
	if sum, ok := input.ContentHash(p.recordPath(Content, path)); ok {
		return sum, nil
	}
	f, err := os.Open(file) // for the cause
	if err == nil {
		f.Close()
		err = &fs.PathError{Op: "read", Err: fs.ErrInvalid}
	}
	return "", setErrorPath(err, path)
}

// recordRegularFile records a file's content and returns its path. It refuses pipes and devices, which could block.
func (p *Pass) recordRegularFile(path string) (string, error) {
	switch state := p.recordPath(Content, path); {
	case state == input.Absent:
		return "", &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	case input.IsSpecialFile(state):
		return "", &fs.PathError{Op: "open", Path: path, Err: errNotRegular}
	}
	return p.env.Absolute(path), nil
}

// ReadDir lists a directory, under the root or not, sorted by name. Given
// patterns, it returns and records only the entries that match one, so that
// other files can be added and removed. Patterns are those of [path.Match], and one
// that ends in a slash matches directories.
func (p *Pass) ReadDir(path string, patterns ...string) ([]fs.DirEntry, error) {
	if p.execution.Inputs.RecordPath(input.Listing, path, input.ListingArgs(patterns)) == input.Absent {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	entries, err := p.env.ReadDir(p.env.Absolute(path))
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !input.MatchEntry(patterns, e) })
	for i, e := range entries {
		entries[i] = dirEntry{e, p, filepath.Join(path, e.Name())}
	}
	return entries, setErrorPath(err, path)
}

// Stat describes a file, under the root or not, and records its type,
// permissions and size. Its times are not recorded.
func (p *Pass) Stat(path string) (fs.FileInfo, error) { return p.recordStat(Metadata, path, os.Stat) }

func (p *Pass) recordStat(access Access, path string, stat func(string) (fs.FileInfo, error)) (fs.FileInfo, error) {
	if p.recordPath(access, path) == input.Absent {
		return nil, &fs.PathError{Op: "stat", Path: path, Err: fs.ErrNotExist}
	}
	info, err := stat(p.env.Absolute(path))
	return info, setErrorPath(err, path)
}

// setErrorPath keeps the checkout's path out of an error, which may become evidence.
func setErrorPath(err error, path string) error {
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // package os does not wrap it
		pathErr.Path = path
	}
	return err
}

type rootFS struct{ p *Pass }

func withValidPath[T any](name string, do func(string) (T, error)) (T, error) {
	if !fs.ValidPath(name) {
		var zero T
		return zero, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	return do(name)
}

func (r rootFS) ReadFile(name string) ([]byte, error)  { return withValidPath(name, r.p.ReadFile) }
func (r rootFS) Stat(name string) (fs.FileInfo, error) { return withValidPath(name, r.p.Stat) }

func (r rootFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return withValidPath(name, func(name string) ([]fs.DirEntry, error) { return r.p.ReadDir(name) })
}

func (r rootFS) Lstat(name string) (fs.FileInfo, error) {
	return withValidPath(name, func(name string) (fs.FileInfo, error) { return r.p.recordStat(Link, name, os.Lstat) })
}

func (r rootFS) ReadLink(name string) (string, error) {
	if _, err := r.Lstat(name); err != nil {
		return "", err
	}
	target, err := os.Readlink(r.p.env.Absolute(name))
	return target, setErrorPath(err, name)
}

func (r rootFS) Open(name string) (fs.File, error) {
	path, err := withValidPath(name, r.p.recordRegularFile)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, setErrorPath(err, name)
	}
	if info, err := f.Stat(); err != nil || !info.IsDir() {
		return f, nil
	}
	entries, err := r.p.ReadDir(name)
	if err != nil {
		f.Close()
		return nil, err
	}
	return &openDir{f, entries}, nil
}

type openDir struct {
	fs.File
	rest []fs.DirEntry
}

func (d *openDir) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(d.rest) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.rest) {
		n = len(d.rest)
	}
	entries := d.rest[:n:n]
	d.rest = d.rest[n:]
	return entries, nil
}

// A dirEntry records a file's metadata when it is asked for it.
type dirEntry struct {
	fs.DirEntry
	p    *Pass
	path string
}

func (e dirEntry) Info() (fs.FileInfo, error) { return e.p.recordStat(Link, e.path, os.Lstat) }

var errNotRegular = errors.New("not a regular file")
