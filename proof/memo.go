package proof

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/engine"
	"github.com/warrantproof/warrant/internal/resultcache"
)

// A Key names a record in a [Memo].
type Key [sha256.Size]byte

// A Memo stores the evaluator's records. It may drop any of them at any
// time, and must be safe for concurrent use. Whoever can write it decides verdicts.
type Memo interface {
	// Get returns exactly what Put last stored under key, or an error that
	// matches [fs.ErrNotExist]. Any other error is a miss that gives it as the reason.
	// Neither the store nor the caller modifies the bytes afterwards.
	Get(ctx context.Context, key Key) ([]byte, error)
	Put(ctx context.Context, key Key, data []byte) error
}

// ReadLog returns the log that [Pass.Log] stored in m.
func ReadLog(ctx context.Context, m Memo, digest string) ([]byte, error) {
	key, err := hex.DecodeString(digest)
	if err != nil || len(key) != len(Key{}) {
		return nil, fmt.Errorf("%q is not the digest of a log", digest)
	}
	return m.Get(ctx, Key(key))
}

// A Record is the content of a [Memo] under one key.
type Record struct {
	Data []byte
	// Signer identifies the key that signed it, in a [SignedMemo].
	Signer string
}

// An AtomicMemo is a [Memo] that several processes can update at once. In a plain
// Memo, one process may overwrite the record of a failure that another has just stored.
type AtomicMemo interface {
	Memo
	// Update replaces a record with the result of modify, unless that is nil, such
	// that no other Update of the key comes in between. A record that is absent or
	// unusable is passed as the zero Record. It may call modify more than once.
	Update(ctx context.Context, key Key, modify func(Record) []byte) error
}

// A SignedMemo is a shared [Memo] that knows who wrote each record. A result from
// it counts only while its signer is trusted, even after it is copied to the local memo.
type SignedMemo interface {
	Memo
	// GetSigned is Get, with the signer.
	GetSigned(ctx context.Context, key Key) (Record, error)
	// Trusts reports whether the records of signer may be replayed.
	Trusts(signer string) bool
	// Err returns the store's first failure to read or write, which becomes a warning.
	Err() error
}

// A memoStore adapts a Memo to the engine.
type memoStore struct{ memo Memo }

func newMemoStore(m Memo) engine.LocalStore {
	if m == nil {
		return nil
	}
	return memoStore{m}
}

func (s memoStore) Get(ctx context.Context, key cachekey.Key) (resultcache.Record, error) {
	if signed, ok := s.memo.(SignedMemo); ok {
		record, err := signed.GetSigned(ctx, Key(key))
		return resultcache.Record(record), err
	}
	data, err := s.memo.Get(ctx, Key(key))
	return resultcache.Record{Data: data}, err
}

func (s memoStore) Put(ctx context.Context, key cachekey.Key, data []byte) error {
	return s.memo.Put(ctx, Key(key), data)
}

// updateLocks serializes this process's updates of memos that are not atomic, by the key's first byte.
var updateLocks [256]sync.Mutex

func (s memoStore) Update(ctx context.Context, key cachekey.Key, modify func(resultcache.Record) []byte) error {
	if atomic, ok := s.memo.(AtomicMemo); ok {
		return atomic.Update(ctx, Key(key), func(record Record) []byte { return modify(resultcache.Record(record)) })
	}
	updateLocks[key[0]].Lock()
	defer updateLocks[key[0]].Unlock()
	record, err := s.Get(ctx, key)
	if err != nil {
		record = resultcache.Record{}
	}
	if data := modify(record); data != nil {
		return s.Put(ctx, key, data)
	}
	return nil
}

func (s memoStore) Trusts(signer string) bool {
	signed, ok := s.memo.(SignedMemo)
	return ok && signed.Trusts(signer)
}
