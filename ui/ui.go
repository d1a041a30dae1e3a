// Package ui serves a project's proof tree and its ledger as web pages.
//
// It accepts only GET and HEAD, and does not write to the ledger. It has no authentication, so serve it on a
// loopback address or behind a proxy that has. Its links assume that it is served at "/".
package ui

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/internal/web"
	"github.com/warrantproof/warrant/ledger"
	"github.com/warrantproof/warrant/proof"
)

// Config selects what a [Handler] shows. A nil field disables its pages.
type Config struct {
	// Project is the name at the top of every page.
	Project string
	// Prove evaluates the project. It is called when the proof page is opened,
	// and never concurrently. It may report its progress.
	Prove func(ctx context.Context, progress func(proof.Progress)) (*proof.Result, error)
	// Ledger holds the tasks and runs.
	Ledger *ledger.Ledger
	// Hosts are the names, without ports, by which the pages may be reached,
	// besides localhost and loopback addresses.
	Hosts []string
}

// A Handler serves the pages.
type Handler struct {
	config Config
	mux    *http.ServeMux
	nav    []web.Link
	prover *prover
}

// New returns a handler. Close it when it is no longer served.
func New(c Config) *Handler {
	h := &Handler{config: c, mux: http.NewServeMux(), prover: newProver(c.Prove)}
	if c.Prove != nil {
		h.nav = append(h.nav, web.Link{Name: "Proof", URL: "/proof"})
		h.addRoute("/proof", h.serveProof)
	}
	if c.Ledger != nil {
		h.nav = append(h.nav, web.Link{Name: "Tasks", URL: "/tasks"}, web.Link{Name: "Runs", URL: "/runs"})
		h.addRoute("/tasks", h.serveTasks)
		h.addRoute("/tasks/{task}", h.serveTask)
		h.addRoute("/runs", h.serveRuns)
		h.addRoute("/runs/{run}", h.serveRun)
		h.addRoute("/runs/{run}/executions/{n}", h.serveExecution)
		h.addRoute("/runs/{run}/validations/{n}", h.serveValidation)
		h.addRoute("/runs/{run}/artifacts/{n}", h.serveArtifact)
		h.addRoute("/certificates/{digest}", h.serveCertificate)
	}
	if len(h.nav) > 0 {
		h.mux.Handle("GET /{$}", http.RedirectHandler(h.nav[0].URL, http.StatusFound))
	}
	h.addRoute("/", func(http.ResponseWriter, *http.Request) error { return errPageNotFound })
	return h
}

// Close cancels a running evaluation, and waits for it. It leaves the ledger open.
func (h *Handler) Close() { h.prover.close() }

// Serve serves the pages on l until ctx is done, and then closes l and returns nil.
func Serve(ctx context.Context, l net.Listener, c Config) error {
	h := New(c)
	defer h.Close()
	server := &http.Server{Handler: h, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// ServeHTTP implements [http.Handler].
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", web.Policy()+"; frame-ancestors 'none'")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	switch site := r.Header.Get("Sec-Fetch-Site"); {
	case !h.isAllowedHost(r.Host):
		// Prevent DNS rebinding.
		http.Error(w, "These pages are not served under this host name. Use localhost or 127.0.0.1.", http.StatusForbidden)
	case site == "cross-site" || site == "same-site":
		// Prevent cross-site requests, which could start the project's tests.
		next := url.URL{Path: "/" + strings.TrimLeft(r.URL.Path, "/"), RawQuery: r.URL.RawQuery}
		h.renderNotice(w, r, http.StatusForbidden, notice{Title: "Another site sent you here", Link: web.Link{Name: "Continue", URL: next.String()}})
	default:
		h.mux.ServeHTTP(w, r)
	}
}

func (h *Handler) isAllowedHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	matches := func(known string) bool { return strings.EqualFold(known, name) }
	return matches("localhost") || net.ParseIP(name).IsLoopback() || slices.ContainsFunc(h.config.Hosts, matches)
}

// A notFoundError means that the requested resource does not exist.
type notFoundError string

func (m notFoundError) Error() string { return string(m) }

const errPageNotFound = notFoundError("there is no page at this address")

func (h *Handler) addRoute(path string, serve func(http.ResponseWriter, *http.Request) error) {
	h.mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		err := serve(w, r)
		if _, notFound := errors.AsType[notFoundError](err); notFound || errors.Is(err, ledger.ErrNotFound) {
			h.renderNotice(w, r, http.StatusNotFound, notice{Title: "Not found", Detail: err.Error()})
		} else if err != nil {
			h.renderNotice(w, r, http.StatusInternalServerError, notice{Title: "This page cannot be shown", Detail: err.Error()})
		}
	})
}

// A notice is a page with a single message.
type notice struct {
	Title, Detail string
	Link          web.Link
}

func (h *Handler) renderNotice(w http.ResponseWriter, r *http.Request, status int, n notice) {
	if err := renderPage(w, status, "notice", h.buildFrame(r, n.Title), n); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func (h *Handler) buildFrame(r *http.Request, title string) web.Frame {
	nav := slices.Clone(h.nav)
	for i := range nav {
		nav[i].Current = strings.HasPrefix(r.URL.Path, nav[i].URL)
	}
	return web.Frame{Title: title, Project: h.config.Project, Nav: nav}
}

// renderPage buffers the page, so that it writes nothing on a template error.
func renderPage[T any](w http.ResponseWriter, status int, name string, frame web.Frame, data T) error {
	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, name, web.Page[T]{Frame: frame, Data: data}); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // The client may have disconnected.
	return nil
}

//go:embed *.html
var pages embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(web.ParseTemplates().Funcs(template.FuncMap{
		"formatTime":     func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04") },
		"formatDuration": outline.FormatDuration,
		"formatSize":     formatSize,
		"shortenDigest":  func(digest string) string { return digest[:min(len(digest), 12)] },
	}).ParseFS(pages, "*.html"))
})
