// Package warrant answers: what holds about this repository, why, and on what
// kind of evidence?
//
// It composes tests, analyzers, schemas, rules and model reviews into one tree
// of claims, and tags each claim by its evidence: static, runtime or
// qualitative. It recomputes only what an edit touched, and signs the result so
// that anyone can verify it offline. A ledger makes "done" depend on that evidence.
//
// This package exports nothing. Start with the one that fits the job:
//
//   - [github.com/warrantproof/warrant/project] validates a repository, as the warrant command does.
//   - [github.com/warrantproof/warrant/proof] defines claims and evaluates them. A new source of evidence needs nothing else.
//   - [github.com/warrantproof/warrant/proof/prooftest] runs a tree inside go test, and checks a source.
//   - [github.com/warrantproof/warrant/certificate] verifies, gates and compares certificates.
//   - [github.com/warrantproof/warrant/report] writes a result for a terminal, a pull request or another tool.
//   - [github.com/warrantproof/warrant/ledger] records tasks, and what finished them.
//   - [github.com/warrantproof/warrant/cli] is the whole command line, for a tool with claims of its own.
//
// The packages under evidence are the built-in sources, schema reads
// specifications and the configuration, and memo stores what can be replayed.
//
// A certificate is an instance proof: this revision was checked, on this
// evidence. Runtime evidence is only as strong as the tests, and qualitative
// evidence is an opinion.
package warrant
