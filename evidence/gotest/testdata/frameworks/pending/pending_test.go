package pending

import (
	"testing"

	"github.com/onsi/ginkgo/v2"
)

func TestCart(t *testing.T) { ginkgo.RunSpecs(t, "Cart") }

var _ = ginkgo.PIt("has no body")
