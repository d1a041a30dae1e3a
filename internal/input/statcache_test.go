package input_test

import (
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/input"
)

// newSignature returns the signature of a file that changed age ago, on a file system with nanosecond times.
func newSignature(age time.Duration) fsutil.Signature {
	changed := time.Now().Add(-age).Truncate(time.Millisecond).UnixNano() + 1
	return fsutil.Signature{Size: 1, Modified: changed, Changed: changed, Inode: 7, Mode: 0o644}
}

// isHit stores key if it is a miss.
func isHit(t *testing.T, c *input.StatCache, key string, signature fsutil.Signature) bool {
	hit := true
	value, err := c.Get(key, signature, func() (string, error) { hit = false; return "hash of " + key, nil })
	require.NoError(t, err)
	require.Equal(t, "hash of "+key, value)
	return hit
}

func TestAChangeToAnyFieldIsAMiss(t *testing.T) {
	original := newSignature(time.Minute)
	for i, change := range []func(*fsutil.Signature){
		func(s *fsutil.Signature) { s.Size++ }, func(s *fsutil.Signature) { s.Modified++ }, func(s *fsutil.Signature) { s.Changed++ },
		func(s *fsutil.Signature) { s.Inode++ }, func(s *fsutil.Signature) { s.Mode |= 0o100 },
	} {
		c, changed := input.DecodeStatCache(""), original
		change(&changed)
		require.False(t, isHit(t, c, "f", original))
		for _, c := range []*input.StatCache{input.DecodeStatCache(string(c.Encode(""))), c} {
			assert.True(t, isHit(t, c, "f", original))
			assert.False(t, isHit(t, c, "f", changed), "field %d", i)
		}
	}
}

func TestASignatureThatCouldHideAWriteIsNotStored(t *testing.T) {
	coarse, withoutChangeTime := newSignature(0), newSignature(time.Hour)
	coarse.Changed = time.Now().Add(-200 * time.Millisecond).Truncate(time.Millisecond).UnixNano()
	withoutChangeTime.Changed = 0
	for name, signature := range map[string]fsutil.Signature{"in the future": newSignature(-time.Hour), "coarse": coarse, "no change time": withoutChangeTime} {
		c := input.DecodeStatCache("")
		isHit(t, c, "f", signature)
		assert.False(t, isHit(t, c, "f", signature), name)
	}
}

func TestAnErrorIsNotStored(t *testing.T) {
	c, signature := input.DecodeStatCache(""), newSignature(time.Minute)
	_, err := c.Get("f", signature, func() (string, error) { return "partial", errors.New("unreadable") })
	require.Error(t, err)
	assert.False(t, isHit(t, c, "f", signature))
}

func TestEncodingBoundsUnusedRecordsAndExcludesADirectory(t *testing.T) {
	c, signature := input.DecodeStatCache(""), newSignature(time.Minute)
	for i := range 5000 {
		isHit(t, c, "/repo/"+strconv.Itoa(i), signature)
	}
	isHit(t, c, "/usr/bin/go", signature)
	assert.True(t, c.ClaimSave())
	assert.False(t, c.ClaimSave())
	assert.Equal(t, 1, input.DecodeStatCache(string(c.Encode("/repo"))).Len())

	c = input.DecodeStatCache(string(c.Encode("")))
	require.True(t, isHit(t, c, "/repo/7", signature))
	assert.False(t, c.ClaimSave(), "nothing is new")
	c = input.DecodeStatCache(string(c.Encode("")))
	assert.Less(t, c.Len(), 2500)
	assert.True(t, isHit(t, c, "/repo/7", signature))
}

func TestATruncatedCacheIsEmpty(t *testing.T) {
	c := input.DecodeStatCache("")
	for i := range 3 {
		isHit(t, c, fmt.Sprint(i), newSignature(time.Minute))
	}
	data := string(c.Encode(""))
	for length := range len(data) {
		assert.Zero(t, input.DecodeStatCache(data[:length]).Len())
	}
}
