package unreported

import (
	"testing"

	"github.com/onsi/ginkgo/v2"
)

func TestCart(t *testing.T) {
	_, reporter := ginkgo.GinkgoConfiguration()
	reporter.JSONReport = ""
	ginkgo.RunSpecs(t, "Cart", reporter)
}

var _ = ginkgo.It("first", func() {})
var _ = ginkgo.It("second", func() {})
