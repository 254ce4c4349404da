package client

import "context"

// Attributes are short texts, numbers or booleans by which runs are selected
// and grouped, such as "task" or "version".
type Attributes map[string]any

// Label is a judgement of a run. The latest of each name holds.
type Label struct {
	Name string
	// Value is a text or a number. For the name "outcome", "good" and "bad" have a meaning.
	Value any
	Note  string
}

// SetAttributes adds attributes to the run that ctx carries. They are sent with its next event.
func SetAttributes(ctx context.Context, attributes Attributes) {
	if r := scopeOf(ctx).run; r != nil {
		r.unsent.add(attributes)
	}
}

// SetLabel labels the run that ctx carries.
func SetLabel(ctx context.Context, label Label) {
	if r := scopeOf(ctx).run; r != nil {
		r.tracer.Label(r.ID, label)
	}
}

// Label labels any run, which may have ended, or be another program's.
func (t *Tracer) Label(runID string, label Label) {
	if t == nil {
		return
	}
	e := event{"type": "label", "run_id": runID, "name": label.Name, "value": encode(label.Value)}
	if label.Note != "" {
		e["note"] = encode(label.Note)
	}
	t.emit(e, t.cfg.Now())
}
