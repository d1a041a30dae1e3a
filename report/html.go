package report

import (
	"bufio"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/web"
	"github.com/warrantproof/warrant/proof"
)

func writeHTML(w *bufio.Writer, r *proof.Result, changes *certificate.Difference, all bool) error {
	page := web.NewProof(r, r.Root, web.View{All: all})
	page.Out = w
	if changes != nil {
		convert := func(c certificate.Change) web.Change { return web.Change{Claim: c.Claim, Detail: c.Detail} }
		page.Changes = &web.Changes{Weakened: mapSlice(changes.Weakened, convert), Other: mapSlice(changes.Other, convert)}
	}
	return web.Templates().ExecuteTemplate(w, "proof", web.Page[*web.Proof]{Frame: web.Frame{Title: page.Title()}, Data: page})
}
