package gobuild

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/internal/golist"
	"github.com/warrantproof/warrant/proof"
)

var vetBatch = proof.Batch[vetRequest, vetReply]{Name: "go vet", Run: runVetBatch}

type vetRequest struct {
	request
	importPath string // as go spells it, since findings are reported under that name
	flags      []string
	isolated   bool
}

type vetReply struct {
	findings []proof.Observation
	failure  string // why vet did not finish, which may quote its output
	isolated bool
}

// Vet runs go vet with flags on the package and its tests, and returns its findings.
// If vet does not finish, they are one skip that says why, and there is an error too.
func Vet(p *proof.Pass, t Target, flags []string) ([]proof.Observation, error) {
	s, err := t.TestSources().Get(p)
	if err != nil {
		return nil, err
	}
	l, err := listStep(t.unit()).Get(p)
	if err != nil {
		return nil, err
	}
	driver, err := t.Driver(p)
	if err != nil {
		return nil, err
	}
	for i, flag := range flags {
		if tool, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "vettool="); ok {
			p.RecordRead(proof.Content, findProgram(p, t.module.dir, tool))
		} else if strings.HasSuffix(flag, "-vettool") && i+1 < len(flags) {
			p.RecordRead(proof.Content, findProgram(p, t.module.dir, flags[i+1]))
		}
	}
	req := vetRequest{request: request{driver, t.Dir, overlay{}}, importPath: l.ImportPath, flags: flags}
	maps.Copy(req.added, s.Overlay)
	if l.HasCode && !l.HasInternalTests {
		// Go's cache confuses vetting a package with gathering its facts for an
		// importer, which reports nothing. With a test file, the two differ.
		req.added[path.Join(t.Dir, "warrant_vet_test.go")] = "package " + l.Name + "\n"
	}
	reply, err := vetBatch.Do(p, req)
	if req.isolated = true; err == nil && reply.failure != "" && !reply.isolated {
		reply, err = vetBatch.Do(p, req)
	}
	if err == nil && reply.failure != "" {
		const cause = "go vet did not finish"
		return []proof.Observation{{Outcome: proof.Skipped, Detail: cause + ": " + reply.failure, Cause: cause}}, errors.New(cause)
	}
	// Unlike vet's own analyzers, another program may print anything, and for any reason.
	if slices.ContainsFunc(flags, func(flag string) bool { return strings.Contains(flag, "-vettool") }) {
		for i := range reply.findings {
			reply.findings[i].Cause = "the vettool reported a finding"
			p.Volatile("the vettool reported a finding")
		}
	}
	return reply.findings, err
}

func runVetBatch(ctx context.Context, requests []vetRequest) (map[int]vetReply, error) {
	g := groupRequests(requests, golist.MaxArguments, func(a, b vetRequest) bool {
		// Findings for the external tests of p and for a package p_test have one name.
		return !a.isolated && !b.isolated && slices.Equal(a.flags, b.flags) &&
			strings.TrimSuffix(a.importPath, "_test") != strings.TrimSuffix(b.importPath, "_test")
	})
	output, err := g.run(ctx, append([]string{"vet", "-json"}, requests[0].flags...)...)
	if err != nil {
		return nil, err
	}
	findings, failure := g.driver.parseVetOutput(output)
	replies := map[int]vetReply{}
	for _, i := range g.indexes {
		name := requests[i].importPath
		replies[i] = vetReply{removeDuplicates(slices.Concat(findings[name], findings[name+"_test"])), failure, len(g.indexes) == 1}
	}
	return replies, nil
}

// parseVetOutput returns the findings by package. Vet exits with 0 whatever it finds.
func (d *Driver) parseVetOutput(output *commandOutput) (findings map[string][]proof.Observation, failure string) {
	if !output.ok {
		return nil, d.parseProblems(output.stderr)[0].Detail + " (go vet failed)"
	}
	// A module may select a toolchain before Go 1.26, which writes the JSON to standard error, between other lines.
	for line := range strings.Lines(output.stderr) {
		if strings.ContainsAny(line[:1], "{}\t") {
			output.stdout.WriteString(line)
		}
	}
	if output.stdout.Len() == 0 {
		return nil, "it printed no report"
	}
	findings = map[string][]proof.Observation{}
	for decoder := jsontext.NewDecoder(&output.stdout); ; {
		var report map[string]map[string]jsontext.Value
		if err := json.UnmarshalDecode(decoder, &report); errors.Is(err, io.EOF) {
			return findings, ""
		} else if err != nil {
			return nil, "its output is not JSON: " + err.Error()
		}
		for name, analyzers := range report {
			for _, analyzer := range slices.Sorted(maps.Keys(analyzers)) {
				var diagnostics []struct {
					Position string `json:"posn"`
					Message  string `json:"message"`
				}
				if err := json.Unmarshal(analyzers[analyzer], &diagnostics); err != nil {
					return nil, fmt.Sprintf("analyzer %s: %s", analyzer, analyzers[analyzer])
				}
				for _, diagnostic := range diagnostics {
					o, _ := d.parsePosition(diagnostic.Position)
					o.Outcome, o.Subject, o.Detail = proof.Failed, analyzer, d.removeRoot(diagnostic.Message)
					findings[golist.PlainPath(name)] = append(findings[golist.PlainPath(name)], o)
				}
			}
		}
	}
}
