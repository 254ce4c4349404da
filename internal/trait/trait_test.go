package trait_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/querytest"
	"github.com/agentcol/agentcol/internal/term"
	"github.com/agentcol/agentcol/internal/trait"
)

const traceID = "0102030405060708090a0b0c0d0e0f10"

// attrs writes OTLP attributes from keys and values in turn. A value that starts with "Value" is written as it is.
func attrs(pairs ...string) string {
	var list []string
	for i := 0; i < len(pairs); i += 2 {
		value := fmt.Sprintf(`"stringValue":%q`, pairs[i+1])
		if strings.Contains(pairs[i+1], `Value":`) {
			value = pairs[i+1]
		}
		list = append(list, fmt.Sprintf(`{"key":%q,"value":{%s}}`, pairs[i], value))
	}
	return `"attributes":[` + strings.Join(list, ",") + "]"
}

// span gives a request of one span, which lasts from id seconds to 100 less id.
func span(resource string, id, parent int, fields string) string {
	parentID := ""
	if parent != 0 {
		parentID = fmt.Sprintf("%016x", parent)
	}
	return fmt.Sprintf(`{"resourceSpans":[{"resource":{%s},"scopeSpans":[{"spans":[{"traceId":%q,"spanId":"%016x","parentSpanId":%q,"name":"s",`+
		`"startTimeUnixNano":"%d000000000","endTimeUnixNano":"%d000000000",%s}]}]}]}`, resource, traceID, id, parentID, 1_798_000_000+id, 1_798_000_100-id, fields)
}

func evaluation(pairs ...string) string {
	return fmt.Sprintf(`{"resourceLogs":[{"resource":{%s},"scopeLogs":[{"logRecords":[{"traceId":%q,"spanId":"%016x","timeUnixNano":"1798009999000000000","eventName":%q,%s}]}]}]}`,
		attrs("service.name", "judge", "service.version", "9"), traceID, 3, trait.Evaluation, attrs(pairs...))
}

func onlyRun(t *testing.T, texts ...string) model.Run {
	t.Helper()
	runs, _, err := querytest.Load(t, texts...).Runs(t.Context(), query.Filter{})
	if err != nil || len(runs) != 1 {
		t.Fatal(len(runs), err)
	}
	runs[0].Revision = 0
	return runs[0]
}

func TestTraits_OfSpansInAnyOrder(t *testing.T) {
	gateway := attrs("service.name", "gateway", "service.version", "7")
	app := attrs("service.name", "shop", "service.version", "1.4", "deployment.environment.name", "prod", "process.pid", "1", "telemetry.sdk.name", "otel", "tier", "none")
	requests := []string{
		span(gateway, 1, 0, attrs("http.request.method", "POST", "app.tenant", "acme", "api_key", "hunter2hunter2", "essay", strings.Repeat("word ", 60))),
		span(app, 2, 1, attrs("gen_ai.operation.name", "invoke_agent", "tier", "gold", "app.tenant", "inner", "session.id", "s1",
			"metadata", `{"plan":{"seats":3},"langgraph_step":1,"thread_id":"s1"}`, "tag.tags", `"arrayValue":{"values":[{"stringValue":"beta"},{"stringValue":"graph:step:1"},{"stringValue":"eu"}]}`)),
		span(app, 3, 2, attrs("gen_ai.operation.name", "chat", "gen_ai.request.model", "m", "attempt", "2", "metadata", `{"of_the_step":1}`, "langfuse.trace.metadata.customer", `"globex"`)+
			`,"events":[{"name":"gen_ai.evaluation.result",`+attrs("gen_ai.evaluation.name", "tone", "gen_ai.evaluation.score.label", "polite")+`}]`),
		span(app, 4, 2, attrs("gen_ai.operation.name", "invoke_agent", "of_the_inner_agent", "1")),
		evaluation("gen_ai.evaluation.name", "relevance", "gen_ai.evaluation.score.value", `"doubleValue":0.5`, "gen_ai.evaluation.score.label", "pass", "gen_ai.evaluation.explanation", "close"),
		evaluation("gen_ai.evaluation.name", "outcome", "gen_ai.evaluation.score.value", `"intValue":"0"`, "gen_ai.evaluation.score.label", "bad"),
		evaluation("gen_ai.evaluation.name", "broken", "error.type", "timeout"),
	}
	want := onlyRun(t, requests...)
	if got := term.Pairs(want.Attributes); got != "api_key=*** · app.tenant=acme · customer=globex · deployment.environment.name=prod · plan.seats=3 · service.version=1.4 · tags=beta,eu · tier=gold" {
		t.Error(got)
	}
	if got := term.Pairs(want.Labels); got != "outcome=bad · relevance=0.5 · relevance.label=pass · tone=polite" || want.LabelDetails[1].Note != "close" {
		t.Error(got, want.LabelDetails)
	}
	if want.DurationMS != 98_000 || want.Steps != 3 || want.Status != model.RunCompleted {
		t.Errorf("the evaluations changed the run: %+v", want)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5 {
		random.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
		if diff := cmp.Diff(want, onlyRun(t, append(requests, requests...)...)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestLabels_ChangeNothingElse(t *testing.T) {
	steps := querytest.Events("r", `"type":"run_start","attributes":{"stage":"early"}`, `"type":"llm_call","model":"gpt-4o","usage":{"input_tokens":9},"attributes":{"stage":"late"}`)
	label := func(day int, fields string) string {
		return fmt.Sprintf(`{"type":"label","run_id":"r","timestamp":"2027-01-%02dT00:00:00Z","latency_ms":5000,"agent":"judge","session_id":"other","status":"error",%s}`, day, fields)
	}
	want := onlyRun(t, steps)
	got := onlyRun(t, label(3, `"name":"outcome","value":"good","note":"password=hunter2hunter2"`), steps, label(2, `"name":"outcome","value":"bad"`),
		label(2, `"name":"gone","value":1`), label(3, `"name":"gone","value":""`), label(2, `"name":"sure","value":true`))
	if pairs := term.Pairs(got.Labels); pairs != "outcome=good · sure=true" || got.LabelDetails[0].Note != "password=***" || got.Attributes["stage"] != "late" {
		t.Error(pairs, got.LabelDetails, got.Attributes)
	}
	got.Labels, got.LabelDetails = want.Labels, nil
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if runs, _, _ := querytest.Load(t, label(1, `"name":"early","value":1`)).Runs(t.Context(), query.Filter{}); len(runs) != 0 {
		t.Errorf("a label alone made the run %+v", runs)
	}
}

func TestAttributes_AreBounded(t *testing.T) {
	var events []string
	for i := range 3 {
		members := fmt.Sprintf(`"%s":1,"a":"%s"`, strings.Repeat("k", trait.MaxKey+1), strings.Repeat("é ", 500))
		for n := range 500 {
			members += fmt.Sprintf(`,"k%d_%d":%d`, i, n, n)
		}
		events = append(events, `"type":"tool_call","attributes":{`+members+`}`)
	}
	got := onlyRun(t, querytest.Events("r", events...)).Attributes
	if len(got) != trait.MaxPerRun || len(got["a"]) > trait.MaxValue || !strings.HasPrefix(got["a"], "é é") {
		t.Error(len(got), got["a"])
	}
}
