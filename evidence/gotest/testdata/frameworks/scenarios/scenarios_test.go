package scenarios

import (
	"fmt"
	"io"
	"testing"

	"github.com/cucumber/godog"
)

func TestSubtests(t *testing.T) {
	options := &godog.Options{Format: "progress", Output: io.Discard, Concurrency: 2, TestingT: t}
	if (godog.TestSuite{ScenarioInitializer: defineSteps, Options: options}).Run() != 0 {
		t.Fail()
	}
}

func TestPlain(t *testing.T) {
	suite := godog.TestSuite{Options: &godog.Options{Format: "pretty"}}
	suite.ScenarioInitializer = defineSteps
	if suite.Run() != 0 {
		t.Fail()
	}
}

func TestPartial(t *testing.T) {
	options := &godog.Options{Format: "progress", Tags: "~@failing", TestingT: t}
	godog.TestSuite{ScenarioInitializer: defineSteps, Options: options}.Run()
}

func defineSteps(sc *godog.ScenarioContext) {
	sc.Step(`^it is pending$`, func() error { return godog.ErrPending })
	sc.Step(`^(\d+) equals (\d+)$`, func(actual, expected int) error {
		if actual != expected {
			return fmt.Errorf("got %d, expected %d", actual, expected)
		}
		return nil
	})
}
