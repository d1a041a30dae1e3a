package command

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/warrantproof/warrant/evidence/command/internal/trace"
	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/proof"
)

// Trace is [Run], and records in pass what the process and its children read.
// A relative or empty Dir starts from the root. The process gets a private
// TMPDIR, which is removed afterwards. The caller must record Args, Stdin and
// Env; [Env] records the last.
//
// Where tracing is unavailable, or WARRANT_TRACE is "off", Trace calls
// [proof.Pass.Untraced] instead and Result.Traced is false. A run that timed out
// or was killed is never replayed, and any other only up to [proof.Options.MaxAge].
func Trace(ctx context.Context, pass *proof.Pass, c Cmd) (Result, error) {
	return traceInNewTempDir(ctx, pass, c, false)
}

// TraceBuild is [Trace] for a go command that compiles packages whose Go files the caller has recorded.
// It calls [proof.Pass.MarkBuild], does not expire, and does not take a file for a source because go called stat on it.
func TraceBuild(ctx context.Context, pass *proof.Pass, c Cmd) (Result, error) {
	pass.MarkBuild()
	return traceInNewTempDir(ctx, pass, c, true)
}

func traceInNewTempDir(ctx context.Context, pass *proof.Pass, c Cmd, isBuild bool) (Result, error) {
	tempPath, err := newPrivateTempDir()
	if err != nil {
		return Result{ExitCode: -1}, err
	}
	defer tempPath.Remove()
	return traceProcess(ctx, pass, c, tempPath.Path, isBuild)
}

func traceProcess(ctx context.Context, pass *proof.Pass, c Cmd, tempPath string, isBuild bool) (Result, error) {
	c.Dir = resolvePath(pass.Root(), c.Dir)
	pass.RecordWrite(tempPath)
	if !isBuild {
		pass.MarkExpiring()
	}
	c.Env = append(slices.Clip(c.Env), "TMPDIR="+tempPath)
	if runtime.GOOS == "windows" {
		c.Env = append(c.Env, "TMP="+tempPath, "TEMP="+tempPath)
	}
	if len(c.Args) > 0 && isBareName(c.Args[0]) {
		_, _ = pass.LookPath(c.Args[0])
		_, _ = c.findProgram(c.Dir, func(path string) { pass.RecordRead(proof.Metadata, path) })
	}

	var session *trace.Session
	inputs := &recorder{Pass: pass, sharedTempDirs: []string{"/tmp", filepath.Dir(tempPath)}}
	res, err := runProcess(ctx, c, func(cmd *exec.Cmd) (*exec.Cmd, error) {
		var err error
		if setting, _ := pass.LookupEnvUntracked("WARRANT_TRACE"); setting == "off" {
			err = errors.New("WARRANT_TRACE is off")
		} else if c.SkipTracing {
			err = errors.New("a process needs privileges")
		} else if session, err = trace.Start(cmd, buildTraceOptions(pass, tempPath, c, isBuild), inputs); err == nil {
			return session.Cmd, nil
		} else if !errors.Is(err, trace.ErrUnavailable) {
			return nil, err
		}
		pass.Untraced(err.Error())
		if err := ctx.Err(); err != nil { // Recording the files may have confirmed a replay, which cancels ctx.
			return nil, err
		}
		cmd.Args = slices.Concat(cmd.Args, c.UntracedArgs)
		return cmd, cmd.Start()
	})
	if session != nil {
		session.Finish()
		res.Traced, res.NeedsPrivileges = true, inputs.needsPrivileges
	}
	if res.ExitCode < 0 {
		pass.Volatile("it did not exit normally")
	}
	return res, err
}

func buildTraceOptions(pass *proof.Pass, tempPath string, c Cmd, isBuild bool) trace.Options {
	opts := trace.Options{Root: pass.Root(), Temp: tempPath, Ignore: findGoCaches(c.Env), IsGoBuild: isBuild}
	// Every go command reads thousands of files in the standard library. As for builds,
	// the version is recorded instead of them.
	if root, ok := findGoRelease(c); ok {
		pass.RecordRead(proof.Content, filepath.Join(root, "VERSION"))
		opts.Ignore = append(opts.Ignore, filepath.Join(root, "src"))
	}
	for _, dir := range filepath.SplitList(lookupEnv(c.Env, "PATH")) {
		opts.Path = append(opts.Path, resolvePath(c.Dir, dir))
	}
	return opts
}

// A recorder forwards the tracer's events to a Pass.
type recorder struct {
	*proof.Pass
	sharedTempDirs  []string // system-wide temporary directories
	needsPrivileges bool
}

func (r *recorder) Read(kind trace.Kind, path string) {
	switch kind {
	case trace.Content:
		r.RecordRead(proof.Content, path)
	case trace.Listing:
		if slices.Contains(r.sharedTempDirs, path) && path != r.Root() {
			r.Volatile("it listed " + path + ", a shared temporary directory")
		} else {
			r.RecordRead(proof.Listing, path)
		}
	case trace.Metadata:
		r.RecordRead(proof.Metadata, path)
	case trace.Link:
		r.RecordRead(proof.Link, path)
	}
}

func (r *recorder) DeniedPrivileges()       { r.needsPrivileges = true }
func (r *recorder) EnteredRoot()            { r.RecordRoot() }
func (r *recorder) Searched(name string)    { _, _ = r.LookPath(name) }
func (r *recorder) Refused(endpoint string) { r.RecordRead(proof.Endpoint, endpoint) }

// cleanTmpOnce removes abandoned temporary directories from /tmp, as the evaluator does for [os.TempDir].
var cleanTmpOnce = sync.OnceFunc(func() { fsutil.RemoveAbandoned("/tmp") })

// newPrivateTempDir creates a directory with a short path, since the path of a socket in it is
// limited to about 100 bytes.
func newPrivateTempDir() (*fsutil.TempDir, error) {
	const maxBaseLength = 24
	if base := os.TempDir(); runtime.GOOS != "windows" && (len(base) > maxBaseLength || !filepath.IsAbs(base)) {
		cleanTmpOnce()
		if dir, err := fsutil.NewTempDir("/tmp"); err == nil {
			return dir, nil
		}
	}
	return fsutil.NewTempDir(os.TempDir())
}
