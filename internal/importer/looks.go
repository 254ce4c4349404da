package importer

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/event"
	"github.com/agentcol/agentcol/internal/history"
)

// A file is refused if this many events, or bytes, show no sign of being an agent's.
const (
	maxStrangeEvents = 50_000
	maxStrangeBytes  = 32 << 20
)

// magics are how the files start that are not text.
var magics = []struct{ start, look string }{
	{"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, and import its folder"},
	{"%PDF", "a PDF document"},
	{"\x89PNG", "an image"},
	{"\xff\xd8\xff", "an image"},
	{"PAR1", "a Parquet table"},
	{"BZh", "a bzip2 file; unpack it first"},
	{"\xfd7zXZ", "an xz file; unpack it first"},
}

// shapes are the JSON files that are easily taken for what import reads, by the paths that their first object has.
var shapes = []struct{ paths, look string }{
	{"display project", "Claude Code's list of prompts; its sessions are in the folder projects, which --coding-agents finds"},
	{"session_id ts text", "Codex's list of prompts; its sessions are in the folder sessions, which --coding-agents finds"},
	{"sessionId messageId message", "Gemini CLI's list of prompts; its sessions are in the folder chats, which --coding-agents finds"},
	{"type session_id uuid", "what claude -p prints; import its session file, which --coding-agents finds"},
	{"type thread_id", "what codex exec --json prints; import its session file, which --coding-agents finds"},
	{"data.0.traceID", "a trace in Jaeger's own JSON; export it as OTLP"},
	{"traceId id localEndpoint", "spans in Zipkin's JSON; export them as OTLP"},
	{"context.trace_id name", "what OpenTelemetry's console exporter prints; use an OTLP exporter"},
	{"messages.0.role", "chat messages; write them as events or as an ATIF trajectory"},
	{"role content", "chat messages; write them as events or as an ATIF trajectory"},
	{"log.entries", "a browser's HAR file"},
}

// looksLike says what a file is in which nothing was recognised, without quoting its values.
// It gives "" for one that seems meant for import, whose bad lines say more.
func looksLike(head []byte, hasEvents bool) string {
	for _, m := range magics {
		if bytes.HasPrefix(head, []byte(m.start)) {
			return m.look
		}
	}
	const tarMark = 257
	text := strings.TrimLeft(string(head), "\ufeff \t\r\n")
	first, _, _ := strings.Cut(text, "\n")
	switch {
	case bytes.HasPrefix(head[min(len(head), tarMark):], []byte("ustar")):
		return "a tar archive; unpack it, and import its folder"
	case !hasEvents && (strings.Trim(text, "[] \t\r\n") == "" || meantForImport.MatchString(text)):
		return ""
	case strings.HasPrefix(strings.TrimLeft(text, "[ \t\r\n"), "{"):
		return looksLikeJSON(gjson.Parse(strings.TrimLeft(text, "[ \t\r\n")), hasEvents)
	case strings.Contains(text, "\x00"):
		return "binary data"
	case strings.HasPrefix(text, "<"):
		return "HTML or XML"
	case tableHeading.MatchString(first):
		return "a table, in CSV or TSV"
	}
	return "text that holds no JSON objects"
}

var (
	meantForImport = regexp.MustCompile(`["'](?:run_id|event_id|resource_?[SsLlMm]\w+)["']\s*:|["']type["']\s*:\s*["'](?:llm_call|tool_call|run_)`)
	tableHeading   = regexp.MustCompile(`^"?[\w .]+"?(?:[,;\t]"?[\w .]+"?)+\r?$`)
	// plainWord is a name that is no secret, and no id.
	plainWord = regexp.MustCompile(`^[A-Za-z_$][A-Za-z_.-]{0,29}$`)
)

func looksLikeJSON(record gjson.Result, hasEvents bool) string {
	for _, shape := range shapes {
		if !slices.ContainsFunc(strings.Fields(shape.paths), func(path string) bool { return !record.Get(path).Exists() }) {
			return shape.look
		}
	}
	const maxNamed = 6
	var names []string
	for name := range record.ForEach {
		if plainWord.MatchString(name.Str) && len(names) < maxNamed {
			names = append(names, name.Str)
		}
	}
	look := "JSON with the fields " + cmp.Or(strings.Join(names, ", "), "of some other program")
	switch {
	case hasEvents:
		return look + `; events of types of your own need a "run_id"`
	case !gjson.Valid(record.Raw[:history.ValueLen(record.Raw)]):
		return ""
	}
	return look + `; an event needs a "type"`
}

// Of the fields that an event of any type may have, other programs do not write the telling ones, but do the common ones.
var (
	tellingFields = strings.Fields("run_id event_id step_id parent_step_id step_index latency_ms")
	commonFields  = strings.Fields("session_id user_id agent timestamp phase traceparent input output status error error_type cost_usd")
)

// isFamiliar reports whether an event shows that its file is one of agent events. Any program may write objects with a type.
func isFamiliar(e *event.Event) bool {
	if dialect.IsEventType(e.Type()) || e.Has(tellingFields...) {
		return true
	}
	common := 0
	for _, name := range commonFields {
		if e.Has(name) {
			common++
		}
	}
	return common == e.Fields() && e.Has("session_id", "user_id", "agent", "input", "output")
}
