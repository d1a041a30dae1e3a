package proof_test

import (
	"encoding/json/jsontext"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/proof"
)

// getThroughStep returns what a leaf gets from a step that gives value: once computed, and once replayed.
func getThroughStep[T any](t *testing.T, value T) (actual []T, err error) {
	r := newRepo(t)
	for _, id := range []string{"first", "second"} {
		_, evaluateErr := proof.Evaluate(t.Context(), newAtomicClaim(id, proof.Schema, func(p *proof.Pass) error {
			var v T
			v, err = newStep("step", func(p *proof.Pass) (T, error) {
				p.MarkPure()
				assert.True(t, id == "first" || err != nil, "it should replay")
				return value, nil
			}).Get(p)
			actual = append(actual, v)
			return err
		}), r.opts)
		require.NoError(t, evaluateErr)
	}
	return actual, err
}

func assertRoundTrip[T any](t *testing.T, value, expected T) {
	t.Helper()
	actual, err := getThroughStep(t, value)
	require.NoError(t, err)
	assert.Equal(t, []T{expected, expected}, actual)
}

func TestStepResultRoundTrips(t *testing.T) {
	type entry struct {
		Names []string
		Next  *int
		Raw   jsontext.Value
	}
	files := map[string]entry{"a\xff": {[]string{"b\xfe", ""}, new(3), []byte("{}")}, "c": {}, "d": {Names: []string{"e"}}}
	assertRoundTrip(t, files, files)

	type measure struct {
		At    time.Time
		Took  time.Duration
		Ratio float64
		By    map[int]any
	}
	m := measure{time.Date(2020, 1, 2, 3, 4, 5, 6, time.UTC), time.Second, 1.5, map[int]any{1: "x"}}
	assertRoundTrip(t, m, m)

	type ignored struct {
		Kept    string
		Dropped string `json:"-"`
	}
	assertRoundTrip(t, ignored{"a", "b"}, ignored{Kept: "a"})
	assertRoundTrip(t, make([]struct{}, 9), make([]struct{}, 9))
}

func TestAResultWithAnUnexportedFieldIsAnError(t *testing.T) {
	type finding struct{ Kept, dropped string }
	_, err := getThroughStep(t, map[string][]*finding{"a": {{Kept: "a", dropped: "b"}}})
	assert.ErrorContains(t, err, "the field dropped of proof_test.finding is unexported")
}

func TestAResultWithACycleIsAnError(t *testing.T) {
	type ring struct{ Next *ring }
	r := &ring{}
	r.Next = r
	_, err := getThroughStep(t, r)
	assert.ErrorContains(t, err, "cycle")
}
