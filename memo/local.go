// Package memo stores the evaluator's records: [Local] in a directory, and
// package bucket in a store that machines share.
//
// A store maps keys to bytes. Package proof decides whether a record can be replayed.
package memo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/warrantproof/warrant/internal/compress"
	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/gitignore"
	"github.com/warrantproof/warrant/proof"
)

// DefaultLimit is the size bound of a [Local] that sets none.
const DefaultLimit = 1 << 30

// maxRecordSize bounds what a corrupt file can make the decoder allocate.
const maxRecordSize = 1 << 30

// Local is a [proof.AtomicMemo] in a directory. Any number of processes may use one
// concurrently, and the directory may be deleted at any time. It must not be copied after first use.
type Local struct {
	// Dir is the directory. It is created on first use, accessible only to its owner.
	// Git ignores the records in it, and other files in it are never deleted.
	Dir string
	// Limit bounds the disk space in bytes. The least recently used records
	// are evicted first. Zero means DefaultLimit.
	Limit int64

	ignoreOnce  sync.Once
	trimMu      sync.Mutex
	updateLocks [256]sync.Mutex // by the key's first byte
}

// A record's file is a checksum of its key and the rest, a byte that gives the
// data's encoding, and the data.
const (
	headerSize   = 5
	encodingRaw  = 0
	encodingZstd = 1
	blockSize    = 4096 // a smaller file uses as much disk space, so it is not compressed
)

var (
	decompress = compress.Decoder(maxRecordSize)
	errCorrupt = errors.New("the record is corrupt")
	errNoDir   = errors.New("memo.Local needs a Dir")
)

func (m *Local) recordPath(key proof.Key) string {
	name := hex.EncodeToString(key[:])
	return filepath.Join(m.Dir, name[:2], name[2:])
}

func computeChecksum(key proof.Key, data []byte) []byte {
	h := crc32.NewIEEE()
	h.Write(key[:])
	h.Write(data)
	return h.Sum(nil)
}

// Get implements [proof.Memo].
func (m *Local) Get(_ context.Context, key proof.Key) ([]byte, error) {
	path := m.recordPath(key)
	data, modified, err := readRecordFile(path, key)
	if err != nil {
		return nil, err
	}
	fsutil.MarkUsed(path, modified)
	if data[headerSize-1] == encodingRaw {
		return data[headerSize:], nil
	}
	return decompress(data[headerSize:])
}

// readRecordFile returns the content of the file at path, if its checksum is that of a record of key.
func readRecordFile(path string, key proof.Key) (data []byte, modified time.Time, _ error) {
	f, err := fsutil.OpenRegular(path, os.O_RDONLY, 0)
	if err != nil {
		return nil, modified, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, modified, err
	}
	if info.Size() < headerSize || info.Size() > maxRecordSize {
		return nil, modified, errCorrupt
	}
	data = make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil || !bytes.Equal(data[:headerSize-1], computeChecksum(key, data[headerSize-1:])) {
		return nil, modified, errCorrupt
	}
	return data, info.ModTime(), nil
}

// ignoreInGit keeps the memo's files out of a checkout that contains m.Dir.
func (m *Local) ignoreInGit() {
	m.ignoreOnce.Do(func() {
		const shard = gitignore.HexByte
		_ = gitignore.Ensure(m.Dir, shard+"/"+strings.Repeat("?", 62), shard+"/"+gitignore.TempFile, "locks/"+shard)
	})
}

// Put implements [proof.Memo].
func (m *Local) Put(_ context.Context, key proof.Key, data []byte) error {
	if m.Dir == "" {
		return errNoDir
	}
	if len(data) > maxRecordSize-headerSize {
		return fmt.Errorf("a record of %d bytes exceeds the memo's limit of %d", len(data), maxRecordSize-headerSize)
	}
	file := make([]byte, headerSize)
	if headerSize+len(data) > blockSize {
		var err error
		if data, err = compress.Encode(data); err != nil {
			return err
		}
		file[headerSize-1] = encodingZstd
	}
	file = append(file, data...)
	copy(file, computeChecksum(key, file[headerSize-1:]))
	m.ignoreInGit()
	if err := fsutil.WriteAtomic(m.recordPath(key), file, 0o600); err != nil {
		return err
	}
	return m.trimIfDue(int64(len(file)))
}

// Update implements [proof.AtomicMemo], with one lock file for each subdirectory.
// If the file system has no locks, it excludes only the other updates through m.
func (m *Local) Update(ctx context.Context, key proof.Key, modify func(proof.Record) []byte) error {
	if m.Dir == "" {
		return errNoDir
	}
	m.ignoreInGit()
	m.updateLocks[key[0]].Lock()
	defer m.updateLocks[key[0]].Unlock()
	wasLocked := false
	err := fsutil.WithLock(filepath.Join(m.Dir, "locks", hex.EncodeToString(key[:1])), func() error {
		wasLocked = true
		return m.modifyRecord(ctx, key, modify)
	})
	if !wasLocked {
		return m.modifyRecord(ctx, key, modify)
	}
	return err
}

func (m *Local) modifyRecord(ctx context.Context, key proof.Key, modify func(proof.Record) []byte) error {
	current, _ := m.Get(ctx, key) // an unusable record is replaced
	if data := modify(proof.Record{Data: current}); data != nil {
		return m.Put(ctx, key, data)
	}
	return nil
}

func (m *Local) effectiveLimit() int64 { return cmp.Or(m.Limit, DefaultLimit) }
