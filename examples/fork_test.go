package examples_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWorkflowNeedsNothingThatForksLack(t *testing.T) {
	pullRequestJobs, signJob, ok := strings.Cut(read(t, "workflow/warrant.yml"), "\n  sign:\n")
	require.True(t, ok)
	assert.Empty(t, regexp.MustCompile(`\b(vars|secrets)\.\w+|: write|environment:|pull_request_target`).FindAllString(pullRequestJobs, -1))
	assert.Contains(t, signJob, "&& github.event_name == 'push'")
}
