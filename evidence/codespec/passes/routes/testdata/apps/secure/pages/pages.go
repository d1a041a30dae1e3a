package pages

import "net/http"

func init() {
	http.Handle("/a", nil)               // serves: /a
	http.NewServeMux().Handle("/b", nil) // serves: ?
}
