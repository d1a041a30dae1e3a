package certificate_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/proof"
)

func formatChanges(changes []certificate.Change) (list []string) {
	for _, c := range changes {
		list = append(list, string(c.Kind)+": "+c.String())
	}
	return list
}

func TestDiff(t *testing.T) {
	newTree := func(parts ...proof.Conclusion) proof.Tree {
		return proof.Tree{Root: newRoot(append(parts, newBuildClaim())...)}
	}
	withTests := func(words string) proof.Tree { return newTree(newTestsClaim("a", words)) }
	withTerms := func(withTerms map[string]string) proof.Tree {
		c := newClaim("a")
		c.Terms = withTerms
		return newTree(c.By(newLeaf("r", proof.Tooling, "x")))
	}
	withKinds := func(withKinds ...proof.Kind) proof.Tree {
		var evidence []proof.Primitive
		for i, kind := range withKinds {
			evidence = append(evidence, newLeaf(fmt.Sprint(i), kind, "x"))
		}
		return newTree(newClaim("a").By(evidence...))
	}
	withExemptions := func(ids ...string) proof.Tree {
		return newTree(newClaim("vet").By(proof.Rule{ID: "vet", Kind: proof.Tooling}.Func(func(_ context.Context, p *proof.Pass) error {
			p.OK("m")
			for _, id := range ids {
				p.Exempt(id, "nolint")
			}
			return nil
		})))
	}
	exempt := proof.Tree{Root: withTests("!T").Root, Exempt: map[string]string{"a": "later"}}
	partial := proof.Tree{Root: withTests("T").Root, Only: []string{"builds"}}
	type lines = []string

	for name, c := range map[string]struct {
		before, after   proof.Tree
		weakened, other lines
	}{
		"nothing":    {withTests("T !U ?V"), withTests("T !U ?V"), nil, nil},
		"test added": {withTests("T"), withTests("T U"), nil, lines{"tests-added: a has the new test U"}},
		"test fixed": {withTests("!T"), withTests("T"), nil, lines{"status-changed: a failed, and now holds"}},
		"parts now run": {
			withTests("!T"), withTests("T/x"), nil, lines{"tests-added: a has the new test T/x", "status-changed: a failed, and now holds"},
		},
		"parts now skip": {
			withTests("U !T"), withTests("U ?T/x"), lines{"test-removed: a no longer runs T, which failed"},
			lines{"tests-added: a has the new test T/x", "status-changed: a failed, and now holds"},
		},
		"part fails": {
			withTests("T T/x"), withTests("!T/x"), lines{"test-regressed: a now fails T/x, which passed", "claim-regressed: a held, and now fails"}, nil,
		},
		"covers more":     {withTerms(nil), withTerms(map[string]string{"/a": proof.Covered}), nil, nil},
		"covers less":     {withTerms(map[string]string{"/a": proof.Covered}), withTerms(nil), lines{"term-changed: a no longer covers /a"}, nil},
		"test removed":    {withTests("T U"), withTests("T"), lines{"test-removed: a no longer runs U, which passed"}, nil},
		"subtest removed": {withTests("T T/x T/y"), withTests("T T/x"), lines{"test-removed: a no longer runs T/y, which passed"}, nil},
		"skip removed":    {withTests("T ?U"), withTests("T"), nil, nil},
		"test skipped":    {withTests("T !U"), withTests("T ?U"), lines{"test-skipped: a now skips U, which failed"}, lines{"status-changed: a failed, and now holds"}},
		"same name skips": {withTests("T U U"), withTests("T ?U U"), lines{"test-skipped: a now skips U, which passed"}, nil},
		"test fails":      {withTests("T"), withTests("!T"), lines{"test-regressed: a now fails T, which passed", "claim-regressed: a held, and now fails"}, nil},
		"one more fails":  {withTests("T !U"), withTests("!T !U"), lines{"test-regressed: a now fails T, which passed"}, nil},
		"all skip":        {withTests("T"), withTests("?T"), lines{"claim-untested: a is now untested: everything was skipped", "test-removed: a no longer runs T, which passed"}, nil},
		"claim lost":      {withTests("T"), newTree(), lines{"claim-lost: a is no longer claimed", "test-removed: a no longer runs T, which passed"}, nil},
		"first tests":     {newTree(), withTests("T"), nil, lines{"claim-added: a is new, and holds"}},
		"new and failing": {newTree(), withTests("!T"), lines{"claim-regressed: root held, and now fails"}, lines{"claim-added: a is new, and fails"}},
		"new and skipped": {newTree(), withTests("?T"), nil, lines{"untested-added: a is new, and untested: everything was skipped"}},
		"exempted":        {withTests("!T"), exempt, lines{"claim-exempted: a is now exempt: later"}, nil},
		"new and exempt":  {newTree(), exempt, lines{"claim-exempted: a is now exempt: later"}, nil},
		"still exempt":    {exempt, exempt, nil, nil},
		"lifted":          {exempt, withTests("T"), nil, lines{"claim-added: a is new, and holds", "exemption-lifted: a is no longer exempt"}},
		"finding exempt":  {withExemptions("f"), withExemptions("f", "g"), lines{"claim-exempted: g is now exempt: nolint"}, nil},
		"partial":         {withTests("T"), partial, lines{"claim-unchecked: a is not in the later certificate, which is partial"}, nil},
		"partial before":  {partial, withTests("!T"), nil, lines{"claim-added: a is new, and fails"}},
		"term changed":    {withTerms(map[string]string{"text": "1"}), withTerms(map[string]string{"text": "2"}), lines{`term-changed: a has changed: "text" is different`}, nil},
		"term set":        {withTerms(nil), withTerms(map[string]string{"go.short": ""}), lines{`term-changed: a has changed: "go.short" is now set`}, nil},
		"term unset":      {withTerms(map[string]string{"go.race": "true"}), withTerms(nil), lines{`term-changed: a has changed: "go.race" is no longer set`}, nil},
		"S to Q":          {withKinds(proof.Codespec), withKinds(proof.LLM), lines{"tags-weakened: a rested on [S], and now on [Q]"}, nil},
		"S,R to R":        {withKinds(proof.Codespec, proof.UnitTest), withKinds(proof.UnitTest), lines{"tags-weakened: a rested on [S,R], and now on [R]"}, nil},
		"Q to S":          {withKinds(proof.LLM), withKinds(proof.Codespec), nil, nil},
		"S to S,Q":        {withKinds(proof.Codespec), withKinds(proof.Codespec, proof.LLM), nil, nil},
		"rule lost":       {withKinds(proof.Codespec, proof.Schema), withKinds(proof.Codespec), lines{"evidence-lost: a rested on 2 rules, and now on 1"}, nil},
		"attested": {
			withTests("T"), newTree(newClaim("a").By(newSource(proof.Rule{ID: "r", Kind: proof.UnitTest, Attested: true}, parseObservations("T")...))),
			lines{"now-attested: a now rests on attested evidence"}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := certificate.Diff(certifyTree(t, c.before), certifyTree(t, c.after))
			assert.Equal(t, c.weakened, formatChanges(d.Weakened))
			assert.Equal(t, c.other, formatChanges(d.Other))
		})
	}
}

