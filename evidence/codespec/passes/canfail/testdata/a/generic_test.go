package a

import "testing"

type expect struct{ t *testing.T }

func (e expect) equal[T comparable](got, want T) {
	if got != want {
		e.t.Error(got, want)
	}
}

func (e expect) show[T any](got T) { e.t.Log(got) }

func TestGenericAssertion(t *testing.T) { expect{t}.equal(Double(1), 2) }
func TestGenericLog(t *testing.T)       { expect{t}.show(Double(1)) } // want `TestGenericLog cannot fail`
