package worker

import (
	"syscall"
	"time"
)

func getCPUTime() time.Duration {
	var creation, exit, kernel, user syscall.Filetime
	// Neither call fails for the current process.
	process, _ := syscall.GetCurrentProcess()
	_ = syscall.GetProcessTimes(process, &creation, &exit, &kernel, &user)
	// Filetime.Nanoseconds subtracts an epoch, which a duration does not have.
	countTicks := func(t syscall.Filetime) int64 { return int64(t.HighDateTime)<<32 | int64(t.LowDateTime) }
	return time.Duration(countTicks(kernel)+countTicks(user)) * 100 * time.Nanosecond
}
