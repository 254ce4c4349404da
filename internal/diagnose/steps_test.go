package diagnose

import (
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

// run lays steps end to end. A step's Depth says which earlier step contains it.
func run(status model.RunStatus, steps ...model.Step) *model.RunDetail {
	d := &model.RunDetail{Run: model.Run{Ref: "r", Status: status}, Timeline: steps}
	var parents []int
	for i := range steps {
		s := &steps[i]
		s.Index, s.StartMS, s.DurationMS = i, float64(10*i), 10
		parents = append(parents[:s.Depth], i)
		if s.Depth > 0 {
			s.Parent = new(parents[s.Depth-1])
		}
	}
	return d
}

var llm = model.Step{Kind: model.KindLLM, Name: "gpt", Status: model.StatusSuccess}

func says(text string) model.Step {
	s := llm
	s.Output = model.Payload(`[{"role":"assistant","parts":[{"type":"text","content":` + string(model.StringPayload(text)) + `}]}]`)
	return s
}

func step(kind model.Kind, name string, status model.Status) model.Step {
	return model.Step{Kind: kind, Name: name, Status: status}
}

func call(name string, input model.Payload, output string) model.Step {
	return model.Step{Kind: model.KindTool, Name: name, Status: model.StatusSuccess, Input: input, Output: model.StringPayload(output)}
}

func failing(name string, input model.Payload, text string) model.Step {
	return found(call(name, input, text), toolError, name+" failed: "+text)
}

func raised(text string) model.Step {
	return found(step(model.KindError, runError, model.StatusError), runError, "the run raised: "+text)
}

func found(s model.Step, code, detail string) model.Step {
	severity := model.SeverityWarn
	if code == toolError || code == llmError {
		severity, s.Status = model.SeverityError, model.StatusError
		_, s.Error, _ = strings.Cut(detail, ": ")
	}
	s.Findings = append(s.Findings[:len(s.Findings):len(s.Findings)], model.Finding{Code: code, Severity: severity, Detail: detail})
	return s
}

func inside(s model.Step) model.Step {
	s.Depth = 1
	return s
}
