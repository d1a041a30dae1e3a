package gotest_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

const passingTest = "func TestOK(t *testing.T) { t.Attr(`k`, `two words`) }\n"

// Each case is a package in which go test prints a false or ambiguous result.
var verdictCases = map[string]struct {
	code     string
	expected proof.Status
	message  string
}{
	"plain":       {passingTest + "func Example() { fmt.Println(1)\n// Output: 1\n}\nfunc ExampleT() {}\ntype T int\nfunc Testing() {}", proof.Holds, "ok :0 Example"},
	"failing":     {passingTest + "func TestBad(t *testing.T) { t.Error(`broken`) }", proof.Fails, "failed failing/a_test.go:5 TestBad: broken"},
	"example":     {"func Example() { fmt.Println(1)\n// Output: 2\n}", proof.Fails, "got:\n1\nwant:\n2"},
	"exits":       {passingTest + "func TestExit(*testing.T) { syscall.Exit(0) }", proof.Open, "TestExit started and never ended (exit status 0)"},
	"osexit":      {passingTest + "func TestExit(*testing.T) { os.Exit(0) }", proof.Fails, "os.Exit(0)"},
	"ignorescode": {"func TestMain(m *testing.M) { m.Run(); os.Exit(0) }\nfunc TestBad(t *testing.T) { t.Fail() }", proof.Fails, "TestBad"},
	"retries":     {"var n int\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(m.Run()) }\nfunc TestOnce(t *testing.T) { if n++; n == 1 { t.Fail() } }", proof.Fails, "TestOnce"},
	"neverruns":   {passingTest + "func TestMain(*testing.M) {}", proof.Open, "no test ran"},
	"filters":     {passingTest + "func TestMain(m *testing.M) { flag.Parse(); flag.Set(`test.run`, `OK`); m.Run() }\nfunc TestBad(t *testing.T) { t.Fail() }", proof.Open, "TestBad is declared, and did not run"},
	"leaks":       {passingTest + "func TestMain(m *testing.M) { m.Run(); fmt.Println(`leak`); os.Exit(1) }", proof.Open, "ok :0 TestOK\nerror: the tests passed, and then TestMain ended with exit status 1\nleak"},
	"prints":      {passingTest + "func TestMain(*testing.M) { fmt.Print(\"=== RUN   TestOK\\n--- PASS: TestOK (0.00s)\\nPASS\\n\") }", proof.Open, "no test ran"},
	"largeoutput": {"func TestOK(*testing.T) { fmt.Print(\"--- FAIL: TestOK (0.00s)\\nFAIL\\n\", string(make([]byte, 3<<20))) }", proof.Holds, "TestOK"},
	"logs":        {"func TestA(t *testing.T) { t.Log(\"\\x16=== RUN   TestA/b\\n\\x16--- PASS: TestA/b (0.00s)\"); t.Run(`c`, func(t *testing.T) { t.Skip() }) }", proof.Open, "every subtest was skipped"},
	"marks":       {"func TestA(t *testing.T) { t.Error(\"a\\x1b[1m\\x0f\\x16b\"); fmt.Println(\"\\x1b[0mc\") }", proof.Fails, "TestA: a\x1b[1m\x0f\x16b\n\x1b[0mc"},
	"subskips":    {"func TestA(t *testing.T) { t.Run(`a/b`, func(t *testing.T) { t.Run(`c`, func(t *testing.T) { t.Skip() }) }) }", proof.Open, "every subtest was skipped"},
	"noseeds":     {"func FuzzA(f *testing.F) { f.Fuzz(func(t *testing.T, _ int) { t.Fail() }) }", proof.Open, "no seeds"},
	"seeds":       {"func FuzzA(f *testing.F) { f.Add(1); f.Fuzz(func(*testing.T, int) {}) }", proof.Holds, "FuzzA"},
	"goroutine":   {passingTest + "func TestB(*testing.T) { go panic(`late`); time.Sleep(time.Minute) }", proof.Open, "panic: late"},
	"parent":      {"func TestA(t *testing.T) { t.Run(`a`, func(*testing.T) {}); t.Fail() }", proof.Fails, "TestA"},
	"parallel": {"func TestA(t *testing.T) { t.Parallel(); t.Run(`x`, func(t *testing.T) { t.Parallel(); t.Error(`mine`) }) }\n" +
		"func TestB(t *testing.T) { t.Parallel(); t.Log(`other`) }", proof.Fails, "failed parallel/a_test.go:4 TestA/x: mine"},
	"computed":           {"func TestA(t *testing.T) { t.Run(fmt.Sprint(`x`, 1), func(t *testing.T) { t.Error(`mine`) }) }", proof.Fails, "TestA [subtests:1]: --- FAIL: TestA/x1\na_test.go:4: mine"},
	"dropsflags":         {passingTest + "func TestMain(m *testing.M) { flag.CommandLine.Parse(nil); m.Run() }", proof.Holds, "ok :0 TestOK"},
	"dropsflagsandfails": {"func TestMain(m *testing.M) { os.Args = os.Args[:1]; m.Run() }\nfunc TestBad(t *testing.T) { t.Error(`broken`) }", proof.Fails, "TestBad: broken"},
	"dropsflagsandforks": {passingTest + "func TestMain(m *testing.M) { flag.CommandLine.Parse(nil); m.Run() }\n-- dropsflagsandforks/b_test.go --\n" +
		"package p\nimport (\"os\"; \"os/exec\"; \"testing\")\nfunc TestChild(t *testing.T) { if os.Args[len(os.Args)-1] == `child` { return }\n" +
		"if output, _ := exec.Command(os.Args[0], `child`).Output(); string(output) != \"PASS\\n\" { t.Errorf(`%q`, output) } }", proof.Holds, "ok :0 TestChild"},
	"resetsflag": {passingTest + "func TestMain(m *testing.M) { flag.Parse(); flag.Set(`test.v`, `false`); m.Run() }", proof.Open, "the flag -test.v"},
	"nested": {"func TestOuter(t *testing.T) { bad := func(t *testing.T) { t.Fail() }\n" +
		"if testing.RunTests(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{`TestOuter/in`, bad}, {`other`, bad}, {`TestOuter`, bad}}) { t.Fail() } }", proof.Holds, "ok :0 TestOuter"},
	"twice":  {passingTest + "\n-- twice/x_test.go --\npackage p_test\nimport \"testing\"\nfunc TestOK(t *testing.T) { t.Skip() }", proof.Open, "skipped twice/x_test.go:3 TestOK"},
	"names":  {"func TestA(t *testing.T) { for _, c := range `abcdef` { t.Run(fmt.Sprintf(`%c%0200000d`, c, 0), func(*testing.T) {}) } }", proof.Holds, "subtests:6"},
	"init":   {passingTest + "func init() { panic(`early`) }", proof.Open, "in an init function or TestMain (exit status 2)\npanic: early"},
	"stdout": {"func TestA(*testing.T) { os.Stdout = nil }", proof.Open, "replace os.Stdout"},
	"broken": {"func TestA(*testing.T) { undefined() }", proof.Fails, "failed broken/a_test.go:4 : undefined: undefined"},
	"hangs":  {passingTest + "func TestHangs(*testing.T) { time.Sleep(time.Hour) }", proof.Open, "test timed out"},
	"short":  {"func TestA(t *testing.T) { if !testing.Short() || os.Getenv(`ADDED`) != `1` || os.Getenv(`UNNAMED_`+`VALUE`) == `` || os.Getenv(`NAMED_VALUE`) == `` { t.Fail() } }", proof.Holds, "TestA"},
}

