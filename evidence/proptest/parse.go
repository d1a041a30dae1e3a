package proptest

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A check is a tool's report on one property.
type check struct {
	tool string
	// test is the test or subtest that printed it.
	test string
	// name is gopter's name for the property.
	name   string
	failed bool
	// mayBeSkipped is set if it may not have run.
	mayBeSkipped bool
	// cases is how many passed, and is negative if the tool did not print it.
	cases          int
	seed, shrinks  string
	message        string
	counterexample string
}

type patterns struct {
	rapidOK, rapidFailed, rapidSeed, rapidDraw     *regexp.Regexp
	gopter, gopterCases, gopterShrinks, gopterSeed *regexp.Regexp
	quick                                          *regexp.Regexp
}

var getPatterns = sync.OnceValue(func() patterns {
	return patterns{
		rapidOK:       regexp.MustCompile(`\[rapid\] OK, passed (\d+) tests`),
		rapidFailed:   regexp.MustCompile(`\[rapid\] ((?:failed|panic) after (\d+) tests.*|only generated (\d+) valid tests.*|flaky test.*)`),
		rapidSeed:     regexp.MustCompile(`-rapid\.seed=(\d+)`),
		rapidDraw:     regexp.MustCompile(`\[rapid\] draw (.*)`),
		gopter:        regexp.MustCompile(`(?m)^([+!]) (.*): ((?:OK, passed|OK, proved|Falsified after|Gave up after|Error on property evaluation) .*)$`),
		gopterCases:   regexp.MustCompile(`(\d+) (?:passed )?tests`),
		gopterShrinks: regexp.MustCompile(`^.*_ORIGINAL \((\d+) shrinks\)`),
		gopterSeed:    regexp.MustCompile(`failed with initial seed: (-?\d+)`),
		quick:         regexp.MustCompile(`#(\d+): failed on input (.*)`),
	}
})

// parseOutput reads the output of one test.
func parseOutput(output string) []check {
	output = strings.ReplaceAll(output, "\r\n", "\n")
	checks := append(parseRapid(output), parseGopter(output)...)
	for _, m := range getPatterns().quick.FindAllStringSubmatch(output, -1) {
		checks = append(checks, check{tool: quick, failed: true, cases: parseCount(m[1]) - 1, message: "failed on case " + m[1], counterexample: m[2]})
	}
	return checks
}

func parseRapid(output string) (checks []check) {
	re := getPatterns()
	for _, m := range re.rapidOK.FindAllStringSubmatch(output, -1) {
		checks = append(checks, check{tool: rapid, cases: parseCount(m[1])})
	}
	// rapid ends the test at its first failure, and replays the smallest case after the message.
	indexes := re.rapidFailed.FindStringIndex(output)
	if indexes == nil {
		return checks
	}
	rest := output[indexes[0]:]
	m := re.rapidFailed.FindStringSubmatch(rest)
	c := check{tool: rapid, failed: true, cases: parseCount(m[2] + m[3]), message: m[1]}
	if seed := re.rapidSeed.FindStringSubmatch(rest); seed != nil {
		c.seed = seed[1]
	}
	var draws []string
	for _, draw := range re.rapidDraw.FindAllStringSubmatch(rest, -1) {
		draws = append(draws, draw[1])
	}
	c.counterexample = strings.Join(draws, ", ")
	return append(checks, c)
}

func parseGopter(output string) (checks []check) {
	re := getPatterns()
	// The reporter breaks long lines before a space, and indents the rest by two more.
	output = strings.ReplaceAll(output, "\n   ", " ")
	starts := re.gopter.FindAllStringSubmatchIndex(output, -1)
	for i, indexes := range starts {
		c := check{tool: gopter, name: output[indexes[4]:indexes[5]], failed: output[indexes[2]] == '!', cases: -1, message: output[indexes[6]:indexes[7]]}
		if cases := re.gopterCases.FindStringSubmatch(c.message); cases != nil {
			c.cases = parseCount(cases[1])
		}
		if c.failed {
			end := len(output)
			if i+1 < len(starts) {
				end = starts[i+1][0]
			}
			c.counterexample, c.shrinks = parseGopterArguments(output[indexes[1]:end])
		}
		checks = append(checks, c)
	}
	if seed := re.gopterSeed.FindStringSubmatch(output); seed != nil {
		for i := range checks {
			checks[i].seed = seed[1]
		}
	}
	return checks
}

func parseGopterArguments(report string) (counterexample, shrinks string) {
	report, _, _ = strings.Cut(report, "\nElapsed time: ")
	if _, afterStack, ok := strings.Cut(report, "\n\n"); ok {
		report = afterStack
	}
	var arguments []string
	total := 0
	for line := range strings.SplitSeq(report, "\n") {
		if m := getPatterns().gopterShrinks.FindStringSubmatch(line); m != nil {
			total += parseCount(m[1])
		} else if strings.Contains(line, ": ") && !strings.HasPrefix(line, "> ") {
			arguments = append(arguments, line)
		}
	}
	if len(arguments) == 0 {
		return "", ""
	}
	return strings.Join(arguments, ", "), strconv.Itoa(total)
}

// parseCount returns -1 if text is not an integer.
func parseCount(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return n
}
