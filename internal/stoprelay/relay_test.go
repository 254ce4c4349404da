package stoprelay

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

// gateway is the real Handler, reached with no network so that synctest's clock applies.
type gateway struct {
	mu       sync.Mutex
	stopping []string
	asked    int
	// status, unless 0, is every reply.
	status int
}

func (g *gateway) Stops(_ context.Context, ids []string) ([]string, error) {
	g.asked += len(ids)
	return slices.DeleteFunc(ids, func(id string) bool { return !slices.Contains(g.stopping, id) }), nil
}

func (g *gateway) RoundTrip(r *http.Request) (*http.Response, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	w := httptest.NewRecorder()
	if g.status != 0 && r.URL.String() == "https://gateway/otlp"+Path {
		http.Redirect(w, r, "/elsewhere", g.status)
	} else {
		Handler(g).ServeHTTP(w, r)
	}
	return w.Result(), nil
}

// after sets the gateway up, lets time pass, and gives how many ids it was asked about.
func (g *gateway) after(d time.Duration, status int, stopping ...string) int {
	g.mu.Lock()
	g.asked, g.status, g.stopping = 0, status, stopping
	g.mu.Unlock()
	time.Sleep(d)
	synctest.Wait()
	return g.asked
}

func withRelay(t *testing.T, test func(t *testing.T, g *gateway, r *Relay, stops func(...string) string, logs *observer.ObservedLogs)) {
	synctest.Test(t, func(t *testing.T) {
		g := &gateway{}
		core, logs := observer.New(zap.WarnLevel)
		r := New(&http.Client{Transport: g}, "https://gateway/otlp/", zap.New(core))
		go r.Run(t.Context())
		test(t, g, r, func(ids ...string) string {
			stop, _ := r.Stops(t.Context(), ids)
			return strings.Join(stop, " ")
		}, logs)
	})
}

func TestRelay_HearsOfAStopInHalfASecond(t *testing.T) {
	withRelay(t, func(t *testing.T, g *gateway, _ *Relay, stops func(...string) string, _ *observer.ObservedLogs) {
		var ids []string
		for i := range 2*maxAsked + 1 {
			ids = append(ids, fmt.Sprint("a/<", i))
		}
		stops(ids...)
		g.after(time.Minute, 0)
		g.after(500*time.Millisecond, 0, ids[0], ids[2*maxAsked], "another sidecar's")
		if got := stops(ids...); got != ids[0]+" "+ids[2*maxAsked] {
			t.Errorf("got %q", got)
		}
	})
}

func TestRelay_AsksOnlyAboutOpenRuns(t *testing.T) {
	withRelay(t, func(t *testing.T, g *gateway, r *Relay, stops func(...string) string, _ *observer.ObservedLogs) {
		stops("ended", "silent", strings.Repeat("x", maxIDLen+1))
		both := g.after(interval, 0, "ended")
		r.Forget([]string{"ended"})
		one := g.after(interval, 0)
		g.after(maxSilence, 0)
		if none := g.after(interval, 0); both != 2 || one != 1 || none != 0 {
			t.Errorf("asked about %d, %d and %d runs", both, one, none)
		}
		if stops("ended") != "" {
			t.Error("a new run with an old id is told to stop")
		}
	})
}

func TestRelay_KeepsWhatItKnowsThroughAnOutage(t *testing.T) {
	withRelay(t, func(t *testing.T, g *gateway, _ *Relay, stops func(...string) string, logs *observer.ObservedLogs) {
		stops("a", "b")
		g.after(interval, 0, "a")
		if asked := g.after(time.Minute, http.StatusTemporaryRedirect, "a", "b"); asked > 0 || stops("a", "b") != "a" || logs.Len() != 1 {
			t.Errorf("followed a redirect with %d ids, stops %q, warned %d times", asked, stops("a", "b"), logs.Len())
		}
		g.after(interval, 0, "a", "b")
		if got := stops("a", "b"); got != "a b" {
			t.Errorf("got %q", got)
		}
	})
}
