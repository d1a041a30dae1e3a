package mainsuite

import (
	"os"
	"testing"

	"github.com/cucumber/godog"
)

func TestMain(*testing.M) {
	os.Exit(godog.TestSuite{
		ScenarioInitializer: func(sc *godog.ScenarioContext) { sc.Step(`^it passes$`, func() {}) },
		Options:             &godog.Options{Format: "progress"},
	}.Run())
}
