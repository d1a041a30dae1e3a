// Package prooftest connects package proof to `go test`.
//
// [Run] evaluates a tree of claims as subtests. [TestSource] checks that a
// source of evidence obeys the rules that the evaluator relies on.
package prooftest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/warrantproof/warrant/proof"
)

// harnessVariable is set for the processes that a harness starts. Package command allows it.
const harnessVariable = "WARRANT_HARNESS"

// Run evaluates the tree below root, and makes a subtest of each claim. A claim
// that fails or is open fails its subtest. The default opts.Root is the directory
// of the package under test.
//
// If the tree runs the tests, this test among them, the inner call skips.
// `go test` never caches the result, since it cannot see all that sources read.
// The test may not be parallel.
func Run(t *testing.T, root proof.Conclusion, opts proof.Options) *proof.Result {
	t.Helper()
	if opts.Environ != nil {
		opts.Environ = append(slices.Clip(opts.Environ), harnessVariable+"=1")
	}
	return RunFunc(t, func(ctx context.Context) (*proof.Result, error) { return proof.Evaluate(ctx, root, opts) })
}

// RunFunc is [Run] for any function that returns a result, such as the evaluation of a plan or
// a project. A nested call is detected by an environment variable that is set while evaluate
// runs. An evaluation that sets its Environ should call [os.Environ] inside evaluate:
// otherwise the processes that it starts are never replayed.
func RunFunc(t *testing.T, evaluate func(context.Context) (*proof.Result, error)) *proof.Result {
	t.Helper()
	if os.Getenv(harnessVariable) != "" {
		t.Skip("a tree of claims is running this test, so evaluating it again would recurse infinitely")
	}
	t.Setenv(harnessVariable, "1")
	if err := disableTestCache(); err != nil {
		t.Fatal(err)
	}
	result, err := evaluate(t.Context())
	t.Setenv(harnessVariable, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range result.Exempt {
		t.Logf("exempt: %s: %s", o.ID, o.Reason)
	}
	for _, o := range result.Untested {
		t.Logf("untested: %s: %s", o.ID, o.Reason)
	}
	for _, warning := range result.Warnings {
		t.Log("warning:", warning)
	}
	runSubtest(t, result.Root)
	// The -run flag may have excluded the failing subtests.
	if result.Root.Status != proof.Holds && !t.Failed() {
		t.Errorf("%s %s, in a part that was filtered out", result.Root.ID, formatStatus(result.Root.Status))
	}
	return result
}

// disableTestCache changes to the test binary's directory and back. `go test` includes each
// such directory in its cache key, and this one is deleted before the next run.
func disableTestCache() error {
	if log := flag.Lookup("test.testlogfile"); log == nil || log.Value.String() == "" {
		return nil
	}
	workingDir, err := os.Getwd()
	if err != nil {
		return err
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.Chdir(filepath.Dir(binary)); err != nil {
		return err
	}
	return os.Chdir(workingDir)
}

func runSubtest(t *testing.T, n *proof.Node) {
	t.Run(n.ID, func(t *testing.T) {
		for _, e := range n.Evidence {
			for _, o := range e.Observations {
				if e.Kind.Tag() == proof.Qualitative && o.Outcome != proof.Skipped {
					fmt.Fprintln(t.Output(), "an opinion of", formatObservation(proof.Observation{Subject: o.Facts["model"], Detail: o.Detail}))
				}
			}
		}
		for _, o := range n.Obligations() {
			// Output, unlike Error, does not put this file's position before the source's.
			fmt.Fprintf(t.Output(), "%s [%s]: %s\n", formatStatus(o.Status), n.Tags, formatObservation(o.Observation))
			t.Fail()
		}
		for _, part := range n.Parts {
			runSubtest(t, part)
		}
	})
}

func formatStatus(s proof.Status) string {
	if s == proof.Open {
		return "is open"
	}
	return s.String()
}

func formatObservation(o proof.Observation) string {
	position := o.File
	if o.Line > 0 {
		position += fmt.Sprint(":", o.Line)
	}
	text := strings.Join(slices.DeleteFunc(slices.Compact([]string{position, o.Subject, o.Detail}), func(s string) bool { return s == "" }), ": ")
	if o.Remedy != "" {
		text += "\nremedy: " + o.Remedy
	}
	if o.Reproduce != "" {
		text += "\nreproduce: " + o.Reproduce
	}
	// Replace control characters, which terminals interpret and test2json treats as framing markers.
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || 0x7f <= r && r < 0xa0 {
			return '\uFFFD'
		}
		return r
	}, text)
}
