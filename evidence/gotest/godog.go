package gotest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/proof"
)

// parseScenario reads what the godog hook printed after a scenario, and reports whether it is well formed.
func (r *recorder) parseScenario(fields string) bool {
	var status, name, uri, step, message string
	if _, err := fmt.Sscanf(fields, "%q %q %q %q %q", &status, &name, &uri, &step, &message); err != nil {
		return false
	}
	r.hasScenarios = true
	details := Case{Framework: Godog, Path: []string{name}, File: uri, HasMissingStep: status == "undefined" || status == "pending"}
	subtests := r.findScenarioSubtests(SubtestName(name))
	if len(subtests) == 0 { // without Options.TestingT
		t := r.addCase(r.getRunningSuite(), SubtestName(name), proof.OK, details)
		if subtests = append(subtests, t); status == "failed" || status == "ambiguous" {
			t.outcome = proof.Failed
			t.output.appendText([]byte(strings.TrimPrefix(step+": "+message, ": ")))
		}
	}
	// Concurrent scenarios of one name cannot be told apart, so a skip applies to each of them.
	for _, t := range subtests {
		t.details = new(details)
		switch status {
		case "undefined", "pending", "skipped":
			t.skipReason, t.output = fmt.Sprintf("the step %q is %s", step, status), excerpt{}
		case "failed":
			if !t.ended {
				t.output = excerpt{} // godog logs the error next
				t.output.appendText([]byte(step + "\n"))
			}
		}
	}
	return true
}

// findScenarioSubtests returns the running subtests that godog may have started for the scenario called name.
func (r *recorder) findScenarioSubtests(name string) (subtests []*testInstance) {
	for _, instances := range r.running {
		for _, t := range instances {
			if t.parent == nil || t.paused {
				continue
			}
			own := strings.TrimPrefix(t.name, t.parent.name+"/")
			if base, index, _ := strings.CutLast(own, "#"); own == name || base == name && isDecimal(index) {
				subtests = append(subtests, t)
			}
		}
	}
	return subtests
}

var godogSummary = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:No scenarios|(\d+) scenarios \((.*)\))$`) })

// parseGodogSummary reads the totals of a suite. They stand for its scenarios if no hook reported those.
func (r *recorder) parseGodogSummary(line string) {
	match := godogSummary().FindStringSubmatch(line)
	if match == nil {
		return
	}
	suite := r.getRunningSuite()
	if r.hasScenarios {
		return
	}
	if len(suite.children) == 0 {
		suite.unnamedCaseCount, _ = strconv.Atoi(match[1])
	}
	if strings.Contains(match[2], "undefined") || strings.Contains(match[2], "pending") {
		for _, t := range append([]*testInstance{suite}, suite.children...) {
			t.skipReason = "the suite has an undefined or pending step, in a scenario that godog does not name"
		}
	}
}

// findScenarioLine returns the line of feature that starts the scenario called name, or 0.
func findScenarioLine(feature, name string) int {
	lineNumber, found := 0, 0
	for line := range strings.Lines(feature) {
		lineNumber++
		keyword, title, ok := strings.Cut(line, ":")
		if !ok || strings.TrimSpace(title) != name || strings.Contains(keyword, "#") {
			continue
		}
		// A feature, which is not indented, may have the name of its scenario.
		if found = lineNumber; strings.TrimSpace(keyword) != keyword {
			break
		}
	}
	return found
}
