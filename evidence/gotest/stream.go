package gotest

import "strings"

// The marks in what the testing package prints under -test.v=test2json.
const (
	marker     = "\x16"     // starts each of its own lines
	errorMarks = "\x0f\x0e" // enclose the text of an error
	escape     = "\x1b"     // precedes any of these four that a test logged
	marks      = marker + errorMarks + escape
)

// removeMarkers returns a test binary's output as text.
func removeMarkers(output string) string {
	var pairs []string
	for mark := range strings.SplitSeq(marks, "") {
		if pairs = append(pairs, escape+mark, mark); mark != escape {
			pairs = append(pairs, mark, "")
		}
	}
	return strings.NewReplacer(pairs...).Replace(output)
}

// maxLine bounds a line in memory. A longer one is processed in chunks.
const maxLine = 64 << 10

// maxName bounds the name of a subtest, which may be a test's whole input.
const maxName = 1 << 10

// truncateName shortens a name, so that it is the same wherever its line was cut.
func truncateName(name string) string {
	if len(name) <= maxName {
		return name
	}
	return strings.ToValidUTF8(name[:maxName], "") + "…"
}

// A stream reads a test binary's output as it arrives.
type stream struct {
	*recorder
	line    []byte // without marks
	marked  bool   // the line began with a marker
	escaped bool   // the last byte was an escape, which is not in the line yet
}

func (s *stream) Write(data []byte) (int, error) {
	for _, c := range data {
		if s.escaped {
			if s.escaped = false; strings.IndexByte(marks, c) >= 0 {
				s.appendByte(c)
				continue
			}
			s.appendByte(escape[0]) // printed with fmt, as for a colour
		}
		switch c {
		case escape[0]:
			s.escaped = true
		case marker[0]:
			s.flushLine() // it starts a line even after output that ended without a newline
			s.marked = true
		case errorMarks[0], errorMarks[1]:
		default:
			s.appendByte(c)
		}
	}
	return len(data), nil
}

func (s *stream) appendByte(c byte) {
	if s.line = append(s.line, c); c == '\n' || len(s.line) >= maxLine {
		s.flushLine()
	}
}

func (s *stream) flushLine() {
	if len(s.line) > 0 && (!s.marked || !s.parseEvent(strings.TrimSpace(string(s.line)))) {
		s.addOutput(s.line)
	}
	s.line, s.marked = s.line[:0], false
}

// parseEvent reads a marked line, and reports whether it is one of the testing package's events.
func (s *stream) parseEvent(line string) bool {
	if line == "PASS" || line == "FAIL" {
		s.recordSummary(line == "PASS")
		return true
	}
	kind, rest, _ := strings.Cut(line, " ")
	action, rest, _ := strings.Cut(rest, " ")
	rest = strings.TrimSpace(rest)
	switch kind + " " + action {
	case "=== RUN", "=== PAUSE", "=== CONT", "=== NAME":
		s.handleAction(strings.ToLower(action), truncateName(rest))
	case "--- PASS:", "--- FAIL:", "--- SKIP:":
		name, _, _ := strings.CutLast(rest, " (")
		s.handleAction(strings.ToLower(action[:4]), truncateName(name))
	case "=== ATTR":
		name, rest, _ := strings.Cut(rest, " ")
		key, value, _ := strings.Cut(rest, " ")
		s.addAttr(truncateName(name), Attr{key, value})
	case "=== SCENARIO":
		return s.parseScenario(rest)
	default:
		return false
	}
	return true
}
