module example.com/m

go 1.27

require (
	example.com/old v0.0.0
	example.com/plugin v0.0.0
	github.com/gin-gonic/gin v0.0.0
	github.com/go-chi/chi/v5 v5.0.0
)

// Stand-ins with the same signatures, so that the tests need no download.
replace (
	example.com/old => ./old
	example.com/plugin => ./plugin
	github.com/gin-gonic/gin => ./gin
	github.com/go-chi/chi/v5 => ./chi
)
