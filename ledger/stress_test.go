//go:build unix

package ledger_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/ledger"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "worker" {
		if err := runWorker(os.Args[2], os.Args[3], os.Args[4]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

// runWorker is the main function of a worker process. It opens the ledger for each record, as the
// command line does, and prints a line for each acknowledged record.
func runWorker(job, dir, root string) error {
	ctx := context.Background()
	withLedger := func(action func(*ledger.Ledger) error) error {
		l, err := ledger.Open(ctx, ledger.Config{Dir: dir, Root: root, Prover: &testProver{root: root}})
		if err != nil {
			return err
		}
		defer l.Close()
		return action(l)
	}
	run, count := 1, 1<<30
	switch name, size, _ := strings.Cut(job, "="); name {
	case "race":
		count = 5
		if err := withLedger(func(l *ledger.Ledger) error {
			task, err := l.AddTask(ctx, ledger.NewTask{Title: "Race"})
			if err != nil {
				return err
			}
			r, err := l.Claim(ctx, task.Number, "")
			run = r.Number
			return err
		}); err != nil {
			return err
		}
	case "claim":
		return withLedger(func(l *ledger.Ledger) error { return getError(l.Claim(ctx, 1, "")) })
	case "artifact":
		return withLedger(func(l *ledger.Ledger) error { return getError(l.AddArtifact(ctx, 1, size)) })
	case "limit":
		count = 1000
		var limit syscall.Rlimit
		if _, err := fmt.Sscan(size+" "+size, &limit.Cur, &limit.Max); err != nil {
			return err
		}
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
			return err
		}
	case "flood":
		err := withLedger(func(l *ledger.Ledger) error { return getError(l.Exec(ctx, 1, newShellCommand("yes | head -c "+size))) })
		status, _ := os.ReadFile("/proc/self/status")
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		fmt.Println(peak)
		return err
	}
	for i := range count {
		word := fmt.Sprintf("%d-%d", os.Getpid(), i)
		if err := withLedger(func(l *ledger.Ledger) error {
			e, err := l.Exec(ctx, run, ledger.Command{Args: []string{"echo", word}})
			if err == nil {
				fmt.Println(run, e.Number, word)
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

type worker struct {
	*exec.Cmd
	lines  *bufio.Scanner
	stderr strings.Builder
}

func startWorker(t testing.TB, job string, c ledger.Config) *worker {
	w := &worker{Cmd: exec.CommandContext(t.Context(), must(os.Executable())(t), "worker", job, c.Dir, c.Root)}
	w.Stderr = &w.stderr
	w.lines = bufio.NewScanner(must(w.StdoutPipe())(t))
	require.NoError(t, w.Start())
	return w
}

func (w *worker) waitForExit() (acknowledged []string, err error) {
	for w.lines.Scan() {
		acknowledged = append(acknowledged, w.lines.Text())
	}
	if err := w.Wait(); err != nil {
		return acknowledged, fmt.Errorf("%w: %s", err, w.stderr.String())
	}
	return acknowledged, nil
}

// requireStored checks that every acknowledged execution is stored, with its output.
func (s *fixture) requireStored(acknowledged []string) {
	for _, line := range acknowledged {
		var run, number int
		var word string
		must(fmt.Sscan(line, &run, &number, &word))(s.t)
		e := must(s.Execution(s.ctx, run, number))(s.t)
		require.Equal(s.t, ledger.Passed, e.Status)
		require.Equal(s.t, word+"\n", s.readLog(e.Stdout))
	}
	s.requireIntact()
}

func TestConcurrentProcessesCreateLedger(t *testing.T) {
	config := ledger.Config{Dir: filepath.Join(t.TempDir(), "new"), Root: t.TempDir()}
	var workers []*worker
	for range selectSize(16, 4) {
		workers = append(workers, startWorker(t, "race", config))
	}
	var acknowledged []string
	for _, w := range workers {
		acknowledged = append(acknowledged, must(w.waitForExit())(t)...)
	}
	require.Len(t, acknowledged, 5*len(workers))
	s := openFixture(t, config)
	s.requireStored(acknowledged)
	assert.Len(t, must(s.ActiveRuns(s.ctx))(t), len(workers))
}

func TestOnlyOneConcurrentClaimSucceeds(t *testing.T) {
	s := newFixture(t)
	s.addTask()
	var workers []*worker
	for range selectSize(16, 4) {
		workers = append(workers, startWorker(t, "claim", s.config))
	}
	successCount := 0
	for _, w := range workers {
		if _, err := w.waitForExit(); err == nil {
			successCount++
		} else {
			assert.ErrorContains(t, err, "run 1 is active")
		}
	}
	assert.Equal(t, 1, successCount)
}

func TestKilledWritersLoseNothing(t *testing.T) {
	s := startRun(t)
	require.NoError(t, s.Close()) // so that each writer recovers from the last
	random := rand.New(rand.NewPCG(1, 2))
	var acknowledged []string
	for range selectSize(100, 10) {
		w := startWorker(t, "loop", s.config)
		// Time the kill from the first record, so that it falls among writes however slow the machine is.
		require.True(t, w.lines.Scan(), "the writer could not record anything")
		acknowledged = append(acknowledged, w.lines.Text())
		time.Sleep(time.Duration(random.Int64N(int64(30 * time.Millisecond))))
		require.NoError(t, w.Process.Kill())
		lines, err := w.waitForExit()
		require.ErrorContains(t, err, "killed")
		acknowledged = append(acknowledged, lines...)
	}
	s = openFixture(t, s.config)
	s.requireStored(acknowledged)
	all := must(s.Executions(s.ctx, 1, ledger.Page{Limit: 1 << 30}))(t)
	interrupted := slices.DeleteFunc(all, func(e ledger.Execution) bool { return e.Status != ledger.Interrupted })
	t.Logf("%d acknowledged, %d interrupted", len(acknowledged), len(interrupted))
	s.validateScript(1, "true")
	s.requireRunSucceeds(1)
}

func TestPartialCopyIsRemovedAfterKill(t *testing.T) {
	s := startRun(t)
	large := filepath.Join(t.TempDir(), "large")
	require.NoError(t, os.WriteFile(large, nil, 0o600))
	require.NoError(t, os.Truncate(large, ledger.MaxArtifact))
	partial := func() []string { return must(filepath.Glob(filepath.Join(s.config.Dir, "*", "partial-*")))(t) }
	w := startWorker(t, "artifact="+large, s.config)
	require.Eventually(t, func() bool { return len(partial()) > 0 }, time.Minute, time.Millisecond)
	require.NoError(t, w.Process.Kill())
	require.ErrorContains(t, getError(w.waitForExit()), "killed")
	require.NotEmpty(t, partial())

	must(s.Exec(s.ctx, 1, newShellCommand("echo next")))(t)
	assert.Empty(t, partial())
	s.requireIntact()
}

// A limit on the size of files simulates a full disk. Each limit makes a different write fail.
func TestFullDiskLosesNothing(t *testing.T) {
	for kib := 0; kib <= 88; kib += selectSize(8, 44) {
		s := startRun(t)
		require.NoError(t, s.Close())
		acknowledged, err := startWorker(t, "limit="+strconv.Itoa(kib<<10), s.config).waitForExit()
		require.ErrorContains(t, err, "ledger.db", "with %d KiB", kib)
		t.Logf("%d KiB: %d acknowledged, then %v", kib, len(acknowledged), err)

		s = openFixture(t, s.config)
		s.requireStored(acknowledged)
		s.validateScript(1, "true")
		s.requireRunSucceeds(1)
	}
}

func BenchmarkGigabyteOfOutput(b *testing.B) {
	s := startRun(b)
	for b.Loop() {
		var kib float64
		if _, err := fmt.Sscan(must(startWorker(b, "flood=1000000000", s.config).waitForExit())(b)[0], &kib); err != nil {
			b.Skip("this system does not report peak memory")
		}
		b.ReportMetric(kib/1024, "peak-MiB")
	}
}
