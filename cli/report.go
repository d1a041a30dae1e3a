package cli

import (
	"context"
	"errors"
	"os"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/report"
)

// newOutputWriter returns a function that writes the file that a flag such as --out names. If standard output
// is redirected to that file, the command's other output goes to standard error, so that it cannot corrupt the file.
func (a *App) newOutputWriter(name string) func(data []byte) error {
	path := a.resolvePath(name)
	if stdout, ok := a.stdout.(*os.File); ok {
		stdoutInfo, stdoutErr := stdout.Stat()
		if info, err := os.Stat(path); err == nil && stdoutErr == nil && info.Mode().IsRegular() && os.SameFile(info, stdoutInfo) {
			a.stdout = a.stderr
			return func(data []byte) error {
				_, err := stdout.Write(data)
				return err
			}
		}
	}
	return func(data []byte) error { return fsutil.WriteOutput(path, data) }
}

// findProjectDir returns [report.Options.ProjectDir] for the formats that use it.
func (a *App) findProjectDir() string {
	if a.Format() == report.SARIF || a.Format() == report.GitHub {
		if p, err := a.OpenProject(); err == nil {
			return report.FindProjectDir(p.Root())
		}
	}
	return ""
}

// loadBaseline reads the certificate that a report is to be compared with, if one is named.
func (a *App) loadBaseline(ctx context.Context, name string) (*certificate.Certificate, error) {
	switch {
	case name == "":
		return nil, nil
	case a.Format() != report.Markdown && a.Format() != report.HTML:
		return nil, errors.New("--baseline is for the markdown and html formats: 'warrant diff' prints the changes alone")
	}
	return a.loadCertificate(ctx, name, nil)
}

// diffWithBaseline returns what changed since base, or nil without one.
func diffWithBaseline(base *certificate.Certificate, v *project.Validation) (*certificate.Difference, error) {
	if base == nil {
		return nil, nil
	}
	now, err := certificate.New(v.Result, "", "")
	if err != nil {
		return nil, err
	}
	return certificate.Diff(base, now), nil
}
