package gotest

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/proof"
)

var (
	// ginkgoHeader matches the start of a suite, in the normal and the succinct format.
	ginkgoHeader  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:Running Suite: |\[\d+\] .* - (\d+)/\d+ specs)`) })
	ginkgoSummary = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^Ran (\d+) of \d+ Specs? in `) })
)

// parseGinkgoLine finds the test that calls RunSpecs, and how many specs ran. The count
// stands for the specs if there is no report: in version 1, or if the suite sets its own.
func (r *recorder) parseGinkgoLine(line string) {
	match := ginkgoHeader().FindStringSubmatch(line)
	if match != nil && r.ginkgoSuite == nil {
		r.ginkgoSuite = r.getRunningSuite()
	}
	if match == nil {
		match = ginkgoSummary().FindStringSubmatch(line)
	}
	if match != nil && r.ginkgoSuite != nil {
		r.ginkgoSuite.unnamedCaseCount, _ = strconv.Atoi(match[1])
	}
	if line == "PASS | FOCUSED" && r.ginkgoSuite != nil {
		r.exitCause = "the Ginkgo suite has focused specs, so the others did not run: remove FIt, FDescribe and Focus"
	}
}

// A ginkgoSpec is the part of Ginkgo's types.SpecReport that Warrant reads.
type ginkgoSpec struct {
	ContainerHierarchyTexts           []string
	LeafNodeType, LeafNodeText, State string
	LeafNodeLocation                  ginkgoLocation
	CapturedGinkgoWriterOutput        string
	Failure                           struct {
		Message, ForwardedPanic string
		Location                ginkgoLocation
	}
	ReportEntries []struct {
		Name, Visibility string
		Value            struct{ Representation string }
	}
}

type ginkgoLocation struct {
	FileName   string
	LineNumber int
}

func (l *launcher) readGinkgoReport() error {
	f, err := os.Open(l.ginkgoReport)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	// A process that was stopped while it wrote the report is incomplete for that reason.
	if err := l.stream.addGinkgoSpecs(f); err != nil && l.result.OK() {
		return fmt.Errorf("read Ginkgo's JSON report:\n%w", err)
	}
	return nil
}

// addGinkgoSpecs adds the specs of a JSON report to the test that ran them.
func (r *recorder) addGinkgoSpecs(report io.Reader) error {
	var suites []struct{ SpecReports []ginkgoSpec }
	if err := json.UnmarshalRead(report, &suites, eventOptions); err != nil || len(suites) == 0 {
		return err
	}
	specs, suite := suites[0].SpecReports, r.ginkgoSuite
	if suite == nil {
		suite = r.getRunningSuite()
	}
	suite.unnamedCaseCount = 0
	// Ginkgo shuffles the specs, and repeated names must get the same numbers in every run.
	slices.SortStableFunc(specs, func(a, b ginkgoSpec) int {
		return cmp.Or(strings.Compare(a.LeafNodeLocation.FileName, b.LeafNodeLocation.FileName), a.LeafNodeLocation.LineNumber-b.LeafNodeLocation.LineNumber)
	})
	var suiteFailures excerpt
	hasFailure := false
	for _, spec := range specs {
		hasFailure = hasFailure || spec.getOutcome() == proof.Failed
		if location := spec.Failure.Location; spec.LeafNodeType == "It" {
			r.addGinkgoSpec(suite, spec)
		} else if spec.getOutcome() == proof.Failed {
			suiteFailures.appendText(fmt.Appendf(nil, "%s:%d: %s: %s\n", path.Base(location.FileName), location.LineNumber, spec.LeafNodeType, spec.formatMessage()))
		}
	}
	if hasFailure {
		suite.output = suiteFailures // Ginkgo's own output repeats the specs' messages, and is in the log
	}
	return nil
}

func (r *recorder) addGinkgoSpec(suite *testInstance, spec ginkgoSpec) {
	texts := slices.DeleteFunc(append(spec.ContainerHierarchyTexts, spec.LeafNodeText), func(text string) bool { return text == "" })
	fullText := strings.Join(texts, " ")
	t := r.addCase(suite, strings.Join(strings.Fields(fullText), " "), spec.getOutcome(), Case{
		Framework: Ginkgo, Path: texts, File: spec.LeafNodeLocation.FileName, Line: spec.LeafNodeLocation.LineNumber,
		Flag: "-ginkgo.focus=" + regexp.QuoteMeta(fullText) + "$",
	})
	if t.outcome != proof.OK {
		t.failureFile, t.failureLine = spec.Failure.Location.FileName, spec.Failure.Location.LineNumber
		t.output.appendText([]byte(spec.formatMessage()))
	}
	if spec.State == "pending" {
		t.skipReason = "the spec is pending"
	}
	for _, entry := range spec.ReportEntries {
		// GinkgoT().Attr makes an entry of this visibility. Other entries are output.
		if entry.Visibility == "failure-or-verbose" && !strings.Contains(entry.Name, " ") {
			t.addAttr(Attr{entry.Name, entry.Value.Representation})
		}
	}
}

func (spec ginkgoSpec) getOutcome() proof.Outcome {
	switch spec.State {
	case "passed":
		return proof.OK
	case "pending", "skipped":
		return proof.Skipped
	}
	return proof.Failed
}

func (spec ginkgoSpec) formatMessage() string {
	message := spec.Failure.Message
	if spec.Failure.ForwardedPanic != "" {
		message += ": " + spec.Failure.ForwardedPanic
	}
	// An excerpt removes one level of indentation, which only the testing package adds.
	return strings.ReplaceAll(strings.TrimSpace(message+"\n"+spec.CapturedGinkgoWriterOutput), "\n", "\n    ")
}
