// Package compress compresses certificates and records with zstd.
package compress

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Limit is the maximum size of [Decode]'s output, in bytes.
const Limit = 128 << 20

var (
	// Without a checksum, since every caller has a stronger one.
	encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
	})
	defaultDecoder = Decoder(Limit)
)

// Encode returns data as one zstd frame.
func Encode(data []byte) ([]byte, error) {
	z, err := encoder()
	if err != nil {
		return nil, err
	}
	return z.EncodeAll(data, make([]byte, 0, len(data)/2)), nil
}

// Decode decompresses the output of [Encode].
func Decode(data []byte) ([]byte, error) { return defaultDecoder(data) }

// Decoder returns a function like [Decode] whose output is at most limit bytes.
func Decoder(limit uint64) func([]byte) ([]byte, error) {
	decoder := sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(limit)) })
	return func(data []byte) ([]byte, error) {
		z, err := decoder()
		if err != nil {
			return nil, err
		}
		return z.DecodeAll(data, nil)
	}
}
