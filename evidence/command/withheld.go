package command

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// commonSettings match variables that tools read without naming them in an error.
const commonSettings = `*PATH *_HOME *_ROOT *_DIR *_URL *_URI *_DSN *_HOST *_PORT *_ENV *_OPTS *_OPTIONS
	PYTHON* PYTEST_* DJANGO_* CONDA_* NODE_* NPM_* JAVA_* GRADLE_* MAVEN_* RUBY* GEM_* BUNDLE_* CARGO_* RUST* DOTNET_* PERL*
	PG* AWS_* DOCKER_* KUBECONFIG DISPLAY SSH_AUTH_SOCK`

// DescribeWithheld returns a remedy that names the variables that a failed
// command did not get and may have needed, or "". names are those that are set,
// env is what the command got, and text is its command line and its output.
func DescribeWithheld(names, env []string, text string) string {
	var mentioned, common []string
	for _, name := range names {
		isPassed := slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		switch {
		case isPassed || containsName(shellVariables, name) || containsName(locationVariables, name) || strings.HasPrefix(name, "WARRANT_"):
		case strings.Contains(text, name) && regexp.MustCompile(`\b`+regexp.QuoteMeta(strings.ToValidUTF8(name, ""))+`\b`).MatchString(text):
			mentioned = append(mentioned, name)
		case slices.ContainsFunc(strings.Fields(commonSettings), func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }):
			common = append(common, name)
		}
	}
	// Those of a runtime that the text names come first: PYTHONPATH, for python3.
	lowerText := strings.ToLower(text)
	rank := func(name string) int {
		if strings.Contains(lowerText, strings.ToLower(name[:min(len(name), 4)])) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(common, func(a, b string) int { return rank(a) - rank(b) })
	const maxNames = 8
	withheld := append(mentioned, common...)
	if len(withheld) == 0 {
		return ""
	}
	list := strings.Join(withheld[:min(len(withheld), maxNames)], ", ")
	if len(withheld) > maxNames {
		list += fmt.Sprintf(" and %d more", len(withheld)-maxNames)
	}
	return "it did not get " + list + " from the environment: list any that it needs under env"
}
