// Package alert posts news of an issue to a webhook, as plain JSON or in Slack's form.
package alert

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/redact"
	"github.com/agentcol/agentcol/internal/term"
)

// The events.
const (
	New       = "issue.new"
	Regressed = "issue.regressed"
)

// maxText keeps an agent's name and a title within Slack's 3,000 characters, even once they are escaped.
const maxText = 280

// Alert is the body of a post in plain JSON. Of a run it holds only its id, its agent and the error's text in the title.
type Alert struct {
	Event string `json:"event"`
	// Text is the whole alert in a line, for receivers that show only that.
	Text  string `json:"text"`
	Issue Issue  `json:"issue"`
	// Link opens the issue in the UI. It is empty if there is no UI.
	Link string `json:"link"`
	// More counts the other new or regressed issues, which the rate limit leaves without a post.
	More int `json:"more"`
}

// Issue is what an Alert says of one.
type Issue struct {
	ID           string    `json:"id"`
	Title        string    `json:"title"`
	Finding      string    `json:"finding"`
	Agent        string    `json:"agent"`
	Runs         int64     `json:"runs"`
	FirstSeen    time.Time `json:"first_seen"`
	LastSeen     time.Time `json:"last_seen"`
	Examples     []string  `json:"examples"`
	SuggestedFix string    `json:"suggested_fix"`
}

// finish writes Text, and masks what came from a run, since a database may be filled with masking off.
func (a Alert) finish() Alert {
	clean := func(text string) string { return record.Clip(term.Text(redact.Outgoing(text)), maxText) }
	a.Issue.Title, a.Issue.Agent, a.Issue.Examples = clean(a.Issue.Title), clean(a.Issue.Agent), slices.Clone(a.Issue.Examples)
	for i, run := range a.Issue.Examples {
		a.Issue.Examples[i] = clean(run)
	}
	a.Text = strings.TrimSpace(fmt.Sprintf("%s: %s (%s) %s", a.heading(), a.subject(), a.figures(), a.Link))
	return a
}

func (a Alert) heading() string {
	if a.Event == Regressed {
		return "Regressed issue"
	}
	return "New issue"
}

func (a Alert) subject() string {
	if a.Issue.Agent == "" {
		return a.Issue.Title
	}
	return a.Issue.Agent + ": " + a.Issue.Title
}

func (a Alert) figures() string {
	text := fmt.Sprintf("%s, %s", a.Issue.Finding, term.Count(a.Issue.Runs, "run"))
	if a.More > 0 {
		text += "; and " + term.Count(a.More, "other new or regressed issue")
	}
	return text
}

type object = map[string]any

// slackEscapes are the three characters that Slack takes for markup, as in <!channel>.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slack gives the body for an incoming webhook. What came from a run is in plain_text
// blocks alone, where Slack makes no link and no mention of it.
func (a Alert) slack() object {
	plain := func(text string) object {
		return object{"type": "section", "text": object{"type": "plain_text", "text": slackEscapes.Replace(text), "emoji": false}}
	}
	head := "*" + a.heading() + "*"
	if a.Link != "" {
		head = fmt.Sprintf("*<%s|%s>*", slackEscapes.Replace(strings.ReplaceAll(a.Link, "|", "%7C")), a.heading())
	}
	blocks := []object{{"type": "section", "text": object{"type": "mrkdwn", "text": head + " (" + a.figures() + ")", "verbatim": true}}}
	for _, text := range []string{a.subject(), a.Issue.SuggestedFix} {
		if text != "" { // Slack refuses an empty text.
			blocks = append(blocks, plain(text))
		}
	}
	// Beside blocks, text is what a notification shows. It is markup, so it has only our own words.
	return object{"text": "agentcol: " + a.heading() + " (" + a.figures() + ")", "blocks": blocks, "unfurl_links": false, "unfurl_media": false}
}
