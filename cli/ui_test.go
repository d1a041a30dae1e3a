package cli_test

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/cli"
	"github.com/warrantproof/warrant/project"
)

func TestUI(t *testing.T) {
	dir, opts := t.TempDir(), project.Options{Home: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "warrant.json"), []byte(`{"project": "inn"}`), 0o600))
	require.Zero(t, cli.Run(t.Context(), []string{"-C", dir, "task", "add", "Halve late refunds"}, nil, io.Discard, t.Output(), opts))

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	out, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- cli.Run(ctx, []string{"-C", dir, "ui", "--port", "0", "--json"}, nil, stdout, io.Discard, opts)
	}()
	var serving struct {
		URL string `json:"url"`
	}
	require.NoError(t, json.UnmarshalDecode(jsontext.NewDecoder(out), &serving))
	address, err := url.Parse(serving.URL)
	require.NoError(t, err)
	require.Equal(t, "127.0.0.1", address.Hostname())

	response, err := http.Get(serving.URL + "/tasks")
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Contains(t, string(page), "Halve late refunds")

	var stderr strings.Builder
	assert.Equal(t, 2, cli.Run(ctx, []string{"-C", dir, "ui", "--port", address.Port()}, nil, io.Discard, &stderr, opts))
	assert.Contains(t, stderr.String(), "choose another with --port")

	interrupt()
	assert.Zero(t, <-status)
}
