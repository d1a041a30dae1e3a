package gotest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// Saved returns the evidence in a file that "go test -json" wrote, given
// relative to the root. The evidence is attested: nothing shows which code the
// file came from, or that no test was filtered out. Each subject is an import
// path, a dot and a test. A result from Go's test cache is no evidence.
func Saved(file string) proof.Primitive {
	return proof.Rule{ID: "saved test:" + file, Kind: proof.UnitTest, Attested: true}.Bind(file, checkSaved)
}

func checkSaved(_ context.Context, p *proof.Pass, file string) error {
	f, err := p.FS().Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	runs, err := ReadJSON(f)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	var errs []error
	for _, pkg := range slices.Sorted(maps.Keys(runs)) {
		for _, o := range runs[pkg].Problems {
			p.Report(o)
		}
		for _, t := range runs[pkg].Tests {
			if o := t.toObservation(); t.Parent == "" {
				o.Subject = pkg + "." + o.Subject
				p.Report(o)
			}
		}
		if reason := runs[pkg].Incomplete; reason != "" {
			errs = append(errs, fmt.Errorf("the run of %s is incomplete: %s", pkg, reason))
		}
	}
	return errors.Join(errs...)
}

type event struct {
	Action, Package, ImportPath, Test, Output, Key, Value string
}

// eventOptions tolerate a stream that another tool has rewritten.
var eventOptions = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

type savedRun struct {
	*recorder
	finalAction string
	cached      bool
	build       excerpt
}

// ReadJSON parses and validates the output of "go test -json", and returns each package's run
// by import path. A line may be 1 MiB long. Lines that are not JSON, which the
// go command prints on standard error, are skipped.
func ReadJSON(r io.Reader) (map[string]Run, error) {
	saved := map[string]*savedRun{}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 1<<20)
	lineNumber := 1
	for ; lines.Scan(); lineNumber++ {
		line := bytes.TrimLeft(lines.Bytes(), "\uFEFF \t")
		if !bytes.HasPrefix(line, []byte("{")) {
			continue
		}
		var e event
		if err := json.Unmarshal(line, &e, eventOptions); err != nil {
			return nil, fmt.Errorf("line %d: %w", lineNumber, err)
		}
		name, _, _ := strings.Cut(e.Package+e.ImportPath, " ")
		if saved[name] == nil {
			saved[name] = &savedRun{recorder: newRecorder()}
		}
		saved[name].handleEvent(e)
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("line %d: %w", lineNumber, err)
	}
	if len(saved) == 0 {
		return nil, errors.New("the input has no events of go test -json in UTF-8")
	}
	runs := map[string]Run{}
	for name, s := range saved {
		runs[name] = s.buildSavedRun(name)
	}
	return runs, nil
}

func (s *savedRun) handleEvent(e event) {
	switch {
	case e.Action == "build-output":
		s.build.appendText([]byte(e.Output))
	case e.Action == "attr":
		s.addAttr(e.Test, Attr{e.Key, e.Value})
	case e.Action == "output" && e.Test == "" && (e.Output == "PASS\n" || e.Output == "FAIL\n"):
		s.recordSummary(e.Output == "PASS\n")
	case e.Action == "output" && e.Test == "":
		s.cached = s.cached || strings.HasPrefix(e.Output, "ok ") && strings.Contains(e.Output, "\t(cached)")
		s.packageOutput.appendText([]byte(e.Output))
	case e.Action == "output":
		if t := s.findRunning(e.Test, false); t != nil && !strings.HasPrefix(e.Output, "=== ") && !strings.HasPrefix(strings.TrimSpace(e.Output), "--- ") {
			t.output.appendText([]byte(e.Output))
		}
	case e.Test != "":
		s.handleAction(e.Action, e.Test)
	case e.Action != "start" && s.finalAction != "build-fail":
		s.finalAction = e.Action
	}
}

func (s *savedRun) buildSavedRun(name string) Run {
	if s.finalAction == "build-fail" {
		return Run{Problems: []proof.Observation{{Outcome: proof.Failed, Subject: name, Detail: s.build.String(), Cause: "the package did not build"}}}
	}
	if s.finalAction == "" && len(s.build.head) > 0 && len(s.tests) == 0 {
		return Run{} // only a compiler's warnings
	}
	// The stream does not say which tests are declared.
	var ran []string
	for _, t := range s.tests {
		if t.parent == nil && !t.nested {
			ran = append(ran, t.name)
		}
	}
	slices.Sort(ran)
	run := s.buildRun(ran, s.finalAction == "pass" || s.finalAction == "skip", "the package's result is "+cmp.Or(s.finalAction, "missing"))
	switch {
	case run.Incomplete != "":
	case s.cached:
		run.Incomplete = "its result came from Go's test cache: run go test with -count=1"
	case s.finalAction == "pass" && s.passCount == 0:
		run.Incomplete = "no test ran; does TestMain call m.Run?"
	}
	return run
}
