package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/diagnose"
	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

func TestLists_FilterSortAndPage(t *testing.T) {
	f := newFixture(t)
	for query, want := range map[string]string{
		"": "good/1 bad", "order=asc": "bad good/1", "sort=duration": "bad good/1", "sort=tokens": "good/1 bad",
		"agent=shop": "bad", "user=u2": "good/1", "status=failed": "bad", "finding=tool_error": "bad", "id=goo": "good/1", "session=s1": "bad",
		"since=2026-01-02": "good/1", "until=2026-01-02T00:00:00Z": "bad", "since=1h": "", "limit=1&offset=1": "bad", "offset=9": "",
	} {
		var refs []string
		for _, run := range fetch[[]model.Run](f, "GET /api/runs?"+query, "") {
			refs = append(refs, run.Ref)
		}
		if got := strings.Join(refs, " "); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	for request, want := range map[string]string{
		"/api/sessions?limit=1&sort=cost": `</api/sessions?limit=1&offset=1&sort=cost>; rel="next"`,
		"/api/sessions?limit=1&offset=1":  `</api/sessions?limit=1&offset=0>; rel="prev"`,
		"/api/runs/bad?limit=4":           `</api/runs/bad?limit=4&offset=4>; rel="next"`,
		"/api/runs":                       "",
	} {
		if got := f.send("GET "+request, "").header.Get("Link"); got != want {
			t.Errorf("%s: got Link %q, want %q", request, got, want)
		}
	}
}

func TestBadRequests_NameTheirCause(t *testing.T) {
	f := newFixture(t)
	for _, c := range [][3]string{
		{"GET /api/runs?limit=0", "", "limit"}, {"GET /api/runs?limit=1001", "", "1000"}, {"GET /api/runs?offset=-1", "", "offset"},
		{"GET /api/sessions?since=yesterday", "", "since"}, {"GET /api/runs?sort=size", "", "sort"}, {"GET /api/runs?order=up", "", "order"},
		{"GET /api/runs?status=fine", "", "status"}, {"GET /api/runs/bad?view=fat", "", "view"}, {"GET /api/runs/bad/export?format=pdf", "", "format"},
		{"GET /api/compare?a=bad", "", "two runs"}, {"GET /api/search", "", "search"},
		{"POST /api/tokens", "name=x", "JSON"}, {"POST /api/tokens", `{"name":"x","role":"root"}`, "role"},
		{"POST /api/tokens", `{"name":"x","role":"support","expires_in":"31d"}`, "30 days"},
		{"POST /api/tokens", `{"name":"x","role":"viewer","expires_in":"-1h"}`, "expires_in"},
		{"POST /api/runs/bad/diagnosis", `{"provider":"nobody"}`, "provider"},
		{"POST /api/runs/bad/diagnosis", `{"base_url":"http://127.0.0.1:1"}`, "base_url"},
	} {
		f.contains(f.want(http.StatusBadRequest, c[0], c[1]), `{"error":`, c[2])
	}
	for _, request := range []string{"GET /api/runs/zz", "GET /api/runs/bad/steps/zz", "GET /api/sessions/zz", "DELETE /api/runs/ba", "POST /api/runs/zz/stop"} {
		f.want(http.StatusNotFound, request, "")
	}
}

func TestRun_IsTheObjectOfShow_WholeOrInPages(t *testing.T) {
	f := newFixture(t)
	stored, err := f.store.Detail(t.Context(), "bad", query.WithContent)
	if err != nil {
		t.Fatal(err)
	}
	var want any
	if text, _ := json.Marshal(stored); json.Unmarshal(text, &want) != nil {
		t.Fatal("the stored run is not JSON")
	}
	if diff := cmp.Diff(want, fetch[any](f, "GET /api/runs/bad", "")); diff != "" {
		t.Error(diff)
	}
	var paged []model.Step
	for offset := 0; offset < 12; offset += 4 {
		paged = append(paged, fetch[model.RunDetail](f, fmt.Sprint("GET /api/runs/bad?limit=4&offset=", offset), "").Timeline...)
	}
	if diff := cmp.Diff(fetch[model.RunDetail](f, "GET /api/runs/bad", "").Timeline, paged); diff != "" {
		t.Error(diff)
	}
	f.contains(f.want(http.StatusOK, "GET /api/runs/bad", ""), "9007199254740993")
	if lean := f.want(http.StatusOK, "GET /api/runs/bad?view=lean", ""); strings.Contains(lean, "Canary question") || !strings.Contains(lean, `"tokens":120`) {
		t.Errorf("the lean form is %s", lean)
	}
}

func TestSearch_AsArrayAndAsStream(t *testing.T) {
	f := newFixture(t)
	if hits := fetch[[]model.Hit](f, "GET /api/search?q=北京", ""); len(hits) != 1 || hits[0].RunRef != "bad" {
		t.Errorf("got %+v", hits)
	}
	all := fetch[[]model.Hit](f, "GET /api/search?q=canary", "")
	if diff := cmp.Diff(all[2:4], fetch[[]model.Hit](f, "GET /api/search?q=canary&offset=2&limit=2", "")); diff != "" {
		t.Error(diff)
	}
	if stream := f.want(http.StatusOK, "GET /api/search?q=canary", "", "Accept", "text/event-stream"); strings.Count(stream, "data: ") != len(all) {
		t.Errorf("want %d events, got %s", len(all), stream)
	}
}

func TestExport_NamesTheFileSafely(t *testing.T) {
	got := newFixture(t).send("GET /api/runs/good%2F1/export?format=markdown", "").header.Get("Content-Disposition")
	if want := `attachment; filename="run-good_1.md"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUpload_KeepsGoodLinesAndNamesBadOnes(t *testing.T) {
	f := newFixture(t)
	result := fetch[importer.Result](f, "POST /api/import?name=a.jsonl", "{\"run_id\":\"new\",\"type\":\"tool_call\"}\n{\"run_id\":")
	if result.Accepted != 1 || len(result.Rejected) != 1 || result.Rejected[0].Line != 2 || result.Runs[0] != "new" {
		t.Errorf("got %+v", result)
	}
}

func TestDiagnosis_ShowsAModelsVerdictUntilTheRunChanges(t *testing.T) {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		verdict := `{"healthy":false,"first_bad_step":2,"what_went_wrong":"a","root_cause":"b","suggested_fix":"c","confidence":"high"}`
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":%q}}]}`, verdict)
	}))
	defer provider.Close()
	f := newFixture(t, func(s *Settings) { s.Diagnosis = &diagnose.ModelConfig{BaseURL: provider.URL, Model: "judge"} })
	if me := f.want(http.StatusOK, "GET /api/me", ""); strings.Contains(me, provider.URL) || !strings.Contains(me, `"providers":["custom",`) {
		t.Errorf("want names only, the configured one first: %s", me)
	}
	source := func() string { return fetch[diagnose.Result](f, "GET /api/runs/bad/diagnosis", "").Source }
	if got := source(); got != "rules" {
		t.Errorf("before asking, the source is %s", got)
	}
	fetch[diagnose.Result](f, "POST /api/runs/bad/diagnosis", `{"provider":"custom"}`)
	got := fetch[diagnose.Result](f, "GET /api/runs/bad/diagnosis", "")
	if step := fetch[model.RunDetail](f, "GET /api/runs/bad", "").Timeline[2]; got.Source != "judge" || got.StepID != step.ID {
		t.Errorf("got %+v, want judge's verdict on step %s", got, step.ID)
	}
	f.want(http.StatusOK, "POST /api/import", `{"run_id":"bad","type":"tool_call"}`)
	if got := source(); got != "rules" {
		t.Errorf("after a change, the source is %s", got)
	}
}
