package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"time"
)

// runCommand returns a command's standard output. It exits if the command fails, since the
// measurement would be invalid.
func runCommand(dir string, env []string, args ...string) string {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), env...)
	if err := cmd.Run(); err != nil {
		log.Fatalf("%v in %s: %v\n%s%s", args, dir, err, &stdout, &stderr)
	}
	return stdout.String()
}

// A bench measures one repository.
type bench struct {
	repository
	warrantPath, dir, stateDir string
	situation                  string
}

func (b *bench) prepareRepository() {
	if _, err := os.Stat(b.dir); err != nil {
		b.create(b.dir)
	}
	b.warmCaches()
}

// warmCaches warms every cache. Go does not cache a test that read a file less than two seconds old.
func (b *bench) warmCaches() {
	time.Sleep(2 * time.Second)
	b.runGoChecks()
	b.runWarrant("validate")
}

func (b *bench) runWarrant(args ...string) string {
	return runCommand(b.dir, []string{"WARRANT_HOME=" + b.stateDir}, append([]string{b.warrantPath}, args...)...)
}

func (b *bench) runGoChecks(flags ...string) {
	runCommand(b.dir, nil, "go", "vet", "./...")
	runCommand(b.dir, nil, slices.Concat([]string{"go", "test"}, flags, []string{"./..."})...)
}

// A candidate is an operation to time.
type candidate struct {
	name  string
	setup func() // not timed
	run   func()
}

// measureMedians times the candidates in turn, for 3 to 21 rounds: as many as fit in ten seconds.
func measureMedians(candidates ...candidate) []time.Duration {
	times := make([][]time.Duration, len(candidates))
	for start := time.Now(); len(times[0]) < 3 || len(times[0]) < 21 && time.Since(start) < 10*time.Second; {
		for i, c := range candidates {
			if c.setup != nil {
				c.setup()
			}
			startTime := time.Now()
			c.run()
			times[i] = append(times[i], time.Since(startTime))
		}
	}
	var medians []time.Duration
	for _, list := range times {
		slices.Sort(list)
		medians = append(medians, list[len(list)/2])
	}
	return medians
}

// printComparison prints a row for each pair of a subject and an alternative.
func (b *bench) printComparison(subjects []candidate, alternatives ...candidate) {
	times := measureMedians(slices.Concat(subjects, alternatives)...)
	for i, subject := range subjects {
		for j, alternative := range alternatives {
			subjectTime, alternativeTime := times[i], times[len(subjects)+j]
			ratio := fmt.Sprintf("%.1f× faster", float64(alternativeTime)/float64(subjectTime))
			if subjectTime > alternativeTime {
				ratio = fmt.Sprintf("%.2f× its time", float64(subjectTime)/float64(alternativeTime))
			}
			b.printRow(subject.name, formatDuration(subjectTime), alternative.name, formatDuration(alternativeTime), ratio)
		}
	}
}

func (b *bench) printRow(variant, value, alternative, alternativeTime, ratio string) {
	if variant != "" {
		variant = ", " + variant
	}
	fmt.Printf("| %s | %s%s | %s | %s | %s | %s |\n", b.name, b.situation, variant, value, alternative, alternativeTime, ratio)
}

func formatDuration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}
