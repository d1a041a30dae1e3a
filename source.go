package warrant

import (
	"embed"

	"github.com/warrantproof/warrant/internal/codeid"
)

// source identifies the built-in sources in a program that builds Warrant from
// a local directory, where no checksum does. Their results then survive a
// rebuild of that program. Package project links it.
//
//go:embed go.mod certificate evidence internal memo project proof schema
var source embed.FS

func init() { codeid.Source = source }
