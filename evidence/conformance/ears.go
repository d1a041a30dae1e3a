package conformance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Pattern is one of the forms that EARS gives a requirement.
type Pattern string

// The patterns.
const (
	Ubiquitous Pattern = "ubiquitous" // The <system> shall <response>
	Event      Pattern = "event"      // When <event>, the <system> shall <response>
	State      Pattern = "state"      // While <state>, the <system> shall <response>
	Optional   Pattern = "optional"   // Where <feature>, the <system> shall <response>
	Unwanted   Pattern = "unwanted"   // If <fault>, then the <system> shall <response>
	Complex    Pattern = "complex"    // more than one of the above
)

func lookupPattern(keyword string) Pattern {
	switch keyword {
	case "when":
		return Event
	case "while", "during":
		return State
	case "where":
		return Optional
	case "if":
		return Unwanted
	}
	return ""
}

// ParseEARS returns the pattern that text follows, ignoring case, or an error that
// describes the mismatch. The error does not quote text.
func ParseEARS(text string) (Pattern, error) {
	words := splitWords(text)
	shall := slices.Index(words, "shall")
	if shall < 0 {
		for _, modal := range []string{"should", "must", "will", "may", "can"} {
			if slices.Contains(words, modal) {
				return "", fmt.Errorf(`it says %q where EARS says "shall"`, modal)
			}
		}
		return "", errors.New(`it has no "shall"`)
	}
	before, response := trimWords(words[:shall], ","), trimWords(words[shall+1:], ",")
	if len(trimWords(response, ",", "not")) == 0 {
		return "", errors.New(`nothing follows "shall"`)
	}
	if len(before) == 0 || lookupPattern(before[0]) == "" {
		return Ubiquitous, checkSystem(before, response)
	}
	conditions, system := splitSystem(before)
	if err := checkSystem(system, response); err != nil {
		return "", err
	}
	return classifyConditions(conditions)
}

// splitWords returns the lower-case words of text and the commas between them. A
// quotation is one word, so that keywords inside it are ignored.
func splitWords(text string) []string {
	words := make([]string, 0, 32)
	for text = strings.ToLower(text); text != ""; {
		first, size := utf8.DecodeRuneInString(text)
		if first == '"' || first == '`' || first == '“' {
			closer := strings.ReplaceAll(text[:size], "“", "”")
			if end := strings.Index(text[size:min(len(text), 500)], closer); end >= 0 {
				words, size = append(words, `""`), size+end+len(closer)
			}
		} else if first == ',' || first == ';' {
			words = append(words, ",")
		} else if isLetter(first) {
			size = len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool { return isLetter(r) || strings.ContainsRune("-_/'’", r) }))
			words = append(words, strings.TrimRight(text[:size], "_"))
		}
		text = text[min(size, len(text)):]
	}
	return words
}

func isLetter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func trimWords(words []string, cutset ...string) []string {
	for len(words) > 0 && slices.Contains(cutset, words[0]) {
		words = words[1:]
	}
	for len(words) > 0 && slices.Contains(cutset, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	return words
}

// splitSystem splits words where the conditions end: after "then", at the last comma
// or, since upper-case requirements often have neither, before the last "the".
func splitSystem(words []string) (conditions, system []string) {
	findLastIndex := func(word string) int {
		for i, w := range slices.Backward(words) {
			if w == word {
				return i
			}
		}
		return -1
	}
	if i := findLastIndex("then"); i >= 0 {
		return words[:i+1], trimWords(words[i+1:], ",")
	}
	if i := findLastIndex(","); i >= 0 && lookupPattern(words[i+1]) == "" && words[i+1] != "and" && words[i+1] != "or" {
		return words[:i], words[i+1:]
	}
	if i := findLastIndex("the"); i > 0 && lookupPattern(words[i-1]) == "" {
		return words[:i], words[i:]
	}
	return words, nil
}

func checkSystem(system, response []string) error {
	name := trimWords(system, "the", "a", "an")
	if len(name) == 0 || slices.Contains([]string{"it", "we", "they", "you", "i", "this", "that", "there"}, name[0]) && len(name) == 1 {
		return errors.New(`it names no system before "shall"`)
	}
	if i := slices.IndexFunc(system, func(w string) bool { return lookupPattern(w) != "" }); i >= 0 {
		return fmt.Errorf("its %q clause must open the sentence", system[i])
	}
	if system[0] == "the" {
		return nil
	}
	// Without "the", accept only a short proper name that is the subject of an active verb.
	if len(system) > 5 || slices.Contains(system, ",") || slices.Contains(system, "the") {
		return errors.New("it opens with neither a system nor When, While, Where or If")
	}
	if trimWords(response, ",", "not")[0] == "be" {
		return errors.New(`it does not say which system acts: write "the <system> shall"`)
	}
	return nil
}

func classifyConditions(conditions []string) (Pattern, error) {
	var found Pattern
	for i, word := range conditions {
		pattern := lookupPattern(word)
		// In any other position a keyword may be part of a clause: "when a guest asks if…".
		startsClause := i == 0 || slices.Contains([]string{",", "and"}, conditions[i-1]) || word == "when" && found != Event
		if pattern == "" || !startsClause {
			continue
		}
		if i+1 == len(conditions) || conditions[i+1] == "," || conditions[i+1] == "then" {
			return "", fmt.Errorf("nothing follows %q", word)
		}
		if pattern == Unwanted && !slices.Contains(conditions[i:], "then") {
			return "", errors.New(`its "if" has no "then"`)
		}
		if found != "" && found != pattern {
			pattern = Complex
		}
		found = pattern
	}
	return found, nil
}
