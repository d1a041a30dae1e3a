package gin

type (
	Context     struct{}
	HandlerFunc func(*Context)
	RouterGroup struct{}
	Engine      struct{ RouterGroup }
	IRoutes     interface {
		GET(string, ...HandlerFunc) IRoutes
	}
)

func Default(...func(*Engine)) *Engine { return nil }

func (*RouterGroup) Use(...HandlerFunc) IRoutes                     { return nil }
func (*RouterGroup) Group(string, ...HandlerFunc) *RouterGroup      { return nil }
func (*RouterGroup) GET(string, ...HandlerFunc) IRoutes             { return nil }
func (*RouterGroup) Match([]string, string, ...HandlerFunc) IRoutes { return nil }
func (*RouterGroup) Static(string, string) IRoutes                  { return nil }

func (*Engine) Run(...string) error { return nil }
