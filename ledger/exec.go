package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/redact"
	"github.com/warrantproof/warrant/ledger/internal/commandguard"
)

// A Command is a process for the ledger to run and record.
type Command struct {
	// Args is the program and its arguments. No shell reads them.
	Args []string
	// Dir is a directory of the project, absolute or relative to its root. Empty means the root.
	Dir string
	// Timeout stops the command and its children. The default is [ExecTimeout] or [ValidateTimeout].
	Timeout time.Duration
	// AllowDangerous is the reason to run a command that [Danger] reports.
	AllowDangerous string
	// Stdin is given to an execution. A validation gets no input, since the record would not show it.
	Stdin io.Reader
	// Stdout and Stderr, if set, receive all output as it arrives, unmasked.
	Stdout, Stderr io.Writer
}

// Danger returns why args requires [Command.AllowDangerous], or "" if it does not. It guards against accidents, and
// is not a sandbox: it analyzes shells and wrappers, but not script files or other languages.
func Danger(args []string) string {
	if found := commandguard.Classify(args); found != nil {
		return found.String()
	}
	return ""
}

// Exec runs a command as part of a run's work, and records it. A command that
// fails, times out or cannot start is a result, not an error.
func (l *Ledger) Exec(ctx context.Context, run int, c Command) (Execution, error) {
	c.Timeout = cmp.Or(c.Timeout, ExecTimeout)
	step, err := l.executeCommand(ctx, executionSteps, run, c)
	return step.Execution, err
}

// Validate runs a command whose result is evidence about the current files, and
// records it. If they change while it runs, a pass becomes [Stale]. A shell's
// -c script fails as soon as any line, or any command of a pipeline, does.
func (l *Ledger) Validate(ctx context.Context, run int, c Command) (Validation, error) {
	c.Timeout, c.Stdin = cmp.Or(c.Timeout, ValidateTimeout), nil
	return l.executeCommand(ctx, validationSteps, run, c)
}

// maxSearchedOutput is how many bytes at the end of a stream are searched for the names of withheld variables.
const maxSearchedOutput = 4000

func (l *Ledger) executeCommand(ctx context.Context, kind stepKind, run int, c Command) (Validation, error) {
	settings, err := l.prover.Settings(ctx)
	if err != nil {
		return Validation{}, err
	}
	masker := newMasker(settings.Secrets)
	start, err := l.prepareExecution(c, masker)
	if err != nil {
		return Validation{}, err
	}
	if start.Danger != "" && start.DangerReason == "" {
		return Validation{}, newRefusal("the command is dangerous", "%s; if that is intended, give a reason with --allow-dangerous", start.Danger)
	}
	return l.recordStep(ctx, kind, run, Validation{Execution: start}, func(snapshot) (Validation, error) {
		cmd := command.Cmd{
			Args: c.Args, Dir: filepath.Join(l.root, start.Dir), Env: settings.Env, Timeout: c.Timeout,
			Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr,
		}
		if kind == validationSteps {
			cmd = cmd.WithStrictShell()
		}
		result, err := command.Run(ctx, cmd)
		end := Execution{Status: Failed}
		switch {
		case result.ExitCode >= 0: // even if c.Stdout or c.Stderr failed
			end = newExitResult(result.ExitCode)
		case result.TimedOut:
			end.Status, end.Detail = TimedOut, "stopped after "+c.Timeout.String()
		case ctx.Err() != nil:
			end.Status = Interrupted
		case err != nil:
			end.Detail = masker.maskText(err.Error())
		default:
			end.Detail = result.Status()
		}
		if end.Status == Failed {
			text := strings.Join(c.Args, " ") + "\n" + redact.End(result.Stdout.String(), maxSearchedOutput) + "\n" + redact.End(result.Stderr.String(), maxSearchedOutput)
			if remedy := command.DescribeWithheld(settings.Variables, settings.Env, text); remedy != "" {
				end.appendDetail(remedy)
			}
		}
		l.attachOutput(&end, result.Stdout, result.Stderr, masker)
		return Validation{Execution: end}, nil
	})
}

func newExitResult(code int) Execution {
	if code == 0 {
		return Execution{Status: Passed, ExitCode: &code}
	}
	return Execution{Status: Failed, ExitCode: &code}
}

// attachOutput stores a step's output. An error is added to end.Detail, so that the result is still recorded.
func (l *Ledger) attachOutput(end *Execution, stdout, stderr command.Output, masker textMasker) {
	var errOut, errErr error
	end.Stdout, errOut = l.storeLog(stdout, masker)
	end.Stderr, errErr = l.storeLog(stderr, masker)
	if err := cmp.Or(errOut, errErr); err != nil {
		end.appendDetail("its output could not be stored: " + err.Error())
	}
}

