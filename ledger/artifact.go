package ledger

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// AddArtifact stores an unmodified copy of the file at path with an active run.
func (l *Ledger) AddArtifact(ctx context.Context, run int, path string) (Artifact, error) {
	if _, err := withRead(ctx, l, func(store *eventStore) (Run, error) { return store.readActiveRun(run) }); err != nil {
		return Artifact{}, err
	}
	// Opening a pipe could block indefinitely.
	if info, err := os.Stat(path); err != nil {
		return Artifact{}, err
	} else if !info.Mode().IsRegular() {
		return Artifact{}, fmt.Errorf("%s is not a regular file", path)
	} else if info.Size() > MaxArtifact {
		return Artifact{}, fmt.Errorf("%s is larger than %d MiB, the limit for an artifact", path, MaxArtifact>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return Artifact{}, err
	}
	defer file.Close()
	a := Artifact{Name: filepath.Base(path)}
	if a.SHA256, a.Size, err = l.putBlob(artifactStore, file); err != nil {
		return Artifact{}, fmt.Errorf("storing %s: %w", path, err)
	}
	return withWrite(ctx, l, func(store *eventStore) (Artifact, error) {
		if _, err := store.readActiveRun(run); err != nil {
			return Artifact{}, err
		}
		return store.decodeArtifact(store.appendEvent(artifactAdded, run, store.countEvents(artifactAdded, run)+1, a)), nil
	})
}

// CopyArtifact writes an artifact's content to w. If the stored file has
// changed, it returns an error after writing.
func (l *Ledger) CopyArtifact(w io.Writer, a Artifact) error {
	return l.copyBlob(artifactStore, a.SHA256, w)
}

// VerifyArtifacts checks that a run's artifacts are as they were added.
func (l *Ledger) VerifyArtifacts(ctx context.Context, run int) (Audit, error) {
	return withRead(ctx, l, func(store *eventStore) (Audit, error) {
		audit := Audit{Problems: []string{}}
		if _, err := store.readRun(run); err != nil {
			return audit, err
		}
		for _, e := range store.listEvents(artifactAdded, run, unlimitedPage) {
			a := store.decodeArtifact(e)
			audit.Events++
			audit.Files++
			if e.hash != e.computeHash(l.repositoryKey) {
				audit.addProblem("artifact %d (%s): its record was altered", a.Number, a.Name)
			} else if err := l.CopyArtifact(io.Discard, a); err != nil {
				audit.addProblem("artifact %d (%s): %v", a.Number, a.Name, err)
			}
		}
		return audit, nil
	})
}

func (store *eventStore) decodeArtifact(added event) Artifact {
	a := Artifact{Run: added.run, Number: added.number, Added: added.timestamp()}
	store.decodeBody(added, &a)
	return a
}
