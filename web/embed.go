// Package web holds the built web UI. `npm run build` writes dist from src.
package web

import "embed"

// Files holds dist/index.html and dist/assets.
//
//go:embed dist
var Files embed.FS
