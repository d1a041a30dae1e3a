package suites

import (
	"os"
	"testing"

	"github.com/stretchr/testify/suite"
)

type CartSuite struct{ suite.Suite }

func TestCart(t *testing.T) { suite.Run(t, new(CartSuite)) }

func (s *CartSuite) SetupTest() { s.Require().NotEmpty(s.T().Name()) }

func (s *CartSuite) TestAdds() {
	s.T().Attr("warrant", "method-bound")
	s.Run("two prices", func() { s.Require().Len(s.T().Name(), 28) })
	s.Run("nothing", func() {})
}

func (s *CartSuite) TestDiscount() { s.Equal(80, 90) }

func (s *CartSuite) TestEmpty() { s.T().Log("nothing") }

func (s *CartSuite) TestTautology() { s.True(true) }

func (s *CartSuite) TestTaxes() {
	if os.Getenv("TAX_SERVICE") == "" {
		s.T().Skip("no service")
	}
	s.T().Attr("warrant", "method-skipped")
	s.Fail("wrong")
}

type IdleSuite struct{ suite.Suite }

func TestIdle(t *testing.T) { suite.Run(t, &IdleSuite{}) }

func (s *IdleSuite) TestAdds() {}
