// Package wire is the length-prefixed encoding of the memo's records. JSON
// takes several times longer than the whole budget of an unchanged run.
package wire

import (
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"
)

// A Writer appends values to a record.
type Writer []byte

// Int appends n.
func (w *Writer) Int(n int64) { *w = binary.AppendVarint(*w, n) }

// Bool appends b.
func (w *Writer) Bool(b bool) {
	if b {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Strings appends each string with its length.
func (w *Writer) Strings(ss ...string) {
	for _, s := range ss {
		if need := len(s) + binary.MaxVarintLen64; need > cap(*w)-len(*w) {
			*w = slices.Grow(*w, max(need, len(*w))) // append would copy a large record five times over
		}
		w.Int(int64(len(s)))
		*w = append(*w, s...)
	}
}

// A Reader reads values from a record. After the first error it returns zero
// values, and Close reports the error.
type Reader struct {
	rest      string
	malformed bool
}

// NewReader reads data. The strings that it returns are parts of it.
func NewReader(data string) *Reader { return &Reader{rest: data} }

// Text returns data, which must not change afterwards, without copying it.
func Text(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// Bytes is the inverse of [Text], for a callee that only reads.
func Bytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// Int reads an integer.
func (r *Reader) Int() int64 {
	if r.rest != "" && r.rest[0] < 0x80 { // most numbers are one byte
		n := int64(r.rest[0])
		r.rest = r.rest[1:]
		return n>>1 ^ -(n & 1)
	}
	n, size := binary.Varint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		*r = Reader{malformed: true}
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// Bool reads a boolean.
func (r *Reader) Bool() bool { return r.Int() != 0 }

// Len reads a count, which cannot exceed the bytes that are left.
func (r *Reader) Len() int {
	n := r.Int()
	if n < 0 || n > int64(len(r.rest)) {
		*r = Reader{malformed: true}
		return 0
	}
	return int(n)
}

// Text reads a string.
func (r *Reader) Text() string {
	n := r.Len()
	s := r.rest[:n]
	r.rest = r.rest[n:]
	return s
}

// Texts reads a count and that many strings.
func (r *Reader) Texts() []string {
	var texts []string
	for range r.Len() {
		texts = append(texts, r.Text())
	}
	return texts
}

// Close reports whether the record was complete, and was read to its end.
func (r *Reader) Close() error {
	if r.malformed || r.rest != "" {
		return errors.New("malformed record")
	}
	return nil
}
