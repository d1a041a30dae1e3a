package nosteps

import (
	"testing"

	"github.com/cucumber/godog"
)

func TestFeatures(t *testing.T) {
	godog.TestSuite{Options: &godog.Options{Format: "progress", Paths: []string{"../mainsuite/features"}, TestingT: t}}.Run()
}
