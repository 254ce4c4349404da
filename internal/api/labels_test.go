package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
)

func TestLabels_AreSetMaskedAndTakenAway(t *testing.T) {
	f := newFixture(t, closedGate).as(access.Operator)
	const route = "POST /api/runs/goo/labels"
	f.want(http.StatusOK, route, `{"name":"score","value":0}`)
	run := fetch[model.Run](f, route, `{"name":"outcome","value":"good","note":"token=abcd1234efgh5678"}`)
	if label := run.LabelDetails[0]; term.Pairs(run.Labels) != "outcome=good · score=0" || label.Note != "token=***" || label.Source != "operator-user" {
		t.Errorf("got %+v", run.LabelDetails)
	}
	run = fetch[model.Run](f, route, `{"name":"outcome","value":""}`)
	if len(run.Labels) != 1 {
		t.Errorf("got %v", run.Labels)
	}
	for _, body := range []string{``, `{"name":"a"}`, `{"name":"a=b","value":1}`, `{"name":"a","value":[1]}`} {
		f.want(http.StatusBadRequest, route, body)
	}
	f.want(http.StatusNotFound, "POST /api/runs/other/labels", `{"name":"a","value":1}`)
}

func TestParams_AreNeverIgnored(t *testing.T) {
	f := newFixture(t)
	patterns := map[string]bool{}
	for _, route := range f.server.routes() {
		patterns[route.pattern] = true
		if strings.Contains(route.pattern, " /api/") {
			f.contains(f.want(http.StatusBadRequest, route.pattern+"?version=1", ""), `unknown parameter \"version\"`)
		}
	}
	for pattern := range routeParams {
		if !patterns[pattern] {
			t.Errorf("%s is no route", pattern)
		}
	}
	for _, params := range []string{"where=version", "agent=a&agent=b", "agent=a;user=b", "where=a=%zz"} {
		f.want(http.StatusBadRequest, "GET /api/runs?"+params, "")
	}
	if runs := fetch[[]model.Run](f, "GET /api/runs?where=version=Canary+2&where=tool=pay", ""); len(runs) != 1 {
		t.Errorf("got %v", runs)
	}
}

func TestSupport_CannotSelectByContent(t *testing.T) {
	f := newFixture(t, closedGate).as(access.Support)
	needed := map[string]string{"GET /api/compare": "at=2026-01-02&"}
	for pattern, params := range routeParams {
		for _, condition := range []string{"version=1", "version!=", "label.comment=x", "label.comment="} {
			if strings.Contains(params, "where") {
				f.want(http.StatusForbidden, pattern+"?"+needed[pattern]+"where="+condition, "")
			}
		}
	}
	for _, path := range []string{"stats?by=version", "stats?by=label.comment", "overview?by=version", "compare?by=version&a=1&b=2", "compare?by=version"} {
		f.want(http.StatusForbidden, "GET /api/"+path, "")
	}
	if runs := fetch[[]model.Run](f, "GET /api/runs?where=label.outcome=bad", ""); len(runs) != 1 || term.Pairs(runs[0].Labels) != "outcome=bad" {
		t.Errorf("got %v", runs)
	}
}
