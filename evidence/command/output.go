package command

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
)

// Output is the retained part of one stream. If the stream is within the limit, Head is all of
// it; otherwise Head and Tail are its first and last bytes.
type Output struct {
	Head, Tail []byte
	// Size and SHA256, in hexadecimal, are those of the whole stream.
	Size   int64
	SHA256 string
}

// Truncated reports whether the middle of the stream was dropped.
func (o Output) Truncated() bool { return o.omittedByteCount() > 0 }

func (o Output) omittedByteCount() int64 { return o.Size - int64(len(o.Head)+len(o.Tail)) }

// Bytes returns Head and, if the stream was truncated, a marker line and Tail.
func (o Output) Bytes() []byte {
	if !o.Truncated() {
		return o.Head
	}
	return slices.Concat(o.Head, fmt.Appendf(nil, "\n[… %d bytes omitted …]\n", o.omittedByteCount()), o.Tail)
}

// String is [Output.Bytes] as a string.
func (o Output) String() string { return string(o.Bytes()) }

// An outputBuffer retains the head and tail of a stream in constant memory.
type outputBuffer struct {
	limit      int
	head, tail []byte
	size       int64
	hash       hash.Hash
}

func newOutputBuffer(limit int) *outputBuffer {
	if limit <= 0 {
		limit = DefaultLimit
	}
	return &outputBuffer{limit: limit, hash: sha256.New()}
}

func (c *outputBuffer) appendBytes(p []byte) {
	c.size += int64(len(p))
	c.hash.Write(p)
	n := min(len(p), c.limit-c.limit/2-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[n:]...)
	// Compacting only at twice the tail's size keeps the total copying linear.
	if len(c.tail) > c.limit {
		c.tail = append(c.tail[:0], c.trimmedTail()...)
	}
}

func (c *outputBuffer) trimmedTail() []byte { return c.tail[max(0, len(c.tail)-c.limit/2):] }

func (c *outputBuffer) buildOutput() Output {
	o := Output{Head: c.head, Tail: c.trimmedTail(), Size: c.size, SHA256: hex.EncodeToString(c.hash.Sum(nil))}
	if !o.Truncated() {
		o.Head, o.Tail = append(o.Head, o.Tail...), nil
	}
	return o
}
