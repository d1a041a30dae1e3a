package codespec

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/evidence/internal/golist"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
)

// A packageError is an error of one package, which does not prevent the analysis of others.
type packageError struct{ error }

// summarize returns the first line of the error that is not a compiler's heading, with paths relative to the root.
func (e *packageError) summarize(p *proof.Pass) string {
	text := strings.ReplaceAll(e.Error(), p.Root()+string(filepath.Separator), "")
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "# ") {
			return strings.TrimSpace(line)
		}
	}
	return text
}

type loadRequest struct {
	target    tooling.Target
	goDriver  *tooling.Driver
	argument  string
	withTests bool
}

type loadReply struct {
	units []*unit
	arch  string
	err   error // a *packageError
}

var loadBatch = proof.Batch[loadRequest, loadReply]{Name: "go list -export", Run: runLoadBatch}

// loadUnits records the sources of target, and returns its units.
func loadUnits(p *proof.Pass, target tooling.Target, withTests bool) (loadReply, error) {
	sources := target.Sources
	if withTests {
		sources = target.TestSources
	}
	if _, err := sources().Get(p); err != nil {
		return loadReply{}, err
	}
	goDriver, err := target.Driver(p)
	if err != nil {
		return loadReply{}, err
	}
	reply, err := loadBatch.Do(p, loadRequest{target, goDriver, goDriver.Argument(target.Dir), withTests})
	return reply, cmp.Or(err, reply.err)
}

// runLoadBatch serves the requests of one module.
func runLoadBatch(ctx context.Context, requests []loadRequest) (map[int]loadReply, error) {
	indexes := golist.SelectCompatible(requests, golist.MaxArguments, func(a, b loadRequest) bool { return a.target.SharesModule(b.target) })
	l := &loader{goDriver: requests[0].goDriver, arch: runtime.GOARCH}
	var arguments, testArguments []string
	for _, i := range indexes {
		if arguments = append(arguments, requests[i].argument); requests[i].withTests {
			testArguments = append(testArguments, requests[i].argument)
		}
	}
	imports, err := l.listTests(ctx, testArguments)
	if err == nil {
		err = l.compilePackages(ctx, slices.Concat(arguments, imports))
	}
	if err != nil && !errors.As(err, new(*packageError)) {
		return nil, err
	}
	replies := map[int]loadReply{}
	for _, i := range indexes {
		if err != nil {
			replies[i] = loadReply{err: err}
		} else {
			replies[i] = l.buildReply(requests[i])
		}
	}
	return replies, nil
}

// A loader compiles packages of one module, and what their tests import, into
// Go's build cache. The tests themselves are only listed: nothing imports them,
// and compiling them would double the cost of an edit.
type loader struct {
	goDriver *tooling.Driver
	arch     string

	all        unitIndex
	plain      map[string]*unit         // by argument
	tests      map[string]*testListing  // by argument
	testErrors map[string]*golist.Error // load errors of tests, by directory
}

// runList runs go list. If that fails as a whole, the error is a [packageError].
func (l *loader) runList(ctx context.Context, args ...string) (io.Reader, error) {
	cmd, err := l.goDriver.Command(slices.Concat([]string{"list", "-e", "-pgo=off"}, args)...)
	if err != nil {
		return nil, err
	}
	for _, variable := range cmd.Env {
		if value, ok := strings.CutPrefix(variable, "GOARCH="); ok {
			l.arch = cmp.Or(value, l.arch)
		}
	}
	output := new(bytes.Buffer)
	cmd.Stdout = output
	result, err := command.Run(ctx, cmd)
	if err == nil && !result.OK() {
		err = &packageError{errors.New(cmp.Or(strings.TrimSpace(result.Stderr.String()), fmt.Sprint("go list: ", result.Status())))}
	}
	return output, err
}

// listTests returns what the tests of some packages import, except the dependencies of those packages.
func (l *loader) listTests(ctx context.Context, arguments []string) ([]string, error) {
	if len(arguments) == 0 {
		return nil, nil
	}
	output, err := l.runList(ctx, append([]string{"-test", "-json=" + testFields}, arguments...)...)
	if err != nil {
		return nil, err
	}
	variants, tests, err := golist.Decode[*testListing](output)
	l.tests, l.testErrors = tests, map[string]*golist.Error{}
	for _, variant := range variants {
		l.testErrors[variant.Dir] = cmp.Or(l.testErrors[variant.Dir], cmp.Or(variant.Errors()...))
	}
	imports := map[string]bool{}
	for _, t := range tests {
		if l.testErrors[t.Dir] == nil { // otherwise an import could be anything, such as a pattern
			for _, path := range slices.Concat(t.TestImports, t.XTestImports) {
				imports[path] = true
			}
		}
	}
	for _, t := range tests {
		for _, path := range append(t.Imports, t.ImportPath) {
			delete(imports, path)
		}
	}
	return slices.Sorted(maps.Keys(imports)), err
}

func (l *loader) compilePackages(ctx context.Context, arguments []string) error {
	l.all, l.plain = unitIndex{}, map[string]*unit{}
	for chunk := range slices.Chunk(arguments, 2*golist.MaxArguments) { // import paths are short
		output, err := l.runList(ctx, append([]string{"-deps", "-export", "-compiled", "-json=" + unitFields}, chunk...)...)
		if err != nil {
			return err
		}
		units, plain, err := golist.Decode[*unit](output)
		if err != nil {
			return err
		}
		for _, u := range units {
			l.all.addUnit(u)
		}
		maps.Copy(l.plain, plain)
	}
	return nil
}

func (l *loader) buildReply(r loadRequest) loadReply {
	plain, tests := l.plain[r.argument], l.tests[r.argument]
	if plain == nil || r.withTests && tests == nil {
		return loadReply{err: &packageError{errors.New("go list did not print " + r.argument)}}
	}
	units, loadErr := []*unit{plain}, cmp.Or(plain.Errors()...)
	if r.withTests {
		units, loadErr = l.all.newTestUnits(plain, tests), cmp.Or(loadErr, l.testErrors[tests.Dir])
		for _, dep := range l.all.findUnits(slices.Concat(tests.TestImports, tests.XTestImports)) {
			loadErr = cmp.Or(loadErr, cmp.Or(dep.Errors()...))
		}
	}
	if loadErr != nil {
		return loadReply{err: &packageError{errors.New(loadErr.String())}}
	}
	return loadReply{units: units, arch: l.arch}
}
