//go:build linux

package main

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

func TestLoad_HasTheStatedShape(t *testing.T) {
	const n = 4 * spansPerRun * interleavedRuns
	bodies := newLoad(1).batches(n, batchSize, otlp(genAI))
	perTrace := map[string]int{}
	for _, body := range bodies {
		td := must((&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(body))
		for _, span := range td.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			perTrace[span.TraceID().String()]++
		}
	}
	sizes := slices.Compact(slices.Collect(maps.Values(perTrace)))
	secrets, size := bytes.Count(bytes.Join(bodies, nil), []byte(" sk-")), totalBytes(bodies)/n
	if !slices.Equal(sizes, []int{spansPerRun}) || secrets < n/secretEvery/2 || secrets > n/secretEvery*2 || size < 1250 || size > 1350 {
		t.Errorf("runs of %v spans, %d secrets in %d spans of %.0f bytes", sizes, secrets, n, size)
	}
}
