package certificate

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/proof"
)

// IndexFile is the name of the index in a project's root.
const IndexFile = "warrant.proof.json"

type index struct {
	CertificateHash string    `json:"certificateHash"`
	CommitSHA       string    `json:"commitSHA"`
	GeneratedAt     time.Time `json:"generatedAt"`
	Summary         summary   `json:"summary"`
}

// A summary has one line for each claim and no totals, so that branches that change different claims merge.
type summary struct {
	Version int               `json:"version"`
	Status  proof.Status      `json:"status"`
	Tags    proof.Tags        `json:"tags"`
	Claims  map[string]string `json:"claims"`
}

func (s summary) equal(t summary) bool {
	return s.Version == t.Version && s.Status == t.Status && s.Tags == t.Tags && maps.Equal(s.Claims, t.Claims)
}

// UpdateIndex writes the index at path, unless it already has result's statuses and tags, and reports whether
// it wrote. A corrupt index is replaced. A partial or sparse result leaves the index unchanged.
//
// The index is informational, for code review. No decision depends on it.
func UpdateIndex(path string, result *proof.Result, certificateHash, commit string) (bool, error) {
	if result.Root.Partial || result.IsSparse() {
		return false, nil
	}
	current := summary{Version: 1, Status: result.Root.Status, Tags: result.Root.Tags, Claims: map[string]string{}}
	for n := range result.Root.All() {
		current.Claims[escapeText(n.ID)] = fmt.Sprintf("%s [%s]", n.Status, n.Tags)
	}
	if hasSummary(path, current) {
		return false, nil
	}
	data, err := json.Marshal(index{certificateHash, commit, time.Now().UTC().Truncate(time.Second), current},
		json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return false, err
	}
	err = fsutil.WriteAtomic(path, append(data, '\n'), 0o644)
	return err == nil, err
}

func hasSummary(path string, expected summary) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // Reading a pipe or a device can block indefinitely.
	}
	var old index
	data, err := readAtMost(path, MaxSize)
	return err == nil && json.Unmarshal(stripBOM(data), &old) == nil && isHash(old.CertificateHash) && old.Summary.equal(expected)
}
