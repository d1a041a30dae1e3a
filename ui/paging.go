package ui

import (
	"net/http"
	"net/url"
	"strconv"

	"github.com/warrantproof/warrant/internal/web"
	"github.com/warrantproof/warrant/ledger"
)

// A recordPage is one page of records, newest first.
type recordPage[T any] struct {
	Items []T
	Pager web.Pager
}

// readPage reads the page that the named query parameter of r selects.
func readPage[T any](r *http.Request, parameter string, size int, getNumber func(T) int, read func(ledger.Page) ([]T, error)) (recordPage[T], error) {
	before, err := parseNumber(r.FormValue(parameter))
	if err != nil {
		return recordPage[T]{}, err
	}
	items, err := read(ledger.Page{Before: before, Limit: size + 1})
	l := recordPage[T]{items, web.Pager{PreviousName: "Newest", NextName: "Older"}}
	if before > 0 {
		l.Pager.Previous = withQueryParameter(r.URL, parameter, "").String()
	}
	if len(items) > size {
		l.Items = items[:size]
		l.Pager.Next = withQueryParameter(r.URL, parameter, strconv.Itoa(getNumber(items[size-1]))).String()
	}
	return l, err
}

// parseNumber parses a number from a URL. It returns 0 if text is empty.
func parseNumber(text string) (int, error) {
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(text, 10, 24)
	if err != nil {
		return 0, errPageNotFound
	}
	return int(n), nil
}

// withQueryParameter returns u's path and query with a parameter set or, if value is empty, removed.
func withQueryParameter(u *url.URL, parameter, value string) *url.URL {
	query := u.Query()
	if query.Set(parameter, value); value == "" {
		query.Del(parameter)
	}
	return &url.URL{Path: u.Path, RawQuery: query.Encode()}
}
