package certificate_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json/v2"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gowebpki/jcs"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
)

var update = flag.Bool("update", false, "rewrite testdata/vectors")

const vectorDirectory = "testdata/vectors"

// A vector is one line of vectors.json.
type vector struct {
	File   string `json:"file"`
	Valid  bool   `json:"valid"`
	Status string `json:"status,omitempty"` // of the root, if it is valid
	Reason string `json:"reason,omitempty"` // part of Warrant's message, if not
}

func readVectors(t testing.TB) (vectors []vector, read func(name string) []byte) {
	read = func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(vectorDirectory, name))
		require.NoError(t, err)
		return data
	}
	require.NoError(t, json.Unmarshal(read("vectors.json"), &vectors))
	require.NotEmpty(t, vectors)
	return vectors, read
}

func TestVectors(t *testing.T) {
	if *update {
		writeVectors(t)
	}
	keys, err := certificate.ReadPublicKeys(filepath.Join(vectorDirectory, "key.pem"))
	require.NoError(t, err)
	vectors, read := readVectors(t)
	for _, v := range vectors {
		t.Run(v.File, func(t *testing.T) {
			c, err := certificate.Verify(read(v.File), keys...)
			if v.Valid {
				require.NoError(t, err)
				assert.Equal(t, v.Status, c.Result().Root.Status.String())
				return
			}
			assert.Nil(t, c)
			assert.ErrorIs(t, err, certificate.ErrInvalid)
			assert.ErrorContains(t, err, v.Reason)
			// Inspect rejects every defect except an invalid signature.
			_, err = certificate.Inspect(read(v.File))
			assert.Equal(t, strings.HasPrefix(v.File, "signature-"), err == nil, "%v", err)
		})
	}
}

func TestDeepNesting(t *testing.T) {
	deep := strings.Repeat("[", 1_000_000)
	for data, expected := range map[string]string{
		deep:                                "not a JSON object",
		`{"x":` + deep:                      "nested too deeply",
		string(signPayload(`{"x":` + deep)): "its statement",
		string(signPayload("[" + strings.Repeat("{},", 1_000_000))):                 "too many records for its size",
		string(signPayload(hashAndEncode(newClaimChain(certificate.MaxDepth + 1)))): "nested more than 200 deep",
	} {
		_, err := certificate.Verify([]byte(data), newKey(1).Public())
		assert.ErrorContains(t, err, expected)
	}
	_, err := certificate.Verify(signPayload(hashAndEncode(newClaimChain(certificate.MaxDepth))), newKey(1).Public())
	assert.NoError(t, err)
}

func TestEveryCutAndEveryEditOfThePayloadIsRefused(t *testing.T) {
	payload := hashAndEncode(newSampleStatement())
	data := signPayload(payload)
	for i := range len(data) - 1 {
		_, err := certificate.Inspect(data[:i])
		require.ErrorIs(t, err, certificate.ErrInvalid, i)
	}
	for i := range len(payload) {
		edited := []byte(payload)
		edited[i] ^= 1
		_, err := certificate.Verify(signAndEditBundle(payload, func(_, e object) { e["payload"] = edited }), newKey(1).Public())
		require.ErrorContains(t, err, "changed after it was signed", i)
	}
}

// FuzzInspect checks that the reader never panics, and accepts only the canonical encoding.
func FuzzInspect(f *testing.F) {
	f.Add(hashAndEncode(newSampleStatement()))
	f.Add(hashAndEncode(newClaimChain(3)))
	f.Fuzz(func(t *testing.T, payload string) {
		_, _ = certificate.Inspect([]byte(payload))
		c, err := certificate.Inspect(signAndEditBundle("", func(_, e object) { e["payload"] = []byte(payload) }))
		if err != nil {
			require.ErrorIs(t, err, certificate.ErrInvalid)
			return
		}
		canonical, err := jcs.Transform([]byte(payload))
		require.NoError(t, err)
		require.Equal(t, string(canonical), payload)
		require.Empty(t, certificate.Diff(c, c).Weakened)
	})
}

// The code below implements docs/certificate.md independently of the package.

type object = map[string]any

func encodeCanonical(v any) string {
	data, err := json.Marshal(v)
	if err == nil {
		data, err = jcs.Transform(data)
	}
	if err != nil {
		panic(err)
	}
	return string(data)
}

func hashLines(label string, lines ...string) string {
	return certificate.Hash([]byte("warrant " + label + " 1\n" + strings.Join(append(lines, ""), "\n")))
}

// A statementBuilder is a statement under construction.
type statementBuilder struct {
	statement, predicate    object
	manifest                []string
	steps, evidence, claims []object
}

