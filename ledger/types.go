package ledger

import (
	"time"
)

// A Task is a piece of work whose completion needs evidence.
type Task struct {
	Number int    `json:"number,omitzero"`
	Title  string `json:"title,omitzero"`
	Text   string `json:"text,omitzero"`
	// Require lists the claims that must be proved: the task's own, and those
	// that the configuration required when it was added or claimed.
	Require []string `json:"require,omitzero"`
	// ProjectDir is the root of the task's project, relative to the repository's.
	ProjectDir string     `json:"folder,omitzero"`
	Added      time.Time  `json:"added,omitzero"`
	Status     TaskStatus `json:"status,omitzero"`
	// LatestRun is 0 until the task is claimed.
	LatestRun int `json:"latestRun,omitzero"`
	// Done is nil until the task is done.
	Done *Completion `json:"done,omitzero"`
}

// TaskStatus is the state of a task.
type TaskStatus string

// The states of a task.
const (
	TaskOpen    TaskStatus = "open"
	TaskClaimed TaskStatus = "claimed"
	TaskDone    TaskStatus = "done"
)

// A Completion records when a task was completed, and on what evidence.
type Completion struct {
	Time time.Time `json:"time,omitzero"`
	Run  int       `json:"run"`
	Grounds
}

// Grounds are what a succeeded run or a done task rests on.
type Grounds struct {
	Basis Basis `json:"basis"`
	// Validation is the one cited. It is 0 only under an override.
	Validation int `json:"validation,omitzero"`
	// Tree is the digest of the repository's files at the gate.
	Tree string `json:"tree,omitzero"`
	// Claims are those proved, by the certificate with the digest Certificate.
	Claims      []string `json:"claims,omitzero"`
	Certificate string   `json:"certificate,omitzero"`
	// Dismissed counts the failed validations that were dismissed with a reason.
	Dismissed int       `json:"dismissed,omitzero"`
	Override  *Override `json:"override,omitzero"`
}

// Basis is the kind of evidence behind a success.
type Basis string

// The bases, strongest first.
const (
	BasisClaims      Basis = "proved claims"
	BasisCommand     Basis = "a command alone"
	BasisAttestation Basis = "an attestation"
	BasisOverride    Basis = "an override"
)

// An Override passes a gate without its evidence.
type Override struct {
	Reason string `json:"reason"`
	// Waived lists the gate's unmet conditions.
	Waived []string `json:"waived,omitzero"`
}

// A Run is one attempt at a task, in one working tree.
type Run struct {
	Number int       `json:"number,omitzero"`
	Task   int       `json:"task,omitzero"`
	Status RunStatus `json:"status,omitzero"`
	// Agent is the name that was passed to [Ledger.Claim].
	Agent string `json:"agent,omitzero"`
	// Root is the working tree's project directory.
	Root       string    `json:"root,omitzero"`
	Started    time.Time `json:"started,omitzero"`
	LastActive time.Time `json:"lastActive,omitzero"`
	Context    Context   `json:"context,omitzero"`
	// Each kind of record is numbered from 1 in its run; these are the counts.
	Executions  int `json:"executions,omitzero"`
	Validations int `json:"validations,omitzero"`
	Artifacts   int `json:"artifacts,omitzero"`
	// Ended is zero while the run is active.
	Ended time.Time `json:"ended,omitzero"`
	// Note is [Ending.Note].
	Note string `json:"note,omitzero"`
	// Grounds is set if the run succeeded.
	Grounds *Grounds `json:"grounds,omitzero"`
}

// RunStatus says whether a run is active, or how it ended.
type RunStatus string

// The states of a run.
const (
	RunActive    RunStatus = "active"
	RunSucceeded RunStatus = "succeeded"
	RunFailed    RunStatus = "failed"
	RunBlocked   RunStatus = "blocked"
	RunCancelled RunStatus = "cancelled"
)

// Context is what a run started with.
type Context struct {
	Title   string   `json:"title"`
	Text    string   `json:"text,omitzero"`
	Require []string `json:"require,omitzero"`
	// Baseline is the digest of the certificate that the task's first claim
	// made, and Certificate of the one that this claim made. Both are empty for
	// a task that names no claims.
	Baseline    string `json:"baseline,omitzero"`
	Certificate string `json:"certificate,omitzero"`
	// Obligations are the first of those that were open, and MoreObligations
	// counts the rest. If they could not be found, Unknown says why.
	Obligations     []string `json:"obligations,omitzero"`
	MoreObligations int      `json:"moreObligations,omitzero"`
	Unknown         string   `json:"unknown,omitzero"`
	// Earlier holds the task's latest runs before this one, newest first.
	Earlier []Attempt `json:"earlier,omitzero"`
}

