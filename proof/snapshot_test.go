package proof_test

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/proof"
)

// A memoryMemo counts reads. A test may delete its records.
type memoryMemo struct {
	mu      sync.Mutex
	records map[proof.Key][]byte
	reads   int
}

func (m *memoryMemo) Get(_ context.Context, key proof.Key) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.reads++; m.records[key] == nil {
		return nil, fs.ErrNotExist
	}
	return m.records[key], nil
}

func (m *memoryMemo) Put(_ context.Context, key proof.Key, data []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.records[key] = data
	return nil
}

// newWideRepo returns a repository of n claims. Each reads a file of its own, and through a step one that it shares.
func newWideRepo(t *testing.T, n int) (*repo, *memoryMemo, []proof.Conclusion) {
	r, m := newRepo(t), &memoryMemo{records: map[proof.Key][]byte{}}
	r.opts.Memo = m
	var parts []proof.Conclusion
	for i := range n {
		own, shared := fmt.Sprint("own", i), fmt.Sprint("shared", i%5)
		r.write(own, "good")
		r.write(shared, "good")
		start := newStep(shared, func(p *proof.Pass) (string, error) {
			data, err := p.ReadFile(shared)
			return string(data[:4]), err
		})
		parts = append(parts, newAtomicClaim(own, proof.UnitTest, func(p *proof.Pass) error {
			text, err := start.Get(p)
			if err == nil && text == "good" {
				var data []byte
				data, err = p.ReadFile(own)
				text = string(data)
			}
			return reportText(p, text, err)
		}))
	}
	return r, m, parts
}

func TestAnEditReadsFewRecords(t *testing.T) {
	r, m, parts := newWideRepo(t, 300)
	r.evaluate(parts...)
	for _, text := range []string{"good again", "bad", "worse", "good at last"} {
		r.write("own7", text)
		m.reads = 0
		assert.Equal(t, map[string]string{"own7": "own7 changed"}, collectReasons(r.evaluate(parts...)))
		assert.Less(t, m.reads, 15)
	}
}

func TestAFailureHidesAPassThatItsHistoryHasDropped(t *testing.T) {
	r, _, parts := newWideRepo(t, 100)
	r.write("in", "first")
	broken := false
	parts[0] = newAtomicClaim("a", proof.UnitTest, func(p *proof.Pass) error {
		_, _ = p.ReadFile("in")
		if broken {
			return reportFailure(p)
		}
		return reportOK(p)
	})
	r.evaluate(parts...)
	r.write("in", "second")
	broken = true
	require.Equal(t, proof.Fails, r.evaluate(parts...).Root.Status)

	// Only a stale snapshot could still know that "first" passed.
	for i := range 20 {
		r.write("in", fmt.Sprint(i))
		r.evaluate(parts...)
	}
	r.write("in", "first")
	r.write("own1", "good, and not the whole first run")
	assert.Equal(t, proof.Fails, r.evaluate(parts...).Root.Status)
	r.write("own1", "good")
	assert.Equal(t, proof.Fails, r.evaluate(parts...).Root.Status)
}

func TestAFreshFailureHidesAPassInAnotherCheckout(t *testing.T) {
	broken := false
	a := newAtomicClaim("a", proof.UnitTest, func(p *proof.Pass) error {
		if broken {
			return reportFailure(p)
		}
		return reportOK(p)
	})
	one, other := newRepo(t, "in", "good"), newRepo(t, "in", "good")
	other.opts.Memo, other.opts.Fresh = one.opts.Memo, true
	require.Equal(t, proof.Holds, one.evaluate(a, one.newFileClaim("b", "in")).Root.Status)
	broken = true
	require.Equal(t, proof.Fails, other.evaluate(a).Root.Status)
	one.write("in", "good again")
	assert.Equal(t, proof.Fails, one.evaluate(a, one.newFileClaim("b", "in")).Root.Status)
}

func TestReplaysAgreeWithRunsWhileRecordsAreLost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	r, m, parts := newWideRepo(t, 80)
	for round := range 120 {
		for range random.IntN(4) {
			name := []string{fmt.Sprint("own", random.IntN(80)), fmt.Sprint("shared", random.IntN(5))}[random.IntN(2)]
			r.write(name, []string{"good", "good too", "good as well", "poor"}[random.IntN(4)])
		}
		for key := range m.records {
			if round%10 == 9 && int(key[round%len(key)])%4 == 0 {
				delete(m.records, key)
			}
		}
		some := parts[:len(parts)>>(round%3/2)]
		r.opts.Memo = m
		replayed := r.evaluate(some...)
		r.opts.Memo = nil
		require.Equal(t, r.evaluate(some...).Root, replayed.Root, "round %d", round)
	}
}

func TestReadyGetsEveryResult(t *testing.T) {
	r := newRepo(t, "in", "good")
	var got []string
	r.opts.Ready = func(result *proof.Result) { got = append(got, result.Fingerprint) }
	computed, replayed := r.evaluate(r.newFileClaim("a", "in")), r.evaluate(r.newFileClaim("a", "in"))
	require.NotEmpty(t, computed.Fingerprint)
	assert.Equal(t, []string{computed.Fingerprint, replayed.Fingerprint}, got)
}