func writeCases(t *testing.T) *gotree.Tree {
	tree := gotree.At(t, t.TempDir())
	tree.Write("-- go.mod --\nmodule m\ngo 1.27\n")
	for name, c := range verdictCases {
		tree.Write(fmt.Sprintf("-- %s/a_test.go --\npackage p\nimport (\"flag\"; \"fmt\"; \"os\"; \"syscall\"; \"testing\"; \"time\")\n"+
			"var _, _, _, _, _, _ = flag.Set, fmt.Sprint, os.Exit, syscall.Exit, time.Sleep, testing.Short\n%s\n", name, c.code))
	}
	return tree
}

func TestVerdicts(t *testing.T) {
	t.Setenv("GOFLAGS", "-skip=TestBad -v")
	t.Setenv("NAMED_VALUE", "1")
	t.Setenv("UNNAMED_VALUE", "1")
	result := writeCases(t).Evaluate(func(w *tooling.Workspace) gotree.Sources {
		sources := gotree.Sources{}
		runner := gotest.Runner{Workspace: w, Short: true, Env: []string{"ADDED=1"}}
		for _, pkg := range w.Packages {
			if sources[pkg.Dir] = runner.Package(pkg); pkg.Dir == "hangs" {
				sources[pkg.Dir] = gotest.Runner{Workspace: w, Timeout: time.Second}.Package(pkg)
			}
		}
		for id, dirAndTest := range map[string][2]string{
			"sibling": {"failing", "TestOK"}, "incomplete": {"exits", "TestOK"}, "absent": {"failing", "TestOk"}, "subtest": {"parent", "TestA/a"},
		} {
			pkg, _ := w.Lookup(dirAndTest[0])
			sources[id] = runner.Test(pkg, dirAndTest[1])
		}
		return sources
	})
	for name, c := range verdictCases {
		shown := gotree.Show(result, name)
		assert.Equal(t, c.expected, result.Root.Find(name).Status, "%s: %s", name, shown)
		assert.Contains(t, shown, c.message, name)
	}
	for id, expected := range map[string]proof.Status{"sibling": proof.Holds, "incomplete": proof.Open, "absent": proof.Open, "subtest": proof.Holds} {
		assert.Equal(t, expected, result.Root.Find(id).Status, id)
	}
	assert.Contains(t, gotree.Show(result, "absent"), `did you mean "TestOK"?`)
	assert.Equal(t, "go test -count=1 -short '-run=^TestBad$' ./failing", result.Root.Find("failing").Obligations()[0].Reproduce)
	assert.Equal(t, []string{"TestA"}, result.Root.Find("broken").Evidence[0].Expected, "a test that does not build is still known")
	assert.Equal(t, []string{"TestExit"}, result.Root.Find("exits").Evidence[0].Expected)
}

