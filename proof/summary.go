package proof

import (
	"time"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/engine"
	"github.com/warrantproof/warrant/internal/resultcache"
	"github.com/warrantproof/warrant/internal/wire"
)

// A summary is a result as the graph snapshot holds it, so that an evaluation
// in which nothing changed builds no tree and decodes no entry.
type summary struct {
	Root               *Node
	Exempt, Untested   []Omission
	Warnings, Untraced []string
	Steps              []StepRecord
	TaskCount          int
	OldestEvidence     int64 // in Unix seconds
	// BuildSources is not yet filtered by the manifest, which can change while no input does.
	BuildSources []File
	Variables    []string // whose values were read
}

// replaySummary returns nil unless the plan's last result is still current.
func (e *evaluation) replaySummary(plan *engine.Task) *Result {
	var s summary
	var digest string
	manifest, ok := e.session.ReplaySummary(plan.Key.Clause, func(data string) error {
		digest = resultcache.HashResult(data)
		return wire.Unmarshal(data, &s)
	})
	if !ok || s.Root == nil {
		return nil
	}
	result := &Result{
		Root: s.Root, Exempt: s.Exempt, Untested: s.Untested, Warnings: s.Warnings, Steps: s.Steps,
		Manifest: convertManifest(manifest), Stats: Stats{Hits: s.TaskCount, Untraced: s.Untraced},
	}
	result.OldestEvidence, result.Ignored = time.Unix(s.OldestEvidence, 0).UTC(), findIgnored(e.session.Environment().Root, s.BuildSources, result.Manifest)
	e.setFingerprintAndMask(result, digest, s.Variables)
	e.emitReplayed(result.Root)
	return result
}

// saveSummary completes a computed result, and starts to store the graph.
func (e *evaluation) saveSummary(result *Result, audit *engine.Audit) {
	sources := listBuildSources(audit)
	result.Ignored = findIgnored(e.session.Environment().Root, sources, result.Manifest)
	s := summary{
		Root: result.Root, Exempt: result.Exempt, Untested: result.Untested, Warnings: result.Warnings, Untraced: result.Stats.Untraced,
		Steps: result.Steps, TaskCount: result.Stats.Hits + len(result.Stats.Misses), Variables: audit.ListVariables(),
		OldestEvidence: result.OldestEvidence.Unix(), BuildSources: sources,
	}
	encoded := make(chan string, 1)
	e.session.SaveGraph(audit, func() string {
		data := <-encoded
		if len(s.Untraced) > 0 {
			return markUntracedAsAssumed(data)
		}
		return data
	})
	data := wire.Marshal(&s)
	encoded <- data
	e.setFingerprintAndMask(result, resultcache.HashResult(data), s.Variables)
}

// markUntracedAsAssumed edits an encoded summary, which will be a replay when it is next read.
func markUntracedAsAssumed(data string) string {
	var s summary
	_ = wire.Unmarshal(data, &s) // it was just encoded
	for n := range s.Root.All() {
		for _, e := range n.Evidence {
			e.Assumed = e.Untraced
		}
	}
	return wire.Marshal(&s)
}

func (e *evaluation) setFingerprintAndMask(result *Result, summaryDigest string, variables []string) {
	key := cachekey.NewBuilder("fingerprint").Add(summaryDigest)
	for _, file := range result.Manifest {
		key.Add(file.Path, file.Mode, file.SHA256)
	}
	result.Fingerprint = key.Finish().String()
	result.mask = newMaskFunc(e.session.Environment(), variables, e.opts.Secrets)
}
