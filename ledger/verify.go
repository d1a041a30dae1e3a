package ledger

import (
	"context"
	"fmt"
	"io"
	"slices"
)

// An Audit is the result of checking stored records.
type Audit struct {
	// Events and Files count what was checked.
	Events int `json:"events"`
	Files  int `json:"files"`
	// Head is the latest event's hash, after [Ledger.Verify].
	Head string `json:"head,omitzero"`
	// Problems is empty if everything is intact.
	Problems []string `json:"problems"`
}

// maxProblems limits the length of [Audit.Problems].
const maxProblems = 100

func (a *Audit) addProblem(format string, args ...any) {
	if len(a.Problems) < maxProblems {
		a.Problems = append(a.Problems, fmt.Sprintf(format, args...))
	}
}

// Verify checks the database, this repository's chain of events, and every
// file that they name.
//
// The chain must still contain its checkpoints (see [Config.CheckpointDir]) and each of heads. It is not signed, so
// to detect that it was rewritten together with its checkpoints, store an audit's Head elsewhere and pass it later.
func (l *Ledger) Verify(ctx context.Context, heads ...string) (Audit, error) {
	return withRead(ctx, l, func(store *eventStore) (Audit, error) {
		audit := Audit{Problems: []string{}}
		var integrity string
		if err := store.querier.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&integrity); err != nil && !isCorrupt(err) {
			return audit, err
		}
		if integrity != "ok" {
			audit.addProblem("the database %s is corrupt: %s", l.databasePath(), integrity)
			return audit, nil
		}

		missing := slices.Clone(heads)
		checked := map[storedFile]bool{}
		var last event
		for {
			batch := store.queryEvents("chain", "seq > ? ORDER BY seq LIMIT 1000", last.seq)
			if len(batch) == 0 {
				break
			}
			for _, e := range batch {
				if e.seq != last.seq+1 || e.previous != last.hash {
					audit.addProblem("the chain is broken before event %d: an event is missing or was replaced", e.seq)
				}
				if e.hash == e.computeHash(l.repositoryKey) {
					l.verifyFiles(&audit, e, store.listReferencedFiles(e), checked)
				} else {
					audit.addProblem("event %d (%s) was altered", e.seq, e.kind)
				}
				missing = slices.DeleteFunc(missing, func(head string) bool { return head == e.hash })
				audit.Events++
				last = e
			}
		}
		for _, head := range missing {
			audit.addProblem("the chain does not contain %s", head)
		}
		audit.Head = last.hash
		err := store.verifyNoLoss(&audit)
		return audit, err
	})
}

type storedFile struct {
	store  blobStore
	digest string
}

func (store *eventStore) listReferencedFiles(e event) []storedFile {
	switch e.kind {
	case executionFinished, validationFinished:
		var s Validation
		store.decodeBody(e, &s)
		return []storedFile{{logStore, s.Stdout.Stored}, {logStore, s.Stderr.Stored}, {certificateStore, s.Certificate}}
	case runStarted:
		var r Run
		store.decodeBody(e, &r)
		return []storedFile{{certificateStore, r.Context.Certificate}}
	case artifactAdded:
		return []storedFile{{artifactStore, store.decodeArtifact(e).SHA256}}
	}
	return nil
}

func (l *Ledger) verifyFiles(audit *Audit, e event, files []storedFile, checked map[storedFile]bool) {
	for _, file := range files {
		if file.digest == "" || checked[file] {
			continue
		}
		checked[file] = true
		audit.Files++
		if err := l.copyBlob(file.store, file.digest, io.Discard); err != nil {
			audit.addProblem("event %d (%s, run %d): %v", e.seq, e.kind, e.run, err)
		}
	}
}
