// Command looping-agent never gets anywhere. End it with `agentcol stop`, or a budget.
// Its argument is the seconds that each tool call takes.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/agentcol/agentcol/client"
)

const prompt = "Is the build done yet?"

func main() {
	toolTime, err := time.ParseDuration(append(os.Args, "0.5")[1] + "s")
	if err != nil {
		log.Fatal(err)
	}
	tracer := client.New(client.Config{Agent: "looper"})
	_, err = client.Run(context.Background(), tracer, client.RunOptions{Prompt: prompt, SessionID: "example"},
		func(ctx context.Context) (string, error) { return "", loop(ctx, toolTime) })
	if err := tracer.Close(); err != nil {
		log.Print(err)
	}
	if !errors.Is(err, client.ErrStopped) {
		log.Fatal(err)
	}
	fmt.Println("stopped")
}

func loop(ctx context.Context, toolTime time.Duration) error {
	fmt.Println("run", client.RunID(ctx))
	for {
		_, err := client.CallModel(ctx, client.Model{Name: "gpt-4o-mini"}, prompt, func(ctx context.Context) (string, client.Reply, error) {
			// Call your model here.
			return "Let me look.", client.Reply{InputTokens: 90, OutputTokens: 10}, wait(ctx, 20*time.Millisecond)
		})
		if err != nil {
			return err
		}
		_, err = client.Step(ctx, client.Tool, "build_status", map[string]int{"build": 7}, func(ctx context.Context) (string, error) {
			return "queued", wait(ctx, toolTime)
		})
		if err != nil {
			return err
		}
	}
}

func wait(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
