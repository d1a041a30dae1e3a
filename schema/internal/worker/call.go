package worker

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/warrantproof/warrant/internal/wire"
)

// Limits bound one request.
type Limits struct {
	CPUTime     time.Duration
	MemoryBytes uint64
}

// A LimitError says that a request exceeded one of its [Limits].
type LimitError struct {
	// Limit names the limit and its value: "5s of CPU time".
	Limit string
}

func (e *LimitError) Error() string { return "exceeded the limit of " + e.Limit }

const (
	idleTimeout = time.Second
	// blockedTimeout, added to a multiple of the CPU limit, stops a child that waits instead of computing.
	blockedTimeout = time.Minute
	// maxProcesses bounds the memory of all children together.
	maxProcesses = 4
)

var (
	slots = make(chan struct{}, min(runtime.GOMAXPROCS(0), maxProcesses))

	idleMu        sync.Mutex
	idleProcesses []*process
)

// Call returns the response of the function that was passed to [ServeIfChild]. If ctx
// is canceled, it kills the child and returns the cause.
func Call(ctx context.Context, payload string, limits Limits) (string, error) {
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	timeout := blockedTimeout + 20*limits.CPUTime
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the child process did not respond within %v", timeout))
	defer cancel()
	p, err := acquireProcess()
	if err != nil {
		return "", fmt.Errorf("start a child process: %w", err)
	}
	stopKill := context.AfterFunc(ctx, p.kill)
	t, response, err := p.sendRequest(wire.Marshal(&request{limits, payload}))
	isAlive := stopKill()
	if isAlive && err == nil && t == typeResponse {
		releaseProcess(p)
		return response, nil
	}
	exitErr := p.terminate()
	switch {
	case !isAlive:
		return "", context.Cause(ctx)
	case t == typeCPUExceeded:
		return "", &LimitError{fmt.Sprintf("%v of CPU time", limits.CPUTime)}
	case t == typeMemoryExceeded:
		return "", &LimitError{fmt.Sprintf("%d MiB of memory", limits.MemoryBytes>>20)}
	case p.isOutOfMemory():
		return "", &LimitError{fmt.Sprintf("%d MiB of memory, or the system's", limits.MemoryBytes>>20)}
	}
	return "", exitErr
}

func acquireProcess() (*process, error) {
	idleMu.Lock()
	if last := len(idleProcesses) - 1; last >= 0 {
		defer idleMu.Unlock()
		p := idleProcesses[last]
		idleProcesses = idleProcesses[:last]
		p.idleTimer.Stop()
		return p, nil
	}
	idleMu.Unlock()
	return startProcess()
}

func releaseProcess(p *process) {
	idleMu.Lock()
	defer idleMu.Unlock()
	idleProcesses = append(idleProcesses, p)
	p.idleTimer = time.AfterFunc(idleTimeout, func() {
		idleMu.Lock()
		i := slices.Index(idleProcesses, p)
		if i >= 0 {
			idleProcesses = slices.Delete(idleProcesses, i, i+1)
		}
		idleMu.Unlock()
		if i >= 0 {
			_ = p.terminate() // The error reports the kill.
		}
	})
}
