module example.com/m

go 1.27

require (
	github.com/leanovate/gopter v0.0.0
	github.com/stretchr/testify v0.0.0
)

// Stand-ins with the same signatures, so that the tests need no download.
replace (
	github.com/leanovate/gopter => ./gopter
	github.com/stretchr/testify => ./testify
)
