package a

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

func TestEmptyBubble(t *testing.T) { synctest.Test(t, func(t *testing.T) {}) } // want `cannot fail`
func TestBubble(t *testing.T)      { synctest.Test(t, func(t *testing.T) { t.Fail() }) }

func TestTrueAsWritten(t *testing.T) { // want `cannot fail`
	var err error
	got := Double(1)
	assert.True(t, true)
	assert.Falsef(t, got != got, "")
	assert.NoError(t, err)
	assert.Equal(t, 2, 2)
	assert.Equal(t, got, got)
}

func TestFalseAsWritten(t *testing.T) { assert.True(t, false) }
func TestUnequal(t *testing.T)        { assert.Equal(t, 1, 2) }
func TestOtherType(t *testing.T)      { assert.Equal(t, 1, int64(1)) }
func TestTwoCalls(t *testing.T)       { assert.Equal(t, Double(1), Double(1)) }

func TestNaN(t *testing.T) {
	if f := float64(Double(0)); f != f {
		t.Fail()
	}
}

func TestEmptyTables(t *testing.T) { // want `cannot fail`
	var none []int
	for range none {
		t.Fail()
	}
	for _, c := range []struct{ name string }{} {
		t.Run(c.name, func(t *testing.T) { t.Fail() })
	}
	for range map[string]int{} {
		t.Fail()
	}
}

func TestFilledMap(t *testing.T) {
	cases := map[int]int{}
	cases[1] = 2
	for range cases {
		t.Fail()
	}
}

func TestFilledSlice(t *testing.T) {
	cases := []int{}
	for range append(cases, 1) {
		t.Fail()
	}
}
