package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/proof"
)

// A Progress displays the progress of an evaluation. On a terminal it redraws one line.
// Otherwise it prints a line every ten seconds, so a short run prints nothing.
type Progress struct {
	w     io.Writer
	start time.Time

	mu          sync.Mutex
	lastPrinted time.Time
	drawnWidth  int // characters on the terminal's line
}

const progressInterval = 10 * time.Second

// NewProgress returns a Progress that writes to w, which is usually standard error.
func NewProgress(w io.Writer) *Progress {
	now := time.Now()
	return &Progress{w: w, start: now, lastPrinted: now}
}

// Update displays state. It can be used as [proof.Options.Progress].
func (p *Progress) Update(state proof.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	line := "planning"
	if state.Total > 0 {
		line = fmt.Sprintf("%d/%d", state.Done, state.Total)
	}
	line += "  " + time.Since(p.start).Truncate(time.Second).String()
	line = strings.TrimSpace(line + "  " + sanitize.Line(strings.Join(state.Active, ", ")))
	if width := getTerminalWidth(p.w); width > 1 && os.Getenv("TERM") != "dumb" {
		line = sanitize.Clip(line, width-1)
		fmt.Fprintf(p.w, "\r%-*s", min(p.drawnWidth, width-1), line)
		p.drawnWidth = utf8.RuneCountInString(line)
	} else if time.Since(p.lastPrinted) >= progressInterval {
		fmt.Fprintln(p.w, sanitize.Clip(line, 200))
		p.lastPrinted = time.Now()
	}
}

// Clear erases the line from a terminal. Call it before printing anything else.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawnWidth > 0 {
		fmt.Fprintf(p.w, "\r%*s\r", p.drawnWidth, "")
		p.drawnWidth = 0
	}
}
