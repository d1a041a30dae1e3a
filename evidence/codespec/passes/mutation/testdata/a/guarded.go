package a

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"uuid"
)

//warrant:aggregate
type Venue struct {
	id     uuid.UUID
	n      int
	tags   map[string]int
	raw    jsontext.Value
	buf    bytes.Buffer
	seats  chan struct{}
	closed chan struct{}
}

func (v *Venue) Encodes(w io.Writer) error {
	if _, err := json.Marshal(v.tags, json.Deterministic(true)); err != nil || !v.raw.IsValid() {
		return ErrNo
	}
	return json.MarshalWrite(w, v.tags)
}

func (v *Venue) DecodesThenStores(r io.Reader) error {
	var first, second map[string]int
	if json.Unmarshal(v.raw, &first) != nil || json.UnmarshalRead(r, &second) != nil {
		return ErrNo
	}
	v.tags = second
	return nil
}

func (v *Venue) Decodes(data []byte) error { return json.Unmarshal(data, &v.tags) }        // want `^Decodes writes`
func (v *Venue) Reads(r io.Reader) error   { return json.UnmarshalRead(r, &v.tags) }       // want `^Reads writes`
func (v *Venue) Drains() error             { return json.UnmarshalRead(&v.buf, new(int)) } // want `^undecided: Drains`
func (v *Venue) Buffers() error            { return json.MarshalWrite(&v.buf, 1) }         // want `^undecided: Buffers`
func (v *Venue) Compacts() error           { return v.raw.Compact() }                      // want `^Compacts writes`
func (v *Venue) ParsesID(b []byte) error   { return v.id.UnmarshalText(b) }                // want `^ParsesID writes`

func (v *Venue) ComparesID(text string) error {
	if id, err := uuid.Parse(text); err != nil || v.id.Compare(id) != 0 || v.id.String() == "" {
		return ErrNo
	}
	return nil
}

func (v *Venue) Release()         { v.seats <- struct{}{} }
func (v *Venue) TakesSeat() error { <-v.seats; return ErrNo } // want `^undecided: TakesSeat uses the channel`
func (v *Venue) Waits() error     { <-v.closed; return ErrNo }

func (v *Venue) Opposite(n int) error {
	if n > 0 {
		v.n = n
	}
	if n <= 0 {
		return ErrNo
	}
	return nil
}

func (v *Venue) Disjoint(kind string, names []string) error {
	if kind == "add" && len(names) >= 2 {
		v.n++
	}
	if kind == "remove" || len(names) == 0 {
		return ErrNo
	}
	return nil
}

func (v *Venue) Overlapping(n int) error {
	if n >= 0 {
		v.n = n // want `^Overlapping sets`
	}
	if n <= 0 {
		return ErrNo
	}
	return nil
}

func (v *Venue) Reassigned(n int) error {
	for ; n > 0; n-- {
		v.n++ // want `^Reassigned sets`
	}
	if n <= 0 {
		return ErrNo
	}
	return nil
}

func (v *Venue) Unordered(x float64) error {
	if !(x > 0) {
		v.n++ // want `^Unordered sets`
	}
	if x <= 0 {
		return nil
	}
	return ErrNo
}
