package proptest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// What gopter v0.2.11 printed, with most of the stack removed.
const gopterOutput = `+ a property with a name so long that the reporter has to break it: twice
   or more: OK, passed 100 tests.
Elapsed time: 99.279µs
! small: Falsified after 0 passed tests.
ARG_0: 100
ARG_0_ORIGINAL (4 shrinks): 602
name: 
Elapsed time: 23.245µs
! rare: Gave up after only 3 passed tests. 101 tests were discarded.
Elapsed time: 102.573µs
! panics: Error on property evaluation after 0 passed tests: Check
   paniced: boom
goroutine 20 [running]:
created by testing.(*T).Run in goroutine 1

ARG_0: 1
Elapsed time: 83.495µs
    properties.go:57: failed with initial seed: 7
`

func TestParseGopter(t *testing.T) {
	expected := []check{
		{tool: gopter, seed: "7", name: "a property with a name so long that the reporter has to break it: twice or more", cases: 100, message: "OK, passed 100 tests."},
		{tool: gopter, seed: "7", name: "small", failed: true, message: "Falsified after 0 passed tests.", counterexample: "ARG_0: 100, name: ", shrinks: "4"},
		{tool: gopter, seed: "7", name: "rare", failed: true, cases: 3, message: "Gave up after only 3 passed tests. 101 tests were discarded."},
		{tool: gopter, seed: "7", name: "panics", failed: true, message: "Error on property evaluation after 0 passed tests: Check paniced: boom", counterexample: "ARG_0: 1", shrinks: "0"},
	}
	assert.Equal(t, expected, parseOutput(gopterOutput))
	assert.Equal(t, expected, parseOutput(strings.ReplaceAll(gopterOutput, "\n", "\r\n")))
}

func FuzzParse(f *testing.F) {
	f.Add(gopterOutput)
	f.Add("[rapid] failed after 99999999999999999999 tests: x\n-rapid.seed=1\n#0: failed on input 1")
	f.Fuzz(func(t *testing.T, output string) {
		for _, c := range parseOutput(output) {
			assert.True(t, c.failed || strings.Contains(output, "OK, p") || c.tool == gopter, "%+v passed", c)
		}
	})
}
