package query_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/querytest"
)

func shop(t *testing.T) query.Database {
	return querytest.Load(t,
		querytest.Events("a", `"type":"run_start","agent":"shop","user_id":"ann","session_id":"s1","attributes":{"version":1.10,"tags":["beta","eu"],"user":"x=y"}`,
			`"type":"llm_call","model":"m1"`, `"type":"tool_call","tool":"pay","error":"declined"`, `"type":"run_end","status":"failed"`,
			`"type":"label","name":"score","value":0.25`, `"type":"label","name":"outcome","value":"bad"`),
		querytest.Events("b", `"type":"run_start","agent":"shop","session_id":"s1","attributes":{"version":"1.1","tags":["eu"]}`,
			`"type":"llm_call","model":"m1"`, `"type":"llm_call","model":"m2"`, `"type":"run_end"`, `"type":"label","name":"score","value":1.0`),
		querytest.Events("c", `"type":"tool_call","tool":"ls","agent":"desk","attributes":{"task":"`+strings.Repeat("long ", 80)+`"}`, `"type":"run_end"`))
}

func TestWhere_SelectsRuns(t *testing.T) {
	db := shop(t)
	a, err := db.Run(t.Context(), "a")
	if err != nil {
		t.Fatal(err)
	}
	for conditions, want := range map[string]string{
		"version=1.10": "a", "version=1.1": "b", "version!=1.1": "a c", "version=": "c", "version!=": "a b", "version = 1.1": "b", "Version=1.1": "",
		"tags=eu": "a b", "tags=beta": "a", "tags=beta,eu": "a", "tags=eu&tags!=beta": "b", "attribute.user=x=y": "a",
		"task=" + strings.Repeat("long ", 80): "c", "task=" + strings.Repeat("long ", 81): "",
		"label.outcome=bad": "a", "label.outcome!=bad": "b c", "label.outcome=": "b c", "label.score=1.00": "b",
		"label.score<1": "a", "label.score<=1": "a b", "label.score>0.25": "b", "label.score>=2.5e-1": "a b", "label.outcome>0": "",
		"agent=shop": "a b", "agent!=shop": "c", "user=ann": "a", "user=": "b c", "session=s1": "a b", "session!=s1": "c", "session=": "c", "session=other": "",
		"status=failed": "a", "status!=failed": "b c", "model=m1": "a b", "model!=m2": "a c", "model=": "c", "model=m1&model=m2": "b", "tool=ls": "c", "tool=": "b",
		"finding=tool_error": "a", "finding=error": "a", "finding!=warn": "a b c", "finding=": "b c", "issue=" + a.Issues[0]: "a", "issue=": "b c", "issue=000000000000": "",
	} {
		where, err := query.ParseWhere(strings.Split(conditions, "&")...)
		if err != nil {
			t.Fatal(err)
		}
		f := query.Filter{Where: where}
		runs, _, runsErr := db.Runs(t.Context(), f)
		var listed, profiled, wantSessions, gotSessions []string
		var calls int64
		for _, run := range runs {
			listed, wantSessions, calls = append(listed, run.Ref), append(wantSessions, run.SessionRef), calls+run.LLMCalls+run.ToolCalls
		}
		profilesErr := db.Profiles(t.Context(), f, 0, func(p *query.Profile) { profiled = append(profiled, p.Ref) })
		sessions, _, sessionsErr := db.Sessions(t.Context(), f)
		for _, s := range sessions {
			gotSessions = append(gotSessions, s.Ref)
		}
		overview, overviewErr := db.Overview(t.Context(), query.Period{Where: where})
		if err := errors.Join(runsErr, profilesErr, sessionsErr, overviewErr); err != nil {
			t.Fatal(err)
		}
		if sorted(listed) != want || sorted(profiled) != want || sorted(gotSessions) != sorted(wantSessions) {
			t.Errorf("%s: got the runs %v, profiles %v and sessions %v; want %q", conditions, listed, profiled, gotSessions, want)
		}
		if total := overview.Total; total.Runs != int64(len(runs)) || total.LLMCalls+total.ToolCalls != calls {
			t.Errorf("%s: the overview has %+v", conditions, total)
		}
	}
}

func sorted(refs []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(refs))), " ")
}

func TestParseWhere_RefusesWhatItWouldMisread(t *testing.T) {
	for _, text := range []string{"", "version", "=1", "!=1", "label.=1", "version==1", "version<>1", "version<2", "label.score<high", "status=broken", "finding=tool_eror", "issue=9dac"} {
		if _, err := query.ParseWhere(text); !errors.Is(err, query.ErrInvalid) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzParseWhere(f *testing.F) {
	for _, text := range []string{"a=b", "label.x>=1e3", "attribute.day!=", "attribute.label.x=1", "a!b=c"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := query.ParseWhere(text)
		if err != nil || strings.HasSuffix(first[0].Name, "!") || strings.HasPrefix(first[0].Value, "=") {
			return
		}
		if again, err := query.ParseWhere(first[0].String()); err != nil || again[0] != first[0] {
			t.Errorf("%q is %+v, which is read back as %+v, %v", text, first, again, err)
		}
	})
}
