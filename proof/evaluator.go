package proof

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/warrantproof/warrant/internal/engine"
	"github.com/warrantproof/warrant/internal/input"
)

// Options configures an evaluation. The zero value evaluates the current
// directory, and stores nothing.
type Options struct {
	// Root is the repository's directory.
	Root string
	// Memo, if not nil, replays what has not changed.
	Memo Memo
	// Shared, if not nil, is consulted after Memo. It gets only entries whose inputs are exact.
	Shared Memo
	// Name keeps repositories that share a memo from evicting each other's
	// entries. It should be the same in every checkout.
	Name string
	// Fresh runs everything again, and stores the new results.
	Fresh bool
	// MaxAge limits how long the result of running code is replayed. The default is [DefaultMaxAge].
	MaxAge time.Duration
	// Jobs limits how many sources run at once. The default is the number of processors.
	Jobs int
	// Environ is the environment that sources see. The default is the process's.
	Environ []string
	// Secrets are more values for [Result.Mask] to hide, by name. No result that contains one is shared.
	Secrets map[string]string
	// Hide lists files and directories that sources do not see and the manifest excludes.
	Hide []string
	// OnEvent, if not nil, gets each event as it happens, one at a time. Sources wait for it.
	OnEvent func(Event)
	// Progress, if not nil, is called a few times a second while sources run.
	Progress func(Progress)
	// Ready, if not nil, gets the result while the memo is still being written, so that
	// work such as signing overlaps that. It must not modify it. Warnings may follow.
	Ready func(*Result)
}

// DefaultMaxAge is the default of [Options.MaxAge].
const DefaultMaxAge = 24 * time.Hour

// An Evaluator evaluates one repository repeatedly. Between evaluations it keeps
// the dependency graph, decoded results and the plan's tree in memory. It is safe
// for concurrent use, and runs one evaluation at a time.
type Evaluator struct {
	opts   Options
	engine *engine.Engine
}

// NewEvaluator returns an evaluator. It reads nothing until it is used, and needs no closing.
func NewEvaluator(opts Options) *Evaluator {
	return &Evaluator{opts, engine.New(engine.Options{
		Root: opts.Root, Environ: opts.Environ, Hidden: opts.Hide, Project: opts.Name, Fresh: opts.Fresh, Jobs: opts.Jobs,
		Local: newMemoStore(opts.Memo), Shared: newMemoStore(opts.Shared), Restore: restoreStep,
		MaxAge: cmp.Or(opts.MaxAge, DefaultMaxAge), NewSecretTest: opts.newSecretTest,
	})}
}

// Evaluate builds the plan's tree, checks it, and evaluates it.
//
// A claim that fails or is open is not an error. It returns one if the tree is
// invalid, the root directory cannot be read, or ctx ends.
//
// Every input is inspected before a result is replayed, and again before one is
// stored. Whatever read a file that changed meanwhile runs a second time, and is
// open if that happens again.
func (e *Evaluator) Evaluate(ctx context.Context, plan Plan) (*Result, error) {
	return e.evaluate(ctx, plan, engine.CheckAll)
}

// Invalidate tells the evaluator that files or directories have changed, for
// [Evaluator.Refresh]. Paths are absolute, or relative to the root. It does not block.
func (e *Evaluator) Invalidate(paths ...string) { e.engine.Invalidate(paths...) }

// Refresh is [Evaluator.Evaluate] for a caller that watches files. If no path
// that was passed to [Evaluator.Invalidate] affects the last result, it returns
// that result without inspecting other files. A missed change then goes
// unnoticed, so call Evaluate before signing.
func (e *Evaluator) Refresh(ctx context.Context, plan Plan) (*Result, error) {
	return e.evaluate(ctx, plan, engine.CheckInvalidated)
}

func (e *Evaluator) evaluate(ctx context.Context, plan Plan, check engine.Check) (*Result, error) {
	session, err := e.engine.Start(ctx, check)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	run := &evaluation{opts: &e.opts, session: session}
	planTask := newPlanTask(planID, plan.Clause, plan.Build)
	var result *Result
	if plan.Clause != "" {
		result = run.replaySummary(planTask)
	}
	if result == nil {
		if result, err = run.compute(planTask); err != nil {
			return nil, err
		}
	}
	if run.emitJudged(result.Root); e.opts.Ready != nil {
		e.opts.Ready(result)
	}
	result.Warnings = append(result.Warnings, e.describeStoreErrors(session.Flush())...)
	return result, nil
}

func (e *Evaluator) describeStoreErrors(localErr, sharedErr error) (warnings []string) {
	if localErr != nil {
		warnings = append(warnings, fmt.Sprintf("the memo could not be written: %v", localErr))
	}
	if signed, ok := e.opts.Shared.(SignedMemo); ok && signed.Err() != nil {
		warnings = append(warnings, signed.Err().Error())
	} else if sharedErr != nil {
		warnings = append(warnings, fmt.Sprintf("the shared store could not be written: %v", sharedErr))
	}
	return warnings
}

// Evaluate is one use of a new [Evaluator], on the tree below root.
func Evaluate(ctx context.Context, root Conclusion, opts Options) (*Result, error) {
	return Plan{Build: func(context.Context, *Pass) (Tree, error) { return Tree{Root: root}, nil }}.Evaluate(ctx, opts)
}

// Evaluate is one use of a new [Evaluator].
func (plan Plan) Evaluate(ctx context.Context, opts Options) (*Result, error) {
	return NewEvaluator(opts).Evaluate(ctx, plan)
}

// Manifest lists the files under opts.Root as [Result.Manifest] does, without
// evaluating anything: those that git tracks or does not ignore, in submodules
// too, or without git all of them.
func Manifest(ctx context.Context, opts Options) ([]File, error) {
	session, err := NewEvaluator(opts).engine.Start(ctx, engine.CheckAll)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	files, err := session.Manifest()
	return convertManifest(files), err
}

func convertManifest(files []input.File) []File {
	converted := make([]File, len(files))
	for i, file := range files {
		converted[i] = File(file)
	}
	return converted
}
