package ui

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/internal/web"
	"github.com/warrantproof/warrant/proof"
)

// progressDelay is how long a request waits for an evaluation before it shows progress instead.
const progressDelay = time.Second

// serveProof shows a new evaluation. Its links contain the evaluation's id, so that pagination does not evaluate again.
func (h *Handler) serveProof(w http.ResponseWriter, r *http.Request) error {
	e := h.prover.getOrStart(r.FormValue("at"))
	currentURL := withQueryParameter(r.URL, "at", e.id)
	select {
	case <-r.Context().Done():
		return nil
	case <-time.After(progressDelay):
		w.Header().Set("Refresh", "0; url="+currentURL.String())
		progress := e.progress.Load()
		count := ""
		if progress.Total > 0 {
			count = fmt.Sprintf("%d of %d rules done", progress.Done, progress.Total)
		}
		h.renderNotice(w, r, http.StatusAccepted, notice{Title: "Checking the project…", Detail: outline.JoinNonEmpty("\n", count, strings.Join(progress.Active, "\n"))})
		return nil
	case <-e.done:
	}
	refreshLink := web.Link{Name: "Check again", URL: withQueryParameter(r.URL, "at", "").String()}
	if e.err != nil {
		h.renderNotice(w, r, http.StatusInternalServerError, notice{Title: "The project could not be checked", Detail: e.err.Error(), Link: refreshLink})
		return nil
	}
	return h.renderTree(w, r, currentURL, e.result, "As of "+e.started.Format("15:04:05 on 2 January")+".", refreshLink.URL)
}

// serveCertificate shows the tree of a certificate in the ledger.
func (h *Handler) serveCertificate(w http.ResponseWriter, r *http.Request) error {
	digest := r.PathValue("digest")
	data, err := h.config.Ledger.ReadCertificate(digest)
	if errors.Is(err, fs.ErrNotExist) || len(digest) != 64 {
		return notFoundError("the ledger has no such certificate")
	} else if err != nil {
		return err
	}
	c, err := certificate.Inspect(data)
	if err != nil {
		return err
	}
	return h.renderTree(w, r, r.URL, c.Result(), "As recorded in certificate "+digest[:12]+". Its signature is not checked here.", "")
}

func (h *Handler) renderTree(w http.ResponseWriter, r *http.Request, currentURL *url.URL, result *proof.Result, source, refreshURL string) error {
	address := func(claim string, page int) string {
		number := ""
		if page > 0 {
			number = strconv.Itoa(page + 1)
		}
		return withQueryParameter(withQueryParameter(currentURL, "claim", claim), "page", number).String()
	}
	id := cmp.Or(r.FormValue("claim"), result.Root.ID)
	claim := result.Root.Find(id)
	if claim == nil {
		return notFoundError(fmt.Sprintf("there is no claim %q", id))
	}
	page, err := parseNumber(r.FormValue("page"))
	if err != nil {
		return err
	}
	data := web.NewProof(result, claim, web.View{URL: address, Page: max(page-1, 0)})
	data.Source, data.RefreshURL = source, refreshURL
	return renderPage(w, http.StatusOK, "proof", h.buildFrame(r, data.Title()), data)
}
