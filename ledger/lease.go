package ledger

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// A lease is a locked file that shows that its holder is running. The system releases the lock when
// the process exits for any reason, whereas a stored process id could be reused.
type lease struct {
	name string
	file *os.File
}

func (l *Ledger) leasePath(name string) string {
	return filepath.Join(l.dir, "running", filepath.Base(name))
}

func (l *Ledger) acquireLease() (*lease, error) {
	name := rand.Text()
	path := l.leasePath(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	activeLease := &lease{name, file}
	if err := fsutil.TryLock(file, fsutil.Exclusive); err != nil {
		activeLease.release()
		return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return activeLease, nil
}

func (l *lease) release() {
	_ = l.file.Close()
	_ = os.Remove(l.file.Name())
}

// isLeaseHeld returns true on an error, so that the gate fails closed.
func (l *Ledger) isLeaseHeld(name string) bool {
	file, err := os.Open(l.leasePath(name))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	if fsutil.TryLock(file, fsutil.Shared) != nil {
		_ = file.Close()
		return true
	}
	(&lease{name, file}).release()
	return false
}
