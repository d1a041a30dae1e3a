package worker

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/warrantproof/warrant/internal/wire"
)

// pollInterval is how often the child compares its usage with the limits.
const pollInterval = 10 * time.Millisecond

type request struct {
	limits  Limits
	payload string
}

// ServeIfChild returns at once unless [Call] started this process. Otherwise it
// answers each request with handle, and never returns. Call it from an init function.
func ServeIfChild(handle func(request string) (response string)) {
	if os.Getenv(variable) == "" {
		return
	}
	// One thread computes, and the other is free to enforce the limits.
	runtime.GOMAXPROCS(2)
	debug.SetGCPercent(200)
	requests := make(chan request)
	go receiveRequests(requests)
	_ = writeMessage(os.Stdout, typeReady, "") // If the parent has ended, receiveRequests exits.
	for {
		serveRequest(<-requests, handle)
	}
}

// receiveRequests keeps reading during a computation, so that it sees the parent end.
func receiveRequests(requests chan<- request) {
	for stdin := bufio.NewReader(os.Stdin); ; {
		var r request
		_, payload, err := readMessage(stdin)
		if err != nil || wire.Unmarshal(payload, &r) != nil {
			fmt.Fprintln(os.Stderr, variable+" is set, but no parent process is connected: unset it")
			os.Exit(2)
		}
		requests <- r
	}
}

func serveRequest(r request, handle func(string) string) {
	// The soft limit keeps garbage from counting against the hard one.
	debug.SetMemoryLimit(int64(r.limits.MemoryBytes / 8 * 7))
	cpuDeadline := getCPUTime() + r.limits.CPUTime
	response := make(chan string, 1)
	go func() { response <- handle(r.payload) }()
	for ticks := time.Tick(pollInterval); ; {
		select {
		case payload := <-response:
			_ = writeMessage(os.Stdout, typeResponse, payload)
			return
		case <-ticks:
			if getMemoryBytes() > r.limits.MemoryBytes {
				exitWithMessage(typeMemoryExceeded)
			} else if getCPUTime() > cpuDeadline {
				exitWithMessage(typeCPUExceeded)
			}
		}
	}
}

func exitWithMessage(t messageType) {
	_ = writeMessage(os.Stdout, t, "")
	os.Exit(2)
}

// getMemoryBytes counts an allocation as soon as it is mapped, before it is written.
func getMemoryBytes() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}
