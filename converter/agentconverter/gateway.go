package agentconverter

import (
	"maps"
	"slices"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/xconfmap"

	"github.com/agentcol/agentcol/internal/wiring"
)

// gatewayExporter is what makes a collector a sidecar.
const gatewayExporter = "otlp_http/gateway"

// shareGateway has a sidecar ask for requests to stop where, and as, it sends its data.
func shareGateway(conf *confmap.Conf, changes map[string]any) {
	exporter, err := conf.Sub("exporters::" + gatewayExporter)
	if err != nil || exporter.Get("endpoint") == nil || !slices.Contains(wiring.Used(conf, "exporters", "otlp_http"), gatewayExporter) {
		return
	}
	// Raw, so that a variable that looks like a number stays text.
	client := xconfmap.ToStringMapRaw(exporter)
	maps.DeleteFunc(client, func(key string, _ any) bool {
		return !slices.Contains([]string{"endpoint", "tls", "auth", "headers", "proxy_url"}, key)
	})
	for _, id := range wiring.Used(conf, "receivers", "agent_event") {
		if key := "receivers::" + id + "::gateway"; !conf.IsSet(key) {
			changes[key] = client
		}
	}
}
