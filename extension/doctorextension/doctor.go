package doctorextension

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/diagnose"
	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

const (
	pollEvery = 500 * time.Millisecond
	// storeClockStep outlasts the millisecond in which the store has just recorded an end.
	storeClockStep = 2 * time.Millisecond
	// rememberedRuns bounds the runs known to have been reported.
	rememberedRuns = 20_000
	// modelQueue bounds the runs that wait for a model's verdict.
	modelQueue = 16
)

// doctor shares nothing with the pipelines but the database. One goroutine polls
// it and gives the rules' verdicts; others ask the model and post alerts, so that a slow server delays nothing.
type doctor struct {
	config  *Config
	id      component.ID
	logger  *zap.Logger
	metrics *metrics
	ownUI   atomic.Pointer[string]
	out     io.Writer
	store   query.Database
	// diagnose is diagnose.Run, except in tests of its failures.
	diagnose func(context.Context, query.Database, string, *diagnose.ModelConfig) (diagnose.Result, error)
	// lastWord is how long the doctor may hold up a shutdown.
	lastWord time.Duration

	stop, abort context.CancelFunc
	done        chan struct{}
	forModel    chan string

	// The polling goroutine's own.
	polled time.Time
	// seen holds what each run had when it last ended.
	seen               *simplelru.LRU[string, sighting]
	reports, summaries quota
	skipped            int

	// mu guards out and complaints.
	mu sync.Mutex
	// complaints keeps a lasting fault from filling the log.
	complaints map[string]*quota
}

type sighting struct {
	// findings counts those that are grave enough to report.
	findings int64
	codes    []string
}

func newDoctor(config *Config, set extension.Settings, out io.Writer) (*doctor, error) {
	seen, _ := simplelru.NewLRU[string, sighting](rememberedRuns, nil) // It fails only for a size of 0.
	metrics, err := newMetrics(set.TelemetrySettings)
	return &doctor{
		config: config, id: set.ID, logger: set.Logger, metrics: metrics, out: out, diagnose: diagnose.Run, lastWord: 3 * time.Second,
		seen: seen, complaints: map[string]*quota{},
		reports: quota{limit: config.MaxReportsPerMinute, period: time.Minute}, summaries: quota{limit: 1, period: time.Minute},
	}, err
}

func (d *doctor) Start(ctx context.Context, _ component.Host) (err error) {
	d.store, err = engine.Open(d.config.Path)
	if err != nil {
		return err
	}
	var working, running context.Context
	working, d.abort = context.WithCancel(context.WithoutCancel(ctx))
	running, d.stop = context.WithCancel(working)
	d.polled, d.done = time.Now(), make(chan struct{})
	var helpers sync.WaitGroup
	if d.config.Model != nil {
		d.forModel = make(chan string, modelQueue)
		helpers.Go(func() { d.askModel(running) })
	}
	if d.config.Webhook.URL != "" {
		alerts := d.newAlerter(ctx)
		helpers.Go(func() { d.postAlerts(running, alerts) })
	}
	go func() {
		defer close(d.done)
		defer helpers.Wait()
		ticker := time.NewTicker(pollEvery)
		defer ticker.Stop()
		for last := false; !last; {
			select {
			case <-ticker.C:
			case <-running.Done():
				// Extensions stop after the pipelines, so this poll sees every run that has ended.
				last = true
				time.Sleep(storeClockStep)
			}
			d.guard("cannot read the runs that ended", func() error { return d.poll(working, last) })
		}
	}()
	return nil
}

// NotifyConfigSnapshot finds the UI that alerts link to.
func (d *doctor) NotifyConfigSnapshot(_ context.Context, snapshot extensioncapabilities.ConfigSnapshot) error {
	d.ownUI.Store(new(uiAddress(snapshot.Effective())))
	return nil
}

func (d *doctor) Shutdown(ctx context.Context) error {
	if d.done == nil {
		return nil
	}
	d.stop()
	select {
	case <-d.done:
	case <-ctx.Done():
	case <-time.After(d.lastWord):
	}
	d.abort()
	return d.store.Close()
}

