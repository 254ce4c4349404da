package scripted

import "time"

// Bill is what really happened in one telling of the story.
type Bill []TurnBill

// TurnAt gives the index of the turn in which the middle of a period falls.
func (b Bill) TurnAt(start, end time.Time) int {
	middle := start.Add(end.Sub(start) / 2)
	i := len(b) - 1
	for i > 0 && middle.Before(b[i].Began) {
		i--
	}
	return i
}

// TurnBill is one turn's part of a Bill.
type TurnBill struct {
	Name   string `json:"name"`
	Prompt string `json:"prompt"`
	// Answer is empty for the turn that fails.
	Answer string    `json:"answer"`
	Began  time.Time `json:"began"`
	// Charges are the requests that were answered. Errors counts the others, which cost nothing.
	Charges []Charge `json:"charges"`
	Errors  int64    `json:"errors"`
	Calls   []Call   `json:"calls"`
}

// Total adds up the turn's charges.
func (t TurnBill) Total() (total Usage) {
	for _, c := range t.Charges {
		total.Input += c.Input
		total.CacheRead += c.CacheRead
		total.CacheWrite += c.CacheWrite
		total.Output += c.Output
		total.Reasoning += c.Reasoning
	}
	return total
}

// Charge is one answered request.
type Charge struct {
	API   string `json:"api"`
	Model string `json:"model"`
	Usage
}

// Usage counts tokens. Input includes those read from and written to the cache, and Output includes reasoning.
type Usage struct {
	Input      int64 `json:"input"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	Output     int64 `json:"output"`
	Reasoning  int64 `json:"reasoning"`
}

// A tariff is a model's list price, in billionths of a dollar for a token.
type tariff struct {
	// version is the name that the provider answers with.
	version                              string
	input, cacheRead, cacheWrite, output int64
}

// tariffs are kept apart from agentcol's price list, which they check. They are the makers' list prices,
// as the genai-prices Python package gives them. Only Anthropic's model charges for writing to the cache.
var tariffs = map[string]tariff{
	"gpt-5-mini":       {"gpt-5-mini-2025-08-07", 250, 25, 0, 2000},
	"claude-haiku-4-5": {"claude-haiku-4-5-20251001", 1000, 100, 1250, 5000},
	"gemini-2.5-flash": {"gemini-2.5-flash", 300, 30, 0, 2500},
}

// Nanodollars is the charge's price.
func (c Charge) Nanodollars() int64 {
	t := tariffs[c.Model]
	return (c.Input-c.CacheRead-c.CacheWrite)*t.input + c.CacheRead*t.cacheRead + c.CacheWrite*t.cacheWrite + c.Output*t.output
}

// usage gives the counts of the nth charge. They differ from call to call, so each can be looked for in a recording.
// Some calls have more cached tokens than fresh ones and some fewer, so that size alone does not tell
// whether a client's input count includes them.
func (t tariff) usage(n int64) Usage {
	u := Usage{Reasoning: 131 + 6*n}
	if n > 0 {
		u.CacheRead = 1024 + 128*n
	}
	if t.cacheWrite > 0 {
		u.CacheWrite = 311 + 14*n
	}
	fresh := 601 + 22*n + 3000*(n%2)
	u.Input = fresh + u.CacheRead + u.CacheWrite
	u.Output = 41 + 3*n + u.Reasoning
	return u
}
