package setup

import (
	"testing"

	"github.com/onsi/ginkgo/v2"
)

func TestCart(t *testing.T) { ginkgo.RunSpecs(t, "Cart") }

var _ = ginkgo.BeforeSuite(func() { ginkgo.Fail("no database") })
var _ = ginkgo.It("passes", func() {})
