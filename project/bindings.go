package project

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// bindingKey is the key with which a test names what it shows: t.Attr("warrant", slug).
const bindingKey = "warrant"

// A testConfig says how the project runs its Go tests. It names no package, so
// adding a package or a t.Attr call does not change the key of a rule that has it.
type testConfig struct {
	settings tooling.Settings
	runner   gotest.Runner // without its Workspace
}

// Label implements [proof.Labeler].
func (testConfig) Label() string { return "" }

func (c testConfig) getSuite(pkg tooling.Package) gotest.Suite {
	c.runner.Workspace = tooling.NewWorkspace(c.settings, pkg)
	return c.runner.Suite(pkg)
}

var (
	attrScanStep  = proof.DefineStep("go.attrs", scanAttrCalls)
	attrUsageStep = proof.DefineStep("go.attrusage", findAttrUsage)
	bindingsStep  = proof.DefineStep("go.bindings", collectBindings)
)

// attrCalls says which of a package's files may call Attr, and whether one has the key too.
type attrCalls struct{ HasTests, InTests, InHelpers, HasKey bool }

type packageDir string

// Label implements [proof.Labeler].
func (d packageDir) Label() string { return string(d) }

func scanAttrCalls(_ context.Context, p *proof.Pass, dir packageDir) (calls attrCalls, _ error) {
	if isInNestedProject(p, string(dir)) {
		return calls, nil // its tests name that project's slugs
	}
	forEachGoFile(p, string(dir), func(name string, text []byte) {
		contains := func(s string) bool { return bytes.Contains(text, []byte(s)) }
		isTest := strings.HasSuffix(name, "_test.go")
		calls.HasTests = calls.HasTests || isTest
		if contains(".Attr(") && (isTest || contains(`"testing"`) || contains("/ginkgo")) {
			calls.InTests, calls.InHelpers = calls.InTests || isTest, calls.InHelpers || !isTest
			calls.HasKey = calls.HasKey || contains(`"`+bindingKey+`"`)
		}
	})
	return calls, nil
}

// An attrUsage lists the packages whose tests may call Attr. Running only those
// spares a single claim, or a shard, from running every test in the repository.
type attrUsage struct {
	Packages []tooling.Package
	// Unchecked are other such directories, which settings or build constraints exclude.
	Unchecked []tooling.Package
	// HasKey is set if some of those calls seem to be meant for Warrant.
	HasKey bool
}

func findAttrUsage(_ context.Context, p *proof.Pass, config testConfig) (usage attrUsage, _ error) {
	list, err := tooling.ListPackages(config.settings).Get(p)
	if err != nil {
		return usage, err
	}
	dirs, calls, err := scanDirectories(p)
	if err != nil {
		return usage, err
	}
	checked := map[string]tooling.Package{}
	for _, pkg := range list.Packages {
		checked[pkg.Dir] = pkg
	}
	hasHelpers := slices.ContainsFunc(calls, func(c attrCalls) bool { return c.InHelpers })
	for i, dir := range dirs {
		pkg, isChecked := checked[dir.Dir]
		usage.HasKey = usage.HasKey || isChecked && calls[i].HasKey
		switch {
		case !calls[i].InTests && (!hasHelpers || !calls[i].HasTests):
		case isChecked:
			usage.Packages = append(usage.Packages, pkg)
		default:
			usage.Unchecked = append(usage.Unchecked, dir)
		}
	}
	return usage, nil
}

// scanDirectories returns every directory of Go files, and the calls in each.
func scanDirectories(p *proof.Pass) ([]tooling.Package, []attrCalls, error) {
	dirs, err := gotest.ListDirectories().Get(p)
	if err != nil {
		return nil, nil, err
	}
	var steps []proof.Step[attrCalls]
	for _, dir := range dirs {
		steps = append(steps, attrScanStep(packageDir(dir.Dir)))
	}
	calls, err := proof.GetAll(p, steps)
	return dirs, calls, err
}

func isInNestedProject(p *proof.Pass, dir string) bool {
	for ; dir != "."; dir = path.Dir(dir) {
		// One listing, instead of a stat for each name.
		if found, _ := p.ReadDir(dir, listConfigPatterns()...); len(found) > 0 {
			return true
		}
	}
	return false
}

// forEachGoFile skips what cannot be read, since code.builds reports that.
func forEachGoFile(p *proof.Pass, dir string, do func(name string, text []byte)) {
	entries, _ := p.ReadDir(dir, "[^._]*.go")
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if text, err := p.ReadFile(name); err == nil {
			do(name, text)
		}
	}
}

// findSlugLiteral returns where a package first has slug as a string, if it does.
func findSlugLiteral(p *proof.Pass, pkg tooling.Package, slug string) (position schema.Position) {
	forEachGoFile(p, pkg.Dir, func(name string, text []byte) {
		i := max(bytes.Index(text, []byte(`"`+slug+`"`)), bytes.Index(text, []byte("`"+slug+"`")))
		if i >= 0 && (position.File == "" || strings.HasSuffix(name, "_test.go") && !strings.HasSuffix(position.File, "_test.go")) {
			position = schema.Position{File: name, Line: 1 + bytes.Count(text[:i], []byte("\n"))}
		}
	})
	return position
}

// A goTest is a test or subtest of a package.
type goTest struct {
	Package tooling.Package
	Name    string
}

