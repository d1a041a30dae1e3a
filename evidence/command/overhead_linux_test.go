package command_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/proof"
)

// BenchmarkOverhead runs each job untraced and traced in turn, and reports the ratio. The
// traced time covers the launch and the recording of every input, with file hashes cached as
// they are after a first validation.
func BenchmarkOverhead(b *testing.B) {
	requireTracing(b)
	for _, job := range []struct {
		name string
		cmd  command.Cmd
	}{
		// As a script test does, each round builds, vets and tests a new module.
		{"GoBuilds", newShellCmd(`for i in 1 2 3; do
			d=$(mktemp -d) && cp go.mod *.go $d && (cd $d && go vet . && go run . && go test .) && rm -r $d || exit
		done`)},
		// The worst case: with nothing to build, go mostly calls stat on the standard library.
		{"GoLists", newShellCmd(`for i in 1 2 3 4 5 6 7 8 9; do go list -deps . || exit; done`)},
		// The fixed cost, most of which is the start of the launcher.
		{"Start", command.Cmd{Args: []string{"true"}, Env: command.Environ(os.Environ())}},
		{"CPUBound", newHelperCmd(b, "spin")},
	} {
		b.Run(job.name, func(b *testing.B) {
			r := newRepo(b)
			r.runShell(`echo module m >go.mod
				echo 'package main; import "fmt"; func main() { fmt.Println() }' >m.go
				echo 'package main; import "testing"; func TestMain(*testing.M) { main() }' >m_test.go
				touch -t 202001010000 *`)
			job.cmd.Dir = r.root
			var untracedTime, tracedTime time.Duration
			source := proof.Rule{ID: "r", Kind: proof.Tooling}.Func(func(ctx context.Context, pass *proof.Pass) error {
				start := time.Now()
				res, err := command.Trace(ctx, pass, job.cmd)
				tracedTime += time.Since(start)
				pass.Volatile("it is being timed")
				if res.OK() {
					pass.OK("job")
				}
				return err
			})
			r.requireHolds(source)
			tracedTime = 0
			for b.Loop() {
				start := time.Now()
				require.True(b, runCmd(b, job.cmd).OK())
				untracedTime += time.Since(start)
				r.requireHolds(source)
			}
			b.ReportMetric(float64(tracedTime)/float64(untracedTime), "traced/plain")
		})
	}
}
