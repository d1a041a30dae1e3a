package flags

import (
	"flag"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/spf13/pflag"
)

func TestMain(m *testing.M) {
	pflag.CommandLine.AddGoFlagSet(flag.CommandLine)
	pflag.Parse()
	m.Run()
}

func TestCart(t *testing.T) { ginkgo.RunSpecs(t, "Cart") }

var _ = ginkgo.It("passes", func() {})
