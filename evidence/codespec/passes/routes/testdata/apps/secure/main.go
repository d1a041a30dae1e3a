package main

import (
	"net/http"

	_ "example.com/m/apps/secure/pages"
)

func main() { http.ListenAndServeTLS("", "cert", "key", nil) }
