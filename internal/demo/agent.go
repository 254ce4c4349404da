// Package demo is a scripted agent that reports through the Go client. Its
// models and tools are pretend: it calls nothing but the collector.
package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/agentcol/agentcol/client"
)

// session is a scripted conversation with one agent.
type session struct {
	agent, topic, user string
	limits             client.Limits
	attributes         client.Attributes
	// system and tools, if set, are reported with each model call.
	system string
	tools  []object
	turns  []turn
}

// turn is one run of a session.
type turn struct {
	prompt string
	play   func(context.Context, *actor) (string, error)
}

// play reports one session to the collector at eventsURL, under an id numbered n.
func (s session) play(ctx context.Context, eventsURL string, clock clock, n int) error {
	tracer := client.New(client.Config{URL: eventsURL, Agent: s.agent, Now: clock.now, Attributes: s.attributes})
	a := &actor{clock: clock, system: s.system, tools: s.tools}
	for _, t := range s.turns {
		if ctx.Err() != nil {
			break
		}
		opts := client.RunOptions{SessionID: fmt.Sprintf("%s-%d", s.topic, n), UserID: s.user, Prompt: t.prompt, Limits: s.limits}
		_, _ = a.run(ctx, tracer, opts, t.play) // Failures are part of the script.
		clock.wait(ctx, 4*time.Second)
	}
	return tracer.Close()
}

// seedRounds is how many times Seed plays each session.
const seedRounds = 3

// Seed writes a day of history, and returns once the collector has stored it.
func Seed(ctx context.Context, eventsURL string) error {
	if err := seedRelease(ctx, eventsURL); err != nil {
		return fmt.Errorf("seeding the demo: %w", err)
	}
	count := seedRounds * len(sessions)
	for i := range count {
		// Closer together towards the present. The last starts early enough to be over by now.
		left := float64(count-1-i) / float64(count)
		past := &pastClock{at: time.Now().Add(-10*time.Minute - time.Duration(left*left*float64(24*time.Hour)))}
		if err := sessions[i%len(sessions)].play(ctx, eventsURL, past, 1+i/len(sessions)); err != nil {
			return fmt.Errorf("seeding the demo: %w", err)
		}
	}
	return nil
}

// Live plays sessions in real time, two at once and now and then one of the shop's, until ctx ends.
func Live(ctx context.Context, eventsURL string) {
	var players sync.WaitGroup
	for first := range 2 {
		players.Go(func() {
			for i := first; ctx.Err() == nil; i += 2 {
				// Events are lost only when the collector is going down, and the demo with it.
				_ = sessions[i%len(sessions)].play(ctx, eventsURL, realClock{}, seedRounds+1+i/len(sessions))
				realClock{}.wait(ctx, rand.N(6*time.Second))
			}
		})
	}
	players.Go(func() {
		for n := shopSessions + 1; ctx.Err() == nil; n++ {
			realClock{}.wait(ctx, 45*time.Second)
			_ = shopSession(badVersion, n).play(ctx, eventsURL, realClock{}, n)
		}
	})
	players.Wait()
}

// clock lets one script play in real time or be written into the past at once.
type clock interface {
	now() time.Time
	// wait lets d pass, or less if ctx ends.
	wait(ctx context.Context, d time.Duration)
	// together runs branches side by side.
	together(branches ...func())
}

type realClock struct{}

func (realClock) now() time.Time { return time.Now() }

func (realClock) wait(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (realClock) together(branches ...func()) {
	var group sync.WaitGroup
	for _, branch := range branches {
		group.Go(branch)
	}
	group.Wait()
}

// pastClock moves only when told to. It is for one goroutine.
type pastClock struct{ at time.Time }

func (c *pastClock) now() time.Time { return c.at }

func (c *pastClock) wait(_ context.Context, d time.Duration) { c.at = c.at.Add(d) }

func (c *pastClock) together(branches ...func()) {
	start, end := c.at, c.at
	for _, branch := range branches {
		c.at = start
		branch()
		if c.at.After(end) {
			end = c.at
		}
	}
	c.at = end
}
