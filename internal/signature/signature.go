// Package signature signs and verifies DSSE messages, with the algorithm that
// Sigstore pairs with each key type.
package signature

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
)

const minRSABits = 2048

// ID returns the fingerprint of key as ssh-keygen -l prints it, or an error if key is not supported.
func ID(key crypto.PublicKey) (string, error) {
	if _, err := selectHash(key); err != nil {
		return "", err
	}
	return dsse.SHA256KeyID(key)
}

// selectHash returns the hash function to use with key. It is 0 for Ed25519, which signs the message itself.
func selectHash(key crypto.PublicKey) (crypto.Hash, error) {
	switch key := key.(type) {
	case ed25519.PublicKey:
		if len(key) == ed25519.PublicKeySize {
			return 0, nil
		}
	case *ecdsa.PublicKey:
		switch key.Params().BitSize {
		case 256:
			return crypto.SHA256, nil
		case 384:
			return crypto.SHA384, nil
		case 521:
			return crypto.SHA512, nil
		}
	case *rsa.PublicKey:
		if bits := key.N.BitLen(); bits < minRSABits {
			return 0, fmt.Errorf("the RSA key has %d bits, expected at least %d", bits, minRSABits)
		}
		return crypto.SHA256, nil
	}
	return 0, fmt.Errorf("unsupported key of type %T: use Ed25519, ECDSA (P-256, P-384 or P-521) or RSA", key)
}

// encodeMessage returns the digest of DSSE's pre-authentication encoding, or the
// encoding itself if hash is 0. Unlike dsse.PAE, it copies payload at most once.
func encodeMessage(hash crypto.Hash, payloadType string, payload []byte) []byte {
	header := fmt.Appendf(nil, "DSSEv1 %d %s %d ", len(payloadType), payloadType, len(payload))
	if hash == 0 {
		return append(header, payload...)
	}
	h := hash.New()
	h.Write(header)
	h.Write(payload)
	return h.Sum(nil)
}

// Sign signs payload together with payloadType, so that the signature is invalid for any other type.
// It returns an error if the signature would not verify with the signer's public key.
func Sign(signer crypto.Signer, payloadType string, payload []byte) ([]byte, error) {
	if key, ok := signer.(ed25519.PrivateKey); ok {
		return signEd25519(key, encodeMessage(0, payloadType, payload))
	}
	publicKey := signer.Public()
	hash, err := selectHash(publicKey)
	if err != nil {
		return nil, err
	}
	message := encodeMessage(hash, payloadType, payload)
	sig, err := signer.Sign(rand.Reader, bytes.Clone(message), hash) // The signer could modify its argument.
	if err != nil {
		return nil, err
	}
	if !verifyMessage(publicKey, hash, message, sig) {
		return nil, fmt.Errorf("signer %T returned a signature that does not verify with its public key: "+
			"check that Public returns the matching key, and that Sign uses %s", signer, describeAlgorithm(publicKey, hash))
	}
	return sig, nil
}

// signEd25519 validates key instead of the signature, because verification would hash all of message again.
func signEd25519(key ed25519.PrivateKey, message []byte) ([]byte, error) {
	if len(key) != ed25519.PrivateKeySize || !key.Equal(ed25519.NewKeyFromSeed(key.Seed())) {
		return nil, errors.New("the Ed25519 private key is not a seed followed by its public key, " +
			"so its signature does not verify: create it with ed25519.NewKeyFromSeed")
	}
	return ed25519.Sign(key, message), nil
}

func describeAlgorithm(key crypto.PublicKey, hash crypto.Hash) string {
	switch key.(type) {
	case *ecdsa.PublicKey:
		return fmt.Sprintf("ASN.1-encoded ECDSA over the given %s digest", hash)
	case *rsa.PublicKey:
		return fmt.Sprintf("RSA PKCS #1 v1.5 over the given %s digest", hash)
	}
	return "pure Ed25519 over the given message"
}

// Verify reports whether sig is key's signature of payloadType and payload.
func Verify(key crypto.PublicKey, payloadType string, payload, sig []byte) bool {
	hash, err := selectHash(key)
	return err == nil && verifyMessage(key, hash, encodeMessage(hash, payloadType, payload), sig)
}

func verifyMessage(key crypto.PublicKey, hash crypto.Hash, message, sig []byte) bool {
	switch key := key.(type) {
	case ed25519.PublicKey:
		return ed25519.Verify(key, message, sig)
	case *ecdsa.PublicKey:
		return ecdsa.VerifyASN1(key, message, sig)
	case *rsa.PublicKey:
		return rsa.VerifyPKCS1v15(key, hash, message, sig) == nil
	}
	return false
}
