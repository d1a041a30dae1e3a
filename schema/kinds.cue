// Somebody who uses the product.
#Persona: {
	kind!: "persona"
	#Artifact
	// What to call them.
	name!: #Text @example("TODO: who they are")
}

// Something that troubles people today.
#PainPoint: {
	kind!: "pain-point"
	#Artifact
	// The trouble.
	text!: #Text @example("TODO: what troubles them")
	// Who has it.
	personas!: [#Slug, ...#Slug] @ref(persona)
}

// Something that a persona wants to achieve.
#UserGoal: {
	kind!: "user-goal"
	#Artifact
	// The goal.
	text!: #Text @example("TODO: what they want to achieve")
	// Whose goal it is.
	persona!: #Slug @ref(persona)
	// The troubles that reaching it ends.
	painPoints?: [...#Slug] @ref("pain-point")
}

// Something that the product should achieve.
#ProductGoal: {
	kind!: "product-goal"
	#Artifact
	// The goal.
	text!: #Text @example("TODO: what the product should achieve")
	// The user goals that it serves.
	userGoals?: [...#Slug] @ref("user-goal")
}

// A part of the product that users would name. It needs a flow.
#Feature: {
	kind!: "feature"
	#Artifact
	// What users call it.
	name!: #Text @example("TODO: what users call it")
	// The product goals that it serves.
	productGoals?: [...#Slug] @ref("product-goal")
	// The capabilities that it needs.
	capabilities?: [...#Slug] @ref(capability)
}

// One way through a feature.
#Flow: {
	kind!: "flow"
	#Artifact
	// The feature that it goes through.
	feature!: #Slug @ref(feature)
	// Who takes it.
	persona?: #Slug @ref(persona)
	// What happens, in order.
	steps!: [#Step, ...#Step]
}

#Step: {
	// 1 for the first step, 2 for the next, and so on.
	number!: int & >=-1000000 & <=1000000 @example(1)
	// What happens.
	text!: #Text @example("TODO: what happens first")
	// The page where it happens.
	page?: #Slug @ref(page)
	// The command that does it.
	command?: #Slug @ref(command)
}

// Images of a flow.
#Demo: {
	kind!: "demo"
	#Artifact
	// The flow that it shows.
	flow!: #Slug @ref(flow)
	// Image files.
	screenshots!: [...#Path]
	// Video files.
	recordings?: [...#Path]
	// What a reviewer should see in them.
	expect?: #Text
}

// A route that the HTTP router serves.
#Page: {
	kind!: "page"
	#Artifact
	// The path, after an optional method.
	route!: #Route @example("GET /todo")
}

// A subcommand of a program.
#Command: {
	kind!: "command"
	#Artifact
	// The program's package, such as ./cmd/booking.
	main!: #Package @example("./cmd/todo")
	// The words after the program's name, such as "rooms list". Empty for the program itself.
	path!: string @example(todo)
	// Its flags.
	flags?: [...#Text]
}

// Something that the system can do. It needs a requirement.
#Capability: {
	kind!: "capability"
	#Artifact
	// What the system can do.
	text!: #Text @example("TODO: what the system can do")
}

// One testable statement. It makes the claim <slug>.is_met.
#Requirement: {
	kind!: "requirement"
	#Artifact
	// The statement, in an EARS pattern.
	text!: #Text @example("When TODO happens, the system shall TODO.")
	// The capability that it details.
	capability?: #Slug @ref(capability)
	// The code that implements it.
	code?: #Symbol | [...#Symbol]
	// The tests that show it. A test can also bind itself with t.Attr("warrant", "<slug>").
	tests?: [...#Test]
	// The property tests that show it.
	properties?: [...#Test]
}

// A type that guards its own state. It makes the claim <slug>.is_correct.
#Aggregate: {
	kind!: "aggregate"
	#Artifact
	// The type.
	code!: #Symbol @example("./todo.Todo")
	// The methods that change it.
	commands!: [...#Identifier]
	// What is always true of it.
	invariants?: [...#Invariant]
	// Property tests that show that a rejected command changes nothing, for where analysis cannot decide.
	properties?: [...#Test]
}

#Invariant: {
	// Its name, which no other artifact or invariant has.
	slug!: #Slug
	// What is always true.
	text!: #Text
	// The tests that show it.
	tests?: [...#Test]
	// The property tests that show it.
	properties?: [...#Test]
}

// A conclusion of your own, which rests on parts or on evidence, never both.
// It makes the claim <slug>.holds.
#Claim: {
	kind!: "claim"
	#Artifact
	// What is claimed.
	what!: #Text @example("TODO: what is claimed")
	// Why that matters.
	why!: #Text @example("TODO: why that matters")
	// What would go wrong without it.
	prevents!: #Text @example("TODO: what would go wrong")
	// Needed when the evidence is not all static.
	justification?: #Justification
	// The claims that together make this one.
	parts?: [...#Slug] @ref(claim)
	// Evidence: these symbols exist.
	code?: #Symbol | [...#Symbol]
	// Evidence: these tests pass.
	tests?: [...#Test]
	// Evidence: these property tests pass.
	properties?: [...#Test]
	// Evidence: this Datalog program derives no violation.
	rule?: #Text
	// Evidence: this command succeeds.
	check?: {
		// What to run.
		command!: #CommandLine
		// The directory to run it in, relative to the root.
		dir?: #Text
		// More variables for it.
		env?: [...#Variable]
		// The kind of evidence that it gives.
		kind?: "tooling" | "unit_test" | "proptest" | "schema" | "codespec" | "prolog"
		// The timeout.
		timeout?: #Duration
		// The JUnit XML report that it writes.
		junit?: #Text
		// The SARIF report that it writes.
		sarif?: #Text
	}
	// Evidence: a model answers yes.
	review?: {
		// What to ask.
		question!: #Text
		// The files that the model may read.
		files?: [...#Path]
	}
}

// What every artifact has.
#Artifact: {
	// Its name, which no other artifact has.
	slug!: #Slug
	// Notes for people.
	description?: string
	// A JSON Schema for editors. Warrant ignores it.
	$schema?: string
}

// A file, relative to the project's root.
#Path: =~#"^[^/\\\s][^\\]*$"# @expected("a path from the project's root, with forward slashes")

#Route: =~#"^([A-Za-z]+\s+)?[^\s/]*/\S*$"# @expected("a path after an optional method, such as GET /rooms/{id}")

#Package: =~#"^\.(/\S*)?$"# @expected("a package's directory from the project's root, such as ./cmd/booking or .")

#Identifier: =~#"^[\p{L}_][\p{L}\p{N}_]*$"# @expected("a Go name, such as Cancel")

#Symbol: =~#"^(\./\S*)?\.[\p{L}_][\p{L}\p{N}_]*(\.[\p{L}_][\p{L}\p{N}_]*)?$"# @expected("a Go name after its package, such as ./booking.Booking.Cancel, or .Booking in the root package")

#Test: =~#"^(\./\S*)?\.(Test|Fuzz|Example)[\p{L}\p{N}_]*(/.+)?$"# @expected("a test after its package, such as ./booking.TestCancel, or .TestCancel in the root package")
