package ui_test

import (
	"context"
	"flag"
	"fmt"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/testutil"
	"github.com/warrantproof/warrant/ledger"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/report"
	"github.com/warrantproof/warrant/ui"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	path, err := exec.LookPath("chromium")
	testutil.Need(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute))
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := browser{t, ctx}
	b.runActions(chromedp.EmulateViewport(1280, 800))
	const watch = `window.pageErrors = [];
		for (const type of ["error", "securitypolicyviolation"]) addEventListener(type, (e) => pageErrors.push(e.message ?? e.violatedDirective), true);`
	must(chromedp.Call(ctx, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: watch}))(t)
	return b
}

func (b browser) runActions(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func (b browser) evaluateScript(expression string) string {
	b.t.Helper()
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")")))(b.t)
}

func (b browser) openPage(address string) {
	b.t.Helper()
	b.runActions(chromedp.Navigate(address), chromedp.WaitNotPresent(".blank h1"))
	assert.Empty(b.t, b.evaluateScript("pageErrors"), address)
}

// navigateByKeys presses keys that lead to another page, and returns its address.
func (b browser) navigateByKeys(keys string) string {
	b.t.Helper()
	must(chromedp.RunResponse(b.ctx, chromedp.KeyEvent(keys)))(b.t)
	return b.evaluateScript("location.pathname + location.search")
}

// pressKeys presses keys, and returns the claim that then has the focus, and whether it is expanded.
func (b browser) pressKeys(keys string) string {
	b.t.Helper()
	b.runActions(chromedp.KeyEvent(keys))
	return b.evaluateScript("[document.activeElement.parentElement.id, document.activeElement.parentElement.open]")
}

func (b browser) setColorScheme(name string) {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}}
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))(b.t)
}

// minContrastScript is the lowest WCAG contrast ratio of any text on the page.
const minContrastScript = `(() => {
	const context = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
	const luminance = (colour) => {
		context.fillStyle = colour;
		context.fillRect(0, 0, 1, 1);
		const [r, g, b] = [...context.getImageData(0, 0, 1, 1).data].map((v) => v / 255).map((v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const findBackground = (e) => getComputedStyle(e).backgroundColor === "rgba(0, 0, 0, 0)" ? findBackground(e.parentElement) : getComputedStyle(e).backgroundColor;
	return Math.min(...[...document.querySelectorAll("body *:not(script)")].filter((e) => e.firstChild?.nodeValue?.trim()).map((e) => {
		const ratio = luminance(getComputedStyle(e).color) / luminance(findBackground(e));
		return Math.max(ratio, 1 / ratio);
	}));
})()`

