package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestSpan_MarksWhatLooksLikeAnAgent(t *testing.T) {
	for want, attrs := range map[string]kv{
		`{model: ["app.model"], input_tokens: ["app.tokens.in"], output_tokens: ["app.tokens.out"]}`: {"app.model": "ours", "app.tokens.in": 5, "app.tokens.out": "2"},
		`{model: ["acme.modelName"]}`:                       {"acme.modelName": "anthropic/claude-sonnet-4-5"},
		`{input_tokens: ["promptTokens"]}`:                  {"promptTokens": 12},
		`{usage: ["x.usage"]}`:                              {"x.usage": `{"input_tokens":3}`},
		`{input: ["chat.messages"]}`:                        {"chat.messages": `[{"role":"user","content":"hi"}]`},
		`{output: ["my.completion"], input: ["my.prompt"]}`: {"my.prompt": "Say hi", "my.completion": "hi"},
	} {
		check(t, spanCase{about: want, scope: "acme", attrs: attrs, want: kv{attr.Kind: nil, attr.UnrecognisedScope: "acme"}})
		if got := attr.Mapping(readerIn("", Mapping{}).Span(spanCase{attrs: attrs}.span()).Unrecognised); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSpan_LeavesOtherSpansUnmarked(t *testing.T) {
	for about, attrs := range map[string]kv{
		"HTTP":       {"http.request.method": "POST", "url.full": "https://api.openai.com/v1/chat/completions", "http.response.header.x-ratelimit-remaining-tokens": 9},
		"a database": {"db.system": "postgresql", "db.query.text": "SELECT prompt, tokens FROM models", "prisma.model": "User", "memory.usage": 5},
		"a login":    {"oauth.prompt": "consent", "auth.token.expires_in": 3600, "token.cache.hit": 1, "device.model.name": "Pixel"},
		"a car":      {"car.model": "Model 3", "page.token": "abc"},
		"a queue":    {"messaging.batch.messages": 4, "ratelimit.tokens": 10},
	} {
		check(t, spanCase{about: about, attrs: attrs, want: kv{attr.Unrecognised: nil}})
	}
}

func TestSpan_AGatewaysMappingRemovesTheMark(t *testing.T) {
	span := spanCase{attrs: kv{"app.model": "gpt-4o"}}.span()
	readerIn("", Mapping{}).Span(span)
	readerIn("", Mapping{Attributes: map[string][]string{"model": {"app.model"}}}).Span(span)
	assertHas(t, snapshot(span), kv{attr.Kind: "llm", attr.Unrecognised: nil, attr.UnrecognisedScope: nil})
}
