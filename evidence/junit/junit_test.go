package junit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/junit"
	"github.com/warrantproof/warrant/proof"
)

const gotestsumProperties = `<properties><property name="go.version" value="go1.27.0 linux/amd64"/></properties>`

// Each report has the structure that the named runner writes.
var reports = []struct{ name, xml, expected string }{
	{"pytest", `<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests">
		<testsuite name="pytest" errors="1" failures="1" skipped="1" tests="4">
		<testcase classname="test_cart" name="test_total[0]" time="0.001"/>
		<testcase classname="test_cart" name="test_tax"><failure message="assert 1 == 2">def test_tax(): …</failure></testcase>
		<testcase classname="test_cart" name="test_later"><skipped type="pytest.xfail" message="not yet"/></testcase>
		<testcase classname="" name="test_broken"><error message="collection failure"/></testcase>
		</testsuite></testsuites>`,
		"ok test_cart.test_total[0]; failed test_cart.test_tax: assert 1 == 2\ndef test_tax(): …; skipped test_cart.test_later: not yet; failed pytest.test_broken: collection failure"},
	{"jest", `<testsuites name="jest tests" tests="2" failures="1" errors="0"><testsuite name="cart" failures="1">
		<testcase classname="cart adds" name="cart adds">
		</testcase><testcase classname="cart taxes" name="cart taxes"><failure>Error: no</failure></testcase></testsuite></testsuites>`,
		"ok cart adds; failed cart taxes: Error: no"},
	{"surefire", `<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" name="a.CartTest" errors="1" failures="0">
		<properties><property name="error" value="none"/></properties>
		<testcase name="retried" classname="a.CartTest"><flakyFailure message="once"><stackTrace>at a</stackTrace></flakyFailure></testcase>
		<testcase name="throws" classname="a.CartTest"><error message="boom"><![CDATA[boom <here>]]></error><rerunError message="again"/>
		<system-out>&lt;failure/&gt;</system-out></testcase></testsuite>`,
		"ok a.CartTest.retried map[flaky:true]; failed a.CartTest.throws: boom <here>"},
	{"gotestsum", `<testsuites tests="1"><testsuite tests="0" name="m/empty"/><testsuite name="m">
		<testcase classname="m" name="TestA/sub" file="a_test.go" line="7"></testcase></testsuite></testsuites>`,
		"ok m.TestA/sub a_test.go:7"},
	{"gradle with mergeReruns", `<testsuites failures="2"><testsuite name="S" tests="3" failures="2" errors="0">
		<testcase name="a"><flakyFailure/><flakyFailure/></testcase></testsuite></testsuites>`, "ok S.a map[flaky:true]"},
	{"totals above the reruns", `<testsuite name="S" failures="1" errors="1"><testcase name="a"><flakyFailure/></testcase></testsuite>`,
		"ok S.a map[flaky:true]; failed : S: its totals count a failure that none of its tests shows"},
	{"rerun in another suite", `<testsuites><testsuite name="S"><testcase name="a"><flakyError/></testcase></testsuite><testsuite name="T" errors="1"/></testsuites>`,
		"ok S.a map[flaky:true]; failed : T: its totals count a failure that none of its tests shows"},
	{"failure after a rerun", `<testsuite failures="1"><testcase name="a"><flakyFailure/><failure/></testcase></testsuite>`, "failed a"},
	{"flaky status", `<testsuite><testcase name="a" status="flaky"/></testsuite>`, "ok a map[flaky:true]"},
	{"gotestsum with --rerun-fails", `<testsuites failures="2"><testsuite name="m" failures="2">` + gotestsumProperties + `
		<testcase name="TestA"><failure/></testcase><testcase name="TestA"><failure/></testcase>
		<testcase name="TestB"/><testcase name="TestA"/></testsuite></testsuites>`, "ok m.TestB; ok m.TestA map[flaky:true]"},
	{"gotestsum without a pass in the same package", `<testsuites><testsuite name="m">` + gotestsumProperties + `
		<testcase name="TestA"><failure/></testcase><testcase name="TestA"><skipped/></testcase></testsuite>
		<testsuite name="m">` + gotestsumProperties + `<testcase name="TestA"/></testsuite></testsuites>`, "failed m.TestA; skipped m.TestA; ok m.TestA"},
	{"two tests with one name", `<testsuite><testcase name="a"><failure/></testcase><testcase name="a"/></testsuite>`, "failed a; ok a"},
	{"node with a failing todo", `<testsuites><testsuite name="S" failures="1" skipped="1"><testcase name="a"/>
		<testcase name="b"><skipped type="todo" message="later"/><failure message="no"/></testcase></testsuite>
		<!-- fail 3 --><!-- tests 2 --><!-- fail 0 --><!-- cancelled 0 --></testsuites>`, "ok S.a; skipped S.b: later"},
	{"node with a failing parent", `<testsuites><testsuite name="S" failures="1"><testcase name="a"/>
		<testcase name="b"><skipped type="todo"/><failure/></testcase></testsuite><!-- tests 3 --><!-- fail 1 --><!-- cancelled 0 --></testsuites>`,
		"ok S.a; skipped S.b; failed : the suite: its totals count a failure that none of its tests shows"},
	{"failure after another kind of skip", `<testsuite><testcase name="a"><skipped type="pytest.xfail"/><failure/></testcase></testsuite>`, "failed a"},
	{"jest with todo tests", `<testsuites name="jest tests"><testsuite name="S" tests="1" skipped="1"><testcase name="a"/><testcase name="b"><skipped/></testcase></testsuite>
		<testsuite name="T" tests="1"><testcase name="a"/></testsuite></testsuites>`, "skipped S.a: todo; skipped S.b; ok T.a"},
	{"another runner's totals without its tests", `<testsuite name="S" tests="0"><testcase name="a"/></testsuite>`, "ok S.a"},
	{"googletest and ctest", `<testsuites><testsuite name="S"><testcase name="off" status="notrun" result="suppressed"/>
		<testcase name="on" status="run" result="completed"/><testcase name="bad" status="fail"/></testsuite></testsuites>`,
		"skipped S.off; ok S.on; failed S.bad"},
	{"unknown status, with a failure", `<testsuite><testcase name="a" status="broken"><failure/></testcase></testsuite>`, "failed a"},
	{"quotes that are no attributes", `<testsuite><testcase name="a"><![CDATA[` + strings.Repeat(`a="" `, 2000) + `]]>""</testcase></testsuite>`, "ok a"},
	{"skipped after failing", `<testsuite><testcase name="a"><failure/><skipped/></testcase></testsuite>`, "failed a"},
	{"failure outside any test", `<testsuite name="S"><testcase name="a"/><error message="teardown"/></testsuite>`, "ok S.a; failed : S: teardown"},
	{"failure only in the totals", `<testsuites failures="1"><testsuite name="S" failures="1"><testcase name="a"/></testsuite></testsuites>`,
		"ok S.a; failed : S: its totals count a failure that none of its tests shows"},
	{"passes only in the totals", `<testsuite tests="9"/>`, ""},
	{"nested", `<testsuite name="A"><testsuite name="B"><testcase name="a"><testcase name="b"><failure/></testcase></testcase></testsuite></testsuite>`,
		"failed B.b; ok B.a"},
	{"two documents", `<testsuite><testcase name="a"/></testsuite><testsuite><testcase name="a"><error/></testcase></testsuite>`, "ok a; failed a"},
	{"Latin-1", "<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='caf\xe9'/></testsuite>", "ok café"},
}

