package client_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/agentcol/agentcol/client"
)

func TestAttributes_GoOnceWithTheNextEvent(t *testing.T) {
	c := newCollector(t)
	tracer := client.New(client.Config{URL: c.URL, Attributes: client.Attributes{"version": "1", "tier": "free"}})
	opts := client.RunOptions{Attributes: client.Attributes{"tier": "paid"}}
	_, err := client.Run(context.Background(), tracer, opts, func(ctx context.Context) (string, error) {
		client.SetAttributes(ctx, client.Attributes{"items": 3, "odd": func() {}})
		return client.Step(ctx, client.Tool, "search", "", ok)
	})
	if closeErr := tracer.Close(); err != nil || closeErr != nil {
		t.Fatal(err, closeErr)
	}
	var got []string
	for _, e := range c.events {
		got = append(got, fmt.Sprint(e["attributes"]))
	}
	if want := []string{"map[tier:paid version:1]", "map[items:3 odd:[func(), not JSON]]", "<nil>", "<nil>"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The program that labels a run need not be the run's agent.
func TestTracer_LabelNamesNoAgent(t *testing.T) {
	c := newCollector(t)
	tracer := client.New(client.Config{URL: c.URL, Agent: "feedback"})
	tracer.Label("r1", client.Label{Name: "score", Value: 0.5, Note: "terse"})
	if err := tracer.Close(); err != nil || len(c.events) != 1 {
		t.Fatal(err, c.events)
	}
	e := c.events[0]
	if e["type"] != "label" || e["run_id"] != "r1" || e["name"] != "score" || e["value"] != 0.5 || e["note"] != "terse" || e["agent"] != nil {
		t.Errorf("got %v", e)
	}
}
