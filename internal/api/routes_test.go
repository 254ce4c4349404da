package api

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/model"
)

type probe struct {
	// allowed lists who gets status; "-" is a caller with no token.
	allowed string
	status  int
	// paths, or bodies, are the requests to try.
	paths, bodies []string
	// payload is set where full access sees a payload in every one of them.
	payload bool
}

func mcpCalls(calls ...string) []string {
	for i, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		calls[i] = fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments)
	}
	return calls
}

// probes is written apart from the server's table on purpose: a new route, or
// a changed role, fails the test until someone has decided here what is right.
func probes(f fixture) map[string]probe {
	const everyone, readers, viewers, operators = "- support viewer operator admin", "support viewer operator admin", "viewer operator admin", "operator admin"
	admin := f.as(access.Admin)
	var steps []string
	for _, step := range fetch[model.RunDetail](admin, "GET /api/runs/bad", "").Timeline {
		steps = append(steps, "/api/runs/bad/steps/"+step.ID)
	}
	issue := fetch[model.Run](admin, "GET /api/runs/bad?view=summary", "").Issues[1]
	decision := func(verb string) probe {
		return probe{allowed: operators, payload: true, paths: []string{"/api/issues/" + issue + "/" + verb}}
	}
	return map[string]probe{
		"GET /api/keys":                 {allowed: readers, payload: true},
		"GET /api/stats":                {allowed: readers, paths: []string{"/api/stats", "/api/stats?by=issue", "/api/stats?by=tool&where=label.outcome=bad"}},
		"GET /api/issues":               {allowed: readers, payload: true},
		"GET /api/issues/{id}":          {allowed: readers, payload: true, paths: []string{"/api/issues/" + issue}},
		"POST /api/issues/{id}/resolve": decision("resolve"),
		"POST /api/issues/{id}/ignore":  decision("ignore"),
		"POST /api/issues/{id}/reopen":  decision("reopen"),

		"GET /":                  {allowed: everyone, paths: []string{"/", "/sessions/s1"}},
		"GET /assets/{file}":     {allowed: everyone, paths: []string{"/assets/app.js"}},
		"GET /healthz":           {allowed: everyone},
		"GET /api/me":            {allowed: everyone},
		"GET /api/sessions":      {allowed: readers, payload: true},
		"GET /api/sessions/{id}": {allowed: readers, payload: true, paths: []string{"/api/sessions/s1"}},
		"GET /api/runs":          {allowed: readers, payload: true},
		"GET /api/runs/{id}": {allowed: readers, payload: true,
			paths: []string{"/api/runs/bad", "/api/runs/bad?limit=3", "/api/runs/bad?view=lean", "/api/runs/bad?view=summary", "/api/runs/good%2F1"}},
		"GET /api/runs/{id}/steps/{step}": {allowed: readers, payload: true, paths: steps},
		"GET /api/runs/{id}/export": {allowed: readers, payload: true,
			paths: []string{"/api/runs/bad/export?format=jsonl", "/api/runs/bad/export?format=otlp", "/api/runs/bad/export?format=markdown"}},
		"GET /api/runs/{id}/tokens": {allowed: readers, paths: []string{"/api/runs/bad/tokens?points=2"}},
		"GET /api/token-use":        {allowed: readers},
		"GET /api/check":            {allowed: viewers, payload: true, paths: []string{"/api/check?no_finding=error", "/api/check?no_finding=error&format=junit"}},
		"GET /api/compare":          {allowed: readers, payload: true, paths: []string{"/api/compare?a=bad&b=good", "/api/compare?by=agent&a=desk&b=shop", "/api/compare?at=2026-01-02"}},
		"GET /api/search":           {allowed: readers, payload: true, paths: []string{"/api/search?q=declined"}},
		"GET /api/facets":           {allowed: readers},
		"GET /api/overview":         {allowed: readers},
		"GET /api/stream":           {allowed: readers},
		"GET /mcp":                  {allowed: readers, status: http.StatusMethodNotAllowed},
		"POST /mcp": {allowed: readers, payload: true, bodies: mcpCalls(`list_runs {}`, `search_runs {"query":"declined"}`, `get_run {"run":"bad"}`,
			`get_step {"run":"bad","index":1}`, `get_findings {"run":"bad"}`, `diagnose_run {"run":"bad"}`, `check_runs {"no_finding":["error"]}`, `compare_runs {"a":"bad","b":"good"}`,
			`list_issues {}`, `get_issue {"id":"`+issue+`"}`, `compare_versions {"at":"2026-01-02"}`)},
		"GET /metrics":                              {allowed: viewers, status: http.StatusNotFound}, // No Collector runs here.
		"GET /api/runs/{id}/diagnosis":              {allowed: viewers, payload: true, paths: []string{"/api/runs/bad/diagnosis"}},
		"POST /api/runs/{id}/diagnosis":             {allowed: operators, payload: true, paths: []string{"/api/runs/bad/diagnosis"}},
		"POST /api/runs/{id}/stop":                  {allowed: operators, status: http.StatusConflict, paths: []string{"/api/runs/bad/stop"}},
		"POST /api/runs/{id}/labels":                {allowed: operators, payload: true, paths: []string{"/api/runs/bad/labels"}, bodies: []string{`{"name":"n","value":1}`}},
		"POST /api/import":                          {allowed: operators, bodies: []string{`{"run_id":"doomed","type":"tool_call"}`}},
		"GET /api/playground/sessions":              {allowed: operators, status: http.StatusNotFound},
		"GET /api/playground/sessions/{id}":         {allowed: operators, status: http.StatusNotFound},
		"POST /api/playground/sessions/{id}/cancel": {allowed: operators, status: http.StatusNotFound},
		"POST /api/playground/chat":                 {allowed: operators, status: http.StatusNotFound},
		"DELETE /api/runs/{id}":                     {allowed: "admin", status: http.StatusNoContent, paths: []string{"/api/runs/doomed"}},
		"DELETE /api/sessions/{id}":                 {allowed: "admin", status: http.StatusNoContent, paths: []string{"/api/sessions/s2"}},
		"DELETE /api/users/{id}":                    {allowed: "admin", status: http.StatusNotFound, paths: []string{"/api/users/nobody"}},
		"GET /api/summary":                          {allowed: readers},
		"POST /api/rebuild":                         {allowed: "admin"},
		"GET /api/tokens":                           {allowed: "admin"},
		"POST /api/tokens":                          {allowed: "admin", bodies: []string{`{"name":"new","role":"viewer"}`}},
		"DELETE /api/tokens/{id}":                   {allowed: "admin", status: http.StatusNoContent, paths: []string{"/api/tokens/" + f.grant(access.Viewer, 0).ID}},
	}
}

