package gobuild

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/module"

	"github.com/warrantproof/warrant/internal/codeid"
	"github.com/warrantproof/warrant/proof"
)

// A TestBinary describes a package's linked tests.
type TestBinary struct {
	Build
	// ID hashes the program. An edit that does not reach it, such as to a function
	// that it never calls, leaves it unchanged. It is empty if there are no tests.
	ID string
	// Files are the test files that it is built from.
	Files []string
	// Tests are the tests, fuzz targets and examples that it runs, or would if it built, sorted. A name
	// that both the package and its external tests declare is there twice.
	Tests []string
	// HasCgo and Overlay are those of its [Sources].
	HasCgo  bool
	Overlay map[string]string
}

// WithoutOutput implements [proof.Redactor].
func (b TestBinary) WithoutOutput() TestBinary {
	b.Build = b.Build.WithoutOutput()
	return b
}

// TestBinary returns the step that links the package's tests. If there are none, it compiles the package.
func (t Target) TestBinary() proof.Step[TestBinary] { return testBinaryStep(t) }

var (
	testBinaryStep = proof.DefineStep("go.testbinary", linkTests)
	linkBatch      = proof.Batch[linkRequest, linkReply]{Name: "go link", Run: runLinkBatch}
	// unclaimedBinaries maps a binaryKey to the file of a test binary that has not been run.
	unclaimedBinaries proof.Scoped[sync.Map]
)

type binaryKey struct {
	target Target
	id     string
}

func linkTests(_ context.Context, p *proof.Pass, t Target) (b TestBinary, err error) {
	l, err := listStep(t.unit()).Get(p)
	if err != nil {
		return b, err
	}
	if len(l.TestFiles) == 0 || l.Broken {
		if b.Build, err = t.Compile().Get(p); len(b.Problems) == 0 {
			b.Problems = l.Problems
		}
		if err != nil || len(l.TestFiles) == 0 {
			return b, err
		}
	}
	s, err := t.TestSources().Get(p)
	if err != nil {
		return b, err
	}
	b.Files, b.Tests, b.HasCgo, b.Overlay = l.TestFiles, listTests(p, t.Dir, l.TestFiles), s.HasCgo, s.Overlay
	if len(b.Problems) > 0 {
		return b, nil
	}
	var file string
	if file, b.Build, err = t.link(p, s.Overlay, true); file == "" {
		return b, err
	}
	b.ID, err = codeid.ContentID(file)
	binaries, key := unclaimedBinaries.Get(p), binaryKey{t, b.ID}
	binaries.Store(key, file)
	// If the run replays, nothing claims the file.
	p.CleanUpAfter(t.ID, func() {
		if file, ok := binaries.LoadAndDelete(key); ok {
			os.Remove(file.(string))
		}
	})
	return b, err
}

// Program links a main package into a temporary directory, and records its
// sources. If it does not build, the file is "". The caller should remove the file.
func (t Target) Program(p *proof.Pass) (file string, b Build, err error) {
	if b, err = t.Compile().Get(p); err != nil || len(b.Problems) > 0 {
		return "", b, err
	}
	s, err := t.Sources().Get(p)
	if err != nil {
		return "", b, err
	}
	if file, b, err = t.link(p, s.Overlay, false); file != "" {
		inspectProgram(p, file)
	}
	return file, b, err
}

type linkRequest struct {
	request
	withTests bool
	name      string // of the file that go writes
	// isolated is set after a failure, since go does not attribute errors to packages.
	isolated bool
}

type linkReply struct {
	file, output string
	isolated     bool
}

func (t Target) link(p *proof.Pass, added overlay, withTests bool) (string, Build, error) {
	driver, err := t.Driver(p)
	if err != nil {
		return "", Build{}, err
	}
	req := linkRequest{request: request{driver, t.Dir, added}, withTests: withTests, name: getProgramName(t.ImportPath)}
	reply, err := linkBatch.Do(p, req)
	if err == nil && reply.file == "" {
		// Compiling attributes the errors, for all the packages that failed at once.
		if b, err := t.Compile().Get(p); err != nil || len(b.Problems) > 0 {
			return "", b, err
		}
		if req.isolated = true; !reply.isolated {
			reply, err = linkBatch.Do(p, req)
		}
	}
	if err != nil || reply.file != "" {
		return reply.file, Build{}, err
	}
	p.Volatile("it did not build") // the cause may not be in the sources
	return "", Build{driver.parseProblems(reply.output)}, nil
}

// getProgramName returns the last element of an import path that is not a major version.
func getProgramName(importPath string) string {
	if prefix, major, ok := module.SplitPathVersion(importPath); ok && strings.HasPrefix(major, "/") {
		importPath = prefix
	}
	return path.Base(importPath)
}

// maxLinks bounds the disk space of binaries that wait to be run.
const maxLinks = 48

func runLinkBatch(ctx context.Context, requests []linkRequest) (map[int]linkReply, error) {
	first := requests[0]
	g := groupRequests(requests, maxLinks, func(a, b linkRequest) bool {
		return a.withTests == b.withTests && !strings.EqualFold(a.name, b.name) && !a.isolated && !b.isolated
	})
	outputDir, err := g.driver.pass.TempDir()
	if err != nil {
		return nil, err
	}
	args, suffix := []string{"build"}, executableSuffix
	if first.withTests {
		args, suffix = []string{"test", "-c", "-vet=off"}, ".test"+executableSuffix
		g.patch = g.driver.getEnvLogPatch(ctx)
	}
	// As go test does for a binary that it will not keep. It halves the time.
	if !slices.ContainsFunc(g.driver.toolchain.Flags, func(flag string) bool { return strings.Contains(flag, "-ldflags") }) {
		args = append(args, "-ldflags=-s -w")
	}
	outputPath := outputDir + string(filepath.Separator)
	if len(g.indexes) == 1 {
		outputPath += first.name + suffix
	}
	args = append(args, "-o="+outputPath)
	output, err := g.run(ctx, args...)
	// A later Go release may reject the patch.
	if err == nil && g.patch.replace != nil && !output.ok && (strings.Contains(output.stderr, "# syscall\n") || strings.Contains(output.stderr, "go: overlay")) {
		g.patch = envLogPatch{}
		output, err = g.run(ctx, args...)
	}
	if err != nil {
		return nil, err
	}
	replies := map[int]linkReply{}
	for _, i := range g.indexes {
		reply := linkReply{filepath.Join(outputDir, requests[i].name+suffix), output.stderr + output.stdout.String(), len(g.indexes) == 1}
		if _, err := os.Stat(reply.file); err != nil {
			reply.file = ""
		}
		replies[i] = reply
	}
	return replies, nil
}
