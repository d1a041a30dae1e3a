package canfail_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/warrantproof/warrant/evidence/codespec/passes/canfail"
)

func TestAnalyzer(t *testing.T) {
	tests := canfail.Result{}
	for _, run := range analysistest.Run(t, analysistest.TestData(), canfail.New(), "./a") {
		maps.Copy(tests, run.Result.(canfail.Result))
	}
	assert.True(t, tests["TestMixed"].CanFail)
	assert.Equal(t, []string{canfail.Quick}, tests["TestMixed"].Uses)
	assert.True(t, tests["TestMixed/quick"].CanFail)
	assert.Contains(t, tests, "TestMixed/says_nothing")
	assert.False(t, tests["TestMixed/says_nothing"].CanFail)
	assert.Equal(t, "a_test.go:12", tests["TestEmpty"].At.String())

	for name, test := range tests {
		assert.Equal(t, strings.Contains(name, "Hollow"), test.CanFail && test.Hollow, name)
	}
	for name, expected := range map[string]int{"TestScaled": 25, "TestCounted": 3, "TestFewerWhenShort": 500, "TestMixed": 0} {
		assert.Equal(t, expected, tests[name].QuickCases, name)
	}
}
