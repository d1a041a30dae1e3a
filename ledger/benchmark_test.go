package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/ledger"
)

// BenchmarkLargeLedger compares a ledger that has 100,000 executions in one run with a new one.
// Each operation opens and closes the ledger, as the command line does. Process startup is
// excluded, because it would only bring the ratio closer to 1.
func BenchmarkLargeLedger(b *testing.B) {
	succeeds := ledger.Command{Args: []string{"true"}}
	empty, large := startRun(b), startRun(b)
	must(large.Exec(large.ctx, 1, succeeds))(b)
	require.NoError(b, large.DuplicateExecution(large.ctx, 1, selectSize(100_000, 1000)))
	require.NoError(b, empty.Close())
	require.NoError(b, large.Close())

	compare := func(name string, action func(*testing.B, *ledger.Ledger)) {
		b.Run(name, func(b *testing.B) {
			var elapsed [2]time.Duration
			for b.Loop() {
				for i, s := range []*fixture{empty, large} {
					startTime := time.Now()
					l := must(ledger.Open(s.ctx, s.config))(b)
					action(b, l)
					require.NoError(b, l.Close())
					elapsed[i] += time.Since(startTime)
				}
			}
			b.ReportMetric(float64(elapsed[1])/float64(elapsed[0]), "large/empty")
		})
	}
	compare("show", func(b *testing.B, l *ledger.Ledger) { must(l.Review(b.Context(), 1, 10))(b) })
	compare("exec", func(b *testing.B, l *ledger.Ledger) { must(l.Exec(b.Context(), 1, succeeds))(b) })
}

func selectSize(full, short int) int {
	if testing.Short() {
		return short
	}
	return full
}
