package command

import (
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/proof"
)

// credentialPatterns match what git, ssh and credential helpers need, beyond downloadVariables.
const credentialPatterns = `GIT_* SSH_* GCM_* GH_* GLAB_* KRB5* GNUPGHOME GPG_TTY DBUS_SESSION_BUS_ADDRESS DISPLAY *_TOKEN`

// repositoryVariables are set by git for a hook. They would point any other git command at the hook's repository.
const repositoryVariables = ` GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY `

// GoEnv is [Env] for a go command that builds packages, and runs none. It adds what
// git and ssh need to fetch private modules, and records only the variables
// that can change what is built: go.sum decides what a download contains.
func GoEnv(pass *proof.Pass, extra ...string) []string {
	inherited, overrides := parseExtraEntries(extra)
	names := strings.Fields(buildVariables + ` CGO_* XDG_CONFIG_HOME`) // the last locates go's settings
	for name := range inherited {
		names = append(names, name)
	}
	for _, value := range overrides {
		pass.RecordRootIfNamed(value)
	}
	isUnkeyed := func(name string) bool {
		_, isOverridden := overrides[name]
		return isOverridden || containsName(locationVariables, name)
	}
	for _, name := range pass.Variables(slices.DeleteFunc(names, isUnkeyed)...) {
		pass.Getenv(name)
	}
	environ, patterns := addHarnessVariable(pass, pass.EnvironUntracked()), strings.Fields(credentialPatterns)
	extra = slices.Clone(extra)
	for _, entry := range environ {
		if name, _, _ := strings.Cut(entry, "="); input.MatchVariable(patterns, name) && !containsName(repositoryVariables, name) {
			extra = append(extra, name)
		}
	}
	return Environ(environ, extra...)
}
