package certificate

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/proof"
)

// newFullStatement returns a statement in which each table has recordCount records with every field set, and an empty one.
func newFullStatement(recordCount int) *statement {
	hash := Hash(nil)
	s := &statement{Type: statementType, PredicateType: PredicateType, Subject: []subject{{Name: subjectName}}}
	s.Predicate = predicate{
		Commit: hash, Project: "shop", OldestEvidence: "2027-01-02T16:00:00Z", Ignored: []string{hash + " 100644 a"},
		Exempt: []omission{{"a", "b"}}, Untested: []omission{{"c", "d"}},
		Claims: []claim{{}}, Evidence: []evidence{{}}, Steps: []step{{}},
	}
	p := &s.Predicate
	for i := range recordCount {
		name, indexes, values := fmt.Sprintf("example.com/shop/<é>%d", i), []int{i, i + 1}, map[string]string{"b": hash, "a": `"quoted"`}
		p.Manifest = append(p.Manifest, hash+" 100644 "+name)
		p.Steps = append(p.Steps, step{hash, indexes, hash, name, 1, indexes})
		p.Claims = append(p.Claims, claim{indexes, "soundness", hash, name, true, indexes, proof.Holds, proof.Static, values, hash})
		observations := []observation{{1, values, name, 2, hash, "message", proof.Failed, "TestA"}, {}}
		p.Evidence = append(p.Evidence, evidence{
			true, true, hash, "error", []string{"TestA"}, indexes, true, hash, "tooling", observations, 1, name, proof.Fails, indexes, true,
		})
	}
	return s
}

// newFullStatement uses unkeyed literals, so this test does not compile until it covers a new field.
func TestCanonicalEncoderMatchesStandardLibrary(t *testing.T) {
	for _, s := range []*statement{{}, newFullStatement(2)} {
		data, err := json.Marshal(s)
		require.NoError(t, err)
		expected := jsontext.Value(data)
		require.NoError(t, expected.Canonicalize())
		require.Equal(t, string(expected), string(encodePayload(s, 0)))
	}
}

// BenchmarkCanonical compares the encoder with encoding/json/v2 at its fastest. The structs
// declare their fields in canonical order, so its output needs no Canonicalize pass.
func BenchmarkCanonical(b *testing.B) {
	s := newFullStatement(2000)
	size := len(encodePayload(s, 0))
	b.Run("handwritten", func(b *testing.B) {
		for b.Loop() {
			encodePayload(s, size)
		}
	})
	b.Run("jsonv2", func(b *testing.B) {
		for b.Loop() {
			buffer := bytes.NewBuffer(make([]byte, 0, size+4096))
			require.NoError(b, json.MarshalWrite(buffer, s, json.Deterministic(true), jsontext.AllowDuplicateNames(true)))
		}
	})
}
