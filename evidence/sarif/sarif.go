// Package sarif reads SARIF 2.1.0 reports, as linters and scanners write them.
//
// A finding at or above a [Level], by default warning, is a failure, whatever the tool's
// exit status. Lower and suppressed findings are listed as skipped. An unsuccessful
// invocation or an undecided result is an error.
package sarif

import (
	"bytes"
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/internal/redact"
	"github.com/warrantproof/warrant/proof"
)

// Limits above which a report is rejected.
const (
	MaxDepth   = 100
	MaxValues  = 2_000_000
	MaxResults = 100_000 // also the limit for rules, and for runs
)

// Strings that many results can share are truncated to these lengths.
const maxNameBytes, maxDetailBytes = 300, 2000

// Report returns the SARIF report at path, for a [command.Check]. Errors and warnings are failures.
func Report(path string) command.Report { return ReportAtLevel(path, LevelWarning) }

// ReportAtLevel is like [Report], but only findings at or above level are failures.
func ReportAtLevel(path string, level Level) command.Report {
	level = cmp.Or(level, LevelWarning)
	return command.Report{
		Format: "SARIF", Path: path, Settings: "level=" + string(level),
		Parse: func(data []byte) ([]proof.Observation, error) { return parseAtLevel(data, level) },
	}
}

// Parse returns an observation for each finding, and an ok one for each run of
// a tool that finished without a failure. It ignores text around the JSON, and reads
// each of several concatenated reports. With an error, it returns the findings that it could read.
func Parse(data []byte) ([]proof.Observation, error) { return parseAtLevel(data, LevelWarning) }

func parseAtLevel(data []byte, threshold Level) (observations []proof.Observation, err error) {
	if !levelNone.isBelow(threshold) {
		return nil, fmt.Errorf("the level %q is not error, warning or note", threshold)
	}
	documents, err := splitDocuments(data)
	if err := checkLimits(documents); err != nil {
		return nil, err
	}
	for _, text := range documents {
		found, documentErr := parseDocument(text, threshold)
		observations, err = append(observations, found...), cmp.Or(err, documentErr)
	}
	if err != nil {
		observations = slices.DeleteFunc(observations, func(o proof.Observation) bool { return o.Outcome == proof.OK })
	}
	return observations, err
}

func parseDocument(data []byte, threshold Level) (observations []proof.Observation, err error) {
	var doc document
	// Match names case-insensitively, as v1 does, but reject a duplicate key: it could
	// replace a list of findings with an empty one.
	if err := json.Unmarshal(data, &doc, jsonv1.DefaultOptionsV1(), jsontext.AllowDuplicateNames(false)); err != nil {
		return nil, err
	}
	switch {
	case doc.Version != "2.1.0":
		return nil, fmt.Errorf(`its version is %.20q, not "2.1.0"`, doc.Version)
	case len(doc.Runs) == 0:
		return nil, errors.New("it has no runs")
	}
	for i := range doc.Runs {
		found, runErr := doc.Runs[i].collectObservations(threshold)
		observations, err = append(observations, found...), cmp.Or(err, runErr)
	}
	return observations, err
}

// checkLimits runs before decoding, since three bytes of JSON can allocate a large struct.
func checkLimits(documents [][]byte) error {
	data := bytes.Join(documents, nil)
	itemCounts := map[string]int{}
	var stack []string // for each enclosing value, the name of a counted list, or ""
	var text []byte    // the latest string
	valueCount, start := 0, -1
	for i := 0; i < len(data); i++ {
		list := "" // the counted list that gains an item at this byte
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"' && start < 0:
			start = i + 1
		case c == '"':
			text, start = data[start:i], -1
		case start >= 0:
		case c == '{' || c == '[':
			if len(stack) == MaxDepth {
				return fmt.Errorf("it is nested more than %d deep", MaxDepth)
			}
			if c == '[' && !bytes.HasPrefix(bytes.TrimLeft(data[i+1:], " \t\r\n"), []byte("]")) {
				list = matchCountedList(text)
			}
			stack, text = append(stack, list), nil
		case c == '}' || c == ']':
			stack = stack[:max(len(stack)-1, 0)]
		case c == ',':
			if valueCount++; valueCount > MaxValues {
				return fmt.Errorf("it has more than %d values", MaxValues)
			}
			if len(stack) > 0 {
				list = stack[len(stack)-1]
			}
		}
		if list != "" {
			if itemCounts[list]++; itemCounts[list] > MaxResults {
				return fmt.Errorf("it has more than %d %s", MaxResults, list)
			}
		}
	}
	return nil
}

// matchCountedList returns the name of the list that MaxResults bounds under key, or "". Like
// the decoder, it ignores case.
func matchCountedList(key []byte) string {
	for _, name := range []string{"runs", "rules", "results"} {
		if bytes.EqualFold(key, []byte(name)) {
			return name
		}
	}
	return ""
}

func truncateUTF8(s string, maxBytes int) string {
	if len(s) <= maxBytes {
		return s
	}
	return strings.ToValidUTF8(s[:maxBytes], "")
}

