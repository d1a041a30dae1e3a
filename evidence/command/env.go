package command

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// locationVariables hold machine-specific paths. Memo keys omit their values, and depend on
// the files found through them instead.
const locationVariables = ` PATH HOME TMPDIR GOCACHE GOMODCACHE GOTMPDIR XDG_SESSION_ID` +
	` USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA TEMP TMP `

// harnessVariable marks a process started by a prooftest harness, so that the nested harness skips.
const harnessVariable = "WARRANT_HARNESS"

// settingVariables are the other variables that every process inherits.
const settingVariables = ` USER LOGNAME LANG TZ CI GOBIN GOPATH ` + downloadVariables + buildVariables

// downloadVariables say how to download modules.
const downloadVariables = ` GOAUTH GOINSECURE GONOPROXY GONOSUMDB GOPRIVATE GOPROXY GOSUMDB GOVCS NETRC` +
	` HTTP_PROXY HTTPS_PROXY NO_PROXY ALL_PROXY http_proxy https_proxy no_proxy all_proxy` +
	` SSL_CERT_FILE SSL_CERT_DIR GIT_SSL_CAINFO GIT_SSL_CAPATH `

// buildVariables can change what the go command builds.
const buildVariables = ` ` + harnessVariable +
	// The Go toolchain and runtime, listed by name since GO* also matches unrelated variables.
	` GO111MODULE GO386 GOAMD64 GOARCH GOARM GOARM64 GOCACHEPROG GODEBUG GOENV GOEXPERIMENT` +
	` GOFIPS140 GOFLAGS GOGC GOMAXPROCS GOMEMLIMIT GOMIPS GOMIPS64 GOOS GOPPC64 GORACE` +
	` GORISCV64 GOROOT GOTOOLCHAIN GOTRACEBACK GOWASM GOWORK GO_EXTLINK_ENABLED GCCGO GCCGOTOOLDIR` +
	// The C toolchain.
	` AR CC CXX FC CFLAGS CPPFLAGS CXXFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH` +
	` LIBRARY_PATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH COMPILER_PATH GCC_EXEC_PREFIX` +
	` PKG_CONFIG PKG_CONFIG_PATH PKG_CONFIG_LIBDIR PKG_CONFIG_SYSROOT_DIR` +
	` SDKROOT DEVELOPER_DIR MACOSX_DEPLOYMENT_TARGET` +
	// Windows needs these to start and locate programs.
	` SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERNAME PROGRAMDATA PROGRAMFILES` +
	` PROGRAMFILES(X86) PROGRAMW6432 PROCESSOR_ARCHITECTURE `

const variablePatterns = `LC_* XDG_* CGO_*`

// shellVariables describe the caller's shell, and are never inherited.
const shellVariables = ` _ PWD OLDPWD SHLVL `

func containsName(list, name string) bool {
	return name != "" && !strings.Contains(name, " ") && strings.Contains(list, " "+name+" ")
}

func isAllowed(name string) bool {
	for prefix := range strings.FieldsSeq(variablePatterns) {
		if strings.HasPrefix(name, strings.TrimSuffix(prefix, "*")) {
			return true
		}
	}
	return containsName(locationVariables, name) || containsName(settingVariables, name)
}

// normalizeName upper-cases name on Windows, where variable names are case-insensitive.
func normalizeName(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// Environ returns, sorted, the entries of environ that a process inherits: PATH, HOME, USER,
// LOGNAME, LANG, LC_*, TZ, XDG_*, CI, and the variables of the Go and C toolchains. Each extra
// entry either allows one more variable (NAME) or sets one (NAME=value).
func Environ(environ []string, extra ...string) []string {
	inherited, overrides := parseExtraEntries(extra)
	values := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if name = normalizeName(name); isAllowed(name) || inherited[name] {
			values[name] = value
		}
	}
	maps.Copy(values, overrides)
	return formatEnv(values)
}

func formatEnv(values map[string]string) []string {
	env := make([]string, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}

// Env is [Environ] over the variables of pass. It records which are set and their values,
// except for machine-specific locations such as PATH, HOME and GOCACHE. The extra entries
// belong in the caller's clause.
func Env(pass *proof.Pass, extra ...string) []string {
	inherited, overrides := parseExtraEntries(extra)
	isKeyed := func(name string) bool {
		_, overridden := overrides[name]
		return !overridden && !containsName(locationVariables, name)
	}
	var environ []string
	for name := range strings.FieldsSeq(locationVariables) {
		if value, ok := pass.LookupEnvUntracked(name); ok {
			recordLocation(pass, name)
			environ = append(environ, name+"="+value)
		}
	}
	names := slices.AppendSeq(strings.Fields(settingVariables+variablePatterns), maps.Keys(inherited))
	for _, name := range pass.Variables(slices.DeleteFunc(names, func(name string) bool { return !isKeyed(name) })...) {
		if isKeyed(name) {
			environ = append(environ, name+"="+pass.Getenv(name))
		}
	}
	return Environ(addHarnessVariable(pass, environ), extra...)
}

// recordLocation ties the result to this checkout if the location variable called name is the home directory, and is in it.
// The other locations are replaced for each run, are no inputs, or are recorded by what is found in them.
func recordLocation(pass *proof.Pass, name string) {
	if value, _ := pass.LookupEnvUntracked(name); name == "HOME" {
		pass.RecordRootIfNamed(value)
	}
}

// addHarnessVariable keeps a harness from evaluating its tree recursively.
func addHarnessVariable(pass *proof.Pass, environ []string) []string {
	if value := os.Getenv(harnessVariable); value != "" && lookupEnv(environ, harnessVariable) == "" {
		pass.Volatile("its Environ was captured before the harness set " + harnessVariable)
		return append(environ, harnessVariable+"="+value)
	}
	return environ
}

func parseExtraEntries(extra []string) (inherited map[string]bool, overrides map[string]string) {
	inherited, overrides = map[string]bool{}, map[string]string{}
	for _, entry := range extra {
		if name, value, ok := strings.Cut(entry, "="); ok {
			overrides[normalizeName(name)] = value
		} else if !containsName(shellVariables, entry) && !strings.HasSuffix(entry, "*") {
			inherited[normalizeName(name)] = true
		}
	}
	return inherited, overrides
}

// lookupEnv returns the value of the last entry for name in env, or "".
func lookupEnv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if n, value, _ := strings.Cut(entry, "="); normalizeName(n) == name {
			return value
		}
	}
	return ""
}
