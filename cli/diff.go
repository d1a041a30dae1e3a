package cli

import (
	"crypto"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/certificate"
)

func (a *App) newDiffCommand() *cobra.Command {
	var keyFiles []string
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "List what was weakened from one certificate to another",
		Long: `Diff lists claims that were lost, exempted, or now fail or rest on weaker
evidence; tests that were removed or are now skipped; pages and commands that are
no longer declared; and requirements, checks and settings that changed.
It exits 1 if there are any.

Without --key it checks that the certificates are consistent, and not who signed them.`,
		Example: `  warrant diff main.json cert.json
  warrant diff main.json cert.json --key pub.pem --json`,
		Args: cobra.ExactArgs(2),
	}
	addTrustedKeysFlag(cmd, &keyFiles)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var keys []crypto.PublicKey
		if len(keyFiles) > 0 {
			if keys, err = a.readPublicKeys(keyFiles); err != nil {
				return err
			}
		}
		var pair [2]*certificate.Certificate
		for i, name := range args {
			if pair[i], err = a.loadCertificate(cmd.Context(), name, keys); err != nil {
				return err
			}
		}
		d := certificate.Diff(pair[0], pair[1])
		if len(d.Weakened) == 0 {
			return printResult(a, d, "Nothing was weakened.\n"+formatList("Other changes:", d.Other))
		}
		return failCheck(printResult(a, d, formatList("Weakened:", d.Weakened)+formatList("Other changes:", d.Other)))
	}
	return cmd
}
