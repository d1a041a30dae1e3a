package methods

import (
	"fmt"
	"testing"

	. "gopkg.in/check.v1"
)

type CartSuite struct{}

var _ = Suite(&CartSuite{})

func Test(t *testing.T) { TestingT(t) }

func (*CartSuite) TestAdds(c *C) {
	fmt.Print("no newline")
	c.Assert(2+3, Equals, 5)
}

func (*CartSuite) TestDiscount(c *C) {
	c.Assert(90, Equals, 80)
}

func (*CartSuite) TestEmpty(c *C) { c.Log("nothing") }

func (*CartSuite) TestKnownBug(c *C) {
	c.ExpectFailure("a known bug")
	c.Fail()
}

func (*CartSuite) TestTaxes(c *C) { c.Skip("no service (yet)") }
