package properties

import (
	"testing"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"
)

// The channels make TestFew report while TestMany is running.
var manyStarted, fewReported = make(chan struct{}), make(chan struct{})

func checkProperty(t *testing.T, name string, caseCount int) {
	parameters := gopter.DefaultTestParameters()
	parameters.MinSuccessfulTests = caseCount
	properties := gopter.NewProperties(parameters)
	properties.Property(name, prop.ForAll(func(n int) bool { return n-n == 0 }, gen.Int()))
	properties.TestingRun(t)
}

func waitFor(event chan struct{}) {
	select {
	case <-event:
	case <-time.After(200 * time.Millisecond):
	}
}

func TestFew(t *testing.T) {
	t.Parallel()
	waitFor(manyStarted)
	checkProperty(t, "few", 3)
	close(fewReported)
}

func TestMany(t *testing.T) {
	t.Parallel()
	close(manyStarted)
	waitFor(fewReported)
	t.Log("password hunter2")
	checkProperty(t, "a property whose name is long enough for the reporter to wrap its line", 100)
}
