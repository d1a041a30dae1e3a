// Package junit reads JUnit XML reports, as pytest, Jest, Vitest, Surefire,
// gotestsum and most other test runners write them.
//
// The format has no specification, so every indication of failure counts: an element,
// a status attribute or a suite's totals. The exceptions are those that the runner itself
// tolerates: an attempt that passed on a rerun, and a test that Node marks as todo.
package junit

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/internal/redact"
	"github.com/warrantproof/warrant/proof"
)

// Limits above which a report is rejected.
const (
	MaxDepth = 100
	MaxTests = 500_000
)

const (
	// maxTextBytes is the maximum length of a stored name or failure message.
	maxTextBytes = 4000
	// maxAttributes bounds one element, since a decoded attribute takes fifty times its size in memory.
	maxAttributes = 1000
)

// Report returns the JUnit report at path, for a [command.Check].
func Report(path string) command.Report {
	return command.Report{Format: "JUnit", Path: path, Parse: Parse}
}

// Parse returns an observation for each test, and one for each suite that failed
// outside its tests. A test that passed on a retry is ok, with [proof.FactFlaky]. With
// an error, it returns the tests read so far or, if there are more than MaxTests, only
// the failed ones.
func Parse(data []byte) ([]proof.Observation, error) {
	p := parser{Decoder: xml.NewDecoder(bytes.NewReader(data)), data: data}
	p.CharsetReader = p.convertCharset
	p.observations = slices.Grow(p.observations, min(bytes.Count(data, []byte("<testcase")), MaxTests))
	for hasRoot := false; ; {
		if countAttributes(p.data[p.InputOffset():]) > maxAttributes {
			return p.observations, fmt.Errorf("an element has more than %d attributes", maxAttributes)
		}
		token, err := p.Token()
		switch {
		case errors.Is(err, io.EOF) && hasRoot:
			return p.observations, p.statusErr
		case errors.Is(err, io.EOF):
			return nil, errors.New("it contains no XML")
		case err != nil:
			return p.observations, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			hasRoot, err = true, p.startElement(t)
		case xml.CharData:
			p.appendText(t)
		case xml.Comment:
			p.readNodeSummary(string(t))
		case xml.EndElement:
			p.endElement()
		}
		if err != nil {
			return p.observations, err
		}
	}
}

// countAttributes counts the attributes of the start tag that text begins with, or returns
// 0 if there is none.
func countAttributes(text []byte) (n int) {
	if len(text) < 2 || text[0] != '<' || text[1] == '!' || text[1] == '?' {
		return 0
	}
	for {
		i := bytes.IndexAny(text, `>"'`)
		if i < 0 || text[i] == '>' {
			return n
		}
		_, text, _ = bytes.Cut(text[i+1:], text[i:i+1])
		n++
	}
}

// convertCharset converts the rest of the report from the encoding label to UTF-8.
func (p *parser) convertCharset(label string, r io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(label), "utf-16") {
		return r, nil // The label was readable, so the data is already UTF-8.
	}
	encoding, err := htmlindex.Get(label)
	if err != nil {
		return nil, err
	}
	offset := p.InputOffset()
	rest, err := encoding.NewDecoder().Bytes(p.data[offset:])
	p.data = append(p.data[:offset:offset], rest...)
	return bytes.NewReader(p.data[offset:]), err
}

type parser struct {
	*xml.Decoder
	data         []byte // the input that the decoder's offset refers to
	stack        []*element
	observations []proof.Observation
	failureCount int
	// toleratedCount counts the failures that totals may include although they fail no test.
	toleratedCount int
	statusErr      error // names the first test whose status is unknown
}

// An element is an XML element whose end tag has not been read yet.
type element struct {
	xml.StartElement
	owner *element // the nearest test or suite, which may be the element itself
	suite string
	// The parser's counts at the start tag.
	failureCountAtStart, toleratedCountAtStart, firstObservation int

	body              []byte
	unknownStatus     string // a status or result value that is not recognized
	isTodo            bool   // a test whose failure Node tolerates
	isGotestsum       bool
	summaryHasFailure bool
	proof.Observation
}

