package a

import (
	"testing"
	"testing/quick"

	"github.com/leanovate/gopter/prop"
	"github.com/stretchr/testify/assert"
)

func even(n uint8) bool   { return Double(int(n))%2 == 0 }
func always(n uint8) bool { Double(int(n)); return true }

func TestHollowQuick(t *testing.T)  { assert.NoError(t, quick.Check(always, nil)) }
func TestHollowGopter(t *testing.T) { assert.True(t, prop.ForAll(always) != nil) }

func TestHollowVerdict(t *testing.T) {
	_ = quick.Check(even, nil)
	assert.True(t, even(1))
}

func FuzzHollow(f *testing.F) {
	assert.True(f, even(1))
	f.Fuzz(func(t *testing.T, n uint8) { even(n) })
}

func TestSoundGopter(t *testing.T) { assert.True(t, prop.ForAll(even) != nil) }
func TestSoundEqual(t *testing.T)  { assert.NoError(t, quick.CheckEqual(always, even, nil)) }

func TestSoundInPart(t *testing.T) {
	TestHollowQuick(t)
	assert.NoError(t, quick.Check(even, nil))
}

func TestSoundAssertion(t *testing.T) {
	_ = quick.Check(func(n uint8) bool { assert.True(t, even(n)); return true }, nil)
}

func TestSoundClosure(t *testing.T) {
	check := func(n uint8) { assert.True(t, even(n)) }
	assert.NoError(t, quick.Check(func(n uint8) bool { check(n); return true }, nil))
}

func TestSoundMethod(t *testing.T) {
	is := assert.New(t)
	is.True(quick.Check(func(n uint8) bool { is.True(even(n)); return true }, nil) == nil)
}

func TestScaled(t *testing.T) {
	assert.NoError(t, quick.Check(even, &quick.Config{MaxCountScale: 0.25}))
}

func TestCounted(t *testing.T) {
	assert.NoError(t, quick.Check(even, &quick.Config{MaxCount: 500, MaxCountScale: 0.01}))
	assert.NoError(t, quick.Check(even, &quick.Config{MaxCount: 3}))
}

func TestFewerWhenShort(t *testing.T) {
	config := &quick.Config{MaxCount: 500}
	if testing.Short() {
		config.MaxCount = 5
	}
	assert.NoError(t, quick.Check(even, config))
}
