package certificate

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"sync"
)

// Hash returns the name of an encoded certificate in a [Store] and in the
// index: the SHA-256 of its bytes, in hex.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	var text [2 * sha256.Size]byte
	return string(hex.AppendEncode(text[:0], sum[:]))
}

// writeManifest writes the file whose digest is the statement's subject, to a writer that cannot fail.
func writeManifest(w io.Writer, lines []string) {
	line := []byte("warrant manifest 1\n")
	_, _ = w.Write(line)
	for _, text := range lines {
		line = append(append(line[:0], text...), '\n')
		_, _ = w.Write(line)
	}
}

func hashManifest(manifest []string) string {
	h := sha256.New()
	writeManifest(h, manifest)
	return hex.EncodeToString(h.Sum(nil))
}

// A hasher computes record hashes. A record's references must be in range, and the
// referenced records must have their Hash set.
type hasher struct {
	tables      *predicate
	fileHashes  []string // hashes of the manifest's lines, computed lazily
	buffer      canonicalEncoder
	encodedSize int // total bytes of the records hashed so far
}

func newHasher(p *predicate) *hasher {
	return &hasher{tables: p, fileHashes: make([]string, len(p.Manifest))}
}

// checkHashes recomputes the hash of every record of a validated statement. Each hash depends only on the
// stated hashes of the referenced records, so the tables can be checked concurrently.
func checkHashes(p *predicate) error {
	var stepErr, evidenceErr, claimErr error
	var wg sync.WaitGroup
	wg.Go(func() {
		h := newHasher(p)
		if i := slices.IndexFunc(p.Steps, func(s step) bool { return h.hashStep(s) != s.Hash }); i >= 0 {
			stepErr = fmt.Errorf("step %.80q does not match its hash", p.Steps[i].ID)
		}
	})
	h := newHasher(p)
	if i := slices.IndexFunc(p.Evidence, func(e evidence) bool { return h.hashEvidence(e) != e.Hash }); i >= 0 {
		evidenceErr = fmt.Errorf("evidence %.80q does not match its hash", p.Evidence[i].Rule)
	}
	if i := slices.IndexFunc(p.Claims, func(c claim) bool { return h.hashClaim(c) != c.Hash }); i >= 0 {
		claimErr = fmt.Errorf("claim %.80q does not match its hash", p.Claims[i].ID)
	}
	wg.Wait()
	return cmp.Or(stepErr, evidenceErr, claimErr)
}

// startHash resets the buffer and writes label, for domain separation.
func (h *hasher) startHash(label string) {
	h.buffer = append(append(append(h.buffer[:0], "warrant "...), label...), " 1\n"...)
}

func (h *hasher) writeLine(text string) { h.buffer = append(append(h.buffer, text...), '\n') }

// endRecord ends the line of the record that was just written.
func (h *hasher) endRecord() {
	h.buffer = append(h.buffer.trimComma(), '\n')
	h.encodedSize += len(h.buffer)
}

func (h *hasher) hashLines(label string, lines ...string) string {
	h.startHash(label)
	for _, text := range lines {
		h.writeLine(text)
	}
	return Hash(h.buffer)
}

// hashFiles overwrites the buffer, so call it before encoding the record that references files.
func (h *hasher) hashFiles(files []int) {
	for _, i := range files {
		if h.fileHashes[i] == "" {
			h.fileHashes[i] = h.hashLines("file", h.tables.Manifest[i])
		}
	}
}

func (h *hasher) finishHash(files, steps []int) string {
	h.endRecord()
	for _, i := range files {
		h.writeLine(h.fileHashes[i])
	}
	for _, i := range steps {
		h.writeLine(h.tables.Steps[i].Hash)
	}
	return Hash(h.buffer)
}

func (h *hasher) hashStep(s step) string {
	files, steps := s.Files, s.Steps
	s.Hash, s.Files, s.Steps = "", nil, nil
	h.hashFiles(files)
	h.startHash("step")
	h.buffer.writeStep(&s)
	return h.finishHash(files, steps)
}

func (h *hasher) hashEvidence(e evidence) string {
	files, steps := e.Files, e.Steps
	e.Hash, e.Files, e.Steps = "", nil, nil
	h.hashFiles(files)
	h.startHash("evidence")
	h.buffer.writeEvidence(&e)
	return h.finishHash(files, steps)
}

func (h *hasher) hashClaim(c claim) string {
	parts, evidence := c.Parts, c.Evidence
	c.Hash, c.Parts, c.Evidence = "", nil, nil
	h.startHash("claim")
	h.buffer.writeClaim(&c)
	h.endRecord()
	for _, i := range parts {
		h.writeLine(h.tables.Claims[i].Hash)
	}
	for _, i := range evidence {
		h.writeLine(h.tables.Evidence[i].Hash)
	}
	return Hash(h.buffer)
}
