package schema

import "fmt"

// fmt prints a pointer field as an address. The types that a [Claim] points to
// print their fields instead, so that its formatted text is a valid cache key.

// Format implements [fmt.Formatter]. It prints the fields of c, not its address.
func (c *Check) Format(state fmt.State, verb rune) { formatPointer(state, verb, c) }

// Format implements [fmt.Formatter]. It prints the fields of j, not its address.
func (j *Justification) Format(state fmt.State, verb rune) { formatPointer(state, verb, j) }

// Format implements [fmt.Formatter]. It prints the fields of r, not its address.
func (r *Review) Format(state fmt.State, verb rune) { formatPointer(state, verb, r) }

func formatPointer[T any](state fmt.State, verb rune, pointer *T) {
	if pointer == nil {
		fmt.Fprint(state, "<nil>")
		return
	}
	fmt.Fprintf(state, "&"+fmt.FormatString(state, verb), *pointer)
}
