package redact

import (
	"iter"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/xpdata/entity"
)

// Traces cleans td in place.
func (r *Redactor) Traces(td ptrace.Traces) Stats {
	c := r.cleaner()
	for _, rs := range td.ResourceSpans().All() {
		c.resource(rs)
		for _, ss := range rs.ScopeSpans().All() {
			c.scope(ss)
			for _, s := range ss.Spans().All() {
				before := c.Masked
				c.whole(func() { c.span(s) })
				before[HomePath] = c.Masked[HomePath]
				if r.afterSecret != nil && c.Masked != before {
					r.afterSecret(s.Attributes())
				}
			}
		}
	}
	return c.release()
}

func (c *cleaner) span(s ptrace.Span) {
	c.noteOriginals(s.Attributes())
	s.SetName(c.clean(s.Name(), place{}))
	s.Status().SetMessage(c.clean(s.Status().Message(), place{}))
	s.TraceState().FromRaw(c.label(s.TraceState().AsRaw()))
	c.record(s.Attributes())
	for _, e := range s.Events().All() {
		e.SetName(c.clean(e.Name(), place{}))
		c.payload(e.Attributes())
	}
	for _, l := range s.Links().All() {
		l.TraceState().FromRaw(c.label(l.TraceState().AsRaw()))
		c.payload(l.Attributes())
	}
	c.originals = nil
}

// Logs cleans ld in place.
func (r *Redactor) Logs(ld plog.Logs) Stats {
	c := r.cleaner()
	for _, rl := range ld.ResourceLogs().All() {
		c.resource(rl)
		for _, sl := range rl.ScopeLogs().All() {
			c.scope(sl)
			for _, l := range sl.LogRecords().All() {
				c.whole(func() { c.log(l) })
			}
		}
	}
	return c.release()
}

func (c *cleaner) log(l plog.LogRecord) {
	c.noteOriginals(l.Attributes())
	l.SetEventName(c.label(l.EventName()))
	l.SetSeverityText(c.label(l.SeverityText()))
	c.value(l.Body(), place{}, ordinary)
	c.record(l.Attributes())
	c.originals = nil
}

// Metrics cleans md in place.
func (r *Redactor) Metrics(md pmetric.Metrics) Stats {
	c := r.cleaner()
	for _, rm := range md.ResourceMetrics().All() {
		c.resource(rm)
		for _, sm := range rm.ScopeMetrics().All() {
			c.scope(sm)
			for _, m := range sm.Metrics().All() {
				c.metric(m)
			}
		}
	}
	return c.release()
}

func (c *cleaner) metric(m pmetric.Metric) {
	m.SetName(c.label(m.Name()))
	m.SetUnit(c.label(m.Unit()))
	m.SetDescription(c.clean(m.Description(), place{}))
	c.payload(m.Metadata())
	switch m.Type() {
	case pmetric.MetricTypeGauge:
		points(c, m.Gauge().DataPoints().All())
	case pmetric.MetricTypeSum:
		points(c, m.Sum().DataPoints().All())
	case pmetric.MetricTypeHistogram:
		points(c, m.Histogram().DataPoints().All())
	case pmetric.MetricTypeExponentialHistogram:
		points(c, m.ExponentialHistogram().DataPoints().All())
	case pmetric.MetricTypeSummary:
		points(c, m.Summary().DataPoints().All())
	}
}

func points[P interface{ Attributes() pcommon.Map }](c *cleaner, all iter.Seq2[int, P]) {
	for _, p := range all {
		c.attributes(p.Attributes(), place{}, true)
		if p, ok := any(p).(interface{ Exemplars() pmetric.ExemplarSlice }); ok {
			for _, e := range p.Exemplars().All() {
				c.payload(e.FilteredAttributes())
			}
		}
	}
}

type schemaHolder interface {
	SchemaUrl() string
	SetSchemaUrl(string)
}

func (c *cleaner) resource(r interface {
	schemaHolder
	Resource() pcommon.Resource
}) {
	r.SetSchemaUrl(c.label(r.SchemaUrl()))
	c.attributes(r.Resource().Attributes(), place{}, true)
	c.entities(r.Resource())
}

func (c *cleaner) scope(s interface {
	schemaHolder
	Scope() pcommon.InstrumentationScope
}) {
	s.SetSchemaUrl(c.label(s.SchemaUrl()))
	scope := s.Scope()
	scope.SetName(c.label(scope.Name()))
	scope.SetVersion(c.label(scope.Version()))
	c.payload(scope.Attributes())
}

func (c *cleaner) payload(m pcommon.Map) { c.attributes(m, place{}, false) }

func (c *cleaner) label(s string) string { return c.clean(s, place{label: true}) }

// entities cleans a resource's entity references, which repeat its attribute keys.
func (c *cleaner) entities(r pcommon.Resource) {
	for _, ref := range entity.ResourceEntityRefs(r).All() {
		ref.SetSchemaUrl(c.label(ref.SchemaUrl()))
		ref.SetType(c.label(ref.Type()))
		for _, keys := range []pcommon.StringSlice{ref.IdKeys(), ref.DescriptionKeys()} {
			for i, k := range keys.All() {
				keys.SetAt(i, c.key(k).name)
			}
		}
	}
}
