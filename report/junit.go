package report

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/proof"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Failure *junitReason `xml:"failure"`
	Error   *junitReason `xml:"error"`
	Skipped *junitReason `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type junitReason struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a suite for each part of the root, and one for each kind of omission.
func writeJUnit(w io.Writer, r *proof.Result) error {
	root := outline.New(r)
	all := junitSuites{Name: sanitize.Line(root.ID)}
	branches := root.Parts
	if len(branches) == 0 {
		branches = []*outline.Claim{root}
	}
	for _, branch := range branches {
		all.addSuite(branch.ID, mapSlice(branch.AtomicClaims(), newClaimCase))
	}
	all.addSuite("exempt", mapSlice(r.Exempt, newSkippedCase))
	all.addSuite("untested", mapSlice(r.Untested, newSkippedCase))
	all.addSuite("absent", mapSlice(r.ListAbsent(), newSkippedCase))
	all.addSuite("ignored", mapSlice(r.Ignored, func(f proof.File) junitCase {
		return newSkippedCase(proof.Omission{ID: f.Path, Reason: outline.DescribeIgnored(f)})
	}))
	if root.Partial {
		all.addSuite("partial", []junitCase{newSkippedCase(proof.Omission{ID: root.ID, Reason: outline.Partial.Meaning})})
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	// CI servers interpret this marker as an instruction to publish a file.
	text := strings.ReplaceAll(string(data), "[[ATTACHMENT|", "[[ ATTACHMENT|")
	_, err = io.WriteString(w, xml.Header+text+"\n")
	return err
}

func (all *junitSuites) addSuite(name string, cases []junitCase) {
	if len(cases) == 0 {
		return
	}
	suite := junitSuite{junitCounts{Name: sanitize.Line(name)}, cases}
	for i := range cases {
		cases[i].Class = suite.Name
		suite.countCase(cases[i])
		all.countCase(cases[i])
	}
	all.Suites = append(all.Suites, suite)
}

func (n *junitCounts) countCase(c junitCase) {
	switch n.Tests++; {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

func newClaimCase(c *outline.Claim) junitCase {
	out := junitCase{Name: sanitize.Line(c.ID), Output: outline.JoinNonEmpty("  ", formatHeadline(c), c.Summary())}
	if c.Tags&proof.Qualitative != 0 {
		out.Name += " (opinion)"
	}
	text := formatFindings(c, len(c.Findings))
	reason := &junitReason{Message: sanitize.Line(c.ID + " " + outline.FormatStatus(c.Status)), Type: c.Status.String(), Text: text}
	switch c.Status {
	case proof.Holds:
		out.Output = outline.JoinNonEmpty("\n", out.Output, text)
	case proof.Fails:
		out.Failure = reason
	default:
		out.Error = reason // not skipped, which readers count as success
	}
	return out
}

func newSkippedCase(o proof.Omission) junitCase {
	return junitCase{Name: sanitize.Line(o.ID), Skipped: &junitReason{Message: sanitize.Line(o.Reason)}}
}
