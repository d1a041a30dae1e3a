package certificate

import (
	"encoding/json/jsontext"
	"maps"
	"slices"
	"strconv"
)

// A canonicalEncoder appends a statement's records as canonical JSON (RFC 8785).
//
// It is hand-written because each record is encoded twice, for its hash and for
// the payload, and encoding/json/v2 takes 2.0 times as long (BenchmarkCanonical).
// For 10,000 files, that adds 16% to the CPU time of `warrant verify`, which has
// no margin on its target, and 40% to that of New and Sign, which follow every edit.
//
// Fields are written in the order of their names. Map keys are ASCII, so they
// sort alike in UTF-8 and UTF-16.
type canonicalEncoder []byte

func (c *canonicalEncoder) writeStatement(s *statement) {
	c.openBracket('{')
	c.writeStringField("_type", s.Type)
	c.writeName("predicate")
	c.writePredicate(&s.Predicate)
	c.writeStringField("predicateType", s.PredicateType)
	writeList(c, "subject", s.Subject, func(s *subject) {
		c.openBracket('{')
		c.writeName("digest")
		c.openBracket('{')
		c.writeStringField("sha256", s.Digest.SHA256)
		c.closeBracket('}')
		c.writeStringField("name", s.Name)
		c.closeBracket('}')
	})
	c.closeBracket('}')
}

func (c *canonicalEncoder) writePredicate(p *predicate) {
	c.openBracket('{')
	writeList(c, "claims", p.Claims, c.writeClaim)
	c.writeOptionalString("commit", p.Commit)
	writeOptionalList(c, "evidence", p.Evidence, c.writeEvidence)
	writeOptionalList(c, "exempt", p.Exempt, c.writeOmission)
	writeOptionalList(c, "ignored", p.Ignored, c.writeString)
	writeOptionalList(c, "manifest", p.Manifest, c.writeString)
	c.writeOptionalString("oldestEvidence", p.OldestEvidence)
	c.writeOptionalString("project", p.Project)
	writeOptionalList(c, "steps", p.Steps, c.writeStep)
	writeOptionalList(c, "untested", p.Untested, c.writeOmission)
	c.closeBracket('}')
}

func (c *canonicalEncoder) writeOmission(o *omission) {
	c.openBracket('{')
	c.writeStringField("id", o.ID)
	c.writeStringField("reason", o.Reason)
	c.closeBracket('}')
}

func (c *canonicalEncoder) writeClaim(r *claim) {
	c.openBracket('{')
	writeOptionalList(c, "evidence", r.Evidence, c.writeInt)
	c.writeOptionalString("gap", r.Gap)
	c.writeOptionalString("hash", r.Hash)
	c.writeStringField("id", r.ID)
	c.writeOptionalBool("partial", r.Partial)
	writeOptionalList(c, "parts", r.Parts, c.writeInt)
	c.writeStringField("status", r.Status.String())
	c.writeStringField("tags", r.Tags.String())
	c.writeOptionalMap("terms", r.Terms)
	c.writeStringField("text", r.Text)
	c.closeBracket('}')
}

func (c *canonicalEncoder) writeEvidence(e *evidence) {
	c.openBracket('{')
	c.writeOptionalBool("assumed", e.Assumed)
	c.writeOptionalBool("attested", e.Attested)
	c.writeOptionalString("clause", e.Clause)
	c.writeOptionalString("error", e.Error)
	writeOptionalList(c, "expected", e.Expected, c.writeString)
	writeOptionalList(c, "files", e.Files, c.writeInt)
	c.writeOptionalBool("flaky", e.Flaky)
	c.writeOptionalString("hash", e.Hash)
	c.writeStringField("kind", e.Kind)
	writeOptionalList(c, "observations", e.Observations, c.writeObservation)
	c.writeOptionalInt("other", e.Other)
	c.writeStringField("rule", e.Rule)
	c.writeStringField("status", e.Status.String())
	writeOptionalList(c, "steps", e.Steps, c.writeInt)
	c.writeOptionalBool("untraced", e.Untraced)
	c.closeBracket('}')
}

