// Package ledger records work on a repository, and makes "done" depend on
// evidence.
//
// A [Task] is claimed, which starts a [Run]. The run collects executions
// (commands that do the work), validations (checks whose results are evidence)
// and file artifacts. Two gates follow: [Ledger.Finish] lets the run succeed,
// and [Ledger.Complete] lets the task be done. Either refuses with a [Refusal]
// that says what is missing. Nothing is ever removed.
//
// The ledger evaluates a project through a [Prover]. Package project/tasks opens a ledger with the default one.
//
// # Storage
//
// One SQLite file holds a chain of events for each repository. An event's hash
// is the SHA-256, in hex, of these lines joined by newlines: "warrant ledger
// event v1", the previous event's hash (empty for the first), and the columns
// repo, seq, time, kind, run, number and body. Logs, certificates and artifacts
// are stored beside the file, named by the SHA-256 in their events. After each
// write, an empty file named <repo>/<seq>-<hash> records the chain's head
// outside the database, so that [Ledger.Verify] detects a loss of events.
//
// Any number of goroutines and processes may use one ledger at once.
package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/gitignore"
)

// Limits and defaults.
const (
	// ExecTimeout and ValidateTimeout apply to a command that sets none.
	ExecTimeout     = 30 * time.Minute
	ValidateTimeout = 10 * time.Minute
	// MaxArtifact is the size of the largest artifact, in bytes.
	MaxArtifact = 1 << 30
)

// Config selects the ledger to open, and its project.
type Config struct {
	// Dir is the directory that holds the ledger of every repository.
	Dir string
	// CheckpointDir holds the head of each chain. The default is a subdirectory of Dir.
	// Outside Dir, it also reveals that all of Dir was deleted, or replaced by an older copy.
	CheckpointDir string
	// Root is the project's root directory.
	Root string
	// Prover evaluates the project. If it is nil, the ledger is read-only.
	Prover Prover
	// IdleAfter is how long a run must be idle before a new claim replaces it.
	// It is an hour if 0.
	IdleAfter time.Duration
	// SessionIDs identify the agent session that uses the ledger. They are recorded
	// with each claim, execution and validation, for [Ledger.SessionIDs].
	SessionIDs []string
}

// A Ledger is the record of one repository, seen from one of its working trees.
type Ledger struct {
	db             *sql.DB
	prover         Prover
	dir            string
	repositoryKey  string // the key of this repository's events
	root           string
	projectDir     string // root, relative to the top of its working tree
	idleAfter      time.Duration
	checkpointRoot string
	sessionIDs     []string
}

// Open opens the ledger, and creates it on first use.
func Open(ctx context.Context, c Config) (*Ledger, error) {
	if c.Dir == "" || c.Root == "" {
		return nil, errors.New("ledger: Config.Dir and Config.Root are required")
	}
	root, err := fsutil.ResolveExisting(c.Root)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("ledger: %w", err)
	}
	checkpointRoot, err := filepath.Abs(cmp.Or(c.CheckpointDir, filepath.Join(dir, "checkpoints")))
	if err != nil {
		return nil, err
	}
	// A directory that cannot be written gets no new files either.
	_ = gitignore.Ensure(dir, "ledger.db", "ledger.db-*", emptiedMarkerName, "running/", "wrnt-??????/",
		logStore.formatPattern(), certificateStore.formatPattern(), artifactStore.formatPattern())
	_ = gitignore.Ensure(checkpointRoot, strings.Repeat(gitignore.HexByte, 8)+"/")
	repository, projectDir := locateRepository(root)
	l := &Ledger{
		dir: dir, repositoryKey: hashBytes([]byte(repository))[:16], root: root, projectDir: projectDir,
		prover: c.Prover, idleAfter: cmp.Or(c.IdleAfter, time.Hour), checkpointRoot: checkpointRoot, sessionIDs: slices.Clone(c.SessionIDs),
	}
	if l.prover == nil {
		l.prover = noProver{}
	}
	if l.db, err = openDatabase(ctx, l.databasePath()); err != nil {
		return nil, l.wrapStorageError(err)
	}
	l.detectEmptiedDatabase(ctx)
	l.advanceCheckpoint(ctx) // an earlier release recorded none
	return l, nil
}

// Close releases the database. Everything acknowledged is already on disk.
func (l *Ledger) Close() error { return l.db.Close() }

func (l *Ledger) databasePath() string { return filepath.Join(l.dir, "ledger.db") }
