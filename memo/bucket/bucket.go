// Package bucket is a memo that machines share, in S3 or in a directory. It also
// holds certificates.
//
// Use a [Bucket] as [proof.Options.Shared]. Whoever can write a memo decides
// verdicts, so each record is signed together with the key that it is stored
// under, and is a miss unless a trusted key signed it. Write access to the
// bucket cannot forge a result. It can slow a run down or, by deleting the record
// of a failure, let an earlier signed pass on the same inputs replay.
//
// The schemes s3 and file are built in. For another, import its driver from
// gocloud.dev/blob.
//
// # Layout
//
//	memo/v1/<2 hex digits>/<62 hex digits>   a record
//	certificates/<hash>.json.zst             a certificate, as in a [certificate.Store]
//	memo/locks/<2 hex digits>                an empty lock file, in a directory only
//
// A record is three strings, each after its length as a signed varint: the
// signer's key id, the signature, and the zstd-compressed data. The signature
// is DSSE's, over the record's 32-byte key and the compressed data.
package bucket

import (
	"cmp"
	"context"
	"crypto"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/compress"
	"github.com/warrantproof/warrant/internal/signature"
	"github.com/warrantproof/warrant/internal/wire"
	"github.com/warrantproof/warrant/proof"
)

const defaultTimeout = 3 * time.Second

// MaxSize is the largest record or certificate, in bytes, compressed or not.
const MaxSize = compress.Limit

const recordType = "application/vnd.warrant.memo.v1"

// Options configures a [Bucket]. The zero value trusts no key and writes nothing.
type Options struct {
	// Trusted lists the keys whose records are replayed.
	Trusted []crypto.PublicKey
	// Signer signs what is written. Nothing is written unless its key is
	// trusted, since that would replace records that others can use.
	Signer crypto.Signer
	// Timeout bounds the wait for each response. It is extended for large
	// transfers. Zero means 3 seconds.
	Timeout time.Duration
}

// A Bucket is a [proof.SignedMemo] and a [proof.AtomicMemo] in a blob store. It
// is safe for concurrent use.
//
// After an outage or a timeout, every call returns that error immediately, so
// an outage costs one timeout. Open a new Bucket to retry.
type Bucket struct {
	*remote
	trustedKeys map[string]crypto.PublicKey
	signer      crypto.Signer // nil if the bucket is read-only
	signerID    string

	// updateLocks serializes this Bucket's updates by the key's first byte, even if the store cannot.
	updateLocks [256]sync.Mutex
}

var (
	_ proof.SignedMemo = (*Bucket)(nil)
	_ proof.AtomicMemo = (*Bucket)(nil)
)

// Open checks a URL such as s3://name/prefix?region=eu-west-1 or
// file:///mnt/warrant. It connects only when the bucket is first used.
func Open(url string, opts Options) (*Bucket, error) {
	b := &Bucket{trustedKeys: map[string]crypto.PublicKey{}}
	for _, key := range opts.Trusted {
		id, err := signature.ID(key)
		if err != nil {
			return nil, err
		}
		b.trustedKeys[id] = key
	}
	var err error
	if opts.Signer != nil {
		if b.signerID, err = signature.ID(opts.Signer.Public()); err != nil {
			return nil, err
		}
		if b.trustedKeys[b.signerID] != nil {
			b.signer = opts.Signer
		}
	}
	if b.remote, err = newRemote(url, b.Writes(), cmp.Or(opts.Timeout, defaultTimeout)); err != nil {
		return nil, err
	}
	return b, nil
}

// Writes reports whether b has a trusted signer. If not, Put, Update and PutCertificate do nothing.
func (b *Bucket) Writes() bool { return b.signer != nil }

// Err returns the store's first read or write error, if any. The evaluator reports it as a warning.
func (b *Bucket) Err() error { return b.getFirstError() }

// Close releases the connection, if there is one.
func (b *Bucket) Close() error { return b.close() }

func formatRecordName(key proof.Key) string {
	name := hex.EncodeToString(key[:])
	return "memo/v1/" + name[:2] + "/" + name[2:]
}

// Trusts implements [proof.SignedMemo]. It reports whether signer is the id of a key in [Options.Trusted].
func (b *Bucket) Trusts(signer string) bool { return b.trustedKeys[signer] != nil }

// Get implements [proof.Memo].
func (b *Bucket) Get(ctx context.Context, key proof.Key) ([]byte, error) {
	record, err := b.GetSigned(ctx, key)
	return record.Data, err
}