// An Attempt summarizes an earlier run for the next one.
type Attempt struct {
	Run    int       `json:"run"`
	Status RunStatus `json:"status"`
	Note   string    `json:"note,omitzero"`
	// Failures are its latest failed validations, newest first.
	Failures []Failure `json:"failures,omitzero"`
}

// A Failure is a failed validation in brief.
type Failure struct {
	Validation int    `json:"validation"`
	What       string `json:"what"`
	Source     Source `json:"source"`
	Status     Status `json:"status"`
	// Output is the end of what it printed, and then any detail of its status.
	Output string `json:"output,omitzero"`
}

// An Execution is a command that is part of the work. It is not evidence.
type Execution struct {
	Run    int    `json:"run,omitzero"`
	Number int    `json:"number,omitzero"`
	Source Source `json:"source,omitzero"`
	Status Status `json:"status,omitzero"`
	// Command has its secrets masked. Dir is where it ran, relative to the root.
	Command []string `json:"command,omitzero"`
	Dir     string   `json:"dir,omitzero"`
	// Danger is why the command needed a reason, and DangerReason the one given.
	Danger       string        `json:"danger,omitzero"`
	DangerReason string        `json:"dangerReason,omitzero"`
	Started      time.Time     `json:"started,omitzero"`
	Duration     time.Duration `json:"durationNs,omitzero"`
	// ExitCode is nil unless a process exited by itself.
	ExitCode *int `json:"exitCode,omitzero"`
	// Detail explains the status, where the exit code does not.
	Detail string `json:"detail,omitzero"`
	// Tree and TreeAfter are digests of the repository's files at the start and the end.
	Tree      string `json:"tree,omitzero"`
	TreeAfter string `json:"treeAfter,omitzero"`
	Stdout    Log    `json:"stdout,omitzero"`
	Stderr    Log    `json:"stderr,omitzero"`
}

// A Validation is a check whose result is evidence: a command, the project's
// own proof, or an attestation.
type Validation struct {
	Execution
	// Proof is set if this is the project's own proof. Certificate is then the
	// digest of what it signed, and Claims are those that it proved, if it
	// proved all that were required.
	Proof       bool     `json:"proof,omitzero"`
	Certificate string   `json:"certificate,omitzero"`
	Claims      []string `json:"claims,omitzero"`
	// Summary is an attestation's text, and Attests the execution that it cites.
	Summary string `json:"summary,omitzero"`
	Attests int    `json:"attests,omitzero"`
	// Dismissed is the reason that was passed to [Ledger.Dismiss].
	Dismissed string `json:"dismissed,omitzero"`
}

// Source is the origin of a result.
type Source string

// The sources of a result.
const (
	// Executed means that the ledger ran the command itself.
	Executed Source = "executed"
	// Attested means that somebody reported the result.
	Attested Source = "attested"
)

// Status is the state of an execution or a validation.
type Status string

// The states of an execution or a validation.
const (
	Running  Status = "running"
	Passed   Status = "passed"
	Failed   Status = "failed"
	TimedOut Status = "timed out"
	// Interrupted means cancelled, or that the recording process died.
	Interrupted Status = "interrupted"
	// Stale marks a validation that would have passed, had the files not
	// changed while it ran. It is neither evidence nor a failure.
	Stale Status = "stale"
)

// IsFailure reports whether a validation with this status prevents success.
func (s Status) IsFailure() bool { return s == Failed || s == TimedOut || s == Interrupted }

// A Log describes one output stream. [Ledger.ReadLog] returns its text.
type Log struct {
	// Size and SHA256 are of the whole stream.
	Size   int64  `json:"size,omitzero"`
	SHA256 string `json:"sha256,omitzero"`
	// Truncated is set if only the head and the tail were kept.
	Truncated bool `json:"truncated,omitzero"`
	// Stored is the digest of the text that was kept, if any was.
	Stored string `json:"stored,omitzero"`
}

// An Artifact is a file kept with a run.
type Artifact struct {
	Run    int       `json:"run,omitzero"`
	Number int       `json:"number,omitzero"`
	Name   string    `json:"name"`
	Size   int64     `json:"size"`
	SHA256 string    `json:"sha256"`
	Added  time.Time `json:"added,omitzero"`
}

// A Page selects part of a list. Lists run newest first, so the next page is
// the one before the last number returned.
type Page struct {
	// Before keeps only lower numbers. 0 starts at the newest.
	Before int
	// Limit is 50 if 0.
	Limit int
}
