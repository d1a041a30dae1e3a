package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/memo/bucket"
	"github.com/warrantproof/warrant/proof"
)

// An Evaluator evaluates a project repeatedly, for one [Request]. It keeps a
// [proof.Evaluator], and replaces it when the configuration changes. It is safe
// for concurrent use, and runs one evaluation at a time.
type Evaluator struct {
	project *Project
	request Request
	core    atomic.Pointer[proof.Evaluator]

	mu       sync.Mutex
	settings string // a digest of what core was configured with
	store    *bucket.Bucket
	onReady  func(*proof.Result)
}

// NewEvaluator returns an evaluator. The caller must close it.
func (p *Project) NewEvaluator(req Request) *Evaluator { return &Evaluator{project: p, request: req} }

// Evaluate is [Project.Evaluate] for the evaluator's request.
func (e *Evaluator) Evaluate(ctx context.Context) (*proof.Result, error) {
	return e.lockAndEvaluate(ctx, (*proof.Evaluator).Evaluate)
}

// Refresh is as [proof.Evaluator.Refresh].
func (e *Evaluator) Refresh(ctx context.Context) (*proof.Result, error) {
	return e.lockAndEvaluate(ctx, (*proof.Evaluator).Refresh)
}

// Invalidate is as [proof.Evaluator.Invalidate].
func (e *Evaluator) Invalidate(paths ...string) {
	if core := e.core.Load(); core != nil {
		core.Invalidate(paths...)
	}
}

// Close releases the connection to the shared store, if there is one.
func (e *Evaluator) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.reset()
}

func (e *Evaluator) reset() (err error) {
	if e.store != nil {
		err = e.store.Close()
	}
	e.settings, e.store = "", nil
	return err
}

type evaluateFunc func(*proof.Evaluator, context.Context, proof.Plan) (*proof.Result, error)

func (e *Evaluator) lockAndEvaluate(ctx context.Context, evaluate evaluateFunc) (*proof.Result, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	config, err := e.project.readConfigContext(ctx)
	if err != nil {
		return nil, err
	}
	return e.evaluate(ctx, config, evaluate, func(*proof.Result) {})
}

// evaluate requires e.mu.
func (e *Evaluator) evaluate(ctx context.Context, config configFile, evaluate evaluateFunc, onReady func(*proof.Result)) (*proof.Result, error) {
	if s := e.request.Shard; s != (proof.Shard{}) && (s.Index < 1 || s.Index > s.Count) {
		return nil, fmt.Errorf("there is no shard %d of %d", s.Index, s.Count)
	}
	plan, err := e.project.newPlan(config, e.request)
	if err == nil {
		err = e.configure(config)
	}
	if err != nil {
		return nil, err
	}
	e.onReady = onReady
	result, err := evaluate(e.core.Load(), ctx, plan)
	if unknown, ok := errors.AsType[*proof.UnknownError](err); ok {
		err = fmt.Errorf("%w, and no such package%s", err, suggest.Hint(unknown.ID, unknown.Claims))
	}
	return result, err
}

// configure replaces the core evaluator if its options have changed, or its store has failed.
func (e *Evaluator) configure(config configFile) error {
	p, req := e.project, e.request
	name := p.getName(config)
	keyIDs, err := p.listTrustedKeyIDs(config, os.ReadFile)
	if err != nil {
		return err
	}
	settings := cachekey.Digest("evaluator", append(keyIDs, name, config.name, config.text)...)
	if settings == e.settings && (e.store == nil || e.store.Err() == nil) {
		return nil
	}
	_ = e.reset() // the store's failure has been reported
	opts, err := p.newEvaluatorOptions()
	if err != nil {
		return err
	}
	opts.Name, opts.Secrets, opts.Shared = name, p.collectSecrets(config), p.opts.Shared
	opts.MaxAge = time.Duration(config.Replay.MaxAge)
	opts.Fresh, opts.Jobs, opts.Progress, opts.OnEvent = req.Fresh, req.Jobs, req.Progress, req.OnEvent
	opts.Ready = func(result *proof.Result) { e.onReady(result) }
	if config.Store != nil {
		if req.Signer == nil && !req.Unsigned {
			req.Signer, _ = p.state.Key() // without a key, the bucket is only read
		}
		if e.store, err = p.openStore(config, req.Signer); err != nil {
			return err
		}
		if opts.Shared == nil {
			opts.Shared = e.store
		}
	}
	e.settings = settings
	e.core.Store(proof.NewEvaluator(opts))
	return nil
}

// collectSecrets returns the values to mask, by name: those that the configuration sets, and those of its secrets.
func (p *Project) collectSecrets(config configFile) map[string]string {
	secrets, environ := config.collectLiterals(), p.opts.Environ
	if environ == nil {
		environ = os.Environ()
	}
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(config.Secrets, name) {
			if literal, ok := secrets[name]; ok {
				secrets["env."+name] = literal
			}
			secrets[name] = value
		}
	}
	return secrets
}
