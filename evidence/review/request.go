package review

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warrantproof/warrant/proof"
)

const (
	maxAttempts        = 4
	firstBackoff       = 500 * time.Millisecond
	maxRationaleLength = 1500
	maxMessageLength   = 400
	maxReplyBytes      = 1 << 20
)

// A modelRequest is one prompt for one model.
type modelRequest struct {
	agent      *Agent
	provider   provider
	prompt     Prompt
	promptHash string
}

// newRequest records on leaf the inputs whose change must not repeat the model call.
func (a *Agent) newRequest(leaf *proof.Pass, prompt Prompt) modelRequest {
	request := modelRequest{agent: a, provider: a.provider, prompt: prompt, promptHash: prompt.computeHash()}
	if command, ok := a.provider.(commandProvider); ok {
		request.provider = command.resolveCommand(leaf)
	}
	return request
}

// CacheKey implements [proof.Keyer]. It keeps the prompt out of the memo, and omits
// the limits, since they cannot change a verdict.
func (r modelRequest) CacheKey() string { return r.agent.modelHash + " " + r.promptHash }

// verdictStep is separate from its rule, so that an edit that leaves the prompt
// unchanged, such as a moved line or a new limit, does not repeat the call.
var verdictStep = proof.DefineStep("answer", requestVerdict)

// requestVerdict calls the model and parses its verdict. It masks the API key in every reply and error.
func requestVerdict(ctx context.Context, step *proof.Pass, request modelRequest) (verdict, error) {
	step.MarkPure() // The parameters identify the model and the whole prompt.
	a, prompt := request.agent, request.prompt
	key, err := a.lookupAPIKey(step)
	if err != nil {
		return verdict{}, fmt.Errorf("%w: set it to the key for the %s provider", err, a.config.Provider)
	}
	sanitize := func(text string, limit int) string {
		if key != "" {
			text = strings.ReplaceAll(text, key, "$"+a.config.APIKeyEnv)
		}
		return sanitizeLine(text, limit)
	}
	reviewer, err := request.provider.newReviewer(step, key)
	var reply Reply
	if err == nil {
		// The evaluator's timing excludes time spent in Wait.
		start := time.Now()
		step.Wait(func() { reply, err = a.callWithRetries(ctx, a.getLimiter(step), reviewer, prompt) })
		step.Note(fmt.Sprintf("waited %v for the model", time.Since(start).Round(time.Millisecond)))
	}
	if reply.InputTokens+reply.OutputTokens > 0 {
		step.Note(fmt.Sprintf("%d tokens in, %d out", reply.InputTokens, reply.OutputTokens))
	}
	if remote, ok := errors.AsType[*remoteError](err); ok && quotesPrompt(remote.message, prompt.joinText()) {
		err = errors.New(remote.summary + " (its message quotes the prompt, and is left out)")
	}
	if err != nil {
		summary, message, _ := strings.Cut(err.Error(), "\n")
		return verdict{}, errors.New(strings.TrimSpace(sanitize(summary, maxMessageLength) + "\n" + sanitize(message, maxMessageLength)))
	}
	v, err := parseVerdict(reply.Text)
	if err := checkTruncation(prompt, reply, v.RequestID); err != nil {
		return verdict{}, err
	}
	v.Rationale, v.Model = sanitize(v.Rationale, maxRationaleLength), sanitize(reply.Model, 100)
	return v, err
}

// A limiter enforces an agent's Concurrency and MaxCalls in one evaluation.
type limiter struct {
	semaphore chan struct{}
	callCount atomic.Int64
}

// limiters maps an agent's configHash to its *limiter. Equal agents share one, because
// a tree may hold agents from several runs of its plan.
var limiters proof.Scoped[sync.Map]

func (a *Agent) getLimiter(p *proof.Pass) *limiter {
	stored, _ := limiters.Get(p).LoadOrStore(a.configHash, &limiter{semaphore: make(chan struct{}, a.config.Concurrency)})
	return stored.(*limiter)
}

// callWithRetries acquires a concurrency slot and calls r, retrying with backoff on a [*BusyError].
func (a *Agent) callWithRetries(ctx context.Context, limits *limiter, r Reviewer, prompt Prompt) (Reply, error) {
	select {
	case limits.semaphore <- struct{}{}:
		defer func() { <-limits.semaphore }()
	case <-ctx.Done():
		return Reply{}, ctx.Err()
	}
	timeout := time.Duration(a.config.Timeout)
	deadline := time.Now().Add(timeout)
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, fmt.Errorf("the model did not answer within %v: run again, or raise reviewAgent.timeout", timeout))
	defer cancel()
	for attempt := 1; ; {
		if limits.callCount.Add(1) > int64(a.config.MaxCalls) {
			return Reply{}, fmt.Errorf("this run has made its %d calls to the model: run again for the rest, or raise reviewAgent.maxCalls", a.config.MaxCalls)
		}
		reply, err := r.Review(ctx, prompt)
		if err != nil && ctx.Err() != nil {
			return reply, context.Cause(ctx)
		}
		if errors.Is(err, errFormatRejected) {
			continue
		}
		busy, ok := errors.AsType[*BusyError](err)
		if !ok {
			return reply, err
		}
		backoff := firstBackoff << (attempt - 1)
		delay := max(busy.After, backoff/2+rand.N(backoff/2))
		if attempt == maxAttempts || delay > time.Until(deadline) {
			return reply, fmt.Errorf("gave up after attempt %d: %w", attempt, err)
		}
		select {
		case <-time.After(delay):
			attempt++
		case <-ctx.Done():
			return reply, context.Cause(ctx)
		}
	}
}

// A remoteError is a failure with the untrusted message of an endpoint or program. The message
// follows the first line, which is all that a certificate keeps.
type remoteError struct{ summary, message string }

func (e *remoteError) Error() string {
	if strings.TrimSpace(e.message) == "" {
		return e.summary
	}
	return e.summary + "\n" + e.message
}

// quotesPrompt reports whether the displayed part of message contains a substring of prompt.
func quotesPrompt(message, prompt string) bool {
	const windowBytes = 24
	message, prompt = sanitizeLine(message, maxMessageLength), strings.Join(strings.Fields(prompt), " ")
	for i := 0; i+windowBytes <= len(message); i += windowBytes / 3 {
		if strings.Contains(prompt, message[i:i+windowBytes]) {
			return true
		}
	}
	return false
}
