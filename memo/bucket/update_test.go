package bucket_test

import (
	"crypto"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/s3test"
	"github.com/warrantproof/warrant/memo/bucket"
	"github.com/warrantproof/warrant/proof"
)

func appendText(text string) func(proof.Record) []byte {
	return func(record proof.Record) []byte { return append(slices.Clone(record.Data), text...) }
}

func assertRecord(t *testing.T, b *bucket.Bucket, key proof.Key, expected string) {
	t.Helper()
	data, err := b.Get(t.Context(), key)
	require.NoError(t, err)
	assert.Equal(t, expected, string(data))
}

// testUpdate runs in a directory and in S3. getURL returns the URL of an empty store.
func testUpdate(t *testing.T, getURL func(name string) string) {
	t.Run("concurrent updates are all kept", func(t *testing.T) {
		const updateCount = 20
		var wg sync.WaitGroup
		for _, letter := range []string{"a", "b"} {
			b := openBucket(t, getURL("concurrent"), ciKey, ciKey)
			for range updateCount {
				wg.Go(func() {
					assert.NoError(t, b.Update(t.Context(), proof.Key{1}, func(record proof.Record) []byte {
						time.Sleep(time.Millisecond) // makes the other Bucket's read overlap
						return appendText(letter)(record)
					}))
					assert.NoError(t, b.Err())
				})
			}
		}
		wg.Wait()
		data, err := openBucket(t, getURL("concurrent"), nil, ciKey).Get(t.Context(), proof.Key{1})
		require.NoError(t, err)
		slices.Sort(data)
		assert.Equal(t, strings.Repeat("a", updateCount)+strings.Repeat("b", updateCount), string(data))
	})
	t.Run("modify receives the signer, and nil keeps the record", func(t *testing.T) {
		require.NoError(t, openBucket(t, getURL("signer"), otherKey, otherKey).Put(t.Context(), proof.Key{1}, []byte("x")))
		b := openBucket(t, getURL("signer"), ciKey, ciKey, otherKey)
		var received proof.Record
		require.NoError(t, b.Update(t.Context(), proof.Key{1}, func(record proof.Record) []byte {
			received = record
			return nil
		}))
		stored, err := b.GetSigned(t.Context(), proof.Key{1})
		require.NoError(t, err)
		assert.Equal(t, received, stored)
		assert.Equal(t, "x", string(stored.Data))
		assert.True(t, b.Trusts(stored.Signer))
		assert.False(t, openBucket(t, getURL("signer"), ciKey, ciKey).Trusts(stored.Signer))
	})
	t.Run("a record of an untrusted key is replaced", func(t *testing.T) {
		require.NoError(t, openBucket(t, getURL("replaced"), otherKey, otherKey).Put(t.Context(), proof.Key{1}, []byte("x")))
		b := openBucket(t, getURL("replaced"), ciKey, ciKey)
		require.NoError(t, b.Update(t.Context(), proof.Key{1}, func(record proof.Record) []byte {
			assert.Zero(t, record)
			return []byte("y")
		}))
		assertRecord(t, b, proof.Key{1}, "y")
		assert.NoError(t, b.Err())
	})
}

// testConditionalWrite changes the object between the read and the write of an update.
func testConditionalWrite(t *testing.T, url string) {
	first, second := openBucket(t, url, ciKey, ciKey), openBucket(t, url, ciKey, ciKey)
	for _, expected := range []string{"21", "2121"} { // If-None-Match, then If-Match
		callCount := 0
		require.NoError(t, first.Update(t.Context(), proof.Key{1}, func(record proof.Record) []byte {
			if callCount++; callCount == 1 {
				require.NoError(t, second.Update(t.Context(), proof.Key{1}, appendText("2")))
			}
			return appendText("1")(record)
		}))
		assert.Equal(t, 2, callCount)
		assertRecord(t, first, proof.Key{1}, expected)
	}
	err := first.Update(t.Context(), proof.Key{1}, func(proof.Record) []byte {
		require.NoError(t, second.Update(t.Context(), proof.Key{1}, appendText("2")))
		return []byte("1")
	})
	require.ErrorContains(t, err, "another writer changed the object in each of 16 attempts")
	assert.NoError(t, first.Err(), "a conflict is not a failure of the store")
	assert.NoError(t, first.Update(t.Context(), proof.Key{2}, appendText("1")))
}

