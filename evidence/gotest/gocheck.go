package gotest

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/proof"
)

var (
	// gocheckHeader captures a label, a file, a line, a type, a method and a reason. A test's own output may precede it.
	gocheckHeader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(PASS|FAIL EXPECTED|FAIL|PANIC|SKIP|MISS): (.+?):(\d+): (\S+)\.([^\s.]+)(?: \((.*?)\)?)?(?:\t\S*\s*\S+s)?$`)
	})
	gocheckSummary = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^OK|^OOPS): \d+ passed`) })
)

// parseGocheckLine reads a line that gocheck printed under -check.v, and reports whether it belongs to a method.
func (r *recorder) parseGocheckLine(line string) bool {
	if gocheckSummary().MatchString(line) {
		r.getRunningSuite()
		r.gocheckFailure = nil
		return true
	}
	if line == strings.Repeat("-", 70) {
		r.gocheckFailure = nil
		return true
	}
	match := gocheckHeader().FindStringSubmatch(line)
	if match == nil {
		if r.gocheckFailure != nil && line != "" {
			r.gocheckFailure.output.appendText([]byte("    " + line + "\n"))
		}
		return r.gocheckFailure != nil
	}
	r.gocheckFailure = nil
	label, typeName, method, reason := match[1], match[4], match[5], match[6]
	if !strings.HasPrefix(method, "Test") {
		return false // a fixture's failure is the suite's
	}
	name, outcome := typeName+"."+method, proof.Skipped
	switch label {
	case "PASS":
		outcome = proof.OK
	case "FAIL", "PANIC":
		outcome = proof.Failed
	}
	lineNumber, _ := strconv.Atoi(match[3])
	t := r.addCase(r.getRunningSuite(), name, outcome, Case{
		Framework: Gocheck, Path: []string{typeName, method}, File: match[2], Line: lineNumber, Flag: "-check.f=^" + regexp.QuoteMeta(name) + "$",
	})
	t.output.appendText([]byte(reason))
	switch label {
	case "FAIL", "PANIC":
		r.gocheckFailure = t
	case "FAIL EXPECTED":
		t.skipReason = "it fails, as its call of ExpectFailure says"
	case "MISS":
		t.skipReason = "it did not run, because a fixture failed"
	}
	return true
}
