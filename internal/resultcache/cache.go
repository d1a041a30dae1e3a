package resultcache

import (
	"context"
	"io/fs"
	"runtime"
	"slices"
	"sync"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/parallel"
)

// Format is part of every key, so a new format starts with an empty cache.
const Format = "5"

// A Tier is one of the two stores.
type Tier int

// The tiers, in the order in which they are consulted.
const (
	Local Tier = iota
	Shared
	tierCount
)

// A Record is what a [Store] holds under a key.
type Record struct {
	Data []byte
	// Signer identifies the key that signed it, if the store has signatures.
	Signer string
}

// A Store holds the records of one tier. It may drop any of them at any time.
type Store interface {
	// Get returns an error that matches [fs.ErrNotExist] if there is no record.
	Get(ctx context.Context, key cachekey.Key) (Record, error)
	// Update atomically replaces a record with the result of modify, unless that is nil.
	// A record that is absent or unusable is passed as the zero Record. It may call modify more than once.
	Update(ctx context.Context, key cachekey.Key, modify func(Record) []byte) error
	// Trusts reports whether the records of signer may be replayed.
	Trusts(signer string) bool
}

// A Cache gives one evaluation access to both tiers. It is safe for concurrent use.
type Cache struct {
	project string
	tiers   [tierCount]tierStore
	indexes [tierCount]func() *index
}

// Options configures a [Cache].
type Options struct {
	// Project keeps projects that share a store from evicting each other's entries.
	Project string
	// Local and Shared may be nil.
	Local, Shared Store
}

// maxSharedRequests bounds the concurrent requests to the shared tier, where latency dominates.
const maxSharedRequests = 32

// Open starts to read the invalidation indexes, which stay fixed for the Cache's lifetime.
func Open(ctx context.Context, opts Options) *Cache {
	c := &Cache{project: opts.Project}
	c.tiers[Local].store, c.tiers[Local].requests = opts.Local, make(chan struct{}, 2*runtime.GOMAXPROCS(0))
	c.tiers[Shared].store, c.tiers[Shared].requests = opts.Shared, make(chan struct{}, maxSharedRequests)
	for tier := range tierCount {
		c.indexes[tier] = sync.OnceValue(func() *index { return c.readIndex(ctx, tier) })
	}
	if opts.Shared != nil {
		go c.indexes[Shared]()
	}
	c.indexes[Local]() // before any task starts, since a new index distrusts earlier entries
	return c
}

// Has reports whether the tier is configured.
func (c *Cache) Has(tier Tier) bool { return c.tiers[tier].store != nil }

// WriteError returns the first error in writing to the tier. It slows later evaluations.
func (c *Cache) WriteError(tier Tier) error {
	c.tiers[tier].mu.Lock()
	defer c.tiers[tier].mu.Unlock()
	return c.tiers[tier].writeErr
}

// Trusts reports whether every one of signers is trusted by the shared tier.
func (c *Cache) Trusts(signers []string) bool {
	shared := c.tiers[Shared].store
	return !slices.ContainsFunc(signers, func(signer string) bool { return shared == nil || !shared.Trusts(signer) })
}

func (c *Cache) trusts(e *Entry) bool { return c.Trusts(e.Signers) }

func (c *Cache) historyKey(task TaskKey) cachekey.Key {
	return cachekey.New("history", Format, c.project, string(rune(task.Role)), task.ID)
}

func (c *Cache) invalidationKey(task TaskKey) cachekey.Key {
	return cachekey.New("invalidations", Format, c.project, string(rune(task.Role)), task.ID, task.Clause)
}

func (c *Cache) indexKey() cachekey.Key { return cachekey.New("invalidation index", Format, c.project) }

// A Write is an entry to store.
type Write struct {
	Task  TaskKey
	Entry *Entry
	Mode  WriteMode
	// GetSharedResult returns the result without process output, and false if it must not leave the machine.
	GetSharedResult func() (string, bool)
}

// A WriteMode says where an entry came from, and so where it goes.
type WriteMode uint8

// The write modes.
const (
	// Computed is a new run. The shared tier gets it too, if it can be replayed there.
	Computed WriteMode = iota
	// ComputedLocally is a new run whose inputs are not exact.
	ComputedLocally
	// Derived is a new run that failed because a step did. That step's invalidation covers it.
	Derived
	// Downloaded is a replay from the shared tier.
	Downloaded
)

// Store writes entries, and the invalidations that they imply. If ctx has
// ended, the shared tier gets nothing.
func (c *Cache) Store(ctx context.Context, writes []Write) {
	contexts := [tierCount]context.Context{context.WithoutCancel(ctx), ctx}
	workers := runtime.GOMAXPROCS(0)
	if c.Has(Shared) {
		workers = maxSharedRequests
	}
	var mu sync.Mutex
	invalidated := map[TaskKey]int64{}
	parallel.Limit(workers, len(writes), func(i int) {
		task, e, mode := writes[i].Task, writes[i].Entry, writes[i].Mode
		local := c.updateHistory(contexts[Local], Local, task, e, true)
		if mode == Downloaded || mode == Derived {
			return
		}
		var shared supersession
		sharedEntry, shareable := *e, mode == Computed && e.NoReplay == "" && c.Has(Shared)
		if shareable {
			sharedEntry.Result, shareable = writes[i].GetSharedResult()
		}
		if shareable || e.Verdict != Passed || local.contradicted {
			sharedEntry.Definition, sharedEntry.Params = "", "" // they may hold the values of settings
			shared = c.updateHistory(ctx, Shared, task, &sharedEntry, shareable)
		}
		if e.Verdict == Passed && !local.contradicted && !shared.contradicted {
			return
		}
		// Another machine's clock may be ahead of this one's.
		item := invalidation{Time: max(e.Time, local.latest, shared.latest), Inputs: e.fingerprint()}
		if e.NoReplay == "" {
			item.Digest = e.Digest
		}
		for tier := range tierCount {
			c.addInvalidation(contexts[tier], tier, task, item)
		}
		mu.Lock()
		defer mu.Unlock()
		invalidated[task] = item.Time
	})
	if len(invalidated) > 0 {
		for tier := range tierCount {
			c.addToIndex(contexts[tier], tier, invalidated)
		}
	}
}

// A tierStore bounds the concurrent reads of a store, which may be nil, and keeps its first write error.
type tierStore struct {
	store    Store
	requests chan struct{} // semaphore

	mu       sync.Mutex
	writeErr error
}

func (t *tierStore) get(ctx context.Context, key cachekey.Key) (Record, error) {
	if t.store == nil {
		return Record{}, fs.ErrNotExist
	}
	t.requests <- struct{}{}
	defer func() { <-t.requests }()
	return t.store.Get(ctx, key)
}

func (t *tierStore) update(ctx context.Context, key cachekey.Key, modify func(Record) []byte) {
	if t.store == nil || ctx.Err() != nil {
		return
	}
	err := t.store.Update(ctx, key, modify)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.writeErr == nil && ctx.Err() == nil {
		t.writeErr = err
	}
}
