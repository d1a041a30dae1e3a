package old

import "net/http"

func Routes(mux *http.ServeMux) {
	mux.Handle("/plain", nil)    // serves: /plain
	mux.Handle("GET /a", nil)    // serves: ?
	mux.Handle("/b/{name}", nil) // serves: ?
}
