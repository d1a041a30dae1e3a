package certificate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/warrantproof/warrant/proof"
)

// New returns the certificate of a result. The project's name and the commit
// are labels and may be empty. Unless the result is for exactly the commit's files, append [DirtySuffix] to commit.
//
// Claim ids and manifest paths are stored unchanged. Claim texts and terms are hashed. All other text passes through
// [proof.Result.Mask] and has its absolute paths shortened. Only failures and opinions keep a message,
// and none keeps process output: see [proof.Observation.Cause].
func New(result *proof.Result, project, commit string) (*Certificate, error) {
	if result == nil || result.Root == nil {
		return nil, errors.New("create certificate: result or result.Root is nil")
	}
	s := &statement{Type: statementType, PredicateType: PredicateType, Subject: []subject{{Name: subjectName}}}
	p := &s.Predicate
	p.Manifest, p.Steps = make([]string, 0, len(result.Manifest)), make([]step, 0, len(result.Steps))
	p.Claims, p.Evidence = allocateTables(result.Root)
	b := builder{
		redactor: newRedactor(result.Mask), result: result,
		fileIndexes: make(map[string]int, len(result.Manifest)), stepIndexes: make(map[int]int, len(result.Steps)), evidenceIndexes: make(map[string]int, cap(p.Evidence)),
	}
	for i, f := range result.Manifest {
		p.Manifest = append(p.Manifest, formatFile(f))
		b.fileIndexes[f.Path] = i
	}
	for _, f := range result.Ignored {
		p.Ignored = append(p.Ignored, formatFile(f))
	}
	if !result.OldestEvidence.IsZero() {
		p.OldestEvidence = formatTime(result.OldestEvidence)
	}
	b.hasher = newHasher(p)
	p.Project, p.Commit = escapeText(project), escapeText(commit)
	p.Exempt, p.Untested = b.convertOmissions(result.Exempt), b.convertOmissions(result.Untested)
	b.addClaim(result.Root)
	s.Subject[0].Digest.SHA256 = hashManifest(p.Manifest)

	// Validate the statement as a verifier would, while the payload is encoded concurrently.
	payload := make(chan []byte, 1)
	go func() {
		payload <- encodePayload(s, b.hasher.encodedSize+80*(len(p.Claims)+len(p.Evidence)+len(p.Steps))+128*len(p.Manifest))
	}()
	c, err := readStatement(s)
	if err != nil {
		return nil, fmt.Errorf("create certificate: %w", err)
	}
	c.payload, c.trusted = <-payload, true
	if len(c.payload) > maxPayloadSize {
		return nil, fmt.Errorf("create certificate: size exceeds the limit of %d MiB", MaxSize>>20)
	}
	return c, nil
}

func formatFile(f proof.File) string { return f.SHA256 + " " + f.Mode + " " + escapeText(f.Path) }

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// allocateTables returns empty tables with capacity for the tree under root, to avoid reallocation.
func allocateTables(root *proof.Node) ([]claim, []evidence) {
	claimCount, leafCount := 0, 0
	for n := range root.All() {
		claimCount, leafCount = claimCount+1, leafCount+len(n.Evidence)
	}
	return make([]claim, 0, claimCount), make([]evidence, 0, leafCount)
}

// A builder fills a predicate's tables, each record after those that it references.
type builder struct {
	hasher          *hasher
	redactor        redactor
	result          *proof.Result
	fileIndexes     map[string]int
	stepIndexes     map[int]int
	evidenceIndexes map[string]int
}

func (b *builder) convertOmissions(list []proof.Omission) []omission {
	var out []omission
	for _, o := range list {
		out = append(out, omission{escapeText(o.ID), b.redactor.redactMessage(o.Reason)})
	}
	return out
}

func (b *builder) addClaim(n *proof.Node) int {
	c := claim{
		ID: escapeText(n.ID), Status: n.Status, Tags: n.Tags, Partial: n.Partial, Gap: escapeText(string(n.Justification.Gap)),
		Text: b.hasher.hashLines("text", escapeText(n.What), escapeText(n.Why), escapeText(n.Prevents), escapeText(n.Justification.Explanation)),
	}
	c.Terms = convertStringMap(n.Terms, func(value string) string { return b.hasher.hashLines("term", escapeText(value)) })
	for _, part := range n.Parts {
		c.Parts = append(c.Parts, b.addClaim(part))
	}
	for _, e := range n.Evidence {
		c.Evidence = append(c.Evidence, b.addEvidence(e))
	}
	c.Hash = b.hasher.hashClaim(c)
	b.hasher.tables.Claims = append(b.hasher.tables.Claims, c)
	return len(b.hasher.tables.Claims) - 1
}

