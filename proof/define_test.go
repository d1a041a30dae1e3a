package proof_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/proof"
)

type sizeLimit struct {
	File  string
	limit *int // unexported, and behind a pointer
}

var maxSize = proof.Define("max-size", proof.Tooling, func(_ context.Context, p *proof.Pass, params sizeLimit) error {
	data, err := p.ReadFile(params.File)
	if len(data) > *params.limit {
		p.Failf(params.File, "too large")
	} else if err == nil {
		p.OK(params.File)
	}
	return err
})

func evaluateRoot(t *testing.T, r *repo, evidence ...proof.Primitive) *proof.Result {
	t.Helper()
	result, err := proof.Evaluate(t.Context(), newClaim("root").From(newClaim("a").By(evidence...)), r.opts)
	require.NoError(t, err)
	return result
}

func TestDefineKeysEveryField(t *testing.T) {
	r := newRepo(t, "in", "12345")
	assert.Equal(t, proof.Holds, evaluateRoot(t, r, maxSize(sizeLimit{"in", new(5)})).Root.Status)
	assert.Empty(t, collectReasons(evaluateRoot(t, r, maxSize(sizeLimit{"in", new(5)}))), "the address is not in the key")
	assert.Equal(t, proof.Fails, evaluateRoot(t, r, maxSize(sizeLimit{"in", new(4)})).Root.Status)

	both := evaluateRoot(t, r, maxSize(sizeLimit{"in", new(4)}), maxSize(sizeLimit{"in", new(5)}))
	assert.Len(t, both.Root.Parts[0].Evidence, 2)
	assert.Regexp(t, `^max-size:[0-9a-f]{12}$`, getFirstEvidence(both).Rule)
}

type keyedCallback struct {
	name string
	call func()
}

func (c keyedCallback) CacheKey() string { return c.name }

func getClause[Params any](params Params) string {
	return proof.Rule{}.Bind(params, func(context.Context, *proof.Pass, Params) error { return nil }).Rule().Clause
}

func TestParametersDifferExactlyWhenTheirClausesDo(t *testing.T) {
	type embedsTime struct {
		time.Time
		limit int
	}
	type embedsKeyer struct {
		keyedCallback
		limit int
	}
	type params struct {
		Names   []string
		Weights map[int]float64
		Pattern *regexp.Regexp
		Since   embedsTime
		Call    proof.Keyer
		Wrapped embedsKeyer
	}
	newVariants := func() []params {
		return []params{
			{}, {Names: []string{"a", "b"}}, {Names: []string{"ab"}}, {Names: []string{"ab", ""}},
			{Weights: map[int]float64{1: 2, 3: 4, 5: 6}}, {Weights: map[int]float64{1: 2, 3: 4, 5: 6.5}},
			{Pattern: regexp.MustCompile("a")}, {Pattern: regexp.MustCompile("b")},
			{Since: embedsTime{time.Unix(1, 0), 0}}, {Since: embedsTime{time.Unix(1, 0), 1}}, {Since: embedsTime{time.Unix(2, 0), 0}},
			{Call: keyedCallback{"a", func() {}}}, {Call: keyedCallback{"b", func() {}}},
			{Wrapped: embedsKeyer{limit: 1}}, {Wrapped: embedsKeyer{keyedCallback{name: "a"}, 1}},
		}
	}
	for i, a := range newVariants() {
		for j, b := range newVariants() {
			assert.Equal(t, i == j, getClause(a) == getClause(b), "%+v and %+v", a, b)
		}
	}
}

func TestParametersThatCannotBeKeyedAreAnError(t *testing.T) {
	type withFunction struct{ Accept func(string) bool }
	type ring struct{ next *ring }
	cycle := &ring{}
	cycle.next = cycle
	rule := proof.Rule{ID: "a", Kind: proof.Tooling}
	for expected, primitive := range map[string]proof.Primitive{
		"field Accept: a value of type func(string) bool": rule.Bind(withFunction{func(string) bool { return true }}, ignoreParams),
		"fmt.Stringer": rule.Bind(fmt.Stringer(time.Second), ignoreParams),
		"cycle":        rule.Bind(cycle, ignoreParams),
	} {
		assert.ErrorContains(t, proof.Check(newClaim("a").By(primitive)), expected)
	}
}

