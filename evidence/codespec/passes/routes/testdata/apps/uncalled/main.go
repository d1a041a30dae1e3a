package main

import (
	"net/http"

	"github.com/go-chi/chi/v5"
)

const debug = false

type app struct{}

func (app) direct()    { http.Handle("/direct", nil) }    // serves: /direct
func (app) bound()     { http.Handle("/bound", nil) }     // serves: /bound
func (app) invoked()   { http.Handle("/invoked", nil) }   // serves: /invoked
func (app) forgotten() { http.Handle("/forgotten", nil) } // serves: ?

func generic[T any]() { func() { http.Handle("/generic", nil) }() } // serves: /generic

func Forgotten() { http.Handle("/exported", nil) } // serves: ?

var setup = func() { http.Handle("/variable", nil) } // serves: /variable

func main() {
	app{}.direct()
	for _, do := range []func(){app{}.bound, generic[int], setup} {
		do()
	}
	interface{ invoked() }(app{}).invoked()
	if debug {
		http.Handle("/debug", nil)
		chi.NewRouter().Route("/debug", func(r chi.Router) { r.Get("/vars", nil) })
	}
}
