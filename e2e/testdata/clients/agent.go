package main

import (
	"context"
	"errors"
	"log"

	"github.com/agentcol/agentcol/client"
)

func main() {
	tracer := client.New(client.Config{Agent: "support", Attributes: client.Attributes{"version": 7}})
	opts := client.RunOptions{ID: "r1", Prompt: "Where is A-1?", Attributes: client.Attributes{"task": "track"}}
	_, err := client.Run(context.Background(), tracer, opts, func(ctx context.Context) (string, error) {
		client.SetAttributes(ctx, client.Attributes{"tier": "gold"})
		client.SetLabel(ctx, client.Label{Name: "score", Value: 0.5})
		return client.CallModel(ctx, client.Model{Name: "gpt-4o"}, "Where is A-1?", func(context.Context) (string, client.Reply, error) {
			return "Shipped.", client.Reply{InputTokens: 90, OutputTokens: 10}, nil
		})
	})
	tracer.Label("r1", client.Label{Name: "outcome", Value: "good", Note: "The customer said so."})
	if err := errors.Join(err, tracer.Close()); err != nil {
		log.Fatal(err)
	}
}
