package testsource_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/internal/testsource"
)

// A kitImporter has the one package m/kit.
type kitImporter struct{}

func (kitImporter) HasAttrHelpers(importPath string) bool { return importPath == "m/kit" }

func (kitImporter) Import(importPath string) *testsource.Package {
	pkg := new(testsource.Package)
	if importPath == "m/kit" {
		pkg.Add("kit/kit.go", []byte(`package kit
			const key, Refund = "warrant", Slug("refund")
			type Slug string
			const Fee = "fee"
			func Verify(t *testing.T, slugs ...string) { for _, slug := range slugs { t.Attr(key, slug) } }`))
	}
	return pkg
}

func findAttrs(code string) (list []string) {
	pkg := new(testsource.Package)
	pkg.Add("a_test.go", []byte(`package a; import ("m/kit"; . "github.com/onsi/ginkgo/v2")`+"\n"+code))
	for _, attr := range testsource.FindAttrs(pkg, "warrant", kitImporter{}) {
		scope := strings.Join(append(attr.Hosts, attr.Path...), "/")
		if attr.SpecFile != "" {
			scope = fmt.Sprintf("lines %d-%d", attr.FirstLine, attr.LastLine)
		}
		list = append(list, fmt.Sprintf("%s: %s at %d", attr.Value, scope, attr.Line))
	}
	return list
}

var attrCases = map[string]struct {
	code     string
	expected []string
}{
	"literal":         {`func TestA(t *testing.T) { t.Skip(); t.Attr("warrant", "a"); t.Attr("owner", "b") }`, []string{"a: TestA at 2"}},
	"constants":       {`const key = "war" + "rant"; func TestA(t *testing.T) { slug := kit.Fee; t.Attr(key, slug) }`, []string{"fee: TestA at 2"}},
	"typed constant":  {`func TestA(t *testing.T) { t.Attr("warrant", string(kit.Refund)) }`, []string{"refund: TestA at 2"}},
	"reassigned":      {`func TestA(t *testing.T) { slug := "a"; if x { slug = "b" }; t.Attr("warrant", slug) }`, nil},
	"computed":        {`func TestA(t *testing.T) { t.Attr("warrant", os.Getenv("A")) }`, nil},
	"unused helper":   {`func bind(t *testing.T) { t.Attr("warrant", "a") }`, nil},
	"helper":          {"func bind(t *testing.T, s string) { t.Attr(`warrant`, s); bind(t, `x`+f()) }\nfunc TestA(t *testing.T) { bind(t, `a`) }", []string{"a: TestA at 3"}},
	"imported helper": {`func TestA(t *testing.T) { kit.Verify(t, "a", "b") }`, []string{"a: TestA at 2", "b: TestA at 2"}},
	"local function":  {`func TestA(t *testing.T) { bind := func(s string) { t.Attr("warrant", s) }; bind("a") }`, []string{"a: TestA at 2"}},
	"subtests": {
		"func TestA(t *testing.T) { t.Run(`x y`, func(t *testing.T) { t.Run(name(), check) }) }\nfunc check(t *testing.T) { t.Attr(`warrant`, `a`) }",
		[]string{"a: TestA/x y/ at 2"},
	},
	"table": {
		`func TestA(t *testing.T) { rows := []struct{ name, slug string }{{"x", "a"}, {name: "y"}, {slug: "b", name: "z"}}
			for _, row := range rows { t.Run(row.name, func(t *testing.T) { t.Attr("warrant", row.slug) }) } }`,
		[]string{"a: TestA/x at 3", "b: TestA/z at 3"},
	},
	"map": {
		`func TestA(t *testing.T) { for name, slug := range map[string]string{"x": "a"} { t.Run(name, func(t *testing.T) { t.Attr("warrant", slug) }) } }`,
		[]string{"a: TestA/x at 2"},
	},
	"method": {
		`func TestS(t *testing.T) { suite.Run(t, new(S)) }; func (s *S) bind(slug string) { s.T().Attr("warrant", slug) }; func (s *S) TestA() { s.bind("a") }`,
		[]string{"a: TestS/TestA at 2"},
	},
	"specs": {
		"var _ = Describe(`d`, func() {\nBeforeEach(func() { GinkgoT().Attr(`warrant`, `a`) })\nPIt(`i`, func() { GinkgoT().Attr(`warrant`, `b`) })\n})",
		[]string{"a: lines 2-5 at 3", "b: lines 4-4 at 4"},
	},
}

func TestFindAttrs(t *testing.T) {
	for name, c := range attrCases {
		assert.Equal(t, c.expected, findAttrs(c.code), name)
	}
}

func FuzzFindAttrs(f *testing.F) {
	for _, c := range attrCases {
		f.Add(c.code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		if len(findAttrs(code)) > 0 {
			assert.True(t, strings.Contains(code, "Attr") || strings.Contains(code, "Verify"), "a binding needs a call")
		}
	})
}

func TestExclusionNamesTheConstraint(t *testing.T) {
	for _, c := range []struct{ name, header, cause, remedy string }{
		{"a_test.go", "//go:build linux && (db || e2e) && !race\n", "linux && (db || e2e) && !race", "add the build tag db, e2e to go.tags"},
		{"a_plan9_test.go", "", "build constraint plan9", "a platform"},
		{"a_b_test.go", "// Package a mentions //go:build db.\n", "not one that the project checks", "go.exclude"},
	} {
		cause, remedy := testsource.DescribeExclusion(testsource.FindConstraint(c.name, []byte(c.header+"\npackage a\n//go:build late\n")))
		assert.Contains(t, cause, c.cause)
		assert.Contains(t, remedy, c.remedy)
	}
}