func formatObservations(observations []proof.Observation) string {
	var all []string
	for _, o := range observations {
		text := fmt.Sprint(o.Outcome, " ", o.Subject)
		if o.File != "" {
			text += fmt.Sprintf(" %s:%d", o.File, o.Line)
		}
		if o.Facts != nil {
			text += fmt.Sprint(" ", o.Facts)
		}
		all = append(all, strings.TrimSuffix(text+": "+o.Detail, ": "))
	}
	return strings.Join(all, "; ")
}

func TestParse(t *testing.T) {
	for _, r := range reports {
		t.Run(r.name, func(t *testing.T) {
			observations, err := junit.Parse([]byte(r.xml))
			require.NoError(t, err)
			assert.Equal(t, r.expected, formatObservations(observations))
		})
	}
}

func TestParseRejectsInvalidReports(t *testing.T) {
	for text, expected := range map[string]string{
		"":                  "contains no XML",
		"5 passed":          "contains no XML",
		"<html></html>":     "its root is <html>",
		"<testsuite><a></b": "syntax error",
		`<testsuite><testcase name="a"/><testcase name="b" status="crashed"/></testsuite>`:              `the test b has the unknown status "crashed"`,
		"<testsuite " + strings.Repeat(`a='>' `, 1001) + "/>":                                           "more than 1000 attributes",
		"<?xml version='1.0' encoding='latin1'?><testsuite>\xe9\xe9<a " + strings.Repeat(`a="" `, 1001): "more than 1000 attributes",
		`<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><testsuite>&e;</testsuite>`:                       "invalid character entity",
		strings.Repeat("<testsuite>", junit.MaxDepth+1):                                                 "nested more than",
	} {
		_, err := junit.Parse([]byte(text))
		assert.ErrorContains(t, err, expected)
	}
}

func TestOnlyFailuresAreReturnedAboveMaxTests(t *testing.T) {
	observations, err := junit.Parse([]byte(`<testsuite><testcase name="a" status="fail"/>` + strings.Repeat("<testcase/>", junit.MaxTests)))
	assert.ErrorContains(t, err, "more than 500000 tests")
	assert.Equal(t, "failed a", formatObservations(observations))
}

func TestParseRejectsTruncatedReports(t *testing.T) {
	whole := reports[0].xml
	for end := range len(whole) {
		_, err := junit.Parse([]byte(whole[:end]))
		require.Error(t, err, whole[:end])
	}
}

func FuzzParse(f *testing.F) {
	for _, r := range reports {
		f.Add([]byte(r.xml))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		observations, _ := junit.Parse(data)
		passed := 0
		for _, o := range observations {
			if o.Subject == "" { // only a suite's own failure, which names the suite in its detail
				require.Equal(t, proof.Failed, o.Outcome)
				require.NotEmpty(t, o.Detail)
			}
			if o.Outcome == proof.OK {
				passed++
			}
		}
		require.LessOrEqual(t, passed, strings.Count(string(data), "<"))
	})
}

func ExampleParse() {
	seen, _ := junit.Parse([]byte(`<testsuite name="cart">
		<testcase name="adds"/>
		<testcase name="taxes"><failure message="got 1, want 2"/></testcase>
	</testsuite>`))
	for _, o := range seen {
		fmt.Printf("%s %s %q\n", o.Outcome, o.Subject, o.Detail)
	}
	// Output:
	// ok cart.adds ""
	// failed cart.taxes "got 1, want 2"
}
