package certificate

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/proof"
)

// A Policy specifies what a certificate must show. It must come from the relying party, never from the change under
// review. The zero value requires that the root holds, without attested or assumed evidence,
// ignored sources or a sparse checkout.
type Policy struct {
	// Require lists the claims that must hold. The default is the root.
	Require []string
	// Allow is the tags that the required claims may rest on. The default is all.
	Allow proof.Tags
	// AllowAttested accepts evidence that was produced elsewhere.
	AllowAttested bool
	// AllowAssumed accepts replayed evidence whose process could not be traced.
	AllowAssumed bool
	// AllowIgnored lists globs of the ignored files that may have taken part in a build. A glob is relative to the root,
	// and has the syntax of [path.Match], with ** for any number of directories. One that matches a directory allows its contents.
	AllowIgnored []string
	// AllowSparse accepts a certificate of a sparse checkout, which says nothing of the excluded files.
	AllowSparse bool
	// MaxAge, if not 0, is the maximum age of the oldest runtime result or check in the certificate.
	MaxAge time.Duration
	// Checkout, if not nil, holds the tree's files. With it, a refusal says if a file differs only in line
	// endings, and an allowed ignored file that it contains must be as certified.
	Checkout fs.FS
	// Files requires that the claims held for these files: SHA-256 in hex, by path.
	Files map[string]string
	// Ignore lists paths that may differ from the certified tree, such as the certificate's own.
	Ignore []string
	// Baseline, if not nil, requires that [Diff] finds nothing weakened since.
	Baseline *Certificate
}

// A Verdict is the result of [Gate].
type Verdict struct {
	Passed   bool      `json:"passed"`
	Required []string  `json:"required"` // the claims that had to hold
	Refusals []Refusal `json:"refusals"` // empty if it passed
	// Exempt lists the claims that the project excluded from the tree. Passed does not cover them.
	Exempt []proof.Omission `json:"exempt,omitempty"`
	// Absent lists the paths that the checkout lacked. Passed does not cover them.
	Absent []proof.Omission `json:"absent,omitempty"`
	// Ignored lists the ignored files that took part in a build, and that the policy allows.
	Ignored []proof.File `json:"ignored,omitempty"`
}

// A Refusal is one reason that a certificate does not pass.
type Refusal struct {
	Cause   Cause  `json:"cause"`
	Subject string `json:"subject"` // a claim's id, or a file's path
	Detail  string `json:"detail"`  // the rest of a sentence that starts with the subject
}

// String returns the refusal as a sentence. It holds text from the certificate, unescaped.
func (r Refusal) String() string { return r.Subject + " " + r.Detail }

// A Cause classifies a refusal.
type Cause string

// The causes.
const (
	FileDiffers      Cause = "file-differs"      // the certificate is for other files
	NotCovered       Cause = "not-covered"       // a required claim is absent, exempt, untested or partial
	DoesNotHold      Cause = "does-not-hold"     // a required claim fails or is open
	TagNotAllowed    Cause = "tag-not-allowed"   // see [Policy.Allow]
	AttestedEvidence Cause = "attested-evidence" // see [Policy.AllowAttested]
	AssumedEvidence  Cause = "assumed-evidence"  // see [Policy.AllowAssumed]
	IgnoredSource    Cause = "ignored-source"    // see [Policy.AllowIgnored]
	SparseCheckout   Cause = "sparse-checkout"   // see [Policy.AllowSparse]
	TooOld           Cause = "too-old"           // see [Policy.MaxAge]
	Weakened         Cause = "weakened"          // see [Policy.Baseline]
)

// Gate decides whether a certificate meets a policy for the given tree, which
// [proof.Manifest] lists. The tree may be nil if the policy names Files: only
// those are then compared. An [IndexFile] that the certificate does not list is ignored.
//
// It returns an error if the certificate or the baseline came from [Inspect], or the policy is invalid.
func Gate(c *Certificate, tree []proof.File, policy Policy) (*Verdict, error) {
	if c == nil || !c.trusted || policy.Baseline != nil && !policy.Baseline.trusted {
		return nil, errors.New("the gate requires verified certificates: use Verify or New, not Inspect")
	}
	if err := policy.validate(); err != nil {
		return nil, err
	}
	v := &Verdict{Refusals: []Refusal{}, Exempt: c.result.Exempt}
	v.checkFiles(c, tree, policy)
	if policy.MaxAge != 0 {
		v.checkAge(c, policy.MaxAge)
	}

	claims := indexClaims(c.result.Root)
	v.Required = slices.Compact(slices.Sorted(slices.Values(policy.Require)))
	if len(v.Required) == 0 {
		v.Required = []string{c.result.Root.ID}
	}
	for _, id := range v.Required {
		if n := claims[id]; n != nil {
			v.checkClaim(n, policy)
		} else {
			v.addRefusal(NotCovered, id, "%s", explainMissingClaim(c.result, id, claims))
		}
	}
	if policy.Baseline != nil {
		for _, change := range Diff(policy.Baseline, c).Weakened {
			v.addRefusal(Weakened, change.Claim, "%s", change.Detail)
		}
	}
	v.Passed = len(v.Refusals) == 0
	return v, nil
}