func TestSavedStreams(t *testing.T) {
	tree := writeCases(t)
	runGoTest := func(args ...string) []byte {
		cmd := exec.Command("go", append([]string{"test", "-json", "-vet=off"}, args...)...)
		cmd.Dir = tree.Root
		output, _ := cmd.Output() // some are expected to fail
		return output
	}
	plain := runGoTest("./plain")
	streams := map[string][]byte{
		"plain": plain, "windows": append([]byte("\uFEFF"), bytes.ReplaceAll(plain, []byte("\n"), []byte("\r\n"))...),
		"cached": runGoTest("./plain"), "truncated": plain[:bytes.LastIndex(plain, []byte(`{"Time"`))], "empty": nil,
	}
	for _, name := range []string{"ignorescode", "exits", "neverruns", "broken", "subskips"} {
		streams[name] = runGoTest("./" + name)
	}
	sources := gotree.Sources{}
	for name, data := range streams {
		tree.Write("-- " + name + ".json --\n" + string(data))
		sources[name] = gotest.Saved(name + ".json")
	}
	result := tree.Evaluate(func(*tooling.Workspace) gotree.Sources { return sources })
	for name := range streams {
		expected := map[string]proof.Status{"plain": proof.Holds, "windows": proof.Holds, "ignorescode": proof.Fails, "broken": proof.Fails}[name]
		assert.Equal(t, expected, result.Root.Find(name).Status, "%s: %s", name, gotree.Show(result, name))
		assert.True(t, result.Root.Find(name).Evidence[0].Attested)
	}
	runs, err := gotest.ReadJSON(bytes.NewReader(plain))
	require.NoError(t, err)
	test, _ := runs["m/plain"].Find("TestOK")
	assert.Equal(t, []gotest.Attr{{Key: "k", Value: "two words"}}, test.Attrs)

	_, err = gotest.ReadJSON(strings.NewReader("\n{" + strings.Repeat(" ", 2<<20)))
	assert.ErrorContains(t, err, "line 2")
}

func ExampleReadJSON() {
	runs, err := gotest.ReadJSON(strings.NewReader(`
{"Action":"run","Package":"shop","Test":"TestPay"}
{"Action":"pass","Package":"shop"}`))
	fmt.Println(runs["shop"].Incomplete, err)
	// Output: TestPay started and never ended (the package's result is pass) <nil>
}
