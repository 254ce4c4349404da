package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentcol/agentcol/client"
)

type event = map[string]any

// collector stands in for agentcol's event port; e2e tests the real one.
type collector struct {
	*httptest.Server
	// refuse, if set, may answer a request in the collector's place.
	refuse                func(http.ResponseWriter) bool
	stopInReply, stopPoll atomic.Bool

	mu     sync.Mutex
	events []event
}

func newCollector(t *testing.T) *collector {
	c := &collector{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/events", func(w http.ResponseWriter, r *http.Request) {
		if c.refuse != nil && c.refuse(w) {
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		var stop []any
		for dec := json.NewDecoder(r.Body); dec.More(); {
			var e event
			if err := dec.Decode(&e); err != nil {
				t.Error(err)
				return
			}
			c.events = append(c.events, e)
			if c.stopInReply.Load() {
				stop = []any{e["run_id"]}
			}
		}
		_ = json.NewEncoder(w).Encode(event{"stop": stop})
	})
	mux.HandleFunc("GET /v1/runs/{id}/stop", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"stop":%t}`, c.stopPoll.Load() && r.PathValue("id") == "a/b c")
	})
	c.Server = httptest.NewServer(mux)
	t.Cleanup(c.Close)
	return c
}

// record runs fn to its end and gives the events that arrived.
func (c *collector) record(t *testing.T, opts client.RunOptions, fn func(context.Context) (string, error)) error {
	t.Helper()
	tracer := client.New(client.Config{URL: c.URL + "/v1/events", Agent: "test", PollInterval: 5 * time.Millisecond})
	defer func() {
		if err := tracer.Close(); err != nil {
			t.Error(err)
		}
	}()
	_, err := client.Run(context.Background(), tracer, opts, fn)
	return err
}

func (c *collector) wantOutline(t *testing.T, want string) {
	t.Helper()
	var parts []string
	for _, e := range c.events {
		if e["phase"] == nil {
			parts = append(parts, strings.TrimSuffix(fmt.Sprint(e["type"], ":", e["status"]), ":<nil>"))
		}
	}
	if got := strings.Join(parts, " "); got != want {
		t.Errorf("events:\n got %s\nwant %s", got, want)
	}
}

func ok(context.Context) (string, error) { return "ok", nil }

func chat(context.Context) (string, client.Reply, error) {
	return "hi", client.Reply{InputTokens: 70, OutputTokens: 30, CacheReadTokens: 50, FinishReason: "stop"}, nil
}

func TestRun_ReportsNestedSteps(t *testing.T) {
	c := newCollector(t)
	opts := client.RunOptions{ID: "r", SessionID: "s", UserID: "u", Traceparent: "00-up", Prompt: "why?"}
	err := c.record(t, opts, func(ctx context.Context) (string, error) {
		return client.Step(ctx, client.AgentCall, "helper", "task", func(ctx context.Context) (string, error) {
			if got := fmt.Sprint(client.RunID(ctx), client.SessionID(ctx), client.Traceparent(ctx), client.StepIndex(ctx)); got != "rs00-up1" {
				t.Errorf("accessors gave %s", got)
			}
			_, _ = client.Step(ctx, client.Tool, "fetch", math.NaN(), func(ctx context.Context) (int, error) {
				client.Set(ctx, "status", "invalid_args")
				return 0, io.EOF
			})
			return client.CallModel(ctx, client.Model{Name: "m", Origin: "planner"}, "prompt", chat)
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	c.wantOutline(t, "run_start tool_call:invalid_args llm_call:success agent_call:success run_end:completed")

	ids := map[any]bool{}
	for _, e := range c.events {
		ids[e["event_id"]] = true
		if e["run_id"] != "r" || e["session_id"] != "s" || e["user_id"] != "u" || e["agent"] != "test" || e["timestamp"] == nil {
			t.Errorf("the run's fields are missing from %v", e)
		}
	}
	if len(ids) != 8 {
		t.Fatalf("%d distinct event ids, want 8", len(ids))
	}
	agent, tool, announced, llm := c.events[1], c.events[3], c.events[4], c.events[5]
	if llm["parent_step_id"] != agent["step_id"] || llm["step_id"] != announced["step_id"] || llm["step_index"] != 3.0 || llm["origin"] != "planner" {
		t.Errorf("model call: %v", llm)
	}
	if usage := fmt.Sprint(llm["usage"]); !strings.Contains(usage, "prompt_tokens:70") || !strings.Contains(usage, "cached_tokens:50") {
		t.Errorf("usage: %s", usage)
	}
	if tool["params"] != "[float64, not JSON]" || tool["error"] != "EOF" {
		t.Errorf("tool call: %v", tool)
	}
}

func TestRun_HearsAStop(t *testing.T) {
	for _, route := range []string{"reply", "poll"} {
		t.Run(route, func(t *testing.T) {
			c := newCollector(t)
			err := c.record(t, client.RunOptions{ID: "a/b c"}, func(ctx context.Context) (string, error) {
				_, err := client.Step(ctx, client.AgentCall, "long", "", func(ctx context.Context) (string, error) {
					c.stopPoll.Store(route == "poll")
					if route == "reply" {
						c.stopInReply.Store(true)
						_, _ = client.Step(context.WithoutCancel(ctx), client.Tool, "next", "", ok)
					}
					<-ctx.Done()
					return "", ctx.Err()
				})
				if _, err := client.CallModel(ctx, client.Model{}, "", chat); !errors.Is(err, client.ErrStopped) {
					t.Errorf("a model call after the stop gave %v", err)
				}
				return "", err
			})
			if !errors.Is(err, client.ErrStopped) {
				t.Errorf("got %v, want ErrStopped", err)
			}
			c.wantOutline(t, "run_start "+map[string]string{"reply": "tool_call:success "}[route]+"agent_call:stopped run_end:stopped")
		})
	}
}

func TestRun_EnforcesLimits(t *testing.T) {
	const round = "llm_call:success tool_call:success "
	for _, tc := range []struct {
		limits     client.Limits
		name, want string
	}{
		{client.Limits{Tokens: 150}, "Tokens", round + "llm_call:success "},
		{client.Limits{Tokens: 100}, "Tokens", round},
		{client.Limits{ModelCalls: 2}, "ModelCalls", round + round},
		{client.Limits{ToolCalls: 1}, "ToolCalls", round + "llm_call:success "},
		{client.Limits{Duration: time.Nanosecond}, "Duration", ""},
	} {
		c := newCollector(t)
		err := c.record(t, client.RunOptions{Limits: tc.limits}, func(ctx context.Context) (_ string, err error) {
			for err == nil {
				_, err = client.CallModel(ctx, client.Model{Name: "m"}, "", chat)
				if err == nil {
					_, err = client.Step(ctx, client.Tool, "t", "", ok)
				}
			}
			return "", err
		})
		if limit := new(client.LimitError); !errors.As(err, &limit) || limit.Limit != tc.name {
			t.Errorf("%+v: got %v", tc.limits, err)
		}
		c.wantOutline(t, "run_start "+tc.want+"run_error")
	}
}

func TestRun_RecordsAPanicAndPassesItOn(t *testing.T) {
	c := newCollector(t)
	defer func() {
		if recover() != "boom" {
			t.Error("the panic was lost")
		}
		c.wantOutline(t, "run_start tool_call:error run_error")
	}()
	_ = c.record(t, client.RunOptions{}, func(ctx context.Context) (string, error) {
		return client.Step(ctx, client.Tool, "t", "", func(context.Context) (string, error) { panic("boom") })
	})
}

func TestStep_LeavesOutAHugeValue(t *testing.T) {
	c := newCollector(t)
	_ = c.record(t, client.RunOptions{}, func(ctx context.Context) (string, error) {
		return client.CallModel(ctx, client.Model{}, strings.Repeat("x", 5<<20), chat)
	})
	if e := c.events[2]; !strings.Contains(e["input"].(string), "too large") || e["usage"] == nil {
		t.Errorf("got %.200v", e)
	}
}

func TestTracer_RetriesWhenAskedTo(t *testing.T) {
	c := newCollector(t)
	var requests atomic.Int64
	c.refuse = func(w http.ResponseWriter) bool {
		code, refused := map[int64]int{1: http.StatusTooManyRequests, 2: http.StatusServiceUnavailable}[requests.Add(1)]
		if refused {
			w.WriteHeader(code)
		}
		return refused
	}
	_ = c.record(t, client.RunOptions{}, ok)
	c.wantOutline(t, "run_start run_end:completed")
}

func TestTracer_CountsWhatItDrops(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	for cause, refuse := range map[string]func(http.ResponseWriter) bool{
		"401 Unauthorized": func(w http.ResponseWriter) bool { w.WriteHeader(http.StatusUnauthorized); return true },
		"context canceled": func(http.ResponseWriter) bool { <-release; return true },
		"refused":          nil,
	} {
		c := newCollector(t)
		c.refuse = refuse
		if refuse == nil {
			c.Close()
		}
		tracer := client.New(client.Config{URL: c.URL, QueueBytes: 4096, CloseTimeout: 500 * time.Millisecond})
		_, err := client.Run(context.Background(), tracer, client.RunOptions{}, func(ctx context.Context) (_ string, err error) {
			for i := 0; i < 100 && err == nil; i++ {
				_, err = client.Step(ctx, client.Tool, "t", i, ok)
			}
			return "", err
		})
		if err != nil || tracer.Dropped() == 0 {
			t.Errorf("%s: the run gave %v, with %d dropped", cause, err, tracer.Dropped())
		}
		// Whether the queue was full or a request failed last is a race when requests fail at once.
		if err := tracer.Close(); err == nil || tracer.Dropped() != 202 || !strings.Contains(err.Error(), cause) && !strings.Contains(err.Error(), "queue is full") {
			t.Errorf("%s: Close gave %v, want 202 dropped", cause, err)
		}
	}
}

func TestNoTracer_AllocatesNothing(t *testing.T) {
	type params struct {
		City string
		Days int
	}
	ctx, prompt, calls := context.Background(), strings.Repeat("x", 3), 0
	allocs := testing.AllocsPerRun(100, func() {
		_, _ = client.Run(ctx, nil, client.RunOptions{Prompt: prompt}, func(ctx context.Context) (string, error) {
			_, _ = client.Step(ctx, client.Tool, "t", params{prompt, calls}, func(ctx context.Context) (params, error) {
				calls++
				client.Set(ctx, "hits", 1000+calls)
				return params{client.RunID(ctx), int(client.StepIndex(ctx))}, nil
			})
			return client.CallModel(ctx, client.Model{Name: prompt}, prompt, chat)
		})
	})
	if allocs != 0 || calls != 101 {
		t.Errorf("%v allocations in each of %d calls", allocs, calls)
	}
}

// An agent that imports the client must not have to fetch the Collector.
func TestModule_RequiresNoOther(t *testing.T) {
	out, err := exec.Command("go", "list", "-m", "all").Output()
	if string(out) != "github.com/agentcol/agentcol/client\n" {
		t.Errorf("modules: %s, %v", out, err)
	}
}
