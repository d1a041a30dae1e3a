package certificate_test

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"
	"strings"
)

// listVectors calls add with each vector's name, its root status or rejection reason, and its bytes.
func listVectors(add func(name, outcome string, data []byte)) {
	validPayload := hashAndEncode(newSampleStatement())
	// addRehashed edits the sample, then hashes and signs it.
	addRehashed := func(name, outcome string, edit func(*statementBuilder)) {
		d := newSampleStatement()
		edit(d)
		add(name, outcome, signPayload(hashAndEncode(d)))
	}
	// addResigned edits the sample after hashing, then signs it.
	addResigned := func(name, outcome string, edit func(*statementBuilder)) {
		d := newSampleStatement()
		d.computeHashes()
		edit(d)
		add(name, outcome, signPayload(d.String()))
	}
	addReencoded := func(name, outcome, old, new string) {
		add(name, outcome, signPayload(strings.Replace(validPayload, old, new, 1)))
	}
	addRewrapped := func(name, outcome string, edit func(b, e object)) {
		add(name, outcome, signAndEditBundle(validPayload, edit))
	}
	setOutcome := func(d *statementBuilder, status, outcome string) {
		d.evidence[1]["observations"] = []object{{"outcome": outcome, "subject": "TestA"}}
		d.evidence[1]["status"], d.claims[1]["status"], d.claims[2]["status"] = status, status, status
	}

	add("valid-fails", "fails", signPayload(validPayload))
	addRehashed("valid-holds", "holds", func(d *statementBuilder) { setOutcome(d, "holds", "ok") })
	addRehashed("valid-open", "open", func(d *statementBuilder) { setOutcome(d, "open", "skipped") })
	addRehashed("valid-marked", "holds", func(d *statementBuilder) {
		setOutcome(d, "holds", "ok")
		e := d.evidence[1]
		e["kind"], e["attested"], e["flaky"], e["untraced"], e["assumed"], d.claims[2]["partial"] = "benchmark:R", true, true, true, true, true
	})
	sum := hashLines("another file")
	addRehashed("valid-incomplete-checkout", "fails", func(d *statementBuilder) {
		d.manifest = append(d.manifest, sum+" 000000 docs", sum+" 160000 lib")
		d.predicate["ignored"] = []string{sum + " 100644 build/b.go", sum + " 100755 build/c.go"}
		d.predicate["commit"], d.predicate["oldestEvidence"] = strings.Repeat("1", 40)+"-dirty", "2027-01-02T16:00:00Z"
	})
	addVersion1 := func(name, outcome string, edit func(*statementBuilder)) {
		addRehashed(name, outcome, func(d *statementBuilder) {
			d.statement["predicateType"] = "https://github.com/warrantproof/warrant/certificate/v1"
			edit(d)
		})
	}
	addVersion1("valid-version-1", "fails", func(*statementBuilder) {})
	addVersion1("version-1-time", "unknown in version 1", func(d *statementBuilder) { d.predicate["oldestEvidence"] = "2027-01-02T16:00:00Z" })
	addVersion1("version-1-ignored", "unknown in version 1", func(d *statementBuilder) { d.predicate["ignored"] = []string{sum + " 100644 b.go"} })
	addVersion1("version-1-submodule", "unknown mode", func(d *statementBuilder) { d.manifest = append(d.manifest, sum+" 160000 lib") })
	add("valid-empty", "open", signPayload(hashAndEncode(newClaimChain(1))))
	indented := jsontext.Value(signPayload(validPayload))
	_ = indented.Indent() // The envelope is valid JSON.
	add("valid-reformatted", "fails", append(indented, '\n'))
	addRewrapped("valid-other-key-id", "fails", func(_, e object) { e["signatures"].([]object)[0]["keyid"] = "a hint" })

	add("bundle-empty", "the file is empty", nil)
	add("bundle-cut", "the file is truncated", signPayload(validPayload)[:500])
	add("bundle-not-json", "not valid JSON", []byte("<html>\n"))
	add("bundle-list", "not a JSON object", []byte("[]\n"))
	add("bundle-twice", "not valid JSON", slices.Concat(signPayload(validPayload), []byte("{}\n")))
	add("bundle-duplicate-name", "duplicate", bytes.Replace(signPayload(validPayload), []byte(`"payload":`), []byte(`"payload":"e30=","payload":`), 1))
	add("bundle-bare-statement", "not a Sigstore bundle", []byte(validPayload))
	addRewrapped("bundle-media-type", "not a Sigstore bundle", func(b, _ object) { b["mediaType"] = "application/json" })
	addRewrapped("bundle-base64", "/dsseEnvelope/payload", func(_, e object) { e["payload"] = "not base64!" })
	addRewrapped("bundle-payload-type", "its payload has the type", func(_, e object) {
		e["payloadType"], e["signatures"] = "text/plain", newSignatures(1, "text/plain", validPayload)
	})
	addRewrapped("bundle-two-signatures", "2 signatures", func(_, e object) { e["signatures"] = slices.Repeat(e["signatures"].([]object), 2) })

	addRewrapped("signature-none", "it is not signed", func(_, e object) { e["signatures"] = []object{} })
	addRewrapped("signature-empty", "does not match", func(_, e object) { e["signatures"].([]object)[0]["sig"] = "" })
	addRewrapped("signature-other-key", "none of the given keys", func(_, e object) { e["signatures"] = newSignatures(2, e["payloadType"].(string), validPayload) })
	addRewrapped("signature-other-type", "does not match", func(_, e object) { e["signatures"] = newSignatures(1, "text/plain", validPayload) })
	addRewrapped("signature-other-payload", "changed after it was signed", func(_, e object) {
		d := newSampleStatement()
		setOutcome(d, "holds", "ok")
		e["payload"] = []byte(hashAndEncode(d))
	})

	addReencoded("json-space", "canonical", `{"_type":`, `{ "_type":`)
	addReencoded("json-order", "canonical", `"outcome":"ok","subject":"shop"`, `"subject":"shop","outcome":"ok"`)
	addReencoded("json-escape", "canonical", `"project":"shop"`, `"project":"\u0073hop"`)
	addReencoded("json-number", "/line", `"line":3`, `"line":3.0`)
	addReencoded("json-duplicate-name", "duplicate", `"status":"fails"`, `"status":"holds","status":"fails"`)
	addReencoded("json-letter-case", "unknown", `"status":"fails"`, `"Status":"fails"`)
	addReencoded("json-not-utf8", "UTF-8", "%E9", "\xe9")
	addRehashed("json-default-written", "canonical", func(d *statementBuilder) { d.claims[2]["partial"] = false })
	addRehashed("json-null", "canonical", func(d *statementBuilder) { d.predicate["commit"] = nil })
	addRehashed("json-field-missing", "canonical", func(d *statementBuilder) { delete(d.claims[0], "status") })
	addRehashed("json-field-unknown", "unknown", func(d *statementBuilder) { d.claims[2]["approved"] = true })
	addRehashed("json-needless-percent", "incorrectly escaped", func(d *statementBuilder) { d.claims[2]["id"] = "r%6Fot" })
	addRehashed("json-control-character", "incorrectly escaped", func(d *statementBuilder) { d.predicate["project"] = "shop\x1b[2J" })

	addRehashed("statement-type", "its statement has the type", func(d *statementBuilder) { d.statement["_type"] = "https://in-toto.io/Statement/v0.1" })
	addRehashed("statement-later-version", "this version of Warrant reads", func(d *statementBuilder) {
		d.statement["predicateType"], d.predicate["new"] = "https://github.com/warrantproof/warrant/certificate/v3", 1
	})
	addResigned("statement-no-subject", "its subject", func(d *statementBuilder) { d.statement["subject"] = []object{} })

	addResigned("manifest-edited", "its subject", func(d *statementBuilder) { d.manifest[0] = sum + " 100644 a.go" })
	addRehashed("manifest-order", "out of order", func(d *statementBuilder) { slices.Reverse(d.manifest) })
	addRehashed("manifest-duplicate", "twice", func(d *statementBuilder) { d.manifest[1] = sum + " 100644 a.go" })
	addRehashed("manifest-absolute", "not a clean relative path", func(d *statementBuilder) { d.manifest[0] = sum + " 100644 /a.go" })
	addRehashed("manifest-outside", "not a clean relative path", func(d *statementBuilder) { d.manifest[0] = sum + " 100644 ../a.go" })
	addRehashed("manifest-mode", "unknown mode", func(d *statementBuilder) { d.manifest[0] = sum + " 100777 a.go" })
	addRehashed("manifest-upper-case", "lower-case hex", func(d *statementBuilder) { d.manifest[0] = strings.ToUpper(sum) + " 100644 a.go" })

	addRehashed("ignored-order", "out of order", func(d *statementBuilder) { d.predicate["ignored"] = []string{sum + " 100644 y", sum + " 100644 x"} })
	addRehashed("ignored-in-manifest", "is in the manifest", func(d *statementBuilder) { d.predicate["ignored"] = []string{sum + " 100644 a.go"} })
	addRehashed("ignored-outside", "not a clean relative path", func(d *statementBuilder) { d.predicate["ignored"] = []string{sum + " 100644 ../x"} })
	addRehashed("ignored-mode", "unknown mode", func(d *statementBuilder) { d.predicate["ignored"] = []string{sum + " 160000 x"} })
	addRehashed("time-offset", "expected an RFC 3339 time", func(d *statementBuilder) { d.predicate["oldestEvidence"] = "2027-01-02T17:00:00+01:00" })
	addRehashed("time-fraction", "expected an RFC 3339 time", func(d *statementBuilder) { d.predicate["oldestEvidence"] = "2027-01-02T16:00:00.5Z" })
	addRehashed("time-zero", "expected an RFC 3339 time", func(d *statementBuilder) { d.predicate["oldestEvidence"] = "0001-01-01T00:00:00Z" })

	addResigned("hash-step", `step "compile" does not match`, func(d *statementBuilder) { d.steps[0]["other"] = 2 })
	addResigned("hash-evidence", `evidence "test" does not match`, func(d *statementBuilder) { d.evidence[1]["files"] = []int{0} })
	addResigned("hash-claim", `claim "tests" does not match`, func(d *statementBuilder) { delete(d.claims[1], "terms") })
	addResigned("hash-root", `claim "root" does not match`, func(d *statementBuilder) { d.claims[2]["parts"] = []int{1, 0} })
	addResigned("hash-missing", `claim "root" does not match`, func(d *statementBuilder) { delete(d.claims[2], "hash") })

	addRehashed("status-root", "its support gives fails", func(d *statementBuilder) { d.claims[2]["status"] = "holds" })
	addRehashed("status-failed-test", "its observations give fails", func(d *statementBuilder) { setOutcome(d, "holds", "failed") })
	addRehashed("status-skipped-test", "its observations give open", func(d *statementBuilder) { setOutcome(d, "holds", "skipped") })
	addRehashed("status-unseen-test", "its observations give open", func(d *statementBuilder) {
		setOutcome(d, "holds", "ok")
		d.evidence[1]["expected"] = []string{"TestB"}
	})
	addRehashed("status-error", "its observations give open", func(d *statementBuilder) { d.evidence[0]["error"] = "crashed" })
	addRehashed("status-no-observations", "its observations give open", func(d *statementBuilder) { delete(d.evidence[0], "observations") })
	addRehashed("status-no-support", "its support gives open", func(d *statementBuilder) {
		*d = *newClaimChain(1)
		d.claims[0]["status"] = "holds"
	})
	addRehashed("status-unknown", "not one of open, holds, fails", func(d *statementBuilder) { d.claims[2]["status"] = "passed" })
	addRehashed("tags-stronger", "its support gives [S,R]", func(d *statementBuilder) { d.claims[2]["tags"] = "S" })
	addRehashed("tags-order", "canonical", func(d *statementBuilder) { d.claims[2]["tags"] = "R,S" })
	addRehashed("tags-unknown-kind", "unknown kind", func(d *statementBuilder) { d.evidence[0]["kind"] = "benchmark" })
	addRehashed("tags-retagged-kind", "unknown kind", func(d *statementBuilder) { d.evidence[0]["kind"] = "llm:S" })
	addRehashed("tags-no-gap", "names no gap", func(d *statementBuilder) { delete(d.claims[1], "gap") })

	addRehashed("tree-no-claims", "no claims", func(d *statementBuilder) { d.claims = []object{} })
	addRehashed("tree-failure-cut-off", "not reachable from the root", func(d *statementBuilder) {
		d.claims[2]["parts"], d.claims[2]["status"], d.claims[2]["tags"] = []int{0}, "holds", "S"
	})
	addRehashed("tree-cycle", "not defined earlier", func(d *statementBuilder) { d.claims[2]["parts"] = []int{0, 1, 2} })
	addRehashed("tree-part-twice", "a part twice", func(d *statementBuilder) { d.claims[2]["parts"] = []int{0, 1, 0} })
	addRehashed("tree-duplicate-id", "two claims have the id", func(d *statementBuilder) { d.claims[1]["id"] = "builds" })
	addRehashed("tree-id-with-space", "not a valid claim id", func(d *statementBuilder) { d.claims[2]["id"] = "root ✓" })
	addRehashed("tree-parts-and-evidence", "both parts and evidence", func(d *statementBuilder) { d.claims[2]["evidence"] = []int{0} })
	addRehashed("tree-partial-hidden", "not marked partial", func(d *statementBuilder) { d.claims[0]["partial"] = true })
	addRehashed("tree-unused-step", "no claim references", func(d *statementBuilder) { d.steps = append(d.steps, object{"id": "idle"}) })
	addRehashed("tree-step-cycle", "not defined earlier", func(d *statementBuilder) { d.steps[0]["steps"] = []int{0} })
	addRehashed("tree-missing-file", "references file 2", func(d *statementBuilder) { d.steps[0]["files"] = []int{2} })
	addRehashed("tree-negative-position", "references evidence -1", func(d *statementBuilder) { d.claims[0]["evidence"] = []int{0, -1} })
	addRehashed("tree-negative-count", "out of range", func(d *statementBuilder) { d.steps[0]["other"] = -1 })
}
