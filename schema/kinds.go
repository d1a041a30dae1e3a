package schema

import "encoding/json/v2"

// Typed is the Go type of one kind of artifact. A struct that embeds [Header] and has
// a Kind method represents a custom kind.
type Typed interface {
	Kind() string
	header() Header
}

// A Header holds the fields that every artifact has.
type Header struct {
	Slug        string `json:"slug"`
	Description string `json:"description,omitempty"`
	// Source changes whenever lines move. Clear it before making a memo key
	// from an artifact whose position does not matter.
	Source `json:"$source,omitzero"`
}

func (h Header) header() Header { return h }

// A Persona is somebody who uses the product.
type Persona struct {
	Header
	Name string `json:"name"`
}

// A PainPoint is something that troubles people today.
type PainPoint struct {
	Header
	Text     string   `json:"text"`
	Personas []string `json:"personas"`
}

// A UserGoal is something that a persona wants to achieve.
type UserGoal struct {
	Header
	Text       string   `json:"text"`
	Persona    string   `json:"persona"`
	PainPoints []string `json:"painPoints,omitempty"`
}

// A ProductGoal is something that the product should achieve.
type ProductGoal struct {
	Header
	Text      string   `json:"text"`
	UserGoals []string `json:"userGoals,omitempty"`
}

// A Feature is a part of the product that users would name.
type Feature struct {
	Header
	Name         string   `json:"name"`
	ProductGoals []string `json:"productGoals,omitempty"`
	Capabilities []string `json:"capabilities,omitempty"`
}

// A Flow is one way through a feature.
type Flow struct {
	Header
	Feature string     `json:"feature"`
	Persona string     `json:"persona,omitempty"`
	Steps   []FlowStep `json:"steps"`
}

// A FlowStep is one thing that happens in a flow. Page and Command are slugs.
type FlowStep struct {
	Number  int    `json:"number"`
	Text    string `json:"text"`
	Page    string `json:"page,omitempty"`
	Command string `json:"command,omitempty"`
}

// A Demo holds images of a flow. Its paths are relative to the project's root.
type Demo struct {
	Header
	Flow        string   `json:"flow"`
	Screenshots []string `json:"screenshots"`
	Recordings  []string `json:"recordings,omitempty"`
	Expect      string   `json:"expect,omitempty"`
}

// A Page is a route that the HTTP router serves.
type Page struct {
	Header
	// Route is a path after an optional method: "GET /rooms/{id}".
	Route string `json:"route"`
}

// A Command is a subcommand of a program.
type Command struct {
	Header
	// Main is the program's package: "./cmd/booking".
	Main string `json:"main"`
	// Path is the words after the program's name: "rooms list".
	Path string `json:"path"`
	// Flags is nil if the artifact has no such field.
	Flags []string `json:"flags,omitzero"`
}

// A Capability is something that the system can do.
type Capability struct {
	Header
	Text string `json:"text"`
}

// A Requirement is one testable statement. Code and tests are named ./pkg.Name.
type Requirement struct {
	Header
	Text       string   `json:"text"`
	Capability string   `json:"capability,omitempty"`
	Code       Symbols  `json:"code,omitempty"`
	Tests      []string `json:"tests,omitempty"`
	Properties []string `json:"properties,omitempty"`
}

// An Aggregate is a type that guards its own state.
type Aggregate struct {
	Header
	// Code is the type: "./booking.Booking".
	Code string `json:"code"`
	// Commands are the methods that change it.
	Commands   []string    `json:"commands"`
	Invariants []Invariant `json:"invariants,omitempty"`
	// Properties are the tests that show that a rejected command changes nothing, for when
	// static analysis cannot decide.
	Properties []string `json:"properties,omitempty"`
}

// An Invariant is always true of its aggregate. Its slug is unique among all slugs.
type Invariant struct {
	Slug       string   `json:"slug"`
	Text       string   `json:"text"`
	Tests      []string `json:"tests,omitempty"`
	Properties []string `json:"properties,omitempty"`
}

// A Claim is a user's own conclusion. It has Parts or evidence, never both.
type Claim struct {
	Header
	What          string         `json:"what"`
	Why           string         `json:"why"`
	Prevents      string         `json:"prevents"`
	Justification *Justification `json:"justification,omitzero"`
	Parts         []string       `json:"parts,omitempty"`

	Code       Symbols  `json:"code,omitempty"`
	Tests      []string `json:"tests,omitempty"`
	Properties []string `json:"properties,omitempty"`
	// Rule is a Datalog program.
	Rule   string  `json:"rule,omitempty"`
	Check  *Check  `json:"check,omitzero"`
	Review *Review `json:"review,omitzero"`
}

// A Review is a question for a model about some files.
type Review struct {
	Question string   `json:"question"`
	Files    []string `json:"files,omitempty"`
}

// Symbols name Go code. One symbol can be written without a list.
type Symbols []string

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Symbols) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*s = Symbols{""}
		return json.Unmarshal(data, &(*s)[0])
	}
	return json.Unmarshal(data, (*[]string)(s))
}

// Kind returns "persona".
func (Persona) Kind() string { return "persona" }

// Kind returns "pain-point".
func (PainPoint) Kind() string { return "pain-point" }

// Kind returns "user-goal".
func (UserGoal) Kind() string { return "user-goal" }

// Kind returns "product-goal".
func (ProductGoal) Kind() string { return "product-goal" }

// Kind returns "feature".
func (Feature) Kind() string { return "feature" }

// Kind returns "flow".
func (Flow) Kind() string { return "flow" }

// Kind returns "demo".
func (Demo) Kind() string { return "demo" }

// Kind returns "page".
func (Page) Kind() string { return "page" }

// Kind returns "command".
func (Command) Kind() string { return "command" }

// Kind returns "capability".
func (Capability) Kind() string { return "capability" }

// Kind returns "requirement".
func (Requirement) Kind() string { return "requirement" }

// Kind returns "aggregate".
func (Aggregate) Kind() string { return "aggregate" }

// Kind returns "claim".
func (Claim) Kind() string { return "claim" }
