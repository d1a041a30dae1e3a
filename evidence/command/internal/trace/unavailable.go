//go:build !linux || !(amd64 || arm64)

package trace

import (
	"fmt"
	"os/exec"
	"runtime"
)

// A Session is one traced process tree.
type Session struct{ Cmd *exec.Cmd }

// Start reports that this system cannot trace.
func Start(*exec.Cmd, Options, Recorder) (*Session, error) {
	return nil, fmt.Errorf("%w on %s/%s", ErrUnavailable, runtime.GOOS, runtime.GOARCH)
}

// Finish does nothing.
func (*Session) Finish() {}
