// Package schema defines a project's configuration and the artifacts of its
// specification, and reads both from JSON, YAML and CUE.
//
// The definitions are closed CUE: see config.cue and kinds.cue. [ParseConfig] reads a
// configuration. [Load] reads a directory of artifacts into a [Graph], and a [Folder]
// does the same inside a proof, with one memoized step per file. A [Kind] defines a
// custom kind of artifact.
//
// Every error in a file is a [Problem] with a file, a line and a column, and one error
// does not hide another. A file is limited to 16 MiB, 250,000 lines and commas, and 64
// levels of nesting.
//
// Custom kinds, and CUE files that are more than literals, are evaluated in a child
// process under limits on CPU time and memory. The child is the program's own executable,
// which this package's init function takes over, so main does not run in it. The init
// functions of packages that do not import this one may.
package schema
