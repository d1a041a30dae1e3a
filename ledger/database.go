package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// lockTimeout is how long a writer waits for the database lock.
const lockTimeout = time.Minute

// migrations[i] migrates the database from version i to version i+1.
var migrations = [...]string{`
CREATE TABLE events (
	repo     TEXT    NOT NULL,
	seq      INTEGER NOT NULL,
	time     INTEGER NOT NULL,
	kind     TEXT    NOT NULL,
	run      INTEGER NOT NULL,
	number   INTEGER NOT NULL,
	body     TEXT    NOT NULL,
	previous TEXT    NOT NULL,
	hash     TEXT    NOT NULL
) STRICT;
CREATE UNIQUE INDEX chain ON events (repo, seq);
CREATE UNIQUE INDEX subject ON events (repo, kind, run, number);
CREATE INDEX activity ON events (repo, run, seq);
CREATE INDEX claims ON events (repo, number, run) WHERE kind = 'run.started';
CREATE TRIGGER no_update BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
`}

func openDatabase(ctx context.Context, file string) (*sql.DB, error) {
	dsn := url.URL{
		Scheme: "file",
		Path:   "/" + strings.TrimPrefix(filepath.ToSlash(file), "/"),
		// With synchronous=FULL, a commit that returned survives a power failure.
		RawQuery: fmt.Sprintf("_txlock=immediate&_busy_timeout=%d&_pragma=synchronous(FULL)&_pragma=fullfsync(1)", lockTimeout.Milliseconds()),
	}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	// Switching a new file to WAL does not wait for other processes that are doing the same.
	deadline := time.Now().Add(lockTimeout)
	for err = migrate(ctx, db); isBusy(err) && time.Now().Before(deadline); err = migrate(ctx, db) {
		time.Sleep(5 * time.Millisecond)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func isBusy(err error) bool    { return hasCode(err, sqlite3.SQLITE_BUSY) }
func isCorrupt(err error) bool { return hasCode(err, sqlite3.SQLITE_CORRUPT) }

func hasCode(err error, primary int) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&0xff == primary
}

func (l *Ledger) wrapStorageError(err error) error {
	if hasCode(err, sqlite3.SQLITE_IOERR) || hasCode(err, sqlite3.SQLITE_CANTOPEN) {
		err = fmt.Errorf("%w; check that its directory is writable and its disk has free space", err)
	} else if isCorrupt(err) || hasCode(err, sqlite3.SQLITE_NOTADB) {
		err = fmt.Errorf("%w; it is truncated or corrupt: restore it from a backup", err)
	}
	return fmt.Errorf("ledger %s: %w", l.databasePath(), err)
}

// querier is a database or one of its transactions.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

func readSchemaVersion(ctx context.Context, q querier) (int, error) {
	var v int
	if err := q.QueryRowContext(ctx, "PRAGMA user_version").Scan(&v); err != nil {
		return 0, err
	}
	if v < 0 || v > len(migrations) {
		return 0, fmt.Errorf("its format is version %d, and this Warrant reads up to version %d: upgrade Warrant", v, len(migrations))
	}
	return v, nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	if v, err := readSchemaVersion(ctx, db); err != nil || v == len(migrations) {
		return err
	}
	if _, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	// Another process may have migrated while this one waited for the lock.
	currentVersion, err := readSchemaVersion(ctx, tx)
	if err != nil {
		return err
	}
	script := strings.Join(migrations[currentVersion:], "\n") + fmt.Sprintf("PRAGMA user_version = %d;", len(migrations))
	if _, err := tx.ExecContext(ctx, script); err != nil {
		return err
	}
	return tx.Commit()
}