// GetSigned implements [proof.SignedMemo].
func (b *Bucket) GetSigned(ctx context.Context, key proof.Key) (proof.Record, error) {
	object, err := b.readObject(ctx, formatRecordName(key))
	if err != nil {
		return proof.Record{}, err
	}
	return b.decodeRecord(key, object.data)
}

// Put implements [proof.Memo].
func (b *Bucket) Put(ctx context.Context, key proof.Key, data []byte) error {
	if !b.Writes() {
		return nil
	}
	encoded, err := b.encodeRecord(key, data)
	if err != nil {
		return err
	}
	return b.writeObject(ctx, formatRecordName(key), encoded, nil)
}

// Update implements [proof.AtomicMemo], with a lock file in a directory and a
// conditional write in S3. If the store supports neither, it may overwrite a
// concurrent update by another Bucket.
//
// A record that is corrupt or has no trusted signature is replaced.
func (b *Bucket) Update(ctx context.Context, key proof.Key, modify func(proof.Record) []byte) error {
	if !b.Writes() {
		return nil
	}
	b.updateLocks[key[0]].Lock()
	defer b.updateLocks[key[0]].Unlock()
	return b.updateObject(ctx, formatRecordName(key), hex.EncodeToString(key[:1]), func(current []byte) ([]byte, error) {
		record, _ := b.decodeRecord(key, current)
		if data := modify(record); data != nil {
			return b.encodeRecord(key, data)
		}
		return nil, nil
	})
}

// decodeRecord verifies and decompresses a stored record. With an error it returns the zero Record.
func (b *Bucket) decodeRecord(key proof.Key, encoded []byte) (proof.Record, error) {
	r := wire.NewReader(wire.Text(encoded))
	id, sig, compressed := r.Text(), r.Text(), r.Text()
	signer := b.trustedKeys[id]
	switch {
	case r.Close() != nil || sig == "":
		return proof.Record{}, errors.New("the shared record is corrupt or unsigned")
	case signer == nil:
		return proof.Record{}, fmt.Errorf("the shared record names the key %.60q, which is not trusted", id)
	}
	payload := append(key[:], compressed...)
	if !signature.Verify(signer, recordType, payload, []byte(sig)) {
		return proof.Record{}, errors.New("the shared record does not match its signature")
	}
	data, err := compress.Decode(payload[len(key):])
	if err != nil {
		return proof.Record{}, err
	}
	return proof.Record{Data: data, Signer: strings.Clone(id)}, nil // id points into encoded
}

func (b *Bucket) encodeRecord(key proof.Key, data []byte) ([]byte, error) {
	compressed, err := b.compressObject(formatRecordName(key), data)
	if err != nil {
		return nil, err
	}
	sig, err := signature.Sign(b.signer, recordType, slices.Concat(key[:], compressed))
	if err != nil {
		return nil, err
	}
	var record wire.Writer
	record.Strings(b.signerID, string(sig), string(compressed))
	return record, nil
}

func (b *Bucket) compressObject(name string, data []byte) ([]byte, error) {
	if len(data) > MaxSize {
		return nil, b.recordSizeError(name)
	}
	return compress.Encode(data)
}

func formatCertificateName(hash string) string { return "certificates/" + hash + ".json.zst" }

// PutCertificate stores an encoded certificate under its [certificate.Hash].
func (b *Bucket) PutCertificate(ctx context.Context, data []byte) error {
	if !b.Writes() {
		return nil
	}
	name := formatCertificateName(certificate.Hash(data))
	compressed, err := b.compressObject(name, data)
	if err != nil {
		return err
	}
	return b.writeObject(ctx, name, compressed, nil)
}

// Certificate returns the encoded certificate with this hash, which the caller
// still has to verify. If there is none, the error matches [io/fs.ErrNotExist].
func (b *Bucket) Certificate(ctx context.Context, hash string) ([]byte, error) {
	if sum, err := hex.DecodeString(hash); err != nil || len(sum) != len(proof.Key{}) {
		return nil, fmt.Errorf("%.80q is not the hash of a certificate", hash)
	}
	object, err := b.readObject(ctx, formatCertificateName(hash))
	if err != nil {
		return nil, err
	}
	data, err := compress.Decode(object.data)
	if err != nil || certificate.Hash(data) != hash {
		return nil, fmt.Errorf("the shared certificate %s is corrupt", hash)
	}
	return data, nil
}
