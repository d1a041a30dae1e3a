package redact

import (
	"regexp"
	"strings"
	"sync"
)

// The first group of each alternative is kept, and the rest is the credential.
var credentialPattern = sync.OnceValue(func() *regexp.Regexp {
	const separator, scheme = `\\?["']?[ \t]*(?::|=>?)[ \t]*(?:\[\]string\{|\[)?\\?["']?`, `(?:(?:bearer|basic|token|negotiate)[ \t]+)`
	return regexp.MustCompile(`(://[^\s/:@"']*:)[^\s/"']+(@)` +
		// In encoded text a letter may precede the name, as in "\nAuthorization".
		`|(?i:(\bauthorization` + separator + scheme + `?|authorization` + separator + scheme + `)[^\r\n"'\]\\]+)` +
		`|(Bearer[ \t]+)[\w.~+/=-]{16,}`)
})

// MaskCredentials replaces the passwords in URLs and the values of authorization headers with "***".
func MaskCredentials(text string) string {
	if !strings.Contains(text, "://") && !strings.Contains(text, "uthorization") && !strings.Contains(text, "UTHORIZATION") && !strings.Contains(text, "Bearer") {
		return text
	}
	return credentialPattern().ReplaceAllString(text, "${1}${3}${4}***${2}")
}
