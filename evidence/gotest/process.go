package gotest

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/evidence/internal/gobuild"
	"github.com/warrantproof/warrant/proof"
)

// An invocation is what one run needs beyond the runner's settings.
type invocation struct {
	args         []string
	skipsTracing bool
}

// runProcess runs the test binary, writes both of its streams to output, and records what it read.
// prepare receives the path of the linked program, which exists until runProcess returns.
func (s Suite) runProcess(ctx context.Context, p *proof.Pass, binary gobuild.TestBinary, output io.Writer, prepare func(program string) (invocation, error)) (command.Result, error) {
	r, pkg := s.settings, s.Target
	program, err := pkg.TestProgram(p, binary)
	if err != nil {
		return command.Result{}, err
	}
	defer os.Remove(program.File)
	call, err := prepare(program.File)
	if err != nil {
		return command.Result{}, err
	}
	testLog := program.File + ".log"
	defer os.Remove(testLog)
	start := time.Now()
	// The binary's own timeout expires first, so that it prints the running tests.
	result, err := program.Trace(ctx, command.Cmd{
		Args: call.args, Env: r.Env, SkipTracing: call.skipsTracing, Timeout: r.Timeout + 5*time.Second, Stdout: output, Stderr: output,
		UntracedArgs: []string{"-test.testlogfile=" + testLog}, // the log grows with every call, so a traced run omits it
	})
	if err == nil && !result.Traced {
		recordTestLog(p, testLog, p.Path(pkg.Dir), start)
	}
	return result, err
}

// recordTestLog records the files outside the root that an untraced test binary
// logged as opened. Those inside are all recorded already.
func recordTestLog(p *proof.Pass, file, dir string, start time.Time) {
	log, _ := os.ReadFile(file) // a run that wrote none is incomplete, and is not replayed
	for line := range strings.Lines(string(log)) {
		op, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		if op == "chdir" {
			dir = name
		}
		top, _, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
		relative, _ := filepath.Rel(p.Root(), name)
		if op != "open" && op != "stat" || filepath.IsLocal(relative) && !strings.Contains(relative, ".git") || top == "proc" || top == "sys" || top == "dev" {
			continue
		}
		switch info, err := os.Stat(name); {
		case err == nil && !info.IsDir() && info.ModTime().After(start):
			p.Volatile(p.Name(name) + " was written during a run that could not be traced")
		case op == "stat" && (err != nil || info.IsDir()):
			p.RecordRead(proof.Metadata, name)
		case err == nil && info.IsDir():
			p.RecordRead(proof.Listing, name)
		default:
			p.RecordRead(proof.Content, name)
		}
	}
}
