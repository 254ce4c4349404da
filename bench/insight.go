//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// described is the standard load as a team would send it: with a version and an environment, a user and a
// tenant on each root, one system prompt for each version, and a failure in one tool call of 25.
func described(version int, random *rand.Rand) func([]step) []byte {
	return func(steps []step) []byte {
		for i := range steps {
			steps[i].system = fmt.Sprintf("You answer customers. Be brief. These are the rules of version %d.", version)
		}
		td := traces(genAI, steps)
		resource := td.ResourceSpans().At(0).Resource().Attributes()
		resource.PutStr("service.version", fmt.Sprint("1.", version))
		resource.PutStr("deployment.environment.name", "production")
		for i, span := range td.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			switch {
			case steps[i].kind == "agent":
				span.Attributes().PutStr("user.id", fmt.Sprint("user-", random.IntN(10_000)))
				span.Attributes().PutStr("tenant", fmt.Sprint("tenant-", random.IntN(200)))
			case steps[i].kind == "tool" && random.IntN(25) == 0:
				span.Status().SetCode(ptrace.StatusCodeError)
				span.Status().SetMessage(fmt.Sprintf(failures[random.IntN(len(failures))], random.IntN(100_000)))
			}
		}
		return must((&ptrace.ProtoMarshaler{}).MarshalTraces(td))
	}
}

var failures = []string{"order A-%d not found", "timed out after %d ms", "HTTP 503 from https://shop.example/items/%d", "connection refused by 10.0.0.1:%d"}

func benchInsight() {
	s := newServer().startAgentcol()
	defer s.stop()
	const part, parts = 100_000, 10
	l, random := newLoad(5), rand.New(rand.NewPCG(5, 5))
	var last outcome
	var middle time.Time
	for i := range parts {
		if i == parts/2 {
			middle = l.clock
		}
		last = s.drive(part, clients, l.batches(part, batchSize, described(2*i/parts, random)), s.postOTLP)
	}
	s.expectSteps(part * parts)
	row("the last 100,000 of a million", "%v", last)
	s.expectAnswers()
	for _, group := range []struct {
		limit  float64
		routes []string
	}{
		{20, []string{
			"/api/runs?where=tenant=tenant-7", "/api/runs?where=service.version=1.0&where=tool=read_file&where=finding=tool_error",
			"/api/runs?where=tenant=nobody", "/api/runs?where=label.outcome=bad", "/api/runs?agent=nobody", "/api/runs?status=stopped",
			"/api/sessions?where=service.version=1.1", "/api/sessions?where=tenant=nobody",
		}},
		{200, []string{
			"/api/stats?by=service.version", "/api/stats?by=user", "/api/stats?by=day", "/api/stats?by=model", "/api/stats?by=tool", "/api/issues",
			"/api/compare?by=service.version&a=1.0&b=1.1", "/api/compare?at=" + url.QueryEscape(middle.Format(time.RFC3339)),
			"/api/overview?where=deployment.environment.name=production",
		}},
	} {
		for i, t := range s.timeRoutes(11, group.routes) {
			atMost("GET "+group.routes[i], t.ms(0.5), group.limit, " ms")
		}
	}
	s.reportReads([]string{"/api/overview?by=tenant"}, []string{"stats --by tenant", "issues", "compare"})
}

// expectAnswers makes sure that the questions are timed on what they should find.
func (s *server) expectAnswers() {
	runs := gjson.GetBytes(s.get("/api/summary"), "runs").Int()
	for _, answer := range []struct {
		route, path string
		want        int64
	}{
		{"/api/runs?where=tenant=tenant-7&limit=5", "#", 5},
		{"/api/stats?by=deployment.environment.name", "0.runs", runs},
		{"/api/compare?by=service.version&a=1.0&b=1.1", `prompt_changes.#(kind=="system_prompt")#|0.diff.#(op=="+")#|#`, 1},
	} {
		if got := gjson.GetBytes(s.get(answer.route), answer.path).Int(); got != answer.want {
			panic(fmt.Sprintf("%s has %d at %s, not %d", answer.route, got, answer.path, answer.want))
		}
	}
	row("runs, and their issues", "%d, %d", runs, gjson.GetBytes(s.get("/api/issues"), "#").Int())
}

// benchManyValues groups a million runs by a key that each has its own value of.
func benchManyValues() {
	s := newServer().startAgentcol()
	defer s.stop()
	const runs, inRequest = 1_000_000, 2000
	at := time.Now().Add(-24 * time.Hour).UnixMilli()
	for first := 0; first < runs; first += inRequest {
		var body []byte
		for n := first; n < first+inRequest; n++ {
			body = fmt.Appendf(body, `{"type":"tool_call","run_id":"r%07d","timestamp":%d,"tool":"t","attributes":{"request":"request-%[1]d"}}`+"\n", n, at+int64(n))
		}
		s.postEvents(body)
	}
	s.halt()
	s.startAgentcol() // The peak is then that of the question alone.
	for _, route := range []string{"/api/stats?by=request", "/api/overview?by=request", "/api/keys"} {
		row("GET "+route, "%.1f s", timed(func() { s.get(route) }).Seconds())
	}
	atMost("  peak memory", s.memoryMB("VmHWM"), 256, " MB") // Half of the heap at which ingest is refused.
}
