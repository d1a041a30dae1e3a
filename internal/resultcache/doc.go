// Package resultcache stores the results of tasks, in a local and an optional shared tier.
//
// # Records
//
// An [Entry] is one run of a task: its inputs, the results of the steps that it
// got, and its own result. Each tier has three kinds of record:
//
//   - A history, for each task id, lists the newest entries.
//   - An invalidation record, for each task that ever failed, lists those failures.
//   - One invalidation index, for each project, says which tasks have such a
//     record and when it changed, so that other tasks need no second read.
//
// # The invalidation rule
//
// Two runs of a task had the same inputs if they agree on every input and step
// that both used: a deterministic task can take another path only after it reads
// a value that differs. This also holds for a run that crashed half way.
//
// A run that does not pass, or whose result contradicts a stored one, writes an
// invalidation to both tiers. That hides every entry on the same inputs, with
// another result, that started before the run ended. [Cache.IsHidden] is the
// only place that decides this, for entries from either tier and from a graph
// snapshot. Passing runs write no invalidation record, so a pass that is stored
// late, by a concurrent writer, is hidden all the same.
//
// A store may drop any record. Hidden entries are therefore also removed from
// the history, and an invalidation that the index lists and that cannot be read
// hides every earlier entry of its task.
package resultcache
