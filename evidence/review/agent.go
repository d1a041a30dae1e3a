package review

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

const (
	defaultTimeout     = schema.Duration(3 * time.Minute)
	defaultConcurrency = 4
	defaultMaxCalls    = 100
	// Base64-encoded, this stays under Gemini's request limit of 20 MB.
	defaultMaxUploadBytes = 14_000_000
)

// An Agent sends questions to one model, within the configured limits. The limits
// apply to each evaluation separately. An Agent is immutable.
type Agent struct {
	config   schema.ReviewAgent // with defaults filled in
	provider provider
	// modelHash hashes the settings that can change an answer, and configHash hashes them all.
	modelHash, configHash string
	// configErr is returned for every question, since Custom cannot return it.
	configErr error
}

// CacheKey implements [proof.Keyer]. It covers the settings, and not the API key.
func (a *Agent) CacheKey() string { return a.configHash }

// A provider creates reviewers. Only [provider.newReviewer] receives the API key.
type provider interface {
	Takes(mediaType string) bool
	// newReviewer records on step the inputs whose change must repeat the model call.
	newReviewer(step *proof.Pass, key string) (Reviewer, error)
}

// New returns the agent that config describes. A command provider gets the
// variables in env (NAME or NAME=value) beyond those that every process gets.
func New(config schema.ReviewAgent, env ...string) (*Agent, error) {
	var p provider
	var err error
	switch config.Provider {
	case "gemini":
		p, err = newGemini(&config)
	case "openai":
		p, err = newOpenAI(&config)
	case "command":
		p, err = newCommandProvider(&config, env)
	default:
		err = fmt.Errorf("the provider %q is not gemini, openai or command", config.Provider)
	}
	if err != nil {
		return nil, fmt.Errorf("reviewAgent: %w", err)
	}
	if config.Provider != "command" {
		env = nil
	}
	return newAgent(config, p, env), nil
}

// Custom returns an agent that asks r, within the limits of config. Verdicts are
// cached under config.Provider and config.Model, so these must change whenever r
// could answer differently. If both are empty, every question is open.
func Custom(r Reviewer, config schema.ReviewAgent) *Agent {
	agent := newAgent(config, customProvider{r}, []string{proof.CodeID(r), fmt.Sprintf("%T", r)})
	if strings.TrimSpace(config.Provider+config.Model) == "" {
		agent.configErr = fmt.Errorf("review.Custom: the reviewer %T has no name, so it would share cached verdicts with other reviewers: set config.Provider and config.Model", r)
	}
	return agent
}

type customProvider struct{ Reviewer }

func (c customProvider) newReviewer(_ *proof.Pass, _ string) (Reviewer, error) {
	return c.Reviewer, nil
}

func newAgent(c schema.ReviewAgent, p provider, extra []string) *Agent {
	c.Timeout = cmp.Or(max(c.Timeout, 0), defaultTimeout)
	c.Concurrency = cmp.Or(max(c.Concurrency, 0), defaultConcurrency)
	c.MaxCalls = cmp.Or(max(c.MaxCalls, 0), defaultMaxCalls)
	c.MaxUploadBytes = cmp.Or(max(c.MaxUploadBytes, 0), defaultMaxUploadBytes)
	modelHash := hashJSON([]any{c.Provider, c.Model, c.BaseURL, c.Command, extra})
	return &Agent{config: c, provider: p, modelHash: modelHash, configHash: hashJSON([]any{modelHash, c})}
}

// hashJSON returns the SHA-256 of v as one line of JSON. Certificates record the hash
// of a prompt, so the options fix the encoding.
func hashJSON(v any) string {
	data, _ := json.Marshal(v, // v holds only strings, numbers and bytes.
		jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), json.FormatNilSliceAsNull(true))
	sum := sha256.Sum256(append(data, '\n'))
	return hex.EncodeToString(sum[:])
}

// checkEndpoint validates the settings of an HTTP provider.
func checkEndpoint(c *schema.ReviewAgent) (*url.URL, error) {
	if c.Command.Args() != nil {
		return nil, fmt.Errorf(`command is set, but the provider is %q: remove it, or use the provider "command"`, c.Provider)
	}
	c.BaseURL = strings.TrimRight(c.BaseURL, "/")
	// No message quotes the URL, which may hold a password.
	u, err := url.Parse(c.BaseURL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("baseURL must be an http or https URL, such as http://localhost:11434/v1")
	}
	if u.User != nil || u.RawQuery != "" {
		return nil, errors.New("baseURL may not contain a password or a query: name the key's variable in apiKeyEnv")
	}
	return u, nil
}

// lookupAPIKey returns the API key without recording it, or "" if none is needed.
func (a *Agent) lookupAPIKey(p *proof.Pass) (string, error) {
	name := a.config.APIKeyEnv
	if name == "" {
		return "", nil
	}
	value, _ := p.LookupEnvUntracked(name)
	if value = strings.TrimSpace(value); value == "" {
		return "", fmt.Errorf("%s is not set", name)
	}
	return value, nil
}

// CanSee returns nil if the agent can review mediaType, such as "image/png", and
// otherwise the reason. It records whether the API key is set, but not its value.
func (a *Agent) CanSee(p *proof.Pass, mediaType string) error {
	if a == nil {
		return errNoAgent
	}
	if !a.provider.Takes(mediaType) {
		kind, _, _ := strings.Cut(mediaType, "/")
		return fmt.Errorf("the %s provider takes no %ss", a.config.Provider, kind)
	}
	_, err := a.lookupAPIKey(p)
	if err != nil {
		// CI sets a withheld secret to "", so record the value while it is blank.
		p.LookupEnv(a.config.APIKeyEnv)
	} else if a.config.APIKeyEnv != "" {
		p.Variables(a.config.APIKeyEnv)
	}
	return err
}

var errNoAgent = errors.New("the configuration has no reviewAgent")