func (d *doctor) poll(ctx context.Context, last bool) error {
	now := time.Now()
	until := now
	if last {
		// A run that is still open may never get another chance.
		until = now.AddDate(1, 0, 0)
	}
	runs, err := d.store.Ended(ctx, d.polled, until)
	if err != nil {
		return err
	}
	d.polled = now
	// If not all can be reported, those that failed come first.
	for _, failed := range []bool{true, false} {
		for _, run := range runs {
			if (run.Status == model.RunFailed) == failed && d.isNews(ctx, &run) {
				d.report(ctx, run.Ref, now)
			}
		}
	}
	if d.skipped > 0 && (last || d.summaries.take(now)) {
		d.print(fmt.Sprintf("doctor: runs with findings that are not shown: %d (max_reports_per_minute). List them with: agentcol runs --finding %s\n", d.skipped, d.config.Severity))
		d.skipped = 0
	}
	return nil
}

// isNews counts a run's new findings, and reports whether it has more that are grave enough than when it was last seen.
func (d *doctor) isNews(ctx context.Context, run *model.Run) bool {
	findings := run.Errors
	if d.config.Severity == model.SeverityWarn {
		findings += run.Warnings
	}
	before, _ := d.seen.Get(run.Ref)
	d.seen.Add(run.Ref, sighting{max(findings, before.findings), d.metrics.countFindings(ctx, run, before.codes)})
	return findings > before.findings
}

func (d *doctor) report(ctx context.Context, ref string, now time.Time) {
	if !d.reports.take(now) {
		d.skipped++
		return
	}
	d.guard("cannot diagnose a run", func() error {
		result, err := d.diagnose(ctx, d.store, ref, nil)
		if err != nil {
			return err
		}
		d.print("doctor: " + result.Report(0))
		if d.forModel != nil {
			select {
			case d.forModel <- ref:
			default:
				d.complain("the model is too slow, so some runs have only the rules' verdict", nil)
			}
		}
		return nil
	})
}

func (d *doctor) askModel(ctx context.Context) {
	calls := quota{limit: d.config.MaxModelCallsPerHour, period: time.Hour}
	errCap := fmt.Errorf("max_model_calls_per_hour (%d) is reached", calls.limit)
	m := *d.config.Model
	m.Permit = func() error {
		if !calls.take(time.Now()) {
			return errCap
		}
		return nil
	}
	// A select alone would pick at random between a shutdown and a waiting run.
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case ref := <-d.forModel:
			d.guard("no verdict from the model, so the rules' verdict stands", func() error {
				if !calls.free(time.Now()) {
					return errCap
				}
				result, err := d.diagnose(ctx, d.store, ref, &m)
				switch {
				case ctx.Err() != nil:
					return ctx.Err()
				case err != nil:
					return err
				case result.ModelError != "":
					return errors.New(result.ModelError)
				}
				d.print("doctor: " + result.Report(0))
				return nil
			})
		}
	}
}

// guard turns a failure or a panic in work into one log line.
func (d *doctor) guard(what string, work func() error) {
	defer func() {
		if r := recover(); r != nil {
			d.complain(what, fmt.Errorf("panic: %v", r))
		}
	}()
	// A run may be deleted, or the collector stopped, at any time.
	if err := work(); err != nil && !errors.Is(err, query.ErrNotFound) && !errors.Is(err, context.Canceled) {
		d.complain(what, err)
	}
}

// complain logs each kind of trouble at most once a minute.
func (d *doctor) complain(what string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.complaints[what] == nil {
		d.complaints[what] = &quota{limit: 1, period: time.Minute}
	}
	if d.complaints[what].take(time.Now()) {
		d.logger.Warn("doctor: "+what, zap.Error(err))
	}
}

func (d *doctor) print(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, _ = io.WriteString(d.out, text) // There is nowhere else to say that stderr failed.
}