func TestDiffReportsRemovedRequiredTest(t *testing.T) {
	// newRequirement returns a claim that expects every subject in words.
	newRequirement := func(words string) proof.Conclusion {
		return newClaim("a").By(proof.Rule{ID: "r", Kind: proof.UnitTest}.Func(func(_ context.Context, p *proof.Pass) error {
			for _, o := range parseObservations(words) {
				p.Expect(o.Subject)
				p.Report(o)
			}
			return nil
		}))
	}
	failingSuite, passingSuite := newTestsClaim("x.tests_pass", "!T"), newTestsClaim("x.tests_pass", "T")
	removed := []string{"test-removed: a no longer runs x, which was still to pass"}
	for name, tc := range map[string]struct {
		before, after proof.Conclusion
		exempt        map[string]string
		expected      []string
	}{
		"test with any name":            {newBuildClaim(), newBuildClaim(), nil, removed},
		"placeholder of a failed suite": {failingSuite, passingSuite, nil, nil},
		"placeholder of exempt suite":   {failingSuite, failingSuite, map[string]string{"x.tests_pass": "later"}, nil},
		"name of a passing suite":       {passingSuite, passingSuite, nil, removed},
		"name of another claim":         {newTestsClaim("x.is_met", "!T"), newTestsClaim("x.is_met", "T"), nil, removed},
		"name of a suite added later":   {newBuildClaim(), newClaim("group").From(newBuildClaim(), newClaim("x.tests_pass").From()), nil, removed},
	} {
		t.Run(name, func(t *testing.T) {
			before := certifyTree(t, proof.Tree{Root: newRoot(newRequirement("T ?x"), tc.before), Exempt: tc.exempt})
			after := certifyTree(t, proof.Tree{Root: newRoot(newRequirement("T"), tc.after), Exempt: tc.exempt})
			assert.Equal(t, tc.expected, formatChanges(certificate.Diff(before, after).Weakened))
		})
	}
}

