package keepqueuedextension

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/exporter/otlpexporter"
	"go.opentelemetry.io/collector/exporter/otlphttpexporter"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// spans makes one span for each name, two to a resource, and names each resource for its first span.
func spans(names ...string) ptrace.Traces {
	td := ptrace.NewTraces()
	for pair := range slices.Chunk(names, 2) {
		rs := td.ResourceSpans().AppendEmpty()
		rs.SetSchemaUrl(strings.Join(pair, " "))
		scope := rs.ScopeSpans().AppendEmpty()
		scope.Scope().SetName("scope")
		for _, name := range pair {
			scope.Spans().AppendEmpty().SetName(name)
		}
	}
	return td
}

func numbered(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("s%03d", i))
	}
	return names
}

// rig is a stock exporter, with no queue or retries, behind the middleware, and a backend for it.
type rig struct {
	t        *testing.T
	factory  exporter.Factory
	settings map[string]any
	config   Config
	exporter exporter.Traces
	logs     *observer.ObservedLogs

	mu sync.Mutex
	// judge gives an HTTP status or a gRPC code for a request's spans; 0 takes them.
	judge    func(names []string) int
	taken    map[string]int
	requests int
}

func (r *rig) namesIn(td ptrace.Traces) (names []string) {
	for _, rs := range td.ResourceSpans().All() {
		scope := rs.ScopeSpans().At(0)
		for _, span := range scope.Spans().All() {
			if !strings.Contains(rs.SchemaUrl(), span.Name()) || scope.Scope().Name() != "scope" {
				r.t.Errorf("%s has lost its resource or scope", span.Name())
			}
			names = append(names, span.Name())
		}
	}
	return names
}

func (r *rig) receive(td ptrace.Traces) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests++
	names := r.namesIn(td)
	code := r.judge(names)
	for _, name := range names {
		if code == 0 {
			r.taken[name]++
		}
	}
	return code
}

func (r *rig) answer(judge func(names []string) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.judge = judge
}

func always(code int) func([]string) int { return func([]string) int { return code } }

func refusing(code int, bad ...string) func([]string) int {
	return func(names []string) int {
		if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(bad, name) }) {
			return code
		}
		return 0
	}
}

func newRig(t *testing.T, factory exporter.Factory, settings map[string]any) *rig {
	maps.Copy(settings, map[string]any{
		"middlewares": []any{map[string]any{"id": "keep_queued"}}, "timeout": "1h", "sending_queue::enabled": false, "retry_on_failure::enabled": false,
	})
	return &rig{t: t, factory: factory, settings: settings, config: Config{t.TempDir(), 1 << 20}, judge: always(0), taken: map[string]int{}}
}

const loginPage = -1

func httpRig(t *testing.T, settings map[string]any) *rig {
	r := newRig(t, otlphttpexporter.NewFactory(), settings)
	handler := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path != "/v1/traces" {
			t.Errorf("followed a redirect to %s", req.URL)
			return
		}
		request, body := ptraceotlp.NewExportRequest(), must(io.ReadAll(req.Body))
		if request.UnmarshalProto(body) != nil && request.UnmarshalJSON(body) != nil {
			t.Error("the request is not OTLP")
		}
		w.Header().Set("Location", "/login")
		if code := r.receive(request.Traces()); code == loginPage {
			fmt.Fprint(w, "<html>Sign in</html>")
		} else {
			w.WriteHeader(cmp.Or(code, http.StatusOK))
		}
	})
	server := httptest.NewServer(must(new(confighttp.ServerConfig).ToServer(t.Context(), nil, componenttest.NewNopTelemetrySettings(), handler)).Handler)
	t.Cleanup(server.Close)
	r.settings["endpoint"] = server.URL
	return r.start()
}

type grpcBackend struct {
	ptraceotlp.UnimplementedGRPCServer
	*rig
}

func (b *grpcBackend) Export(_ context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	return ptraceotlp.NewExportResponse(), status.Error(codes.Code(b.receive(request.Traces())), "no")
}

func grpcRig(t *testing.T) *rig {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r := newRig(t, otlpexporter.NewFactory(), map[string]any{"endpoint": listener.Addr().String(), "tls::insecure": true})
	server := grpc.NewServer(grpc.MaxRecvMsgSize(500))
	ptraceotlp.RegisterGRPCServer(server, &grpcBackend{rig: r})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return r.start()
}

type host map[component.ID]component.Component

func (h host) GetExtensions() map[component.ID]component.Component { return h }

// start is a start, or a restart, of the collector.
func (r *rig) start(otherExporters ...string) *rig {
	ctx, set := r.t.Context(), extensiontest.NewNopSettings(NewFactory().Type())
	core, logs := observer.New(zap.WarnLevel)
	set.Logger, r.logs = zap.New(core), logs
	m := must(NewFactory().Create(ctx, set, &r.config)).(*middleware)
	conf, ids := map[string]any{}, []any{}
	for _, id := range append(otherExporters, "otlp_http/mine") {
		conf["exporters::"+id+"::endpoint"], ids = r.settings["endpoint"], append(ids, id)
	}
	conf["service::pipelines::traces::exporters"] = ids
	config := r.factory.CreateDefaultConfig()
	must(0, m.NotifyConfigSnapshot(ctx, extensioncapabilities.NewConfigSnapshot(confmap.NewFromStringMap(conf), nil)))
	must(0, confmap.NewFromStringMap(r.settings).Unmarshal(config))
	started := must(r.factory.CreateTraces(ctx, exportertest.NewNopSettings(r.factory.Type()), config))
	must(0, started.Start(ctx, host{component.MustNewID("keep_queued"): m}))
	r.t.Cleanup(func() { must(0, started.Shutdown(context.Background())) })
	r.exporter = started
	return r
}

// send says what the exporter would do with the batch: "sent", "retry" or "drop".
func (r *rig) send(names ...string) string {
	switch err := r.exporter.ConsumeTraces(r.t.Context(), spans(names...)); {
	case err == nil:
		return "sent"
	case consumererror.IsPermanent(err):
		return "drop"
	}
	return "retry"
}

func (r *rig) setAside() (names []string) {
	for _, path := range must(filepath.Glob(filepath.Join(r.config.Directory, "*", "*"))) {
		request, body := ptraceotlp.NewExportRequest(), must(os.ReadFile(path))
		if strings.HasSuffix(path, ".traces.json") {
			must(0, request.UnmarshalJSON(body))
		} else {
			must(0, request.UnmarshalProto(body))
		}
		names = append(names, r.namesIn(request.Traces())...)
	}
	slices.Sort(names)
	return names
}

// expect checks that the backend took each of all once, but for those that are set aside.
func (r *rig) expect(all []string, aside ...string) {
	r.t.Helper()
	if got := r.setAside(); !slices.Equal(got, aside) {
		r.t.Errorf("set aside %v, want %v", got, aside)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range all {
		if got := r.taken[name]; got > 1 || (got == 0) != slices.Contains(aside, name) {
			r.t.Errorf("%s was taken %d times", name, got)
		}
	}
}
