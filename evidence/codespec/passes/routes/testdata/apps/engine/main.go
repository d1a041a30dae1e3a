package main

import "github.com/gin-gonic/gin"

func main() {
	r := gin.Default()
	r.GET("/a")             // serves: GET /a
	gin.Default().GET("/b") // serves: ?
	r.Run()
}
