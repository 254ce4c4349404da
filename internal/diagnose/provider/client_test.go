package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/diagnose/provider"
	"github.com/agentcol/agentcol/internal/diagnose/provider/providertest"
)

type answer = providertest.Answer

// setKeys gives every variable that an SDK or a preset reads a value that names it.
func setKeys(t *testing.T) {
	for _, name := range strings.Fields(`OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN
		DEEPSEEK_API_KEY GEMINI_API_KEY OPENROUTER_API_KEY OLLAMA_API_KEY AGENTCOL_LLM_API_KEY`) {
		t.Setenv(name, "from-"+name)
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Team: from-OPENAI_CUSTOM_HEADERS")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: from-ANTHROPIC_CUSTOM_HEADERS")
}

func ask(t *testing.T, c provider.Config) (provider.Reply, error) {
	t.Helper()
	c.Model = "m"
	client, err := provider.New(&c)
	if err != nil {
		t.Fatal(err)
	}
	return client.Ask(t.Context(), provider.Request{System: "Reply in JSON.", Turns: []string{"a", "b", "c"}, Schema: map[string]any{"type": "object", "additionalProperties": false}})
}

func TestClient_SendsOnlyItsOwnKeyAndFormat(t *testing.T) {
	setKeys(t)
	for name, want := range map[string]struct{ key, format string }{
		"openai": {"OPENAI_API_KEY", "json_schema"}, "anthropic": {"ANTHROPIC_API_KEY", "json_schema"}, "deepseek": {"DEEPSEEK_API_KEY", "json_object"},
		"gemini": {"GEMINI_API_KEY", "json_schema"}, "openrouter": {"OPENROUTER_API_KEY", "json_schema"}, "ollama": {"OLLAMA_API_KEY", "json_schema"},
		"": {"AGENTCOL_LLM_API_KEY", "json_schema"},
	} {
		server := providertest.New(t, answer{Text: "{}"})
		if reply, err := ask(t, provider.Config{Provider: name, BaseURL: server.URL + "/prefix"}); err != nil || reply.Text != "{}" {
			t.Fatalf("%s: got %+v, %v", name, reply, err)
		}
		got := server.Requests()[0]
		if headers := fmt.Sprint(got.Header); strings.Count(headers, "from-") != 1 || !strings.Contains(headers, "from-"+want.key) {
			t.Errorf("%s sent %s, want only %s", name, headers, want.key)
		}
		if format := got.Body.Get("response_format.type").Str + got.Body.Get("output_config.format.type").Str; format != want.format || !strings.HasPrefix(got.Path, "/prefix/") {
			t.Errorf("%s asked %s for format %q, want %q", name, got.Path, format, want.format)
		}
	}
}

func TestClient_SendsNoKeyToAnEndpointThatHasNone(t *testing.T) {
	setKeys(t)
	t.Setenv("AGENTCOL_LLM_API_KEY", "")
	server := providertest.New(t, answer{Text: "{}"})
	if _, err := ask(t, provider.Config{BaseURL: server.URL}); err != nil {
		t.Fatal(err)
	}
	if got := server.Requests()[0].Header.Values("Authorization"); got != nil {
		t.Errorf("sent Authorization %q", got)
	}
}

