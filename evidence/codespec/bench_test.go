package codespec_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/copylock"
	"golang.org/x/tools/go/analysis/passes/lostcancel"
	"golang.org/x/tools/go/analysis/passes/nilfunc"
	"golang.org/x/tools/go/analysis/passes/printf"

	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

// BenchmarkEditAgainstVet edits one package of golang.org/x/tools, and times the
// same analyzers here and under go vet. Each side gets an edit of its own, so each
// includes its compilation. peak-MB is the memory that this process obtained from the system,
// the first run from an empty memo included.
func BenchmarkEditAgainstVet(b *testing.B) {
	source, err := exec.Command("go", "list", "-m", "-f={{.Dir}}", "golang.org/x/tools").Output()
	require.NoError(b, err)
	tree := gotree.At(b, b.TempDir())
	require.NoError(b, os.CopyFS(tree.Root, os.DirFS(strings.TrimSpace(string(source)))))

	// printf and lostcancel have facts.
	analyzers := []*analysis.Analyzer{printf.Analyzer, lostcancel.Analyzer, copylock.Analyzer, nilfunc.Analyzer}
	runVet := func() {
		cmd := exec.Command("go", "vet", "-printf", "-lostcancel", "-copylocks", "-nilfunc", "./...")
		cmd.Dir = tree.Root
		output, err := cmd.CombinedOutput()
		require.NoError(b, err, "%s", output)
	}
	runWarrant := func() {
		result := runAnalysis(tree, analyzers...)
		require.Equal(b, proof.Holds, result.Root.Status, gotree.Show(result, "c"))
	}
	runVet()
	runWarrant()

	for _, file := range []string{"cover/profile.go", "go/ssa/doc.go"} {
		b.Run(filepath.Dir(file), func(b *testing.B) {
			timeEdit := func(run func()) time.Duration {
				tree.Append(file, fmt.Sprintf("\nfunc Edit%d() {}\n", time.Now().UnixNano()))
				start := time.Now()
				run()
				return time.Since(start)
			}
			var warrantTime, vetTime time.Duration
			for b.Loop() {
				warrantTime += timeEdit(runWarrant)
				vetTime += timeEdit(runVet)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(warrantTime.Seconds()/float64(b.N), "warrant-s")
			b.ReportMetric(vetTime.Seconds()/float64(b.N), "vet-s")
			b.ReportMetric(vetTime.Seconds()/warrantTime.Seconds(), "x-vet")
			b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
		})
	}
}
