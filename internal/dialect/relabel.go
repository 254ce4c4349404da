package dialect

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// attr.Sent holds the span's status code in its lowest two bits, then whether
// that had a message, then the fieldSet of our names that the client sent.
const (
	sentCode    = 3
	sentMessage = 4
	sentShift   = 3
)

func sentStatus(status ptrace.Status) int64 {
	if status.Message() != "" {
		return int64(status.Code())&sentCode | sentMessage
	}
	return int64(status.Code()) & sentCode
}

// sentAtFirst gives the fields that the client of a labelled record sent under our names.
func (r *Reader) sentAtFirst() fieldSet { return fieldSet(r.value(fSent).Int() >> sentShift) }

// writeSent notes what was the client's, unless an earlier agent_span has had the step.
func (r *Reader) writeSent(status int64) {
	if !r.has(fSent) && (!r.labelled || !r.has(fInferred)) {
		r.attrs.PutInt(attr.Sent, int64(r.sent&^placement)<<sentShift|status)
	}
}

var (
	// placement is never taken off: what agent_span and agent_log knew when they placed a record is gone.
	placement = setOf(fRun, fInferred, fKey, fRole, fSent)
	// judgements are made afresh. Any other label stays if today's rules find nothing in its place.
	judgements = setOf(fKind, fCost, fOperation, fNoise, fPreferred, fTally, fReply, fMayWait, fCacheUnknown, fReasoningUnknown, fEventType, fUnrecognised, fUnrecognisedScope)

	inputFields  = []field{fInMessages, fArguments, fInput}
	outputFields = []field{fOutMessages, fResult, fOutput}
)

// RelabelTraces labels stored spans afresh, by today's rules and prices. Ids,
// times, runs and roots stay. So does a label that today's rules cannot
// replace, such as one read from text that was cut since, or by another Mapping.
func (l *Labeler) RelabelTraces(td ptrace.Traces) {
	r := l.NewReader()
	for _, rs := range td.ResourceSpans().All() {
		for _, ss := range rs.ScopeSpans().All() {
			r.Enter(rs.Resource(), ss.Scope())
			for _, span := range ss.Spans().All() {
				r.relabelSpan(span)
			}
		}
	}
}

// RelabelLogs is RelabelTraces for log records.
func (l *Labeler) RelabelLogs(ld plog.Logs) {
	r := l.NewReader()
	for _, rl := range ld.ResourceLogs().All() {
		for _, sl := range rl.ScopeLogs().All() {
			r.Enter(rl.Resource(), sl.Scope())
			for _, record := range sl.LogRecords().All() {
				r.span = ptrace.NewSpan()
				r.scan(record.Attributes())
				if r.labelled {
					r.takeOffLabels()
				}
				r.labelLog(record)
			}
		}
	}
}

func (r *Reader) relabelSpan(span ptrace.Span) {
	attrs := span.Attributes()
	r.scan(attrs)
	if r.text(fRole) == attr.RoleRoot {
		return
	}
	r.span = span
	if r.has(fSent) {
		sent := r.value(fSent).Int()
		span.Status().SetCode(ptrace.StatusCode(sent & sentCode))
		if excused := Get(attrs, originalError).Str(); excused != "" || sent&sentMessage == 0 {
			span.Status().SetMessage(excused)
		}
	}
	if r.has(fEventType) {
		span.SetName(r.text(fEventType))
	}
	r.takeOffLabels()
	label := r.labelSpan(span)
	if label.Kind != "" && label.RunID == "" && !label.Guessed && label.Event == nil {
		GuessRun(attrs, span.TraceID().String())
	}
}

// takeOffLabels leaves the scanned record as its client sent it, but for its
// placement, and scans it again.
func (r *Reader) takeOffLabels() {
	attrs, earlier, noted := r.attrs, pcommon.NewMap(), r.has(fSent)
	sent := r.sentAtFirst()
	if !noted {
		sent = r.guessSent()
	}
	for _, f := range counterFields[:TotalTokens] {
		// The stored cost is of these counts, whoever wrote them.
		if r.ours(f) {
			r.value(f).CopyTo(earlier.PutEmpty(f.name()))
		}
	}
	for f := field(1); f < firstOwnField; f++ {
		if original, ok := attrs.Get(f.originalName()); ok {
			original.CopyTo(attrs.PutEmpty(f.name()))
			sent |= setOf(f)
		}
	}
	attrs.RemoveIf(func(key string, value pcommon.Value) bool {
		s := r.sources[key]
		if slices.Contains(costNames, key) {
			s = source{field: fCost, rank: rankOurs}
		}
		if s.rank != rankOurs || s.field >= firstOwnField || (sent | placement).has(s.field) {
			return key == attr.Sent || key != originalError && strings.HasPrefix(key, originalPrefix)
		}
		value.CopyTo(earlier.PutEmpty(key))
		return true
	})
	r.scan(attrs)
	r.relabel, r.earlier, r.labelled = true, earlier, false
}

// guessSent serves plain spans, and the steps of the first release, which have
// no attr.Sent. It takes for ours only what may be wrong and can be made again.
func (r *Reader) guessSent() fieldSet {
	ours := setOf(fCost, fUnrecognised, fUnrecognisedScope)
	if !r.labelled || r.scope == attr.LogScope {
		return r.sent &^ ours
	}
	ours |= setOf(fEventType, fPreferred, fNoise)
	kind := model.Kind(r.text(fKind))
	// Other kinds, and these on a span that no dialect reads, may have been set by hand.
	usual := kind == model.KindOther || kind == model.KindNode || kind == model.KindTool || kind == model.KindAgent
	if kind == model.KindLLM || r.has(fEventType) || usual && r.hasDialect() {
		ours |= setOf(fKind)
		if r.text(fOperation) == operations[kind] && r.has(oiKind) {
			ours |= setOf(fOperation)
		}
	}
	for _, f := range []field{fInput, fOutput} {
		if strings.HasPrefix(r.text(f), "{") && r.hasDialect() {
			ours |= setOf(f) // It may be a conversation that was not known for one.
		}
	}
	if kind == model.KindAgent && r.has(pyHistory) {
		ours |= setOf(fInMessages)
	}
	for key := range r.attrs.All() {
		if s := r.sources[key]; s.rank >= rankAlias && s.field.isCount() && s.field < firstOwnField {
			ours |= setOf(s.field)
		}
	}
	return r.sent &^ ours
}

// keepEarlierKind keeps a step a step, when whatever made it one is gone.
func (r *Reader) keepEarlierKind() {
	if r.relabel && r.kind == "" {
		r.kind = model.Kind(Get(r.earlier, attr.Kind).Str())
		r.offer(fOperation, Get(r.earlier, attr.Operation).Str())
	}
}

// keepEarlier brings back the labels for which today's rules have found nothing.
func (r *Reader) keepEarlier() {
	if !r.relabel {
		return
	}
	skipped := judgements
	for _, group := range [][]field{inputFields, outputFields} {
		if r.noise || slices.ContainsFunc(group, r.has) {
			skipped |= setOf(group...)
		}
	}
	if r.event {
		skipped |= setOf(fStatus)
	}
	if r.usage.counted() {
		skipped |= setOf(counterFields[:TotalTokens]...)
	}
	for key, value := range r.earlier.All() {
		if f := r.sources[key].field; !skipped.has(f) && !r.has(f) {
			r.take(f, rankGuess, value)
		}
	}
	r.streamed = r.streamed || r.value(fStreamed).Bool() && !r.ours(fStreamed)
}