func TestDiffComparesTestsByPackageAndName(t *testing.T) {
	// Each test is given as its package, its name and its outcome.
	type test struct {
		pkg, name string
		outcome   proof.Outcome
	}
	certifyTests := func(tests []test) *certificate.Certificate {
		observations := []proof.Observation{{Outcome: proof.OK, Subject: "TestOther"}}
		for _, test := range tests {
			o := proof.Observation{Outcome: test.outcome, Subject: test.name}
			if test.pkg != "" {
				o.Facts = map[string]string{proof.FactPackage: test.pkg}
			}
			observations = append(observations, o)
		}
		return certifyTree(t, proof.Tree{Root: newRoot(newClaim("a").By(newSource(proof.Rule{ID: "r", Kind: proof.UnitTest}, observations...)))})
	}
	passesInX, failsInX, passesInY := test{"m/x", "T", proof.OK}, test{"m/x", "T", proof.Failed}, test{"m/y", "T", proof.OK}
	for name, c := range map[string]struct {
		before, after []test
		expected      []string
	}{
		"replaced by a test of the same name": {[]test{failsInX}, []test{passesInY}, []string{"test-removed: a no longer runs T of m/x, which failed"}},
		"one of two removed":                  {[]test{passesInX, passesInY}, []test{passesInX}, []string{"test-removed: a no longer runs T of m/y, which passed"}},
		"one of two fixed":                    {[]test{failsInX, passesInY}, []test{passesInX, passesInY}, nil},
		"baseline without packages":           {[]test{{"", "T", proof.Failed}}, []test{passesInX}, nil},
		"spec that did not exist":             {[]test{{"m/x", "T/a_b", proof.Failed}}, []test{{"m/x", "T/a b", proof.OK}}, nil},
	} {
		assert.Equal(t, c.expected, formatChanges(certificate.Diff(certifyTests(c.before), certifyTests(c.after)).Weakened), name)
	}
}

func TestDiffComparesPropertiesByPackage(t *testing.T) {
	certifyIn := func(pkg string) *certificate.Certificate {
		source := newSource(proof.Rule{ID: "property T:" + pkg, Kind: proof.PropTest}, parseObservations("T")...)
		return certifyTree(t, proof.Tree{Root: newRoot(newClaim("a").By(source))})
	}
	expected := []string{"test-removed: a no longer runs T of m/x, which passed"}
	assert.Equal(t, expected, formatChanges(certificate.Diff(certifyIn("m/x"), certifyIn("m/y")).Weakened))
}

// Which variables are masked in a test's name depends on the machine.
func TestDiffAcrossEnvironments(t *testing.T) {
	certifyIn := func(words string, environ ...string) *certificate.Certificate {
		source := proof.Rule{ID: "r", Kind: proof.UnitTest}.Func(func(_ context.Context, p *proof.Pass) error {
			p.Variables("CI", "USER")
			for _, o := range parseObservations(words) {
				p.Report(o)
			}
			return nil
		})
		return signAndVerify(t, evaluateTree(t, proof.Tree{Root: newClaim("a").By(source)}, proof.Options{Environ: environ}))
	}
	const all = "T/true T/false T/root T/runner T/root_is_true"
	laptop, ci := certifyIn(all, "USER=root"), certifyIn(all, "USER=runner", "CI=true")
	assert.Empty(t, certificate.Diff(laptop, ci).Weakened)
	assert.Empty(t, certificate.Diff(ci, laptop).Weakened)
	assert.Len(t, certificate.Diff(ci, certifyIn("T/false T/root T/runner T/root_is_true", "USER=root")).Weakened, 1)
	assert.Len(t, certificate.Diff(ci, certifyIn("?T/true T/false T/root T/runner T/root_is_true", "USER=root")).Weakened, 1)
}

func TestDiffMissesNoTestThatStoppedPassing(t *testing.T) {
	dir := t.TempDir()
	suite := rapid.MapOf(rapid.SampledFrom([]string{"a", "b"}), rapid.MapOfN(rapid.SampledFrom([]string{"T", "U", "V"}), rapid.SampledFrom([]string{"", "!", "?"}), 1, 3))
	build := func(packages map[string]map[string]string) *certificate.Certificate {
		parts := []proof.Conclusion{newBuildClaim()}
		for _, id := range slices.Sorted(maps.Keys(packages)) {
			words := ""
			for name, mark := range packages[id] {
				words += mark + name + " "
			}
			parts = append(parts, newTestsClaim(id, words))
		}
		return signAndVerify(t, evaluateTree(t, proof.Tree{Root: newRoot(parts...)}, proof.Options{Root: dir}))
	}
	rapid.Check(t, func(rt *rapid.T) {
		before, after := suite.Draw(rt, "before"), suite.Draw(rt, "after")
		assert.Empty(rt, certificate.Diff(build(before), build(before)).Weakened)
		weakened := certificate.Diff(build(before), build(after)).Weakened
		for id, names := range before {
			for name, mark := range names {
				now, kept := after[id][name]
				if mark != "?" && (!kept || now != "" && now != mark) {
					assert.True(rt, slices.ContainsFunc(weakened, func(c certificate.Change) bool { return c.Claim == id && c.Subject == name }), "%s %s", id, name)
				}
			}
		}
	})
}
