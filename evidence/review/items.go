package review

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/warrantproof/warrant/proof"
)

// A reviewItem is one named document or file to review.
type reviewItem struct {
	name string
	Part
}

type fileRole int

const (
	anyFile fileRole = iota
	screenshot
	recording
)

// collectItems reads the documents and files that q names. No other code sends a file to a model.
func (a *Agent) collectItems(p *proof.Pass, q Question) ([]reviewItem, error) {
	if strings.TrimSpace(q.Text) == "" {
		return nil, errors.New("the question is empty")
	}
	var items []reviewItem
	remainingBytes := a.config.MaxUploadBytes - int64(len(q.Text))
	for _, d := range q.Documents {
		if remainingBytes -= int64(len(d.Text)); remainingBytes < 0 {
			return nil, a.newSizeError(d.Name)
		}
		items = append(items, reviewItem{d.Name, Part{Text: d.Text}})
	}
	hasMedia, seen := false, map[string]bool{}
	for r, names := range [...][]string{anyFile: q.Files, screenshot: q.Screenshots, recording: q.Recordings} {
		for _, name := range names {
			if name = path.Clean(name); seen[name] {
				continue
			}
			seen[name] = true
			size, err := statSendableFile(p, name)
			if err != nil {
				return nil, err
			}
			if fileRole(r) == recording && !a.provider.Takes("video/mp4") {
				p.Exempt(q.ID+":"+name, "the "+a.config.Provider+" provider takes no videos")
				continue
			}
			if remainingBytes -= size; remainingBytes < 0 {
				return nil, a.newSizeError(name)
			}
			part, err := readPart(p, name, fileRole(r))
			if err != nil {
				return nil, err
			}
			if part.MediaType != "" && !a.provider.Takes(part.MediaType) {
				reason := fmt.Sprintf("the %s provider does not take %s", a.config.Provider, part.MediaType)
				if fileRole(r) != recording {
					return nil, fmt.Errorf("%s cannot be sent: %s", name, reason)
				}
				p.Exempt(q.ID+":"+name, reason)
				continue
			}
			items, hasMedia = append(items, reviewItem{name, part}), hasMedia || part.MediaType != ""
		}
	}
	switch {
	case !hasMedia && len(q.Recordings) > 0:
		return nil, errors.New("there is nothing that the model can see: add a screenshot")
	case len(items) == 0:
		return nil, errors.New("there is nothing to review: name the files that the question is about")
	}
	return items, nil
}

func (a *Agent) newSizeError(name string) error {
	return fmt.Errorf("with %s this review would send more than %d bytes: name fewer or smaller files, or raise reviewAgent.maxUploadBytes", name, a.config.MaxUploadBytes)
}

// statSendableFile returns the size of the named file, or an error if it may not be sent.
func statSendableFile(p *proof.Pass, name string) (int64, error) {
	errOutside := fmt.Errorf("%s is not among the repository's files, so it may not be sent", name)
	if !isSendable(name) {
		return 0, errOutside
	}
	info, err := p.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("%s does not exist: add it, or correct its path, which starts from the project's root", name)
	} else if err != nil {
		return 0, err
	}
	p.RecordRead(proof.Link, name)
	target, err := filepath.EvalSymlinks(filepath.Join(p.Root(), name))
	if err != nil {
		return 0, err
	}
	if target, err = filepath.Rel(p.Root(), target); err != nil || !isSendable(target) {
		return 0, errOutside
	}
	if !info.Mode().IsRegular() {
		return 0, fmt.Errorf("%s is not a file: name each file that the model should read", name)
	}
	return info.Size(), nil
}

// isSendable reports whether name is under the root, and not in .git, where CI keeps tokens.
func isSendable(name string) bool {
	return filepath.IsLocal(name) && !slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(name)), "/"), ".git")
}

func readPart(p *proof.Pass, name string, r fileRole) (Part, error) {
	data, err := p.ReadFile(name)
	if err != nil {
		return Part{}, err
	}
	if bytes.HasPrefix(data, []byte("version https://git-lfs.")) {
		return Part{}, fmt.Errorf("%s is a Git LFS pointer: run git lfs pull", name)
	}
	kind := detectMediaType(data)
	switch {
	case r == screenshot && !strings.HasPrefix(kind, "image/"):
		return Part{}, fmt.Errorf("%s is not an image: save it as PNG, JPEG or WebP", name)
	case r == recording && kind == "":
		return Part{}, fmt.Errorf("%s is not a video: save it as MP4 or WebM", name)
	case kind != "":
		return Part{MediaType: kind, Data: data}, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) {
		return Part{}, fmt.Errorf("%s is not an image or a video, and cannot be sent as text: the file is not UTF-8; save it as UTF-8", name)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return Part{}, fmt.Errorf("%s is not an image, a video or text: if it is UTF-16, save it as UTF-8", name)
	}
	// Normalize line endings, so that every checkout gives the same prompt.
	return Part{Text: strings.ReplaceAll(string(text), "\r\n", "\n")}, nil
}

// detectMediaType returns the type of an image, video or PDF, and "" for anything else.
func detectMediaType(data []byte) string {
	kind := http.DetectContentType(data)
	switch {
	case kind == "image/bmp": // also detected for any text that starts with "BM"
		return ""
	case strings.HasPrefix(kind, "image/"), strings.HasPrefix(kind, "video/"), kind == "application/pdf":
		return kind
	case len(data) > 12 && string(data[4:12]) == "ftypqt  ": // QuickTime, the format of macOS screen recordings
		return "video/mov"
	}
	return ""
}
