package certificate_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/proof"
)

// evaluateLargeProject evaluates a repository with ten files and ten tests in each package.
func evaluateLargeProject(t testing.TB, fileCount int) (dir string, result *proof.Result) {
	content := map[string]string{}
	var parts []proof.Conclusion
	for p := range fileCount / 10 {
		var names []string
		for f := range 10 {
			content[fmt.Sprintf("internal/package%04d/file%d.go", p, f)] = fmt.Sprint(p, f)
			names = append(names, fmt.Sprint("TestSomethingWorks", f))
		}
		parts = append(parts, newTestsClaim(fmt.Sprintf("example.com/shop/internal/package%04d.tests_pass", p), strings.Join(names, " ")))
	}
	dir = writeTempDir(t, content)
	result = evaluateTree(t, proof.Tree{Root: newRoot(parts...)}, proof.Options{Root: dir})
	for i, f := range result.Manifest {
		reads := &result.Root.Parts[i/10].Evidence[0].Reads
		reads.Files = append(reads.Files, f.Path)
	}
	return dir, result
}

func TestSizeGrowsLinearly(t *testing.T) {
	_, small := evaluateLargeProject(t, 100)
	_, big := evaluateLargeProject(t, 1000)
	require.Less(t, len(signResult(t, big)), 11*len(signResult(t, small)))
}

// BenchmarkVerify reports the time to verify as a multiple of git status on the same 10,000 files.
func BenchmarkVerify(b *testing.B) {
	dir, result := evaluateLargeProject(b, 10_000)
	git := func(args ...string) {
		cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"}, args...)...)
		cmd.Dir = dir
		require.NoError(b, cmd.Run())
	}
	git("init")
	git("add", ".")
	git("commit", "-m", "files")
	git("status")
	data, key := signResult(b, result), newKey(1).Public()
	var status time.Duration
	for b.Loop() {
		_, err := certificate.Verify(data, key)
		require.NoError(b, err)
		b.StopTimer()
		start := time.Now()
		git("status")
		status += time.Since(start)
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(status), "x-git-status")
	b.ReportMetric(float64(len(data))/1e6, "MB")
}

func BenchmarkNewAndSign(b *testing.B) {
	_, result := evaluateLargeProject(b, 10_000)
	for b.Loop() {
		signResult(b, result)
	}
}
