package resultcache

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/wire"
)

// A Role says how a task is used. Tasks of different roles may share an id.
type Role uint8

// The roles.
const (
	Step      Role = iota // other tasks get its result
	Leaf                  // no task depends on it
	Transient             // its result is a Go value, which only memory holds
)

// A TaskKey identifies a task.
type TaskKey struct {
	ID string
	// Clause is the digest of the task's parameters and code.
	Clause string
	Role   Role
}

// A Verdict says how a run ended.
type Verdict uint8

// The verdicts.
const (
	Passed          Verdict = iota
	Failed                  // the failure follows from the inputs, and can be replayed
	FailedAtRuntime         // code failed when it ran, and may pass next time
	Errored                 // the task returned an error, crashed or timed out
)

// An Entry records one run of a task. It is immutable.
type Entry struct {
	Clause string
	// Code is the id of the code that ran.
	Code string
	// Definition and Params, if set, are enough to run the task again.
	Definition, Params string
	// StartToVerify is set if Clause may not determine which steps the task gets.
	StartToVerify bool

	Inputs []input.Recorded
	Edges  []Edge

	Result string
	// Digest is the hash of the result and the files that the run left, or of the error.
	// In the shared tier, Result may be a redacted form of what was hashed.
	Digest string
	// Parts holds a digest for each part of the result that a dependent can select.
	Parts   map[string]string
	Verdict Verdict
	// PassStreak counts the passes in a row since a failure on the same inputs. It is 0 unless the task is flaky.
	PassStreak int
	// Failed names what failed at run time: in this run or, for a flaky pass, in that earlier one.
	Failed []string
	// Expires is set if the result is replayed only up to a maximum age.
	Expires bool
	// IsBuild is set if the files among Inputs are the sources of a build.
	IsBuild bool
	// NoReplay, if set, says why the entry must not be replayed.
	NoReplay string
	// Untraced, if set, says why a process could not be traced.
	Untraced string
	// Inexact is set if Inputs stands for what an untraced process may have read.
	Inexact bool

	// Time is when a passing run started or another ended, in Unix nanoseconds.
	Time int64
	// Signers are the keys that wrote or rewrote the entry in the shared tier. All must be trusted.
	Signers []string
}

// An Edge is a dependency on the result of a step, or on one part of it.
type Edge struct {
	Step   TaskKey
	Part   string // "" for the whole result
	Digest string
	// Group is equal for consecutive edges that the task requested in parallel.
	Group int
}

// DigestOf returns the digest of one part of the result, or of all of it if part is "" or there are no parts.
func (e *Entry) DigestOf(part string) string {
	if part == "" || e.Parts == nil {
		return e.Digest
	}
	return e.Parts[part]
}

// HashResult returns the Digest for a result.
func HashResult(result string) string {
	sum := sha256.Sum256(wire.Bytes(result))
	return string(sum[:])
}

// HasSameInputs reports whether two runs of one task agree on every input and step that both used.
func (e *Entry) HasSameInputs(other *Entry) bool {
	if e.Clause != other.Clause {
		return false
	}
	// Runs that differ usually do so after the same prefix, which needs no hashing to find.
	for i := 0; i < min(len(e.Edges), len(other.Edges)) && e.Edges[i].Step == other.Edges[i].Step && e.Edges[i].Part == other.Edges[i].Part; i++ {
		if e.Edges[i].Digest != other.Edges[i].Digest {
			return false
		}
	}
	for i := 0; i < min(len(e.Inputs), len(other.Inputs)) && e.Inputs[i].Input == other.Inputs[i].Input; i++ {
		if e.Inputs[i].State != other.Inputs[i].State && e.Inputs[i].Access != input.Output {
			return false
		}
	}
	return e.fingerprint().agreesWith(other.fingerprint())
}

// A fingerprint holds, sorted, a short hash of each input or step and of its state. It reveals no path or value.
type fingerprint [][2]int64

func shortHash(label string, parts ...string) int64 {
	key := cachekey.New(label, parts...)
	return int64(binary.LittleEndian.Uint64(key[:]))
}

