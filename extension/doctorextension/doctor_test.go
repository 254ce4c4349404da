package doctorextension

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"
	"go.uber.org/zap/zaptest/observer"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/diagnose"
	"github.com/agentcol/agentcol/internal/diagnose/provider/providertest"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/store"
)

type clinic struct {
	*doctor
	t    *testing.T
	out  *zaptest.Buffer
	logs *observer.ObservedLogs
}

func open(t *testing.T, change func(*doctor)) *clinic {
	config := createDefaultConfig().(*Config)
	config.Path = filepath.Join(t.TempDir(), "a.db")
	core, logs := observer.New(zap.InfoLevel)
	c := &clinic{t: t, out: &zaptest.Buffer{}, logs: logs}
	set := extensiontest.NewNopSettings(NewFactory().Type())
	set.Logger = zap.New(core)
	c.doctor, _ = newDoctor(config, set, c.out) // Meters that do nothing cannot fail.
	c.lastWord = time.Hour                      // A slow machine must not cut the last reports short.
	change(c.doctor)
	if err := c.Start(t.Context(), componenttest.NewNopHost()); err != nil {
		t.Fatal(err)
	}
	return c
}

// crash stores n runs that raised.
func (c *clinic) crash(n int) {
	td := ptrace.NewTraces()
	spans := td.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for i := range n {
		span := spans.AppendEmpty()
		span.SetTraceID(pcommon.TraceID{byte(i + 1)})
		span.SetSpanID(pcommon.SpanID{1})
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(time.Now()))
		span.SetEndTimestamp(span.StartTimestamp())
		span.Attributes().PutStr(attr.RunID, fmt.Sprint("r", i))
		span.Attributes().PutStr(attr.Kind, "error")
	}
	db, err := store.Open(c.config.Path)
	if err == nil {
		err = errors.Join(db.WriteTraces(c.t.Context(), td), db.Close())
	}
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *clinic) await(ok func() bool) {
	for deadline := time.Now().Add(time.Minute); !ok(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatal("gave up waiting")
		}
	}
}

// close gives all that the doctor printed.
func (c *clinic) close() string {
	if err := c.Shutdown(c.t.Context()); err != nil {
		c.t.Fatal(err)
	}
	<-c.done
	return c.out.String()
}

func TestDoctor_CountsRunsPastItsRate(t *testing.T) {
	c := open(t, func(*doctor) {})
	c.crash(50)
	if out := c.close(); strings.Count(out, "Root cause") != 20 || !strings.Contains(out, "not shown: 30") {
		t.Errorf("want 20 diagnoses and 30 counted, got\n%s", out)
	}
}

func TestDoctor_OutlivesAPanic(t *testing.T) {
	c := open(t, func(d *doctor) {
		d.diagnose = func(ctx context.Context, s query.Database, ref string, m *diagnose.ModelConfig) (diagnose.Result, error) {
			if ref != "r2" {
				panic("a bug")
			}
			return diagnose.Run(ctx, s, ref, m)
		}
	})
	c.crash(4)
	if out := c.close(); !strings.Contains(out, "Run r2 first went wrong") || c.logs.Len() != 1 {
		t.Errorf("want the other run diagnosed and one log line, got %v and\n%s", c.logs.All(), out)
	}
}

func TestDoctor_CountsRetriesTowardsItsCap(t *testing.T) {
	server := providertest.New(t, providertest.Answer{Text: "not JSON"}, providertest.Verdict("0"))
	c := open(t, func(d *doctor) {
		d.config.Model, d.config.MaxModelCallsPerHour = &diagnose.ModelConfig{BaseURL: server.URL, Model: "mock"}, 3
	})
	c.crash(6)
	c.await(func() bool { return c.logs.Len() > 0 })
	out := c.close()
	if len(server.Requests()) != 3 || strings.Count(out, "(rules, ") != 6 || strings.Count(out, "(mock, ") != 2 {
		t.Errorf("%d requests, want 3, with 6 verdicts by rules and 2 by the model:\n%s", len(server.Requests()), out)
	}
	if logs := c.logs.All(); len(logs) != 1 || !strings.Contains(fmt.Sprint(logs[0].ContextMap()), "max_model_calls_per_hour") {
		t.Errorf("want one line about the cap, got %v", logs)
	}
}

func TestDoctor_IsNotHeldUpByAModelThatHangs(t *testing.T) {
	server := providertest.New(t, providertest.Answer{Hang: true})
	c := open(t, func(d *doctor) { d.config.Model = &diagnose.ModelConfig{BaseURL: server.URL, Model: "mock"} })
	c.crash(modelQueue + 3)
	c.await(func() bool { return len(server.Requests()) > 0 && c.logs.FilterMessageSnippet("too slow").Len() > 0 })
	// A shutdown that waited for the model would log its time-out too.
	if out := c.close(); strings.Count(out, "(rules, ") != modelQueue+3 || c.logs.Len() != 1 {
		t.Errorf("want every run's verdict and one line about the queue, got %v and\n%s", c.logs.All(), out)
	}
}

func TestQuota_HoldsInEveryPeriod(t *testing.T) {
	q, start := quota{limit: 2, period: time.Hour}, time.Now()
	var got []int
	for _, minute := range []int{0, 50, 59, 60, 61, 109, 110} {
		if q.take(start.Add(time.Duration(minute) * time.Minute)) {
			got = append(got, minute)
		}
	}
	if fmt.Sprint(got) != "[0 50 60 110]" {
		t.Errorf("allowed minutes %v", got)
	}
}

func TestConfig(t *testing.T) {
	all, err := confmaptest.LoadConf("testdata/config.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"doctor": "<nil>", "doctor/model": "<nil>", "doctor/no_path": "path must", "doctor/severity": "error or warn", "doctor/provider": "unknown provider",
		"doctor/webhook": "<nil>", "doctor/webhook_url": "url must start", "doctor/webhook_format": "json or slack",
	} {
		config := createDefaultConfig()
		section, err := all.Sub(name)
		err = errors.Join(err, section.Unmarshal(config), confmap.Validate(config))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
		if name == "doctor" && config.(*Config).Model != nil {
			t.Error("a model is configured by default")
		}
	}
}
