package resultcache

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/warrantproof/warrant/internal/wire"
)

// An invalidation hides the entries of one task that have the same inputs, another result, and an earlier time.
type invalidation struct {
	Time   int64
	Digest string // "" if no result is exempt
	Inputs fingerprint
}

// An invalidationRecord holds the newest invalidations of one task.
type invalidationRecord struct {
	// Floor is the time of the newest invalidation that was evicted. It hides every earlier entry.
	Floor int64
	Items []invalidation
}

const maxInvalidations = 32

func (r *invalidationRecord) add(item invalidation) {
	r.Items = slices.DeleteFunc(r.Items, func(old invalidation) bool {
		return old.Time <= item.Time && (item.Digest == "" || old.Digest == item.Digest) && slices.Equal(old.Inputs, item.Inputs)
	})
	if r.Items = append(r.Items, item); len(r.Items) > maxInvalidations {
		r.Floor, r.Items = max(r.Floor, r.Items[0].Time), r.Items[1:]
	}
}

func (r *invalidationRecord) latest() int64 {
	latest := r.Floor
	for _, item := range r.Items {
		latest = max(latest, item.Time)
	}
	return latest
}

func (r *invalidationRecord) hides(e *Entry) bool {
	inputs := e.fingerprint()
	return e.Time <= r.Floor || slices.ContainsFunc(r.Items, func(item invalidation) bool {
		return e.Time <= item.Time && e.Digest != item.Digest && item.Inputs.agreesWith(inputs)
	})
}

// An index lists the tasks of one project that have an invalidation record in one tier.
type index struct {
	Position Position
	// Floor is the stamp of the newest task that was evicted. Any task may have been invalidated until then.
	Floor int64
	Tasks map[int64]indexEntry
}

type indexEntry struct {
	Time  int64 // of the task's newest invalidation
	Stamp int64 // when that was added to the index; not less than Time
}

const maxIndexEntries = 2048

// A Position identifies one state of one tier's invalidation index. Stamp grows with every change.
type Position struct{ Created, Stamp int64 }

// Positions holds a [Position] for each [Tier].
type Positions [tierCount]Position

func indexKeyOf(task TaskKey) int64 {
	return shortHash("task", task.ID, task.Clause, string(rune(task.Role)))
}

// decodeIndex returns a new index if data holds none. In the local tier, that
// may replace one that was dropped. The shared tier has none until the first failure.
func decodeIndex(tier Tier, data []byte) (x index, existed bool) {
	if wire.Unmarshal(wire.Text(data), &x) == nil && x.Position.Created != 0 {
		return x, true
	}
	now := time.Now().UnixNano()
	if x = (index{Position: Position{now, now}}); tier == Local {
		x.Floor = now
	}
	return x, false
}

// readIndex returns nil if the tier cannot be read.
func (c *Cache) readIndex(ctx context.Context, tier Tier) *index {
	record, err := c.tiers[tier].get(ctx, c.indexKey())
	x, existed := decodeIndex(tier, record.Data)
	switch {
	case existed:
	case tier == Shared && errors.Is(err, fs.ErrNotExist) || c.tiers[tier].store == nil:
		return new(index)
	case tier == Shared:
		return nil
	default:
		c.tiers[tier].update(ctx, c.indexKey(), func(record Record) []byte {
			if x, existed = decodeIndex(tier, record.Data); existed {
				return nil
			}
			return wire.Bytes(wire.Marshal(&x))
		})
	}
	return &x
}

// Positions returns the states of the indexes as this Cache read them. For a
// tier that could not be read, it returns the position in previous.
func (c *Cache) Positions(previous Positions) Positions {
	for tier := range tierCount {
		if x := c.indexes[tier](); x != nil {
			previous[tier] = x.Position
		}
	}
	return previous
}

// IsHidden reports whether an invalidation in either tier hides e. It skips
// the invalidations up to checked, which the caller knows not to hide it.
func (c *Cache) IsHidden(ctx context.Context, task TaskKey, e *Entry, checked Positions) bool {
	for tier := range tierCount {
		x := c.indexes[tier]()
		if x == nil || x.Position == checked[tier] || x.Floor < e.Time && len(x.Tasks) == 0 {
			continue
		}
		since := int64(0)
		if x.Position.Created == checked[tier].Created {
			since = checked[tier].Stamp
		}
		listed := x.Tasks[indexKeyOf(task)]
		isListed := listed.Stamp > since && listed.Time >= e.Time
		if !isListed && (x.Floor <= since || x.Floor < e.Time) {
			continue
		}
		var record invalidationRecord
		stored, err := c.tiers[tier].get(ctx, c.invalidationKey(task))
		if err != nil || wire.Unmarshal(wire.Text(stored.Data), &record) != nil {
			record = invalidationRecord{}
		}
		if isListed && record.latest() < listed.Time || record.hides(e) {
			return true
		}
	}
	return false
}

func (c *Cache) addInvalidation(ctx context.Context, tier Tier, task TaskKey, item invalidation) {
	c.tiers[tier].update(ctx, c.invalidationKey(task), func(stored Record) []byte {
		var record invalidationRecord
		if wire.Unmarshal(wire.Text(stored.Data), &record) != nil {
			// If the index lists the task, its record was dropped.
			record = invalidationRecord{}
			if x := c.indexes[tier](); x != nil {
				record.Floor = x.Tasks[indexKeyOf(task)].Time
			}
		}
		record.add(item)
		return wire.Bytes(wire.Marshal(&record))
	})
}

// addToIndex lists tasks, with the time of each one's new invalidation.
func (c *Cache) addToIndex(ctx context.Context, tier Tier, times map[TaskKey]int64) {
	c.tiers[tier].update(ctx, c.indexKey(), func(record Record) []byte {
		x, _ := decodeIndex(tier, record.Data)
		x.Position.Stamp = max(x.Position.Stamp+1, time.Now().UnixNano(), slices.Max(slices.Collect(maps.Values(times))))
		if x.Tasks == nil {
			x.Tasks = map[int64]indexEntry{}
		}
		for task, at := range times {
			key := indexKeyOf(task)
			x.Tasks[key] = indexEntry{max(at, x.Tasks[key].Time), x.Position.Stamp}
		}
		if len(x.Tasks) > maxIndexEntries {
			oldestFirst := slices.SortedFunc(maps.Keys(x.Tasks), func(a, b int64) int { return cmp.Compare(x.Tasks[a].Stamp, x.Tasks[b].Stamp) })
			for _, key := range oldestFirst[:len(oldestFirst)-maxIndexEntries] {
				x.Floor = max(x.Floor, x.Tasks[key].Stamp)
				delete(x.Tasks, key)
			}
		}
		return wire.Bytes(wire.Marshal(&x))
	})
}
