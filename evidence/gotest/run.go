package gotest

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/proof"
)

// Run returns the step that runs the tests. It replays while the test binary
// and all that the run read are unchanged. A run that failed is never replayed.
func (s Suite) Run() proof.Step[Run] { return runStep(s) }

var runStep = proof.DefineStep("go.test", runSuite)

func runSuite(ctx context.Context, p *proof.Pass, s Suite) (Run, error) {
	pkg := s.Target
	binary, err := pkg.TestBinary().Get(p)
	if err != nil || binary.ID == "" {
		return Run{Problems: binary.Problems, Missing: binary.Tests}, err
	}
	reportPatterns, err := compilePatterns(s.settings.Reports)
	if err != nil {
		return Run{}, err
	}
	l := &launcher{suite: s, pass: p, binary: binary}
	if err := l.runTests(ctx); err != nil {
		return Run{}, err
	}
	if err := l.addFrameworkCases(); err != nil {
		return Run{}, err
	}
	run := l.stream.buildRun(binary.Tests, l.result.OK(), l.result.Status())
	rootStripper := strings.NewReplacer(p.Root()+string(filepath.Separator), "", p.Root(), ".")
	run.Incomplete = rootStripper.Replace(run.Incomplete)
	var failed []string
	for i := range run.Tests {
		t := &run.Tests[i]
		t.Output = condenseTestifyOutput(rootStripper.Replace(t.Output))
		t.Report = extractReport(t.OwnOutput(), reportPatterns)
		t.setPosition(pkg.Dir, binary.Files)
		if t.Outcome == proof.Failed {
			failed = append(failed, t.Name)
		}
	}
	if len(failed) == 0 && l.hasEarlierFailure && run.Incomplete == "" {
		run.Incomplete = "the tests failed when TestMain dropped the -test. flags, and passed in a second run"
	}
	if len(failed) > 0 || run.Incomplete != "" {
		p.MarkRuntimeFailure(failed...)
		run.Log = p.Log([]byte(removeMarkers(l.result.Stdout.String())))
	}
	return run, nil
}

var logPrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*(\S+\.go):(\d+)\b`) })

// setPosition finds the last message from one of the package's test files. The testing package prints only a file's base name.
func (t *Test) setPosition(dir string, files []string) {
	if t.Outcome == proof.OK || t.Case != nil && t.Case.Framework != Gocheck {
		return
	}
	for _, match := range logPrefix().FindAllStringSubmatch(t.Output, -1) {
		if name := strings.TrimPrefix(match[1], dir+"/"); slices.Contains(files, name) {
			t.File = path.Join(dir, name)
			t.Line, _ = strconv.Atoi(match[2])
		}
	}
	if t.File != "" && strings.Count(t.Output, "_test.go:") == 1 {
		t.Output = strings.TrimSpace(strings.TrimPrefix(t.Output, path.Base(t.File)+":"+strconv.Itoa(t.Line)+":"))
	}
}

// testifyLabels matches what precedes the message of a testify assertion, if its trace has one
// frame and so repeats the position; the indentation of the message; and the name of the test.
var testifyLabels = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)\n *\tError Trace:\t.*\n *\tError: +\t|^ *\t {12}\t|\n *\tTest: +\t.*`)
})

// condenseTestifyOutput moves the expected and actual values into the first lines, which are all that a short report shows.
func condenseTestifyOutput(output string) string {
	if !strings.Contains(output, "\tError Trace:\t") {
		return output
	}
	return testifyLabels().ReplaceAllString(output, "")
}
