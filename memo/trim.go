package memo

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/gitignore"
	"github.com/warrantproof/warrant/proof"
)

// Usage is the size of a memo.
type Usage struct {
	Records int   `json:"records"`
	Bytes   int64 `json:"bytes"` // disk space, in whole blocks
	Limit   int64 `json:"limit"`
}

func roundUpToBlock(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

// A candidate is a file with the name of a record. Other content-addressed
// stores use such names too, so only its checksum shows that it is a record.
type candidate struct {
	fsutil.StoredFile
	key proof.Key
}

func (c candidate) isRecord() bool {
	_, _, err := readRecordFile(c.Path, c.key)
	return err == nil
}

// abandonedAfter is the age at which a temporary file has no writer.
const abandonedAfter = time.Hour

// listFiles returns the files in m.Dir that are named as records, and the abandoned temporary files.
func (m *Local) listFiles() (candidates []candidate, abandoned []string, _ error) {
	shards, err := os.ReadDir(m.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	for _, shard := range shards {
		if isShard, _ := filepath.Match(gitignore.HexByte, shard.Name()); !isShard || !shard.IsDir() {
			continue
		}
		entries, err := os.ReadDir(filepath.Join(m.Dir, shard.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil || !info.Mode().IsRegular() { // another process may have evicted it
				continue
			}
			path := filepath.Join(m.Dir, shard.Name(), entry.Name())
			if key, err := hex.DecodeString(shard.Name() + entry.Name()); err == nil && len(key) == len(proof.Key{}) {
				file := fsutil.StoredFile{Path: path, Size: roundUpToBlock(info.Size()), LastUsed: info.ModTime()}
				candidates = append(candidates, candidate{file, proof.Key(key)})
			} else if isTemp, _ := filepath.Match(gitignore.TempFile, entry.Name()); isTemp && time.Since(info.ModTime()) > abandonedAfter {
				abandoned = append(abandoned, path)
			}
		}
	}
	return candidates, abandoned, nil
}

// Usage measures the memo. It reads every record.
func (m *Local) Usage() (Usage, error) {
	usage := Usage{Limit: m.effectiveLimit()}
	candidates, _, err := m.listFiles()
	for _, c := range candidates {
		if c.isRecord() {
			usage.Records++
			usage.Bytes += c.Size
		}
	}
	return usage, err
}

// Clean deletes every record. It keeps the other files in m.Dir.
func (m *Local) Clean() error { return m.trimToSize(0) }

// trimIfDue trims to 70% of the limit, which leaves space for six times the expected growth until the next trim.
func (m *Local) trimIfDue(writtenBytes int64) error {
	if !fsutil.TrimIsDue(roundUpToBlock(writtenBytes), m.effectiveLimit()) || !m.trimMu.TryLock() {
		return nil
	}
	defer m.trimMu.Unlock()
	return m.trimToSize(m.effectiveLimit() / 10 * 7)
}

// trimToSize keeps the most recently used candidates that fit in size, and deletes the records among the rest.
func (m *Local) trimToSize(size int64) error {
	candidates, evicted, err := m.listFiles()
	if err != nil {
		return err
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return b.LastUsed.Compare(a.LastUsed) })
	for _, c := range candidates {
		if size -= c.Size; size < 0 && c.isRecord() {
			evicted = append(evicted, c.Path)
		}
	}
	for _, path := range evicted {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
