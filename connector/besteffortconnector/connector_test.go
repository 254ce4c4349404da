package besteffortconnector

import (
	"errors"
	"testing"

	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

// send passes one batch of each signal through, and gives the number of warnings.
func send(t *testing.T, nextTraces consumer.Traces, nextLogs consumer.Logs) int {
	t.Helper()
	factory := NewFactory()
	set := connectortest.NewNopSettings(factory.Type())
	core, warnings := observer.New(zap.WarnLevel)
	set.Logger = zap.New(core)
	traces, _ := factory.CreateTracesToTraces(t.Context(), set, &Config{AsSent: true}, nextTraces)
	logs, _ := factory.CreateLogsToLogs(t.Context(), set, &Config{}, nextLogs)
	if err := errors.Join(traces.ConsumeTraces(t.Context(), ptrace.NewTraces()), logs.ConsumeLogs(t.Context(), plog.NewLogs())); err != nil {
		t.Fatalf("the sender was told: %v", err)
	}
	return warnings.Len()
}

func TestPassesDataOn(t *testing.T) {
	var traces consumertest.TracesSink
	var logs consumertest.LogsSink
	if warnings := send(t, &traces, &logs); warnings != 0 || len(traces.AllTraces()) != 1 || len(logs.AllLogs()) != 1 {
		t.Errorf("got %d warnings, %d trace batches and %d log batches", warnings, len(traces.AllTraces()), len(logs.AllLogs()))
	}
}

func TestLogsRefusalsInsteadOfReturningThem(t *testing.T) {
	full := consumertest.NewErr(errors.New("sending queue is full"))
	if warnings := send(t, full, full); warnings != 2 {
		t.Errorf("got %d warnings, want 2", warnings)
	}
}
