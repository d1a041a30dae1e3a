package bucket_test

import (
	"context"
	"crypto"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gocloud.dev/blob"

	"github.com/warrantproof/warrant/proof"
)

func writeNotFound(w http.ResponseWriter, code string) {
	w.WriteHeader(http.StatusNotFound)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func TestMissingBucketIsReported(t *testing.T) {
	dir, directoryURL := createStoreDirectory(t)
	s3URL := startMockServer(t, func(w http.ResponseWriter, _ *http.Request) { writeNotFound(w, "NoSuchBucket") })
	for _, storeURL := range []string{s3URL, directoryURL + "/unmounted/store"} {
		for _, signer := range []crypto.Signer{nil, ciKey} {
			b := openBucket(t, storeURL, signer, ciKey)
			result, runCount := evaluateOnNewMachine(t, b, proof.Shard{})
			assert.Equal(t, proof.Holds, result.Root.Status)
			assert.Equal(t, leafCount, runCount)
			assert.Regexp(t, "bucket.* does not exist", strings.Join(result.Warnings, "\n"))
			_, err := b.Certificate(t.Context(), strings.Repeat("0", 64))
			assert.NotErrorIs(t, err, fs.ErrNotExist)
		}
		assert.ErrorContains(t, openBucket(t, storeURL, ciKey, ciKey).Put(t.Context(), proof.Key{}, nil), "does not exist")
	}
	assert.NoDirExists(t, filepath.Join(dir, "unmounted"))
}

// An aliasOpener serves the S3 driver under another scheme, which is treated as those of GCS and Azure are.
type aliasOpener struct{}

func (aliasOpener) OpenBucketURL(ctx context.Context, u *url.URL) (*blob.Bucket, error) {
	return blob.OpenBucket(ctx, "s3"+strings.TrimPrefix(u.String(), "test"))
}

func init() { blob.DefaultURLMux().RegisterBucket("test", aliasOpener{}) }

func TestMissingBucketOfAnotherDriverIsFoundByListing(t *testing.T) {
	for _, exists := range []bool{true, false} {
		var listCount atomic.Int32
		s3URL := startMockServer(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Has("list-type") {
				if listCount.Add(1); exists {
					fmt.Fprint(w, "<ListBucketResult></ListBucketResult>")
					return
				}
			}
			writeNotFound(w, "NotFound")
		})
		result, _ := evaluateOnNewMachine(t, openBucket(t, "test"+strings.TrimPrefix(s3URL, "s3"), nil, ciKey), proof.Shard{})
		assert.EqualValues(t, 1, listCount.Load())
		if exists {
			assert.Empty(t, result.Warnings)
		} else {
			require.Len(t, result.Warnings, 1)
			assert.Contains(t, result.Warnings[0], "the bucket does not exist")
		}
	}
}
