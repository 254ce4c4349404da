package keepqueuedextension

import (
	"fmt"
	"net"
	"strings"

	"go.opentelemetry.io/collector/confmap"

	"github.com/agentcol/agentcol/internal/wiring"
)

// refuseLoop fails if an exporter is aimed at this Collector's own receiver,
// since its queue would then go round for ever. It is an easy mistake, as most
// backends take 4317 and 4318 by default too.
func refuseLoop(conf *confmap.Conf, exporter, target string) error {
	for _, receiver := range wiring.Used(conf, "receivers", "otlp") {
		for _, protocol := range []string{"grpc", "http"} {
			if listener, _ := conf.Get("receivers::" + receiver + "::protocols::" + protocol + "::endpoint").(string); reaches(target, listener) {
				return fmt.Errorf("exporters::%s would send to this collector's own port %s: give the backend another", exporter, listener)
			}
		}
	}
	return nil
}

// address gives the host, and the port if any, of a URL or a gRPC target.
func address(target string) string {
	if _, rest, isURL := strings.Cut(target, "://"); isURL {
		target, _, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
	}
	return target[strings.LastIndexByte(target, '@')+1:]
}

// reaches reports whether a URL or host:port is plainly the address of a listener on this machine.
func reaches(target, listener string) bool {
	to, port, err := net.SplitHostPort(address(target))
	on, ownPort, _ := net.SplitHostPort(listener)
	if err != nil || port != ownPort {
		return false
	}
	isLocal := func(host string) bool { return host == "localhost" || host == "127.0.0.1" || isAny(host) }
	return to == on || (isLocal(to) && isLocal(on))
}

func isAny(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }
