package dialect

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// readApprovals finds, in an agent's messages, that it stopped to ask a person, or goes on with their answer.
// The AI SDK, Agent Framework and OpenAI's Responses API each have a kind of part for both.
func (r *Reader) readApprovals() {
	if r.kind != model.KindAgent {
		return
	}
	if given, found := approvalIn(record.SinceLastAnswer(r.text(fInMessages)), "response"); found {
		r.offer(fTurn, attr.TurnResume)
		r.offer(fCallKey, given)
	}
	asked, found := approvalIn(r.text(fOutMessages), "request")
	r.offer(fCallKey, asked)
	if finish := strings.Trim(r.text(fFinish), `[]"`); found || finish == "interrupt" {
		r.offer(fStatus, string(model.StatusInterrupted))
	} else if record.AsksTools(finish) {
		r.mayWait = true // Or it has reached its limit of steps.
	}
}

// approvalIn gives the lowest id of the requests for approval, or responses to them, in the last of some messages.
func approvalIn(messages, direction string) (id string, found bool) {
	if !strings.Contains(messages, "approval") {
		return "", false
	}
	var last gjson.Result
	parse(messages).ForEach(func(_, m gjson.Result) bool {
		last = m
		return true
	})
	for _, part := range last.Get("parts").Array() {
		if kind := part.Get("type").Str; strings.HasSuffix(kind, "approval_"+direction) || strings.HasSuffix(kind, "approval-"+direction) {
			if next := pick(part, "approval_id", "approvalId", "approval_request_id", "id").Str; !found || next < id {
				id, found = next, true
			}
		}
	}
	return id, found
}
