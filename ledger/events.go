package ledger

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math"
	"time"

	"github.com/warrantproof/warrant/internal/jsonformat"
)

// eventKind is the type of an event. All of the ledger's state is derived from events, so the hash chain covers all of it.
type eventKind string

const (
	taskAdded           eventKind = "task.added" // run is 0; number is the task
	taskDone            eventKind = "task.done"
	runStarted          eventKind = "run.started"  // number is the task
	runFinished         eventKind = "run.finished" // number is the task
	executionStarted    eventKind = "execution.started"
	executionFinished   eventKind = "execution.finished"
	validationStarted   eventKind = "validation.started"
	validationFinished  eventKind = "validation.finished"
	validationDismissed eventKind = "validation.dismissed"
	artifactAdded       eventKind = "artifact.added"
)

type event struct {
	seq, nanos     int64
	kind           eventKind
	run, number    int
	body           string
	previous, hash string
}

func (e event) timestamp() time.Time { return time.Unix(0, e.nanos).UTC() }

func (e event) computeHash(repo string) string {
	return hashBytes(fmt.Appendf(nil, "warrant ledger event v1\n%s\n%s\n%d\n%d\n%s\n%d\n%d\n%s",
		e.previous, repo, e.seq, e.nanos, e.kind, e.run, e.number, e.body))
}

func hashBytes(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// An eventStore reads and appends one repository's events. It keeps its first storage error, and returns no events after it.
// withRead and withWrite return that error before any other, and withWrite then commits nothing.
type eventStore struct {
	ledger  *Ledger
	ctx     context.Context
	querier querier
	// verifyHashes enables a check of each event's hash, so that no decision uses a modified record.
	verifyHashes bool
	err          error
}

func (store *eventStore) setError(err error) {
	if err != nil && store.err == nil {
		store.err = store.ledger.wrapStorageError(err)
	}
}

// withRead needs no transaction, since events never change.
func withRead[T any](ctx context.Context, l *Ledger, action func(*eventStore) (T, error)) (T, error) {
	store := &eventStore{ledger: l, ctx: ctx, querier: l.db}
	result, err := action(store)
	return zeroOnError(result, cmp.Or(store.err, err))
}

// withWrite runs fn as the database's only writer.
func withWrite[T any](ctx context.Context, l *Ledger, action func(*eventStore) (T, error)) (T, error) {
	return withRead(ctx, l, func(store *eventStore) (result T, err error) {
		tx, err := l.db.BeginTx(ctx, nil)
		if store.setError(err); err != nil {
			return result, err
		}
		defer func() { _ = tx.Rollback() }()
		store.querier, store.verifyHashes = tx, true
		if result, err = action(store); err == nil && store.err == nil {
			store.setError(tx.Commit())
			l.advanceCheckpoint(ctx)
		}
		return result, err
	})
}

func zeroOnError[T any](result T, err error) (T, error) {
	if err != nil {
		var zero T
		return zero, err
	}
	return result, nil
}

// queryEvents returns the events that match the SQL suffix where. index names the SQL
// index that keeps the cost independent of the ledger's size.
func (store *eventStore) queryEvents(index, where string, args ...any) []event {
	if store.err != nil {
		return nil
	}
	rows, err := store.querier.QueryContext(store.ctx,
		"SELECT seq, time, kind, run, number, body, previous, hash FROM events e INDEXED BY "+index+" WHERE repo = ? AND "+where,
		append([]any{store.ledger.repositoryKey}, args...)...)
	if store.setError(err); err != nil {
		return nil
	}
	defer func() { store.setError(rows.Close()) }()
	var events []event
	for rows.Next() {
		var e event
		store.setError(rows.Scan(&e.seq, &e.nanos, &e.kind, &e.run, &e.number, &e.body, &e.previous, &e.hash))
		if store.verifyHashes && e.hash != e.computeHash(store.ledger.repositoryKey) {
			store.setError(fmt.Errorf("event %d was altered; see `warrant ledger verify`", e.seq))
		}
		events = append(events, e)
	}
	store.setError(rows.Err())
	return events
}

func (store *eventStore) findEvent(k eventKind, run, number int) (event, bool) {
	return getFirst(store.queryEvents("subject", "kind = ? AND run = ? AND number = ?", k, run, number))
}

// unlimitedPage is the page without a limit.
var unlimitedPage = Page{Limit: math.MaxInt}

func (p Page) resolveBounds() (before, limit int) {
	return cmp.Or(p.Before, math.MaxInt), cmp.Or(max(p.Limit, 0), 50)
}

func (store *eventStore) listEvents(k eventKind, run int, p Page) []event {
	before, limit := p.resolveBounds()
	return store.queryEvents("subject", "kind = ? AND run = ? AND number < ? ORDER BY number DESC LIMIT ?", k, run, before, limit)
}

// countEvents returns the number of events of kind k in run. It relies on numbers being consecutive.
func (store *eventStore) countEvents(k eventKind, run int) int {
	latest, _ := getFirst(store.listEvents(k, run, Page{Limit: 1}))
	return latest.number
}

// withoutEventOfKind is an SQL condition: no event of the given kind has the same run and number.
const withoutEventOfKind = "NOT EXISTS (SELECT 1 FROM events WHERE repo = e.repo AND kind = ? AND run = e.run AND number = e.number)"

// listUnfinished returns a page of the events of kind start that have no matching event of kind end.
func (store *eventStore) listUnfinished(start, end eventKind, run int, p Page) []event {
	before, limit := p.resolveBounds()
	return store.queryEvents("subject", "kind = ? AND run = ? AND number < ? AND "+withoutEventOfKind+" ORDER BY number DESC LIMIT ?",
		start, run, before, end, limit)
}

// decodeBody merges the fields of e's body into target.
func (store *eventStore) decodeBody(e event, target any) {
	if err := json.Unmarshal([]byte(e.body), target, jsonformat.Options); err != nil {
		store.setError(fmt.Errorf("event %d: %w", e.seq, err))
	}
}

func (store *eventStore) appendEvent(k eventKind, run, number int, body any) event {
	head, _ := getFirst(store.queryEvents("chain", "true ORDER BY seq DESC LIMIT 1"))
	data, err := json.Marshal(body, jsonformat.Options, jsontext.EscapeForHTML(true))
	store.setError(err)
	e := event{seq: head.seq + 1, nanos: time.Now().UnixNano(), kind: k, run: run, number: number, body: string(data), previous: head.hash}
	e.hash = e.computeHash(store.ledger.repositoryKey)
	if store.err == nil {
		_, err = store.querier.ExecContext(store.ctx, "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
			store.ledger.repositoryKey, e.seq, e.nanos, e.kind, e.run, e.number, e.body, e.previous, e.hash)
		store.setError(err)
	}
	return e
}
