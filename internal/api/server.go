// Package api serves the web UI, the JSON API and MCP over one store.
//
// Every route is in one table with the role that it needs. Handlers read runs
// through call.data, which for support access is the view without payloads.
package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/confmap"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/diagnose"
	"github.com/agentcol/agentcol/internal/httpguard"
	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/mcpserver"
	"github.com/agentcol/agentcol/internal/playground"
	"github.com/agentcol/agentcol/internal/policy"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/telemetry/agenttelemetry"
)

// Settings configure a Server.
type Settings struct {
	// Gate identifies callers, and holds the store.
	Gate access.Gate
	// Import opens the way for one upload.
	Import func(context.Context, importer.Options) (*importer.Importer, error)
	// Hosts are the names allowed in Host, besides the local ones.
	Hosts   []string
	Version string
	// Diagnosis, if not nil, is the model that the UI offers first.
	Diagnosis *diagnose.ModelConfig
	// Playground is nil when no agent is configured.
	Playground *playground.Config
}

// Server is the handler of the UI's port.
type Server struct {
	http.Handler
	settings Settings
	store    query.Database
	// full and withheld are the two ways to read the store.
	full, withheld view
	// collector is the running Collector's configuration, once it is known.
	collector atomic.Pointer[confmap.Conf]
	prices    func() string
	// uploading holds a token while an upload runs.
	uploading chan struct{}
	// chats is nil when no agent is configured.
	chats *playground.Chats
	// revoking keeps two admins from revoking each other at once.
	revoking sync.Mutex
}

type view struct {
	data query.Reader
	mcp  http.Handler
}

func viewOf(data query.Reader, version string) view {
	return view{data, mcpserver.Handler(data, version)}
}

// call is one request from a caller who may make it.
type call struct {
	view
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context
	caller access.Grant
	// stream is set once the reply has become an event stream.
	stream bool
}

type route struct {
	pattern string
	need    access.Role
	handle  func(*call) error
}

func (s *Server) routes() []route {
	return []route{
		{"GET /", access.Nobody, servePage},
		{"GET /assets/{file}", access.Nobody, serveAsset},
		{"GET /healthz", access.Nobody, s.health},
		{"GET /api/me", access.Nobody, s.me},

		{"GET /api/sessions", access.Support, listSessions},
		{"GET /api/sessions/{id}", access.Support, getSession},
		{"GET /api/runs", access.Support, listRuns},
		{"GET /api/runs/{id}", access.Support, getRun},
		{"GET /api/runs/{id}/steps/{step}", access.Support, getStep},
		{"GET /api/runs/{id}/export", access.Support, slow(exportRun)},
		{"GET /api/runs/{id}/tokens", access.Support, slow(runTokenUse)},
		{"GET /api/token-use", access.Support, slow(tokenUse)},
		{"GET /api/compare", access.Support, slow(compareEither)},
		{"GET /api/search", access.Support, slow(search)},
		{"GET /api/summary", access.Support, summary},
		{"GET /api/facets", access.Support, facets},
		{"GET /api/overview", access.Support, slow(overview)},
		{"GET /api/keys", access.Support, keys},
		{"GET /api/stats", access.Support, slow(stats)},
		{"GET /api/issues", access.Support, slow(listIssues)},
		{"GET /api/issues/{id}", access.Support, slow(getIssue)},
		{"GET /api/stream", access.Support, slow(s.changes)},
		{"POST /mcp", access.Support, slow(serveMCP)},
		// MCP clients ask for a stream, and must be told that there is none.
		{"GET /mcp", access.Support, serveMCP},

		{"GET /api/runs/{id}/diagnosis", access.Viewer, s.getDiagnosis},
		{"GET /api/check", access.Viewer, slow(checkRuns)},
		{"GET /metrics", access.Viewer, serveMetrics},

		{"POST /api/runs/{id}/diagnosis", access.Operator, slow(s.diagnose)},
		{"POST /api/runs/{id}/stop", access.Operator, s.stopRun},
		{"POST /api/runs/{id}/labels", access.Operator, s.labelRun},
		{"POST /api/issues/{id}/resolve", access.Operator, slow(s.decide(insight.Resolved))},
		{"POST /api/issues/{id}/ignore", access.Operator, slow(s.decide(insight.Ignored))},
		{"POST /api/issues/{id}/reopen", access.Operator, slow(s.decide(insight.Open))},
		{"POST /api/import", access.Operator, slow(s.upload)},
		{"GET /api/playground/sessions", access.Operator, s.chatting(listChats)},
		{"GET /api/playground/sessions/{id}", access.Operator, s.chatting(getChat)},
		{"POST /api/playground/sessions/{id}/cancel", access.Operator, s.chatting(cancelChat)},
		{"POST /api/playground/chat", access.Operator, slow(s.chatting(sendChat))},

		{"DELETE /api/runs/{id}", access.Admin, slow(s.deleteRun)},
		{"DELETE /api/sessions/{id}", access.Admin, slow(s.deleteSession)},
		{"DELETE /api/users/{id}", access.Admin, slow(s.deleteUser)},
		{"POST /api/rebuild", access.Admin, slow(s.rebuild)},
		{"GET /api/tokens", access.Admin, s.listTokens},
		{"POST /api/tokens", access.Admin, s.issueToken},
		{"DELETE /api/tokens/{id}", access.Admin, s.deleteToken},
	}
}

