package bucket_test

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ed25519"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/s3test"
	"github.com/warrantproof/warrant/internal/wire"
	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/memo/bucket"
	"github.com/warrantproof/warrant/proof"
)

var (
	ciKey    = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, 32))
	otherKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{2}, 32))
)

func openBucket(t *testing.T, url string, signer crypto.Signer, trusted ...crypto.Signer) *bucket.Bucket {
	opts := bucket.Options{Signer: signer, Timeout: time.Minute}
	for _, key := range trusted {
		opts.Trusted = append(opts.Trusted, key.Public())
	}
	b, err := bucket.Open(url, opts)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	return b
}

func createStoreDirectory(t *testing.T) (dir, url string) {
	dir = t.TempDir()
	return dir, "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/")
}

const leafCount = 12

// evaluateOnNewMachine evaluates a fixed tree in a new checkout with an empty memo, and counts the leaves that ran.
func evaluateOnNewMachine(t *testing.T, shared proof.Memo, shard proof.Shard) (result *proof.Result, runCount int) {
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "input"), []byte("same"), 0o600))
	var count atomic.Int32
	var rules []proof.Primitive
	for i := range leafCount {
		rules = append(rules, proof.Rule{ID: fmt.Sprint("rule", i), Kind: proof.Tooling}.Func(func(_ context.Context, p *proof.Pass) error {
			count.Add(1)
			p.OK("input")
			_, err := p.ReadFile("input")
			return err
		}))
	}
	tree := proof.Tree{Root: proof.Claim{ID: "root", What: "w", Why: "w", Prevents: "p"}.By(rules...), Shard: shard}
	plan := proof.Plan{Build: func(context.Context, *proof.Pass) (proof.Tree, error) { return tree, nil }}
	result, err := plan.Evaluate(t.Context(), proof.Options{Root: root, Memo: &memo.Local{Dir: t.TempDir()}, Shared: shared})
	require.NoError(t, err)
	return result, int(count.Load())
}

func TestDirectoryStore(t *testing.T) {
	_, url := createStoreDirectory(t)
	testSharing(t, url)
}

func TestS3Store(t *testing.T) {
	server := s3test.Start(t)
	testSharing(t, "s3://"+s3test.Bucket+server)

	t.Run("conditional writes", func(t *testing.T) { testConditionalWrite(t, "s3://"+s3test.Bucket+"/conditional"+server) })
	t.Run("wrong credentials", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
		b := openBucket(t, "s3://"+s3test.Bucket+"/shards"+server, ciKey, ciKey)
		result, runCount := evaluateOnNewMachine(t, b, proof.Shard{})
		assert.Equal(t, proof.Holds, result.Root.Status)
		assert.Equal(t, leafCount, runCount)
		assert.ErrorContains(t, b.Err(), "SignatureDoesNotMatch")
	})
}

func testSharing(t *testing.T, url string) {
	getURL := func(name string) string {
		base, query, _ := strings.Cut(url, "?")
		return base + "/" + name + "?" + query
	}
	testUpdate(t, getURL)
	t.Run("a second machine runs nothing", func(t *testing.T) {
		first, runCount := evaluateOnNewMachine(t, openBucket(t, getURL("second"), ciKey, ciKey), proof.Shard{})
		require.Empty(t, first.Warnings)
		require.Equal(t, leafCount, runCount)
		second, runCount := evaluateOnNewMachine(t, openBucket(t, getURL("second"), nil, otherKey, ciKey), proof.Shard{})
		assert.Zero(t, runCount)
		assert.Equal(t, first.Fingerprint, second.Fingerprint)
	})
	t.Run("shards cover every rule", func(t *testing.T) {
		totalRunCount := 0
		for i := 1; i <= 3; i++ {
			result, runCount := evaluateOnNewMachine(t, openBucket(t, getURL("shards"), ciKey, ciKey), proof.Shard{Index: i, Count: 3})
			assert.Equal(t, proof.Open, result.Root.Status)
			totalRunCount += runCount
		}
		assert.Equal(t, leafCount, totalRunCount)
		result, runCount := evaluateOnNewMachine(t, openBucket(t, getURL("shards"), nil, ciKey), proof.Shard{})
		assert.Zero(t, runCount)
		assert.Equal(t, proof.Holds, result.Root.Status)
	})
	t.Run("an untrusted key's records are misses", func(t *testing.T) {
		evaluateOnNewMachine(t, openBucket(t, getURL("untrusted"), otherKey, otherKey), proof.Shard{})
		result, runCount := evaluateOnNewMachine(t, openBucket(t, getURL("untrusted"), nil, ciKey), proof.Shard{})
		assert.Equal(t, leafCount, runCount)
		assert.Contains(t, result.Stats.Misses[0].Reason, "which is not trusted")
	})
	t.Run("an untrusted job writes nothing", func(t *testing.T) {
		b := openBucket(t, getURL("reader"), otherKey, ciKey)
		assert.False(t, b.Writes())
		require.NoError(t, b.Put(t.Context(), proof.Key{1}, []byte("x")))
		require.NoError(t, b.PutCertificate(t.Context(), []byte("x")))
		b = openBucket(t, getURL("reader"), otherKey, otherKey)
		_, err := b.Get(t.Context(), proof.Key{1})
		assert.ErrorIs(t, err, fs.ErrNotExist)
		_, err = b.Certificate(t.Context(), certificate.Hash([]byte("x")))
		assert.ErrorIs(t, err, fs.ErrNotExist)
		assert.NoError(t, b.Err())
	})
	t.Run("certificates are read by hash", func(t *testing.T) {
		data := []byte(strings.Repeat("certificate", 1000))
		require.NoError(t, openBucket(t, getURL("certificates"), ciKey, ciKey).PutCertificate(t.Context(), data))
		actual, err := openBucket(t, getURL("certificates"), nil).Certificate(t.Context(), certificate.Hash(data))
		require.NoError(t, err)
		assert.Equal(t, data, actual)
	})
}

