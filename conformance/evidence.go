package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// evidence is all that a client said of one turn, in spans and logs. It is read without agentcol's code,
// and settles whether a gap is the client's.
type evidence struct {
	// lines has each value as KEY=VALUE.
	lines *strings.Builder
	// reporters holds the instrumentation scopes that name a model.
	reporters map[string]bool
}

// gatherEvidence gives the evidence for each turn of the bill.
func gatherEvidence(r recording) (turns []evidence, err error) {
	for range r.Bill {
		turns = append(turns, evidence{new(strings.Builder), map[string]bool{}})
	}
	during := func(start, end pcommon.Timestamp) evidence { return turns[r.Bill.TurnAt(start.AsTime(), end.AsTime())] }
	for _, e := range r.Exports {
		switch e.signal() {
		case "traces":
			err = addTraces(e, during)
		case "logs":
			err = addLogs(e, during)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.File, err)
		}
	}
	return turns, nil
}

func (sent evidence) add(scope string, attributes pcommon.Map) {
	for key, value := range attributes.All() {
		fmt.Fprintf(sent.lines, "%s=%s\n", key, value.AsString())
		if strings.Contains(key, "model") {
			sent.reporters[scope] = true
		}
	}
}

func addTraces(e export, during func(start, end pcommon.Timestamp) evidence) error {
	traces, err := e.traces()
	if err != nil {
		return err
	}
	for _, one := range eachSpan(traces) {
		scope := one.ResourceSpans().At(0).ScopeSpans().At(0)
		span := scope.Spans().At(0)
		sent := during(span.StartTimestamp(), span.EndTimestamp())
		fmt.Fprintf(sent.lines, "name=%s\nstatus=%s\n", span.Name(), span.Status().Message())
		sent.add(scope.Scope().Name(), span.Attributes())
		for _, event := range span.Events().All() {
			sent.add(scope.Scope().Name(), event.Attributes())
		}
	}
	return nil
}

func addLogs(e export, during func(start, end pcommon.Timestamp) evidence) error {
	var reader plog.Unmarshaler = &plog.ProtoUnmarshaler{}
	if e.isJSON() {
		reader = &plog.JSONUnmarshaler{}
	}
	logs, err := reader.UnmarshalLogs(e.body)
	if err != nil {
		return err
	}
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				at := cmp.Or(record.Timestamp(), record.ObservedTimestamp())
				sent := during(at, at)
				fmt.Fprintf(sent.lines, "body=%s\n", record.Body().AsString())
				sent.add(scope.Scope().Name(), record.Attributes())
			}
		}
	}
	return nil
}

// text gives s if the client sent it, and otherwise "".
func (sent evidence) text(s string) string {
	if strings.Contains(sent.lines.String(), s) {
		return s
	}
	return ""
}

// count finds n as the value of a key that holds one of the words, also in JSON or a repr inside a string.
func (sent evidence) count(words string, n int64) string {
	if n == 0 {
		return ""
	}
	return regexp.MustCompile(fmt.Sprintf(`(?i)(%s)[\w.]*[\\"']*[=:] ?%d\b`, words, n)).FindString(sent.lines.String())
}
