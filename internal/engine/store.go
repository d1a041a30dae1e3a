package engine

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/resultcache"
)

// listWrites returns what the result cache should learn from the round.
func (a *Audit) listWrites() (writes []resultcache.Write) {
	session := a.round.session
	getSecretTest := sync.OnceValue(func() func(string) bool { return session.engine.opts.NewSecretTest(session.env, a.ListVariables()) })
	for _, assessment := range a.Assessments {
		n, t := assessment.Node, assessment.task
		if t == nil || t.origin < fromSharedTier || n.Key.Role == resultcache.Transient {
			continue
		}
		write := resultcache.Write{Task: n.Key, Entry: n.Entry, Mode: resultcache.Downloaded}
		if t.origin == computed {
			if t.record.interrupted || t.record.stored || assessment.Validity != Valid && n.Entry.Verdict == resultcache.Passed {
				continue
			}
			write.GetSharedResult = func() (string, bool) {
				result := n.Entry.Result
				if t.record.getSharedResult != nil {
					result = t.record.getSharedResult()
				}
				return result, !getSecretTest()(result + strings.Join(n.Entry.Failed, "\n"))
			}
			write.Mode, t.record.stored = selectWriteMode(n), assessment.Validity == Valid
			if assessment.Validity != Valid {
				// A failure hides earlier passes even if it cannot be replayed itself.
				write.Entry = new(*n.Entry)
				write.Entry.NoReplay = assessment.Cause + " while it ran"
			}
		}
		writes = append(writes, write)
	}
	return writes
}

func selectWriteMode(n *Node) resultcache.WriteMode {
	hasFailed := func(n *Node) bool { return n.Entry.Verdict != resultcache.Passed }
	switch {
	case hasFailed(n) && n.Entry.NoReplay != "" && slices.ContainsFunc(n.Deps, hasFailed):
		return resultcache.Derived
	case n.Untraced:
		return resultcache.ComputedLocally
	}
	return resultcache.Computed
}

// ListVariables returns the names of the variables whose values the nodes read, sorted.
func (a *Audit) ListVariables() []string {
	names := map[string]bool{}
	for _, assessment := range a.Assessments {
		for _, in := range assessment.Node.Entry.Inputs {
			if in.Access == input.Variable {
				names[in.Name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
