package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/proof"
)

// Prove runs the project's own proof as a validation. It passes if the root
// claim holds, or every claim that the task requires. Its output lists the open
// obligations. A timeout of 0 means [ValidateTimeout].
//
// If the proof cannot be run at all, the attempt is recorded as failed, and
// the error is returned too.
func (l *Ledger) Prove(ctx context.Context, run int, timeout time.Duration) (Validation, error) {
	if timeout = cmp.Or(timeout, ValidateTimeout); timeout < 0 {
		return Validation{}, fmt.Errorf("the timeout %s is negative", timeout)
	}
	r, err := l.Run(ctx, run)
	if err != nil {
		return Validation{}, err
	}
	settings, err := l.prover.Settings(ctx)
	if err != nil {
		return Validation{}, err
	}
	require, masker := mergeSorted(r.Context.Require, settings.Require), newMasker(settings.Secrets)
	return l.recordStep(ctx, validationSteps, run, Validation{Proof: true}, func(before snapshot) (Validation, error) {
		timeoutCtx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		end, err := l.runProof(timeoutCtx, before, require, masker, false)
		switch {
		case err == nil:
			return end, nil
		case ctx.Err() != nil:
			return Validation{Status: Interrupted}, nil
		case timeoutCtx.Err() != nil:
			return Validation{Status: TimedOut, Detail: "stopped after " + timeout.String()}, nil
		}
		return Validation{Status: Failed, Detail: masker.maskText(err.Error())}, err
	})
}

func (l *Ledger) runProof(ctx context.Context, tree snapshot, require []string, masker textMasker, fresh bool) (Validation, error) {
	var end Validation
	result, signed, err := l.prover.Prove(ctx, fresh)
	if err != nil {
		return end, err
	}
	keys, err := l.prover.Keys(ctx)
	if err != nil {
		return end, err
	}
	cert, err := certificate.Verify(signed, keys...)
	if err != nil {
		return end, err
	}
	verdict, err := certificate.Gate(cert, tree.files, l.newPolicy(require))
	if err != nil {
		return end, err
	}
	refusedFor := func(causes ...certificate.Cause) bool {
		return slices.ContainsFunc(verdict.Refusals, func(r certificate.Refusal) bool { return slices.Contains(causes, r.Cause) })
	}
	root := cert.Result().Root
	holds := !refusedFor(certificate.DoesNotHold, certificate.NotCovered)
	if holds && !fresh && refusedFor(certificate.AssumedEvidence) {
		// The gate rejects untraced replays, so evaluate again without the memo.
		return l.runProof(ctx, tree, require, masker, true)
	}

	end.Detail = masker.maskText(joinTruncated(mapSlice(verdict.Refusals, certificate.Refusal.String), "; "))
	switch {
	case !holds && (root.Status != proof.Holds || root.Partial):
		end.Status = Failed
	case refusedFor(certificate.FileDiffers):
		end.Status = Stale
	default:
		end.Status = Passed
	}
	if verdict.Passed {
		end.Claims = verdict.Required
	}
	if end.Certificate, _, err = l.putBlob(certificateStore, bytes.NewReader(signed)); err != nil {
		return end, err
	}
	report := fmt.Appendf(nil, "%s %s [%s]\n", root.ID, root.Status.Mark(), root.Tags)
	open := formatObligations(result, masker)
	for i, obligation := range open {
		if len(report)+len(obligation) > command.DefaultLimit {
			report = fmt.Appendf(report, "and %d more\n", len(open)-i)
			break
		}
		report = fmt.Appendln(report, obligation)
	}
	l.attachOutput(&end.Execution, command.Output{Head: report, Size: int64(len(report))}, command.Output{}, newMasker(nil))
	return end, nil
}

// formatObligations formats each open obligation in a few lines.
func formatObligations(result *proof.Result, masker textMasker) []string {
	return mapSlice(result.Obligations(), func(o proof.Obligation) string {
		mask := func(text string) string { return result.Mask(masker.maskText(text)) }
		line := fmt.Sprintf("%s %s %s", o.Claim, o.Status.Mark(), o.Subject)
		if o.File != "" {
			line += strings.TrimSuffix(fmt.Sprintf(" at %s:%d", o.File, o.Line), ":0")
		}
		detail := sanitize.Excerpt(mask(o.Detail), 6, 160)
		lines := slices.DeleteFunc([]string{mask(line), detail, mask(o.Remedy)}, func(s string) bool { return s == "" })
		return strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  ")
	})
}

// loadCertificate returns a stored certificate, verified.
func (store *eventStore) loadCertificate(digest string, state projectState) (*certificate.Certificate, error) {
	signed, err := store.ledger.readBlob(certificateStore, digest)
	if err != nil {
		return nil, err
	}
	cert, err := certificate.Verify(signed, state.keys...)
	if errors.Is(err, certificate.ErrInvalid) {
		err = fmt.Errorf("certificate %.12s: %w", digest, err)
	}
	return cert, err
}

// newPolicy accepts ignored sources, such as generated code, while this working tree has them as they were certified.
func (l *Ledger) newPolicy(require []string) certificate.Policy {
	return certificate.Policy{Require: require, AllowIgnored: []string{"**"}, Checkout: os.DirFS(l.root)}
}
