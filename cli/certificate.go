package cli

import (
	"cmp"
	"context"
	"crypto"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/report"
)

func addTrustedKeysFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVar(files, "key", nil, "trust the PEM or OpenSSH public keys in `file`; can be repeated")
}

func (a *App) readPublicKeys(files []string) ([]crypto.PublicKey, error) {
	if len(files) == 0 {
		return nil, errors.New("--key is required: give it a file of public keys, such as 'warrant key public' prints")
	}
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = a.resolvePath(file)
	}
	return certificate.ReadPublicKeys(paths...)
}

// readCertificate reads a stored certificate by its hash, or else a file.
func (a *App) readCertificate(ctx context.Context, name string) ([]byte, error) {
	if sum, err := hex.DecodeString(name); err != nil || len(sum) != len(proof.Key{}) {
		return certificate.ReadFile(a.resolvePath(name))
	}
	p, err := a.OpenProject()
	if err != nil {
		return nil, err
	}
	data, err := p.Certificate(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("no stored certificate has the hash %s; for a file of that name, put ./ before it", name)
	}
	return data, err
}

// loadCertificate reads a certificate and verifies it or, if keys is nil, only inspects it.
// The error for an invalid one matches [ErrCheckFailed].
func (a *App) loadCertificate(ctx context.Context, name string, keys []crypto.PublicKey) (c *certificate.Certificate, err error) {
	data, err := a.readCertificate(ctx, name)
	if err == nil {
		if keys == nil {
			c, err = certificate.Inspect(data)
		} else {
			c, err = certificate.Verify(data, keys...)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	}
	if errors.Is(err, certificate.ErrInvalid) {
		return nil, cmp.Or[error](printResult(a, struct {
			Valid  bool   `json:"valid"`
			Reason string `json:"reason"`
		}{false, err.Error()}, ""), checkFailure{err})
	}
	return c, err
}

func (a *App) newVerifyCommand() *cobra.Command {
	var keyFiles []string
	var manifest string
	var reportOptions report.Options
	cmd := &cobra.Command{
		Use:   "verify CERT --key PUB",
		Short: "Check a certificate's signature, hashes and statuses, offline",
		Long: `Verify checks that a trusted key signed the certificate, recomputes every hash,
status and tag, and prints the tree. It runs nothing. CERT is a file, or the hash
of a stored certificate.

A certificate whose claims fail is valid, and gives exit status 0. To ask whether
the claims hold for your files, use 'warrant gate'.`,
		Example: `  warrant verify cert.json --key pub.pem
  warrant verify cert.json --key ci.pem --key release.pub --all
  warrant verify cert.json --key pub.pem --manifest manifest.txt   for cosign`,
		Args: cobra.ExactArgs(1),
	}
	addTrustedKeysFlag(cmd, &keyFiles)
	cmd.Flags().BoolVar(&reportOptions.All, "all", false, "print every claim, also those that hold")
	cmd.Flags().StringVar(&manifest, "manifest", "", "write the list of certified files to `file`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		keys, err := a.readPublicKeys(keyFiles)
		if err != nil {
			return err
		}
		c, err := a.loadCertificate(cmd.Context(), args[0], keys)
		if err == nil && manifest != "" {
			err = a.newOutputWriter(manifest)(c.Manifest())
		}
		if err != nil {
			return err
		}
		result := c.Result()
		err = printResult(a, struct {
			Valid    bool             `json:"valid"`
			Version  int              `json:"version"`
			KeyID    string           `json:"keyID"`
			Project  string           `json:"project"`
			Commit   string           `json:"commit"`
			TreeHash string           `json:"treeHash"`
			RootHash string           `json:"rootHash"`
			Status   proof.Status     `json:"status"`
			Absent   []proof.Omission `json:"absent,omitempty"`
			*proof.Result
		}{true, c.Version(), c.KeyID(), c.Project(), c.Commit(), c.TreeHash(), c.RootHash(), result.Root.Status, result.ListAbsent(), result},
			fmt.Sprintf("The certificate is valid, and signed by %s.\n%sIt is for %s, and says:\n\n", c.KeyID(), describeAge(result), describeCertified(c)))
		if err != nil || a.Format() == report.JSON {
			return err
		}
		return a.writeReport(result, reportOptions)
	}
	return cmd
}

func describeAge(result *proof.Result) string {
	if result.OldestEvidence.IsZero() {
		return ""
	}
	return "Its oldest evidence is from " + result.OldestEvidence.Format(time.RFC3339) + ".\n"
}

func describeCertified(c *certificate.Certificate) string {
	text := outline.Pluralize(len(c.Result().Manifest)-len(c.Result().ListAbsent()), "file", "files")
	if c.Project() != "" {
		text += " of " + c.Project()
	}
	switch commit, isDirty := strings.CutSuffix(c.Commit(), certificate.DirtySuffix); {
	case commit == "":
	case isDirty:
		text += fmt.Sprintf(", in a dirty tree that differed from commit %.12s", commit)
	case c.Version() == 1:
		text += fmt.Sprintf(", which may have differed from commit %.12s", commit)
	default:
		text += fmt.Sprintf(", at commit %.12s", commit)
	}
	return sanitize.Line(text)
}

func (a *App) newSignCommand() *cobra.Command {
	var keyFile, out string
	cmd := &cobra.Command{
		Use:   "sign CERT --key FILE",
		Short: "Sign a certificate, where no tests run",
		Long: `Sign checks that the certificate's hashes and statuses are consistent, and signs
it in place, replacing any signature. It runs nothing, so it cannot know that the
evidence is real: sign only what a job that you trust has made.`,
		Example: `  warrant validate --unsigned --out cert.json
  warrant sign cert.json --key key.pem
  warrant sign cert.json --key key.pem --out signed.json`,
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&keyFile, "key", "", "sign with the PEM or OpenSSH private key in `file`")
	cmd.Flags().StringVar(&out, "out", "", "write the signed certificate to `file` instead")
	_ = cmd.MarkFlagRequired("key")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		key, err := certificate.ReadPrivateKey(a.resolvePath(keyFile))
		if err != nil {
			return err
		}
		c, err := a.loadCertificate(cmd.Context(), args[0], nil)
		if err != nil {
			return err
		}
		id, _ := certificate.KeyID(key.Public()) // The key was validated when it was parsed.
		data, err := c.Sign(key)
		if err != nil {
			return err
		}
		if out != "" {
			err = a.newOutputWriter(out)(data)
		} else if info, statErr := os.Lstat(a.resolvePath(args[0])); statErr != nil || !info.Mode().IsRegular() {
			err = fmt.Errorf("%s is not a regular file, so it cannot be signed in place: give --out", args[0])
		} else {
			err = fsutil.WriteOutput(a.resolvePath(args[0]), data)
		}
		if err != nil {
			return err
		}
		file, root := cmp.Or(out, args[0]), c.Result().Root
		return printResult(a, struct {
			File            string       `json:"file"`
			CertificateHash string       `json:"certificateHash"`
			KeyID           string       `json:"keyID"`
			Status          proof.Status `json:"status"`
		}{file, certificate.Hash(data), id, root.Status},
			fmt.Sprintf("%s is signed by %s. It is for %s, and says: %s %s [%s]\n", sanitize.Line(file), id, describeCertified(c), sanitize.Line(root.ID), root.Status.Mark(), root.Tags))
	}
	return cmd
}
