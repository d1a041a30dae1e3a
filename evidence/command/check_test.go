//go:build unix

package command_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/evidence/junit"
	"github.com/warrantproof/warrant/evidence/sarif"
	"github.com/warrantproof/warrant/proof"
)

const reportFixtureScript = `
	echo '<testsuite><testcase name="a"/></testsuite>' >pass
	echo '<testsuite><testcase name="a"><failure message="wrong"/></testcase></testsuite>' >fail
	echo '<testsuite><testcase name="a"><skipped/></testcase></testsuite>' >skip
	echo '<testsuite tests="0"/>' >none
	echo '{"version": "2.1.0", "runs": [{"results": []}]}' >clean`

func TestCheckVerdicts(t *testing.T) {
	xml := []command.Report{junit.Report("r.xml")}
	for _, c := range []struct {
		name, setup, line string
		reports           []command.Report
		expected          proof.Status
		expectedMessage   string
	}{
		{"exit 0", "", "true", nil, proof.Holds, ""},
		{"exit 1", "", `echo "$PWD/f is bad" >&2; false`, nil, proof.Fails, "exit status 1\nf is bad"},
		{"crash", "", "kill -s KILL $$", nil, proof.Open, "killed by SIGKILL"},
		{"missing program", "", "no-such-program", nil, proof.Open, "not found"},
		{"tests pass", "", "cp pass r.xml", xml, proof.Holds, ""},
		{"test fails, exit 0", "", "cp fail r.xml", xml, proof.Fails, "wrong"},
		{"tests pass, exit 1", "", "cp pass r.xml; false", xml, proof.Fails, "exit status 1"},
		{"no tests", "", "cp none r.xml", xml, proof.Open, "no test that ran"},
		{"no tests, exit 5", "", "cp none r.xml; exit 5", xml, proof.Open, "exit status 5"},
		{"all skipped", "", "cp skip r.xml", xml, proof.Open, "no test that ran"},
		{"no report", "", "true", xml, proof.Open, "wrote no JUnit report"},
		{"no report, exit 1", "", "false", xml, proof.Fails, "exit status 1"},
		{"old report", "cp pass r.xml", "true", xml, proof.Open, "left by an earlier run"},
		{"old report, written again", "cp -p pass r.xml", "sleep 0.05; cp -p pass r.xml", xml, proof.Holds, ""},
		{"truncated report", "", "head -c 35 pass >r.xml", xml, proof.Open, "r.xml cannot be used:\nXML syntax error"},
		{"report too large", "", "dd if=/dev/null of=r.xml bs=1048576 seek=65", xml, proof.Open, "larger than 64 MiB"},
		{"report is a pipe", "", "test -p r.xml || mkfifo r.xml", xml, proof.Open, "wrote no JUnit report"},
		{"byte-order mark", "", `printf '\357\273\277' | cat - clean`, []command.Report{sarif.Report("-")}, proof.Holds, ""},
		{"pattern", "", "cp pass a.xml; cp fail b.xml", []command.Report{junit.Report("*.xml")}, proof.Fails, "wrong"},
		{"pattern with a stale match", "cp fail b.xml", "cp pass a.xml; cp none c.xml", []command.Report{junit.Report("*.xml")}, proof.Holds, ""},
		{"private report", "", "cp pass $TMPDIR/r", []command.Report{junit.Report("$TMPDIR/r")}, proof.Holds, ""},
		{"each report must contain a result", "", "cp none r.xml; cat clean", append(xml, sarif.Report("-")), proof.Open, "no test that ran"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t)
			r.runShell(reportFixtureScript + "\n" + c.setup)
			evidence := r.evaluateSource(command.Check{Name: "c", Args: command.Shell(c.line), Reports: c.reports}).Root.Evidence[0]
			assert.Equal(t, c.expected, evidence.Status)
			assert.Contains(t, fmt.Sprint(evidence.Error, evidence.Observations), c.expectedMessage)
		})
	}
}

func TestCheckTimesOut(t *testing.T) {
	check := command.Check{Name: "c", Args: []string{"sleep", "600"}, Timeout: 100 * time.Millisecond}
	evidence := newRepo(t).evaluateSource(check).Root.Evidence[0]
	assert.Equal(t, proof.Open, evidence.Status)
	assert.Equal(t, "c timed out after 100ms", evidence.Error)
}