func (e *element) lookupAttr(name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

// copyAttr returns the value of the attribute attr, truncated to maxTextBytes.
func (e *element) copyAttr(attr string) string {
	name := e.lookupAttr(attr)
	if len(name) > maxTextBytes {
		return strings.Clone(strings.ToValidUTF8(name[:maxTextBytes], ""))
	}
	return name
}

func (e *element) parseCountAttr(name string) int {
	n, _ := strconv.Atoi(e.lookupAttr(name))
	return max(n, 0)
}

func (p *parser) startElement(t xml.StartElement) error {
	e := &element{StartElement: t, failureCountAtStart: p.failureCount, toleratedCountAtStart: p.toleratedCount, firstObservation: len(p.observations)}
	switch {
	case len(p.stack) >= MaxDepth:
		return fmt.Errorf("it is nested more than %d deep", MaxDepth)
	case len(p.observations) >= MaxTests && strings.HasPrefix(t.Name.Local, "test"):
		p.observations = slices.DeleteFunc(p.observations, func(o proof.Observation) bool { return o.Outcome != proof.Failed })
		return fmt.Errorf("it has more than %d tests", MaxTests)
	case len(p.stack) > 0:
		parent := p.stack[len(p.stack)-1]
		e.owner, e.suite = parent.owner, parent.suite
	case t.Name.Local != "testsuites" && t.Name.Local != "testsuite":
		return fmt.Errorf("its root is <%.100s>, not <testsuites> or <testsuite>", t.Name.Local)
	}
	p.stack = append(p.stack, e)

	switch t.Name.Local {
	case "testsuites", "testsuite":
		e.owner, e.suite = e, cmp.Or(fmt.Sprintf("%.300s", e.lookupAttr("name")), e.suite)
		e.Subject = cmp.Or(e.suite, "the suite")
	case "testcase":
		e.owner = e
		e.Outcome, e.unknownStatus = parseOutcome(e.lookupAttr("status"), e.lookupAttr("result"))
		e.Subject = formatSubject(cmp.Or(e.copyAttr("classname"), e.suite), e.copyAttr("name"))
		e.File, e.Line = e.copyAttr("file"), e.parseCountAttr("line")
		if strings.EqualFold(e.lookupAttr("status"), "flaky") {
			markFlaky(&e.Observation)
		}
	}
	return nil
}

func formatSubject(class, name string) string {
	if class == "" || strings.HasPrefix(name, class+" ") || name == class {
		return cmp.Or(name, "unnamed test")
	}
	return strings.TrimSuffix(class+"."+name, ".")
}

// parseOutcome interprets the status attributes that some runners use instead of a child element.
func parseOutcome(statuses ...string) (result proof.Outcome, unknown string) {
	result = proof.OK
	for _, status := range statuses {
		switch strings.ToLower(status) {
		case "", "run", "completed", "done", "ok", "pass", "passed", "success", "successful", "succeeded", "flaky", "0":
		case "fail", "failed", "failure", "error", "errored", "timeout", "timedout", "panicked", "interrupted", "aborted":
			return proof.Failed, ""
		case "skip", "skipped", "notrun", "disabled", "suppressed", "ignored", "pending", "todo", "untested", "undefined":
			result = proof.Skipped
		default:
			unknown = status
		}
	}
	return result, unknown
}

func (p *parser) appendText(t xml.CharData) {
	if len(p.stack) > 0 {
		e := p.stack[len(p.stack)-1]
		e.body = append(e.body, t[:min(len(t), 4*maxTextBytes-len(e.body))]...)
	}
}

func (p *parser) endElement() {
	e := p.stack[len(p.stack)-1]
	p.stack = p.stack[:len(p.stack)-1]
	switch owner := e.owner; e.Name.Local {
	case "failure", "error", "rerunFailure", "rerunError":
		if owner.isTodo && e.Name.Local == "failure" {
			p.toleratedCount++
		} else if owner.Outcome != proof.Failed || owner.Detail == "" {
			owner.Outcome, owner.Detail = proof.Failed, e.formatMessage()
		}
	case "skipped":
		if owner.Outcome != proof.Failed {
			owner.Outcome, owner.Detail = proof.Skipped, e.formatMessage()
			owner.isTodo = owner.Name.Local == "testcase" && e.lookupAttr("type") == "todo"
		}
	case "flakyFailure", "flakyError":
		if owner.Name.Local == "testcase" {
			markFlaky(&owner.Observation)
			p.toleratedCount++
		}
	case "property":
		owner.isGotestsum = owner.isGotestsum || e.isGotestsumProperty()
	case "testcase":
		if e.Outcome == proof.OK && e.unknownStatus != "" {
			e.Outcome = proof.Skipped
			if p.statusErr == nil {
				p.statusErr = fmt.Errorf("the test %s has the unknown status %.40q", e.Subject, e.unknownStatus)
			}
		}
		if e.Outcome != proof.OK {
			e.Facts = nil // only a pass is flaky
		}
		p.addObservation(e.Observation)
	case "testsuites", "testsuite":
		p.endSuite(e)
	}
}

func (p *parser) endSuite(e *element) {
	if e.isGotestsum {
		p.mergeReruns(e)
	}
	if len(p.stack) == 1 && p.stack[0].lookupAttr("name") == "jest tests" {
		p.skipJestTodos(e)
	}
	toleratedCount := p.toleratedCount - e.toleratedCountAtStart
	countsFailure := e.summaryHasFailure || e.parseCountAttr("failures") > toleratedCount-e.parseCountAttr("errors")
	if countsFailure && p.failureCount == e.failureCountAtStart && e.Outcome != proof.Failed {
		e.Outcome, e.Detail = proof.Failed, "its totals count a failure that none of its tests shows"
	}
	if e.Outcome == proof.Failed {
		// With a subject, a certificate diff would treat the suite as a test that the fix removes.
		e.Subject, e.Detail = "", e.Subject+": "+e.Detail
		p.addObservation(e.Observation)
	}
}

// formatMessage joins an element's message attribute and its text, which often repeats the attribute.
func (e *element) formatMessage() string {
	message, body := e.lookupAttr("message"), strings.TrimSpace(string(e.body))
	if !strings.HasPrefix(body, message) {
		body = strings.TrimSpace(message + "\n" + body)
	}
	return strings.Clone(redact.Start(body, maxTextBytes))
}

func (p *parser) addObservation(o proof.Observation) {
	if o.Outcome == proof.Failed {
		p.failureCount++
		o.Remedy = "fix the code or the test"
	}
	p.observations = append(p.observations, o)
}
