package worker_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/schema/internal/worker"
)

// parentVariable makes the test binary a parent that sends the variable's value as a request.
const parentVariable = "WORKER_TEST_REQUEST"

var defaultLimits = worker.Limits{CPUTime: time.Minute, MemoryBytes: 128 << 20}

func init() {
	if os.Getenv("WARRANT_WORKER") != "" {
		fmt.Print("another package's init function prints this, without a newline")
	}
	worker.ServeIfChild(handleRequest)
	if request := os.Getenv(parentVariable); request != "" {
		_, err := worker.Call(context.Background(), request, defaultLimits)
		panic(err)
	}
}

func handleRequest(request string) string {
	switch operation, argument, _ := strings.Cut(request, " "); operation {
	case "pid":
		return strconv.Itoa(os.Getpid())
	case "sleep":
		time.Sleep(time.Second)
	case "allocate":
		for text := "x"; len(text) < 1<<30; {
			text += text
		}
	case "panic":
		panic(argument)
	case "connect":
		// The connection closes when this process ends.
		conn, err := net.Dial("tcp", argument)
		if err != nil {
			panic(err)
		}
		defer conn.Close()
		fallthrough
	case "loop":
		for start := time.Now(); time.Since(start) < time.Minute; {
		}
	}
	return request
}

func TestPayloadRoundTrips(t *testing.T) {
	for _, payload := range []string{"", "\x00\xff\nWARRANT_WORKER response 1\nx", strings.Repeat("x", 1<<20)} {
		response, err := worker.Call(t.Context(), payload, defaultLimits)
		require.NoError(t, err)
		assert.Equal(t, payload, response)
	}
}

func TestProcessIsReusedUntilItFails(t *testing.T) {
	getPID := func() string {
		pid, err := worker.Call(t.Context(), "pid", defaultLimits)
		require.NoError(t, err)
		return pid
	}
	firstPID := getPID()
	assert.NotEqual(t, strconv.Itoa(os.Getpid()), firstPID)
	assert.Equal(t, firstPID, getPID())

	_, err := worker.Call(t.Context(), "panic secret", defaultLimits)
	assert.EqualError(t, err, "the child process ended unexpectedly (exit status 2)")
	assert.NotEqual(t, firstPID, getPID())
}

func TestLimits(t *testing.T) {
	limits := worker.Limits{CPUTime: 300 * time.Millisecond, MemoryBytes: defaultLimits.MemoryBytes}
	_, err := worker.Call(t.Context(), "loop", limits)
	assert.Equal(t, &worker.LimitError{Limit: "300ms of CPU time"}, err)

	_, err = worker.Call(t.Context(), "sleep", limits)
	assert.NoError(t, err, "time without a processor does not count")

	_, err = worker.Call(t.Context(), "allocate", defaultLimits)
	assert.Equal(t, &worker.LimitError{Limit: "128 MiB of memory"}, err)
}

// assertChildEnds calls start with a request, calls stop once the child is computing, and waits for the child to end.
func assertChildEnds(t *testing.T, start func(request string), stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	require.NoError(t, listener.(*net.TCPListener).SetDeadline(time.Now().Add(time.Minute)))
	start("connect " + listener.Addr().String())
	conn, err := listener.Accept()
	require.NoError(t, err)
	defer conn.Close()
	stop()
	require.NoError(t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	_, err = io.ReadAll(conn)
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestCancellationEndsTheChild(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error, 1)
	assertChildEnds(t, func(request string) {
		go func() {
			_, err := worker.Call(ctx, request, defaultLimits)
			result <- err
		}()
	}, cancel)
	assert.ErrorIs(t, <-result, context.Canceled)
}

func TestChildEndsWhenItsParentIsKilled(t *testing.T) {
	parent := exec.CommandContext(t.Context(), os.Args[0])
	assertChildEnds(t, func(request string) {
		parent.Env = append(os.Environ(), parentVariable+"="+request)
		require.NoError(t, parent.Start())
	}, func() {
		require.NoError(t, parent.Process.Kill())
		assert.Error(t, parent.Wait())
	})
}

func TestVariableSetByMistakeIsAnError(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), "WARRANT_WORKER=1")
	output, err := cmd.CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(output), "no parent process is connected")
}
