package input

import (
	"io/fs"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/wire"
)

// A StatCache keeps what was computed from a file for as long as the file's
// signature is unchanged. It is safe for concurrent use.
type StatCache struct {
	loaded      map[string]*statRecord // read-only, so a hit takes no lock
	added       sync.Map               // string to *statRecord
	unsavedCost atomic.Int64           // of computing the records added since the last save, in small files
	openFiles   chan struct{}          // semaphore
}

type statRecord struct {
	signature fsutil.Signature
	value     string
	used      atomic.Bool
}

// DecodeStatCache is the inverse of [StatCache.Encode]. Malformed data gives an empty cache.
func DecodeStatCache(data string) *StatCache {
	r := wire.NewReader(data)
	records := make([]statRecord, r.Len())
	c := &StatCache{loaded: make(map[string]*statRecord, len(records)), openFiles: make(chan struct{}, 16)}
	for i := range records {
		c.loaded[r.Text()] = &records[i]
		records[i].value = r.Text()
		records[i].signature = fsutil.Signature{Size: r.Int(), Modified: r.Int(), Changed: r.Int(), Inode: r.Int(), Mode: fs.FileMode(r.Int())}
	}
	if r.Close() != nil {
		c.loaded = nil
	}
	return c
}

// Len returns how many records were decoded.
func (c *StatCache) Len() int { return len(c.loaded) }

// ClaimSave reports whether the new records cost more to compute again than the
// cache costs to save. If so, the caller must save it.
func (c *StatCache) ClaimSave() bool {
	if c.unsavedCost.Load() <= int64(len(c.loaded)/512) {
		return false
	}
	c.unsavedCost.Store(0)
	return true
}

// Encode serializes the cache, without the files under excludedDir if that is not empty.
func (c *StatCache) Encode(excludedDir string) []byte {
	kept := make(map[string]*statRecord, len(c.loaded))
	for key, record := range c.loaded {
		if record.used.Load() {
			kept[key] = record
		}
	}
	for key, record := range c.added.Range {
		kept[key.(string)] = record.(*statRecord)
	}
	// A partial evaluation keeps some unused records for the next complete one.
	capacity := 2*len(kept) + 2000
	for key, record := range c.loaded {
		if len(kept) < capacity && kept[key] == nil {
			kept[key] = record
		}
	}
	if excludedDir != "" {
		maps.DeleteFunc(kept, func(key string, _ *statRecord) bool { return strings.HasPrefix(key, excludedDir) })
	}
	w := make(wire.Writer, 0, 192*len(kept))
	w.Int(int64(len(kept)))
	for key, record := range kept {
		w.Strings(key, record.value)
		s := record.signature
		for _, n := range [...]int64{s.Size, s.Modified, s.Changed, s.Inode, int64(s.Mode)} {
			w.Int(n)
		}
	}
	return w
}

// Get returns what compute returned for key when the file last had this signature, or else calls it.
func (c *StatCache) Get(key string, signature fsutil.Signature, compute func() (string, error)) (string, error) {
	if record := c.loaded[key]; record != nil && record.signature == signature {
		record.used.Store(true)
		return record.value, nil
	}
	if record, ok := c.added.Load(key); ok && record.(*statRecord).signature == signature {
		return record.(*statRecord).value, nil
	}
	c.openFiles <- struct{}{}
	defer func() { <-c.openFiles }()
	start := time.Now()
	value, err := compute()
	if err == nil && detectsWritesAfter(signature, start) {
		c.added.Store(key, &statRecord{signature: signature, value: value})
		c.unsavedCost.Add(1 + signature.Size/(16<<10))
	}
	return value, err
}

// detectsWritesAfter reports whether any write after start would change the
// signature. File times advance in ticks, so a second write within one tick does not.
func detectsWritesAfter(signature fsutil.Signature, start time.Time) bool {
	if signature.Changed == 0 {
		return false // without a change time, an edit can restore every other field
	}
	tick := 50 * time.Millisecond
	if signature.Changed%int64(time.Millisecond) == 0 {
		tick = 2 * time.Second
	}
	return signature.Changed < start.Add(-tick).UnixNano()
}
