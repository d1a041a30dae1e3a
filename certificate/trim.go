package certificate

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// minRetention is how long after its last use a certificate is safe from trimming.
const minRetention = 7 * 24 * time.Hour

// keepMarkerSuffix is the suffix of an empty marker file that protects a certificate from trimming.
const keepMarkerSuffix = ".keep"

// Keep permanently exempts a stored certificate from the store's Limit.
func (s Store) Keep(hash string) error {
	path, err := s.resolvePath(hash)
	if err != nil {
		return err
	}
	return os.WriteFile(path+keepMarkerSuffix, nil, 0o600)
}

// markUsed stats the file at path, and updates its time of last use.
func markUsed(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil {
		fsutil.MarkUsed(path, info.ModTime())
	}
	return info, err
}

// trimIfDue enforces the store's Limit. A file that cannot be removed stays until the next trim.
func (s Store) trimIfDue(written int) {
	if s.Limit <= 0 || !fsutil.TrimIsDue(int64(written), s.Limit) {
		return
	}
	entries, err := os.ReadDir(s.Dir)
	if err != nil {
		return // a partial listing could lack a certificate's keep marker
	}
	kept := map[string]bool{}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), keepMarkerSuffix); ok {
			kept[name] = true
		}
	}
	var files []fsutil.StoredFile
	for _, entry := range entries {
		if hash, ok := strings.CutSuffix(entry.Name(), storedSuffix); !ok || !isHash(hash) || kept[entry.Name()] {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, fsutil.StoredFile{Path: filepath.Join(s.Dir, entry.Name()), Size: info.Size(), LastUsed: info.ModTime()})
		}
	}
	_ = fsutil.Trim(files, s.Limit, minRetention)
}