func ignoreParams[Params any](context.Context, *proof.Pass, Params) error { return nil }

type fileName string

func (f fileName) Label() string { return string(f) }

var (
	trimStep = proof.DefineStep("trim", func(_ context.Context, p *proof.Pass, file fileName) (string, error) {
		data, err := p.ReadFile(string(file))
		return strings.TrimSpace(string(data)), err
	})
	// followPointer reads the file that another file names.
	followPointer = proof.Define("follow", proof.Tooling, func(_ context.Context, p *proof.Pass, pointer fileName) error {
		name, err := trimStep(pointer).Get(p)
		if err != nil {
			return err
		}
		text, err := trimStep(fileName(name)).Get(p)
		return reportText(p, text, err)
	})
)

// recordEvents makes the repository's next evaluations append to the result.
func recordEvents(r *repo, kinds ...proof.EventKind) *[]string {
	events := new([]string)
	r.opts.OnEvent = func(e proof.Event) {
		if slices.Contains(kinds, e.Kind) {
			*events = append(*events, string(e.Kind)+" "+e.ID)
		}
	}
	return events
}

func TestADefinedStepRunsFromItsKey(t *testing.T) {
	for _, keepsSnapshot := range []bool{true, false} {
		r := newRepo(t, "pointer", "a", "a", "good", "b", "bad")
		evaluateRoot(t, r, followPointer("pointer"))
		if !keepsSnapshot {
			clone := newRepo(t, "pointer", "a", "a", "good", "b", "bad")
			clone.opts.Memo, r = r.opts.Memo, clone
		}
		started := recordEvents(r, proof.Started)
		r.write("a", "good\n")
		assert.Equal(t, proof.Holds, evaluateRoot(t, r, followPointer("pointer")).Root.Status)
		assert.Equal(t, []string{"started trim:a"}, *started, "the rule that gets it does not start")

		*started = nil
		r.write("pointer", "b")
		r.write("a", "edited, and no longer needed")
		assert.Equal(t, proof.Fails, evaluateRoot(t, r, followPointer("pointer")).Root.Status)
		assert.Equal(t, []string{"started trim:pointer", "started follow:pointer", "started trim:b"}, *started)
	}
}

func TestARuleNeedNotRepeatTheClauseOfItsStep(t *testing.T) {
	r := newRepo(t, "in", "12345")
	var completed atomic.Int64
	newSource := func(limit int) proof.Primitive {
		fits := proof.Step[bool]{ID: "fits", Clause: strconv.Itoa(limit), Run: func(_ context.Context, p *proof.Pass) (bool, error) {
			data, err := p.ReadFile("in")
			return len(data) <= limit, err
		}}
		outer := newStep("outer", fits.Get)
		return newLeaf("a", proof.Tooling, func(p *proof.Pass) error {
			ok, err := outer.Get(p)
			if err == nil {
				completed.Add(1)
			}
			return reportText(p, map[bool]string{true: "good"}[ok], err)
		})
	}
	for i, limit := range []int{5, 4, 5, 6, 4} {
		assert.Equal(t, limit >= 5, evaluateRoot(t, r, newSource(limit)).Root.Status == proof.Holds, "evaluation %d", i)
	}
	assert.EqualValues(t, 2, completed.Load(), "once for each result of the step")
}

func TestStepsDefinedTwiceDoNotRunEachOthersCode(t *testing.T) {
	newSource := func(prefix string) proof.Primitive {
		step := proof.DefineStep("twice", func(_ context.Context, p *proof.Pass, file fileName) (string, error) {
			data, err := p.ReadFile(string(file))
			return prefix + string(data), err
		})
		return proof.Rule{ID: "a", Kind: proof.Tooling}.Bind(prefix, func(_ context.Context, p *proof.Pass, _ string) error {
			text, err := step("in").Get(p)
			return reportText(p, text, err)
		})
	}
	r := newRepo(t, "in", "1")
	_, source, _ := newSource("bad"), newSource("good"), newSource("bad")
	evaluateRoot(t, r, source)
	r.write("in", "2")
	assert.Equal(t, proof.Holds, evaluateRoot(t, r, source).Root.Status)
}

