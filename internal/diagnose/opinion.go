package diagnose

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/agentcol/agentcol/internal/diagnose/content"
	"github.com/agentcol/agentcol/internal/diagnose/provider"
	"github.com/agentcol/agentcol/internal/model"
)

// maxTextBytes bounds each text of a model's verdict.
const maxTextBytes = 3000

// verdictSchema keeps to the keywords that the providers' strict modes accept,
// so ranges and empty texts are checked in parseVerdict.
const verdictSchema = `{
  "type": "object",
  "properties": {
    "what_went_wrong": {"type": "string"},
    "root_cause": {"type": "string"},
    "suggested_fix": {"type": "string"},
    "healthy": {"type": "boolean"},
    "first_bad_step": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
    "confidence": {"type": "string", "enum": ["low", "medium", "high"]}
  },
  "required": ["what_went_wrong", "root_cause", "suggested_fix", "healthy", "first_bad_step", "confidence"],
  "additionalProperties": false
}`

var verdictKey = matching("what_went_wrong", "root_cause", "suggested_fix", "healthy", "first_bad_step", "confidence")

var replySchema = sync.OnceValues(func() (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(verdictSchema), &schema); err != nil {
		return nil, err
	}
	// Strict modes need extra keys forbidden, but one does not spoil a reply.
	schema.AdditionalProperties = nil
	return schema.Resolve(nil)
})

// askModel gets a verdict on a trace of so many steps. An unusable reply is
// handed back once, with what was wrong with it.
func askModel(ctx context.Context, client *provider.Client, trace string, steps int, language string) (model.Verdict, error) {
	req := provider.Request{System: fmt.Sprintf(instructions, cmp.Or(language, "English")), Turns: []string{trace}}
	if err := json.Unmarshal([]byte(verdictSchema), &req.Schema); err != nil {
		return model.Verdict{}, err
	}
	for retried := false; ; retried = true {
		reply, err := client.Ask(ctx, req)
		if err != nil {
			return model.Verdict{}, err
		}
		v, err := parseVerdict(reply.Text, steps)
		if err == nil {
			v.Source = client.Model()
			return v, nil
		}
		problem := cmp.Or(reply.Flaw, err.Error())
		if retried {
			return model.Verdict{}, fmt.Errorf("%s gave an unusable reply twice: %s", client.Model(), problem)
		}
		req.Turns = append(req.Turns,
			cmp.Or(content.Clip(strings.TrimSpace(reply.Text), maxTextBytes), "(no reply)"),
			"That reply cannot be used: "+problem+". Reply again with only the JSON object.")
	}
}

// parseVerdict checks a reply. Its errors never repeat a step number that is not in the run.
func parseVerdict(reply string, steps int) (model.Verdict, error) {
	var v model.Verdict
	// Models that are not held to a format put reasoning or a code fence around the object.
	if _, answer, ok := strings.Cut(reply, "</think>"); ok && !strings.HasPrefix(reply, "{") {
		reply = answer
	}
	var object map[string]any
	start := strings.IndexByte(reply, '{')
	if start < 0 || json.NewDecoder(strings.NewReader(reply[start:])).Decode(&object) != nil {
		return v, errors.New("it is not a JSON object")
	}
	schema, err := replySchema()
	if err != nil {
		return v, err
	}
	if err := schema.Validate(object); err != nil {
		// The validator's own message quotes the value.
		return v, fmt.Errorf("it does not fit the schema: %s is missing or has a value that is not allowed", verdictKey().FindString(err.Error()))
	}
	text := func(key string) string { return content.Clip(strings.TrimSpace(object[key].(string)), maxTextBytes) }
	v = model.Verdict{
		Healthy: object["healthy"].(bool), Confidence: text("confidence"),
		WhatWentWrong: text("what_went_wrong"), RootCause: text("root_cause"), SuggestedFix: text("suggested_fix"),
	}
	if v.Healthy {
		return v, nil
	}
	if step, ok := object["first_bad_step"].(float64); ok {
		if step < 0 || step >= float64(steps) {
			return model.Verdict{}, fmt.Errorf("first_bad_step is not one of the run's %d steps, which count from 0", steps)
		}
		v.FirstBadStep = new(int(step))
	}
	if v.WhatWentWrong == "" || v.RootCause == "" || v.SuggestedFix == "" {
		return model.Verdict{}, errors.New("it calls the run unhealthy but leaves a text empty")
	}
	return v, nil
}
