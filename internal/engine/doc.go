// Package engine runs a graph of memoized tasks. It knows nothing of claims or Go.
//
// A [Task] reads inputs and gets the results of other tasks, its steps, through
// an [Execution]. What it used becomes its edges. A finished task is a [Node].
//
// An [Engine] keeps the graph of its last evaluation, in memory and as a
// snapshot in the local store. Each evaluation is a [Session]:
//
//  1. Every input of the graph is inspected. Reverse edges lead from the changed
//     ones to the dirty nodes. All other nodes are reused as they are.
//  2. A dirty or new task is looked up. An entry is replayed if its inputs are
//     unchanged and its steps, resolved in their original order, give the same
//     results. Otherwise the task runs.
//  3. The audit inspects every input again. Tasks whose inputs changed meanwhile
//     run in a second round, and only valid results are stored.
//
// docs/architecture.md follows one edit through these.
package engine
