package engine

import (
	"context"
	"sync"
	"time"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/resultcache"
	"github.com/warrantproof/warrant/internal/wire"
)

// A LocalStore holds the local tier of the result cache, the stat cache and the graph snapshot.
type LocalStore interface {
	resultcache.Store
	Put(ctx context.Context, key cachekey.Key, data []byte) error
}

// Options configures an [Engine].
type Options struct {
	// Root, Environ and Hidden are the arguments of [input.NewEnvironment].
	Root            string
	Environ, Hidden []string
	// Project keeps projects that share a store from evicting each other's records.
	Project string
	// Local and Shared may be nil.
	Local  LocalStore
	Shared resultcache.Store
	// Fresh replays nothing.
	Fresh bool
	// MaxAge limits the replay of results that expire.
	MaxAge time.Duration
	// NewSecretTest returns the test of whether a result contains a secret, given the variables that tasks read.
	NewSecretTest func(env *input.Environment, variables []string) func(result string) bool
	// Jobs limits how many tasks run at once. Zero means the number of processors.
	Jobs int
	// Restore rebuilds the task with key from its Definition and Params, or returns nil.
	Restore func(key resultcache.TaskKey, definition, params string) *Task
}

// An Engine evaluates one checkout repeatedly. It is safe for concurrent use, and runs one [Session] at a time.
type Engine struct {
	opts Options

	// Owned by the session that holds the semaphore.
	semaphore chan struct{}
	root      string
	graph     *graph
	stats     *input.StatCache
	inputs    *input.Snapshot // the last inspection of each input

	mu          sync.Mutex
	invalidated []string
}

// New returns an engine that has read nothing yet.
func New(opts Options) *Engine { return &Engine{opts: opts, semaphore: make(chan struct{}, 1)} }

// Invalidate records that paths may have changed. See [CheckInvalidated].
func (e *Engine) Invalidate(paths ...string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.invalidated = append(e.invalidated, paths...)
}

func (e *Engine) takeInvalidated() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	paths := e.invalidated
	e.invalidated = nil
	return paths
}

// getCached returns the local record under key, or "" on a miss or an error.
func (e *Engine) getCached(key cachekey.Key) string {
	if e.opts.Local == nil {
		return ""
	}
	record, _ := e.opts.Local.Get(context.Background(), key)
	return wire.Text(record.Data)
}

// loadStatCache starts to load the stat cache, and returns the function that
// saves it. A new checkout starts with the records that another made outside
// its root, such as those of the toolchain.
func (s *Session) loadStatCache() (save func()) {
	e, root := s.engine, s.env.Root
	ownKey := cachekey.New("stat cache", append([]string{resultcache.Format, root}, e.opts.Hidden...)...)
	externalKey := cachekey.New("external stat cache", resultcache.Format, e.opts.Project)
	isNewCheckout, stats := false, e.stats
	s.env.Stats = sync.OnceValue(func() *input.StatCache {
		switch {
		case s.fresh:
			return input.DecodeStatCache("") // not even equal stat data is trusted
		case stats != nil:
			return stats
		}
		data := e.getCached(ownKey)
		if isNewCheckout = data == ""; isNewCheckout {
			data = e.getCached(externalKey)
		}
		return input.DecodeStatCache(data)
	})
	go s.env.Stats()
	return sync.OnceFunc(func() {
		if e.stats = s.env.Stats(); e.opts.Local != nil && e.stats.ClaimSave() {
			if s.putCached(ownKey, e.stats.Encode("")); isNewCheckout {
				s.putCached(externalKey, e.stats.Encode(root))
			}
		}
	})
}
