package main

import (
	"net/http"

	"example.com/plugin"
)

func main() {
	go http.ListenAndServe("", http.NewServeMux())
	go new(http.Server).ListenAndServe()
	http.Handle("/default", nil) // serves: /default

	given, set, listed, keyed, called, bound, boxed := http.NewServeMux(), http.NewServeMux(), http.NewServeMux(),
		http.NewServeMux(), http.NewServeMux(), http.NewServeMux(), http.NewServeMux()
	given.Handle("/given", nil)   // serves: /given
	set.Handle("/set", nil)       // serves: /set
	listed.Handle("/listed", nil) // serves: /listed
	keyed.Handle("/keyed", nil)   // serves: /keyed
	called.Handle("/called", nil) // serves: /called
	bound.Handle("/bound", nil)   // serves: /bound
	boxed.Handle("/boxed", nil)   // serves: /boxed

	plugin.Serve(given)
	plugin.Invoke(&plugin.Options{Handler: set})
	plugin.Invoke([]http.Handler{listed})
	plugin.Invoke(map[string]http.Handler{"": keyed})
	plugin.Invoke(func() { called.ServeHTTP(nil, nil) })
	plugin.Invoke(bound.ServeHTTP)
	plugin.Invoke(boxed)
}

var handlers = make(chan http.Handler)

func init() {
	sent, widened := http.NewServeMux(), http.NewServeMux()
	sent.Handle("/sent", nil)       // serves: /sent
	widened.Handle("/widened", nil) // serves: /widened
	handlers <- sent
	plugin.Invoke(http.Handler(widened))
}
