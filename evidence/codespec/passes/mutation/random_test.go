package mutation_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/warrantproof/warrant/evidence/codespec/passes/mutation"
)

const harnessSource = `package main

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

type B struct {
	n     int
	s     []int
	m     map[int]int
	items []*int
}

type box struct {
	p *int
	f func()
}

var no = errors.New("no")
var _, _ = slices.Clone[[]int], maps.Clone[map[int]int]

func fresh() *B { return &B{s: []int{3, 2, 1}, m: map[int]int{1: 1}, items: []*int{new(1), new(2)}} }

func bump(p *int) func() { return func() { *p++ } }
func (b *B) each() func(func(*int) bool) { return func(yield func(*int) bool) { yield(b.items[0]) } }

func same[T any](v T) T            { return v }
func put[T any](at *T, v T)        { *at = v }
func run(f func() error) error     { return f() }
func twice(f func() error) error   { f(); return f() }
func invert(f func() error) error  { if f() == nil { return no }; return nil }
func wrap(err error) error         { if err == nil { return nil }; return fmt.Errorf("%w", err) }
func swap(err *error)              { if *err == nil { *err = no } else { *err = nil } }
func (b *B) try(ok bool) bool      { if ok { b.n++ }; return ok }
func (b *B) step(ok bool) error    { if !ok { return no }; b.n++; return nil }

func main() {
	for method := range reflect.TypeFor[*B]().Methods() {
		for x := range 16 {
			b := fresh()
			out := method.Func.Call([]reflect.Value{reflect.ValueOf(b), reflect.ValueOf(x)})
			if !out[0].IsNil() && !reflect.DeepEqual(b, fresh()) {
				fmt.Println(method.Name)
				break
			}
		}
	}
}
`

// In a statement, COND is a condition, BODY more statements and CALL an earlier method.
var statements = []string{
	"b.n++", "*p++", "*p++", "s[0]++", "m[1]++", "*c.p++", "c.f()", "f()", "slices.Sort(s)", "_ = append(s[:1], 9)", "*items[0]++",
	"p = &b.n", "p = b.items[0]", "p = same(&b.s[1])", "put(&p, &b.n)", "p = new(0)", "p = c.p", "p = &s[0]",
	"s = b.s", "s = slices.Clone(b.s)", "m = b.m", "m = maps.Clone(b.m)", "items = slices.Clone(b.items)", "items = append(items[:0], p)",
	"c.p = p", "bump(p)()", "f = bump(p)", "for q := range b.each() { *q++ }", "for q := range b.each() { p = q }",
	"c = same(box{p, f})", "c.f = f", "f = func() { *p++ }", "f = func() { err = no }", "f = func() { ok = !ok }",
	"err = no", "err = nil", "err = wrap(err)", "swap(&err)", "err = b.step(COND)", "ok = b.try(COND)", "ok = COND", "err = CALL",
	"if COND { BODY }", "if COND { BODY } else { BODY }", "for range x & 3 { BODY }", "for range slices.Values(s) { BODY }",
	"if COND { return no }", "if COND { return nil }", "if err != nil { return err }", "if COND { return CALL }",
	"defer func() error { BODY; return nil }()", "defer swap(&err)", "defer f()",
	"err = run(func() error { BODY; return err })", "err = twice(func() error { BODY; return err })", "err = invert(func() error { return CALL })",
}

var conditions = []string{"x&1 > 0", "x&2 > 0", "x&4 > 0", "x&8 > 0", "ok", "!ok", "err == nil", "err != nil"}

func generateBody(r *rand.Rand, methodCount, depth, maxLength int) string {
	var lines []string
	for range 1 + r.IntN(maxLength) {
		line := statements[r.IntN(len(statements))]
		line = strings.Replace(line, "COND", conditions[r.IntN(len(conditions))], 1)
		line = strings.Replace(line, "CALL", fmt.Sprintf("b.M%d(x >> 1)", r.IntN(methodCount)), 1)
		for strings.Contains(line, "BODY") {
			inner := ""
			if depth > 0 {
				inner = generateBody(r, methodCount, depth-1, 2)
			}
			line = strings.Replace(line, "BODY", inner, 1)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// Generated methods are both executed and analyzed. Each one that writes and then returns an
// error at run time must be reported.
func TestAnalyzerIsSoundOnRandomMethods(t *testing.T) {
	const methodCount = 400
	r := rand.New(rand.NewPCG(3, 2))
	source := map[string]string{"M0": "func (b *B) M0(x int) error { return b.step(x&1 > 0) }\n"}
	program := harnessSource + source["M0"]
	for i := 1; i < methodCount; i++ {
		name := fmt.Sprint("M", i)
		source[name] = fmt.Sprintf(`func (b *B) %s(x int) (err error) {
p, s, m, items, f, ok := new(0), []int{2, 1}, map[int]int{}, []*int{new(0)}, func() {}, false
c := box{new(0), func() {}}
%s
_, _, _, _, _, _, _ = p, s, m, items, f, ok, c
return err
}
`, name, generateBody(r, i, 2, 14))
		program += source[name]
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/m\n\ngo 1.27\n"), 0o666))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(program), 0o666))
	run := exec.Command("go", "run", "-gcflags=-N -l", ".")
	run.Dir = dir
	out, err := run.CombinedOutput()
	require.NoError(t, err, "%s", out)

	methods := analysistest.Run(withoutFacts{t}, dir, mutation.New(), ".")[0].Result.(mutation.Result)["B"]
	violations, acceptedCount := strings.Fields(string(out)), 0
	for _, name := range violations {
		assert.NotNil(t, methods[name].Reject, "%s", source[name])
	}
	for name := range source {
		if methods[name].Reject == nil {
			acceptedCount++
		}
	}
	t.Logf("%d methods violate the rule at run time, %d accepted by the analyzer", len(violations), acceptedCount)
	assert.Greater(t, len(violations), methodCount/20)
	assert.Greater(t, acceptedCount, (methodCount-len(violations))/2, "an analyzer that reports every method would also be sound")
}