func (e *Execution) appendDetail(detail string) {
	e.Detail = strings.TrimPrefix(e.Detail+"; "+detail, "; ")
}

// prepareExecution validates c, and returns the record of its start.
func (l *Ledger) prepareExecution(c Command, masker textMasker) (Execution, error) {
	if len(c.Args) == 0 || c.Args[0] == "" {
		return Execution{}, errors.New("the command is empty")
	}
	if c.Timeout < 0 {
		return Execution{}, fmt.Errorf("the timeout %s is negative", c.Timeout)
	}
	dir := c.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(l.root, dir)
	}
	dir, err := fsutil.ResolveExisting(dir)
	if err != nil {
		return Execution{}, err
	}
	relativeDir, err := filepath.Rel(l.root, dir)
	if err != nil || !filepath.IsLocal(relativeDir) {
		return Execution{}, fmt.Errorf("the directory %s is outside the project root %s", dir, l.root)
	}
	e := Execution{Command: mapSlice(c.Args, masker.maskArgument), Dir: filepath.ToSlash(relativeDir), Danger: masker.maskText(Danger(c.Args))}
	if e.Danger != "" {
		e.DangerReason = masker.maskText(strings.TrimSpace(c.AllowDangerous))
	}
	return e, checkTextLength("reason", c.AllowDangerous)
}

// recordStep runs work between a start event and a finish event. The start is durable
// before work begins, so a killed attempt is still recorded.
func (l *Ledger) recordStep(ctx context.Context, kind stepKind, run int, start Validation, work func(before snapshot) (Validation, error)) (Validation, error) {
	// The evaluator detects writes to its own inputs. For a command, compare file metadata.
	withMetadata := kind == validationSteps && !start.Proof
	before, err := l.takeSnapshot(ctx, withMetadata)
	if err != nil && kind == validationSteps {
		return Validation{}, err
	}
	activeLease, err := l.acquireLease()
	if err != nil {
		return Validation{}, err
	}
	defer activeLease.release()
	start.Source, start.Tree = Executed, before.digest
	step, err := withWrite(ctx, l, func(store *eventStore) (Validation, error) {
		return store.beginStep(kind, run, stepStart{Validation: start, Lease: activeLease.name})
	})
	if err != nil {
		return Validation{}, err
	}

	startTime := time.Now()
	end, workErr := work(before)
	end.Duration = time.Since(startTime)

	ctx = context.WithoutCancel(ctx)
	after, err := l.takeSnapshot(ctx, withMetadata)
	end.TreeAfter = after.digest
	if kind == validationSteps && end.Status == Passed {
		if err != nil {
			end.Status = Stale
			end.appendDetail(err.Error())
		} else if changed := before.listChanges(after); len(changed) > 0 {
			end.Status = Stale
			end.appendDetail("files changed while it ran: " + joinTruncated(changed, ", "))
		}
	}
	finished, err := withWrite(ctx, l, func(store *eventStore) (Validation, error) {
		store.appendEvent(kind.finished, run, step.Number, end)
		return store.readStep(kind, run, step.Number)
	})
	if err != nil {
		return Validation{}, fmt.Errorf("%s %d ran (%s), but its result was not recorded: %w", kind.name, step.Number, end.Outcome(), err)
	}
	return finished, workErr
}

// beginStep starts the next step of an active run.
func (store *eventStore) beginStep(kind stepKind, run int, start stepStart) (Validation, error) {
	if _, err := store.readLocalActiveRun(run); err != nil {
		return Validation{}, err
	}
	start.SessionIDs = store.ledger.sessionIDs
	return store.decodeStep(kind, store.appendEvent(kind.started, run, store.countEvents(kind.started, run)+1, start), nil), nil
}

func (store *eventStore) readActiveRun(n int) (Run, error) {
	r, err := store.readRun(n)
	if err == nil && r.Status != RunActive {
		err = newRefusal(fmt.Sprintf("run %d has ended", n), "it is %s; claim task %d to start another", r.Status, r.Task)
	}
	return r, err
}

// readLocalActiveRun also requires that run n belongs to this working tree, so that no other can supply its evidence.
func (store *eventStore) readLocalActiveRun(n int) (Run, error) {
	r, err := store.readActiveRun(n)
	if err == nil && r.Root != store.ledger.root {
		err = newRefusal(fmt.Sprintf("run %d belongs to another working tree", n),
			"continue it in %s, or finish it as cancelled and claim task %d here", r.Root, r.Task)
	}
	return r, err
}
