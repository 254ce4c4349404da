//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func TestAlerts_ANewIssueAndItsReturnArePostedOnce(t *testing.T) {
	posts := make(chan gjson.Result, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- gjson.ParseBytes(body)
	}))
	defer hook.Close()
	next := func(event, says string) gjson.Result {
		t.Helper()
		eventually(t, "a post", func() bool { return len(posts) > 0 })
		post := <-posts
		if post.Get("event").Str != event || !strings.Contains(post.Get("issue.title").Str, says) || strings.Contains(post.Raw, madeUpKey) {
			t.Fatalf("want %s about %q, got %s", event, says, post.Raw)
		}
		return post
	}
	a, runs := newAgentcol(t), 0
	fail := func(text string) {
		runs++
		a.SendEvents(eventsOfRun(fmt.Sprint("r", runs), `"type":"tool_call","tool":"order","status":"error","result":"`+text+`"`, finishes))
	}
	a.Start()
	fail("from before the webhook")
	a.Stop()

	// What is posted must be masked even so.
	settings := []string{"--set=extensions.doctor.webhook.url=" + hook.URL + "/own-secret", "--set=processors.redact.enabled=false"}
	a.Start(settings...)
	fail("from before the webhook")
	fail("order A-1 not found with " + madeUpKey)
	first := next("issue.new", "not found")
	id := first.Get("issue.id").Str
	if link := first.Get("link").Str; link != "http://"+a.UI+"/issues/"+id || first.Get("issue.suggested_fix").Str == "" {
		t.Errorf("got %s", first.Raw)
	}
	if status, _ := fetch(http.DefaultClient, first.Get("link").Str, ""); status != http.StatusOK {
		t.Errorf("the link gives status %d", status)
	}

	a.Stop()
	a.Start(settings...)
	fail("order A-2 not found with " + madeUpKey)
	fail("the shop is closed")
	next("issue.new", "closed")
	a.Run("issues", "resolve", id)
	time.Sleep(10 * time.Millisecond) // The sighting must come after the decision.
	fail("order A-3 not found with " + madeUpKey)
	next("issue.regressed", "not found")
	if printed := a.Run(append([]string{"print-config"}, settings...)...); strings.Contains(printed+a.Log(), "own-secret") {
		t.Error("the webhook's address is shown")
	}
}

func TestAlerts_PrometheusRunsTheRules(t *testing.T) {
	rules, _ := filepath.Abs("../deploy/prometheus/rules.yaml")
	if out, err := exec.Command(needTool(t, "promtool"), "test", "rules", "../deploy/prometheus/rules_test.yaml").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	hook := httptest.NewServer(http.NotFoundHandler())
	defer hook.Close()
	a, dir, address := startAgentcol(t, "--set=extensions.doctor.webhook.url="+hook.URL), t.TempDir(), freeAddress(t)
	config := filepath.Join(dir, "prometheus.yml")
	text := fmt.Sprintf("{global: {evaluation_interval: 500ms, scrape_interval: 250ms}, rule_files: [%q], scrape_configs: [{job_name: agentcol, static_configs: [{targets: [%q]}]}]}", rules, a.UI)
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	runServer(t, exec.Command(needTool(t, "prometheus"), "--config.file="+config, "--storage.tsdb.path="+dir, "--web.listen-address="+address), "http://"+address+"/-/ready")
	query := func(expr string) gjson.Result {
		_, body := fetch(http.DefaultClient, "http://"+address+"/api/v1/query?query="+url.QueryEscape(expr), "")
		return gjson.Get(body, "data.result")
	}
	runs := 0
	eventually(t, "every rule on agents to hold", func() bool {
		runs++
		// Two failures of one run count once.
		const failure = `"agent":"shop","type":"tool_call","tool":"t","status":"error"`
		a.SendEvents(eventsOfRun(fmt.Sprint("r", runs), `"type":"llm_call","model":"gpt-4o","cost_usd":5,"input":"`+madeUpKey+`"`, failure, failure, raises))
		time.Sleep(100 * time.Millisecond)
		return len(query(`count by (alertname) (ALERTS{agent="shop"})`).Array()) == 4
	})
	eventually(t, "each run and the failed post to be counted", func() bool {
		return query(`agentcol_findings_total{agent="shop",finding="tool_error",severity="error"}`).Get("0.value.1").Int() == int64(runs) &&
			query(`agentcol_alerts_total{outcome="failed"}`).Get("0.value.1").Int() > 0
	})
}
