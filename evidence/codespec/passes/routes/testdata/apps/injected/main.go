package main

import (
	"net/http"

	"example.com/plugin"
)

func handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/a", nil) // serves: /a
	return mux
}

func serve(h http.Handler) { http.ListenAndServe("", h) }

func main() {
	go http.ListenAndServe("", nil)
	plugin.Invoke(handler)
	plugin.Invoke(serve)
}