func (p Policy) validate() error {
	if p.MaxAge < 0 {
		return fmt.Errorf("the maximum age %s is negative", p.MaxAge)
	}
	for _, glob := range p.AllowIgnored {
		if _, err := path.Match(glob, ""); err != nil || glob == "" {
			return fmt.Errorf("%q is not a valid glob of ignored files", glob)
		}
	}
	return nil
}

// maxClockSkew is how far the signer's clock may be ahead of the gate's.
const maxClockSkew = 5 * time.Minute

func (v *Verdict) checkAge(c *Certificate, maxAge time.Duration) {
	root, oldest := c.result.Root, c.result.OldestEvidence
	switch age := time.Since(oldest); {
	case oldest.IsZero() && c.Version() > 1 && root.Tags&proof.Runtime == 0: // static evidence does not age
	case oldest.IsZero():
		v.addRefusal(TooOld, root.ID, "rests on evidence of unknown age, which this version %d certificate does not record: validate again", c.Version())
	case age > maxAge:
		v.addRefusal(TooOld, root.ID, "rests on evidence from %s, which is %s old, and the maximum age is %s: validate with --fresh",
			formatTime(oldest), age.Round(time.Second), maxAge)
	case age < -maxClockSkew:
		v.addRefusal(TooOld, root.ID, "rests on evidence from %s, which is in the future: correct the clock, and validate with --fresh", formatTime(oldest))
	}
}

func indexClaims(root *proof.Node) map[string]*proof.Node {
	claims := map[string]*proof.Node{}
	for n := range root.All() {
		claims[n.ID] = n
	}
	return claims
}

func (v *Verdict) addRefusal(cause Cause, subject, format string, args ...any) {
	v.Refusals = append(v.Refusals, Refusal{cause, subject, fmt.Sprintf(format, args...)})
}

func explainMissingClaim(r *proof.Result, id string, claims map[string]*proof.Node) string {
	hasID := func(o proof.Omission) bool { return o.ID == id }
	if i := slices.IndexFunc(r.Exempt, hasID); i >= 0 {
		return "is exempt, so nothing shows that it holds: " + r.Exempt[i].Reason
	}
	if i := slices.IndexFunc(r.Untested, hasID); i >= 0 {
		return "is untested: " + r.Untested[i].Reason
	}
	if r.Root.Partial {
		return "is not in the certificate, which is partial"
	}
	return "is not in the certificate" + suggest.Hint(id, slices.Sorted(maps.Keys(claims)))
}

func (v *Verdict) checkClaim(n *proof.Node, policy Policy) {
	if n.Partial {
		v.addRefusal(NotCovered, n.ID, "was only partly evaluated: validate all of it, or require a claim that the certificate covers")
	}
	if n.Status != proof.Holds {
		v.addRefusal(DoesNotHold, n.ID, "%s%s", formatStatus(n.Status), formatMatchingClaims(n, ", because of ", func(part *proof.Node) bool {
			return len(part.Parts) == 0 && part.Status == n.Status
		}))
	}
	if extra := n.Tags &^ policy.Allow; policy.Allow != 0 && extra != 0 {
		v.addRefusal(TagNotAllowed, n.ID, "rests on [%s] evidence%s, and the policy allows only [%s]", extra,
			formatMatchingClaims(n, " in ", hasEvidence(func(e *proof.Evidence) bool { return e.Kind.Tag()&extra != 0 })), policy.Allow)
	}
	if match := hasEvidence(isAttested); !policy.AllowAttested && containsClaim(n, match) {
		v.addRefusal(AttestedEvidence, n.ID, "rests on attested evidence%s, which the policy does not allow", formatMatchingClaims(n, " in ", match))
	}
	if match := hasEvidence(isAssumed); !policy.AllowAssumed && containsClaim(n, match) {
		v.addRefusal(AssumedEvidence, n.ID, "rests on a replayed run that could not be traced%s: validate with --fresh", formatMatchingClaims(n, " in ", match))
	}
}

func formatStatus(s proof.Status) string {
	if s == proof.Open {
		return "is open"
	}
	return s.String()
}

func isAttested(e *proof.Evidence) bool { return e.Attested }
func isAssumed(e *proof.Evidence) bool  { return e.Assumed }

func hasEvidence(match func(*proof.Evidence) bool) func(*proof.Node) bool {
	return func(n *proof.Node) bool { return slices.ContainsFunc(n.Evidence, match) }
}

func containsClaim(root *proof.Node, match func(*proof.Node) bool) bool {
	for n := range root.All() {
		if match(n) {
			return true
		}
	}
	return false
}

// formatMatchingClaims returns prefix and the ids of the first descendants of root that match, or "" if none does.
func formatMatchingClaims(root *proof.Node, prefix string, match func(*proof.Node) bool) string {
	const maxListed = 3
	var ids []string
	for n := range root.All() {
		if n != root && match(n) {
			ids = append(ids, n.ID)
		}
	}
	switch {
	case len(ids) == 0:
		return ""
	case len(ids) > maxListed:
		return fmt.Sprintf("%s%s and %d more", prefix, strings.Join(ids[:maxListed], ", "), len(ids)-maxListed)
	}
	return prefix + strings.Join(ids, ", ")
}
