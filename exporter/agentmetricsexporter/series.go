package agentmetricsexporter

import (
	"cmp"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/record"
)

// The values of store.Change.Group. The first two are also label names.
const (
	groupModel = "model"
	groupTool  = "tool"
	groupRun   = "run"
)

const (
	// unknown stands for a name that the client did not give, and other for all names past the limit.
	unknown, other = "(unknown)", "(other)"
	maxLabelBytes  = 128
)

type seriesKey struct{ group, agent, name string }

// series is one agent's runs, or its calls of one model or tool.
type series struct {
	group  string
	labels []attribute.KeyValue
	// recording is labels, ready for a histogram.
	recording []metric.RecordOption

	// sums are the store's figures, and reported the highest value that each
	// counter has shown. The table's lock guards both.
	sums     assemble.Sums
	reported []int64
}

// table holds the series. None is ever removed, since a counter that came back would count from zero.
type table struct {
	sync.Mutex
	limit  int
	series map[seriesKey]*series
	sizes  map[string]int
}

func newTable(limit int) *table {
	return &table{limit: limit, series: map[seriesKey]*series{}, sizes: map[string]int{}}
}

// find needs the lock.
func (t *table) find(key seriesKey) *series {
	if s := t.series[key]; s != nil {
		return s
	}
	key.agent, key.name = labelValue(key.agent), labelValue(key.name)
	if t.series[key] == nil && t.sizes[key.group] >= t.limit {
		key.agent, key.name = other, other
	}
	if t.series[key] == nil {
		labels := []attribute.KeyValue{attribute.String("agent", cmp.Or(key.agent, unknown))}
		if key.group != groupRun {
			labels = append(labels, attribute.String(key.group, cmp.Or(key.name, unknown)))
		}
		t.series[key] = &series{
			group: key.group, labels: labels, recording: []metric.RecordOption{metric.WithAttributes(labels...)}, reported: make([]int64, len(counters)),
		}
		t.sizes[key.group]++
	}
	return t.series[key]
}

// labelValue gives a short copy that is valid UTF-8, without which the whole scrape would fail.
func labelValue(name string) string {
	name = strings.Clone(record.Clip(strings.ToValidUTF8(name, ""), maxLabelBytes))
	if name == unknown {
		return ""
	}
	return name
}
