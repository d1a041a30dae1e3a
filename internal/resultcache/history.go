package resultcache

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/warrantproof/warrant/internal/wire"
)

// A history keeps several entries, so that undoing an edit or switching
// branches is a hit. It is rewritten whole, so large entries get fewer slots.
const (
	maxHistoryEntries = 16
	minHistoryEntries = 3
	maxHistoryBytes   = 256 << 10
)

// A History is the entries of one task id in one tier, newest first.
type History struct {
	encoded []string
	signer  string
}

func decodeHistory(record Record) (History, error) {
	r := wire.NewReader(wire.Text(record.Data))
	h := History{r.Texts(), record.Signer}
	if err := r.Close(); err != nil {
		return History{}, err
	}
	return h, nil
}

// Len returns the number of entries.
func (h History) Len() int { return len(h.encoded) }

// Entry decodes the entry at index i. Its Signers include the key that signed the history.
func (h History) Entry(i int) (*Entry, error) {
	e, err := decodeEntry(h.encoded[i])
	if h.signer != "" && !slices.Contains(e.Signers, h.signer) {
		e.Signers = append(e.Signers, h.signer)
	}
	return e, err
}

// History reads the entries of a task. It is empty if there are none, or if the tier is not configured.
func (c *Cache) History(ctx context.Context, tier Tier, task TaskKey) (History, error) {
	record, err := c.tiers[tier].get(ctx, c.historyKey(task))
	if errors.Is(err, fs.ErrNotExist) {
		return History{}, nil
	} else if err != nil {
		return History{}, err
	}
	return decodeHistory(record)
}

// A supersession describes the stored entries that a new one on the same inputs replaced.
type supersession struct {
	contradicted bool  // one could be replayed, and had another result
	latest       int64 // the greatest Time among those
}

// updateHistory removes the entries that e supersedes and, if insert is set, adds e.
func (c *Cache) updateHistory(ctx context.Context, tier Tier, task TaskKey, e *Entry, insert bool) (s supersession) {
	c.tiers[tier].update(ctx, c.historyKey(task), func(record Record) []byte {
		history, _ := decodeHistory(record) // a malformed one is replaced
		var kept []string
		if insert {
			kept = append(kept, e.encode())
		}
		for i, data := range history.encoded {
			old, err := history.Entry(i)
			switch {
			case err != nil || !c.trusts(old) && tier == Shared:
			case !e.HasSameInputs(old):
				if history.signer != "" {
					data = old.encode() // the next signer must not replace this one
				}
				kept = append(kept, data)
			case e.Verdict == Passed && old.Verdict != Passed && old.Time >= e.Time:
				return nil // the failure is the later run
			case old.NoReplay == "" && (e.NoReplay != "" || old.Digest != e.Digest):
				s = supersession{true, max(s.latest, old.Time)}
			}
		}
		if !insert && len(kept) == history.Len() {
			return nil
		}
		return encodeHistory(kept)
	})
	return s
}

func encodeHistory(entries []string) []byte {
	count, size := 0, 0
	for count < min(len(entries), maxHistoryEntries) && (count < minHistoryEntries || size+len(entries[count]) <= maxHistoryBytes) {
		size += len(entries[count])
		count++
	}
	w := make(wire.Writer, 0, size+16*(count+1))
	w.Int(int64(count))
	w.Strings(entries[:count]...)
	return w
}
