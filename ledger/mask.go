package ledger

import (
	"bytes"
	"context"
	"regexp"
	"strings"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/internal/redact"
)

const maskPlaceholder = "***"

// A textMasker masks what must not be stored: declared secrets, passwords in URLs and authorization headers.
type textMasker struct{ secrets *redact.Masker }

func newMasker(secrets []string) textMasker {
	replacements := map[string]string{}
	for _, secret := range secrets {
		replacements[secret] = maskPlaceholder
	}
	return textMasker{redact.NewMasker(replacements)}
}

// loadMasker is for operations that must work even while the configuration is invalid.
func (l *Ledger) loadMasker(ctx context.Context) textMasker {
	settings, _ := l.prover.Settings(ctx)
	return newMasker(settings.Secrets)
}

func (m textMasker) maskText(text string) string { return redact.MaskCredentials(m.secrets.Mask(text)) }

var shellOperatorPattern = regexp.MustCompile(`\s*(;|&&|\|\|?)\s`)

// maskArgument ends a header's value at a shell operator. Otherwise different scripts
// would be stored as one, and a pass of either would resolve a failure of the other.
func (m textMasker) maskArgument(arg string) string {
	arg = m.secrets.Mask(arg)
	var masked strings.Builder
	start := 0
	for _, operator := range shellOperatorPattern.FindAllStringIndex(arg, -1) {
		masked.WriteString(redact.MaskCredentials(arg[start:operator[0]]) + arg[operator[0]:operator[1]])
		start = operator[1]
	}
	return masked.String() + redact.MaskCredentials(arg[start:])
}

// maxCredentialSize bounds the search for the end of a credential that truncation split.
const maxCredentialSize = 8 << 10

// maskOutput masks the retained part of out.
func (m textMasker) maskOutput(out command.Output) command.Output {
	isTruncated := out.Truncated()
	mask := func(part []byte, truncatedStart, truncatedEnd bool) []byte {
		masked := []byte(redact.MaskCredentials(string(m.secrets.MaskExcerpt(part, truncatedStart, truncatedEnd))))
		out.Size += int64(len(masked) - len(part))
		return masked
	}
	out.Head, out.Tail = mask(out.Head, false, isTruncated), mask(out.Tail, isTruncated, false)
	if isTruncated {
		// A part of a credential is not recognizable, so drop the text between each cut and the nearest delimiter.
		const delimiters = "\r\n\"'"
		if i := bytes.LastIndexAny(out.Head, delimiters); i >= 0 && len(out.Head)-i <= maxCredentialSize {
			out.Head = out.Head[:i+1]
		}
		if i := bytes.IndexAny(out.Tail, delimiters); i >= 0 && i <= maxCredentialSize {
			out.Tail = out.Tail[i:]
		}
	}
	return out
}

// storeLog stores the retained part of out, masked.
func (l *Ledger) storeLog(out command.Output, masker textMasker) (Log, error) {
	if out.Size == 0 {
		return Log{}, nil
	}
	log := Log{Size: out.Size, SHA256: out.SHA256, Truncated: out.Truncated()}
	text := masker.maskOutput(out).Bytes()
	if !log.Truncated {
		// Hash the masked text: the hash of a short output would allow a brute-force search for its secret.
		log.Size, log.SHA256 = int64(len(text)), hashBytes(text)
	}
	var err error
	log.Stored, _, err = l.putBlob(logStore, bytes.NewReader(text))
	return log, err
}
