package signature_test

import (
	"bytes"
	"crypto"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"io"
	"slices"
	"sync"
	"testing"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/warrantproof/warrant/internal/signature"
)

const payloadType = "application/example"

var payload = []byte("1 payload")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A keyType has two unrelated keys, and the hash function that the format specifies for them.
type keyType struct {
	key, otherKey crypto.Signer
	hash          crypto.Hash
}

var keyTypes = sync.OnceValue(func() map[string]keyType {
	generateEd25519 := func() crypto.Signer {
		return ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
	}
	generateECDSA := func(curve elliptic.Curve, hash crypto.Hash) keyType {
		return keyType{must(ecdsa.GenerateKey(curve, rand.Reader)), must(ecdsa.GenerateKey(curve, rand.Reader)), hash}
	}
	return map[string]keyType{
		"Ed25519": {generateEd25519(), generateEd25519(), 0},
		"P-256":   generateECDSA(elliptic.P256(), crypto.SHA256),
		"P-384":   generateECDSA(elliptic.P384(), crypto.SHA384),
		"P-521":   generateECDSA(elliptic.P521(), crypto.SHA512),
		"RSA":     {must(rsa.GenerateKey(rand.Reader, 2048)), must(rsa.GenerateKey(rand.Reader, 2048)), crypto.SHA256},
	}
})

func forEachKeyType(t *testing.T, test func(*testing.T, keyType)) {
	for name, k := range keyTypes() {
		t.Run(name, func(t *testing.T) { test(t, k) })
	}
}

type signFunc func(io.Reader, []byte, crypto.SignerOpts) ([]byte, error)

// A customSigner pairs any public key with any signing function, as an adapter for a key service does.
type customSigner struct {
	publicKey crypto.PublicKey
	sign      signFunc
}

func (s customSigner) Public() crypto.PublicKey { return s.publicKey }

func (s customSigner) Sign(random io.Reader, message []byte, opts crypto.SignerOpts) ([]byte, error) {
	return s.sign(random, message, opts)
}

func TestSignatureVerifies(t *testing.T) {
	forEachKeyType(t, func(t *testing.T, k keyType) {
		for _, signer := range []crypto.Signer{k.key, customSigner{k.key.Public(), k.key.Sign}} {
			for _, payload := range [][]byte{payload, nil} {
				sig, err := signature.Sign(signer, payloadType, payload)
				require.NoError(t, err)
				assert.True(t, signature.Verify(k.key.Public(), payloadType, payload, sig))
			}
		}
	})
}

func TestVerifyAcceptsReferenceEncoding(t *testing.T) {
	forEachKeyType(t, func(t *testing.T, k keyType) {
		sig := must(crypto.SignMessage(k.key, rand.Reader, dsse.PAE(payloadType, payload), k.hash))
		assert.True(t, signature.Verify(k.key.Public(), payloadType, payload, sig))
	})
}

func TestVerifyRejectsModifiedInput(t *testing.T) {
	forEachKeyType(t, func(t *testing.T, k keyType) {
		publicKey, sig := k.key.Public(), must(signature.Sign(k.key, payloadType, payload))
		assert.False(t, signature.Verify(publicKey, payloadType, []byte("2 payload"), sig), "modified payload")
		assert.False(t, signature.Verify(publicKey, payloadType, nil, sig), "empty payload")
		assert.False(t, signature.Verify(publicKey, "text/plain", payload, sig), "modified type")
		assert.False(t, signature.Verify(publicKey, payloadType+" 9", []byte("payload"), sig), "shifted field boundary")

		flipped := bytes.Clone(sig)
		flipped[len(sig)/2] ^= 1
		for name, invalid := range map[string][]byte{
			"empty": nil, "truncated": sig[:len(sig)-1], "extended": append(bytes.Clone(sig), 0), "flipped bit": flipped,
			"without the DSSE header": must(crypto.SignMessage(k.key, rand.Reader, payload, k.hash)),
		} {
			assert.False(t, signature.Verify(publicKey, payloadType, payload, invalid), name)
		}
		for name, other := range keyTypes() {
			assert.False(t, signature.Verify(other.otherKey.Public(), payloadType, payload, sig), "another %s key", name)
		}
	})
}