func (c *canonicalEncoder) writeObservation(o *observation) {
	c.openBracket('{')
	c.writeOptionalInt("column", o.Column)
	c.writeOptionalMap("facts", o.Facts)
	c.writeOptionalString("file", o.File)
	c.writeOptionalInt("line", o.Line)
	c.writeOptionalString("log", o.Log)
	c.writeOptionalString("message", o.Message)
	c.writeStringField("outcome", o.Outcome.String())
	c.writeStringField("subject", o.Subject)
	c.closeBracket('}')
}

func (c *canonicalEncoder) writeStep(s *step) {
	c.openBracket('{')
	c.writeOptionalString("clause", s.Clause)
	writeOptionalList(c, "files", s.Files, c.writeInt)
	c.writeOptionalString("hash", s.Hash)
	c.writeStringField("id", s.ID)
	c.writeOptionalInt("other", s.Other)
	writeOptionalList(c, "steps", s.Steps, c.writeInt)
	c.closeBracket('}')
}

// Every value is followed by a comma, which closeBracket and trimComma remove.

func (c *canonicalEncoder) openBracket(bracket byte) { *c = append(*c, bracket) }

func (c *canonicalEncoder) closeBracket(bracket byte) { *c = append(c.trimComma(), bracket, ',') }

func (c canonicalEncoder) trimComma() []byte {
	if c[len(c)-1] == ',' {
		return c[:len(c)-1]
	}
	return c
}

func (c *canonicalEncoder) writeName(name string) {
	*c = append(append(append(*c, '"'), name...), '"', ':')
}

func (c *canonicalEncoder) writeString(s *string) {
	quoted, _ := jsontext.AppendQuote(*c, *s) // every string was escaped or decoded, so is valid UTF-8
	*c = append(quoted, ',')
}

func (c *canonicalEncoder) writeInt(n *int) { *c = append(strconv.AppendInt(*c, int64(*n), 10), ',') }

func (c *canonicalEncoder) writeStringField(name, value string) {
	c.writeName(name)
	c.writeString(&value)
}

// The methods below omit a field whose value is empty.

func (c *canonicalEncoder) writeOptionalString(name, value string) {
	if value != "" {
		c.writeStringField(name, value)
	}
}

func (c *canonicalEncoder) writeOptionalInt(name string, n int) {
	if n != 0 {
		c.writeName(name)
		c.writeInt(&n)
	}
}

func (c *canonicalEncoder) writeOptionalBool(name string, set bool) {
	if set {
		c.writeName(name)
		*c = append(*c, "true,"...)
	}
}

func (c *canonicalEncoder) writeOptionalMap(name string, m map[string]string) {
	if len(m) == 0 {
		return
	}
	c.writeName(name)
	c.openBracket('{')
	keys := slices.AppendSeq(make([]string, 0, 8), maps.Keys(m))
	slices.Sort(keys)
	for _, key := range keys {
		value := m[key]
		c.writeString(&key)
		(*c)[len(*c)-1] = ':'
		c.writeString(&value)
	}
	c.closeBracket('}')
}

func writeOptionalList[T any](c *canonicalEncoder, name string, items []T, writeItem func(*T)) {
	if len(items) > 0 {
		writeList(c, name, items, writeItem)
	}
}

func writeList[T any](c *canonicalEncoder, name string, items []T, writeItem func(*T)) {
	c.writeName(name)
	c.openBracket('[')
	for i := range items {
		writeItem(&items[i])
	}
	c.closeBracket(']')
}

// encodePayload returns the canonical JSON of s. size estimates its length.
func encodePayload(s *statement, size int) []byte {
	c := make(canonicalEncoder, 0, size+1)
	c.writeStatement(s)
	return c.trimComma()
}
