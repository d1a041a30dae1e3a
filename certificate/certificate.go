package certificate

import (
	"bytes"
	"crypto"
	"fmt"

	"github.com/warrantproof/warrant/internal/signature"
	"github.com/warrantproof/warrant/proof"
)

// A Certificate is a checked statement about one state of a repository. Get
// one from [New], [Verify] or [Inspect]. It is safe for concurrent use.
type Certificate struct {
	project, commit string
	keyID           string
	trusted         bool // created by New, or verified by Verify
	result          *proof.Result
	statement       *statement
	payload         []byte
}

// Project returns the project's name, which may be empty.
func (c *Certificate) Project() string { return c.project }

// DirtySuffix follows the id of a commit from which the checked files differed, as in git describe.
const DirtySuffix = "-dirty"

// Commit returns the commit that was checked out, which may be empty. It ends in [DirtySuffix] if there
// were uncommitted changes, ignored sources or a sparse checkout. Version 1 does not record that.
func (c *Certificate) Commit() string { return c.commit }

// Version returns the version of the certificate's format: 1 or 2.
func (c *Certificate) Version() int { return c.statement.getVersion() }

// KeyID returns the fingerprint of the key that [Verify] found to have signed
// the certificate. It is empty for a certificate from [New] or [Inspect].
func (c *Certificate) KeyID() string { return c.keyID }

// Result returns the certified tree, with its manifest, steps and omissions.
// It is shared: do not modify it.
//
// Its claims have no text, the values of their Terms are hashes, and its
// observations have only what a certificate keeps.
func (c *Certificate) Result() *proof.Result { return c.result }

// RootHash returns the Merkle hash of the root claim, in hex.
func (c *Certificate) RootHash() string {
	claims := c.statement.Predicate.Claims
	return claims[len(claims)-1].Hash
}

// TreeHash returns the SHA-256 of [Certificate.Manifest], in hex. It is the statement's subject.
func (c *Certificate) TreeHash() string { return c.statement.Subject[0].Digest.SHA256 }

// Manifest returns the list of certified files as text. It is the file that
// cosign and other in-toto tools check the certificate against.
func (c *Certificate) Manifest() []byte {
	var text bytes.Buffer
	writeManifest(&text, c.statement.Predicate.Manifest)
	return text.Bytes()
}

// Unsigned encodes the certificate without a signature. [Verify] rejects it until it is read with [Inspect] and signed.
func (c *Certificate) Unsigned() []byte { return encodeBundle(c.payload, "", nil) }

// Sign encodes the certificate with a signature by an Ed25519, ECDSA or RSA key.
// It returns an error if the signature does not verify with signer's public key.
func (c *Certificate) Sign(signer crypto.Signer) ([]byte, error) {
	id, err := KeyID(signer.Public())
	if err != nil {
		return nil, err
	}
	sig, err := signature.Sign(signer, payloadType, c.payload)
	if err != nil {
		return nil, fmt.Errorf("signing with %s: %w", id, err)
	}
	return encodeBundle(c.payload, id, sig), nil
}