func (e *Entry) fingerprint() fingerprint {
	f := make(fingerprint, 0, len(e.Inputs)+len(e.Edges))
	for _, in := range e.Inputs {
		if in.Access != input.Output {
			f = append(f, [2]int64{shortHash("input", string(rune(in.Access)), in.Name, in.Args), shortHash("state", in.State)})
		}
	}
	for _, edge := range e.Edges {
		f = append(f, [2]int64{shortHash("edge", edge.Step.ID, edge.Step.Clause, edge.Part), shortHash("state", edge.Digest)})
	}
	slices.SortFunc(f, func(a, b [2]int64) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	return f
}

func (f fingerprint) agreesWith(other fingerprint) bool {
	for len(f) > 0 && len(other) > 0 {
		switch a, b := f[0], other[0]; {
		case a[0] < b[0]:
			f = f[1:]
		case a[0] > b[0]:
			other = other[1:]
		case a[1] != b[1]:
			return false
		default:
			f, other = f[1:], other[1:]
		}
	}
	return true
}

// EncodeFields appends everything but Inputs and Edges, which a graph snapshot stores by index.
// It omits the result of an entry that cannot be replayed.
func (e *Entry) EncodeFields(w *wire.Writer) {
	result := e.Result
	if e.NoReplay != "" {
		result = ""
	}
	w.Strings(e.Clause, e.Code, e.Definition, e.Params, result, e.Digest, e.NoReplay, e.Untraced)
	w.Bool(e.StartToVerify)
	w.Bool(e.Expires)
	w.Bool(e.IsBuild)
	w.Bool(e.Inexact)
	w.Int(int64(e.Verdict))
	w.Int(e.Time)
	w.Int(int64(len(e.Signers)))
	w.Strings(e.Signers...)
	w.Int(int64(e.PassStreak))
	w.Int(int64(len(e.Failed)))
	w.Strings(e.Failed...)
	if w.Bool(e.Parts != nil); e.Parts != nil {
		w.Int(int64(len(e.Parts)))
		for _, part := range slices.Sorted(maps.Keys(e.Parts)) {
			w.Strings(part, e.Parts[part])
		}
	}
}

// DecodeFields is the inverse of [Entry.EncodeFields].
func (e *Entry) DecodeFields(r *wire.Reader) {
	e.Clause, e.Code, e.Definition, e.Params = r.Text(), r.Text(), r.Text(), r.Text()
	e.Result, e.Digest, e.NoReplay, e.Untraced = r.Text(), r.Text(), r.Text(), r.Text()
	e.StartToVerify, e.Expires, e.IsBuild, e.Inexact, e.Verdict, e.Time = r.Bool(), r.Bool(), r.Bool(), r.Bool(), Verdict(r.Int()), r.Int()
	e.Signers, e.PassStreak, e.Failed = r.Texts(), int(r.Int()), r.Texts()
	if r.Bool() {
		count := r.Len()
		e.Parts = make(map[string]string, count)
		for range count {
			e.Parts[r.Text()] = r.Text()
		}
	}
}

// EncodeInputs appends a list of inputs.
func EncodeInputs(w *wire.Writer, inputs []input.Recorded) {
	w.Int(int64(len(inputs)))
	for _, in := range inputs {
		w.Int(int64(in.Access))
		w.Strings(in.Name, in.Args, in.State)
	}
}

// DecodeInputs is the inverse of [EncodeInputs].
func DecodeInputs(r *wire.Reader) []input.Recorded {
	inputs := make([]input.Recorded, r.Len())
	for i := range inputs {
		inputs[i] = input.Recorded{Input: input.Input{Access: input.Access(r.Int()), Name: r.Text(), Args: r.Text()}, State: r.Text()}
	}
	return inputs
}

func (e *Entry) encode() string {
	w := make(wire.Writer, 0, 320+len(e.Params)+len(e.Result)+112*len(e.Inputs)+128*len(e.Edges))
	e.EncodeFields(&w)
	EncodeInputs(&w, e.Inputs)
	w.Int(int64(len(e.Edges)))
	for _, edge := range e.Edges {
		w.Strings(edge.Step.ID, edge.Step.Clause, edge.Part, edge.Digest)
		w.Int(int64(edge.Group))
	}
	return wire.Text(w)
}

func decodeEntry(data string) (*Entry, error) {
	r, e := wire.NewReader(data), new(Entry)
	e.DecodeFields(r)
	e.Inputs = DecodeInputs(r)
	e.Edges = make([]Edge, r.Len())
	for i := range e.Edges {
		e.Edges[i] = Edge{Step: TaskKey{ID: r.Text(), Clause: r.Text()}, Part: r.Text(), Digest: r.Text(), Group: int(r.Int())}
	}
	return e, r.Close()
}
