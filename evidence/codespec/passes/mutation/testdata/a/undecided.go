package a

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

func (b *B) Interface(s Store) error   { return s.Save(b) }                                  // want `^undecided: Interface hands its state to Store.Save`
func (b *B) Collaborator() error       { return b.store.Save(1) }                            // want `^undecided: Collaborator`
func (b *B) Hook() error               { b.hook(); return ErrNo }                            // want `^undecided: Hook calls b.hook, which cannot be followed`
func (b *B) Callback(f func(*B)) error { f(b); return ErrNo }                                // want `^undecided: Callback calls f`
func (b *B) Reflects() error           { reflect.ValueOf(b).Elem().SetZero(); return ErrNo } // want `^undecided: Reflects`
func (b *B) Escapes() error            { registry["x"] = b; return ErrNo }                   // want `^undecided: Escapes`
func (b *B) Global() error             { registry["x"].n++; return ErrNo }                   // want `^undecided: Global .* under another name`
func (b *B) Other(to *B) error         { to.n++; return ErrNo }                              // want `^undecided: Other .* under another name`
func (b *B) Sends() error              { b.events <- 1; return ErrNo }                       // want `^undecided: Sends uses the channel`
func (b *B) Visits() error             { b.each(func(i *Item) { i.n++ }); return ErrNo }     // want `^undecided: Visits`

func (b *B) Raw() error {
	*(*int)(unsafe.Pointer(uintptr(unsafe.Pointer(b)) + 8)) = 1 // want `^undecided: Raw`
	return ErrNo
}

func (b *B) Recovers() (err error) {
	defer func() {
		if recover() != nil && b == nil {
			print()
		}
	}()
	b.n++ // want `^undecided: Recovers sets b.n, then may panic`
	return nil
}

func (b *B) DefersInRangeFunc() (err error) {
	for range slices.Values(b.names) {
		defer func(err *error) { *err = ErrNo }(&err)
	}
	b.n++ // want `^undecided: DefersInRangeFunc sets`
	return nil
}

func (b *B) HandsOverClosure(run func(func())) error {
	run(func() { b.n++ }) // want `^undecided: HandsOverClosure`
	return ErrNo
}

func (b *B) RecursiveClosure() error {
	var visit func(*B, int)
	visit = func(at *B, depth int) {
		if at != nil {
			at.n++ // want `^undecided: RecursiveClosure`
		}
		visit(b.next, depth+1)
	}
	visit(nil, 0)
	return ErrNo
}

//warrant:aggregate
type Cached struct{ text string }

func (c *Cached) String() string { c.text = "x"; return c.text }

func (c *Cached) Prints() error { return fmt.Errorf("%v", c) } // want `^undecided: Prints may print`

func (o *Order) AppendsToTrimmed() error {
	_ = append(bytes.TrimSpace(o.raw), '!') // want `^undecided: AppendsToTrimmed overwrites`
	return ErrNo
}

func (b *B) ReplacesInto() error {
	strings.NewReplacer().WriteString(&b.buf, "x") // want `^undecided: ReplacesInto hands its state`
	return ErrNo
}

type Outcome struct {
	Next *Outcome
	Err  error
}

func (b *B) Lists() []error      { b.n++; return []error{ErrNo} }       // want `^undecided: Lists sets b.n, then returns a value that can hold an error`
func (b *B) Wrapped() *Outcome   { b.n++; return &Outcome{Err: ErrNo} } // want `^undecided: Wrapped sets b.n, then returns a value`
func (b *B) OnlyLists() []error  { return []error{check(b.n)} }
func (b *B) ReturnsItem() *Item  { b.n++; return b.items[0] }
func (b *B) Overwrites(other *B) { other.n = b.n }
