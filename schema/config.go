package schema

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"runtime"
	"time"
)

// Config is a project's configuration. Its zero value is that of a project with no
// configuration file: the code that reads a setting applies its default. It
// round-trips through JSON. config.cue documents each setting.
type Config struct {
	Version     int               `json:"version,omitzero"`
	Project     string            `json:"project,omitempty"`
	Spec        string            `json:"spec,omitempty"`
	Extensions  []string          `json:"extensions,omitempty"`
	Go          GoConfig          `json:"go,omitzero"`
	Replay      Replay            `json:"replay,omitzero"`
	Env         []string          `json:"env,omitempty"`
	Checks      map[string]Check  `json:"checks,omitempty"`
	Exempt      map[string]string `json:"exempt,omitempty"`
	ReviewAgent *ReviewAgent      `json:"reviewAgent,omitzero"`
	Store       *Store            `json:"store,omitzero"`
	Done        Done              `json:"done,omitzero"`
	Secrets     []string          `json:"secrets,omitempty"`
	Routers     []Router          `json:"routers,omitempty"`
	Properties  Properties        `json:"properties,omitzero"`
	// Commands is keyed by main package, as command artifacts name it.
	Commands map[string]CommandListing `json:"commands,omitempty"`
}

// GoConfig says how Go code is built, vetted and tested.
type GoConfig struct {
	Packages []string `json:"packages,omitempty"`
	Exclude  []string `json:"exclude,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	Race     bool     `json:"race,omitzero"`
	Short    bool     `json:"short,omitzero"`
	Vet      []string `json:"vet,omitempty"`
	Timeout  Duration `json:"timeout,omitzero"`
	Jobs     int      `json:"jobs,omitzero"`
	Needs    []string `json:"needs,omitempty"`
}

// Replay says when results are replayed.
type Replay struct {
	MaxAge Duration `json:"maxAge,omitzero"`
}

// A Check is a command whose result is evidence.
type Check struct {
	Command       CommandLine    `json:"command"`
	Dir           string         `json:"dir,omitempty"`
	Env           []string       `json:"env,omitempty"`
	Kind          string         `json:"kind,omitempty"`
	Timeout       Duration       `json:"timeout,omitzero"`
	JUnit         string         `json:"junit,omitempty"`
	SARIF         string         `json:"sarif,omitempty"`
	SARIFLevel    string         `json:"sarifLevel,omitempty"`
	Needs         []string       `json:"needs,omitempty"`
	What          string         `json:"what,omitempty"`
	Why           string         `json:"why,omitempty"`
	Prevents      string         `json:"prevents,omitempty"`
	Justification *Justification `json:"justification,omitzero"`
}

// A Justification says why a claim cannot rest on static evidence alone.
type Justification struct {
	// Gap is "decidability", "language-guarantee" or "soundness".
	Gap         string `json:"gap"`
	Explanation string `json:"explanation"`
}

// A ReviewAgent is the model that gives qualitative evidence.
type ReviewAgent struct {
	// Provider is "gemini", "openai" or "command".
	Provider       string      `json:"provider"`
	Model          string      `json:"model,omitempty"`
	BaseURL        string      `json:"baseURL,omitempty"`
	APIKeyEnv      string      `json:"apiKeyEnv,omitempty"`
	Command        CommandLine `json:"command,omitzero"`
	Timeout        Duration    `json:"timeout,omitzero"`
	Concurrency    int         `json:"concurrency,omitzero"`
	MaxCalls       int         `json:"maxCalls,omitzero"`
	MaxUploadBytes int64       `json:"maxUploadBytes,omitzero"`
}

// A Store is a bucket that machines share.
type Store struct {
	URL string `json:"url"`
	// TrustedKeys are public keys, or files that hold them, relative to the root.
	TrustedKeys []string `json:"trustedKeys,omitempty"`
	ReadOnly    bool     `json:"readOnly,omitzero"`
}

// UnmarshalJSON accepts a bare URL as well as an object.
func (s *Store) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &s.URL)
	}
	type object Store
	return json.Unmarshal(data, (*object)(s))
}

// Done says what a task in the ledger needs before it is done.
type Done struct {
	Require []string `json:"require,omitempty"`
}

// A Router describes one call of an HTTP router. Arguments count from 0,
// without the receiver.
type Router struct {
	// Call is import/path.Func or import/path.Type.Method.
	Call string `json:"call"`
	// Role is "route" (or empty), "group" or "mount".
	Role string `json:"role,omitempty"`
	// PathArg holds the path, or the prefix of a group or mount.
	PathArg   int  `json:"pathArg"`
	MethodArg *int `json:"methodArg,omitzero"`
	// Method is set if the call always registers the same HTTP method.
	Method string `json:"method,omitempty"`
	// RouterArg holds the mounted router, or the function that fills a group.
	RouterArg *int `json:"routerArg,omitzero"`
}

// Properties says how property tests run.
type Properties struct {
	MinCases int    `json:"minCases,omitzero"`
	Seed     uint64 `json:"seed,omitzero"`
}

// A CommandListing asks a program that is not built on cobra for its commands.
type CommandListing struct {
	// List prints one command a line: its path, then its flags.
	List CommandLine `json:"list"`
}

// A Duration is a [time.Duration] that is written as text, such as "10m".
type Duration time.Duration

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// A CommandLine is a program with its arguments, or one line for the shell. It
// is written as a list or as text.
type CommandLine struct {
	Argv  []string
	Shell string
}

// Args returns the program to start and its arguments, or nil if there is none.
func (c CommandLine) Args() []string {
	switch {
	case c.Shell == "":
		return c.Argv
	case runtime.GOOS == "windows":
		return []string{"cmd", "/C", c.Shell}
	default:
		return []string{"sh", "-c", c.Shell}
	}
}

// MarshalJSON implements [json.Marshaler].
func (c CommandLine) MarshalJSON() ([]byte, error) {
	if c.Shell != "" {
		return json.Marshal(c.Shell, jsontext.AllowInvalidUTF8(true))
	}
	return json.Marshal(c.Argv, jsontext.AllowInvalidUTF8(true), json.FormatNilSliceAsNull(true))
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *CommandLine) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &c.Shell)
	}
	return json.Unmarshal(data, &c.Argv)
}