func TestSignRejectsFaultySigner(t *testing.T) {
	forEachKeyType(t, func(t *testing.T, k keyType) {
		for name, sign := range map[string]signFunc{
			"signs with another key": k.otherKey.Sign,
			"returns no signature":   func(io.Reader, []byte, crypto.SignerOpts) ([]byte, error) { return nil, nil },
			"modifies the message": func(random io.Reader, message []byte, opts crypto.SignerOpts) ([]byte, error) {
				message[0] ^= 1
				return k.key.Sign(random, message, opts)
			},
		} {
			sig, err := signature.Sign(customSigner{k.key.Public(), sign}, payloadType, payload)
			assert.ErrorContains(t, err, "customSigner returned a signature that does not verify", name)
			assert.Nil(t, sig, name)
		}
	})
}

func TestSignErrorNamesExpectedAlgorithm(t *testing.T) {
	ecdsaKey, rsaKey := keyTypes()["P-256"].key.(*ecdsa.PrivateKey), keyTypes()["RSA"].key
	for expected, signer := range map[string]customSigner{
		"ASN.1-encoded ECDSA over the given SHA-256 digest": {ecdsaKey.Public(), func(random io.Reader, digest []byte, _ crypto.SignerOpts) ([]byte, error) {
			r, s, err := ecdsa.Sign(random, ecdsaKey, digest)
			return slices.Concat(r.Bytes(), s.Bytes()), err
		}},
		"RSA PKCS #1 v1.5": {rsaKey.Public(), func(random io.Reader, digest []byte, _ crypto.SignerOpts) ([]byte, error) {
			return rsaKey.Sign(random, digest, &rsa.PSSOptions{Hash: crypto.SHA256})
		}},
	} {
		_, err := signature.Sign(signer, payloadType, payload)
		assert.ErrorContains(t, err, expected)
	}
}

func TestSignRejectsMalformedEd25519Key(t *testing.T) {
	k := keyTypes()["Ed25519"]
	seed := k.key.(ed25519.PrivateKey).Seed()
	for _, key := range []ed25519.PrivateKey{seed, slices.Concat[[]byte](seed, k.otherKey.Public().(ed25519.PublicKey))} {
		_, err := signature.Sign(key, payloadType, payload)
		assert.ErrorContains(t, err, "not a seed followed by its public key")
	}
}

func TestSignReturnsSignerError(t *testing.T) {
	errLocked := errors.New("token is locked")
	signer := customSigner{keyTypes()["P-256"].key.Public(), func(io.Reader, []byte, crypto.SignerOpts) ([]byte, error) { return nil, errLocked }}
	_, err := signature.Sign(signer, payloadType, payload)
	assert.ErrorIs(t, err, errLocked)
}

func TestUnsupportedKeysAreRejected(t *testing.T) {
	for name, tc := range map[string]struct {
		key      crypto.PublicKey
		expected string
	}{
		"nil":           {nil, "unsupported key"},
		"short Ed25519": {ed25519.PublicKey{1}, "unsupported key"},
		"P-224":         {must(ecdsa.GenerateKey(elliptic.P224(), rand.Reader)).Public(), "unsupported key"},
		"X25519":        {must(ecdh.X25519().GenerateKey(rand.Reader)).Public(), "unsupported key"},
		"short RSA":     {must(rsa.GenerateKey(rand.Reader, 1024)).Public(), "has 1024 bits, expected at least 2048"},
	} {
		_, err := signature.ID(tc.key)
		assert.ErrorContains(t, err, tc.expected, name)
		_, err = signature.Sign(customSigner{publicKey: tc.key}, payloadType, payload)
		assert.ErrorContains(t, err, tc.expected, name)
		assert.False(t, signature.Verify(tc.key, payloadType, payload, make([]byte, ed25519.SignatureSize)), name)
	}
}

func TestIDIsOpenSSHFingerprint(t *testing.T) {
	forEachKeyType(t, func(t *testing.T, k keyType) {
		assert.Equal(t, ssh.FingerprintSHA256(must(ssh.NewPublicKey(k.key.Public()))), must(signature.ID(k.key.Public())))
	})
}
