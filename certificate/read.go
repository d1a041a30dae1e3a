package certificate

import (
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/warrantproof/warrant/proof"
)

// MaxDepth is how deeply a certificate's claims may be nested.
const MaxDepth = 200

// readStatement checks every rule of s except the records' hashes, and rebuilds the tree.
// Statuses and tags are recomputed by the evaluator's own code.
func readStatement(s *statement) (*Certificate, error) {
	r := &statementReader{tables: &s.Predicate, result: &proof.Result{}}
	r.readCheckout(s.getVersion())
	if len(s.Subject) != 1 || s.Subject[0].Name != subjectName || s.Subject[0].Digest.SHA256 != hashManifest(r.tables.Manifest) {
		r.setErrorf("its subject is not the digest of its manifest")
	}
	r.stepReferenced, r.evidenceReferenced = make([]bool, len(r.tables.Steps)), make([]bool, len(r.tables.Evidence))
	r.result.Steps = slices.Grow(r.result.Steps, len(r.tables.Steps))
	for _, s := range r.tables.Steps {
		record := proof.StepRecord{ID: r.readString(s.ID), ClauseHash: r.readOptionalHash(s.Clause), Reads: r.readInputs(s.Files, s.Steps, s.Other)}
		r.result.Steps = append(r.result.Steps, record)
	}
	for i := range r.tables.Evidence {
		r.leaves = append(r.leaves, r.readEvidence(&r.tables.Evidence[i]))
	}
	r.readClaims()
	if slices.Contains(r.stepReferenced, false) || slices.Contains(r.evidenceReferenced, false) {
		r.setErrorf("it contains a step or evidence that no claim references")
	}
	r.result.Exempt, r.result.Untested = r.readOmissions(r.tables.Exempt), r.readOmissions(r.tables.Untested)
	c := &Certificate{project: r.readString(r.tables.Project), commit: r.readString(r.tables.Commit), result: r.result, statement: s}
	return c, r.err
}

// A statementReader keeps the first error, and is safe to use after it.
type statementReader struct {
	tables                             *predicate
	result                             *proof.Result
	leaves                             []*proof.Evidence
	stepReferenced, evidenceReferenced []bool
	err                                error
}

func (r *statementReader) setErrorf(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *statementReader) readString(s string) string {
	text, ok := unescapeText(s, escapeText)
	if !ok {
		r.setErrorf("the text %.80q is incorrectly escaped", s)
	}
	return text
}

func (r *statementReader) readStringMap(m map[string]string, readValue func(string) string) map[string]string {
	if len(m) == 0 {
		return nil
	}
	out := make(map[string]string, len(m))
	for key, v := range m {
		name, ok := unescapeText(key, escapeKey)
		if !ok {
			r.setErrorf("the name %.80q is incorrectly escaped", key)
		}
		out[name] = readValue(v)
	}
	return out
}

func isHash(s string) bool {
	// Branch-free, because a manifest has many hashes and the branch between digit and letter is unpredictable.
	const digits, letters = 1<<10 - 1, (1<<6 - 1) << ('a' - '0')
	valid := uint64(1)
	for i := range len(s) {
		valid &= (digits | letters) >> (s[i] - '0')
	}
	return len(s) == 64 && valid == 1
}

func (r *statementReader) readHash(s string) string {
	if !isHash(s) {
		r.setErrorf("%.80q is not a SHA-256 hash in lower-case hex", s)
	}
	return s
}

func (r *statementReader) readOptionalHash(s string) string {
	if s == "" {
		return ""
	}
	return r.readHash(s)
}

func (r *statementReader) readCount(n int) int {
	if n < 0 || n > math.MaxInt32 {
		r.setErrorf("the number %d is out of range", n)
	}
	return n
}

