package proof_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
)

// nonPasses are the ways in which a run can end without passing, before it has read its second file.
var nonPasses = map[string]func(*proof.Pass) error{
	"failure": reportFailure,
	"error":   func(*proof.Pass) error { return errors.New("timed out") },
	"panic":   func(*proof.Pass) error { panic("crash") },
}

// newUnreliableClaim reads two files and passes, unless isBroken is set.
func newUnreliableClaim(kind proof.Kind, isBroken *atomic.Bool, end func(*proof.Pass) error) proof.Conclusion {
	return newAtomicClaim("a", kind, func(p *proof.Pass) error {
		if _, _ = p.ReadFile("first"); isBroken.Load() {
			return end(p)
		}
		_, _ = p.ReadFile("second")
		return reportOK(p)
	})
}

func newMachine(t *testing.T, shared proof.Memo) *repo {
	r := newRepo(t, "first", "1", "second", "2")
	r.opts.Shared = shared
	return r
}

func TestANonPassHidesEveryEarlierPass(t *testing.T) {
	for name, end := range nonPasses {
		for _, kind := range []proof.Kind{proof.UnitTest, proof.Tooling} {
			t.Run(name+" "+string(kind), func(t *testing.T) {
				t.Parallel()
				shared, isBroken := &memo.Local{Dir: t.TempDir()}, new(atomic.Bool)
				claim := newUnreliableClaim(kind, isBroken, end)
				writer, reader, failing := newMachine(t, shared), newMachine(t, shared), newMachine(t, shared)
				otherCheckout := newMachine(t, nil)
				otherCheckout.opts.Memo = failing.opts.Memo
				resident := proof.NewEvaluator(newMachine(t, shared).opts)
				evaluateResident := func() proof.Status {
					result, err := resident.Evaluate(t.Context(), proof.Plan{Clause: "a", Build: func(context.Context, *proof.Pass) (proof.Tree, error) {
						return proof.Tree{Root: claim}, nil
					}})
					require.NoError(t, err)
					return result.Root.Status
				}
				for _, r := range []*repo{writer, reader, failing, otherCheckout} {
					require.Equal(t, proof.Holds, r.evaluate(claim).Root.Status)
				}
				require.Equal(t, proof.Holds, evaluateResident())

				isBroken.Store(true)
				require.Equal(t, proof.Holds, reader.evaluate(claim).Root.Status, "it replays until a run says otherwise")
				failing.opts.Fresh = true
				require.NotEqual(t, proof.Holds, failing.evaluate(claim).Root.Status)
				failing.opts.Fresh = false
				for i, r := range []*repo{otherCheckout, newMachine(t, shared), writer, reader, failing} {
					assert.NotEqual(t, proof.Holds, r.evaluate(claim).Root.Status, "machine %d", i)
				}
				assert.NotEqual(t, proof.Holds, evaluateResident())
			})
		}
	}
}

func TestAFailureHidesAPassThatIsStoredLater(t *testing.T) {
	for _, sharesLocalMemo := range []bool{true, false} {
		shared, isBroken := &memo.Local{Dir: t.TempDir()}, new(atomic.Bool)
		claim := newUnreliableClaim(proof.UnitTest, isBroken, reportFailure)
		passing, failing := newMachine(t, shared), newMachine(t, shared)
		if sharesLocalMemo {
			passing.opts.Shared, failing.opts.Shared, failing.opts.Memo = nil, nil, passing.opts.Memo
		}
		passing.opts.OnEvent = func(e proof.Event) {
			if e.Kind == proof.Finished && !isBroken.Swap(true) { // nothing is stored yet
				assert.Equal(t, proof.Fails, failing.evaluate(claim).Root.Status)
			}
		}
		require.Equal(t, proof.Holds, passing.evaluate(claim).Root.Status)
		third := newMachine(t, passing.opts.Shared)
		assert.Equal(t, proof.Fails, passing.evaluate(claim).Root.Status)
		assert.Equal(t, proof.Fails, third.evaluate(claim).Root.Status)
	}
}

func TestAFailureOnOtherInputsHidesNothing(t *testing.T) {
	shared := &memo.Local{Dir: t.TempDir()}
	r, other := newMachine(t, shared), newMachine(t, shared)
	claim := newAtomicClaim("a", proof.UnitTest, func(p *proof.Pass) error {
		data, err := p.ReadFile("first")
		return reportText(p, string(data), err)
	})
	r.write("first", "good")
	r.evaluate(claim)
	for i := range 3 {
		r.write("first", fmt.Sprint("bad", i))
		require.Equal(t, proof.Fails, r.evaluate(claim).Root.Status)
	}
	for _, machine := range []*repo{r, other} {
		machine.write("first", "good")
		assert.Empty(t, collectReasons(machine.evaluate(claim)))
	}
}

