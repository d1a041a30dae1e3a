// Package command runs processes for tests, checks and the ledger, and turns
// any command into evidence.
//
// [Run] starts a process with bounded output and time, and kills its process
// group afterwards. [Trace] does the same and records what the process read
// in a [proof.Pass], so that its verdict can be replayed. [Env] and [Environ]
// choose the variables that a process inherits. A [Check] combines these as
// a leaf of the proof tree.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// DefaultLimit is how many bytes of each stream a [Result] keeps.
const DefaultLimit = 1 << 20

const (
	// stopTimeout is the delay between SIGTERM and SIGKILL.
	stopTimeout = 2 * time.Second
	// flushTimeout is how long child processes, such as tee, may keep writing after the process has exited.
	flushTimeout = 250 * time.Millisecond
)

// A Cmd describes a process.
type Cmd struct {
	// Args is the program and its arguments. A bare name is looked up on Env's
	// PATH, and any other relative path starts from Dir.
	Args []string
	// UntracedArgs follow Args only if [Trace] cannot trace the process.
	UntracedArgs []string
	// SkipTracing makes [Trace] run the process as it does where tracing is unavailable.
	SkipTracing bool
	// Dir is the working directory. Empty means the caller's.
	Dir string
	// Env is the whole environment, as NAME=value; nothing is inherited. The
	// last entry for a name wins, and PWD is set to Dir.
	Env []string
	// Timeout stops the process group after this long. Zero means never.
	Timeout time.Duration
	// Stdin is the process's input. Nil means none.
	Stdin io.Reader
	// Stdout and Stderr, if set, receive all output as it arrives. If they are the same writer,
	// the process gets one pipe for both, so the order is preserved and all output is in
	// Result.Stdout.
	Stdout, Stderr io.Writer
	// Limit is how many bytes of each stream the Result keeps. Zero means
	// [DefaultLimit].
	Limit int
}

// A Result describes how a process terminated.
type Result struct {
	// ExitCode is -1 if the process was stopped, ended on a signal or never ran.
	ExitCode int
	// Signal names the signal that ended the process, such as "SIGKILL".
	Signal   string
	TimedOut bool
	Duration time.Duration
	Stdout   Output
	Stderr   Output
	// Traced is true if [Trace] recorded the system calls of the process, and false if every file
	// under the root counts as an input instead.
	Traced bool
	// NeedsPrivileges is true if the traced process started a set-user-ID or set-group-ID program, which
	// then gained no privileges. The result may be wrong: run it again with [Cmd.SkipTracing].
	NeedsPrivileges bool
}

// OK reports whether the process exited with status 0.
func (r Result) OK() bool { return r.ExitCode == 0 }

// Status describes how the process terminated, such as "exit status 2".
func (r Result) Status() string {
	switch {
	case r.TimedOut:
		return "timed out"
	case r.Signal != "":
		return "killed by " + r.Signal
	}
	return fmt.Sprintf("exit status %d", r.ExitCode)
}

// Run runs c and waits for it. A non-zero exit, a signal and a timeout are results, not
// errors. It returns an error if the process could not start, c.Stdout or c.Stderr failed, or
// ctx was cancelled; the Result then holds any partial output.
func Run(ctx context.Context, c Cmd) (Result, error) {
	return runProcess(ctx, c, func(cmd *exec.Cmd) (*exec.Cmd, error) { return cmd, cmd.Start() })
}

// A startFunc starts cmd or a substitute process, and returns the one to wait for.
type startFunc func(cmd *exec.Cmd) (*exec.Cmd, error)

func runProcess(ctx context.Context, c Cmd, start startFunc) (Result, error) {
	res := Result{ExitCode: -1}
	if err := ctx.Err(); err != nil {
		return res, err
	}
	cmd, err := c.buildExecCmd()
	if err != nil {
		return res, err
	}
	streams, err := openStreams(cmd, c)
	if err != nil {
		return res, err
	}
	defer streams.close()

	// Linux sends the parent-death signal when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	group, err := newProcessGroup(cmd)
	if err != nil {
		return res, err
	}
	defer group.close()
	if cmd, err = start(cmd); err != nil {
		return res, fmt.Errorf("start %s: %w", c.Args[0], err)
	}
	if err := group.addProcess(cmd.Process); err != nil {
		return res, errors.Join(fmt.Errorf("start %s: %w", c.Args[0], err), cmd.Process.Kill(), cmd.Wait())
	}
	startTime := time.Now()
	streams.startCopying()

	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState has the result, and exec copies no stream that could fail.
		close(exited)
	}()
	var timeout <-chan time.Time
	if c.Timeout > 0 {
		timeout = time.After(c.Timeout)
	}
	select {
	case <-exited:
	case <-timeout:
		res.TimedOut = true
	case <-ctx.Done():
		err = ctx.Err()
	}
	stopped := res.TimedOut || err != nil
	if stopped {
		group.interrupt()
		waitWithTimeout(exited, stopTimeout)
		_ = cmd.Process.Kill() // It may have left the group.
		<-exited
	}
	res.Duration = time.Since(startTime)
	waitWithTimeout(streams.drained, flushTimeout)
	group.kill()

	var writeErr error
	res.Stdout, res.Stderr, writeErr = streams.collectOutput()
	if state := cmd.ProcessState; state != nil {
		res.Signal = readSignalName(state)
		if !stopped {
			res.ExitCode = state.ExitCode()
		}
	}
	if err == nil {
		err = writeErr
	}
	return res, err
}

func waitWithTimeout(done <-chan struct{}, timeout time.Duration) {
	select {
	case <-done:
	case <-time.After(timeout):
	}
}

func (c Cmd) buildExecCmd() (*exec.Cmd, error) {
	if len(c.Args) == 0 || c.Args[0] == "" {
		return nil, errors.New("the command is empty")
	}
	dir, err := c.resolveDir()
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("start %s: working directory %s does not exist or is not a directory", c.Args[0], dir)
	}
	path, err := c.findProgram(dir, func(string) {})
	if err != nil {
		return nil, err
	}
	return &exec.Cmd{Path: path, Args: c.Args, Dir: dir, Env: append(append([]string{}, c.Env...), "PWD="+dir)}, nil
}
