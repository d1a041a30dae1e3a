//go:build unix

package worker

import (
	"syscall"
	"time"
)

func getCPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for invalid arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
