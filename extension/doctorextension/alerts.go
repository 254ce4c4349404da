package doctorextension

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/confmap"

	"github.com/agentcol/agentcol/internal/alert"
	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/wiring"
)

const (
	// alertEvery is the least time between two posts. Slack takes one a second.
	alertEvery = 2 * time.Second
	// The pause after a post that failed doubles from the first to the last.
	firstPause, lastPause = 15 * time.Second, 15 * time.Minute
)

// alerter posts new and regressed issues. An issue stays due, in the database, until a post that covers it succeeds.
type alerter struct {
	config  *WebhookConfig
	watcher *insight.Watcher
	metrics *metrics
	// ownUI is the address of this collector's UI, once that is known.
	ownUI *atomic.Pointer[string]

	posts quota
	// quietUntil ends the pause after a failure, which was this long.
	quietUntil time.Time
	pause      time.Duration
}

// newAlerter looks at the database before any record can arrive, so that the first issue is news.
func (d *doctor) newAlerter(ctx context.Context) *alerter {
	a := &alerter{
		config: &d.config.Webhook, watcher: insight.NewWatcher(d.store, d.id.String()), metrics: d.metrics, ownUI: &d.ownUI,
		posts: quota{limit: d.config.Webhook.MaxPerHour, period: time.Hour},
	}
	d.guard("cannot read the issues", func() error {
		_, err := a.watcher.Poll(ctx, time.Now())
		return err
	})
	return a
}

func (d *doctor) postAlerts(ctx context.Context, a *alerter) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(alertEvery):
			d.guard("cannot post an alert, and will try again", func() error { return a.step(ctx, time.Now()) })
		}
	}
}

// step makes at most one post.
func (a *alerter) step(ctx context.Context, now time.Time) error {
	if now.Before(a.quietUntil) || !a.posts.free(now) {
		return nil
	}
	due, err := a.watcher.Poll(ctx, now)
	if err != nil || len(due) == 0 {
		return err
	}
	// The last post that the limit allows speaks for all that wait, so that a flood does not trickle in for days.
	if len(a.posts.taken) < a.posts.limit-1 {
		due = due[:1]
	}
	retryAfter, err := a.config.Post(ctx, a.alertOf(&due[0], len(due)-1))
	a.metrics.countAlert(ctx, err)
	if err != nil {
		a.pause = min(max(2*a.pause, firstPause), lastPause)
		a.quietUntil = now.Add(max(a.pause, retryAfter))
		return err
	}
	a.posts.take(now)
	a.pause = 0
	for _, issue := range due {
		if err := a.watcher.Told(ctx, issue); err != nil {
			return err
		}
	}
	return nil
}

func (a *alerter) alertOf(issue *insight.Issue, more int) alert.Alert {
	news := alert.Alert{Event: alert.New, More: more, Issue: alert.Issue{
		ID: issue.ID, Title: issue.Title, Finding: issue.Finding, Agent: issue.Agent, Runs: issue.Runs,
		FirstSeen: issue.FirstSeen, LastSeen: issue.LastSeen, Examples: issue.Examples, SuggestedFix: issue.SuggestedFix,
	}}
	if issue.State == insight.Regressed {
		news.Event = alert.Regressed
	}
	if ui := cmp.Or(a.config.UIURL, *cmp.Or(a.ownUI.Load(), new(""))); ui != "" {
		news.Link = strings.TrimRight(ui, "/") + "/issues/" + url.PathEscape(issue.ID)
	}
	return news
}

// uiAddress gives the address of a configuration's UI, or "" if it has none.
func uiAddress(conf *confmap.Conf) string {
	for _, id := range wiring.Used(conf, "extensions", "agent_ui") {
		endpoint, _ := conf.Get("extensions::" + id + "::endpoint").(string)
		host, port, err := net.SplitHostPort(endpoint)
		if err != nil {
			continue
		}
		if host == "" || net.ParseIP(host).IsUnspecified() {
			name, _ := os.Hostname()
			host = cmp.Or(name, "localhost")
		}
		if conf.IsSet("extensions::" + id + "::tls") {
			return "https://" + net.JoinHostPort(host, port)
		}
		return "http://" + net.JoinHostPort(host, port)
	}
	return ""
}
