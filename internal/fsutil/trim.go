package fsutil

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"time"
)

// A StoredFile is a candidate for [Trim].
type StoredFile struct {
	Path     string
	Size     int64
	LastUsed time.Time
}

// MarkUsed sets the modification time by which [Trim] orders files, given the
// current one. A resolution of an hour avoids most writes.
func MarkUsed(path string, modified time.Time) {
	if now := time.Now(); now.Sub(modified) > time.Hour {
		_ = os.Chtimes(path, now, now) // a read-only store is still readable
	}
}

// TrimIsDue is true about once for every twentieth of limit that is written.
// Sampling needs no counter that processes would have to share.
func TrimIsDue(written, limit int64) bool { return rand.Int64N(limit/20+1) < written }

// Trim removes files, least recently used first, until their total size is at
// most limit. It keeps those that were used within minAge, if that is not zero.
func Trim(files []StoredFile, limit int64, minAge time.Duration) error {
	var total int64
	for _, file := range files {
		total += file.Size
	}
	slices.SortFunc(files, func(a, b StoredFile) int { return a.LastUsed.Compare(b.LastUsed) })
	for _, file := range files {
		if limit > 0 && total <= limit || minAge > 0 && time.Since(file.LastUsed) < minAge {
			break
		}
		if err := os.Remove(file.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		total -= file.Size
	}
	return nil
}