// checkIndex reports whether i is an index below n, and records an error that names table if not.
func (r *statementReader) checkIndex(table string, i, n int) bool {
	if i < 0 || i >= n {
		r.setErrorf("it references %s %d, which is missing or not defined earlier", table, i)
		return false
	}
	return true
}

// readCheckout reads the manifest, the ignored files and the time of the oldest evidence.
func (r *statementReader) readCheckout(version int) {
	modes := []string{"100644", "100755", proof.ModeLink}
	if version > 1 {
		modes = append(modes, proof.ModeSubmodule, proof.ModeSparse)
	} else if len(r.tables.Ignored) > 0 || r.tables.OldestEvidence != "" {
		r.setErrorf("it has a field that is unknown in version 1")
	}
	r.result.Manifest = r.readFiles("manifest", r.tables.Manifest, modes)
	if len(r.tables.Ignored) > 0 {
		r.result.Ignored = r.readFiles("list of ignored files", r.tables.Ignored, modes[:2])
	}
	for _, f := range r.result.Ignored {
		if _, isListed := findFile(r.result.Manifest, f.Path); isListed {
			r.setErrorf("the ignored file %.80q is in the manifest", f.Path)
		}
	}
	if text := r.tables.OldestEvidence; text != "" {
		oldest, err := time.Parse(time.RFC3339, text)
		if r.result.OldestEvidence = oldest; err != nil || oldest.IsZero() || formatTime(oldest) != text {
			r.setErrorf("oldestEvidence is %.80q, expected an RFC 3339 time in UTC and whole seconds", text)
		}
	}
}

func (r *statementReader) readFiles(table string, lines, modes []string) []proof.File {
	files := make([]proof.File, len(lines))
	for i, line := range lines {
		sum, rest, _ := strings.Cut(line, " ")
		mode, path, _ := strings.Cut(rest, " ")
		f := proof.File{Path: r.readString(path), Mode: mode, SHA256: r.readHash(sum)}
		switch {
		case !slices.Contains(modes, mode):
			r.setErrorf("the file %.80q has the unknown mode %.10q", f.Path, mode)
		case path == "." || !fs.ValidPath(path):
			r.setErrorf("the path %.80q is not a clean relative path", f.Path)
		case i > 0 && files[i-1].Path >= f.Path:
			r.setErrorf("the %s has %.80q twice or out of order", table, f.Path)
		}
		files[i] = f
	}
	return files
}

func (r *statementReader) readInputs(files, steps []int, other int) proof.Reads {
	reads := proof.Reads{Other: r.readCount(other), Steps: steps}
	reads.Files = slices.Grow(reads.Files, len(files))
	for n, i := range files {
		if n > 0 && files[n-1] >= i {
			r.setErrorf("it references file %d twice or out of order", i)
		} else if r.checkIndex("file", i, len(r.tables.Manifest)) {
			reads.Files = append(reads.Files, r.result.Manifest[i].Path)
		}
	}
	for _, i := range steps {
		if r.checkIndex("step", i, len(r.result.Steps)) {
			r.stepReferenced[i] = true
		}
	}
	return reads
}

func (r *statementReader) readEvidence(record *evidence) *proof.Evidence {
	e := &proof.Evidence{
		Rule: r.readString(record.Rule), Kind: proof.Kind(r.readString(record.Kind)), ClauseHash: r.readOptionalHash(record.Clause),
		Status: record.Status, Error: r.readString(record.Error), Reads: r.readInputs(record.Files, record.Steps, record.Other),
		Attested: record.Attested, Flaky: record.Flaky, Untraced: record.Untraced, Assumed: record.Assumed,
	}
	e.Observations = slices.Grow(e.Observations, len(record.Observations))
	for _, o := range record.Observations {
		e.Observations = append(e.Observations, proof.Observation{
			Outcome: o.Outcome, Subject: r.readString(o.Subject), File: r.readString(o.File), Line: r.readCount(o.Line), Column: r.readCount(o.Column),
			Detail: r.readString(o.Message), Log: r.readOptionalHash(o.Log), Facts: r.readStringMap(o.Facts, r.readString),
		})
	}
	for _, subject := range record.Expected {
		e.Expected = append(e.Expected, r.readString(subject))
	}
	if e.Kind.Tag() == 0 {
		r.setErrorf("evidence %.80q has the unknown kind %.80q", e.Rule, e.Kind)
	}
	if status := e.Judge(); status != e.Status {
		r.setErrorf("evidence %.80q has the status %s, but its observations give %s", e.Rule, e.Status, status)
	}
	return e
}

