package proof

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Conclusion makes a claim.
type Conclusion interface {
	Claim() Claim
	// Support returns what the claim depends on: other conclusions if it is
	// composite, primitives if it is atomic, never both.
	Support() ([]Conclusion, []Primitive)
}

// A Primitive carries evidence from one source, never a claim.
type Primitive interface {
	Rule() Rule
	// Run reads through the pass and reports to it. An error means that the
	// source could not finish, and leaves the claim open unless something failed.
	// A certificate keeps only its first line, so put process output after that.
	Run(context.Context, *Pass) error
}

// A Claim is a statement about the repository. ID, What, Why and Prevents are required.
type Claim struct {
	ID       string `json:"id"`       // unique in the tree, without spaces
	What     string `json:"what"`     // the statement
	Why      string `json:"why"`      // why it matters
	Prevents string `json:"prevents"` // what goes wrong without it

	// Justification is required of an atomic claim unless all its evidence is static.
	Justification Justification `json:"justification,omitzero"`

	// Terms holds, by name, what the project declared that gives the claim its
	// meaning: a requirement's text, a check's command. A certificate keeps
	// their hashes, so that a change to one shows in a diff. See also [Covered].
	Terms map[string]string `json:"terms,omitempty"`

	// Optional withdraws an atomic claim whose sources finished and reported
	// only skips. It is then listed in [Result.Untested].
	Optional bool `json:"optional,omitzero"`
}

// A Justification says why a claim cannot be derived statically.
type Justification struct {
	Gap         Gap    `json:"gap"`
	Explanation string `json:"explanation"`
}

// A Gap is the reason that static evidence falls short.
type Gap string

// The gaps.
const (
	Decidability      Gap = "decidability"       // no analysis could decide it
	LanguageGuarantee Gap = "language-guarantee" // the language cannot express or enforce it
	Soundness         Gap = "soundness"          // the analyses at hand would miss cases
)

// From returns the composite conclusion that c follows from parts.
func (c Claim) From(parts ...Conclusion) Conclusion { return &conclusion{claim: c, parts: parts} }

// By returns the atomic conclusion that c is shown by evidence.
func (c Claim) By(evidence ...Primitive) Conclusion { return &conclusion{claim: c, evidence: evidence} }

type conclusion struct {
	claim    Claim
	parts    []Conclusion
	evidence []Primitive
}

func (c *conclusion) Claim() Claim                         { return c.claim }
func (c *conclusion) Support() ([]Conclusion, []Primitive) { return c.parts, c.evidence }

// A Rule identifies a primitive.
type Rule struct {
	// ID names the rule in the memo and the certificate. Primitives with one ID
	// must have one clause, and run once.
	ID   string
	Kind Kind
	// Clause holds every parameter that Run uses and does not read through its
	// Pass. A change to it, or to the code, is a miss. Only its hash is stored.
	// [Define] and [Rule.Bind] set it.
	Clause string
	// Attested marks evidence that was produced elsewhere and is only read here.
	Attested bool
	// Group names what the rule shares steps with, such as a Go package. The rules
	// of one group run close together in time, and in the same shard. The default is ID.
	Group string
}

// An Observation is one thing that a source saw.
type Observation struct {
	Outcome Outcome `json:"outcome"`
	Subject string  `json:"subject"`        // what was examined, such as a test or an artifact; "" for the source as a whole
	File    string  `json:"file,omitempty"` // relative to the root, with forward slashes
	Line    int     `json:"line,omitzero"`
	Column  int     `json:"column,omitzero"`
	// Detail says what was seen. For a failure, a certificate keeps the start of it, masked.
	Detail string `json:"detail,omitempty"`
	// Cause must be set if Detail quotes what a process printed, which may hold any secret. It says
	// what happened in the source's own words, and replaces Detail in certificates and the shared store.
	Cause     string `json:"cause,omitempty"`
	Remedy    string `json:"remedy,omitempty"`    // what to create or change
	Skeleton  string `json:"skeleton,omitempty"`  // text to paste, if the remedy calls for some
	Reproduce string `json:"reproduce,omitempty"` // a shell command, run from the root
	Log       string `json:"log,omitempty"`       // a digest from [Pass.Log]
	// Facts are short values that a certificate keeps, such as a seed, a count of cases or a model.
	Facts map[string]string `json:"facts,omitempty"`
}

// WithoutOutput returns o with its Cause, if it has one, in place of its Detail.
func (o Observation) WithoutOutput() Observation {
	o.Detail = cmp.Or(o.Cause, o.Detail)
	return o
}

// Covered is the value of a term that names one of the things that a claim speaks
// of, such as a page. Losing such a term weakens a proof, and gaining one does not.
const Covered = "covered"

// FactSubtests is the fact that counts, in decimal, the subtests of a test that
// passed or failed. A certificate's diff reports a count that falls.
const FactSubtests = "subtests"

// FactFlaky is the fact, with the value "true", of a subject that passed after failing on the same inputs.
const FactFlaky = "flaky"

// An Omission is something left out of the tree, and the reason.
type Omission struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// Check reports whether j names a gap and explains it. Convenience is not a gap.
func (j Justification) Check() error {
	if j.Gap != Decidability && j.Gap != LanguageGuarantee && j.Gap != Soundness {
		return fmt.Errorf("needs a justification that names a gap: %s, %s or %s", Decidability, LanguageGuarantee, Soundness)
	}
	words := strings.FieldsFunc(strings.ToLower(j.Explanation), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return fmt.Errorf("its justification must explain the %s gap", j.Gap)
	}
	const minWords = 12 // a longer explanation says more than that testing is convenient
	isConvenience := func(word string) bool {
		return slices.Contains([]string{"easier", "easy", "simpler", "quicker", "cheaper", "convenient"}, word)
	}
	if len(words) < minWords && slices.ContainsFunc(words, isConvenience) {
		return fmt.Errorf("%q is no justification: say why the claim cannot be derived statically", j.Explanation)
	}
	return nil
}
