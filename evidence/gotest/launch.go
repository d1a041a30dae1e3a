package gotest

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
)

// A launcher runs one test binary with the flags and hooks that the frameworks in it need.
type launcher struct {
	suite  Suite
	pass   *proof.Pass
	binary tooling.TestBinary

	// Set by inspectProgram.
	linked       linkedLibraries
	flags        []string
	flagPackages []string // the import paths that define flags
	ginkgoReport string   // the path of the JSON report

	hooks           hookSet
	setsFlagsAtInit bool // instead of passing them as arguments
	skipsTracing    bool

	stream *stream
	result command.Result
	// hasEarlierFailure is set if a run whose results could not be read ended in FAIL.
	hasEarlierFailure bool
}

// linkedLibraries says which libraries a test binary calls.
type linkedLibraries struct {
	ginkgo, gocheck, testifySuite, godog, synctest bool
}

const verboseFlag = "-test.v=test2json"

// errNeedsOverlay stops a binary from starting, because it must be linked again with an overlay.
var errNeedsOverlay = errors.New("the test binary needs an overlay")

// runTests runs the binary, and sets l.stream and l.result.
func (l *launcher) runTests(ctx context.Context) error {
	err := l.startBinary(ctx, l.binary, l.inspectProgram)
	if errors.Is(err, errNeedsOverlay) {
		err = l.runWithOverlay(ctx)
	}
	if err == nil && !l.setsFlagsAtInit && l.stream.hasLostFlags() {
		l.setsFlagsAtInit, l.hasEarlierFailure = true, l.stream.unmarkedSummary == "FAIL"
		err = l.runWithOverlay(ctx)
	}
	if err == nil && l.setsFlagsAtInit && !l.result.Traced {
		l.pass.Volatile("the run could not be traced, and TestMain may have dropped -test.testlogfile")
	}
	return err
}

func (l *launcher) startBinary(ctx context.Context, binary tooling.TestBinary, prepare func(program string) error) (err error) {
	l.stream = &stream{recorder: newRecorder(l.suite.settings.Keep...)}
	l.result, err = l.suite.runProcess(ctx, l.pass, binary, l.stream, func(program string) (invocation, error) {
		err := prepare(program)
		l.stream.linked = l.linked
		if l.setsFlagsAtInit {
			return invocation{args: []string{verboseFlag}, skipsTracing: l.skipsTracing}, err
		}
		return invocation{args: l.flags, skipsTracing: l.skipsTracing}, err
	})
	l.stream.flushLine()
	if err == nil && l.result.NeedsPrivileges {
		l.skipsTracing = true
		return l.startBinary(ctx, binary, func(string) error { return nil })
	}
	return err
}

func (l *launcher) runWithOverlay(ctx context.Context) error {
	binary := l.binary
	overlay, err := l.hooks.buildOverlay(l.pass)
	if err != nil {
		return err
	}
	if pkg := l.suite.Target; l.setsFlagsAtInit {
		overlay[path.Join(pkg.Dir, "warrant_flags_test.go")] = generateFlagsFile(pkg.Name, l.flagPackages, l.flags)
	}
	maps.Copy(overlay, binary.Overlay)
	binary.ID, binary.Overlay = "", overlay // no linked file has this ID
	isLinked := false
	err = l.startBinary(ctx, binary, func(string) error {
		isLinked = true
		return nil
	})
	if err != nil && !isLinked && len(l.hooks.GodogFiles) > 0 {
		// Older versions of godog lack the hooks, so only the summary can be read.
		l.hooks.GodogFiles = nil
		return l.runWithOverlay(ctx)
	}
	return err
}

// inspectProgram chooses the flags and hooks. It looks for names in the program's table of
// functions, because a test binary's build information lists no dependencies.
func (l *launcher) inspectProgram(program string) error {
	f, err := os.Open(program)
	if err != nil {
		return err
	}
	defer f.Close()
	code := bufferPool.Get().(*bytes.Buffer)
	defer bufferPool.Put(code)
	code.Reset()
	if _, err = code.ReadFrom(f); err != nil {
		return err
	}
	names := findFunctionNames(code.Bytes())
	hasFunction := func(name string) bool { return bytes.Contains(names, []byte("\x00"+name+"\x00")) }
	if err := l.selectFlags(hasFunction); err != nil {
		return err
	}
	l.linked.testifySuite = hasFunction(testifySuitePath + ".Run")
	l.linked.godog = hasFunction(godogPath + ".runWithOptions")
	l.linked.synctest = hasFunction(synctestPath + ".Test")
	// pflag.Parse drops the arguments that start with -test., and rejects those of other packages.
	l.setsFlagsAtInit = hasFunction("github.com/spf13/pflag.Parse")
	if l.linked.godog || l.linked.synctest {
		if l.hooks, err = hookSetStep(l.suite.Target).Get(l.pass); err != nil {
			return err
		}
		if !l.linked.godog {
			l.hooks.GodogFiles = nil
		}
	}
	if l.setsFlagsAtInit || len(l.hooks.GodogFiles)+len(l.hooks.SynctestFiles) > 0 {
		return errNeedsOverlay
	}
	return nil
}

// findFunctionNames returns the part of program that lists its functions, separated by NULs. That is a small
// part, which spares each search the rest. It returns all of program if it does not recognize the list.
func findFunctionNames(program []byte) []byte {
	index := max(0, bytes.Index(program, []byte("runtime.main\x00")))
	padding := []byte{0, 0}
	start, length := bytes.LastIndex(program[:index], padding), bytes.Index(program[index:], padding)
	if names := program[start+1 : index+length+1]; bytes.Contains(names, []byte("\x00main.main\x00")) {
		return names
	}
	return program
}

var bufferPool = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (l *launcher) selectFlags(hasFunction func(name string) bool) error {
	r := l.suite.settings
	l.flags = []string{verboseFlag, "-test.paniconexit0", "-test.timeout=" + r.Timeout.String()}
	if r.Short {
		l.flags = append(l.flags, "-test.short=true")
	}
	if l.suite.isSerial {
		l.flags = append(l.flags, "-test.parallel=1")
	}
	addFlags := func(importPath string, flags ...string) {
		l.flagPackages, l.flags = append(l.flagPackages, importPath), append(l.flags, flags...)
	}
	for _, importPath := range slices.Sorted(maps.Keys(r.Flags)) {
		if hasFunction(importPath + ".init.0") {
			addFlags(importPath, r.Flags[importPath]...)
		}
	}
	// The linker escapes a dot in the last element of an import path.
	for importPath, prefix := range map[string]string{"gopkg.in/check.v1": "gopkg.in/check%2ev1", "github.com/go-check/check": "github.com/go-check/check"} {
		if hasFunction(prefix + ".TestingT") {
			l.linked.gocheck = true
			addFlags(importPath, "-check.v")
		}
	}
	if !hasFunction(ginkgoPath + "/v2.RunSpecs") {
		l.linked.ginkgo = hasFunction(ginkgoPath + ".RunSpecs")
		return nil
	}
	dir, err := l.pass.TempDir()
	l.linked.ginkgo, l.ginkgoReport = true, filepath.Join(dir, "ginkgo.json")
	addFlags(ginkgoPath+"/v2", "-ginkgo.json-report="+l.ginkgoReport)
	return err
}
