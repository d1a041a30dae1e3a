package command

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/proof"
)

// MaxReport is the size in bytes of the largest report that is read.
const MaxReport = 64 << 20

// A Report is a file to which a command writes its results. Packages junit and sarif construct them.
type Report struct {
	// Format names the format in messages.
	Format string
	// Path is relative to the check's directory, and may be a pattern of
	// [filepath.Match]. One that starts with "$TMPDIR/" is in the run's private
	// directory, and "-" is standard output.
	Path string
	// Settings holds whatever Parse captures, for the cache key.
	Settings string
	// Parse parses one file. File names in its result are absolute, or relative to the check's
	// directory. Failed observations that it returns with an error are still reported.
	Parse func(data []byte) ([]proof.Observation, error)
}

// An expectedReport is a report that a run is about to write.
type expectedReport struct {
	Report
	pattern string
	tempDir string // the run's private directory, without links
	before  map[string]fsutil.Signature
	stdout  *boundedBuffer
}

type expectedReports []expectedReport

// expectReports records the signatures of existing report files, to detect stale ones without deleting them.
func expectReports(pass *proof.Pass, reports []Report, cmd *Cmd, tempPath string) (expected expectedReports) {
	stdout := &boundedBuffer{}
	realTemp, _ := filepath.EvalSymlinks(tempPath)
	for _, r := range reports {
		e := expectedReport{Report: r, tempDir: realTemp}
		if r.Path == "-" {
			cmd.Stdout, e.stdout = stdout, stdout
		} else if name, ok := strings.CutPrefix(r.Path, "$TMPDIR/"); ok {
			e.pattern = filepath.Join(escapeGlob(tempPath), name)
		} else {
			e.pattern = resolvePath(escapeGlob(cmd.Dir), r.Path)
			// Test runners stat or read the previous report before they replace it, so mark it as an
			// output. A pattern is not marked, since it may also match inputs.
			if escapeGlob(r.Path) == r.Path {
				pass.RecordWrite(resolvePath(cmd.Dir, r.Path))
			}
		}
		e.before = e.statMatches()
		expected = append(expected, e)
	}
	return expected
}

// escapeGlob returns the pattern that matches only path.
func escapeGlob(path string) string {
	if runtime.GOOS != "windows" {
		path = strings.ReplaceAll(path, `\`, `\\`)
	}
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path)
}

func (e expectedReport) statMatches() map[string]fsutil.Signature {
	files := map[string]fsutil.Signature{}
	paths, _ := filepath.Glob(e.pattern) // A malformed pattern matches nothing, which is reported as a missing report.
	for _, path := range paths {
		if s, _, err := fsutil.Stat(path); err == nil && s.Mode.IsRegular() {
			files[path] = s
		}
	}
	return files
}

// readObservations parses every report. empty is true if all were parsed and none has a test that ran.
func (reports expectedReports) readObservations(pass *proof.Pass) (observations []proof.Observation, empty bool, err error) {
	empty = len(reports) > 0
	for _, e := range reports {
		found, readErr := e.readObservations(pass)
		isEmpty := readErr == nil && !slices.ContainsFunc(found, func(o proof.Observation) bool { return o.Outcome != proof.Skipped })
		if isEmpty {
			readErr = fmt.Errorf("the %s report %s shows no test that ran", e.Format, e.Path)
		}
		observations, empty, err = concatObservations(observations, found), empty && isEmpty, errors.Join(err, readErr)
	}
	return observations, empty, err
}

// concatObservations avoids copying b, which may be large, in the common case of one report.
func concatObservations(a, b []proof.Observation) []proof.Observation {
	if len(a) == 0 {
		return b
	}
	return append(a, b...)
}

func (e expectedReport) readObservations(pass *proof.Pass) (observations []proof.Observation, err error) {
	if e.stdout != nil {
		return e.parseReport("on standard output", bytes.NewReader(e.stdout.data), int64(len(e.stdout.data)))
	}
	var writtenPaths []string
	files := e.statMatches()
	for path, signature := range files {
		if signature != e.before[path] {
			writtenPaths = append(writtenPaths, path)
		}
	}
	switch {
	case len(writtenPaths) == 0 && len(e.before) > 0:
		return nil, fmt.Errorf("the %s report %s was left by an earlier run: make the command write it every time", e.Format, e.Path)
	case len(writtenPaths) == 0:
		return nil, fmt.Errorf("the command wrote no %s report file at %s", e.Format, e.Path)
	}
	slices.Sort(writtenPaths)
	for _, path := range writtenPaths {
		f, openErr := os.Open(path)
		if openErr != nil {
			return observations, openErr
		}
		// A link may resolve to a file that the run neither wrote nor read.
		if target, _ := filepath.EvalSymlinks(path); target != path && !fsutil.WithinAny([]string{e.tempDir}, target) {
			pass.RecordRead(proof.Content, target)
		}
		name := pass.Name(path)
		if strings.HasPrefix(e.Path, "$TMPDIR/") {
			name = filepath.Base(path)
		}
		found, parseErr := e.parseReport(name, f, files[path].Size)
		f.Close()
		observations, err = concatObservations(observations, found), errors.Join(err, parseErr)
	}
	return observations, err
}

func (e expectedReport) parseReport(name string, r io.Reader, size int64) (observations []proof.Observation, err error) {
	if size > MaxReport {
		return nil, fmt.Errorf("the %s report %s: it is larger than %d MiB", e.Format, name, MaxReport>>20)
	}
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err = text.ReadFrom(transform.NewReader(io.LimitReader(r, size), unicode.BOMOverride(transform.Nop))); err == nil {
		observations, err = e.Parse(text.Bytes())
	}
	if err != nil {
		// The cause may quote the report, so it has a line of its own.
		err = fmt.Errorf("the %s report %s cannot be used:\n%w", e.Format, name, err)
	}
	return observations, err
}

// A boundedBuffer retains at most MaxReport+1 bytes, enough to detect an oversized report.
type boundedBuffer struct{ data []byte }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.data = append(b.data, p[:min(len(p), MaxReport+1-len(b.data))]...)
	return len(p), nil
}
