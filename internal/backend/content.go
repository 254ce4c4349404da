package backend

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// standardise moves a step's content from our own names to those of the conventions, in the form that they ask for.
func standardise(span ptrace.Span) {
	attrs, kind := span.Attributes(), model.Kind(text(span, attr.Kind))
	if kind == "" {
		return
	}
	fill := func(name, value string) {
		if value != "" && text(span, name) == "" {
			attrs.PutStr(name, value)
		}
	}
	input, output := text(span, attr.Input), text(span, attr.Output)
	if kind == model.KindTool {
		fill(attr.ToolArguments, input)
		fill(attr.ToolResult, output)
	} else {
		if input != "" {
			fill(attr.InputMessages, dialect.TextMessage("user", input, ""))
		}
		if output != "" && text(span, "gen_ai.retrieval.documents") == "" && text(span, "gen_ai.memory.records") == "" {
			fill(attr.OutputMessages, dialect.TextMessage("assistant", output, ""))
		}
	}
	if messages := text(span, attr.OutputMessages); messages != "" && !strings.Contains(messages, `"finish_reason"`) {
		attrs.PutStr(attr.OutputMessages, withFinish(messages, span))
	}
	if system := text(span, attr.SystemInstructions); system != "" {
		attrs.PutStr(attr.SystemInstructions, dialect.Instructions(system))
	}
	if text(span, attr.Turn) == attr.TurnOpen {
		// A coding agent's prompt is the root of its turn.
		fill(attr.Operation, "invoke_agent")
	}
	attrs.RemoveIf(func(name string, _ pcommon.Value) bool {
		return name == attr.Input || name == attr.Output || name == attr.Sent || name == attr.Digest || name == attr.Rates
	})
}

// withFinish gives each output message the finish reason that the conventions require.
func withFinish(messages string, span ptrace.Span) string {
	reason := "stop"
	if span.Status().Code() == ptrace.StatusCodeError {
		reason = "error"
	} else if strings.Contains(messages, `"tool_call"`) {
		reason = "tool_call"
	}
	reason = cmp.Or(gjson.Get(text(span, attr.FinishReasons), "0").Raw, strconv.Quote(reason))
	list := gjson.Parse(messages)
	if !list.IsArray() {
		return messages
	}
	var items []string
	for _, m := range list.Array() {
		if !m.Get("role").Exists() || !strings.HasSuffix(m.Raw, "}") {
			return messages
		}
		items = append(items, strings.TrimSuffix(m.Raw, "}")+`,"finish_reason":`+reason+"}")
	}
	return "[" + strings.Join(items, ",") + "]"
}

// Trimmed says what fit took off a span: "history" or "content".
const Trimmed = "agentcol.trimmed"

// fit keeps a span's trace under the limit. Past half of it a call loses what
// earlier calls have shown; past four fifths, a step loses its long values, so
// that there is room for the remaining spans and the root's prompt and answer.
func (s *Shaper) fit(span ptrace.Span) {
	used, _ := s.traceBytes.Get(span.TraceID())
	size, attrs := sizer.SpanSize(span), span.Attributes()
	if used+size > s.maxTraceBytes/2 && text(span, attr.Kind) == string(model.KindLLM) {
		history := text(span, attr.InputMessages)
		if latest := record.SinceLastAnswer(history); len(latest) < len(history) {
			attrs.PutStr(attr.InputMessages, latest)
			attrs.Remove(attr.SystemInstructions)
			attrs.Remove("gen_ai.tool.definitions")
			attrs.PutStr(Trimmed, "history")
			size = sizer.SpanSize(span)
		}
	}
	limit := s.maxTraceBytes / 5 * 4
	if isRoot(span) {
		limit = s.maxTraceBytes
	}
	if used+size > limit && dropLong(span) {
		attrs.PutStr(Trimmed, "content")
		size = sizer.SpanSize(span)
	}
	s.traceBytes.Add(span.TraceID(), used+size)
}

// dropLong reports whether the span or its events had any value longer than a name or an id.
func dropLong(span ptrace.Span) (dropped bool) {
	const longestName = 256
	isLong := func(_ string, value pcommon.Value) bool {
		long := len(dialect.Text(value)) > longestName
		dropped = dropped || long
		return long
	}
	span.Attributes().RemoveIf(isLong)
	for _, event := range span.Events().All() {
		event.Attributes().RemoveIf(isLong)
	}
	return dropped
}