func TestADroppedRecordNeverRestoresAHiddenPass(t *testing.T) {
	r, isBroken := newMachine(t, nil), new(atomic.Bool)
	store := &memoryMemo{records: map[proof.Key][]byte{}}
	claim, other := newUnreliableClaim(proof.UnitTest, isBroken, reportFailure), newMachine(t, nil)
	r.opts.Memo, other.opts.Memo, other.opts.Fresh = store, store, true
	r.evaluate(claim)
	isBroken.Store(true)
	other.evaluate(claim)
	all := maps.Clone(store.records)
	for _, key := range slices.Collect(maps.Keys(all)) {
		store.records = maps.Clone(all)
		delete(store.records, key)
		assert.Equal(t, proof.Fails, r.evaluate(claim).Root.Status)
	}
}

// A signedMemo attributes each record to the key that was current when it was written.
type signedMemo struct {
	proof.Memo
	signer  byte
	trusted string
}

func (m signedMemo) Put(ctx context.Context, key proof.Key, data []byte) error {
	return m.Memo.Put(ctx, key, append([]byte{m.signer}, data...))
}

func (m signedMemo) GetSigned(ctx context.Context, key proof.Key) (proof.Record, error) {
	data, err := m.Get(ctx, key)
	if err != nil {
		return proof.Record{}, err
	} else if !m.Trusts(string(data[:1])) {
		return proof.Record{}, errors.New("untrusted")
	}
	return proof.Record{Data: data[1:], Signer: string(data[:1])}, nil
}

func (m signedMemo) Trusts(signer string) bool { return strings.Contains(m.trusted, signer) }
func (signedMemo) Err() error                  { return nil }

func TestASharedResultCountsOnlyWhileItsSignerIsTrusted(t *testing.T) {
	store, isBroken := &memo.Local{Dir: t.TempDir()}, new(atomic.Bool)
	claim := newUnreliableClaim(proof.UnitTest, isBroken, reportFailure)
	newMachine(t, signedMemo{store, 'a', "ab"}).evaluate(claim)
	rewriter := newMachine(t, signedMemo{store, 'b', "ab"})
	rewriter.write("first", "another input, in the same history")
	rewriter.evaluate(claim)

	isBroken.Store(true)
	for _, shared := range []proof.Memo{nil, signedMemo{&memo.Local{Dir: t.TempDir()}, 'b', "b"}} {
		reader := newMachine(t, signedMemo{store, 'b', "ab"})
		require.Equal(t, proof.Holds, reader.evaluate(claim).Root.Status)
		reader.opts.Shared = shared
		assert.Equal(t, "its entry was signed by a key that is no longer trusted", collectReasons(reader.evaluate(claim))["a"])
	}
	assert.Equal(t, proof.Fails, newMachine(t, signedMemo{store, 'b', "b"}).evaluate(claim).Root.Status, "b's signature on the history does not cover a's entry")
}

func TestARewrittenFileIsExcusedOnlyForItsWriter(t *testing.T) {
	r := newRepo(t, "in", "bad")
	r.opts.Jobs = 2
	recorded, edited, read := make(chan struct{}), make(chan struct{}), make(chan struct{})
	hash := newStep("hash", func(p *proof.Pass) (string, error) { return p.Digest("in") })
	writer := newAtomicClaim("writer", proof.Tooling, func(p *proof.Pass) error {
		if _, err := hash.Get(p); err != nil {
			return err
		}
		require.Equal(t, 1, r.countRun("writer"))
		<-recorded
		time.Sleep(20 * time.Millisecond) // past a tick of file times
		p.RecordWrite("in")
		r.write("in", "good")
		close(edited)
		<-read
		r.write("in", "bad")
		return reportOK(p)
	})
	reader := newAtomicClaim("reader", proof.Tooling, func(p *proof.Pass) error {
		if p.RecordRead(proof.Content, "in"); r.countRun("reader") == 1 {
			close(recorded)
			<-edited
			defer close(read)
		}
		data, err := os.ReadFile(r.path("in"))
		return reportText(p, string(data), err)
	})
	for range 2 {
		result := r.evaluate(writer, reader)
		assert.Equal(t, []proof.Status{proof.Holds, proof.Fails}, []proof.Status{result.Root.Parts[0].Status, result.Root.Parts[1].Status})
	}
}
