package dialect

import (
	"maps"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/price"
)

var (
	callDay = pcommon.NewTimestampFromTime(time.Date(2026, time.December, 30, 12, 0, 0, 0, time.UTC))
	// o3Day is before o3's price fell to a fifth.
	o3Day = pcommon.NewTimestampFromTime(time.Date(2025, time.May, 20, 12, 0, 0, 0, time.UTC))
)

// modelCall makes a model span with attributes on top of the model's name.
func modelCall(name string, attrs kv) (ptrace.Traces, ptrace.Span) {
	td := ptrace.NewTraces()
	span := td.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	span.SetStartTimestamp(callDay)
	all := kv{attr.Operation: "chat", attr.RequestModel: name}
	maps.Copy(all, attrs)
	fill(span.Attributes(), all)
	return td, span
}

// counted gives attributes with 10,000 tokens in and 1,000 out.
func counted(attrs kv) kv {
	all := kv{attr.InputTokens: 10_000, attr.OutputTokens: 1000}
	maps.Copy(all, attrs)
	return all
}

// costOf writes a record's cost, with "≥" for a bound, and its source if that is not a list.
func costOf(attrs pcommon.Map) string {
	text := Text(Get(attrs, attr.Cost))
	if Get(attrs, attr.CostBound).Str() != "" {
		text = "≥" + text
	}
	if Get(attrs, attr.CostReported).Bool() {
		return text + " reported"
	}
	if source := Get(attrs, attr.CostPrices).Str(); !strings.HasPrefix(source, "20") {
		return strings.TrimSpace(text + " " + source)
	}
	return text
}

