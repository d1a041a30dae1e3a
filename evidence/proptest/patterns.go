package proptest

// reportPatterns match the parts of a tool's output that a verdict depends on, so that a run
// from the shared store, which has no other output, gives the same one. gopter wraps lines at any space.
var reportPatterns = []string{
	`\[rapid\] (?:OK, passed \d+ tests|(?:failed|panic) after \d+ tests|only generated \d+ valid tests|flaky test)`,
	`(?m)^[+!] (?:.|\n   )*?:\s+(?:OK,\s+passed\s+\d+\s+tests\.|OK,\s+proved\s+property\.|` +
		`(?:Falsified\s+after|Gave\s+up\s+after\s+only|Error\s+on\s+property\s+evaluation\s+after)\s+\d+\s+passed\s+tests)`,
	`#\d+: failed on input .*`,
}
