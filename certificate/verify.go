package certificate

import (
	"bytes"
	"cmp"
	"crypto"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"

	"github.com/warrantproof/warrant/internal/signature"
)

var (
	// ErrInvalid matches every error in the certificate itself, as opposed to one that prevented verification.
	ErrInvalid = errors.New("not a valid certificate")
	// ErrNoKeys is returned by [Verify] when it is given no key to trust.
	ErrNoKeys = errors.New("no trusted public key was given")
)

func wrapInvalid(cause error) error { return fmt.Errorf("%w: %w", ErrInvalid, cause) }

// Verify checks that one of the keys signed an encoded certificate, and then
// recomputes every hash, status and tag in it. It runs nothing.
//
// A certificate whose claims fail is valid. Use [Gate] to ask whether they hold.
func Verify(data []byte, keys ...crypto.PublicKey) (*Certificate, error) {
	if len(keys) == 0 {
		return nil, ErrNoKeys
	}
	ids := make([]string, len(keys))
	for i, key := range keys {
		var err error
		if ids[i], err = KeyID(key); err != nil {
			return nil, err
		}
	}
	b, err := decodeBundle(data)
	if err != nil {
		return nil, wrapInvalid(err)
	}
	signer, err := b.findSigner(keys, ids)
	if err != nil {
		return nil, wrapInvalid(err)
	}
	c, err := parsePayload(b.Envelope.Payload)
	if err != nil {
		return nil, wrapInvalid(err)
	}
	c.keyID, c.trusted = signer, true
	return c, nil
}

// findSigner returns the id of the key that signed b.
func (b *bundle) findSigner(keys []crypto.PublicKey, ids []string) (string, error) {
	if len(b.Envelope.Signatures) == 0 {
		return "", errors.New("it is not signed")
	}
	s := b.Envelope.Signatures[0]
	verifies := func(key crypto.PublicKey) bool { return signature.Verify(key, payloadType, b.Envelope.Payload, s.Sig) }
	// The id in the envelope is not signed. It only says which key to try first.
	hintIndex := slices.Index(ids, s.KeyID)
	if hintIndex >= 0 && verifies(keys[hintIndex]) {
		return ids[hintIndex], nil
	}
	if i := slices.IndexFunc(keys, verifies); i >= 0 {
		return ids[i], nil
	}
	if hintIndex >= 0 {
		return "", errors.New("its signature does not match its content: it was changed after it was signed")
	}
	return "", fmt.Errorf("none of the given keys signed it; it names the key %.80q", s.KeyID)
}

// Inspect is [Verify] without the signature check: it establishes consistency, not authenticity.
// The result can be signed, displayed or compared, and [Gate] rejects it.
func Inspect(data []byte) (*Certificate, error) {
	b, err := decodeBundle(data)
	if err != nil {
		return nil, wrapInvalid(err)
	}
	c, err := parsePayload(b.Envelope.Payload)
	if err != nil {
		return nil, wrapInvalid(err)
	}
	return c, nil
}

func parsePayload(payload []byte) (*Certificate, error) {
	// Bound memory use: valid records exceed 16 bytes, and an empty one takes forty times its size when decoded.
	if bytes.Count(payload, []byte("{")) > len(payload)/16+1<<16 {
		return nil, errors.New("its statement contains too many records for its size")
	}
	var s statement
	err := json.Unmarshal(payload, &s, json.RejectUnknownMembers(true))
	if err != nil {
		// For another format version, report the version instead of its unknown fields.
		var header struct {
			PredicateType string `json:"predicateType"`
		}
		headerErr := json.Unmarshal(payload, &header)
		if s.PredicateType = header.PredicateType; headerErr != nil || s.getVersion() > 0 {
			return nil, describeJSONError("its statement", err)
		}
	}
	if s.getVersion() == 0 {
		return nil, fmt.Errorf("its predicate has the type %.120q, and this version of Warrant reads %s and its predecessor", s.PredicateType, PredicateType)
	}
	if s.Type != statementType {
		return nil, fmt.Errorf("its statement has the type %.80q, not %s", s.Type, statementType)
	}
	// Require the canonical encoding, so that all parsers decode the same value.
	canonicalErr := make(chan error, 1)
	go func() {
		if !bytes.Equal(encodePayload(&s, len(payload)), payload) {
			canonicalErr <- errors.New("its statement is not in canonical form")
		}
		close(canonicalErr)
	}()
	c, err := readStatement(&s)
	if err == nil {
		err = checkHashes(&s.Predicate)
	}
	c.payload = payload
	return c, cmp.Or(<-canonicalErr, err)
}