// securityHeaders let the page load only its own files, and turn no text into markup.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "no-referrer",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

// New gives a Server. It starts nothing, and its streams end with their requests' contexts.
func New(settings Settings) *Server {
	db := settings.Gate.Store
	s := &Server{settings: settings, store: db, uploading: make(chan struct{}, 1)}
	s.full, s.withheld = viewOf(db, settings.Version), viewOf(access.Withhold(db), settings.Version)
	s.prices = sync.OnceValue(func() string { return policy.Prices(context.Background(), db) })
	if settings.Playground != nil {
		s.chats = playground.NewChats(settings.Playground, db)
	}
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			c := &call{view: s.withheld, w: w, r: r, ctx: r.Context()}
			c.fail(s.serve(route, c))
		})
	}
	guarded := httpguard.Handler(mux, settings.Hosts)
	s.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		guarded.ServeHTTP(w, r)
	})
	return s
}

// Close ends the playground's requests to the agent, which outlive those that began them.
func (s *Server) Close() {
	if s.chats != nil {
		s.chats.Close()
	}
}

// SetCollector gives the configuration from which the page learns where to send to.
func (s *Server) SetCollector(conf *confmap.Conf) { s.collector.Store(conf) }

func (s *Server) serve(route route, c *call) (err error) {
	handle := func() error {
		if err := c.checkParams(route.pattern); err != nil {
			return err
		}
		return route.handle(c)
	}
	if route.need == access.Nobody {
		return handle()
	}
	authorization := c.r.Header.Get("Authorization")
	switch c.caller, err = s.settings.Gate.Identify(c.ctx, authorization); {
	case err != nil:
		return err
	case c.caller.Role == access.Nobody:
		return refusal{http.StatusUnauthorized, "send a valid token as Authorization: Bearer TOKEN; this one is missing, unknown, expired or revoked"}
	case !c.caller.Role.Includes(route.need):
		return refusal{http.StatusForbidden, fmt.Sprintf("this needs the %s role, and the token has %s", route.need, c.caller.Role)}
	case c.caller.Role.Includes(access.Viewer):
		c.view = s.full
	}
	if c.caller.ID != "" {
		var stop func()
		c.ctx, stop = s.settings.Gate.Watch(c.ctx, authorization)
		defer stop()
	}
	err = handle()
	if errors.Is(context.Cause(c.ctx), access.ErrEnded) && (err != nil || c.stream) {
		return access.ErrEnded
	}
	return err
}

// slow lifts the server's write timeout, which counts from the request's start.
func slow(handle func(*call) error) func(*call) error {
	return func(c *call) error {
		_ = http.NewResponseController(c.w).SetWriteDeadline(time.Time{}) // A writer without deadlines has none to lift.
		return handle(c)
	}
}

func serveMCP(c *call) error {
	c.mcp.ServeHTTP(c.w, c.r.WithContext(c.ctx))
	return nil
}

func serveMetrics(c *call) error {
	agenttelemetry.Handler().ServeHTTP(c.w, c.r)
	return nil
}
