package project

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/testsource"
	"github.com/warrantproof/warrant/proof"
)

var (
	unreachedStep   = proof.DefineStep("go.unreached", findUnreachedBindings)
	importTableStep = proof.DefineStep("go.importdirs", buildImportTable)
)

// An importRow describes the package with some import path.
type importRow struct {
	Dir        string
	HasHelpers bool
}

func buildImportTable(_ context.Context, p *proof.Pass, _ packageDir) (proof.Table[importRow], error) {
	dirs, calls, err := scanDirectories(p)
	table := proof.Table[importRow]{}
	for i := range calls {
		table[dirs[i].ImportPath] = importRow{dirs[i].Dir, calls[i].InHelpers}
	}
	return table, err
}

// A sourceImporter implements [testsource.Importer].
type sourceImporter struct {
	pass     *proof.Pass
	rows     map[string]importRow
	packages map[string]*testsource.Package
	err      error
}

func (s *sourceImporter) getRow(importPath string) importRow {
	row, ok := s.rows[importPath]
	if !ok {
		var err error
		row, err = proof.GetRow(s.pass, importTableStep("."), importPath)
		s.rows[importPath], s.err = row, cmp.Or(s.err, err)
	}
	return row
}

func (s *sourceImporter) HasAttrHelpers(importPath string) bool {
	return s.getRow(importPath).HasHelpers
}

func (s *sourceImporter) Import(importPath string) *testsource.Package {
	if s.packages[importPath] == nil {
		s.packages[importPath] = new(testsource.Package)
		if dir := s.getRow(importPath).Dir; dir != "" {
			forEachGoFile(s.pass, dir, func(name string, text []byte) {
				if !strings.HasSuffix(name, "_test.go") {
					s.packages[importPath].Add(name, text)
				}
			})
		}
	}
	return s.packages[importPath]
}

func findStaticBindings(p *proof.Pass, dir string) ([]testsource.Attr, error) {
	pkg := new(testsource.Package)
	forEachGoFile(p, dir, pkg.Add)
	importer := &sourceImporter{pass: p, rows: map[string]importRow{}, packages: map[string]*testsource.Package{}}
	attrs := testsource.FindAttrs(pkg, bindingKey, importer)
	return attrs, importer.err
}

type unreachedParams struct {
	config    testConfig
	pkg       tooling.Package
	isChecked bool
}

// Label implements [proof.Labeler].
func (params unreachedParams) Label() string { return params.pkg.Dir }

// findUnreachedBindings returns, by slug, the bindings in a package's source that its run did not print.
func findUnreachedBindings(_ context.Context, p *proof.Pass, params unreachedParams) (map[string][]binding, error) {
	attrs, err := findStaticBindings(p, params.pkg.Dir)
	if err != nil || len(attrs) == 0 {
		return nil, err
	}
	var run gotest.Run
	var binary tooling.TestBinary
	if params.isChecked {
		suite := params.config.getSuite(params.pkg)
		// The bindings of an incomplete run have their own report.
		if run, err = suite.Run().Get(p); err != nil || run.Incomplete != "" || len(run.Problems) > 0 {
			return nil, err
		}
		if binary, err = suite.Target.TestBinary().Get(p); err != nil {
			return nil, err
		}
	}
	unreached := map[string][]binding{}
	for _, attr := range attrs {
		isBuilt := slices.Contains(binary.Files, path.Base(attr.File))
		stopped, isReached := matchBinding(run, attr, isBuilt)
		for _, name := range stopped {
			unreached[attr.Value] = append(unreached[attr.Value], binding{goTest: goTest{params.pkg, name}})
		}
		if !isReached && len(stopped) == 0 {
			o := describeUnreachedBinding(attr, isBuilt)
			o.Facts = map[string]string{proof.FactPackage: params.pkg.ID}
			unreached[attr.Value] = append(unreached[attr.Value], binding{goTest{params.pkg, o.Subject}, &o})
		}
	}
	return unreached, nil
}

