package gobuild

import (
	"context"
	"os"

	"github.com/warrantproof/warrant/evidence/internal/golist"
	"github.com/warrantproof/warrant/proof"
)

// A Build is the outcome of compiling or linking.
type Build struct {
	// Problems are failed observations. A successful build has none.
	Problems []proof.Observation
}

// WithoutOutput implements [proof.Redactor].
func (b Build) WithoutOutput() Build {
	return Build{mapSlice(b.Problems, proof.Observation.WithoutOutput)}
}

// Compile returns the step that compiles the package, without its tests, into Go's build cache.
func (t Target) Compile() proof.Step[Build] { return compileStep(t.unit()) }

var (
	compileStep  = proof.DefineStep("go.compile", compilePackage)
	compileBatch = proof.Batch[request, Build]{Name: "go build", Run: runCompileBatch}
)

func compilePackage(_ context.Context, p *proof.Pass, u unit) (Build, error) {
	s, err := sourcesStep(u).Get(p)
	if err != nil {
		return Build{}, err
	}
	l, err := listStep(u).Get(p)
	if err != nil || !l.HasCode && !l.Broken {
		return Build{}, err
	}
	driver, err := newDriver(p, u.module)
	if err != nil {
		return Build{}, err
	}
	build, err := compileBatch.Do(p, request{driver, u.Dir, s.Overlay})
	if len(build.Problems) > 0 {
		// Even an error with a position may come from a damaged cache or a missing header.
		p.Volatile("the package did not build")
	}
	return build, err
}

func runCompileBatch(ctx context.Context, requests []request) (map[int]Build, error) {
	g := groupRequests(requests, golist.MaxArguments, nil)
	// Unlike go build, this continues after an error, and attributes it to a package.
	output, err := g.run(ctx, "list", "-e", "-export", "-json=Match,Export,GoFiles,CgoFiles,Error,DepsErrors")
	if err != nil {
		return nil, err
	}
	_, byArgument, err := golist.Decode[*listedPackage](&output.stdout)
	if err != nil {
		return nil, err
	}
	replies := map[int]Build{}
	for n, i := range g.indexes {
		pkg := byArgument[g.arguments[n]]
		if pkg == nil || !output.ok {
			replies[i] = Build{g.driver.parseProblems(output.stderr)}
			continue
		}
		var reply Build
		for _, e := range pkg.Errors() {
			if err := findResourceError(e.Err); err != nil {
				return nil, err
			}
			reply.Problems = append(reply.Problems, g.driver.parseProblems(e.String())...)
		}
		if len(reply.Problems) == 0 && pkg.Export == "" && len(pkg.GoFiles)+len(pkg.CgoFiles) > 0 {
			reply.Problems = g.driver.parseProblems("go did not compile the package\n" + output.stderr)
		}
		reply.Problems = removeDuplicates(reply.Problems)
		replies[i] = reply
	}
	return replies, nil
}

// BuildAll compiles the package and its tests, and links those and a main package.
func BuildAll(p *proof.Pass, t Target) (Build, error) {
	binary, err := t.TestBinary().Get(p)
	if err != nil || len(binary.Problems) > 0 {
		return binary.Build, err
	}
	// The package may rely on its own test files. Compiling it second does not delay the tests.
	build, err := t.Compile().Get(p)
	if err != nil || len(build.Problems) > 0 {
		return build, err
	}
	l, err := listStep(t.unit()).Get(p)
	if err != nil || l.Name != "main" || !l.HasCode {
		return build, err
	}
	s, err := t.Sources().Get(p)
	if err != nil {
		return build, err
	}
	file, build, err := t.link(p, s.Overlay, false)
	if file != "" {
		os.Remove(file)
	}
	return build, err
}
