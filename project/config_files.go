package project

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/casefold"
	"github.com/warrantproof/warrant/schema"
)

// listConfigPatterns returns patterns that match the name of a configuration file.
func listConfigPatterns() (patterns []string) {
	for _, name := range schema.ConfigFiles() {
		patterns = append(patterns, casefold.Pattern(name))
	}
	return patterns
}

// findConfigName returns the name of dir's configuration, or "" if it has none. It
// is an error if dir has two, or one with a name that is not read; the name is then set too.
func findConfigName(dir string) (configName string, _ error) {
	names, err := readDirNames(dir)
	if err != nil {
		return "", err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(strings.ToLower(name), "warrant") })
	slices.Sort(names)
	for _, name := range names {
		switch isConfig := slices.Contains(schema.ConfigFiles(), strings.ToLower(name)); {
		case isConfig && configName != "":
			return configName, fmt.Errorf("%s has both %s and %s: keep one", dir, configName, name)
		case isConfig:
			configName = name
		case isMisnamedConfig(dir, name):
			return name, fmt.Errorf("%s has %q, which looks like a configuration but is not read: name it one of %s", dir, name, strings.Join(schema.ConfigFiles(), ", "))
		}
	}
	return configName, nil
}

func readDirNames(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

var (
	loadMisnamedConfigPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(\.warrantrc|\.?warrant(rc|[.-]config)?(\.(cue|json[c5]?|hjson|ya?ml|yam|ymal|toml))+(\.txt)?) *$`)
	})
	// The first setting, in any of those formats. A saved report starts with other keys.
	loadFirstSettingPattern = sync.OnceValue(func() *regexp.Regexp {
		const skipped = `[\s{,]|(#|//|---|package |import ).*\n|(?s:/\*.*?\*/)|["']?(version|\$schema)["']?\s*[:=][^,\n]*`
		const settings = `project|spec|extensions|go|replay|env|checks|exempt|reviewAgent|store|done|secrets|routers|properties|commands`
		return regexp.MustCompile(`(?i)\A(` + skipped + `)*["'\[]*(` + settings + `)["']?\s*[:=.\]]`)
	})
)

func isMisnamedConfig(dir, name string) bool {
	if name == certificate.IndexFile || !loadMisnamedConfigPattern().MatchString(name) {
		return false
	}
	data, _ := readBounded(filepath.Join(dir, name)) // An unreadable file has no settings.
	text, err := schema.DecodeText(data)
	return err == nil && loadFirstSettingPattern().MatchString(text)
}
