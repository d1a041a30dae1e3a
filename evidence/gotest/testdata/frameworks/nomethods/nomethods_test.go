package nomethods

import (
	"testing"

	"github.com/stretchr/testify/suite"
	"gopkg.in/check.v1"
)

type CartSuite struct{ suite.Suite }

func TestGocheck(t *testing.T) { check.TestingT(t) }

func TestTestify(t *testing.T) { suite.Run(t, new(CartSuite)) }
