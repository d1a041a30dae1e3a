package specs

import (
	"os"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestCart(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Cart")
}

var _ = Describe("Totals", func() {
	It("adds prices", func() {
		GinkgoT().Attr("warrant", "spec-bound")
		AddReportEntry("token", "hunter2")
		Expect(2 + 3).To(Equal(5))
	})
	It("applies a discount", func() {
		Expect(90).To(Equal(80))
	})
	PIt("rounds down", func() {
		GinkgoT().Attr("warrant", "spec-pending")
	})
	It("panics", func() { panic("no cart") })
	It("checks nothing", func() { By("logging") })
	Context("when empty", func() {
		It("is zero", func() { Expect(0).To(BeZero()) })
		It("is zero", func() { Expect("").To(BeEmpty()) })
	})
})

var _ = Describe("Taxes", func() {
	BeforeEach(func() {
		if os.Getenv("TAX_SERVICE") == "" {
			Skip("no service")
		}
		GinkgoT().Attr("warrant", "spec-skipped")
	})
	Specify("are included", func() { Expect(1).To(Equal(1)) })
})

var _ = DescribeTable("Shipping", func(weight, fee int) { Expect(2 * weight).To(Equal(fee)) },
	Entry("for a letter", 1, 2),
	Entry("for a parcel", 5, 10),
)
