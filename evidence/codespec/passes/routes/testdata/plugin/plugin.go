package plugin

import "net/http"

func Install(*http.ServeMux) {}

func Invoke(any) {}

func Serve(http.Handler) {}

type Options struct{ Handler http.Handler }
