package main

import "net/http"

func logged(next http.Handler) http.Handler { return next }

func main() {
	mux, admin, forgotten := http.NewServeMux(), http.NewServeMux(), http.NewServeMux()
	mux.Handle("/a", nil)         // serves: /a
	admin.Handle("/admin/b", nil) // serves: /admin/b
	forgotten.Handle("/c", nil)   // serves: ?
	http.Handle("/d", nil)        // serves: ?
	mux.Handle("/admin/", admin)
	server := http.Server{Handler: logged(mux)}
	server.ListenAndServe()
}
