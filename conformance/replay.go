package main

import (
	"context"
	"slices"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// A replay is an order in which a recording is sent again. No figure may depend on it.
type replay struct {
	name  string
	order func([]export) ([]export, error)
}

var (
	asRecorded = replay{"as recorded", func(all []export) ([]export, error) { return all, nil }}
	twice      = replay{"twice", func(all []export) ([]export, error) { return slices.Concat(all, all), nil }}
	reversed   = replay{"reversed", spansBackwards}
)

// run sends the recording to a new agentcol, and gives what that then shows.
func (p replay) run(ctx context.Context, binary string, r recording) (view, error) {
	exports, err := p.order(r.Exports)
	if err != nil {
		return view{}, err
	}
	c, err := startCollector(ctx, binary)
	if err != nil {
		return view{}, err
	}
	defer c.stop()
	for _, e := range exports {
		if err := c.send(ctx, e); err != nil {
			return view{}, err
		}
	}
	return c.view(ctx)
}

// spansBackwards gives each span a request of its own, since most agents send a whole story in one.
func spansBackwards(all []export) (single []export, err error) {
	for _, e := range all {
		if e.signal() != "traces" {
			single = append(single, e)
			continue
		}
		traces, err := e.traces()
		if err != nil {
			return nil, err
		}
		for _, one := range eachSpan(traces) {
			body, err := (&ptrace.ProtoMarshaler{}).MarshalTraces(one)
			if err != nil {
				return nil, err
			}
			single = append(single, export{Path: e.Path, ContentType: "application/x-protobuf", body: body})
		}
	}
	slices.Reverse(single)
	return single, nil
}

func eachSpan(traces ptrace.Traces) (each []ptrace.Traces) {
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				one := ptrace.NewTraces()
				r := one.ResourceSpans().AppendEmpty()
				r.SetSchemaUrl(resource.SchemaUrl())
				resource.Resource().CopyTo(r.Resource())
				s := r.ScopeSpans().AppendEmpty()
				s.SetSchemaUrl(scope.SchemaUrl())
				scope.Scope().CopyTo(s.Scope())
				span.CopyTo(s.Spans().AppendEmpty())
				each = append(each, one)
			}
		}
	}
	return each
}

func (e export) traces() (ptrace.Traces, error) {
	var reader ptrace.Unmarshaler = &ptrace.ProtoUnmarshaler{}
	if e.isJSON() {
		reader = &ptrace.JSONUnmarshaler{}
	}
	return reader.UnmarshalTraces(e.body)
}
