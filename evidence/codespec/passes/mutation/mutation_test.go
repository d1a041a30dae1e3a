package mutation_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/warrantproof/warrant/evidence/codespec/passes/mutation"
)

// withoutFacts drops "unexpected fact" errors, so that the test data needs no expectation for each summary.
type withoutFacts struct{ *testing.T }

func (t withoutFacts) Errorf(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !strings.Contains(message, "unexpected fact") {
		t.Error(message)
	}
}

func TestAnalyzer(t *testing.T) {
	results := analysistest.Run(withoutFacts{t}, analysistest.TestData(), mutation.New(), "./a")
	result := results[0].Result.(mutation.Result)
	methods := result["B"]

	for _, name := range []string{"Lock", "RUnlock", "depth", "find"} {
		assert.Contains(t, methods, name)
		assert.Nil(t, methods[name].Write, name)
	}
	for _, name := range []string{"NeverRejects", "Locks", "Wraps", "UnderLock", "CommitsInDefer"} {
		if assert.NotNil(t, methods[name].Write, name) {
			assert.False(t, methods[name].Write.Undecided, name)
		}
	}
	for _, name := range []string{"NotifiesLast", "Overwrites"} {
		if assert.NotNil(t, methods[name].Write, name) {
			assert.True(t, methods[name].Write.Undecided, name)
		}
	}
	assert.NotNil(t, result["Unmarked"]["Bad"].Reject)
	for _, name := range []string{"Scan", "UnmarshalJSON"} {
		assert.True(t, result["Stored"][name].Decoder, name)
		assert.False(t, result["Parcel"][name].Decoder, name)
	}
}
