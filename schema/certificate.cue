// The payload of a certificate: an in-toto Statement. docs/certificate.md gives
// the rules that a schema cannot, such as how hashes and statuses are computed.
#Certificate: {
	"_type"!:       "https://in-toto.io/Statement/v1"
	predicateType!: "https://github.com/warrantproof/warrant/certificate/v2" | "https://github.com/warrantproof/warrant/certificate/v1"
	// The digest of the manifest as text.
	subject!: [{name!: "manifest", digest!: {sha256!: #Hash}}]
	predicate!: {
		// The project's name.
		project?: #Escaped
		// The commit that was checked out, followed by "-dirty" if the files differed from it. Version 1 has no such suffix.
		commit?: #Escaped
		// The repository's files, sorted by path: "<sha256> <mode> <path>".
		// From version 2, the modes 160000 and 000000 stand for submodules and sparse paths that the checkout lacked.
		manifest?: [...=~"^[0-9a-f]{64} (100644|100755|120000|160000|000000) [^\\n]+$"]
		// From version 2: the ignored files that took part in a build, as in manifest.
		ignored?: [...=~"^[0-9a-f]{64} (100644|100755) [^\\n]+$"]
		// From version 2: when the oldest test run or check began.
		oldestEvidence?: =~"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z$"
		// Work that evidence shared. Each cites only earlier ones.
		steps?: [...#CertifiedStep]
		// The leaves of the tree.
		evidence?: [...#CertifiedEvidence]
		// Each claim comes after its parts. The last is the root.
		claims!: [#CertifiedClaim, ...#CertifiedClaim]
		// What was taken out of the tree, and why.
		exempt?: [...#Omission]
		// Claims that were withdrawn because nothing ran for them.
		untested?: [...#Omission]
	}
}

#CertifiedClaim: {
	id!:     #Escaped
	hash!:   #Hash
	status!: #Status
	tags!:   "" | "S" | "R" | "Q" | "S,R" | "S,Q" | "R,Q" | "S,R,Q"
	// The hash of the claim's wording.
	text!: #Hash
	// The hashes of what gives the claim its meaning, such as a requirement's text, by name.
	terms?: [string]: #Hash
	// Why static evidence is not enough.
	gap?: #Escaped
	// Some of its support was not evaluated.
	partial?: true
	// Positions in claims.
	parts?: [...#Count]
	// Positions in evidence.
	evidence?: [...#Count]
}

#CertifiedEvidence: {
	rule!:   #Escaped
	hash!:   #Hash
	status!: #Status
	// A built-in kind, or a custom one with its tag.
	kind!: "schema" | "prolog" | "codespec" | "tooling" | "unit_test" | "proptest" | "llm" | =~"^[^:]+:[SRQ]$"
	// The hash of the rule's logic and parameters.
	clause?: #Hash
	observations?: [...#CertifiedObservation]
	// Subjects that must be ok.
	expected?: [...#Escaped]
	// Why the source did not finish.
	error?: #Escaped
	// It was produced elsewhere.
	attested?: true
	// It passed after failing on the same inputs.
	flaky?: true
	// It rests on a process that could not be traced.
	untraced?: true
	// That process was replayed, not run.
	assumed?: true
	// Positions in manifest of the files that it read, in ascending order.
	files?: [...#Count]
	// Positions in steps.
	steps?: [...#Count]
	// How many other inputs it had.
	other?: #Count
}

#CertifiedObservation: {
	outcome!: "ok" | "failed" | "skipped"
	// What was examined, such as a test.
	subject!: #Escaped
	file?:    #Escaped
	line?:    #Count
	column?:  #Count
	// The start of a failure's message, or of an opinion's rationale.
	message?: #Escaped
	// The digest of what a process that failed or did not finish printed.
	log?: #Hash
	// Short values, such as a seed or a model.
	facts?: [string]: #Escaped
}

#CertifiedStep: {
	id!:     #Escaped
	hash!:   #Hash
	clause?: #Hash
	files?: [...#Count]
	steps?: [...#Count]
	other?: #Count
}

#Omission: {
	id!:     #Escaped
	reason!: #Escaped
}

#Status: "holds" | "fails" | "open"

// SHA-256 in lower-case hex.
#Hash: =~"^[0-9a-f]{64}$"

// Text in which "%", control characters and bytes that are not UTF-8 are written as %XX.
#Escaped: =~"^([^%\\x00-\\x1f\\x7f]|%[0-9A-F]{2})*$"

#Count: int & >=0 & <=2147483647
