package focused

import (
	"testing"

	"github.com/onsi/ginkgo/v2"
)

func TestCart(t *testing.T) { ginkgo.RunSpecs(t, "Cart") }

var _ = ginkgo.FIt("passes", func() {})
var _ = ginkgo.It("fails", func() { ginkgo.Fail("wrong") })
