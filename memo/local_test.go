package memo_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
)

func newKey(n int) proof.Key { return sha256.Sum256(fmt.Append(nil, n)) }

func listRecordFiles(t *testing.T, m *memo.Local) []string {
	names, err := filepath.Glob(filepath.Join(m.Dir, "??", "*"))
	require.NoError(t, err)
	return names
}

func TestCorruptRecordIsAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 100, 1 << 20} {
		m := &memo.Local{Dir: t.TempDir()}
		_, err := m.Get(t.Context(), newKey(1))
		require.ErrorIs(t, err, fs.ErrNotExist)
		data := bytes.Repeat([]byte("x"), size)
		require.NoError(t, m.Put(t.Context(), newKey(1), data))
		actual, err := m.Get(t.Context(), newKey(1))
		require.NoError(t, err)
		assert.Equal(t, string(data), string(actual))

		file := listRecordFiles(t, m)[0]
		original, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Less(t, len(original), 4096)
		for range 50 {
			corrupt, i := bytes.Clone(original), random.IntN(len(original))
			if corrupt[i] ^= 1 << random.IntN(8); random.IntN(2) == 0 {
				corrupt = original[:i]
			}
			require.NoError(t, os.WriteFile(file, corrupt, 0o600))
			_, err = m.Get(t.Context(), newKey(1))
			assert.ErrorContains(t, err, "corrupt")
		}
	}
}

func TestRecordUnderAnotherKeyIsCorrupt(t *testing.T) {
	m := &memo.Local{Dir: t.TempDir()}
	require.NoError(t, m.Put(t.Context(), newKey(1), []byte("one")))
	firstFile := listRecordFiles(t, m)[0]
	require.NoError(t, m.Put(t.Context(), newKey(2), []byte("two")))
	for _, file := range listRecordFiles(t, m) {
		if file != firstFile {
			require.NoError(t, os.Rename(firstFile, file))
		}
	}
	_, err := m.Get(t.Context(), newKey(2))
	assert.ErrorContains(t, err, "corrupt")
}

func TestConcurrentReadsAreNeverPartial(t *testing.T) {
	dir := t.TempDir()
	var wg sync.WaitGroup
	for n := range 8 {
		wg.Go(func() {
			m := &memo.Local{Dir: dir}
			for range 50 {
				assert.NoError(t, m.Put(t.Context(), newKey(1), bytes.Repeat([]byte{byte(n)}, 3000)))
				actual, err := m.Get(t.Context(), newKey(1))
				if assert.NoError(t, err) {
					assert.Equal(t, 3000, bytes.Count(actual, actual[:1]))
				}
			}
		})
	}
	wg.Wait()
}

func TestTrimEvictsLeastRecentlyUsed(t *testing.T) {
	m := &memo.Local{Dir: t.TempDir(), Limit: 20 * 4096}
	require.NoError(t, m.Put(t.Context(), newKey(-1), nil))
	require.NoError(t, m.Put(t.Context(), newKey(-2), nil))
	for i := range 100 {
		if i <= 10 {
			for _, file := range listRecordFiles(t, m) {
				require.NoError(t, os.Chtimes(file, time.Time{}, time.Now().Add(-48*time.Hour)))
			}
		}
		if i <= 15 {
			_, err := m.Get(t.Context(), newKey(-1))
			require.NoError(t, err, "a recently used record is not evicted")
		}
		require.NoError(t, m.Put(t.Context(), newKey(i), nil))
		usage, err := m.Usage()
		require.NoError(t, err)
		require.LessOrEqual(t, usage.Bytes, m.Limit)
	}
	_, err := m.Get(t.Context(), newKey(-2))
	assert.ErrorIs(t, err, fs.ErrNotExist)

	unrelatedFile := filepath.Join(m.Dir, "notes.txt")
	require.NoError(t, os.WriteFile(unrelatedFile, nil, 0o600))
	require.NoError(t, m.Clean())
	assert.Empty(t, listRecordFiles(t, m))
	assert.FileExists(t, unrelatedFile)
}

func ExampleLocal() {
	dir, err := os.MkdirTemp("", "memo")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	root := proof.Claim{ID: "store.exists", What: "It is there.", Why: "To show a replay.", Prevents: "Nothing."}.By(
		proof.Rule{ID: "exists", Kind: proof.Tooling}.Func(func(_ context.Context, p *proof.Pass) error {
			_, err := p.Stat("local.go")
			p.OK("local.go")
			return err
		}))
	for range 2 {
		result, err := proof.Evaluate(context.Background(), root, proof.Options{Memo: &memo.Local{Dir: dir}})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Root.Status, result.Stats.Hits, "hits")
	}
	// Output:
	// holds 0 hits
	// holds 1 hits
}

func TestConcurrentUpdatesAreAllKept(t *testing.T) {
	const processCount, goroutineCount, updateCount = 3, 4, 25
	if dir := os.Getenv("TEST_MEMO_DIR"); dir != "" {
		m := &memo.Local{Dir: dir}
		var wg sync.WaitGroup
		for range goroutineCount {
			wg.Go(func() {
				for range updateCount {
					assert.NoError(t, m.Update(t.Context(), newKey(1), func(record proof.Record) []byte { return append(bytes.Clone(record.Data), 'x') }))
				}
			})
		}
		wg.Wait()
		return
	}
	m := &memo.Local{Dir: filepath.Join(t.TempDir(), "memo")}
	var wg sync.WaitGroup
	for range processCount {
		wg.Go(func() {
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			cmd.Env = append(os.Environ(), "TEST_MEMO_DIR="+m.Dir)
			output, err := cmd.CombinedOutput()
			assert.NoError(t, err, "%s", output)
		})
	}
	wg.Wait()
	data, err := m.Get(t.Context(), newKey(1))
	require.NoError(t, err)
	assert.Len(t, data, processCount*goroutineCount*updateCount)
}

func TestUpdateReplacesCorruptRecord(t *testing.T) {
	m := &memo.Local{Dir: t.TempDir()}
	require.NoError(t, m.Put(t.Context(), newKey(1), []byte("old")))
	require.NoError(t, os.Truncate(listRecordFiles(t, m)[0], 6))
	require.NoError(t, m.Update(t.Context(), newKey(1), func(record proof.Record) []byte {
		assert.Zero(t, record)
		return []byte("new")
	}))
	require.NoError(t, m.Update(t.Context(), newKey(1), func(proof.Record) []byte { return nil }))
	data, err := m.Get(t.Context(), newKey(1))
	require.NoError(t, err)
	assert.Equal(t, "new", string(data))
}

func TestUpdateWorksWithoutLocks(t *testing.T) {
	m := &memo.Local{Dir: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(m.Dir, "locks"), nil, 0o600)) // no lock file can be created
	var wg sync.WaitGroup
	for range 10 {
		wg.Go(func() {
			assert.NoError(t, m.Update(t.Context(), newKey(1), func(record proof.Record) []byte { return append(bytes.Clone(record.Data), 'x') }))
		})
	}
	wg.Wait()
	data, err := m.Get(t.Context(), newKey(1))
	require.NoError(t, err)
	assert.Len(t, data, 10)
}
