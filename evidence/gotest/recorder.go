package gotest

import (
	"bytes"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// Limits on what one run keeps in memory.
const (
	maxTests      = 1_000_000
	maxTestOutput = 8 << 10  // of each end of one test's output
	maxOutput     = 32 << 20 // of all tests that have ended
)

// A recorder accumulates the events of one package's run.
type recorder struct {
	keep []string
	frameworkState

	tests         []*testInstance
	running       map[string][]*testInstance // by name, in the order they started
	activeCount   int                        // top-level tests that are running and not paused
	current       *testInstance
	packageOutput excerpt // output that belongs to no test
	retainedBytes int

	passCount, failCount int // final PASS and FAIL lines
	unstartedNames       []string
	exceedsMaxTests      bool
	// unmarkedSummary is a PASS or FAIL line that came before any test, as a binary prints that did not get -test.v.
	unmarkedSummary string
	hasRejectedFlag bool
	// exitCause says why a framework ended the process.
	exitCause string
}

// A testInstance is one start of a test.
type testInstance struct {
	name   string
	parent *testInstance
	// nested marks a test that another test ran, through
	// testing.RunTests or in a child process. Only the outer test's result counts.
	nested, paused, ended bool
	outcome               proof.Outcome
	output                excerpt
	attrs                 []Attr
	children              []*testInstance
	isParallel            bool
	// skipReason turns a pass into a skip.
	skipReason string

	// isSuite marks a test that runs a framework's cases. unnamedCaseCount counts those that ran, if they are not among its children.
	isSuite          bool
	unnamedCaseCount int
	// details is set for a framework's case, and failureFile and failureLine if it says where the case failed.
	details     *Case
	failureFile string
	failureLine int
}

func newRecorder(keep ...string) *recorder {
	return &recorder{keep: keep, running: map[string][]*testInstance{}}
}

// findRunning returns the newest running test called name, preferring one whose state equals paused.
func (r *recorder) findRunning(name string, paused bool) *testInstance {
	list := r.running[name]
	for _, t := range slices.Backward(list) {
		if t.paused == paused {
			return t
		}
	}
	if len(list) == 0 {
		return nil
	}
	return list[len(list)-1]
}

func (r *recorder) handleAction(action, name string) {
	if action == "run" {
		r.startTest(name)
		return
	}
	t := r.findRunning(name, action == "cont")
	switch action {
	case "pass", "fail", "skip":
		if t != nil {
			r.finishTest(t, map[string]proof.Outcome{"pass": proof.OK, "fail": proof.Failed, "skip": proof.Skipped}[action])
		} else if r.activeCount == 0 && len(r.unstartedNames) < 10 && !r.exceedsMaxTests {
			r.unstartedNames = append(r.unstartedNames, name)
		}
	case "pause", "cont":
		if t != nil {
			r.setPaused(t, action == "pause")
			t.isParallel = true
		}
	}
	r.current = t
}

func (r *recorder) startTest(name string) {
	if r.exceedsMaxTests = len(r.tests) >= maxTests; r.exceedsMaxTests {
		return
	}
	t := &testInstance{name: name, paused: true}
	// A subtest's own name may contain slashes.
	for i := strings.LastIndexByte(name, '/'); i > 0 && t.parent == nil; i = strings.LastIndexByte(name[:i], '/') {
		t.parent = r.findRunning(name[:i], false)
	}
	if t.nested = r.activeCount > 0; t.parent != nil {
		t.nested, t.parent.children = t.parent.nested, append(t.parent.children, t)
	}
	r.tests, r.running[name], r.current = append(r.tests, t), append(r.running[name], t), t
	r.setPaused(t, false)
}

func (r *recorder) setPaused(t *testInstance, paused bool) {
	if t.parent == nil && !t.nested && t.paused != paused {
		if r.activeCount++; paused {
			r.activeCount -= 2
		}
	}
	t.paused = paused
}

func (r *recorder) finishTest(t *testInstance, outcome proof.Outcome) {
	r.setPaused(t, true)
	t.ended, t.outcome = true, outcome
	if r.running[t.name] = slices.DeleteFunc(r.running[t.name], func(other *testInstance) bool { return other == t }); len(r.running[t.name]) == 0 {
		delete(r.running, t.name)
	}
	if outcome == proof.OK && t.skipReason == "" && !slices.ContainsFunc(r.keep, t.output.contains) || r.retainedBytes > maxOutput {
		t.output = excerpt{}
	}
	r.retainedBytes += len(t.output.head) + len(t.output.tail)
}

func (r *recorder) addAttr(name string, a Attr) {
	if t := r.findRunning(name, false); t != nil {
		t.addAttr(a)
	}
}

func (t *testInstance) addAttr(a Attr) {
	const maxAttrs = 100
	if a.Key == synctestSkipKey {
		t.skipReason = "it skipped inside synctest.Test"
	} else if len(t.attrs) < maxAttrs && !slices.Contains(t.attrs, a) {
		t.attrs = append(t.attrs, a)
	}
}

// recordSummary counts a final PASS or FAIL line, unless a running test printed it for a nested run.
func (r *recorder) recordSummary(passed bool) {
	switch {
	case r.activeCount > 0:
		return
	case passed:
		r.passCount++
	default:
		r.failCount++
	}
	r.current = nil
}

// hasLostFlags reports whether the binary seems to have dropped or rejected its flags.
func (r *recorder) hasLostFlags() bool {
	return r.passCount+r.failCount == 0 && len(r.running) == 0 && (r.unmarkedSummary != "" || r.hasRejectedFlag)
}

func (r *recorder) addOutput(text []byte) {
	if r.current == nil {
		line := string(bytes.TrimSpace(text))
		if line == "PASS" || line == "FAIL" {
			r.unmarkedSummary = line
		}
		r.hasRejectedFlag = r.hasRejectedFlag || strings.HasPrefix(line, "flag provided but not defined") || strings.Contains(line, "unknown shorthand flag")
	}
	if r.parseFrameworkLine(text) {
		return
	}
	// A panic and an example's mismatch are printed after the failure.
	if t := r.current; t != nil && (!t.ended || t.outcome == proof.Failed && r.retainedBytes <= maxOutput) {
		t.output.appendText(text)
	} else {
		r.packageOutput.appendText(text)
	}
}

// An excerpt keeps both ends of a text.
type excerpt struct {
	head, tail  []byte
	isTruncated bool
}

func (e *excerpt) appendText(text []byte) {
	n := min(len(text), maxTestOutput-len(e.head))
	e.head, e.tail = append(e.head, text[:n]...), append(e.tail, text[n:]...)
	if len(e.tail) > 2*maxTestOutput {
		e.tail, e.isTruncated = append(e.tail[:0], e.tail[len(e.tail)-maxTestOutput:]...), true
	}
}

func (e *excerpt) contains(text string) bool {
	return bytes.Contains(e.head, []byte(text)) || bytes.Contains(e.tail, []byte(text))
}

// String returns the text without the indentation that the testing package adds.
func (e *excerpt) String() string {
	tail, gap := e.tail, ""
	if e.isTruncated || len(tail) > maxTestOutput {
		tail, gap = tail[len(tail)-maxTestOutput:], "\n[…]\n"
	}
	text := strings.ReplaceAll("\n"+string(e.head)+gap+string(tail), "\n    ", "\n")
	return strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD")
}