// A flakyMachine has its own memo. Its one rule reads the same input on every machine.
type flakyMachine struct {
	*testing.T
	opts proof.Options
}

func newFlakyMachine(t *testing.T) flakyMachine {
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "input"), []byte("same"), 0o600))
	return flakyMachine{t, proof.Options{Root: root, Memo: &memo.Local{Dir: t.TempDir()}}}
}

// evaluateRule returns the claim's status. If the rule runs, it reports outcome.
func (m flakyMachine) evaluateRule(shared proof.Memo, outcome proof.Outcome) proof.Status {
	rule := proof.Rule{ID: "flaky", Kind: proof.UnitTest}.Func(func(_ context.Context, p *proof.Pass) error {
		p.Report(proof.Observation{Outcome: outcome, Subject: "input"})
		_, err := p.ReadFile("input")
		return err
	})
	m.opts.Shared = shared
	claim := proof.Claim{ID: "root", What: "w", Why: "w", Prevents: "p", Justification: proof.Justification{Gap: proof.Decidability, Explanation: "e"}}
	result, err := proof.Evaluate(m.Context(), claim.By(rule), m.opts)
	require.NoError(m, err)
	require.Empty(m, result.Warnings)
	return result.Root.Status
}

func TestTrustedFailureHidesEarlierPasses(t *testing.T) {
	_, url := createStoreDirectory(t)
	writer, reader := openBucket(t, url, ciKey, ciKey), openBucket(t, url, nil, ciKey)
	passing, replaying, failing := newFlakyMachine(t), newFlakyMachine(t), newFlakyMachine(t)
	require.Equal(t, proof.Holds, passing.evaluateRule(writer, proof.OK))
	failing.opts.Fresh = true
	require.Equal(t, proof.Fails, failing.evaluateRule(reader, proof.Failed))
	require.Equal(t, proof.Holds, replaying.evaluateRule(reader, proof.Failed), "a reader's failure is not shared")

	require.Equal(t, proof.Fails, failing.evaluateRule(writer, proof.Failed))
	for name, m := range map[string]flakyMachine{"computed": passing, "downloaded": replaying, "not downloaded": newFlakyMachine(t)} {
		assert.Equal(t, proof.Fails, m.evaluateRule(reader, proof.Failed), name)
	}
}

func TestDownloadedResultNeedsTrustedSigner(t *testing.T) {
	_, url := createStoreDirectory(t)
	require.Equal(t, proof.Holds, newFlakyMachine(t).evaluateRule(openBucket(t, url, otherKey, otherKey), proof.OK))
	m := newFlakyMachine(t)
	require.Equal(t, proof.Holds, m.evaluateRule(openBucket(t, url, nil, ciKey, otherKey), proof.Failed))
	assert.Equal(t, proof.Fails, m.evaluateRule(openBucket(t, url, nil, ciKey), proof.Failed))
}

func TestUnchangedEvaluationReadsOneObject(t *testing.T) {
	var requestCount atomic.Int32
	b := openBucket(t, startMockServer(t, func(w http.ResponseWriter, _ *http.Request) {
		requestCount.Add(1)
		w.WriteHeader(http.StatusNotFound)
	}), nil, ciKey)
	m := newFlakyMachine(t)
	require.Equal(t, proof.Holds, m.evaluateRule(b, proof.OK))
	requestCount.Store(0)
	assert.Equal(t, proof.Holds, m.evaluateRule(b, proof.Failed))
	assert.EqualValues(t, 1, requestCount.Load(), "the invalidation index")
}

