package redact_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/internal/redact"
)

func TestMaskCredentials(t *testing.T) {
	for text, expected := range map[string]string{
		"dial postgres://app:S3@cr3t@db/app: refused":         "dial postgres://app:***@db/app: refused",
		"redis://:S3cr3t@cache:6379":                          "redis://:***@cache:6379",
		"Authorization: Bearer S3cr3t\nAccept: */*":           "Authorization: Bearer ***\nAccept: */*",
		"proxy-authorization: Digest user=a, response=S3cr3t": "proxy-authorization: ***",
		`{"Authorization":"Basic UzNjcjN0","a":1}`:            `{"Authorization":"Basic ***","a":1}`,
		"map[Authorization:[token S3cr3t] Host:[a]]":          "map[Authorization:[token ***] Host:[a]]",
		`http.Header{"Authorization":[]string{"S3cr3t"}}`:     `http.Header{"Authorization":[]string{"***"}}`,
		"sent Bearer eyJhbGciOiJIUzI1NiJ9.e30 twice":          "sent Bearer *** twice",
		"http://host:8080/a@b and git@host:a/b":               "http://host:8080/a@b and git@host:a/b",
		"TestAuthorization: the Bearer token is missing":      "TestAuthorization: the Bearer token is missing",
	} {
		assert.Equal(t, expected, redact.MaskCredentials(text))
	}
}