func TestCheckReplaysUntilClauseOrInputChanges(t *testing.T) {
	r := newRepo(t)
	r.runShell(reportFixtureScript)
	check := command.Check{Name: "c", Args: command.Shell("cat pass >$TMPDIR/r"), Reports: []command.Report{junit.Report("$TMPDIR/r")}}
	r.requireHolds(check)
	assert.Empty(t, r.requireHolds(check))
	check.Env = []string{"A=b"}
	assert.NotEmpty(t, r.requireHolds(check))
	r.runShell("cp fail pass")
	assert.Equal(t, proof.Fails, r.evaluateSource(check).Root.Status)
}

func TestCheckDoesNotDependOnPreviousReport(t *testing.T) {
	requireTracing(t)
	r := newRepo(t)
	r.runShell(reportFixtureScript)
	check := command.Check{Name: "c", Args: command.Shell("rm -f r.xml; cat pass >r.xml; echo $$ >>r.xml"), Reports: []command.Report{junit.Report("r.xml")}}
	r.requireHolds(check)
	assert.Empty(t, r.requireHolds(check))
}

func TestCheckDependsOnSymlinkedReport(t *testing.T) {
	r := newRepo(t)
	r.runShell(reportFixtureScript + "\ncp pass kept")
	check := command.Check{Name: "c", Args: command.Shell(`ln -s "$PWD" $TMPDIR/d`), Reports: []command.Report{junit.Report("$TMPDIR/d/kept")}}
	r.requireHolds(check)
	assert.Empty(t, r.requireHolds(check))
	r.runShell("cp fail kept")
	assert.Equal(t, proof.Fails, r.evaluateSource(check).Root.Status)
}

func TestCheckTruncationDoesNotSplitSecrets(t *testing.T) {
	r := newRepo(t)
	r.env = append(r.env, "TOKEN="+strings.Repeat("Z", 40))
	for _, c := range []struct {
		line    string
		reports []command.Report
	}{
		{`printf '%s %01980d' $TOKEN 0; false`, nil},
		{`printf '<testsuite><testcase><failure>%03980d %s</failure></testcase></testsuite>' 0 $TOKEN`, []command.Report{junit.Report("-")}},
		{`printf '{"version": "2.1.0", "runs": [{"results": [{"message": {"text": "%01980d %s"}}]}]}' 0 $TOKEN`, []command.Report{sarif.Report("-")}},
	} {
		result := r.evaluateSource(command.Check{Name: "c", Args: command.Shell(c.line), Env: []string{"TOKEN"}, Reports: c.reports})
		detail := result.Mask(result.Root.Evidence[0].Observations[0].Detail)
		assert.Contains(t, detail, "000")
		assert.NotContains(t, detail, "Z", c.line)
	}
}

func TestCheckReportsRootRelativePaths(t *testing.T) {
	r := newRepo(t)
	require.NoError(t, os.Mkdir(filepath.Join(r.root, "w[e]b"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(r.root, "w[e]b", "lint"), []byte(`#!/bin/sh
		echo '<testsuite><testcase name="a" file="src/a.js" status="fail"/><testcase name="b" file="'$PWD'/b.js"/></testsuite>' >r.xml`), 0o700))
	check := command.Check{Name: "c", Args: []string{"./lint", "a b"}, Dir: "w[e]b", Reports: []command.Report{junit.Report("r.xml")}}
	observations := r.evaluateSource(check).Root.Evidence[0].Observations
	require.Len(t, observations, 2)
	assert.ElementsMatch(t, []string{"w[e]b/src/a.js", "w[e]b/b.js"}, []string{observations[0].File, observations[1].File})
	assert.Equal(t, `cd 'w[e]b' && ./lint 'a b'`, observations[0].Reproduce+observations[1].Reproduce)
}

func ExampleCheck() {
	claim := proof.Claim{ID: "sources.exist", What: "There is a Go file", Why: "It is a Go package", Prevents: "An empty release"}
	check := command.Check{Name: "sources", Args: command.Shell("ls *.go"), Kind: proof.Tooling}
	result, err := proof.Evaluate(context.Background(), claim.By(check), proof.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(result.Root.Status)
	// Output: holds
}

func ExampleRun() {
	res, _ := command.Run(context.Background(), command.Cmd{
		Args: command.Shell("echo 0123456789; exit 3"), Env: command.Environ(os.Environ()), Limit: 6,
	})
	fmt.Println(res.Status())
	fmt.Print(res.Stdout)
	// Output:
	// exit status 3
	// 012
	// [… 5 bytes omitted …]
	// 89
}
