package gobuild

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/proof"
)

var positionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:go: |vet: )?((?:[A-Za-z]:)?[^:\t]+\.\w+):(\d+)(?::(\d+))?(?:: (.*))?$`)
})

var (
	// cDiagnosticPattern matches what a C compiler says of a Go file's preamble, which can quote a macro or a header.
	cDiagnosticPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:(?:fatal )?error|warning|note): `) })
	suggestionPattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bgo (?:get|mod \w+|work \w+)\b`) })
)

// parsePosition parses "file:line:column: message", where file is absolute or relative to the module's directory.
func (d *Driver) parsePosition(text string) (o proof.Observation, ok bool) {
	match := positionPattern().FindStringSubmatch(text)
	if match == nil {
		return o, false
	}
	if o.File = match[1]; !filepath.IsAbs(o.File) {
		o.File = path.Join(d.module.dir, filepath.ToSlash(o.File))
	}
	o.File, o.Outcome, o.Detail = d.pass.Name(o.File), proof.Failed, d.removeRoot(match[4])
	o.Line, _ = strconv.Atoi(match[2])
	o.Column, _ = strconv.Atoi(match[3])
	return o, true
}

func (d *Driver) removeRoot(text string) string {
	return strings.NewReplacer(d.pass.Root()+string(filepath.Separator), "", d.pass.Root(), ".").Replace(text)
}

// parseProblems turns what a go command printed into failures: one for each
// position, or one for the whole text if it has none.
func (d *Driver) parseProblems(text string) []proof.Observation {
	const maxProblems, maxDetailLength = 20, 4000
	var problems []proof.Observation
	var otherLines []string
	isToolOutput := false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		isToolOutput = isToolOutput || strings.HasPrefix(line, "# ") // how go introduces it
		if o, ok := d.parsePosition(line); ok {
			if !isToolOutput {
				o.Cause = "the package did not load"
			} else if !strings.HasSuffix(o.File, ".go") || cDiagnosticPattern().MatchString(o.Detail) {
				o.Cause = "the C compiler or the assembler reported an error"
			}
			problems = append(problems, o)
		} else if n := len(problems); n > 0 && strings.HasPrefix(line, "\t") {
			problems[n-1].Detail += "\n" + d.removeRoot(line)
		} else if line != "" && !strings.HasPrefix(line, "# ") && !strings.HasPrefix(line, "go: downloading") && !strings.HasPrefix(line, "FAIL") {
			otherLines = append(otherLines, d.removeRoot(line))
		}
	}
	if len(problems) == 0 {
		detail := strings.Join(otherLines, "\n")
		problems = append(problems, proof.Observation{Outcome: proof.Failed, Detail: detail[:min(len(detail), maxDetailLength)], Cause: "the go command failed"})
	}
	problems = removeDuplicates(problems[:min(len(problems), maxProblems)])
	for i := range problems {
		d.explainProblem(&problems[i])
	}
	return problems
}

// knownCauses are phrases of the go command. A certificate may hold them, but not the text around them, which can have a URL.
var knownCauses = []string{
	"import cycle not allowed", "no required module provides package", "missing go.sum entry", "updates to go.mod needed", "updates to go.sum needed",
	"checksum mismatch", "inconsistent vendoring", "is not in std", "build constraints exclude all Go files", "module lookup disabled",
	"no matching files found", "function main is undeclared",
}

// explainProblem refines the cause of a problem that quotes go's output, and names the directory of a nested module.
func (d *Driver) explainProblem(o *proof.Observation) {
	if o.Cause == "" {
		return
	}
	d.pass.RecordEnviron("*") // keys on none, and masks the credentials that go was given
	if i := slices.IndexFunc(knownCauses, func(cause string) bool { return strings.Contains(o.Detail, cause) }); i >= 0 {
		o.Cause += ": " + knownCauses[i]
	}
	dir := d.module.dir
	if dir == "." {
		return
	}
	if o.File == "" {
		o.Detail, o.Cause = "in the module in "+dir+": "+o.Detail, "in the module in "+dir+": "+o.Cause
	}
	if suggestion := suggestionPattern().FindString(o.Detail); suggestion != "" {
		o.Remedy = "run " + suggestion + " in the directory " + dir
	}
}

func removeDuplicates(problems []proof.Observation) []proof.Observation {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(problems, func(o proof.Observation) bool {
		key := [2]string{o.File + ":" + strconv.Itoa(o.Line) + ":" + strconv.Itoa(o.Column), o.Detail}
		isDuplicate := seen[key]
		seen[key] = true
		return isDuplicate
	})
}
