package certificate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/warrantproof/warrant/internal/compress"
	"github.com/warrantproof/warrant/internal/fsutil"
)

// A Store keeps encoded certificates in a directory, compressed, each under its
// [Hash]. It is safe for concurrent use by multiple processes.
type Store struct {
	// Dir is the directory. It is created on first use, with mode 0700.
	Dir string
	// Limit, if not 0, is the maximum size in bytes. Above it, Put evicts the least recently used
	// certificates, except those used in the last week or passed to [Store.Keep].
	Limit int64
}

const storedSuffix = ".json.zst"

func (s Store) resolvePath(hash string) (string, error) {
	if s.Dir == "" {
		return "", errors.New("certificate.Store.Dir is empty")
	}
	if !isHash(hash) {
		return "", fmt.Errorf("%.80q is not a certificate hash", hash)
	}
	return filepath.Join(s.Dir, hash+storedSuffix), nil
}

// Put stores an encoded certificate, and returns its hash.
func (s Store) Put(data []byte) (string, error) {
	hashed := make(chan string, 1)
	go func() { hashed <- Hash(data) }()
	compressed, err := compress.Encode(data)
	hash := <-hashed
	path, pathErr := s.resolvePath(hash)
	if err := cmp.Or(err, pathErr); err != nil {
		return "", err
	}
	if err := fsutil.WriteAtomic(path, compressed, 0o600); err != nil {
		return "", err
	}
	s.trimIfDue(len(compressed))
	return hash, nil
}

// Has reports whether the store has a file for hash, without reading it. It updates the time of last use.
func (s Store) Has(hash string) bool {
	path, err := s.resolvePath(hash)
	if err != nil {
		return false
	}
	info, err := markUsed(path)
	return err == nil && info.Size() > 0
}

// Get returns the bytes that have this hash. If there are none, the error
// matches [io/fs.ErrNotExist]. A corrupt file is removed, so that Has stops reporting it.
func (s Store) Get(hash string) ([]byte, error) {
	path, err := s.resolvePath(hash)
	if err != nil {
		return nil, err
	}
	if _, err := markUsed(path); err != nil {
		return nil, err
	}
	data, err := readAtMost(path, MaxSize)
	if err != nil {
		return nil, err
	}
	if data, err = compress.Decode(data); err != nil || Hash(data) != hash {
		os.Remove(path)
		return nil, fmt.Errorf("the stored certificate %s was corrupt", path)
	}
	return data, nil
}
