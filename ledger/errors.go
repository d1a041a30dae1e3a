package ledger

import (
	"errors"
	"fmt"
	"strings"
)

// ErrNotFound is wrapped by errors about a record number that does not exist.
var ErrNotFound = errors.New("not in the ledger")

// A Refusal is the error for a valid request that a rule of the ledger forbids. Nothing was recorded.
type Refusal struct {
	// What names the refused operation.
	What string `json:"refused"`
	// Reasons each state an unmet condition and its remedy.
	Reasons []string `json:"reasons"`
}

func (r *Refusal) Error() string {
	if len(r.Reasons) == 1 {
		return r.What + ": " + r.Reasons[0]
	}
	return r.What + ":\n- " + strings.Join(r.Reasons, "\n- ")
}

func newRefusal(operation, format string, args ...any) error {
	return &Refusal{What: operation, Reasons: []string{fmt.Sprintf(format, args...)}}
}
