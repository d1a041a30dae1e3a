package project_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
)

// Each edit breaks one thing in the booking example. Of the claims about its
// architecture and features, only the right ones may notice.
func TestBreakingTheBookingExample(t *testing.T) {
	t.Parallel()
	tree := gotree.At(t, t.TempDir())
	require.NoError(t, os.CopyFS(tree.Root, os.DirFS("../examples/booking")))
	p, err := project.Open(tree.Root, project.Options{Home: t.TempDir()})
	require.NoError(t, err)
	unproved := func(t *testing.T) string {
		result, err := p.Evaluate(t.Context(), project.Request{Only: []string{"architecture.is_sound", "pages.match_router", "commands.match_binary"}})
		require.NoError(t, err)
		require.NotNil(t, result.Root.Find("booking.invariants_hold"))
		var claims []string
		for node := range result.Root.All() {
			if len(node.Evidence) > 0 && node.Status != proof.Holds {
				claims = append(claims, node.ID+" "+node.Status.Mark())
			}
		}
		return strings.Join(claims, ", ")
	}
	require.Empty(t, unproved(t))

	for _, c := range []struct{ name, file, old, with, expected string }{
		{"an undeclared command", "booking/booking.go", "// Room returns", "func (b *Booking) Extend() { b.nights++ }\n\n// Room returns",
			"booking.code_conforms ✗"},
		{"a write before a rejection", "booking/booking.go", "	if now.Before(b.arrival) {", "	b.guest += \"\"\n	if now.Before(b.arrival) {",
			"booking.no_mutation_on_reject ✗"},
		{"a broken invariant", "booking/booking.go", "b.refund = b.Deposit()", "b.refund = b.nights * b.Deposit()",
			"refund-within-deposit.holds ✗"},
		{"a test that cannot fail", "booking/invariants_test.go", `t.Errorf("got %v", err)`, `t.Logf("got %v", err)`,
			"at-least-one-night.holds ?"},
		{"a moved route", "web/web.go", `"GET /rooms"`, `"GET /suites"`, "pages.match_router ✗"},
		{"a renamed command", "cmd/booking/main.go", `Use: "list"`, `Use: "ls"`, "commands.match_binary ✗"},
		{"a renamed flag", "cmd/booking/main.go", `"address"`, `"listen"`, "commands.match_binary ✗"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tree.Replace(c.file, c.old, c.with)
			defer tree.Replace(c.file, c.with, c.old)
			assert.Equal(t, c.expected, unproved(t))
		})
	}
}
