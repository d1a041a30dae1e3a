package command

import (
	"maps"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/proof"
)

// sessionPatterns match what a terminal, a login or an editor sets for one session.
const sessionPatterns = `PS[0-4] PROMPT_COMMAND LS_COLORS HISTFILE TTY GPG_TTY SSH_AGENT_PID SSH_AUTH_SOCK SSH_CLIENT SSH_CONNECTION SSH_TTY
	TMUX TMUX_PANE STY WINDOW WINDOWID ZELLIJ* TERM_SESSION_ID TERM_PROGRAM* ITERM_* WT_SESSION WT_PROFILE_ID KITTY_* WEZTERM_* ALACRITTY_* GHOSTTY_* KONSOLE_*
	GNOME_TERMINAL_* VTE_VERSION VSCODE_* NVIM SECURITYSESSIONID LaunchInstanceID XPC_* __CF* XDG_SESSION_* XDG_SEAT* XDG_VTNR
	XDG_ACTIVATION_TOKEN DESKTOP_STARTUP_ID SESSION_MANAGER INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID MANAGERPID WSL_INTEROP
	STARSHIP_* ATUIN_* DIRENV_* __MISE_* WARRANT_HOME`

// jobPatterns match what a CI service sets anew for each job: identifiers, times, temporary files and tokens.
const jobPatterns = `HOSTNAME
	GITHUB_RUN_* GITHUB_JOB GITHUB_SHA GITHUB_WORKFLOW* GITHUB_ACTION GITHUB_ACTION_* GITHUB_*ACTOR* GITHUB_ENV GITHUB_PATH GITHUB_OUTPUT
	GITHUB_STATE GITHUB_STEP_SUMMARY GITHUB_EVENT_PATH GITHUB_TOKEN ACTIONS_* RUNNER_NAME RUNNER_TRACKING_ID RUNNER_TEMP ImageVersion
	CI_JOB_* CI_PIPELINE_*ID CI_PIPELINE_URL CI_PIPELINE_CREATED_AT CI_RUNNER_* CI_CONCURRENT_* CI_COMMIT_*SHA CI_COMMIT_AUTHOR
	CI_COMMIT_TITLE CI_COMMIT_MESSAGE CI_COMMIT_DESCRIPTION CI_COMMIT_TIMESTAMP CI_REPOSITORY_URL CI_REGISTRY_PASSWORD
	CI_DEPENDENCY_PROXY_PASSWORD GITLAB_USER_*
	CIRCLE_BUILD_* CIRCLE_PREVIOUS_BUILD_NUM CIRCLE_WORKFLOW_* CIRCLE_PIPELINE_ID CIRCLE_JOB CIRCLE_SHA1 CIRCLE_OIDC_TOKEN*
	BUILDKITE_BUILD_* BUILDKITE_JOB_* BUILDKITE_STEP_* BUILDKITE_AGENT_* BUILDKITE_COMMIT BUILDKITE_MESSAGE BUILDKITE_ENV_*
	BUILD_ID BUILD_NUMBER BUILD_TAG BUILD_URL BUILD_DISPLAY_NAME EXECUTOR_NUMBER NODE_NAME RUN_*DISPLAY_URL JENKINS_*_COOKIE GIT_COMMIT GIT_PREVIOUS_*COMMIT`

// signingKeyPattern matches the variables in which a CI job keeps Warrant's private keys.
const signingKeyPattern = "WARRANT_*KEY*"

// A FullEnv is every variable of a pass, for a process whose look-ups are known once it has run.
// Nothing is recorded until [FullEnv.RecordLookups] or [FullEnv.RecordAll] is called.
type FullEnv struct {
	pass      *proof.Pass
	inherited map[string]bool
	overrides map[string]string
}

// NewFullEnv returns the environment of pass. The extra entries are as for [Environ], and belong in the caller's clause.
func NewFullEnv(pass *proof.Pass, extra ...string) FullEnv {
	inherited, overrides := parseExtraEntries(extra)
	for _, value := range overrides {
		pass.RecordRootIfNamed(value)
	}
	return FullEnv{pass, inherited, overrides}
}

// Environ returns the entries, sorted. It withholds the variables that match WARRANT_*KEY*, and those with which
// git points a hook at its repository, unless an extra entry names them.
func (e FullEnv) Environ() []string {
	values := map[string]string{}
	for _, entry := range addHarnessVariable(e.pass, e.pass.EnvironUntracked()) {
		name, value, _ := strings.Cut(entry, "=")
		if e.inherited[name] || !input.MatchVariable([]string{signingKeyPattern}, name) && !containsName(repositoryVariables, name) {
			values[name] = value
		}
	}
	maps.Copy(values, e.overrides)
	return formatEnv(values)
}

// RecordLookups records the named variables, except for locations such as PATH and HOME, as [Env] does.
func (e FullEnv) RecordLookups(names ...string) {
	for _, name := range names {
		name = normalizeName(name)
		_, isOverridden := e.overrides[name]
		switch {
		case isOverridden || name == "PWD": // [Run] sets it
		case containsName(locationVariables, name):
			recordLocation(e.pass, name)
		default:
			e.pass.Getenv(name)
		}
	}
}

// RecordAll records every variable but those in except, for a process that listed its environment or
// passed it on. It leaves out locations, and what identifies a terminal session or a CI job, unless an
// extra entry names it.
func (e FullEnv) RecordAll(except ...string) {
	patterns := slices.Concat(except, strings.Fields(locationVariables+shellVariables+repositoryVariables+sessionPatterns), strings.Fields(jobPatterns), []string{signingKeyPattern})
	e.pass.RecordEnviron(append(patterns, slices.Sorted(maps.Keys(e.overrides))...)...)
	e.pass.Variables("GITHUB_TOKEN", "CI_JOB_TOKEN") // tests often skip without one
	e.RecordLookups(append(slices.Collect(maps.Keys(e.inherited)), "HOME")...)
}
