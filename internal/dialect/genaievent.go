package dialect

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// The GenAI conventions also carry content in events: on the span, or as log records.

const (
	choiceEvent  = "gen_ai.choice"
	detailsEvent = "gen_ai.client.inference.operation.details"
)

var messageEvents = map[string]string{
	"gen_ai.system.message": "system", "gen_ai.user.message": "user", "gen_ai.assistant.message": "assistant",
	"gen_ai.tool.message": "tool", choiceEvent: "assistant",
}

// eventMessage reads the body of one of the messageEvents.
func eventMessage(name string, body gjson.Result) message {
	m := message{role: messageEvents[name], finish: body.Get("finish_reason").Str}
	if inner := body.Get("message"); inner.Type == gjson.String {
		// Span events cannot nest, so their message is JSON text or plain text.
		body = parse(inner.Str)
		if !body.IsObject() {
			m.textBody(inner.Str, "")
			return m
		}
	} else if inner.IsObject() {
		body = inner
	}
	callID := pick(body, "id", "tool_call_id").Str
	if text := body.Get("content"); text.Type == gjson.String {
		m.textBody(text.Str, callID)
	} else if parts := text.Get("parts"); parts.IsArray() {
		m.body(parts, "") // Google's libraries put a whole Content here.
	} else {
		m.body(text, callID)
	}
	calls := body.Get("tool_calls")
	if calls.Type == gjson.String {
		calls = parse(calls.Str)
	}
	m.calls(calls)
	return m
}

// attributeBody reads an event whose attributes stand in for its body.
func attributeBody(attrs pcommon.Map) gjson.Result {
	if wrapped := parse(Text(Get(attrs, "gen_ai.event.content"))); wrapped.IsObject() {
		return wrapped
	}
	out := []byte{'{'}
	for _, key := range []string{"content", "message", "id", "tool_calls", "finish_reason"} {
		if value := Get(attrs, key); !blank(value) {
			out = appendJSON(append(appendQuoted(comma(out), key), ':'), value)
		}
	}
	return gjson.ParseBytes(append(out, '}'))
}

// readSpanEvents folds the content of a span's events into its fields.
func (r *Reader) readSpanEvents() {
	var in, out []message
	for _, event := range r.span.Events().All() {
		attrs := event.Attributes()
		switch name := event.Name(); {
		case name == detailsEvent:
			r.readDetails(attrs)
		case name == "gen_ai.content.prompt":
			r.offer(fInput, Text(Get(attrs, "gen_ai.prompt")))
		case name == "gen_ai.content.completion":
			r.offer(fOutput, Text(Get(attrs, "gen_ai.completion")))
		case messageEvents[name] == "":
		case r.kind == model.KindTool && name == choiceEvent:
			r.offer(fResult, Text(Get(attrs, "message")))
		case r.kind == model.KindTool:
			r.offer(fArguments, Text(Get(attrs, "content")))
		case name == choiceEvent:
			out = append(out, eventMessage(name, attributeBody(attrs)))
		default:
			in = append(in, eventMessage(name, attributeBody(attrs)))
		}
	}
	r.setMessages(fInMessages, in)
	r.setMessages(fOutMessages, out)
}

func (r *Reader) readDetails(attrs pcommon.Map) {
	in, out := Text(Get(attrs, attr.InputMessages)), Text(Get(attrs, attr.OutputMessages))
	if r.kind == model.KindTool {
		r.offer(fArguments, content(parse(in).Get("0.parts.0.arguments")))
		r.offer(fResult, content(parse(out).Get("0.parts.0.response")))
		return
	}
	r.offer(fInMessages, in)
	r.offer(fOutMessages, out)
	r.offer(fSystem, Text(Get(attrs, attr.SystemInstructions)))
}

// Log labels one log record in place, if it is a GenAI event or a coding agent's.
func (r *Reader) Log(record plog.LogRecord) {
	r.scan(record.Attributes())
	r.labelLog(record)
}

