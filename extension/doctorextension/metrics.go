package doctorextension

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/agentcol/agentcol/extension/doctorextension/internal/metadata"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

const (
	// maxAgents bounds the series. Later agents are counted as model.Others.
	maxAgents     = 100
	maxLabelBytes = 128
)

// metrics are the doctor's counters.
type metrics struct {
	findings, alerts metric.Int64Counter
	// agents belongs to the polling goroutine.
	agents map[string]bool
}

func newMetrics(set component.TelemetrySettings) (*metrics, error) {
	telemetry, err := metadata.NewTelemetryBuilder(set)
	return &metrics{telemetry.FindingsTotal, telemetry.AlertsTotal, map[string]bool{}}, err
}

// countFindings counts a run's codes, but for those already counted, and gives all that now are.
func (m *metrics) countFindings(ctx context.Context, run *model.Run, counted []string) []string {
	// A label that is not UTF-8 would fail the whole scrape.
	agent := cmp.Or(record.Clip(strings.ToValidUTF8(run.Agent, ""), maxLabelBytes), "(unknown)")
	if !m.agents[agent] && len(m.agents) == maxAgents {
		agent = model.Others
	} else {
		m.agents[agent] = true
	}
	for _, code := range run.Findings {
		if !slices.Contains(counted, code) {
			counted = append(counted, code)
			m.findings.Add(ctx, 1, metric.WithAttributes(
				attribute.String("agent", agent), attribute.String("finding", code), attribute.String("severity", string(model.Severities[code]))))
		}
	}
	return counted
}

func (m *metrics) countAlert(ctx context.Context, err error) {
	outcome := "sent"
	if err != nil {
		outcome = "failed"
	}
	m.alerts.Add(ctx, 1, metric.WithAttributes(attribute.String("outcome", outcome)))
}
