// Package launch is the process that installs the tracer's filter on itself and
// then executes the traced program.
//
// Go cannot run code between fork and exec, and a program that embeds Warrant
// has no other binary to start. So the tracer starts its own executable again,
// and this package's init function runs the launcher. It imports only syscall,
// runtime and unsafe, so it is initialized before every package that imports os,
// fmt or time.
package launch
