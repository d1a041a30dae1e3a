package project

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/warrantproof/warrant/evidence/codespec"
	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// A binder builds the evidence of the tests that belong to an artifact.
type binder struct {
	catalog *Catalog
	tests   testConfig
	usage   attrUsage
	slugs   map[string][]schema.Entry
}

func (c *Catalog) newBinder(p *proof.Pass) (*binder, error) {
	index, err := c.Spec.Index(p)
	if err != nil {
		return nil, err
	}
	b := &binder{catalog: c, tests: testConfig{c.Go.Settings(), c.Tests}, slugs: index.Slugs}
	b.tests.runner.Workspace = nil
	b.usage, err = attrUsageStep(b.tests).Get(p)
	return b, err
}

// A testedArtifact is a requirement, invariant or claim that tests can show.
type testedArtifact struct {
	slug              string
	source            schema.Source
	tests, properties []string
	hasOtherEvidence  bool // so it needs no test
}

// collectEvidence returns the evidence of the tests and properties that an artifact
// names, and of the tests that name its slug. With none, the evidence is open.
func (b *binder) collectEvidence(a testedArtifact) (evidence []proof.Primitive) {
	c, id := b.catalog, "tests of "+a.slug
	if uses := b.slugs[a.slug]; len(uses) > 1 {
		return []proof.Primitive{newOpenLeaf(id, proof.Schema, proof.Observation{
			Subject: a.slug, File: uses[1].File, Detail: a.slug + " is the slug of several things, so tests cannot show one of them",
			Remedy: "give each a slug of its own",
		})}
	}
	findTests := func(field string, names []string) (found []goTest) {
		for _, text := range sortDistinct(names) {
			if t, ok := c.findTest(text); ok {
				found = append(found, t)
			} else {
				evidence = append(evidence, c.newMissingPackageLeaf(a.slug, text, t.Name, a.source.At(fmt.Sprintf("%s.%d", field, slices.Index(names, text)))))
			}
		}
		return found
	}
	named, properties := findTests("tests", a.tests), findTests("properties", a.properties)
	for _, t := range properties {
		evidence = append(evidence, c.Properties.Test(t.Package, t.Name))
	}
	mayBeBound := len(b.usage.Packages)+len(b.usage.Unchecked) > 0
	if len(named) == 0 && len(properties) > 0 && mayBeBound {
		// The leaf for tests that name the slug needs a test to hold on, if there are none.
		named = properties[:1]
	}
	params := testsParams{config: b.tests, slug: a.slug, named: named}
	switch {
	case len(named) > 0: // a position in the key would make a miss of every line that moves
	case len(evidence) > 0 || a.hasOtherEvidence && !mayBeBound:
		return evidence
	case a.hasOtherEvidence:
		params.allowNone = true
	default:
		params.declared = a.source.At("slug")
	}
	return append(evidence, proof.Rule{ID: id, Kind: proof.UnitTest}.Bind(params, checkTests))
}

type testsParams struct {
	config    testConfig
	slug      string
	named     []goTest
	declared  schema.Position
	allowNone bool
}

// checkTests checks that the named tests pass, and all that name the slug, and that there is one.
func checkTests(_ context.Context, p *proof.Pass, params testsParams) error {
	slug := params.slug
	bound, isComplete, err := findBoundTests(p, params.config, slug)
	if err != nil {
		return err
	}
	if params.allowNone {
		p.Report(proof.Observation{Outcome: proof.OK, Subject: "bindings", Detail: fmt.Sprintf("tests that name %s: %d", slug, len(bound))})
	} else if len(params.named)+len(bound) == 0 && isComplete {
		p.Report(params.declared.Observe(proof.Observation{
			Outcome: proof.Skipped, Subject: slug, Detail: "no test shows " + slug,
			Remedy:   "list a test under its tests, as in ./pkg.TestName, or write one that names it",
			Skeleton: fmt.Sprintf("func Test%s(t *testing.T) {\n\tt.Attr(%q, %q)\n\tt.Skip(\"not written yet\")\n}\n", toCamelCase(slug), bindingKey, slug),
		}))
	}
	seen := map[goTest]bool{}
	checkOnce := func(t goTest) {
		if key := (goTest{t.Package, gotest.SubtestName(t.Name)}); !seen[key] {
			seen[key] = true
			err = cmp.Or(err, checkTest(p, params.config.getSuite(t.Package), t.Name))
		}
	}
	for _, t := range params.named {
		checkOnce(t)
	}
	for _, b := range bound {
		switch {
		case b.Unreached == nil:
			checkOnce(b.goTest)
		case b.Name == "":
			p.Report(*b.Unreached)
			err = cmp.Or(err, fmt.Errorf("a test of %s that names %s did not run", b.Package.ID, slug))
		default:
			p.Expect(b.Name)
			p.Report(*b.Unreached)
		}
	}
	return err
}

