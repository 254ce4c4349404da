package record

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/cause"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/trait"
)

// readTraits follows finish. It reads what the record says of its run's attributes and labels, and of its model's set-up.
func (r *reader) readTraits(attrs pcommon.Map) {
	switch {
	case r.Role == RoleRoot:
	case r.EventType == "":
		if mayBeOutermost := !r.Has(Log|BuiltFromLogs) && (r.Parent == 0 || r.IsContainer()); mayBeOutermost || r.hasTraits {
			r.Attributes = trait.OfRecord(attrs, mayBeOutermost)
		}
		r.readEvaluation(attrs)
	case r.Role != RoleAnnotation:
		r.Attributes = trait.OfEvent(attrs, trait.OfRun)
	default:
		r.Attributes = trait.OfEvent(attrs, trait.OfAnnotation)
		if r.EventType == "label" {
			r.Labels = trait.LabelOfEvent(attrs)
		}
	}
	if r.Kind == model.KindLLM || r.Role == RoleContent {
		r.Prompt = trait.PromptHash(r.system, r.inputMessages)
		if r.hasTraits {
			r.Tools = trait.ToolsHash(attrs)
		}
	}
	if r.Kind == model.KindTool && r.Note != "" {
		r.Echoes = cause.Echoes(r.Note, r.args)
	}
}

// readEvaluation reads a record that has an evaluation's attributes. One that is nothing else is no step.
func (r *reader) readEvaluation(attrs pcommon.Map) {
	if !r.evaluates {
		return
	}
	r.Labels = trait.LabelsOfEvaluation(attrs)
	if r.Kind == "" && (r.Has(Log) || r.SpanName == trait.Evaluation) {
		r.Role = RoleAnnotation
	}
}

// readEvaluationEvents takes the labels from a span's events.
func (f *Facts) readEvaluationEvents(events ptrace.SpanEventSlice) {
	for _, event := range events.All() {
		if event.Name() != trait.Evaluation || len(f.Labels) >= trait.MaxPerRun {
			continue
		}
		for _, label := range trait.LabelsOfEvaluation(event.Attributes()) {
			label.At = nanos(event.Timestamp())
			f.Labels = append(f.Labels, label)
		}
	}
}

// PackLabels writes or reads labels. The order is part of the file format.
func PackLabels(p *Packer, labels *[]trait.Label) {
	for i := range PackList(p, labels) {
		l := &(*labels)[i]
		var isNumber int64
		if l.IsNumber {
			isNumber = 1
		}
		p.Strings(&l.Name, &l.Value, &l.Note, &l.Source)
		p.Ints(&isNumber, &l.At)
		if p.reading {
			l.IsNumber = isNumber != 0
		}
	}
}

// ProgramOf gives Facts.Program for the records of an Origin with this Body. A damaged one has none.
func ProgramOf(body []byte) trait.Attributes {
	rs, err := onlyResource(body)
	if err != nil {
		return ""
	}
	return trait.OfProgram(rs.Resource())
}