// matchBinding returns the tests in attr's scope that skipped or failed before the call, and whether any test made it.
func matchBinding(run gotest.Run, attr testsource.Attr, isBuilt bool) (stopped []string, isReached bool) {
	hasAttr := func(t gotest.Test) bool {
		return slices.Contains(t.Attrs, gotest.Attr{Key: bindingKey, Value: attr.Value})
	}
	tests := selectScope(run, attr.Scope)
	for _, t := range tests {
		// A helper that is not followed may have made the call in a subtest.
		if hasAttr(t) || slices.ContainsFunc(run.Descendants(t.Name), hasAttr) {
			isReached = true
		} else if t.Outcome != proof.OK {
			stopped = append(stopped, t.Name)
		} else if parent, ok := run.Find(t.Parent); ok && attr.SpecFile == "" {
			isReached = isReached || hasAttr(parent) // a subtest may call Attr on its parent's T
		}
	}
	if len(tests) == 0 && attr.SpecFile != "" && isBuilt {
		// A spec's position can be that of its helper's caller.
		isReached = slices.ContainsFunc(run.Tests, func(t gotest.Test) bool { return t.Case != nil && hasAttr(t) })
	}
	return stopped, isReached
}

// selectScope returns the tests of run that scope describes.
func selectScope(run gotest.Run, scope testsource.Scope) (tests []gotest.Test) {
	if scope.SpecFile != "" || scope.IsMethod {
		for _, t := range run.Tests {
			host, _, _ := strings.Cut(t.Name, "/")
			if scope.IsMethod && t.Name == t.Parent+"/"+scope.Path[0] && (len(scope.Hosts) == 0 || slices.Contains(scope.Hosts, host)) ||
				!scope.IsMethod && t.Case != nil && t.Case.File == scope.SpecFile && scope.FirstLine <= t.Case.Line && t.Case.Line <= scope.LastLine {
				tests = append(tests, t)
			}
		}
	} else if t, ok := run.Find(scope.Path[0]); ok {
		tests = append(tests, t)
	}
	for _, name := range scope.Path[min(1, len(scope.Path)):] {
		var subtests []gotest.Test
		for _, parent := range tests {
			subtests = append(subtests, selectSubtests(run, parent, gotest.SubtestName(name))...)
		}
		tests = subtests
	}
	return tests
}

// selectSubtests returns the subtests of parent that are called name, or all of them if name is "".
func selectSubtests(run gotest.Run, parent gotest.Test, name string) (subtests []gotest.Test) {
	fullName := parent.Name + "/" + name
	for _, t := range run.Descendants(parent.Name) {
		// The name may also be numbered, or be below a subtest that a helper started.
		if name == "" && t.Parent == parent.Name || t.Name == fullName || strings.HasPrefix(t.Name, fullName+"#") {
			subtests = append(subtests, t)
		}
	}
	if len(subtests) == 0 && name != "" {
		return slices.DeleteFunc(slices.Clone(run.Descendants(parent.Name)), func(t gotest.Test) bool { return t.Name != t.Parent+"/"+name })
	}
	return subtests
}

func describeUnreachedBinding(attr testsource.Attr, isBuilt bool) proof.Observation {
	o := proof.Observation{
		Outcome: proof.Skipped, File: attr.File, Line: attr.Line,
		Detail: "this call of Attr names " + attr.Value + ", and no test reached it",
		Remedy: "let the test run as far as the call, or remove the call",
	}
	if !isBuilt {
		var cause string
		cause, o.Remedy = testsource.DescribeExclusion(attr.Constraint)
		o.Detail = "a test that names " + attr.Value + " was not built: " + cause
	}
	names := attr.Path
	if index := slices.Index(names, ""); index >= 0 {
		names = names[:index]
	}
	if attr.IsMethod && len(attr.Hosts) > 0 {
		names = slices.Concat(attr.Hosts[:1], names)
	}
	if !attr.IsMethod || len(attr.Hosts) > 0 {
		o.Subject = gotest.SubtestName(strings.Join(names, "/"))
	}
	return o
}