func convertStringMap(m map[string]string, convert func(string) string) map[string]string {
	if len(m) == 0 {
		return nil
	}
	out := make(map[string]string, len(m))
	for key, value := range m {
		out[escapeKey(key)] = convert(value)
	}
	return out
}

func (b *builder) addEvidence(source *proof.Evidence) int {
	if i, ok := b.evidenceIndexes[source.Rule]; ok {
		return i
	}
	e := evidence{
		Rule: b.redactor.redactName(source.Rule), Kind: escapeText(string(source.Kind)), Clause: source.ClauseHash, Status: source.Status,
		Attested: source.Attested, Flaky: source.Flaky, Untraced: source.Untraced, Assumed: source.Assumed,
	}
	if source.Error != "" {
		firstLine, _, _ := strings.Cut(source.Error, "\n") // process output follows it
		e.Error = cmp.Or(b.redactor.redactMessage(firstLine), "an error without a message")
	}
	redactSubject := b.newSubjectRedactor()
	for _, o := range source.Observations {
		record := observation{
			Outcome: o.Outcome, Subject: redactSubject(o.Subject), File: b.redactFilePath(o.File),
			Line: normalizePosition(o.Line), Column: normalizePosition(o.Column), Facts: convertStringMap(o.Facts, b.redactor.redactMessage),
			Log: getOutputDigest(o),
		}
		if o.Outcome == proof.Failed || source.Kind.Tag() == proof.Qualitative {
			record.Message = b.redactor.redactMessage(o.WithoutOutput().Detail)
		}
		e.Observations = append(e.Observations, record)
	}
	for _, name := range source.Expected {
		e.Expected = append(e.Expected, redactSubject(name))
	}
	e.Files, e.Steps, e.Other = b.convertReads(source.Reads)
	e.Hash = b.hasher.hashEvidence(e)
	b.evidenceIndexes[source.Rule], b.hasher.tables.Evidence = len(b.hasher.tables.Evidence), append(b.hasher.tables.Evidence, e)
	return len(b.hasher.tables.Evidence) - 1
}

// getOutputDigest returns the digest of what was printed by a process that failed or did not finish, or "".
func getOutputDigest(o proof.Observation) string {
	switch {
	case o.Outcome != proof.OK && isHash(o.Log):
		return o.Log
	case o.Outcome == proof.Failed && o.WithoutOutput().Detail != o.Detail:
		return Hash([]byte(o.Detail)) // no log was stored
	}
	return ""
}

// normalizePosition returns 0 for a line or column number that is out of range, as an external report may contain.
func normalizePosition(n int) int {
	if n < 0 || n > math.MaxInt32 {
		return 0
	}
	return n
}

// newSubjectRedactor returns a function that redacts one leaf's subjects. It keeps distinct
// subjects distinct, because a collision could change the leaf's status.
func (b *builder) newSubjectRedactor() func(string) string {
	names, useCounts := map[string]string{}, map[string]int{}
	return func(subject string) string {
		name, ok := names[subject]
		if !ok {
			base := b.redactor.redactName(subject)
			for name = base; useCounts[name] > 0; name = base + "#" + strconv.Itoa(useCounts[base]) {
				useCounts[base]++
			}
			names[subject], useCounts[name] = name, 1
		}
		return name
	}
}

func (b *builder) redactFilePath(path string) string {
	if _, listed := b.fileIndexes[path]; listed || path == "" {
		return escapeText(path)
	}
	return b.redactor.redactMessage(path)
}

// convertReads returns the indexes of the manifest files and steps in r, and the number of other inputs.
func (b *builder) convertReads(r proof.Reads) (files, steps []int, other int) {
	other = r.Other
	for _, path := range r.Files {
		if i, ok := b.fileIndexes[path]; ok {
			files = append(files, i)
		} else {
			other++
		}
	}
	for _, i := range r.Steps {
		steps = append(steps, b.addStep(i))
	}
	slices.Sort(files)
	return slices.Compact(files), steps, other
}

func (b *builder) addStep(resultIndex int) int {
	if i, ok := b.stepIndexes[resultIndex]; ok {
		return i
	}
	record := b.result.Steps[resultIndex]
	s := step{ID: b.redactor.redactName(record.ID), Clause: record.ClauseHash}
	s.Files, s.Steps, s.Other = b.convertReads(record.Reads)
	s.Hash = b.hasher.hashStep(s)
	b.stepIndexes[resultIndex], b.hasher.tables.Steps = len(b.hasher.tables.Steps), append(b.hasher.tables.Steps, s)
	return len(b.hasher.tables.Steps) - 1
}
