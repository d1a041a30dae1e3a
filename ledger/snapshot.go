package ledger

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/proof"
)

// A snapshot is the project's files at one moment.
type snapshot struct {
	files  []proof.File
	digest string
	// metadata, if recorded, detect a file that was modified and then restored.
	metadata map[string]fsutil.Signature
}

func (l *Ledger) takeSnapshot(ctx context.Context, withMetadata bool) (snapshot, error) {
	files, err := l.prover.Manifest(ctx)
	if err != nil {
		return snapshot{}, fmt.Errorf("listing the project's files: %w", err)
	}
	s := snapshot{files: files, metadata: map[string]fsutil.Signature{}}
	var list []byte
	for _, f := range files {
		list = fmt.Appendf(list, "%s %s %s\x00", f.Mode, f.SHA256, f.Path)
		if withMetadata && f.Mode != "120000" { // A link's target is another entry, or outside the project.
			s.metadata[f.Path], _, _ = fsutil.Stat(filepath.Join(l.root, f.Path))
		}
	}
	s.digest = hashBytes(list)
	return s, nil
}

// listChanges names the files that differ in a later snapshot, or were written in between.
func (s snapshot) listChanges(later snapshot) []string {
	before := make(map[string]proof.File, len(s.files))
	for _, f := range s.files {
		before[f.Path] = f
	}
	var changed []string
	for _, f := range later.files {
		if before[f.Path] != f || s.metadata[f.Path] != later.metadata[f.Path] {
			changed = append(changed, f.Path)
		}
		delete(before, f.Path)
	}
	for path := range before {
		changed = append(changed, path)
	}
	slices.Sort(changed)
	return changed
}
