package ledgertext_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/cli/internal/ledgertext"
	"github.com/warrantproof/warrant/ledger"
)

func TestStoredTextIsEscaped(t *testing.T) {
	const forged = "x\nvalidation 9 passed\r\x1b[2J"
	grounds := ledger.Grounds{Basis: ledger.BasisOverride, Override: &ledger.Override{Reason: forged, Waived: []string{forged}}}
	run := ledger.Run{Note: forged, Grounds: &grounds, Context: ledger.Context{
		Title: forged, Text: forged, Unknown: forged, Obligations: []string{forged},
		Earlier: []ledger.Attempt{{Note: forged, Failures: []ledger.Failure{{What: forged, Output: forged}}}},
	}}
	text := ledgertext.FormatTask(ledger.Task{Title: forged, Text: forged, Done: &ledger.Completion{Grounds: grounds}}, []ledger.Run{run}) +
		ledgertext.FormatRunContext(run) + ledgertext.FormatArtifact(ledger.Artifact{Name: forged}) + ledgertext.FormatList(forged, []string{forged}) +
		ledgertext.FormatValidation(ledger.Validation{Summary: forged, Dismissed: forged, Command: []string{forged}, Detail: forged})
	assert.NotContains(t, text, "\nvalidation 9")
	assert.False(t, strings.ContainsAny(text, "\r\x1b"))
}

func TestRunContextLimitsDetail(t *testing.T) {
	var c ledger.Context
	for range 20 {
		c.Obligations = append(c.Obligations, "tests.pass ✗ TestRefund\n  the detail")
	}
	text := ledgertext.FormatRunContext(ledger.Run{Context: c})
	assert.Equal(t, 20, strings.Count(text, "TestRefund"))
	assert.Equal(t, 3, strings.Count(text, "the detail"))
}