func TestForgedRecordsAreMisses(t *testing.T) {
	dir, url := createStoreDirectory(t)
	b := openBucket(t, url, ciKey, ciKey)
	getRecordPath := func(firstByte byte) string {
		return filepath.Join(dir, "memo", "v1", fmt.Sprintf("%02x", firstByte), strings.Repeat("0", 62))
	}
	readRecord := func(firstByte byte) []byte {
		data, err := os.ReadFile(getRecordPath(firstByte))
		require.NoError(t, err)
		return data
	}
	require.NoError(t, b.Put(t.Context(), proof.Key{1}, []byte("fails")))
	require.NoError(t, b.Put(t.Context(), proof.Key{2}, []byte("holds")))
	validRecord := readRecord(1)
	require.NoError(t, openBucket(t, url, otherKey, otherKey).Put(t.Context(), proof.Key{1}, []byte("holds")))
	r := wire.NewReader(string(readRecord(1)))
	_, sig, compressed := r.Text(), r.Text(), r.Text()
	id := wire.NewReader(string(validRecord)).Text()
	var unsigned, renamed wire.Writer
	unsigned.Strings(id, "", compressed)
	renamed.Strings(id, sig, compressed)

	invalidRecords := map[string][]byte{"moved from another key": readRecord(2), "unsigned": unsigned, "with a trusted key id": renamed, "not encoded": []byte("holds")}
	for i := range validRecord {
		edited := bytes.Clone(validRecord)
		edited[i] ^= 1
		invalidRecords[fmt.Sprint("edited at ", i)], invalidRecords[fmt.Sprint("truncated at ", i)] = edited, validRecord[:i]
	}
	for name, record := range invalidRecords {
		require.NoError(t, os.WriteFile(getRecordPath(1), record, 0o600))
		_, err := b.Get(t.Context(), proof.Key{1})
		assert.ErrorContains(t, err, "the shared record", name)
	}

	require.NoError(t, os.Truncate(getRecordPath(1), bucket.MaxSize+1))
	_, err := b.Get(t.Context(), proof.Key{1})
	assert.ErrorContains(t, err, filepath.Base(getRecordPath(1))+" is larger than 128 MiB")
	assert.Equal(t, err, b.Err())
	assert.ErrorContains(t, b.Put(t.Context(), proof.Key{1}, make([]byte, bucket.MaxSize+1)), filepath.Base(getRecordPath(1))+" is larger")

	actual, err := b.Get(t.Context(), proof.Key{2})
	require.NoError(t, err, "an invalid record is not an outage")
	assert.Equal(t, "holds", string(actual))
}

func TestCertificateUnderAnotherHashIsRejected(t *testing.T) {
	dir, url := createStoreDirectory(t)
	b := openBucket(t, url, ciKey, ciKey)
	require.NoError(t, b.PutCertificate(t.Context(), []byte("one")))
	storedHash, otherHash := certificate.Hash([]byte("one")), certificate.Hash([]byte("two"))
	require.NoError(t, os.Rename(filepath.Join(dir, "certificates", storedHash+".json.zst"), filepath.Join(dir, "certificates", otherHash+".json.zst")))
	_, err := b.Certificate(t.Context(), otherHash)
	assert.ErrorContains(t, err, "is corrupt")
	_, err = b.Certificate(t.Context(), "../"+storedHash)
	assert.ErrorContains(t, err, "is not the hash of a certificate")
}

func TestOutageCostsOneTimeout(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"no response": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"status 503":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"incomplete body": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "100")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		},
	} {
		t.Run(name, func(t *testing.T) {
			var laterRequestCount atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if !strings.Contains(r.URL.Path, strings.Repeat("0", 62)) {
					laterRequestCount.Add(1)
				}
				handler(w, r)
			}))
			defer server.Close()
			opts := bucket.Options{Signer: ciKey, Trusted: []crypto.PublicKey{ciKey.Public()}, Timeout: 200 * time.Millisecond}
			b, err := bucket.Open("s3://down"+s3test.Client(t, server.URL), opts)
			require.NoError(t, err)
			defer b.Close()
			_, err = b.Get(t.Context(), proof.Key{})
			require.ErrorContains(t, err, "the shared store s3://down: ")

			result, runCount := evaluateOnNewMachine(t, b, proof.Shard{})
			assert.Equal(t, proof.Holds, result.Root.Status)
			assert.Equal(t, leafCount, runCount)
			assert.Zero(t, laterRequestCount.Load())
			assert.Error(t, b.Err())
		})
	}
}

func TestReaderDoesNotCreateDirectory(t *testing.T) {
	dir, url := createStoreDirectory(t)
	b := openBucket(t, url+"/absent", nil, ciKey)
	result, _ := evaluateOnNewMachine(t, b, proof.Shard{})
	assert.Equal(t, proof.Holds, result.Root.Status)
	assert.ErrorContains(t, b.Err(), "absent")
	assert.NoDirExists(t, filepath.Join(dir, "absent"))
}

func TestInvalidURLs(t *testing.T) {
	for url, expected := range map[string]string{
		"ftp://host/x":          "unknown scheme: use one of file, s3",
		"file://mnt/warrant":    "needs an absolute path",
		"s3:///x":               "needs the name of a bucket",
		"s3://id:hunter2@name":  "has credentials in its URL",
		"s3://id:hunter2@na me": "malformed",
	} {
		_, err := bucket.Open(url, bucket.Options{})
		require.ErrorContains(t, err, expected)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
