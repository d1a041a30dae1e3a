package gotest

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// WithoutOutput implements [proof.Redactor]. Names, outcomes, positions, attributes and reports stay.
func (r Run) WithoutOutput() Run {
	for i, o := range r.Problems {
		r.Problems[i] = o.WithoutOutput()
	}
	for i := range r.Tests {
		r.Tests[i].Output = r.Tests[i].Report
	}
	r.Incomplete, _, _ = strings.Cut(r.Incomplete, "\n")
	return r
}

// describeOutcome says what happened to t without quoting its output.
func (t Test) describeOutcome() string {
	switch {
	case t.Outcome == proof.Failed:
		return "the test failed"
	case t.SkipReason != "":
		return t.SkipReason
	}
	return "the test was skipped"
}

func compilePatterns(patterns []string) (compiled []*regexp.Regexp, _ error) {
	for _, pattern := range patterns {
		re, err := regexp.Compile(pattern)
		if err != nil {
			return nil, fmt.Errorf("compile Runner.Reports: %w", err)
		}
		compiled = append(compiled, re)
	}
	return compiled, nil
}

// extractReport returns the matches of patterns in output, one on a line.
func extractReport(output string, patterns []*regexp.Regexp) string {
	var matches []string
	for _, re := range patterns {
		matches = append(matches, re.FindAllString(output, -1)...)
	}
	return strings.Join(matches, "\n")
}
