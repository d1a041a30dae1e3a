// Package proof evaluates a tree of claims.
//
// A [Conclusion] makes a claim, and depends on other conclusions or on
// primitives. A [Primitive] brings evidence from one source: it reads files and
// variables through a [Pass] and reports observations. It cannot set a status
// or a tag. An [Evaluator] computes both, and a verifier recomputes them with
// [Evidence.Judge] and [Node.Judge].
//
// [Define] makes a source from a function and a type for its parameters. The
// Pass records every file, listing, variable and program that the function
// uses, and the [Memo] replays its observations for as long as those and the
// parameters are unchanged. [DefineStep] does the same for work that several
// sources share.
//
// Whatever is unknown is [Open]: a source that reports nothing, returns an
// error or panics never makes a claim hold.
package proof
