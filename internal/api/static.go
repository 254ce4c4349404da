package api

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/web"
)

// pages are the first path segments that the page's own router knows.
var pages = []string{"", "sessions", "runs", "search", "overview", "issues", "versions", "tokens", "compare", "playground", "import", "access"}

var errNoRoute = refusal{http.StatusNotFound, "there is no such page or route"}

func servePage(c *call) error {
	if first, _, _ := strings.Cut(c.r.URL.Path[1:], "/"); !slices.Contains(pages, first) {
		return errNoRoute
	}
	return serveFile(c, "index.html")
}

func serveAsset(c *call) error { return serveFile(c, "assets/"+c.r.PathValue("file")) }

func serveFile(c *call, name string) error {
	content, err := web.Files.ReadFile("dist/" + name)
	if err != nil {
		return errNoRoute
	}
	if strings.HasSuffix(name, ".js") {
		// Go asks the Windows registry, which often says text/plain, and browsers then refuse the script.
		c.w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	}
	c.w.Header().Set("Cache-Control", "no-cache")
	c.w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(c.w, c.r, name, time.Time{}, bytes.NewReader(content))
	return nil
}
