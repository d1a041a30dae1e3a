package gobuild

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/proof"
)

// runtimeVariables are read by the Go runtime, the loader or the C library, which write no log.
const runtimeVariables = `GODEBUG GOGC GOMAXPROCS GOMEMLIMIT GORACE GOROOT GOTRACEBACK GLIBC_TUNABLES HOSTALIASES LOCALDOMAIN RES_OPTIONS LD_* DYLD_*`

// A TestProgram is a test binary's file. It is valid until the run that got it returns.
type TestProgram struct {
	// File is the binary's path. The caller should remove the file.
	File string

	pass      *proof.Pass
	target    Target
	toolchain toolchain
	hasCgo    bool
}

// TestProgram returns the binary that [Target.TestBinary] described. If the step was replayed, it is linked now.
func (t Target) TestProgram(p *proof.Pass, b TestBinary) (TestProgram, error) {
	tools, err := toolchainStep(t.module).Get(p)
	program := TestProgram{pass: p, target: t, toolchain: tools, hasCgo: b.HasCgo}
	if err != nil {
		return program, err
	}
	if file, ok := unclaimedBinaries.Get(p).LoadAndDelete(binaryKey{t, b.ID}); ok {
		program.File = file.(string)
		return program, nil
	}
	var build Build
	if program.File, build, err = t.link(p, b.Overlay, true); len(build.Problems) > 0 {
		err = errors.New("the tests no longer build: " + build.Problems[0].WithoutOutput().Detail)
	}
	return program, err
}

// Trace runs the binary in its package's directory as [command.Trace] does, once the limit on
// concurrent tests allows it. The process gets the environment that go test would give it, and the
// variables that it looks up are recorded. cmd.Args holds only its flags, and cmd.Env only
// additions, as NAME or NAME=value, which belong in the caller's clause.
func (t TestProgram) Trace(ctx context.Context, cmd command.Cmd) (command.Result, error) {
	p, extra := t.pass, slices.Concat(t.target.module.listEnv(), cmd.Env)
	logFile := t.File + ".env"
	if err := os.WriteFile(logFile, nil, 0o600); err != nil {
		return command.Result{}, err
	}
	defer os.Remove(logFile)
	env := command.NewFullEnv(p, extra...)
	unlisted := slices.DeleteFunc(strings.Fields(t.target.unlisted), func(name string) bool {
		return slices.ContainsFunc(extra, func(entry string) bool { return entry == name || strings.HasPrefix(entry, name+"=") })
	})
	cmd.Args, cmd.Dir = slices.Concat([]string{t.File}, cmd.Args), p.Path(t.target.Dir)
	cmd.Env = append(env.Environ(), envLogVariable+"="+logFile, unlistedVariable+"="+strings.Join(append(slices.Clip(unlisted), ""), " "))
	for i, entry := range cmd.Env {
		if dirs, ok := strings.CutPrefix(entry, "PATH="); ok {
			cmd.Env[i] = "PATH=" + filepath.Join(p.Path(t.toolchain.GoRoot), "bin") + string(filepath.ListSeparator) + dirs
		}
	}
	readsEnvDirectly := inspectProgram(p, t.File)

	release, err := acquireTestSlot(ctx, p, cmp.Or(t.target.testJobs, t.toolchain.Jobs))
	if err != nil {
		return command.Result{}, err
	}
	defer release()
	result, err := command.Trace(ctx, p, cmd)

	log := readEnvLog(logFile)
	env.RecordLookups(append(log.names, p.Variables(strings.Fields(runtimeVariables)...)...)...)
	if t.hasCgo || readsEnvDirectly || !log.isWritten {
		env.RecordAll()
	} else if log.hasListing {
		env.RecordAll(unlisted...)
	}
	return result, err
}

// testSlots maps a limit on concurrent tests to its semaphore.
var testSlots proof.Scoped[sync.Map]

// acquireTestSlot waits until fewer than limit test binaries run. Zero means no limit.
func acquireTestSlot(ctx context.Context, p *proof.Pass, limit int) (release func(), err error) {
	if limit == 0 {
		return func() {}, nil
	}
	value, _ := testSlots.Get(p).LoadOrStore(limit, make(chan struct{}, limit))
	slots := value.(chan struct{})
	select {
	case slots <- struct{}{}:
	default:
		p.Wait(func() {
			select {
			case slots <- struct{}{}:
			case <-ctx.Done():
				err = ctx.Err()
			}
		})
	}
	return func() { <-slots }, err
}

var programBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// inspectProgram ties the run to this checkout if a program that was just linked holds a path
// into it: in a literal, an embedded file or a linker flag. It reports whether the program may
// read its environment from /proc.
func inspectProgram(p *proof.Pass, file string) (readsEnvDirectly bool) {
	buffer := programBuffers.Get().(*bytes.Buffer)
	defer programBuffers.Put(buffer)
	buffer.Reset()
	f, err := os.Open(file)
	if err == nil {
		defer f.Close()
		_, err = buffer.ReadFrom(f)
	}
	if data := buffer.Bytes(); err != nil || containsPathLiteral(data, p.Root()) || containsPathLiteral(data, "../"+filepath.Base(p.Root())+"/") {
		p.RecordRoot()
	}
	// The name is joined here so that this program does not hold it. The race detector holds it as a C string.
	name := []byte(strings.Join([]string{"/proc/self", "environ"}, "/"))
	return err != nil || bytes.Count(buffer.Bytes(), name) > bytes.Count(buffer.Bytes(), append(name, 0))
}

// containsPathLiteral reports whether prefix occurs in a program, other than in its table of source
// files, whose names end in NUL. Literals have no terminator, so what follows one means nothing.
func containsPathLiteral(program []byte, prefix string) bool {
	const maxNameLength = 1024
	for {
		_, rest, found := bytes.Cut(program, []byte(prefix))
		if !found {
			return false
		}
		name, _, isTerminated := bytes.Cut(rest[:min(len(rest), maxNameLength)], []byte{0})
		if extension := filepath.Ext(string(name)); !isTerminated || extension != ".go" && extension != ".s" {
			return true
		}
		program = rest
	}
}
