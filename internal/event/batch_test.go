package event

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/attr"
)

// times gives each event's end, relative to arrival, with ~ if it is estimated.
func times(t *testing.T, batch *Batch, input string) (got []string) {
	t.Helper()
	spans, rejected := readSpans(t, NewReader(strings.NewReader(input)), batch)
	if rejected != nil {
		t.Fatal(rejected)
	}
	for _, span := range spans {
		text := span.EndTimestamp().AsTime().Sub(arrival).String()
		if _, ok := span.Attributes().Get(attr.Estimated); ok {
			text += "~"
		}
		if span.StartTimestamp() != span.EndTimestamp() || span.TraceID().IsEmpty() || span.SpanID().IsEmpty() {
			t.Errorf("span %s has a width or lacks an id", span.Name())
		}
		got = append(got, text)
	}
	return got
}

func TestBatch_LaysUntimedStepsEndToEnd(t *testing.T) {
	got := times(t, &Batch{}, `
		{"type":"run_end","run_id":"a","latency_ms":9000}
		{"type":"t","run_id":"a","step_index":3,"latency_ms":300}
		{"type":"t","run_id":"b","latency_ms":7}
		{"type":"t","run_id":"a","step_index":1,"latency_ms":100}
		{"type":"t","run_id":"a","latency_ms":20}
		{"type":"t","run_id":"a","step_index":2,"latency_ms":5000,"phase":"start"}
		{"type":"t","run_id":"a","latency_ms":50,"timestamp":1799999940}
		{"type":"run_start","run_id":"a"}
		{"type":"t","run_id":"b","latency_ms":0.5}`)
	want := []string{"0s~", "0s~", "-500µs~", "-320ms~", "-300ms~", "-300ms~", "-1m0s", "-420ms~", "0s~"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBatch_ALoneEventEndsAtArrival(t *testing.T) {
	for late, want := range map[bool]string{false: "0s", true: "0s~"} {
		if got := times(t, &Batch{Late: late}, `{"type":"t","latency_ms":5}`); got[0] != want {
			t.Errorf("late %v: got %s, want %s", late, got[0], want)
		}
	}
}

func TestBatch_Timestamps(t *testing.T) {
	for timestamp, want := range map[string]time.Duration{
		`"2027-01-15T08:00:01.25Z"`:          1250 * time.Millisecond,
		`"2027-01-15t10:00:01+02:00"`:        time.Second,
		`"2027-01-15 08:00:01.000001+00:00"`: time.Second + time.Microsecond,
		`"2027-01-15T03:00:01-0500"`:         time.Second,
		`1800000001`:                         time.Second,
		`1800000001.000123`:                  time.Second + 123*time.Microsecond,
		`1.800000001e9`:                      time.Second,
		`1800000000001`:                      time.Millisecond,
		`1800000000001.5`:                    1500 * time.Microsecond,
		`1800000000000001`:                   time.Microsecond,
		`"1800000000000000001"`:              time.Nanosecond,
		`0`:                                  0,
		`"0001-01-01T00:00:00Z"`:             0,
	} {
		if got := times(t, &Batch{}, `{"type":"t","timestamp":`+timestamp+`}`); got[0] != want.String() {
			t.Errorf("%s: got %s, want %s", timestamp, got[0], want)
		}
	}
}

func TestBatch_AddsWhatTheRequestSays(t *testing.T) {
	batch := &Batch{Traceparent: "header", Stoppable: true}
	spans, _ := readSpans(t, NewReader(strings.NewReader(`{"type":"a","run_id":"r2"}{"type":"b","traceparent":"own"}{"type":"c","run_id":1,"timestamp":1}`)), batch)
	events := asFields(spans)
	got := fmt.Sprint(events[0]["traceparent"], " ", events[1]["traceparent"], " ", events[2][attr.Stoppable], batch.RunIDs())
	if want := "header own true [1 r2]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