func TestUpdateReplacesCorruptRecord(t *testing.T) {
	dir, url := createStoreDirectory(t)
	b := openBucket(t, url, ciKey, ciKey)
	for _, size := range []int64{10, bucket.MaxSize + 1} {
		require.NoError(t, b.Put(t.Context(), proof.Key{}, []byte("x")))
		require.NoError(t, os.Truncate(filepath.Join(dir, "memo", "v1", "00", strings.Repeat("0", 62)), size))
		require.NoError(t, b.Update(t.Context(), proof.Key{}, appendText("y")))
		assertRecord(t, b, proof.Key{}, "y")
	}
}

func TestUpdateWorksWithoutLocks(t *testing.T) {
	dir, url := createStoreDirectory(t)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "memo"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "memo", "locks"), nil, 0o600)) // no lock file can be created
	b := openBucket(t, url, ciKey, ciKey)
	var wg sync.WaitGroup
	for range 10 {
		wg.Go(func() { assert.NoError(t, b.Update(t.Context(), proof.Key{}, appendText("x"))) })
	}
	wg.Wait()
	assertRecord(t, b, proof.Key{}, strings.Repeat("x", 10))
	assert.NoError(t, b.Err())
}

func TestLockFilesAreWritableByAllUsers(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir, url := createStoreDirectory(t)
	require.NoError(t, openBucket(t, url, ciKey, ciKey).Update(t.Context(), proof.Key{}, appendText("x")))
	getMode := func(name string) os.FileMode {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		return info.Mode()
	}
	assert.Equal(t, os.FileMode(0o666), getMode("memo/locks/00"))
	assert.Equal(t, getMode("memo/v1"), getMode("memo/locks"))
}

func TestWaitForLockTimesOut(t *testing.T) {
	_, url := createStoreDirectory(t)
	holder := openBucket(t, url, ciKey, ciKey)
	waiter, err := bucket.Open(url, bucket.Options{Signer: ciKey, Trusted: []crypto.PublicKey{ciKey.Public()}, Timeout: 100 * time.Millisecond})
	require.NoError(t, err)
	defer waiter.Close()
	require.NoError(t, holder.Update(t.Context(), proof.Key{}, func(proof.Record) []byte {
		assert.ErrorContains(t, waiter.Update(t.Context(), proof.Key{}, appendText("waiter")), "within 100ms")
		return []byte("1")
	}))
	require.NoError(t, holder.Update(t.Context(), proof.Key{}, appendText("2")), "the waiter releases the lock")
	assertRecord(t, holder, proof.Key{}, "12")
}

// startMockServer returns the URL of an S3 bucket that handler serves.
func startMockServer(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return "s3://mock" + s3test.Client(t, server.URL)
}

func TestUpdateWorksWithoutConditionalWrites(t *testing.T) {
	var objects sync.Map
	var rejectedCount atomic.Int32
	b := openBucket(t, startMockServer(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		stored, exists := objects.Load(r.URL.Path)
		switch {
		case r.Header.Get("If-Match") != "" || r.Header.Get("If-None-Match") != "":
			rejectedCount.Add(1)
			w.WriteHeader(http.StatusNotImplemented)
		case r.Method == http.MethodPut:
			objects.Store(r.URL.Path, body)
		case exists:
			w.Header().Set("ETag", `"1"`)
			fmt.Fprintf(w, "%s", stored)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}), ciKey, ciKey)
	for range 3 {
		require.NoError(t, b.Update(t.Context(), proof.Key{}, appendText("x")))
	}
	assertRecord(t, b, proof.Key{}, "xxx")
	assert.EqualValues(t, 1, rejectedCount.Load())
	assert.NoError(t, b.Err())
}

func TestUpdateKeepsRecordThatItCannotRead(t *testing.T) {
	b := openBucket(t, startMockServer(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, http.MethodGet, r.Method)
		w.WriteHeader(http.StatusForbidden)
	}), ciKey, ciKey)
	assert.ErrorContains(t, b.Update(t.Context(), proof.Key{}, appendText("x")), "Forbidden")
}

func TestReadOnlyUpdateMakesNoRequest(t *testing.T) {
	url := startMockServer(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("unexpected request %s %s", r.Method, r.URL) })
	for _, signer := range []crypto.Signer{nil, otherKey} {
		assert.NoError(t, openBucket(t, url, signer, ciKey).Update(t.Context(), proof.Key{}, func(proof.Record) []byte {
			t.Error("Update called modify")
			return []byte("x")
		}))
	}
}