func (r *Reader) labelLog(record plog.LogRecord) {
	attrs := record.Attributes()
	if agent, event := CodingAgentEvent(r.resource, r.scope, record); agent != "" && !strings.HasPrefix(event, "gen_ai.") {
		attrs.PutInt(attr.Key, int64(LogKey(event, record)))
		// Under our name, redact notes a secret in the prompt, and the note too reaches a step built later.
		if prompt := Shown(Get(attrs, "prompt")); event == "user_prompt" && prompt != "" {
			attrs.PutStr(attr.Input, prompt)
		}
		r.writeOwner(agent)
		return
	}
	name := cmp.Or(Text(Get(attrs, "event.name")), record.EventName())
	if r.scope == geminiScope {
		// Gemini CLI reports each call in an event of its own too, which agent_log reads.
		r.writeOwner(GeminiCLI)
		return
	}
	if !strings.HasPrefix(name, "gen_ai.") || r.has(fRole) || r.labelled {
		return
	}
	body := parse(Text(record.Body()))
	switch {
	case name == detailsEvent:
		r.readDetailsRecord(record, body)
	case messageEvents[name] != "":
		if !body.IsObject() {
			body = attributeBody(attrs)
		}
		m, f := eventMessage(name, body), fInMessages
		if len(m.parts) == 0 && record.Body().Type() == pcommon.ValueTypeStr && parse(record.Body().Str()).Type != gjson.JSON {
			m.textBody(record.Body().Str(), "")
		}
		if name == choiceEvent {
			f = fOutMessages
		}
		if len(m.parts) > 0 {
			r.offer(f, encode(m))
			r.writeContent()
		}
	}
}

func (r *Reader) writeContent() {
	r.attrs.PutStr(attr.Role, attr.RoleContent)
	r.write(fInMessages)
	r.write(fOutMessages)
	r.write(fSystem)
}

// readDetailsRecord makes a step of a record that reports a whole call.
func (r *Reader) readDetailsRecord(record plog.LogRecord, body gjson.Result) {
	key := Hash(strconv.FormatUint(Fingerprint(body.Raw, r.attrs), 16), record.SpanID().String(), LogTime(record).String())
	if r.relabel && r.has(fKey) {
		key = uint64(r.value(fKey).Int())
	}
	for _, f := range []field{fInMessages, fOutMessages, fSystem} {
		r.offer(f, content(pick(body, gjson.Escape(f.name()))))
	}
	r.kind, r.span = model.KindLLM, ptrace.NewSpan()
	r.span.SetStartTimestamp(LogTime(record)) // The time decides the price.
	r.arrangeContent()
	r.keepEarlier()
	if !r.has(fInputTokens) && !r.has(fOutputTokens) {
		if r.has(fInMessages) || r.has(fOutMessages) {
			r.writeContent()
		}
		return
	}
	r.writeStep()
	r.attrs.PutInt(attr.Key, int64(key))
	r.writeSent(0)
	run := r.write(fRun)
	session, _ := r.writeIdentity()
	if record.TraceID().IsEmpty() {
		if session != "" && run == "" {
			r.attrs.PutStr(attr.Turn, attr.TurnMember)
		} else {
			record.SetTraceID(TraceID(strconv.FormatUint(key, 16)))
		}
	}
	if run == "" && !record.TraceID().IsEmpty() {
		GuessRun(r.attrs, record.TraceID().String())
	}
}

// GuessRun gives a step that names no run the best id known so far.
func GuessRun(attrs pcommon.Map, runID string) {
	attrs.PutStr(attr.RunID, runID)
	attrs.PutBool(attr.RunInferred, true)
}

// LogTime gives the time of a log record, which is 0 if nothing on it tells.
func LogTime(record plog.LogRecord) pcommon.Timestamp {
	if t := record.Timestamp(); t != 0 {
		return t
	}
	if t, err := time.Parse(time.RFC3339Nano, Text(Get(record.Attributes(), "event.timestamp"))); err == nil && t.Unix() > 0 {
		return pcommon.NewTimestampFromTime(t)
	}
	return record.ObservedTimestamp()
}