func TestCost_FollowsTheBill(t *testing.T) {
	const sonnet, tokens = "claude-sonnet-4-6", `"input_tokens":10000,"output_tokens":1000`
	usage := func(members string) kv { return kv{"gen_ai.usage": "{" + members + "}"} }
	reply := func(members string) kv {
		return counted(kv{"openinference.span.kind": "LLM", "output.mime_type": "application/json", "output.value": "{" + members + "}"})
	}
	langChain := func(kwargs string) kv { return reply(`"generations":[[{"message":{"kwargs":{` + kwargs + `}}}]]`) }
	for about, c := range map[string]struct {
		model string
		attrs kv
		want  string
	}{
		"Anthropic's usual object": {sonnet, usage(tokens + `,"cache_creation":{"ephemeral_1h_input_tokens":0},"service_tier":"standard","inference_geo":"global","speed":"standard"`), "0.045"},
		"its one-hour writes":      {sonnet, usage(`"input_tokens":0,"output_tokens":0,"cache_creation_input_tokens":1000,"cache_creation":{"ephemeral_1h_input_tokens":600}`), "0.0051"},
		"its batch in the US":      {sonnet, usage(tokens + `,"service_tier":"batch","inference_geo":"us"`), "0.02475"},
		"its fast mode":            {"claude-opus-5-5", usage(tokens + `,"speed":"fast","service_tier":"standard"`), "0.12"},
		"its searches":             {sonnet, usage(tokens + `,"server_tool_use":{"web_search_requests":2,"web_fetch_requests":5}`), "0.065"},
		"Bedrock's one-hour writes": {"global.anthropic." + sonnet,
			usage(`"inputTokens":0,"outputTokens":0,"cacheWriteInputTokens":1000,"cacheDetails":[{"ttl":"1h","inputTokens":600},{"ttl":"5m","inputTokens":400}]`), "0.0051"},
		"Bedrock's tier": {"amazon.nova-pro-v1:0", reply(`"usage":{"inputTokens":10000,"outputTokens":1000},"serviceTier":{"type":"flex"}`), "0.0056"},

		"OpenAI's realtime audio": {"gpt-realtime", usage(`"input_tokens":1000,"output_tokens":100,"output_token_details":{"audio_tokens":100},
			"input_token_details":{"audio_tokens":800,"cached_tokens":500,"cached_tokens_details":{"audio_tokens":400}}`), "0.0198"},
		"its seconds": {"whisper-1", usage(`"type":"duration","seconds":90`), "0.009"},
		"its hosted tools": {"gpt-5.4", reply(`"id":"resp_1","service_tier":"flex","output":[{"type":"web_search_call","action":{"type":"search"}},
			{"type":"web_search_call","action":{"type":"open_page"}},{"type":"file_search_call"}]`), "0.0325"},
		"its own count of searches": {"gpt-5.4", reply(`"id":"resp_1","output":[{"type":"web_search_call"}],"tool_usage":{"web_search":{"num_requests":3}}`), "0.07"},
		"its code interpreter":      {"gpt-5.4", reply(`"id":"resp_1","output":[{"type":"code_interpreter_call"}]`), "≥0.04"},

		"Gemini's image": {"gemini-2.5-flash-image",
			usage(`"promptTokenCount":0,"candidatesTokenCount":1300,"candidatesTokensDetails":[{"modality":"IMAGE","tokenCount":1290}]`), "0.038725"},
		"its tier":                     {"gemini-3.5-flash", usage(`"prompt_token_count":10000,"candidates_token_count":1000,"traffic_type":"ON_DEMAND_FLEX"`), "0.012"},
		"its queries":                  {"gemini-3.5-flash", reply(`"candidates":[{"groundingMetadata":{"webSearchQueries":["a","b"]}}]`), "0.052"},
		"Genkit's files are no tokens": {"gemini-2.5-flash-image", usage(`"inputTokens":0,"outputTokens":1000,"outputImages":1`), "0.0025"},

		"OpenRouter's cost":     {"any", reply(`"choices":[],"usage":{` + tokens + `,"cost":0.5,"cost_details":{"upstream_inference_cost":0.5}}`), "0.5 reported"},
		"with the user's key":   {"any", usage(tokens + `,"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":5}`), "5.25 reported"},
		"Perplexity's":          {"sonar", usage(tokens + `,"cost":{"request_cost":0.25,"total_cost":0.5}`), "0.5 reported"},
		"xAI's":                 {"grok-3", usage(tokens + `,"cost_in_usd_ticks":5000000000`), "0.5 reported"},
		"and from its SDK":      {"grok-3", counted(kv{"gen_ai.usage.cost_in_usd_ticks": 5_000_000_000}), "0.5 reported"},
		"an answer is no reply": {sonnet, reply(`"service_tier":"batch","usage":{"cost":0}`), "0.045"},

		"the tier served, not asked": {"gpt-5.4", counted(kv{"openai.request.service_tier": "priority", "openai.response.service_tier": "default"}), "0.04"},
		"the tier asked for":         {"gpt-5.4", counted(kv{"openai.request.service_tier": "flex"}), "0.02"},
		"a tier with no rate":        {sonnet, counted(kv{"gen_ai.openai.response.service_tier": "scale"}), "≥"},
		"a regional host":            {"gpt-5.4", counted(kv{"gen_ai.openai.api_base": "https://eu.api.openai.com/v1/"}), "0.044"},
		"Ollama's port":              {"deepseek-r1", counted(kv{"server.address": "localhost", "server.port": 11434}), ""},
		"the conventions' audio":     {"gpt-audio", counted(kv{"gen_ai.usage.audio.input_tokens": 2000}), "0.094"},
		"their hosted tools":         {sonnet, counted(kv{attr.OutputMessages: `[{"role":"assistant","parts":[{"type":"server_tool_call","name":"web_search"}]}]`}), "≥0.045"},
		"OpenInference's audio":      {"gpt-audio", counted(kv{"llm.token_count.completion_details.audio": 1000}), "0.089"},
		"Pydantic AI's searches":     {sonnet, counted(kv{"gen_ai.usage.details.web_search_requests": 1}), "0.055"},
		"LangChain's tier":           {"gpt-5.4", langChain(`"usage_metadata":{` + tokens + `,"input_token_details":{"priority":10000}}`), "0.08"},
		"its OpenRouter cost":        {"any", langChain(`"response_metadata":{"token_usage":{"cost":0.5}}`), "0.5 reported"},
		"Langfuse's one-hour writes": {sonnet, kv{"langfuse.observation.usage_details": `{"input":0,"output":0,"input_cache_creation_1h":1000}`}, "0.006"},
		"the AI SDK's tier":          {"gpt-5.4", counted(kv{"ai.response.providerMetadata": `{"openai":{"serviceTier":"priority"}}`}), "0.08"},
		"its raw usage":              {sonnet, counted(kv{"ai.response.providerMetadata": `{"anthropic":{"usage":{"server_tool_use":{"web_search_requests":1}}}}`}), "0.055"},

		"a long call":            {"gpt-5.4", counted(kv{attr.InputTokens: 300_000}), "1.5225"},
		"an agent's sum":         {"gpt-5.4", counted(kv{attr.InputTokens: 300_000, attr.Operation: "invoke_agent"}), "≥0.765"},
		"a bound from an export": {sonnet, counted(kv{"gen_ai.usage.cost": 0.5, "cost_bound": "why"}), "≥0.5 reported"},
		"an own price":           {"m", counted(nil), "0.02 own"},
	} {
		td, span := modelCall(c.model, c.attrs)
		labeler := NewLabeler(Mapping{}, testPrices)
		label := func() { labeler.NewReader().Span(span) }
		for i, pass := range []func(){label, label, func() { labeler.RelabelTraces(td) }} {
			pass()
			if got := costOf(span.Attributes()); got != c.want {
				t.Errorf("%s, pass %d: got %q, want %q", about, i+1, got, c.want)
			}
		}
	}
}