// A binding is a test that names a slug.
type binding struct {
	goTest
	// Unreached is set if only the source has the test, and says why no run does.
	Unreached *proof.Observation `json:",omitempty"`
}

// incompleteRow is the row of the bindings that lists the packages whose tests
// did not run to their end, and may bind more. t.Attr accepts no such value.
const incompleteRow = "\n"

// collectBindings returns the tests that name each slug.
func collectBindings(_ context.Context, p *proof.Pass, config testConfig) (proof.Table[[]binding], error) {
	usage, err := attrUsageStep(config).Get(p)
	if err != nil {
		return nil, err
	}
	var steps []proof.Step[gotest.Run]
	for _, pkg := range usage.Packages {
		steps = append(steps, config.getSuite(pkg).Run())
	}
	runs, err := proof.GetAll(p, steps)
	if err != nil {
		return nil, err
	}
	bindings := proof.Table[[]binding]{}
	for i, run := range runs {
		if run.Incomplete != "" || len(run.Problems) > 0 {
			bindings[incompleteRow] = append(bindings[incompleteRow], binding{goTest: goTest{Package: usage.Packages[i]}})
		}
		for _, test := range run.Tests {
			for _, attr := range test.Attrs {
				if attr.Key == bindingKey {
					bindings[attr.Value] = slices.Compact(append(bindings[attr.Value], binding{goTest: goTest{usage.Packages[i], test.Name}}))
				}
			}
		}
	}
	var staticSteps []proof.Step[map[string][]binding]
	for i, pkg := range slices.Concat(usage.Packages, usage.Unchecked) {
		staticSteps = append(staticSteps, unreachedStep(unreachedParams{config, pkg, i < len(usage.Packages)}))
	}
	unreached, err := proof.GetAll(p, staticSteps)
	for _, bySlug := range unreached {
		for slug, tests := range bySlug {
			bindings[slug] = append(bindings[slug], tests...)
		}
	}
	return bindings, err
}

func reportIncompletePackage(p *proof.Pass, pkg tooling.Package) {
	p.Expect(pkg.ID)
	p.Report(proof.Observation{
		Outcome: proof.Skipped, Subject: pkg.ID, Detail: "its tests did not run to their end, so it is not known which slugs they name",
		Remedy: "correct what " + getTestsClaimID(pkg) + " reports",
	})
}

// findBoundTests returns the tests that name slug. If a package that may have more
// did not run to its end, it reports that, which leaves the caller's leaf open.
func findBoundTests(p *proof.Pass, config testConfig, slug string) (tests []binding, isComplete bool, err error) {
	step := bindingsStep(config)
	if tests, err = proof.GetRow(p, step, slug); err != nil {
		return nil, false, err
	}
	incomplete, err := proof.GetRow(p, step, incompleteRow)
	isComplete = true
	for _, t := range incomplete {
		if findSlugLiteral(p, t.Package, slug).File != "" {
			reportIncompletePackage(p, t.Package)
			isComplete = false
		}
	}
	return tests, isComplete, err
}

type resolveParams struct {
	tests testConfig
	spec  *schema.Folder
}

// checkBindingsResolve checks that every slug that a test names is one that tests can show.
func checkBindingsResolve(_ context.Context, p *proof.Pass, params resolveParams) error {
	index, err := params.spec.Index(p)
	if err != nil {
		return err
	}
	bindings, err := bindingsStep(params.tests).Get(p)
	if err != nil {
		return err
	}
	bindable := index.SlugsOfKind("requirement", "invariant", "claim")
	slugs := slices.DeleteFunc(slices.Sorted(maps.Keys(bindings)), func(slug string) bool { return slug == incompleteRow })
	for _, slug := range slugs {
		problem, err := findBindingProblem(p, params.spec, index, bindable, slug)
		if err != nil {
			return err
		}
		for _, test := range bindings[slug] {
			// An excluded directory may hold samples, whose slugs are not this project's.
			if problem != "" && test.Unreached == nil {
				p.Report(findSlugLiteral(p, test.Package, slug).Observe(proof.Observation{
					Outcome: proof.Failed, Detail: fmt.Sprintf("%s names %q, %s", test.Name, slug, problem),
					Remedy: "correct the slug in t.Attr, or the artifact",
				}))
			}
		}
	}
	for _, t := range bindings[incompleteRow] {
		reportIncompletePackage(p, t.Package)
	}
	p.Report(proof.Observation{Outcome: proof.OK, Subject: "bindings", Detail: fmt.Sprintf("slugs examined: %d", len(slugs))})
	return nil
}

// findBindingProblem says why a test cannot name slug, or returns "".
func findBindingProblem(p *proof.Pass, spec *schema.Folder, index schema.Index, bindable []string, slug string) (string, error) {
	if _, ok := slices.BinarySearch(bindable, slug); !ok {
		return "which is no requirement, invariant or claim" + suggest.Hint(slug, bindable), nil
	}
	if index.Slugs[slug][0].Kind != "claim" {
		return "", nil
	}
	claim, err := schema.Get[schema.Claim](p, spec, slug)
	if claim != nil && !acceptsTests(*claim) {
		return "a claim that does not rest on tests: give it a justification, and list a test under tests or leave it no other evidence", nil
	}
	return "", err
}
