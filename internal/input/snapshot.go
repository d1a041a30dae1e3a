package input

import (
	"hash/maphash"
	"path/filepath"
	"slices"
	"sync"

	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/parallel"
)

// A Snapshot inspects each input once, so that all its users see one state. It is safe for concurrent use.
type Snapshot struct {
	env    *Environment
	shards [32]struct {
		sync.Mutex
		byName map[string]*snapshotEntry
	}
}

type snapshotEntry struct {
	input      Input
	inspection Inspection
	once       sync.Once
	next       *snapshotEntry // another input with the same name
}

var shardSeed = maphash.MakeSeed()

// NewSnapshot returns a snapshot that has inspected nothing yet.
func (e *Environment) NewSnapshot() *Snapshot { return &Snapshot{env: e} }

// Inspect returns the state that in had when the snapshot first inspected it.
func (s *Snapshot) Inspect(in Input) *Inspection {
	entry := s.getEntry(in)
	entry.once.Do(func() { entry.inspection = s.env.Inspect(in) })
	return &entry.inspection
}

func (s *Snapshot) getEntry(in Input) *snapshotEntry {
	shard := &s.shards[maphash.String(shardSeed, in.Name)%uint64(len(s.shards))]
	shard.Lock()
	defer shard.Unlock()
	if shard.byName == nil {
		shard.byName = make(map[string]*snapshotEntry, s.env.Stats().Len()/len(s.shards))
	}
	first := shard.byName[in.Name]
	entry := first
	for entry != nil && entry.input != in {
		entry = entry.next
	}
	if entry == nil {
		entry = &snapshotEntry{input: in, next: first}
		shard.byName[in.Name] = entry
	}
	return entry
}

// forEachEntry calls visit in parallel. No Inspect call on s may be in progress.
func (s *Snapshot) forEachEntry(visit func(*snapshotEntry)) {
	parallel.For(len(s.shards), func(i int) {
		for _, entry := range s.shards[i].byName {
			for ; entry != nil; entry = entry.next {
				visit(entry)
			}
		}
	})
}

// InspectFilesOf inspects the files whose content an earlier snapshot inspected.
func (s *Snapshot) InspectFilesOf(earlier *Snapshot) {
	earlier.forEachEntry(func(entry *snapshotEntry) {
		if entry.input.Access == Content {
			s.Inspect(entry.input)
		}
	})
}

// Inherit copies the states of files from an earlier snapshot, except those that
// a change to changedPaths can affect: the paths, whatever is below them, the
// directories above them, and whatever is reached through a symbolic link.
func (s *Snapshot) Inherit(earlier *Snapshot, changedPaths []string) {
	changed, ancestors := map[string]bool{}, map[string]bool{}
	for _, path := range changedPaths {
		path = s.env.Absolute(path)
		changed[filepath.Join(fsutil.RealPath(filepath.Dir(path)), filepath.Base(path))] = true
	}
	for path := range changed {
		for ; !ancestors[path]; path = filepath.Dir(path) {
			ancestors[path] = true
		}
	}
	var affectedDirs sync.Map
	var isAffectedDir func(dir string) bool
	isAffectedDir = func(dir string) bool {
		affected, known := affectedDirs.Load(dir)
		if !known {
			_, isLink, _ := fsutil.Stat(dir)
			affected = isLink || changed[dir] || filepath.Dir(dir) != dir && isAffectedDir(filepath.Dir(dir))
			affectedDirs.Store(dir, affected)
		}
		return affected.(bool)
	}
	earlier.forEachEntry(func(old *snapshotEntry) {
		if !old.input.Access.IsFile() || old.inspection.IsLink {
			return
		}
		if path := s.env.Path(old.input.Name); !ancestors[path] && !isAffectedDir(filepath.Dir(path)) {
			entry := s.getEntry(old.input)
			entry.once.Do(func() { entry.inspection = old.inspection })
		}
	})
}

// FindChanged returns the indexes of the inputs whose state differs from the recorded one, in order.
func (s *Snapshot) FindChanged(inputs []Recorded) []int {
	const chunkSize = 64
	chunks := make([][]int, (len(inputs)+chunkSize-1)/chunkSize)
	parallel.For(len(chunks), func(chunk int) {
		for i := chunk * chunkSize; i < min(len(inputs), (chunk+1)*chunkSize); i++ {
			if s.Inspect(inputs[i].Input).State != inputs[i].State {
				chunks[chunk] = append(chunks[chunk], i)
			}
		}
	})
	return slices.Concat(chunks...)
}

// DescribeFirstChange describes the first of inputs that has changed, or returns "".
func (s *Snapshot) DescribeFirstChange(inputs []Recorded) string {
	changed := s.FindChanged(inputs)
	if len(changed) == 0 {
		return ""
	}
	first := inputs[changed[0]]
	return first.DescribeChange(s.Inspect(first.Input).State)
}
