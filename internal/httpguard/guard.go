// Package httpguard holds the checks that every HTTP port of agentcol shares.
//
// Listening on loopback does not keep web pages out: a page can post to
// 127.0.0.1, or point its own DNS name there and read the replies. Handler
// stops both. Budget, Admit and the checks of OTLP bound the memory that requests can take.
package httpguard

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// AnyHost, in a list of hosts, turns the Host check off.
const AnyHost = "*"

// localHosts are names that no public DNS server can answer for. The last two
// are how a container reaches its host.
var localHosts = []string{"localhost", "host.docker.internal", "host.containers.internal"}

// Handler refuses, with 403, a request whose Host is neither an IP address, a
// local name nor one of extraHosts, and a write from a page of another origin
// unless the server's own CORS settings allow that origin.
func Handler(next http.Handler, extraHosts []string) http.Handler {
	return Refusing(next, extraHosts, func(w http.ResponseWriter, _ *http.Request, message string, status int) {
		http.Error(w, message, status)
	})
}

// Refusing is Handler for a server that counts or words its own refusals.
func Refusing(next http.Handler, extraHosts []string, refuse func(w http.ResponseWriter, r *http.Request, message string, status int)) http.Handler {
	allowed := slices.Clone(localHosts)
	for _, host := range extraHosts {
		allowed = append(allowed, hostname(host))
	}
	anyHost := slices.Contains(allowed, AnyHost)
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !anyHost && !hostAllowed(hostname(r.Host), allowed):
			refuse(w, r, "this Host is not allowed: add it to allowed_hosts", http.StatusForbidden)
		case origins.Check(r) != nil && !corsAllowed(w, r):
			refuse(w, r, "a web page of another origin may not write here: add it to cors.allowed_origins", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// hostAllowed accepts any IP address, since rebinding needs a name.
func hostAllowed(host string, allowed []string) bool {
	if host == "" || slices.Contains(allowed, host) || strings.HasSuffix(host, ".localhost") {
		return true
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}

// corsAllowed reads the verdict of confighttp's CORS handler, which runs first.
func corsAllowed(w http.ResponseWriter, r *http.Request) bool {
	origin := w.Header().Get("Access-Control-Allow-Origin")
	return origin == "*" || (origin != "" && origin == r.Header.Get("Origin"))
}

func hostname(hostPort string) string {
	if host, _, err := net.SplitHostPort(hostPort); err == nil {
		hostPort = host
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(hostPort, "[]"), "."))
}

// IsLoopback reports whether only this machine can reach a listener on the
// host:port endpoint. An empty host means every interface.
func IsLoopback(endpoint string) bool {
	host := hostname(endpoint)
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && addr.IsLoopback())
}

// Exposed reports whether other machines can reach a listener, given its
// transport ("" is TCP) and endpoint.
func Exposed(transport, endpoint string) bool {
	return (transport == "" || strings.HasPrefix(transport, "tcp")) && !IsLoopback(endpoint)
}

// NoAuthError is the refusal to serve an exposed endpoint to anyone who asks.
func NoAuthError(endpoint string) error {
	return fmt.Errorf("endpoint %s can be reached from other machines: set auth (or tls.client_ca_file), or listen on 127.0.0.1", endpoint)
}

// Mounter is an extension that lets another component answer POST on a path of
// the OTLP HTTP port, behind that port's TLS, authentication and Host check.
type Mounter interface {
	Mount(path string, handler http.Handler) (unmount func())
}
