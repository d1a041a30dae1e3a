package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/warrantproof/warrant/internal/redact"
	"github.com/warrantproof/warrant/internal/shell"
	"github.com/warrantproof/warrant/proof"
)

// DefaultTimeout is the timeout of a [Check] whose Timeout is zero.
const DefaultTimeout = 10 * time.Minute

// A Check is a command as a [proof.Primitive]. It is traced, and replayed until
// something that it read changes.
//
// A non-zero exit fails it. A timeout, a crash or a missing program leaves it
// open. With no Reports it holds on exit status 0; with them it holds only if each was
// written by this run, shows something that passed, and nothing that failed. Only a pass is replayed.
type Check struct {
	// Name identifies the check within a tree.
	Name string
	// Args is the program and its arguments. See also [Shell].
	Args []string
	// Dir is the working directory, relative to the root.
	Dir string
	// Env holds extra entries for [Env].
	Env []string
	// Kind is the kind of evidence. The default is [proof.UnitTest], which has the weaker tag; a
	// linter is [proof.Tooling].
	Kind proof.Kind
	// Timeout is [DefaultTimeout] if zero.
	Timeout time.Duration
	Reports []Report
	// Needs lists checks that must pass before this one runs, such as one whose output it reads.
	Needs []Check
}

// Rule implements [proof.Primitive].
func (c Check) Rule() proof.Rule {
	clause := fmt.Sprintf("%q %q %q %d", c.Args, c.Dir, c.Env, c.effectiveTimeout())
	for _, r := range c.Reports {
		clause += fmt.Sprintf(" %q %q %q %q", r.Format, r.Path, r.Settings, proof.CodeID(r.Parse))
	}
	for _, needed := range c.Needs {
		clause += fmt.Sprintf(" needs %q", needed.Name) // the edge to its step covers the rest
	}
	return proof.Rule{ID: "command." + c.Name, Kind: cmp.Or(c.Kind, proof.UnitTest), Clause: clause}
}

func (c Check) effectiveTimeout() time.Duration { return cmp.Or(c.Timeout, DefaultTimeout) }

// Run implements [proof.Primitive].
func (c Check) Run(_ context.Context, pass *proof.Pass) error {
	result, err := c.Step().Get(pass)
	if err != nil {
		return err
	}
	for _, o := range result.Observations {
		pass.Report(o)
	}
	if result.Error != "" {
		return errors.New(result.Error)
	}
	return nil
}

// A CheckResult is what one run of a [Check] showed.
type CheckResult struct {
	Observations []proof.Observation
	// Error says why the run showed nothing, or not everything.
	Error string
}

// Passed reports whether the check holds.
func (r CheckResult) Passed() bool {
	return r.Error == "" && !slices.ContainsFunc(r.Observations, isFailed)
}

// WithoutOutput implements [proof.Redactor].
func (r CheckResult) WithoutOutput() CheckResult {
	for i, o := range r.Observations {
		r.Observations[i] = o.WithoutOutput()
	}
	return r
}

// Step returns the step that runs the command, for whatever must come after it.
func (c Check) Step() proof.Step[CheckResult] {
	return proof.Step[CheckResult]{ID: "check:" + c.Name, Clause: c.Rule().Clause, Run: c.runAfterNeeds}
}

func (c Check) runAfterNeeds(ctx context.Context, pass *proof.Pass) (result CheckResult, _ error) {
	steps := make([]proof.Step[CheckResult], len(c.Needs))
	for i, needed := range c.Needs {
		steps[i] = needed.Step()
	}
	needed, err := proof.GetAll(pass, steps)
	if err != nil {
		return result, err
	}
	if i := slices.IndexFunc(needed, func(r CheckResult) bool { return !r.Passed() }); i >= 0 {
		return CheckResult{Error: fmt.Sprintf("%s did not run, since it needs %s, which did not pass", c.Name, c.Needs[i].Name)}, nil
	}
	if result.Observations, err = c.runCommand(ctx, pass, false); err != nil {
		result.Error = err.Error()
	}
	// Even a linter can fail for a cause that is not an input, such as a lock.
	if !result.Passed() {
		var subjects []string
		for _, o := range result.Observations {
			if isFailed(o) {
				subjects = append(subjects, o.Subject)
			}
		}
		if c.Rule().Kind.Tag() == proof.Runtime && subjects != nil {
			pass.MarkRuntimeFailure(subjects...)
		} else {
			pass.MarkIncomplete()
		}
	}
	return result, nil
}

func (c Check) runCommand(ctx context.Context, pass *proof.Pass, skipTracing bool) ([]proof.Observation, error) {
	tempDir, err := newPrivateTempDir()
	if err != nil {
		return nil, err
	}
	defer tempDir.Remove()
	tempPath := tempDir.Path
	pass.RecordRootIfNamed(strings.Join(slices.Concat(c.Args, c.Env, []string{c.Dir}), " "))
	cmd := Cmd{
		Args: makeStrict(pass, c.Args), Dir: resolvePath(pass.Root(), c.Dir),
		Env: DisableGoTestShortcuts(Env(pass, c.Env...), c.Env...), Timeout: c.effectiveTimeout(), SkipTracing: skipTracing,
	}
	reports := expectReports(pass, c.Reports, &cmd, tempPath)
	res, err := traceProcess(ctx, pass, cmd, tempPath, false)
	if err != nil {
		return nil, err
	}
	if res.NeedsPrivileges {
		return c.runCommand(ctx, pass, true)
	}

	// Stored text must not contain the path of this checkout.
	makePortable := strings.NewReplacer(pass.Root()+string(filepath.Separator), "", pass.Root(), ".", tempPath, "$TMPDIR").Replace
	outputTail := makePortable(formatOutputTail(res))
	getEnvRemedy := sync.OnceValue(func() string {
		return DescribeWithheld(pass.Variables("*"), cmd.Env, strings.Join(c.Args, " ")+outputTail)
	})
	const exitNotFound = 127 // a shell convention
	switch {
	case res.TimedOut:
		return nil, fmt.Errorf("%s timed out after %s%s", c.Name, c.effectiveTimeout(), outputTail)
	case res.ExitCode < 0 || res.ExitCode == exitNotFound:
		return nil, errors.New(strings.TrimSpace(fmt.Sprintf("%s did not finish: %s%s\n%s", c.Name, res.Status(), outputTail, getEnvRemedy())))
	}

	observations, empty, err := reports.readObservations(pass)
	for i, o := range observations {
		if o.Detail != "" {
			observations[i].Cause = "the check's report marks it as " + o.Outcome.String()
		}
	}
	switch {
	case len(c.Reports) == 0 && res.OK():
		observations = append(observations, proof.Observation{Outcome: proof.OK, Subject: c.Name})
	case !res.OK() && empty: // Most test runners exit with a non-zero status when they find no tests.
		err = fmt.Errorf("%w (%s)%s", err, res.Status(), outputTail)
	case !res.OK() && !slices.ContainsFunc(observations, isFailed):
		observations = append(observations, proof.Observation{
			Outcome: proof.Failed, Subject: c.Name, Cause: res.Status(), Detail: res.Status() + outputTail, Remedy: "make the command exit with status 0",
		})
	}
	var log, reproduce string
	if first := slices.IndexFunc(observations, isFailed); first >= 0 {
		log, reproduce = pass.Log(slices.Concat(res.Stdout.Bytes(), res.Stderr.Bytes())), c.formatCommandLine()
		if o := &observations[first]; getEnvRemedy() != "" {
			o.Remedy = strings.TrimPrefix(o.Remedy+"; "+getEnvRemedy(), "; ")
		}
	}
	for i := range observations {
		o := &observations[i]
		o.Subject, o.Detail = makePortable(o.Subject), makePortable(o.Detail)
		if o.File != "" {
			o.File = pass.Name(resolvePath(cmd.Dir, filepath.FromSlash(o.File)))
		}
		if isFailed(*o) {
			o.Log, o.Reproduce = log, reproduce
		}
	}
	return observations, err
}

func isFailed(o proof.Observation) bool { return o.Outcome == proof.Failed }

// formatOutputTail returns the last lines of each stream, which usually contain the error message.
func formatOutputTail(res Result) (text string) {
	const maxLines, maxBytes = 15, 2000
	for _, out := range []Output{res.Stdout, res.Stderr} {
		if tail := redact.End(strings.TrimSpace(out.String()), maxBytes); tail != "" {
			lines := strings.Split(tail, "\n")
			text += "\n" + strings.Join(lines[max(0, len(lines)-maxLines):], "\n")
		}
	}
	return strings.ToValidUTF8(text, "")
}

// formatCommandLine returns the shell command that runs c from the root.
func (c Check) formatCommandLine() string {
	line, isScript := getScript(c.Args)
	if !isScript || c.Dir != "" && strings.ContainsAny(line, ";|&\n") {
		line = shell.Join(c.Args...)
	}
	if c.Dir != "" {
		line = shell.Join("cd", c.Dir) + " && " + line
	}
	return line
}