var (
	settingsStep = proof.DefineStep("settings", func(_ context.Context, p *proof.Pass, _ struct{}) (proof.Table[string], error) {
		data, err := p.ReadFile("settings")
		table := proof.Table[string]{}
		for field := range strings.FieldsSeq(string(data)) {
			key, value, _ := strings.Cut(field, "=")
			table[key] = value
		}
		return table, err
	})
	isGoodSetting = proof.Define("setting", proof.Tooling, func(_ context.Context, p *proof.Pass, key fileName) error {
		value, err := proof.GetRow(p, settingsStep(struct{}{}), string(key))
		return reportText(p, value, err)
	})
)

func TestARowChangesOnlyItsDependents(t *testing.T) {
	r := newRepo(t, "settings", "a=good b=good")
	sources := []proof.Primitive{isGoodSetting("a"), isGoodSetting("b"), isGoodSetting("c")}
	evaluateRoot(t, r, sources...)
	for _, edit := range [][2]string{{"a=good b=good c=good", "setting:c"}, {"a=good b=bad c=good", "setting:b"}, {"b=bad c=good", "setting:a"}} {
		r.write("settings", edit[0])
		assert.Equal(t, map[string]string{"settings": "settings changed", edit[1]: "settings changed"}, collectReasons(evaluateRoot(t, r, sources...)))
	}
}

func TestMisuseOfAPassIsNeverGreen(t *testing.T) {
	inStep := func(misuse func(*proof.Pass)) func(*proof.Pass) error {
		return func(p *proof.Pass) error {
			p.OK("x")
			_, err := newStep("s", func(p *proof.Pass) (int, error) { misuse(p); return 0, nil }).Get(p)
			return err
		}
	}
	for expected, run := range map[string]func(*proof.Pass) error{
		"s reported an observation": inStep(func(p *proof.Pass) { p.Failf("x", "no") }),
		"s called Expect":           inStep(func(p *proof.Pass) { p.Expect("y") }),
		"s called Exempt":           inStep(func(p *proof.Pass) { p.Exempt("y", "later") }),
		`the observation of "y" has no valid Outcome`: func(p *proof.Pass) error {
			p.Report(proof.Observation{Subject: "y", Detail: "it is too large"})
			return reportOK(p)
		},
	} {
		evidence := getFirstEvidence(evaluateRoot(t, newRepo(t), newLeaf("a", proof.Tooling, run)))
		assert.Equal(t, proof.Open, evidence.Status)
		assert.Contains(t, evidence.Error, expected)
	}

	branch := proof.Branch{ID: "b", Build: func(_ context.Context, p *proof.Pass) ([]proof.Conclusion, error) {
		p.Failf("x", "no")
		return []proof.Conclusion{newAtomicClaim("a", proof.Tooling, reportOK)}, nil
	}}
	_, err := newBranchPlan(branch).Evaluate(t.Context(), newRepo(t).opts)
	assert.ErrorContains(t, err, "branch b reported an observation")
}

func TestARunThatRecordedNoInputIsNotReplayed(t *testing.T) {
	r := newRepo(t, "in", "good")
	readDirectly := func(*proof.Pass) (string, error) {
		data, err := os.ReadFile(r.path("in"))
		return string(data), err
	}
	parts := []proof.Conclusion{
		newAtomicClaim("leaf", proof.Tooling, func(p *proof.Pass) error { text, err := readDirectly(p); return reportText(p, text, err) }),
		newAtomicClaim("step", proof.Tooling, func(p *proof.Pass) error {
			text, err := newStep("read", readDirectly).Get(p)
			return reportText(p, text, err)
		}),
	}
	assert.Equal(t, proof.Holds, r.evaluate(parts...).Root.Status)
	r.write("in", "bad")
	result := r.evaluate(parts...)
	assert.Equal(t, []proof.Status{proof.Fails, proof.Fails}, []proof.Status{result.Root.Parts[0].Status, result.Root.Parts[1].Status})
	assert.Equal(t, "it recorded no input", collectReasons(result)["leaf"])
}
