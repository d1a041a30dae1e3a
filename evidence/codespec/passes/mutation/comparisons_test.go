package mutation_test

import (
	"fmt"
	"go/constant"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/warrantproof/warrant/evidence/codespec/passes/mutation"
)

// The bounds are two apart, so every range between them holds an integer.
func TestComparisonsAgreeWithEvaluation(t *testing.T) {
	operators := []token.Token{token.LSS, token.LEQ, token.EQL, token.NEQ, token.GEQ, token.GTR}
	var source strings.Builder
	source.WriteString("package a\ntype T struct{ n int }\nvar err error\n")
	expected := map[string]bool{}
	for _, first := range operators {
		for _, second := range operators {
			for _, bound := range []int64{-2, 0, 2} {
				name := fmt.Sprint("M", len(expected))
				fmt.Fprintf(&source, "func (t *T) %s(n int) error { if n %v 0 { t.n++ }; if n %v %d { return err }; return nil }\n", name, first, second, bound)
				expected[name] = false
				for n := int64(-3); n <= 3; n++ {
					value := constant.MakeInt64(n)
					if constant.Compare(value, first, constant.MakeInt64(0)) && constant.Compare(value, second, constant.MakeInt64(bound)) {
						expected[name] = true
					}
				}
			}
		}
	}
	dir, cleanup, err := analysistest.WriteFiles(map[string]string{"a/a.go": source.String()})
	require.NoError(t, err)
	defer cleanup()
	actual := map[string]bool{}
	for name, method := range analysistest.Run(withoutFacts{t}, dir, mutation.New(), "a")[0].Result.(mutation.Result)["T"] {
		actual[name] = method.Reject != nil
	}
	assert.Equal(t, expected, actual)
}
