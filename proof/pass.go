package proof

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/engine"
	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/resultcache"
)

// A Pass is the environment of one run of a primitive, step or plan. It records
// what is read through it, and a replay assumes that nothing else was. It is
// safe for concurrent use until the run returns, and must not be used afterwards.
//
// Paths are absolute, or relative to the root.
type Pass struct {
	execution *engine.Execution
	env       *input.Environment

	mu       sync.Mutex
	output   leafOutput
	usageErr error
}

// A leafOutput is the result of a primitive.
type leafOutput struct {
	Observations []Observation
	Expected     []string
	Exempt       []Omission
}

func newPass(x *engine.Execution) *Pass { return &Pass{execution: x, env: x.Session().Environment()} }

func (p *Pass) withLock(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

// setUsageError makes the run end with err, whatever it returns.
func (p *Pass) setUsageError(err error) { p.withLock(func() { p.usageErr = cmp.Or(p.usageErr, err) }) }

func (p *Pass) getUsageError() (err error) {
	p.withLock(func() { err = p.usageErr })
	return err
}

// requireLeaf reports whether a primitive is running. Elsewhere the action would be lost, so it is an error.
func (p *Pass) requireLeaf(action string) bool {
	key := p.execution.Key()
	if key.Role != resultcache.Leaf {
		p.setUsageError(fmt.Errorf("%s %s, which only a primitive can do: return the finding, and report it from a primitive", key.ID, action))
	}
	return key.Role == resultcache.Leaf
}

// Report adds an observation. One that has a Detail must have an Outcome; one
// with neither is a skip. A step, branch or plan that reports ends with an error.
func (p *Pass) Report(o Observation) {
	if !p.requireLeaf("reported an observation") {
		return
	}
	if o.Outcome > Skipped || o.Outcome == 0 && o.Detail != "" {
		p.setUsageError(fmt.Errorf("the observation of %q has no valid Outcome: set it to proof.OK, proof.Failed or proof.Skipped", o.Subject))
		o.Outcome = Skipped
	}
	if o.Outcome = cmp.Or(o.Outcome, Skipped); filepath.IsAbs(o.File) {
		o.File = p.Name(o.File)
	}
	p.withLock(func() { p.output.Observations = append(p.output.Observations, o) })
}

// OK reports that subject is as it should be.
func (p *Pass) OK(subject string) { p.Report(Observation{Outcome: OK, Subject: subject}) }

// Failf reports that subject is not as it should be.
func (p *Pass) Failf(subject, format string, args ...any) {
	p.Report(Observation{Outcome: Failed, Subject: subject, Detail: fmt.Sprintf(format, args...)})
}

// Expect keeps the leaf from holding unless each subject is reported, and always as ok.
func (p *Pass) Expect(subjects ...string) {
	if p.requireLeaf("called Expect") {
		p.withLock(func() { p.output.Expected = append(p.output.Expected, subjects...) })
	}
}

// Exempt lists something that a primitive, branch or plan leaves out, such as a
// finding that the code waives. It appears in [Result.Exempt].
func (p *Pass) Exempt(id, reason string) {
	if p.execution.Key().Role == resultcache.Transient || p.requireLeaf("called Exempt") {
		p.withLock(func() { p.output.Exempt = append(p.output.Exempt, Omission{id, reason}) })
	}
}

// Note adds a remark to this run's [Miss], such as what it cost.
func (p *Pass) Note(text string) { p.execution.AddNote(text) }

// Log stores output in the local memo and returns its digest, for
// [Observation.Log]. It returns "" if the log could not be stored.
func (p *Pass) Log(data []byte) string {
	if key := cachekey.Key(sha256.Sum256(data)); p.execution.Session().PutBlob(key, data) {
		return key.String()
	}
	return ""
}

// Volatile says that the result depends on something that cannot be recorded,
// so it will not be replayed. The reason is given for the next miss.
func (p *Pass) Volatile(reason string) { p.execution.DisableReplay(reason) }

// MarkPure declares that the result follows from the parameters alone. Without
// it, a run that recorded no input and got no step is not replayed, since it
// probably read something without the Pass.
func (p *Pass) MarkPure() { p.execution.MarkPure() }

// MarkRuntimeFailure says that a step saw subjects, such as tests, fail at run time.
// It will not be replayed. If it passes on the same inputs, the observations of those
// subjects are marked flaky, and it must pass three times in a row before it replays.
// A runtime leaf that fails is marked automatically.
func (p *Pass) MarkRuntimeFailure(subjects ...string) {
	p.execution.MarkFailed(resultcache.FailedAtRuntime, subjects...)
}

// MarkIncomplete says that a step's result reports a problem whose cause may not be among its inputs,
// such as a timeout. Like an error, it is not replayed and hides earlier results on the same inputs.
func (p *Pass) MarkIncomplete() {
	p.Volatile("it did not pass last time")
	p.execution.MarkFailed(resultcache.Errored)
}

// MarkExpiring says that the result came from running code, which may depend on the date.
// It is replayed for at most [Options.MaxAge]. A runtime leaf is marked automatically.
func (p *Pass) MarkExpiring() { p.execution.MarkExpiring() }

// MarkBuild says that the files that this run reads are the sources of a build.
// Those that git ignores are listed in [Result.Ignored].
func (p *Pass) MarkBuild() { p.execution.MarkBuild() }

// Root returns the absolute path of the root directory. A result must not contain
// it, or another checkout would replay this one's path: see [Pass.Name].
func (p *Pass) Root() string { return p.env.Root }

// Name returns a name for path that means the same in another checkout:
// relative to the root if it lies there, else from "~/" or absolute.
func (p *Pass) Name(path string) string { return p.env.Name(path) }

// Path returns the absolute path for a name that [Pass.Name] returned.
func (p *Pass) Path(name string) string { return p.env.Path(name) }

// Jobs returns how many sources may run at once.
func (p *Pass) Jobs() int { return p.execution.Session().Jobs() }

// TempDir creates a directory outside the root that lasts until the evaluation
// ends. Nothing in it is an input.
func (p *Pass) TempDir() (string, error) { return p.execution.Session().NewTempDir() }

// CleanUpAfter calls cleanup as soon as every rule with the given [Rule.Group]
// has finished. If none is unfinished it never does, so use it only to free early
// what the end of the evaluation frees anyway, such as a file in [Pass.TempDir].
func (p *Pass) CleanUpAfter(group string, cleanup func()) { p.execution.CleanUpAfter(group, cleanup) }

// Wait calls do without counting against the limit on jobs. It is for waiting on the network.
func (p *Pass) Wait(do func()) { p.execution.Wait(do) }