// computeHashes computes every hash. It ignores references that are out of range.
func (d *statementBuilder) computeHashes() {
	var files []object
	for _, line := range d.manifest {
		files = append(files, object{"hash": hashLines("file", line)})
	}
	referenced := map[string][]object{"files": files, "steps": d.steps, "parts": d.claims, "evidence": d.evidence}
	for i, table := range [][]object{d.steps, d.evidence, d.claims} {
		for _, record := range table {
			fields, hashes := maps.Clone(record), []string{}
			delete(fields, "hash")
			for _, field := range []string{"files", "steps", "parts", "evidence"} {
				indexes, _ := record[field].([]int)
				for _, index := range indexes {
					if index >= 0 && index < len(referenced[field]) {
						hashes = append(hashes, fmt.Sprint(referenced[field][index]["hash"]))
					}
				}
				delete(fields, field)
			}
			record["hash"] = hashLines([]string{"step", "evidence", "claim"}[i], append([]string{encodeCanonical(fields)}, hashes...)...)
		}
	}
	d.statement["subject"] = []object{{"name": "manifest", "digest": object{"sha256": hashLines("manifest", d.manifest...)}}}
}

func (d *statementBuilder) String() string {
	d.predicate["claims"] = d.claims
	if len(d.manifest) > 0 {
		d.predicate["manifest"], d.predicate["steps"], d.predicate["evidence"] = d.manifest, d.steps, d.evidence
	}
	return encodeCanonical(d.statement)
}

func hashAndEncode(d *statementBuilder) string {
	d.computeHashes()
	return d.String()
}

func newStatementBuilder() *statementBuilder {
	d := &statementBuilder{predicate: object{}}
	d.statement = object{"_type": "https://in-toto.io/Statement/v1", "predicateType": certificate.PredicateType, "predicate": d.predicate}
	return d
}

func newClaimChain(depth int) *statementBuilder {
	d := newStatementBuilder()
	for i := range depth {
		d.claims = append(d.claims, object{"id": fmt.Sprint("c", i), "status": "open", "tags": "", "text": hashLines("text")})
		if i > 0 {
			d.claims[i]["parts"] = []int{i - 1}
		}
	}
	return d
}

// newSampleStatement returns the statement of a project that builds, and whose one test fails.
func newSampleStatement() *statementBuilder {
	d := newStatementBuilder()
	d.predicate["project"], d.predicate["exempt"] = "shop", []object{{"id": "slow", "reason": "takes an hour"}}
	d.manifest = []string{certificate.Hash([]byte("a")) + " 100644 a.go", certificate.Hash([]byte("b")) + " 100755 caf%E9 é.sh"}
	d.steps = []object{{"id": "compile", "clause": certificate.Hash([]byte("compile")), "files": []int{0}, "other": 3}}
	d.evidence = []object{
		{"rule": "build", "kind": "tooling", "status": "holds", "steps": []int{0}, "observations": []object{{"outcome": "ok", "subject": "shop"}}},
		{"rule": "test", "kind": "unit_test", "status": "fails", "files": []int{0, 1}, "steps": []int{0}, "expected": []string{"TestA"},
			"observations": []object{{"outcome": "failed", "subject": "TestA", "file": "a.go", "line": 3, "message": "want <100%25>"}}},
	}
	text := hashLines("text", "what", "why", "prevents", "")
	d.claims = []object{
		{"id": "builds", "status": "holds", "tags": "S", "text": text, "evidence": []int{0}},
		{"id": "tests", "status": "fails", "tags": "R", "text": text, "evidence": []int{1}, "gap": "decidability", "terms": object{"go.short": hashLines("term", "true")}},
		{"id": "root", "status": "fails", "tags": "S,R", "text": text, "parts": []int{0, 1}},
	}
	return d
}

func signPayload(payload string) []byte { return signAndEditBundle(payload, func(_, _ object) {}) }

func newSignatures(seed byte, payloadType, payload string) []object {
	id, _ := certificate.KeyID(newKey(seed).Public())
	return []object{{"keyid": id, "sig": ed25519.Sign(newKey(seed).(ed25519.PrivateKey), dsse.PAE(payloadType, []byte(payload)))}}
}

// signAndEditBundle signs a payload, and then lets edit change the bundle and its envelope.
func signAndEditBundle(payload string, edit func(b, envelope object)) []byte {
	const payloadType = "application/vnd.in-toto+json"
	signatures := newSignatures(1, payloadType, payload)
	e := object{"payloadType": payloadType, "payload": []byte(payload), "signatures": signatures}
	b := object{
		"mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json", "dsseEnvelope": e,
		"verificationMaterial": object{"publicKey": object{"hint": signatures[0]["keyid"]}},
	}
	edit(b, e)
	data, _ := json.Marshal(b, json.Deterministic(true))
	return append(data, '\n')
}

func writeVectors(t *testing.T) {
	require.NoError(t, os.RemoveAll(vectorDirectory))
	require.NoError(t, os.MkdirAll(vectorDirectory, 0o755))
	write := func(name string, data []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(vectorDirectory, name), data, 0o644))
	}
	key, err := certificate.MarshalPublicKey(newKey(1).Public())
	require.NoError(t, err)
	write("key.pem", key)
	var lines [][]byte
	listVectors(func(name, outcome string, data []byte) {
		v := vector{File: name + ".json", Reason: outcome}
		if strings.HasPrefix(name, "valid-") {
			v = vector{File: v.File, Valid: true, Status: outcome}
		}
		line, err := json.Marshal(v)
		require.NoError(t, err)
		lines = append(lines, line)
		write(v.File, data)
	})
	write("vectors.json", fmt.Appendf(nil, "[\n  %s\n]\n", bytes.Join(lines, []byte(",\n  "))))
}
