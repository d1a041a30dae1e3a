// Package worker runs a computation that cannot be interrupted in a child
// process, under limits on CPU time and memory.
//
// A program that embeds Warrant has no other binary to start. So [Call] starts the
// program's own executable, in which an init function calls [ServeIfChild] before
// main runs. The child measures its own usage, and exits when it exceeds a limit or
// when its standard input closes, which happens when the parent ends for any reason.
// It serves one request at a time, and is reused until it has been idle for a second.
//
// A message is a header line and a payload:
//
//	WARRANT_WORKER <type> <payload length>
//
// A reader skips every other line, since the init functions of other packages may print.
package worker