func (r *statementReader) readClaims() {
	// orphans holds each claim until its parent references it.
	orphans, depths := make([]*proof.Node, len(r.tables.Claims)), make([]int, len(r.tables.Claims))
	ids := make(map[string]bool, len(r.tables.Claims))
	for index, c := range r.tables.Claims {
		n := &proof.Node{Status: c.Status, Tags: c.Tags, Partial: c.Partial}
		n.ID, n.Terms, n.Justification.Gap = r.readString(c.ID), r.readStringMap(c.Terms, r.readHash), proof.Gap(r.readString(c.Gap))
		r.readHash(c.Text)
		for _, i := range c.Parts {
			switch {
			case !r.checkIndex("claim", i, index):
			case orphans[i] == nil:
				r.setErrorf("claim %.80q is a part twice", r.tables.Claims[i].ID)
			default:
				n.Parts, orphans[i], depths[index] = append(n.Parts, orphans[i]), nil, max(depths[index], depths[i]+1)
			}
		}
		for _, i := range c.Evidence {
			if r.checkIndex("evidence", i, len(r.leaves)) {
				n.Evidence, r.evidenceReferenced[i] = append(n.Evidence, r.leaves[i]), true
			}
		}
		if depths[index] >= MaxDepth {
			r.setErrorf("its claims are nested more than %d deep", MaxDepth)
		}
		if ids[n.ID] {
			r.setErrorf("two claims have the id %.80q", n.ID)
		}
		r.checkClaim(n)
		ids[n.ID], orphans[index], r.result.Root = true, n, n
	}
	if len(orphans) == 0 {
		r.setErrorf("it has no claims")
	} else if i := slices.IndexFunc(orphans, func(n *proof.Node) bool { return n != nil }); i < len(orphans)-1 {
		r.setErrorf("claim %.80q is not reachable from the root", orphans[i].ID)
	}
}

func (r *statementReader) checkClaim(n *proof.Node) {
	status, tags := n.Judge()
	justified := proof.Justification{Gap: n.Justification.Gap, Explanation: "hashed"}
	switch {
	case n.ID == "" || strings.ContainsFunc(n.ID, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }):
		r.setErrorf("%.80q is not a valid claim id", n.ID)
	case len(n.Parts) > 0 && len(n.Evidence) > 0:
		r.setErrorf("claim %.80q has both parts and evidence", n.ID)
	case status != n.Status:
		r.setErrorf("claim %.80q has the status %s, but its support gives %s", n.ID, n.Status, status)
	case tags != n.Tags:
		r.setErrorf("claim %.80q has the tags [%s], but its support gives [%s]", n.ID, n.Tags, tags)
	case len(n.Evidence) > 0 && tags != proof.Static && justified.Check() != nil:
		r.setErrorf("claim %.80q rests on [%s] evidence, and names no gap", n.ID, tags)
	case !n.Partial && slices.ContainsFunc(n.Parts, func(part *proof.Node) bool { return part.Partial }):
		r.setErrorf("claim %.80q has a partial part, and is not marked partial", n.ID)
	}
}

func (r *statementReader) readOmissions(list []omission) []proof.Omission {
	var out []proof.Omission
	for _, o := range list {
		out = append(out, proof.Omission{ID: r.readString(o.ID), Reason: r.readString(o.Reason)})
	}
	return out
}
