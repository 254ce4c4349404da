package api

import (
	"net/http"
	"testing"

	"github.com/agentcol/agentcol/internal/check"
	"github.com/agentcol/agentcol/internal/tokenuse"
)

func TestCheck(t *testing.T) {
	f := newFixture(t)
	for params, want := range map[string]check.Counts{
		"":                                     {Unjudged: 2},
		"strict=true":                          {Failed: 2},
		"max_tokens=200":                       {Passed: 1, Failed: 1},
		"max_cost=0.001&where=agent=shop":      {Passed: 1},
		"max_duration=1s":                      {Failed: 2},
		"no_finding=tool_loop,empty_retrieval": {Passed: 1, Failed: 1},
	} {
		if got := fetch[check.Report](f, "GET /api/check?"+params, ""); got.Counts != want || got.Passed != (want == check.Counts{Passed: 1}) {
			t.Errorf("%s: got %+v", params, got)
		}
	}
	for _, params := range []string{"max_cost=", "max_cost=-1", "max_tokens=1.5", "tools=", "no_finding=oops", "format=csv", "baseline=x"} {
		f.want(http.StatusBadRequest, "GET /api/check?"+params, "")
	}
}

func TestTokenUse(t *testing.T) {
	f := newFixture(t)
	for path, want := range map[string]int64{
		"runs/bad/tokens": 100, "token-use": 600, "token-use?where=agent=desk": 500, "token-use?limit=1&sort=duration": 100,
	} {
		if got := fetch[tokenuse.Report](f, "GET /api/"+path, ""); got.InputTokens != want || !got.Estimated {
			t.Errorf("%s: got %+v", path, got)
		}
	}
	f.want(http.StatusNotFound, "GET /api/runs/nobody/tokens", "")
	for _, params := range []string{"points=1", "limit=0", "sort=name"} {
		f.want(http.StatusBadRequest, "GET /api/token-use?"+params, "")
	}
}