func (r *run) collectObservations(threshold Level) (observations []proof.Observation, err error) {
	tool := cmp.Or(truncateUTF8(r.Tool.Driver.Name, maxNameBytes), "the tool")
	err = r.checkCompletion(tool)
	rules := map[string]*rule{}
	for _, c := range append(r.Tool.Extensions, r.Tool.Driver) {
		for i := range c.Rules {
			rules[c.Rules[i].ID] = &c.Rules[i]
		}
	}
	overridden := slices.ContainsFunc(r.Invocations, func(i invocation) bool { return len(i.RuleConfigurationOverrides) > 0 })
	passed := true
	for i := range r.Results {
		res := &r.Results[i]
		if res.BaselineState == "absent" || res.Kind == "notApplicable" {
			continue
		}
		id := cmp.Or(res.RuleID, res.Rule.ID)
		rule := cmp.Or(r.resolveRule(res, rules[id]), &rule{})
		o := proof.Observation{
			Outcome: proof.Skipped, Subject: strings.TrimSpace(tool + " " + truncateUTF8(cmp.Or(id, rule.ID), maxNameBytes)), Detail: res.formatMessage(rule),
		}
		if len(res.Locations) > 0 {
			location := res.Locations[0].PhysicalLocation
			o.File, o.Line, o.Column = r.resolvePath(location.ArtifactLocation), max(location.Region.StartLine, 0), max(location.Region.StartColumn, 0)
		}
		level := res.Level // stays unknown, and so fails, if an override may have raised it
		if !overridden {
			level = cmp.Or(level, rule.DefaultConfiguration.Level, LevelWarning)
		}
		switch reason, suppressed := res.findSuppression(); {
		case res.Kind == "pass":
			o.Outcome = proof.OK
		case suppressed:
			o.Detail = reason + ": " + o.Detail
		case res.Kind == "open" || res.Kind == "review":
			if err == nil {
				err = fmt.Errorf("%s is undecided: %s", o.Subject, o.Detail)
			}
		case res.Kind == "informational" || level == levelNone:
			o.Detail = "note: " + o.Detail
		case level.isBelow(threshold):
			o.Detail = string(level) + ": " + o.Detail
		default:
			o.Outcome, o.Remedy, passed = proof.Failed, "fix the finding, or suppress it in "+tool, false
		}
		observations = append(observations, o)
	}
	if passed && err == nil {
		observations = append(observations, proof.Observation{Outcome: proof.OK, Subject: tool})
	}
	return observations, err
}

// resolveRule returns res's rule, given the rule that has its id. A rule index is relative
// to the component that res names.
func (r *run) resolveRule(res *result, named *rule) *rule {
	index := cmp.Or(res.RuleIndex, res.Rule.Index)
	if res.Rule.ToolComponent == nil {
		return cmp.Or(named, elementAt(r.Tool.Driver.Rules, index))
	}
	extension := cmp.Or(elementAt(r.Tool.Extensions, res.Rule.ToolComponent.Index), &component{})
	return cmp.Or(elementAt(extension.Rules, index), named)
}

func (r *run) checkCompletion(tool string) error {
	for _, i := range r.Invocations {
		for _, n := range slices.Concat(i.ToolConfigurationNotifications, i.ToolExecutionNotifications) {
			if n.Level == "error" {
				return fmt.Errorf("%s did not finish: %s", tool, redact.Start(n.Message.Text, maxDetailBytes))
			}
		}
		if i.ExecutionSuccessful != nil && !*i.ExecutionSuccessful {
			return fmt.Errorf("%s says that it did not finish", tool)
		}
	}
	if r.Results == nil {
		return fmt.Errorf("%s has no list of results", tool)
	}
	return nil
}

func elementAt[T any](list []T, index *int) *T {
	if index == nil || *index < 0 || *index >= len(list) {
		return nil
	}
	return &list[*index]
}

func (res *result) findSuppression() (reason string, ok bool) {
	reason = "suppressed"
	for _, s := range res.Suppressions {
		if s.Status != "" && s.Status != "accepted" {
			return "", false
		}
		if s.Justification != "" {
			reason = "suppressed (" + redact.Start(s.Justification, maxNameBytes) + ")"
		}
	}
	return reason, len(res.Suppressions) > 0
}

// formatMessage returns the result's message, expanding the rule's template if it uses one.
func (res *result) formatMessage(rule *rule) string {
	m := res.Message
	text := redact.Start(cmp.Or(m.Text, rule.MessageStrings[m.ID].Text, m.Markdown, rule.ShortDescription.Text), maxDetailBytes)
	if len(m.Arguments) == 0 {
		return text
	}
	var expanded strings.Builder
	for text != "" && expanded.Len() <= maxDetailBytes {
		piece, rest := text[:1], text[1:]
		if strings.HasPrefix(text, "{{") || strings.HasPrefix(text, "}}") {
			rest = text[2:]
		} else if number, _, ok := strings.Cut(rest[:min(len(rest), 8)], "}"); ok && piece == "{" {
			if i, err := strconv.Atoi(number); err == nil && elementAt(m.Arguments, &i) != nil {
				piece, rest = m.Arguments[i], rest[len(number)+1:]
			}
		}
		expanded.WriteString(piece)
		text = rest
	}
	return redact.Start(expanded.String(), maxDetailBytes)
}

// resolvePath returns a location's path, or "" if it is not a file.
func (r *run) resolvePath(l artifactLocation) string {
	if artifact := elementAt(r.Artifacts, l.Index); l.URI == "" && artifact != nil {
		l = artifact.Location
	}
	const maxBases, maxPath = 8, 4096
	name := ""
	for range maxBases {
		part, local := parseURIPath(truncateUTF8(l.URI, maxPath))
		if !local || part == "" && name == "" {
			return ""
		}
		name = truncateUTF8(path.Join(part, name), maxPath)
		base, ok := r.OriginalURIBaseIDs[l.URIBaseID]
		if !ok || path.IsAbs(name) || strings.Index(name, ":") == 1 {
			break
		}
		l = base
	}
	return name
}

func parseURIPath(uri string) (name string, local bool) {
	u, err := url.Parse(uri)
	switch {
	case err != nil || len(u.Scheme) == 1: // Many tools write a plain path.
		return uri, true
	case strings.Index(u.Path, ":") == 2 && u.Path[0] == '/': // file:///C:/…
		return u.Path[1:], true
	}
	return u.Path, u.Scheme == "" || u.Scheme == "file"
}