func TestCost_IsThatOfTheCallsDay(t *testing.T) {
	r := readerIn("", Mapping{})
	_, span := modelCall("o3", counted(nil))
	record := plog.NewLogRecord()
	span.Attributes().CopyTo(record.Attributes())
	record.SetEventName("gen_ai.client.inference.operation.details")
	record.SetTimestamp(o3Day)
	span.SetStartTimestamp(o3Day)
	r.Span(span)
	r.Log(record)
	if got := costOf(span.Attributes()) + " " + costOf(record.Attributes()); got != "0.14 0.14" {
		t.Errorf("got %s for a span and a log record", got)
	}
}

func TestCost_AnAnnouncementBringsItsRates(t *testing.T) {
	span := spanCase{name: "llm_call", attrs: kv{"run_id": "r", "step_id": "s", "phase": "start", "model": "m"}}.span()
	readerIn(attr.EventScope, Mapping{}).Span(span)
	if got := Get(span.Attributes(), attr.Rates).AsString(); got != "[1,10,0.1,2]" {
		t.Errorf("got the rates %s", got)
	}
}

func TestCost_WhenRelabelled(t *testing.T) {
	const luna = "gpt-5.6-luna" // $0.016 by the first release's list, and $0.0032 by today's.
	for about, c := range map[string]struct {
		model  string
		stored kv
		want   string
	}{
		"the first release's list price goes": {luna, kv{attr.Cost: 0.016}, "0.0032"},
		"any other of its costs was an own":   {luna, kv{attr.Cost: 0.5}, "0.5 own"},
		"a price that today's list lacks":     {"gpt-4o-fast", kv{attr.Cost: 0.0595}, "0.0595 format 1"},
		"a later list's price goes":           {luna, kv{attr.Cost: 0.5, attr.CostPrices: "2026-01-01", attr.CostBound: "why"}, "0.0032"},
		"unless there is no other":            {"acme", kv{attr.Cost: 0.5, attr.CostPrices: "2026-01-01", attr.CostBound: "why"}, "≥0.5"},
		"an own price stays":                  {luna, kv{attr.Cost: 0.5, attr.CostPrices: "own"}, "0.5 own"},
		"unless there is a new one":           {"m", kv{attr.Cost: 0.5, attr.CostPrices: "own"}, "0.02 own"},
		"a reported cost stays":               {"m", kv{attr.Cost: 0.5, attr.CostReported: true}, "0.5 reported"},
		"one that was overlooked is found":    {luna, kv{attr.Cost: 0.016, "gen_ai.usage.cost_in_usd_ticks": 5e9}, "0.5 reported"},
		"a rate that was missing is found":    {luna, kv{attr.CostBound: "why"}, "0.0032"},
	} {
		td, span := modelCall(c.model, counted(c.stored))
		span.Attributes().PutStr(attr.Kind, "llm")
		for pass := range 2 {
			NewLabeler(Mapping{}, testPrices).RelabelTraces(td)
			if got := costOf(span.Attributes()); got != c.want {
				t.Errorf("%s, pass %d: got %q, want %q", about, pass+1, got, c.want)
			}
		}
	}
}

func FuzzBill(f *testing.F) {
	f.Add(`{"input_tokens":5,"output_tokens":1,"cost":1e999,"server_tool_use":{"web_search_requests":1e300},"cacheDetails":[{"ttl":"1h","inputTokens":-1}]}`)
	f.Fuzz(func(t *testing.T, usage string) {
		_, span := modelCall("claude-sonnet-4-6", kv{"gen_ai.usage": usage})
		NewLabeler(Mapping{}, price.Builtin()).NewReader().Span(span)
		if usd := Get(span.Attributes(), attr.Cost).Double(); !(usd >= 0 && usd <= 2*maxCount) {
			t.Errorf("got $%v", usd)
		}
	})
}
