package export

import (
	"context"
	"net/http"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/extensionmiddleware"
)

var noRedirectsID = component.MustNewID("no_redirects")

// host gives the exporters their one middleware.
type host struct{}

func (host) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{noRedirectsID: noRedirects{}}
}

// noRedirects makes a redirect an error. Followed, it would hand the key to
// another server, and a login page would count as success.
type noRedirects struct {
	component.StartFunc
	component.ShutdownFunc
	next http.RoundTripper
}

func (noRedirects) GetHTTPRoundTripper(context.Context) (extensionmiddleware.WrapHTTPRoundTripperFunc, error) {
	return func(_ context.Context, next http.RoundTripper) (http.RoundTripper, error) {
		return noRedirects{next: next}, nil
	}, nil
}

func (n noRedirects) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := n.next.RoundTrip(r)
	if err == nil {
		resp.Header.Del("Location") // With nowhere to go, the client hands back the reply.
	}
	return resp, err
}
