// Package certificate encodes an evaluated tree as a signed file that can be
// verified offline, and applies policies to such files.
//
// [New] creates a certificate from a result, whether it holds or not, and [Certificate.Sign] encodes it.
// [Verify] returns the content only if a trusted key signed it and every hash, status and tag follows from
// the evidence. [Gate] applies a policy to it, and [Diff] compares two.
//
// # Format
//
// A certificate is a Sigstore bundle that holds a DSSE envelope with one
// signature. The payload is an in-toto Statement in canonical JSON (RFC 8785).
// Its subject is the digest of the repository's manifest, and its predicate
// has four tables: the manifest, steps, evidence and claims. A record references
// others by index, and its hash covers its own fields and their hashes. The
// last claim is the root. docs/certificate.md gives every rule.
//
// A certificate holds hashes, not content. Its only time is that of its oldest evidence, which no
// record's hash covers. The same result and the same Ed25519 key give the same bytes.
package certificate