func TestRoutes_EveryRouteWithEveryRole(t *testing.T) {
	for _, role := range append([]access.Role{access.Nobody}, access.Roles...) {
		t.Run("role "+string(role), func(t *testing.T) {
			f := newFixture(t, closedGate).as(role)
			known := probes(f)
			if len(known) != len(f.server.routes()) {
				t.Errorf("the test knows %d routes and the server has %d", len(known), len(f.server.routes()))
			}
			for _, route := range f.server.routes() {
				if p, ok := known[route.pattern]; ok {
					f.walk(route.pattern, p, role)
				} else {
					t.Errorf("%s is a route that this test does not know", route.pattern)
				}
			}
		})
	}
}

func (f fixture) walk(pattern string, p probe, role access.Role) {
	method, path, _ := strings.Cut(pattern, " ")
	want := max(p.status, http.StatusOK)
	switch {
	case role == access.Nobody && !strings.Contains(p.allowed, "-"):
		want = http.StatusUnauthorized
	case !strings.Contains(p.allowed, string(role)):
		want = http.StatusForbidden
	}
	if p.paths == nil {
		p.paths = []string{path}
	}
	if p.bodies == nil {
		p.bodies = []string{""}
	}
	for _, path := range p.paths {
		for _, body := range p.bodies {
			got := f.send(method+" "+path, body)
			shown, wantShown := strings.Contains(got.body, canary), p.payload && want == http.StatusOK && role != access.Support
			if got.status != want || shown != wantShown || strings.Contains(got.body, `"isError":true`) {
				f.Errorf("%s %s %s: got %d, payload %t; want %d, payload %t\n%.600s", method, path, body, got.status, shown, want, wantShown, got.body)
			}
		}
	}
}

func TestSupport_SeesTheSameStepsAndFiguresOnLoopback(t *testing.T) {
	f := newFixture(t)
	full := fetch[model.RunDetail](f, "GET /api/runs/bad", "")
	bare := fetch[model.RunDetail](f.as(access.Support), "GET /api/runs/bad", "")
	if bare.Prompt != "" || bare.TotalTokens != 120 || bare.Errors != full.Errors || len(bare.Timeline) != 6 {
		t.Fatalf("got %+v", bare)
	}
	for i, step := range bare.Timeline {
		if want := full.Timeline[i]; step.Name != want.Name || step.DurationMS != want.DurationMS || len(step.Findings) != len(want.Findings) {
			t.Errorf("step %d is %+v, want it like %+v", i, step, want)
		}
	}
}

func TestStream_AnnouncesWritesAndEndsWithItsToken(t *testing.T) {
	f := newFixture(t)
	for _, ending := range []string{"revoked", "expired"} {
		grant := f.grant(access.Support, map[string]time.Duration{"expired": 3 * time.Second}[ending])
		support := f
		support.token = grant.Token
		stream := bufio.NewReader(support.open("GET /api/stream", "").Body) //nolint:bodyclose // The fixture closes it.
		first, _ := stream.ReadString('}')
		f.contains(first, `data: {"revision":`)
		if ending == "revoked" {
			f.want(http.StatusOK, "POST /api/import", `{"run_id":"new","type":"tool_call"}`)
			if next, _ := stream.ReadString('}'); strings.TrimSpace(next) == first {
				t.Errorf("the revision is still %s", next)
			}
			f.want(http.StatusNoContent, "DELETE /api/tokens/"+grant.ID, "")
		}
		rest, _ := io.ReadAll(stream)
		f.contains(string(rest), access.ErrEnded.Error())
		// The gate is open, yet a token that has ended must not fall back to full access.
		support.want(http.StatusUnauthorized, "GET /api/runs", "")
	}
}

func TestGuards(t *testing.T) {
	f := newFixture(t)
	f.want(http.StatusForbidden, "GET /api/runs", "", "Host", "rebound.example")
	f.want(http.StatusForbidden, "DELETE /api/runs/bad", "", "Sec-Fetch-Site", "cross-site")
	f.want(http.StatusForbidden, "POST /api/import", `{"type":"x"}`, "Origin", "http://other.example")
	f.want(http.StatusOK, "GET /api/runs/bad", "", "Authorization", "Basic Zm9yOnByb3h5")
	f.want(http.StatusNotFound, "GET /api/nothing", "")
	page := f.send("GET /", "")
	f.contains(page.header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
	f.want(http.StatusNotModified, "GET /", "", "If-None-Match", page.header.Get("ETag"))
}

func TestHealth_FailsWithTheStore(t *testing.T) {
	f := newFixture(t)
	f.store.Close()
	f.want(http.StatusServiceUnavailable, "GET /healthz", "")
}
