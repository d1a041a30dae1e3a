package cli

import (
	"crypto"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/gitignore"
	"github.com/warrantproof/warrant/project"
)

func (a *App) newKeyCommand() *cobra.Command {
	var file string
	public := &cobra.Command{
		Use:   "public",
		Short: "Print the public key that checks this machine's certificates",
		Long:  "Public prints a public key in PEM. This machine's key is made on first use.",
		Example: `  warrant key public > pub.pem
  warrant key public --key ci-key.pem`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("key") {
				return a.printKey(certificate.ReadPrivateKey(a.resolvePath(file)))
			}
			state, err := project.OpenState(a.opts)
			if err != nil {
				return err
			}
			return a.printKey(state.Key())
		},
	}
	public.Flags().StringVar(&file, "key", "", "print the public half of the private key in `file` instead")
	generate := &cobra.Command{
		Use:     "generate FILE",
		Short:   "Write a new private key to a file, and print the public one",
		Long:    "Generate makes an Ed25519 key that only you can read. It never replaces a file.\nInside a checkout, it adds the file to .git/info/exclude.",
		Example: "  warrant key generate ci-key.pem > ci-pub.pem",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			path := a.resolvePath(args[0])
			key, err := certificate.GenerateKey(path)
			if err != nil {
				return err
			}
			if err := gitignore.Exclude(filepath.Dir(path), gitignore.Escape(filepath.Base(path))); err != nil {
				return fmt.Errorf("%s was written, but git may add it: %w", path, err)
			}
			return a.printKey(key, nil)
		},
	}
	return newCommandGroup("key", "Show or make a signing key", public, generate)
}

func (a *App) printKey(key crypto.Signer, err error) error {
	if err != nil {
		return err
	}
	text, err := certificate.MarshalPublicKey(key.Public())
	if err != nil {
		return err
	}
	id, _ := certificate.KeyID(key.Public()) // The key was validated when it was parsed or generated.
	return printResult(a, struct {
		KeyID     string `json:"keyID"`
		PublicKey string `json:"publicKey"`
	}{id, string(text)}, string(text))
}
