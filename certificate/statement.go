package certificate

import (
	"slices"

	"github.com/warrantproof/warrant/proof"
)

// PredicateType names, in an in-toto Statement, the version of the format that [New] writes.
const PredicateType = "https://github.com/warrantproof/warrant/certificate/v2"

const (
	predicateTypeV1 = "https://github.com/warrantproof/warrant/certificate/v1"
	statementType   = "https://in-toto.io/Statement/v1"
	subjectName     = "manifest"
)

// Fields are declared in canonical order. A new field must also be encoded in canonical.go,
// whose test compares its output with what these tags specify.

type statement struct {
	Type          string    `json:"_type"`
	Predicate     predicate `json:"predicate"`
	PredicateType string    `json:"predicateType"`
	Subject       []subject `json:"subject"`
}

// getVersion returns 0 for an unknown format.
func (s *statement) getVersion() int {
	return slices.Index([]string{predicateTypeV1, PredicateType}, s.PredicateType) + 1
}

type subject struct {
	Digest struct {
		SHA256 string `json:"sha256"`
	} `json:"digest"`
	Name string `json:"name"`
}

type predicate struct {
	Claims         []claim    `json:"claims"`
	Commit         string     `json:"commit,omitzero"`
	Evidence       []evidence `json:"evidence,omitempty"`
	Exempt         []omission `json:"exempt,omitempty"`
	Ignored        []string   `json:"ignored,omitempty"`       // as Manifest
	Manifest       []string   `json:"manifest,omitempty"`      // "<sha256> <mode> <path>"
	OldestEvidence string     `json:"oldestEvidence,omitzero"` // RFC 3339, in UTC and whole seconds
	Project        string     `json:"project,omitzero"`
	Steps          []step     `json:"steps,omitempty"`
	Untested       []omission `json:"untested,omitempty"`
}

type omission struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

type claim struct {
	Evidence []int             `json:"evidence,omitempty"`
	Gap      string            `json:"gap,omitzero"`
	Hash     string            `json:"hash,omitzero"`
	ID       string            `json:"id"`
	Partial  bool              `json:"partial,omitzero"`
	Parts    []int             `json:"parts,omitempty"`
	Status   proof.Status      `json:"status"`
	Tags     proof.Tags        `json:"tags"`
	Terms    map[string]string `json:"terms,omitempty"`
	Text     string            `json:"text"`
}

type evidence struct {
	Assumed      bool          `json:"assumed,omitzero"`
	Attested     bool          `json:"attested,omitzero"`
	Clause       string        `json:"clause,omitzero"`
	Error        string        `json:"error,omitzero"`
	Expected     []string      `json:"expected,omitempty"`
	Files        []int         `json:"files,omitempty"`
	Flaky        bool          `json:"flaky,omitzero"`
	Hash         string        `json:"hash,omitzero"`
	Kind         string        `json:"kind"`
	Observations []observation `json:"observations,omitempty"`
	Other        int           `json:"other,omitzero"`
	Rule         string        `json:"rule"`
	Status       proof.Status  `json:"status"`
	Steps        []int         `json:"steps,omitempty"`
	Untraced     bool          `json:"untraced,omitzero"`
}

type observation struct {
	Column  int               `json:"column,omitzero"`
	Facts   map[string]string `json:"facts,omitempty"`
	File    string            `json:"file,omitzero"`
	Line    int               `json:"line,omitzero"`
	Log     string            `json:"log,omitzero"`
	Message string            `json:"message,omitzero"`
	Outcome proof.Outcome     `json:"outcome"`
	Subject string            `json:"subject"`
}

type step struct {
	Clause string `json:"clause,omitzero"`
	Files  []int  `json:"files,omitempty"`
	Hash   string `json:"hash,omitzero"`
	ID     string `json:"id"`
	Other  int    `json:"other,omitzero"`
	Steps  []int  `json:"steps,omitempty"`
}