func TestClient_ExplainsFailures(t *testing.T) {
	setKeys(t)
	elsewhere := providertest.New(t, answer{})
	for _, name := range []string{"openai", "anthropic"} {
		key := strings.ToUpper(name) + "_API_KEY"
		for want, a := range map[string]answer{
			"rejected the key (HTTP 401): check " + key:          {Status: 401, Text: "Incorrect key: from-" + key},
			"(HTTP 403: no access for ***)":                      {Status: 403, Text: "no access for from-" + key},
			"or quota (HTTP 429: slow down): try again in 1m30s": {Status: 429, Text: "slow down", Header: http.Header{"Retry-After": {"90"}}},
			"no such model or path (HTTP 404: gone)":             {Status: 404, Body: `{"error":"gone"}`},
			"failed (HTTP 502): try again later":                 {Status: 502, Body: "<html>Bad Gateway</html>"},
			"(HTTP 400: \ufffd[2Jno)":                            {Status: 400, Text: "\x1b[2Jno"},
			"redirect":                                           {Status: 307, Header: http.Header{"Location": {elsewhere.URL + "/chat/completions"}}},
			"reported an error (HTTP 200: Overloaded)":           {Body: `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`},
			"reported an error (HTTP 200: no model)":             {Body: `{"error":"no model"}`},
			"or quota (HTTP 429: upstream)":                      {Body: `{"error":{"code":429,"message":"upstream"}}`},
			"failed (HTTP 503: busy)":                            {Body: `[{"error":{"code":503,"message":"busy"}}]`},
			"it is not JSON":                                     {Body: `{"choices":[{"message":{"content":"{}"}}],"content":[`},
			"timed out after 50ms":                               {Hang: true},
			"gave no usable reply (it has no":                    {Body: "{}"},
			"check the base URL":                                 {Body: "<html>", Header: http.Header{"Content-Type": {"text/html"}}},
			"more than 4 MiB":                                    {Text: strings.Repeat("x", 5<<20)},
		} {
			server := providertest.New(t, a)
			c := provider.Config{Provider: name, BaseURL: server.URL}
			if a.Hang {
				c.Timeout = 50 * time.Millisecond
			}
			if _, err := ask(t, c); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "from-") {
				t.Errorf("%s: got %v, want %q and no key", name, err, want)
			}
			if n := len(server.Requests()); n > 1 {
				t.Errorf("%s: %d requests for %q, want no retry", name, n, want)
			}
		}
		dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
		if _, err := ask(t, provider.Config{Provider: name, BaseURL: dropping.URL}); err == nil || !strings.Contains(err.Error(), "cannot reach") {
			t.Errorf("%s: got %v from a server that drops the connection", name, err)
		}
		dropping.Close()
	}
	if len(elsewhere.Requests()) > 0 {
		t.Error("a redirect was followed")
	}
}

func TestClient_TakesNoTextFromAChoiceThatFailed(t *testing.T) {
	for want, choice := range map[string]string{
		"failed (HTTP 502: provider went away)": `"error":{"code":502,"message":"provider went away"}`,
		"the model stopped with an error":       `"finish_reason":"error"`,
	} {
		server := providertest.New(t, answer{Body: `{"choices":[{"message":{"content":"{}"},` + choice + `}]}`})
		if reply, err := ask(t, provider.Config{BaseURL: server.URL}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %+v, %v, want %q", reply, err, want)
		}
	}
}

func TestClient_ReadsReplies(t *testing.T) {
	setKeys(t)
	for _, c := range []struct{ provider, body, flaw string }{
		{"openai", "\n \n" + `{"error":null,"choices":[{"error":null,"message":{"content":"{}"}}]}`, ""},
		{"openai", `{"choices":[{"message":{"content":[{"type":"thinking","text":"hm"},{"type":"text","text":"{}"}]}}]}`, ""},
		{"openai", `{"choices":[{"message":{"content":"{}"},"finish_reason":"length"}]}`, "cut off"},
		{"openai", `{"choices":[{"message":{"content":"{}","refusal":"no"},"finish_reason":"stop"}]}`, "declined"},
		{"anthropic", `{"content":[{"type":"text","text":"{"},{"type":"text","text":"}"}],"stop_reason":"model_context_window_exceeded"}`, "cut off"},
		{"anthropic", `{"content":[{"type":"text","text":"{}"}],"stop_reason":"refusal"}`, "declined"},
	} {
		reply, err := ask(t, provider.Config{Provider: c.provider, BaseURL: providertest.New(t, answer{Body: c.body}).URL})
		if err != nil || reply.Text != "{}" || !strings.Contains(reply.Flaw, c.flaw) || (c.flaw == "") != (reply.Flaw == "") {
			t.Errorf("%s: got %+v, %v", c.body, reply, err)
		}
	}
}

func TestClient_AsksAgainWithoutAFormatThatIsRefused(t *testing.T) {
	server := providertest.New(t, answer{Status: 400, Text: "This response_format type is unavailable now"}, answer{Text: "{}"})
	permits := 0
	reply, err := ask(t, provider.Config{BaseURL: server.URL, Permit: func() error { permits++; return nil }})
	if err != nil || reply.Text != "{}" || permits != 2 || server.Requests()[1].Body.Get("response_format").Exists() {
		t.Errorf("got %+v, %v after %d permits", reply, err, permits)
	}
}

func TestConfig_Validate(t *testing.T) {
	for want, c := range map[string]provider.Config{
		"unknown provider: choose anthropic": {Provider: "opeani"},
		"needs a provider":                   {Model: "m"},
		"no default model":                   {Provider: "ollama"},
		"must start with http":               {BaseURL: "models.test:8000", Model: "m"},
		"no user, password or query":         {BaseURL: "https://u:p@models.test", Model: "m"},
		"from 6000 to":                       {Provider: "openai", MaxPromptBytes: 10},
		"short name or tag":                  {Provider: "openai", Language: "en\nand more"},
	} {
		if err := c.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
