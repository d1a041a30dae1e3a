package misspelt

import (
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/go-chi/chi/v5"
)

func Routes(mux *http.ServeMux, c chi.Router, g *gin.RouterGroup) {
	mux.Handle("/a/:id", nil)       // serves: ?
	mux.Handle("/b/*", nil)         // serves: ?
	mux.Handle("GET rooms", nil)    // serves: ?
	mux.Handle("get /c", nil)       // serves: get /c
	mux.Handle("/rooms:batch", nil) // serves: /rooms:batch
	c.Get("/d/:id", nil)            // serves: ?
	c.Get("/e/{rest...}", nil)      // serves: ?
	c.Get("f", nil)                 // serves: ?
	g.Group("/{id}").GET("/g")      // serves: ?

	sub := chi.NewRouter()
	sub.Get("/h", nil)
	c.Mount("/:id", sub) // serves: ?
}
