package ledger

import (
	"fmt"
	"strings"

	"github.com/warrantproof/warrant/internal/shell"
)

// CommandLine returns the command as it would be typed in a shell.
func (e Execution) CommandLine() string { return shell.Join(e.Command...) }

// Outcome returns the status with its exit code or detail, and says so if the
// result is attested.
func (e Execution) Outcome() string {
	outcome := string(e.Status)
	if e.Source == Attested {
		outcome += " (attested)"
	}
	if e.ExitCode != nil && *e.ExitCode != 0 {
		outcome += fmt.Sprintf(", exit %d", *e.ExitCode)
	}
	if e.Detail != "" {
		outcome += ": " + e.Detail
	}
	return outcome
}

// What names what was checked.
func (v Validation) What() string {
	switch {
	case v.Proof:
		return "the project's proof"
	case v.Summary == "":
		return v.CommandLine()
	case len(v.Command) == 0:
		return v.Summary
	}
	return v.CommandLine() + ": " + v.Summary
}

// String returns the basis and its details in one line.
func (g Grounds) String() string {
	s := string(g.Basis)
	if g.Basis == BasisClaims {
		s += ": " + strings.Join(g.Claims, ", ")
	}
	if g.Basis == BasisOverride && g.Override != nil {
		s += ": " + g.Override.Reason
	}
	if g.Dismissed > 0 {
		s += fmt.Sprintf(" (failures dismissed: %d)", g.Dismissed)
	}
	return s
}
