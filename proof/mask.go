package proof

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/redact"
)

// newMaskFunc returns the function behind [Result.Mask].
func newMaskFunc(env *input.Environment, variables []string, secrets map[string]string) func(string) string {
	replacements := listSecretForms(env, variables, secrets, minSecretLength)
	for path, replacement := range map[string]string{env.Home: "~", env.Root + string(filepath.Separator): ""} {
		if len(path) >= minSecretLength {
			replacements[path] = replacement
		}
	}
	if len(env.Root) >= minSecretLength {
		replacements[env.Root] = "."
	}
	masker := redact.NewMasker(replacements)
	return func(text string) string { return redact.MaskCredentials(masker.Mask(text)) }
}

// newSecretTest implements [engine.Options.NewSecretTest].
func (opts Options) newSecretTest(env *input.Environment, variables []string) func(string) bool {
	const minVariableLength = 8 // a shorter value, such as that of USER, is in too many harmless results
	masker := redact.NewMasker(listSecretForms(env, variables, opts.Secrets, minVariableLength))
	return func(result string) bool { return redact.MaskCredentials(masker.Mask(result)) != result }
}

// minSecretLength excludes values such as "1", which are in every message.
const minSecretLength = 4

// listSecretForms maps each form of each value to "$" and its name.
func listSecretForms(env *input.Environment, variables []string, secrets map[string]string, minVariableLength int) map[string]string {
	replacements := map[string]string{}
	add := func(name, value string, minLength int) {
		for _, form := range append(redact.Forms(value), redact.Passwords(value)...) {
			if len(form) >= minLength && form != "true" && form != "false" {
				replacements[form] = "$" + name
			}
		}
	}
	for _, name := range variables {
		value, _ := env.LookupEnv(name)
		add(name, value, minVariableLength)
	}
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		add(name, secrets[name], minSecretLength)
	}
	return replacements
}
