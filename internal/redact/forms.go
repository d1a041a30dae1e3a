// Package redact masks secrets in text, lists the encodings in which a secret can appear in
// output, and truncates text without splitting a secret.
package redact

import (
	"net/url"
	"strconv"
	"strings"
)

// minLineLength keeps a line such as "}," from being masked everywhere.
const minLineLength = 8

// Forms returns value unchanged, as %q escapes it, and as it appears in the name of a subtest.
// For a multi-line value it also returns each line, since package testing indents its output.
func Forms(value string) []string {
	quoted := strconv.Quote(value)
	forms := []string{value, quoted[1 : len(quoted)-1], strings.ReplaceAll(value, " ", "_")}
	if strings.Contains(value, "\n") {
		for line := range strings.Lines(strings.TrimSpace(value)) {
			if line = strings.TrimSpace(line); len(line) >= minLineLength || line == strings.TrimSpace(value) {
				forms = append(forms, line)
			}
		}
	}
	return forms
}

// Passwords returns the passwords in a URL or a list of URLs, such as GOPROXY, both decoded and encoded.
func Passwords(urls string) (passwords []string) {
	list := strings.FieldsFunc(urls, func(r rune) bool { return r == ',' || r == '|' })
	for _, address := range append(list, urls) {
		if u, err := url.Parse(address); err == nil {
			if password, _ := u.User.Password(); password != "" {
				_, escaped, _ := strings.Cut(u.User.String(), ":")
				passwords = append(passwords, password, escaped)
			}
		}
	}
	return passwords
}
