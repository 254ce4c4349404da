package keepqueuedextension

import (
	"context"
	"fmt"
	"net"
	"strings"

	"go.opentelemetry.io/collector/extension/extensioncapabilities"

	"github.com/agentcol/agentcol/internal/wiring"
)

// NotifyConfigSnapshot fails the start if an exporter is aimed at this
// Collector's own receiver, whose queue would then go round for ever. It is an
// easy mistake, since most backends take 4317 and 4318 by default too.
func (*middleware) NotifyConfigSnapshot(_ context.Context, snapshot extensioncapabilities.ConfigSnapshot) error {
	conf := snapshot.Effective()
	for _, exporter := range append(wiring.Used(conf, "exporters", "otlp_grpc"), wiring.Used(conf, "exporters", "otlp_http")...) {
		target, _ := conf.Get("exporters::" + exporter + "::endpoint").(string)
		for _, receiver := range wiring.Used(conf, "receivers", "otlp") {
			for _, protocol := range []string{"grpc", "http"} {
				if listener, _ := conf.Get("receivers::" + receiver + "::protocols::" + protocol + "::endpoint").(string); reaches(target, listener) {
					return fmt.Errorf("exporters::%s would send to this collector's own port %s: give the backend another", exporter, listener)
				}
			}
		}
	}
	return nil
}

// reaches reports whether a URL or host:port is plainly the address of a listener on this machine.
func reaches(target, listener string) bool {
	if _, rest, isURL := strings.Cut(target, "://"); isURL {
		target, _, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
	}
	to, port, err := net.SplitHostPort(target)
	on, ownPort, _ := net.SplitHostPort(listener)
	if err != nil || port != ownPort {
		return false
	}
	isLocal := func(host string) bool { return host == "localhost" || host == "127.0.0.1" || isAny(host) }
	return to == on || (isLocal(to) && isLocal(on))
}

func isAny(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }
