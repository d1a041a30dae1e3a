// A non-blank string.
#Text: =~#"\S"# @expected("a non-blank string")

// A name: letters, digits, hyphens and underscores.
#Slug: =~#"^[\p{L}\p{N}][\p{L}\p{N}_-]*$"# @expected("a name made of letters, digits, hyphens and underscores, such as cancel-booking")

// A duration with its unit.
#Duration: =~#"^(\d{1,6}(\.\d+)?(ms|s|m|h))+$"# @expected("a duration with its unit, such as 90s, 10m or 1h30m")

// A variable to pass on (NAME) or to set (NAME=value).
#Variable: =~#"^[A-Za-z_]\w*(=|$)"# @expected("NAME or NAME=value")

// The name of a variable.
#VariableName: =~#"^[A-Za-z_]\w*$"# @expected("the name of an environment variable, not its value")

// A program with its arguments, or one line for the shell.
#CommandLine: #Text | [#Text, ...string]

// Why a claim cannot rest on static evidence alone.
#Justification: {
	// decidability: no analysis can decide it. language-guarantee: Go's types
	// cannot state it. soundness: the analyses that exist miss cases.
	gap!: "decidability" | "language-guarantee" | "soundness"
	// How the gap applies to this claim.
	explanation!: #Text
}