// checkTest reports the tests that name selects, and leaves the leaf open if one of them cannot fail.
func checkTest(p *proof.Pass, suite gotest.Suite, name string) error {
	_, assertionErr := codespec.RequireAssertion(p, suite.Target, name)
	run, err := suite.Run().Get(p)
	if err != nil {
		return err
	}
	for _, t := range run.Select(name) {
		if cases := listPassedCases(run, t); len(cases) > 0 {
			assertionErr = cmp.Or(assertionErr, codespec.RequireCaseAssertion(p, suite.Target, t.Name, cases...))
		}
	}
	// The run's own account of a package that does not build comes first.
	return cmp.Or(suite.ReportTest(p, name), assertionErr)
}

// listPassedCases returns the specs and gocheck methods that passed at or below root, named as the analysis of assertions does.
func listPassedCases(run gotest.Run, root gotest.Test) (names []string) {
	for _, t := range append(run.Descendants(root.Name), root) {
		switch {
		case t.Case == nil || t.Outcome != proof.OK:
		case t.Case.Framework == gotest.Gocheck:
			names = append(names, strings.Join(t.Case.Path, "."))
		default:
			names = append(names, path.Base(t.Case.File)+":"+strconv.Itoa(t.Case.Line))
		}
	}
	return names
}

// A slugCounter numbers repeated slugs, so that the tree can be evaluated and say where they are repeated.
type slugCounter map[string]int

// nextClaimID returns the id of an invariant's or a user's claim.
func (counts slugCounter) nextClaimID(slug string) string {
	if counts[slug]++; counts[slug] > 1 {
		slug += "#" + strconv.Itoa(counts[slug])
	}
	return slug + ".holds"
}

func toCamelCase(slug string) (name string) {
	for word := range strings.FieldsFuncSeq(slug, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		letters := []rune(word)
		name += string(unicode.ToUpper(letters[0])) + string(letters[1:])
	}
	return name
}

func sortDistinct(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// findTest splits "./booking.TestCancel". It tries each dot that could start the
// name, since directories and subtests can hold dots too.
func (c *Catalog) findTest(text string) (t goTest, found bool) {
	for i := 0; i < len(text) && !found; i++ {
		if slices.ContainsFunc([]string{".Test", ".Fuzz", ".Example"}, func(start string) bool { return strings.HasPrefix(text[i:], start) }) {
			t.Package, found = c.Go.Lookup(path.Join(".", text[:i]))
			t.Name = gotest.SubtestName(text[i+1:])
		}
	}
	return t, found
}

func (c *Catalog) newMissingPackageLeaf(slug, text, name string, position schema.Position) proof.Primitive {
	var others []string
	for _, pkg := range c.Go.Packages {
		others = append(others, strings.TrimSuffix("./"+pkg.Dir, "./.")+"."+name)
	}
	missing := position.Observe(proof.Observation{
		Outcome: proof.Skipped, Subject: text, Detail: text + " is in no Go package that the project checks" + suggest.Hint(text, others),
		Remedy: "correct the name, or create the package and write the test",
	})
	dir := path.Join(".", strings.TrimSuffix(gotest.SubtestName(text), "."+name))
	return proof.Rule{ID: "test " + text + " of " + slug, Kind: proof.Schema}.Bind(missingPackageParams{dir, name, missing}, reportMissingPackage)
}

type missingPackageParams struct {
	dir, test string
	missing   proof.Observation
}

// reportMissingPackage reports why the test is excluded, if its directory has it.
func reportMissingPackage(_ context.Context, p *proof.Pass, params missingPackageParams) error {
	o, isExcluded := gotest.DescribeExcludedTest(p, params.dir, params.test, nil)
	if o.Subject = params.missing.Subject; !isExcluded {
		o = params.missing
	}
	p.Report(o)
	return nil
}
