// Package cachekey builds every cache key and digest. Parts are length-prefixed
// and follow a label, so no two different lists, or purposes, share a hash.
package cachekey

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"sync"

	"github.com/warrantproof/warrant/internal/wire"
)

// A Key is a SHA-256 hash.
type Key [sha256.Size]byte

// String returns the key in hex.
func (k Key) String() string {
	var text [2 * len(k)]byte
	return string(hex.AppendEncode(text[:0], k[:]))
}

// A Builder accumulates the parts of one key.
type Builder struct {
	hash    hash.Hash
	pending wire.Writer // not yet hashed
}

const maxPending = 8 << 10

var builders = sync.Pool{New: func() any { return &Builder{hash: sha256.New()} }}

// NewBuilder starts a key for the purpose that label names.
func NewBuilder(label string) *Builder {
	b := builders.Get().(*Builder)
	b.pending = b.pending[:0]
	b.hash.Reset()
	return b.Add("warrant", label)
}

// Add appends parts.
func (b *Builder) Add(parts ...string) *Builder {
	if b.pending.Strings(parts...); len(b.pending) > maxPending {
		b.hash.Write(b.pending)
		b.pending = b.pending[:0]
	}
	return b
}

// Finish returns the key. The builder must not be used afterwards.
func (b *Builder) Finish() Key {
	defer builders.Put(b)
	b.hash.Write(b.pending)
	return Key(b.hash.Sum(b.pending[:0]))
}

// New returns the key of parts.
func New(label string, parts ...string) Key { return NewBuilder(label).Add(parts...).Finish() }

// Digest returns the key of parts, in hex.
func Digest(label string, parts ...string) string { return New(label, parts...).String() }

// DigestValue returns the digest of every field of value, as [wire.MarshalParams] encodes it.
func DigestValue[T any](label string, value T) (string, error) {
	data, _, err := wire.MarshalParams(&value)
	return Digest(label, data), err
}
