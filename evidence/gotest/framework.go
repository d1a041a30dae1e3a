package gotest

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/proof"
)

// A Framework is a library that runs cases of its own inside a Go test.
type Framework string

// The frameworks. A testify suite needs none, since its methods are subtests.
const (
	Ginkgo  Framework = "ginkgo"
	Gocheck Framework = "gocheck"
	Godog   Framework = "godog"
)

const (
	ginkgoPath       = "github.com/onsi/ginkgo"
	godogPath        = "github.com/cucumber/godog"
	testifySuitePath = "github.com/stretchr/testify/suite"
	synctestPath     = "testing/synctest"
)

// frameworkState is what a recorder keeps about the frameworks of a run.
type frameworkState struct {
	linked linkedLibraries
	// mainSuite holds the cases that ran outside any test.
	mainSuite   *testInstance
	ginkgoSuite *testInstance
	// gocheckFailure receives the lines that follow gocheck's header of a failure.
	gocheckFailure *testInstance
	caseCounts     map[string]int // by name, to number repeated ones
	hasScenarios   bool           // the godog hook has reported one
}

var colorCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m`) })

// parseFrameworkLine reads an unmarked line, and reports whether it is no part of the current test's output.
func (r *recorder) parseFrameworkLine(text []byte) bool {
	if !r.linked.ginkgo && !r.linked.gocheck && !r.linked.godog {
		return false
	}
	line := colorCode().ReplaceAllString(strings.TrimRight(string(text), "\r\n"), "")
	if r.linked.ginkgo {
		r.parseGinkgoLine(line)
	}
	if r.linked.godog {
		r.parseGodogSummary(line)
	}
	return r.linked.gocheck && r.parseGocheckLine(line)
}

// getRunningSuite returns the test that is printing a framework's output, and marks it as a suite.
func (r *recorder) getRunningSuite() *testInstance {
	t := r.current
	if t == nil || t.ended {
		if r.mainSuite == nil {
			r.mainSuite = &testInstance{name: "TestMain", ended: true, outcome: proof.OK}
		}
		t = r.mainSuite
	}
	t.isSuite = true
	return t
}

// addCase adds a finished case to suite. It numbers a repeated name, as the testing package does.
func (r *recorder) addCase(suite *testInstance, name string, outcome proof.Outcome, details Case) *testInstance {
	if r.caseCounts == nil {
		r.caseCounts = map[string]int{}
	}
	name = truncateName(suite.name + "/" + name)
	if r.caseCounts[name]++; r.caseCounts[name] > 1 {
		name += fmt.Sprintf("#%02d", r.caseCounts[name]-1)
	}
	t := &testInstance{name: name, parent: suite, nested: suite.nested, ended: true, outcome: outcome, details: &details}
	if r.exceedsMaxTests = r.exceedsMaxTests || len(r.tests) >= maxTests; !r.exceedsMaxTests {
		r.tests, suite.children = append(r.tests, t), append(suite.children, t)
	}
	return t
}

// addFrameworkCases completes the recorded tests with what the frameworks' files and the sources say.
func (l *launcher) addFrameworkCases() error {
	r, dir := l.stream.recorder, l.suite.Target.Dir
	if l.ginkgoReport != "" {
		if err := l.readGinkgoReport(); err != nil {
			return err
		}
	}
	var use libraryUse
	if l.linked.testifySuite {
		var err error
		if use, err = libraryScanStep(directory(dir)).Get(l.pass); err != nil {
			return err
		}
	}
	for _, t := range r.tests {
		t.isSuite = t.isSuite || slices.Contains(use.SuiteTests, t.name)
		if t.details == nil {
			continue
		}
		t.details.File, t.failureFile = l.resolveFile(t.details.File), l.resolveFile(t.failureFile)
		if t.details.Framework == Godog && t.details.File != "" {
			feature, _ := l.pass.ReadFile(t.details.File) // a feature may exist only in memory
			t.details.Line = findScenarioLine(string(feature), t.details.Path[0])
		}
	}
	return nil
}

// resolveFile returns the path, relative to the root, of a file that a framework named, or "" if it is outside the root.
func (l *launcher) resolveFile(name string) string {
	pkg := l.suite.Target
	// Under -trimpath, a file is named by its import path.
	if name = strings.TrimPrefix(name, pkg.ImportPath+"/"); name == "" || strings.HasPrefix(name, "<") || strings.Contains(name, "@v") {
		return ""
	}
	if !filepath.IsAbs(name) {
		name = l.pass.Path(path.Join(pkg.Dir, filepath.ToSlash(name)))
	}
	relative, err := filepath.Rel(l.pass.Root(), name)
	if err != nil || !filepath.IsLocal(relative) {
		return ""
	}
	return filepath.ToSlash(relative)
}
