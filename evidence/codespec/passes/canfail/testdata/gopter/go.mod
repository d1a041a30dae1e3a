module github.com/leanovate/gopter

go 1.27
