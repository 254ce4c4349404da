package agenteventreceiver

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/drops"
	"github.com/agentcol/agentcol/internal/event"
	"github.com/agentcol/agentcol/receiver/agenteventreceiver/internal/metadata"
)

// outlet hands one transport's events to the pipeline, and counts what it could not.
type outlet struct {
	next              consumer.Traces
	log               *zap.Logger
	report            *receiverhelper.ObsReport
	rejected, refused metric.Int64Counter
	labels            metric.AddOption
}

func newOutlet(set receiver.Settings, transport string, next consumer.Traces) (*outlet, error) {
	report, err1 := receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{ReceiverID: set.ID, Transport: transport, ReceiverCreateSettings: set})
	telemetry, err2 := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	return &outlet{
		next: next, log: set.Logger, report: report,
		rejected: telemetry.ReceiverAgentEventRejectedEvents, refused: telemetry.ReceiverAgentEventRefusedRequests,
		labels: metric.WithAttributes(attribute.String("receiver", set.ID.String()), attribute.String("transport", transport)),
	}, errors.Join(err1, err2)
}

// Send returns once the pipeline has taken the batch. A sender that goes away
// does not take its events with it.
func (o *outlet) Send(ctx context.Context, batch *event.Batch, arrival time.Time) error {
	if batch.Len() == 0 {
		return nil
	}
	return o.SendSpans(ctx, batch.Traces(arrival))
}

// SendSpans is Send for what has been made into spans.
func (o *outlet) SendSpans(ctx context.Context, spans ptrace.Traces) error {
	count := spans.SpanCount()
	ctx = o.report.StartTracesOp(context.WithoutCancel(ctx))
	err := o.next.ConsumeTraces(ctx, spans)
	o.report.EndTracesOp(ctx, "json", count, err)
	return err
}

// Drop counts events that will never be stored.
func (o *outlet) Drop(ctx context.Context, cause string, n int) {
	drops.Add(cause, int64(n))
	o.rejected.Add(ctx, int64(n), o.labels, withCause(cause))
}

// dropAll counts rejections. Call it only for input that will not come again.
func (o *outlet) dropAll(ctx context.Context, rejections *event.Rejections) {
	for cause, n := range rejections.ByCause {
		o.Drop(ctx, string(cause), n)
	}
}

func withCause(cause string) metric.AddOption {
	return metric.WithAttributes(attribute.String("cause", cause))
}
