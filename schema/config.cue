// The configuration: warrant.cue, warrant.json, warrant.jsonc, warrant.yaml or warrant.yml.
#Config: {
	// A JSON Schema for editors. Warrant ignores it.
	$schema?: string
	// The version of this format.
	version?: int & >=1 & <=1
	// The project's name in reports and certificates.
	project?: #Text
	// The directory of artifacts and rules. The default is "spec".
	spec?: #Text
	// The custom tools that the project needs. A program that lacks one refuses to validate.
	extensions?: [...#Text]
	// How Go code is built, vetted and tested.
	go?: {
		// Patterns of the packages to check. The default is every package of every module.
		packages?: [...#Text]
		// Patterns of the packages to leave out.
		exclude?: [...#Text]
		// Build tags.
		tags?: [...#Text]
		// Run tests under the race detector.
		race?: bool
		// Run tests with -short.
		short?: bool
		// Flags for go vet.
		vet?: [...#Text]
		// The timeout for one package's tests. The default is 10m.
		timeout?: #Duration
		// How many packages' tests run at once. The default is -p in GOFLAGS, or else no limit beyond --jobs.
		jobs?: int & >=1 & <=100000
		// Checks to run before the Go code is read, such as one that generates it.
		needs?: [...#Text]
	}
	// When results are replayed.
	replay?: {
		// How long the result of a test or a check is replayed. The default is 24h.
		maxAge?: #Duration
	}
	// Variables for checks beyond the allowlist. NAME=value also sets one for Go tests.
	env?: [...#Variable]
	// Commands whose result is evidence, by name. Each makes the claim <name>.passes.
	checks?: [string]: #Check
	// Claims to take out of the tree, by id, each with its reason.
	exempt?: [string]: #Text
	// The model that gives qualitative evidence. Without it nothing leaves the machine.
	reviewAgent?: #ReviewAgent
	// A bucket that shares memos and certificates between machines.
	store?: #URL | #Store
	// What a task in the ledger needs before it is done.
	done?: {
		// Claims that must hold.
		require?: [...#Text]
	}
	// Variables whose values are masked in certificates, shareable reports and the ledger.
	secrets?: [...#VariableName]
	// Calls that register routes, for routers other than net/http, chi and gin.
	routers?: [...#Router]
	// How property tests run.
	properties?: {
		// The minimum number of cases that count as evidence, where the number is known.
		minCases?: int & >=1 & <=1000000000
		// The seed for rapid. The default is 1.
		seed?: int & >=1 & <=9223372036854775807
	}
	// How to list the commands of programs that are not built on cobra, by main package.
	commands?: [string]: {
		// Prints one command a line: its path, then its flags, as in "rooms list --all".
		list!: #CommandLine
	}
}

// A URL with its scheme.
#URL: =~#"^[a-z][a-z0-9+.-]*://"# @expected("a URL with its scheme, such as https://…, s3://… or file://…")

#Check: {
	// What to run.
	command!: #CommandLine
	// The directory to run it in, relative to the root.
	dir?: #Text
	// More variables for this check.
	env?: [...#Variable]
	// The kind of evidence that it gives.
	kind?: "tooling" | "unit_test" | "proptest" | "schema" | "codespec" | "prolog"
	// The timeout.
	timeout?: #Duration
	// The JUnit XML report that it writes.
	junit?: #Text
	// The SARIF report that it writes.
	sarif?: #Text
	// The lowest level of a SARIF result that fails the check. The default is warning.
	sarifLevel?: "error" | "warning" | "note"
	// Checks that must pass before this one runs.
	needs?: [...#Text]
	// What the check shows.
	what?: #Text
	// Why that matters.
	why?: #Text
	// What would go wrong without it.
	prevents?: #Text
	// Why static evidence is not enough.
	justification?: #Justification
}

#ReviewAgent: {
	// gemini, any OpenAI-compatible endpoint, or a local program.
	provider!: "gemini" | "openai" | "command"
	// The model's name.
	model?: #Text
	// The endpoint, if not the provider's own.
	baseURL?: #URL
	// The variable that holds the key.
	apiKeyEnv?: #VariableName
	// For the command provider: the program that reads a prompt on standard input.
	command?: #CommandLine
	// The timeout for one review.
	timeout?: #Duration
	// How many reviews run at once.
	concurrency?: int & >=1 & <=1000
	// How many calls one run may make.
	maxCalls?: int & >=1 & <=1000000000
	// How many bytes one review may send.
	maxUploadBytes?: int & >=1 & <=1000000000000
}

#Store: {
	// The bucket, such as s3://name or file:///path.
	url!: #URL
	// Public keys whose entries are replayed: files relative to the root, or the keys themselves.
	trustedKeys?: [...#Text]
	// Read from the bucket and never write to it.
	readOnly?: bool
}

#Router: {
	// The function or method: import/path.Func or import/path.Type.Method.
	call!: =~#"^\S+\.\w+$"#
	// route (the default) registers a handler, group makes a router under a
	// prefix, and mount puts an existing router under one.
	role?: "route" | "group" | "mount"
	// The argument that holds the path or prefix, counted from 0 without the receiver.
	pathArg!: #Argument
	// The argument that holds the HTTP method.
	methodArg?: #Argument
	// The HTTP method, where the call always registers the same one.
	method?: #Text
	// The argument that holds the mounted router, or the function that fills a group.
	routerArg?: #Argument
}

#Argument: int & >=0 & <=100
