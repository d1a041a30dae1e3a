package assert

type TestingT interface{ Errorf(string, ...any) }

func True(TestingT, bool, ...any)           {}
func Falsef(TestingT, bool, string, ...any) {}
func NoError(TestingT, error, ...any)       {}
func Equal(TestingT, any, any, ...any)      {}

type Assertions struct{}

func New(TestingT) *Assertions { return nil }

func (*Assertions) True(bool, ...any) {}
