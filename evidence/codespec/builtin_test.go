package codespec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/evidence/codespec"
	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

const shopArchive = `
-- stock/stock.go --
package stock

type Shelf struct{ n int }

func (s *Shelf) Count() int { return s.n }
-- shop.v2/cart.go --
package shop

import (
	"errors"

	"example.com/m/stock"
)

type Cart struct {
	shelf stock.Shelf
	items int
}

func (c *Cart) Add() error {
	if c.shelf.Count() == 0 {
		return errors.New("sold out")
	}
	c.items++
	return nil
}

func (c *Cart) UnmarshalText([]byte) error { c.items = 0; return nil }

type Till struct{ pay func() error }

func (t *Till) Pay() error  { return t.pay() }
func (t *Till) Open() error { panic("not yet") }
`

func TestAggregates(t *testing.T) {
	t.Parallel()
	tree := gotree.New(t, shopArchive)
	evaluate := func() *proof.Result {
		return tree.Evaluate(func(w *tooling.Workspace) gotree.Sources {
			code, sources := codespec.New(w), gotree.Sources{}
			for _, a := range []codespec.Aggregate{
				{Name: "cart", Type: "./shop.v2.Cart", Commands: []string{"Add"}},
				{Name: "drifted", Type: "./shop.v2.Cart", Commands: []string{"Adds"}},
				{Name: "gone", Type: "./shop.v2.Card", Declared: codespec.Position{File: "spec/a.json", Line: 3}},
				{Name: "till", Type: "./shop.v2.Till", Commands: []string{"Pay"}},
				{Name: "tested", Type: "./shop.v2.Till", Commands: []string{"Pay"}, Tested: true},
				{Name: "stub", Type: "./shop.v2.Till", Commands: []string{"Open"}, Tested: true},
			} {
				sources[a.Name+".conforms"], sources[a.Name+".rejects"] = code.Conforms(a), code.NoMutationOnReject(a)
			}
			sources["field"], sources["nowhere"] = code.Symbol("./stock.Shelf.n"), code.Symbol(".Shelf")
			return sources
		})
	}
	result := evaluate()
	for id, expected := range map[string]string{
		"cart.conforms": "holds\nok shop.v2/cart.go:9 Cart\nok shop.v2/cart.go:14 Cart.Add",
		"cart.rejects":  "holds\nok shop.v2/cart.go:9 Cart\nok shop.v2/cart.go:14 Cart.Add",
		"drifted.conforms": `fails
ok shop.v2/cart.go:9 Cart
failed shop.v2/cart.go:9 Cart.Adds: Cart has no method Adds; did you mean "Add"?
failed shop.v2/cart.go:18 Cart.Add: Add sets c.items, and is not a declared command`,
		"gone.conforms": `fails
failed spec/a.json:3 ./shop.v2.Card: example.com/m/shop.v2 declares no Card; did you mean "Cart"?`,
		"till.rejects": `open
ok shop.v2/cart.go:24 Till
skipped shop.v2/cart.go:26 Till.Pay: undecided: Pay calls t.pay, which cannot be followed, then can return an error at line 26`,
		"field":   "holds\nok stock/stock.go:3 Shelf.n",
		"nowhere": "fails\nfailed :0 .Shelf: .Shelf names no Go package of this project",
	} {
		assert.Equal(t, expected, gotree.Show(result, id), id)
	}
	for id, expected := range map[string]proof.Status{
		"drifted.rejects": proof.Open, "gone.rejects": proof.Open, "tested.rejects": proof.Holds, "stub.rejects": proof.Open, "stub.conforms": proof.Open,
	} {
		assert.Equal(t, expected, result.Root.Find(id).Status, id)
	}
	assert.Empty(t, gotree.Recomputed(result, "facts:"), "the standard library is not analyzed")

	tree.Replace("stock/stock.go", "{ return s.n }", "{ s.n--; return s.n }")
	assert.Contains(t, gotree.Show(evaluate(), "cart.rejects"),
		"failed shop.v2/cart.go:15 Cart.Add: Add calls Shelf.Count, which sets s.n (stock.go:5), then can return an error at line 16")

	tree.Replace("stock/stock.go", "s.n--", "s.m--")
	for node := range evaluate().Root.All() {
		assert.NotEqual(t, proof.Holds, node.Status, node.ID)
	}
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	tree := gotree.New(t, `
-- api/api.go --
package api

import "net/http"

func Routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /rooms/{id}", nil)
	return mux
}
-- main.go --
package main

import (
	"net/http"

	"example.com/m/api"
)

const base = "/v1"

func main() { http.Handle(base+"/", http.StripPrefix(base, api.Routes())) }
`)
	formatResult := func() string {
		return gotree.Show(tree.Evaluate(func(w *tooling.Workspace) gotree.Sources {
			page := codespec.Page{Route: "GET /v1/rooms/{room}", Declared: codespec.Position{File: "spec/p.json", Line: 2}}
			return gotree.Sources{"c": codespec.New(w).Routes([]codespec.Page{page})}
		}), "c")
	}
	assert.Equal(t, "holds\nok api/api.go:7 GET /v1/rooms/{id}", formatResult())

	tree.Replace("main.go", "/v1", "/second")
	assert.Equal(t, `fails
failed api/api.go:7 GET /second/rooms/{id}: GET /second/rooms/{id} is served, and no page declares it
failed spec/p.json:2 GET /v1/rooms/{room}: GET /v1/rooms/{room} is declared, and no router serves it`, formatResult())

	tree.Replace("main.go", "const", "var")
	assert.Equal(t, `open
skipped main.go:11 route: the path is not constant
skipped spec/p.json:2 GET /v1/rooms/{room}: GET /v1/rooms/{room} is not among the routes that are known`, formatResult())

	tree.Replace("main.go", "var", "broken")
	assert.Regexp(t, `^open\nskipped :0 example.com/m: it could not be analyzed: .*main.go:9`, formatResult())
}

func TestAsserting(t *testing.T) {
	t.Parallel()
	result := gotree.New(t, `
-- m_test.go --
package m

import "testing"

func TestEmpty(t *testing.T) {}

func TestMixed(t *testing.T) {
	t.Run("empty", func(t *testing.T) {})
	t.Run(t.Name(), func(t *testing.T) {
		if t.Name() == "" {
			t.Fail()
		}
	})
}
`).Evaluate(func(w *tooling.Workspace) gotree.Sources {
		code, pkg, sources := codespec.New(w), w.Packages[0], gotree.Sources{}
		for _, name := range []string{"TestEmpty", "TestMixed", "TestMixed/empty", "TestMixed/TestMixed", "TestGone"} {
			sources[name] = code.Asserting(pkg, name, gotest.Runner{Workspace: w}.Test(pkg, name))
		}
		return sources
	})
	assert.Contains(t, gotree.Show(result, "TestEmpty"), "open\nok :0 TestEmpty [package:example.com/m]\nskipped m_test.go:5 TestEmpty: TestEmpty cannot fail")
	for id, expected := range map[string]proof.Status{
		"TestMixed": proof.Holds, "TestMixed/TestMixed": proof.Holds, "TestMixed/empty": proof.Open, "TestGone": proof.Open,
	} {
		assert.Equal(t, expected, result.Root.Find(id).Status, id)
	}
	assert.Equal(t, proof.Runtime, result.Root.Tags)
}