// TestInChromium keeps its screenshots when run with -artifacts.
func TestInChromium(t *testing.T) {
	b := newBrowser(t)
	s := newFixture(t, testutil.NewMixedResult(t))
	s.recordRuns(t, "")
	server := httptest.NewServer(s)
	defer server.Close()

	t.Run("every page is legible, and fits", func(t *testing.T) {
		b := browser{t, b.ctx}
		for i, path := range s.listPagePaths(t) {
			b.openPage(server.URL + path)
			backgrounds := map[string]bool{}
			for _, viewport := range []struct {
				scheme string
				width  int64
			}{{"light", 1280}, {"dark", 1280}, {"light", 380}} {
				b.setColorScheme(viewport.scheme)
				b.runActions(chromedp.EmulateViewport(viewport.width, 800))
				backgrounds[b.evaluateScript("getComputedStyle(document.body).backgroundColor")] = true
				assert.GreaterOrEqual(t, must(chromedp.Run(b.ctx, chromedp.Evaluate[float64](minContrastScript)))(t), 4.5, "%s %v", path, viewport)
				assert.Equal(t, "true", b.evaluateScript("document.documentElement.scrollWidth <= innerWidth"), "%s %v", path, viewport)
				if flag.Lookup("test.artifacts").Value.String() == "true" {
					name := filepath.Join(t.ArtifactDir(), fmt.Sprintf("%d-%s-%d.png", i, viewport.scheme, viewport.width))
					require.NoError(t, os.WriteFile(name, must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))(t), 0o644))
				}
			}
			assert.Len(t, backgrounds, 2, path)
		}
	})

	t.Run("the keyboard reaches everything", func(t *testing.T) {
		b := browser{t, b.ctx}
		b.openPage(server.URL + "/proof")
		assert.Equal(t, "code.is_healthy,true", b.pressKeys("j"))
		assert.Equal(t, "code.builds,false", b.pressKeys(kb.ArrowDown))
		assert.Equal(t, "code.builds,true", b.pressKeys(kb.Enter))
		assert.Equal(t, "code.is_healthy,false", b.pressKeys(strings.Repeat(kb.ArrowLeft, 3)))
		assert.Equal(t, "spec.is_cohesive,true", b.pressKeys("j"+kb.ArrowRight))
		assert.NotContains(t, b.evaluateScript("document.body.innerText"), "Guests rely on it.")
		b.pressKeys("e")
		assert.Contains(t, b.evaluateScript("document.body.innerText"), "Guests rely on it.")
		// Unlike a keyboard, chromedp types a key that the page has handled.
		require.Equal(t, "requirements.are_met,true", b.pressKeys("/"+kb.Backspace+"receipt"+kb.ArrowDown))
		assert.Equal(t, "requirements.are_met,receipt.is_met",
			b.evaluateScript(`[...document.querySelectorAll(".claim")].filter((e) => e.checkVisibility()).map((e) => e.id)`))

		assert.Equal(t, "/runs", b.navigateByKeys("3"))
		b.pressKeys("jj")
		assert.Equal(t, "/runs/1", b.navigateByKeys(kb.Enter))
		for range 60 {
			must(s.AddTask(t.Context(), ledger.NewTask{Title: "a task"}))(t)
		}
		assert.Equal(t, "/tasks", b.navigateByKeys("2"))
		assert.Equal(t, "/tasks?before=12", b.navigateByKeys("n"))
		assert.Equal(t, "/tasks", b.navigateByKeys("p"))
	})

	t.Run("reloading never shows an old verdict", func(t *testing.T) {
		var evaluationCount atomic.Int32
		unblock := make(chan struct{})
		h := ui.New(ui.Config{Prove: func(context.Context, func(proof.Progress)) (*proof.Result, error) {
			<-unblock
			return testutil.NewLargeResult(t, 1, int(evaluationCount.Add(1))-1), nil
		}})
		defer h.Close()
		release := sync.OnceFunc(func() { close(unblock) })
		defer release()
		server := httptest.NewServer(h)
		defer server.Close()
		b := browser{t, b.ctx}
		b.runActions(chromedp.Navigate(server.URL))
		release()
		b.runActions(chromedp.WaitReady(".verdict.holds"), chromedp.WaitVisible("#filter"), chromedp.Reload(), chromedp.WaitReady(".verdict"))
		assert.Equal(t, "verdict fails", b.evaluateScript(`document.querySelector(".verdict").className`))
	})

	t.Run("the HTML report is self-contained and escaped", func(t *testing.T) {
		var out strings.Builder
		require.NoError(t, report.Write(&out, testutil.NewResultWithText(t, injectedMarkup), report.Options{Format: report.HTML}))
		file := filepath.Join(t.TempDir(), "report.html")
		require.NoError(t, os.WriteFile(file, []byte(out.String()), 0o600))
		b := browser{t, b.ctx}
		b.openPage((&url.URL{Scheme: "file", Path: filepath.ToSlash(file)}).String())
		assert.Equal(t, "0,0,1", b.evaluateScript(`[performance.getEntriesByType("resource").length, document.images.length, document.scripts.length]`))
		assert.Contains(t, b.evaluateScript("document.body.innerText"), "<script>alert(2)</script>")
		assert.Equal(t, "a.fails,false", b.pressKeys("j"+kb.ArrowLeft))
	})
}
