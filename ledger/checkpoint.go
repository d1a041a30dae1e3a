package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// A checkpoint is an empty file outside the database, named <seq>-<hash> after a committed event. It is removed
// only while that event is in the chain, so one that outlives its event is evidence of loss, whatever is appended later.
type checkpoint struct {
	path string
	seq  int64
	hash string
}

func (l *Ledger) checkpointDir() string { return filepath.Join(l.checkpointRoot, l.repositoryKey) }

func (l *Ledger) listCheckpoints() ([]checkpoint, error) {
	entries, err := os.ReadDir(l.checkpointDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var checkpoints []checkpoint
	for _, entry := range entries {
		number, hash, _ := strings.Cut(entry.Name(), "-")
		if seq, err := strconv.ParseInt(number, 10, 64); err == nil && len(hash) == 64 {
			checkpoints = append(checkpoints, checkpoint{filepath.Join(l.checkpointDir(), entry.Name()), seq, hash})
		}
	}
	return checkpoints, err
}

func (store *eventStore) containsCheckpoint(c checkpoint) bool {
	e, _ := getFirst(store.queryEvents("chain", "seq = ?", c.seq))
	return e.hash == c.hash
}

// advanceCheckpoint records the chain's head, and removes the checkpoints that it supersedes.
// It ignores errors: the events are committed, and an older checkpoint is still true.
func (l *Ledger) advanceCheckpoint(ctx context.Context) {
	store := &eventStore{ledger: l, ctx: context.WithoutCancel(ctx), querier: l.db}
	head, ok := getFirst(store.queryEvents("chain", "true ORDER BY seq DESC LIMIT 1"))
	if !ok || store.err != nil {
		return
	}
	checkpoints, _ := l.listCheckpoints()
	path := filepath.Join(l.checkpointDir(), fmt.Sprintf("%d-%s", head.seq, head.hash))
	if !slices.ContainsFunc(checkpoints, func(c checkpoint) bool { return c.path == path }) {
		if os.MkdirAll(l.checkpointDir(), 0o700) != nil || os.WriteFile(path, nil, 0o600) != nil {
			return
		}
	}
	for _, c := range checkpoints {
		if c.seq < head.seq && store.containsCheckpoint(c) {
			_ = os.Remove(c.path)
		}
	}
}

// emptiedMarkerName is the file that holds the time at which the database was found empty beside stored files.
const emptiedMarkerName = "emptied"

// detectEmptiedDatabase covers a ledger that has no checkpoints. A file is stored only after a task's event
// was committed, so stored files beside a database without events prove a loss.
func (l *Ledger) detectEmptiedDatabase(ctx context.Context) {
	isEmpty := func() bool {
		return errors.Is(l.db.QueryRowContext(ctx, "SELECT 1 FROM events LIMIT 1").Scan(new(int)), sql.ErrNoRows)
	}
	hasFiles := func(store blobStore) bool {
		entries, _ := os.ReadDir(filepath.Join(l.dir, store.dirName))
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			return entry.IsDir() && len(entry.Name()) == 2 && strings.Trim(entry.Name(), "0123456789abcdef") == ""
		})
	}
	now := time.Now()
	// The second query excludes another process that has just written the first event and file.
	if isEmpty() && slices.ContainsFunc([]blobStore{logStore, certificateStore, artifactStore}, hasFiles) && isEmpty() {
		_ = fsutil.WriteAtomic(filepath.Join(l.dir, emptiedMarkerName), []byte(now.UTC().Format(time.RFC3339Nano)), 0o600)
	}
}

// verifyNoLoss adds a problem for each proof that the database once held events that it now lacks.
func (store *eventStore) verifyNoLoss(audit *Audit) error {
	l := store.ledger
	checkpoints, err := l.listCheckpoints()
	if err != nil {
		return err
	}
	for _, c := range checkpoints {
		if !store.containsCheckpoint(c) {
			audit.addProblem("event %d is missing: %s was emptied, truncated or replaced; restore it from a backup, or delete %s to accept the loss",
				c.seq, l.databasePath(), c.path)
		}
	}
	text, err := os.ReadFile(filepath.Join(l.dir, emptiedMarkerName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	detected, err := time.Parse(time.RFC3339Nano, string(text))
	if err != nil {
		detected = time.Unix(0, 0)
	}
	// An earlier event shows that the database was restored.
	err = store.querier.QueryRowContext(store.ctx, "SELECT 1 FROM events WHERE time < ? LIMIT 1", detected.UnixNano()).Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		audit.addProblem("%s was emptied, and its stored files remain; restore it from a backup, or move %s elsewhere to start a new ledger",
			l.databasePath(), l.dir)
		return nil
	}
	return err
}
