package diagnose

import (
	"context"
	"fmt"
	"strings"

	"github.com/agentcol/agentcol/internal/baseline"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
	"github.com/agentcol/agentcol/internal/toolcall"
)

// maxGoodRuns is how many good runs of its task, the newest, a run is compared with.
const maxGoodRuns = 20

// The calls on which good runs agree: those that change something and, failing that, the look-ups.
var (
	changes = baseline.Rule{Tool: toolcall.MayChange, Narrow: toolcall.Call.Essence}
	lookUps = baseline.Rule{Tool: func(tool string) bool { return toolcall.EffectOf(tool) == toolcall.Reads }, Narrow: toolcall.Call.Essence}
)

// compareWithGood measures a run that has come to its end against those of its task that are labelled good.
func compareWithGood(ctx context.Context, s query.Reader, d *model.RunDetail) (j baseline.Judgement, err error) {
	label := baseline.Label(&d.Run)
	if label == model.Good || d.Status.Active() || d.Status == model.RunStopped {
		return j, nil
	}
	good, err := baseline.LabelledLike(ctx, s, &d.Run)
	if err != nil {
		return j, err
	}
	judge := func(rule baseline.Rule) (baseline.Judgement, error) {
		set := baseline.NewSet(rule)
		set.Add(s, good)
		set.Limit = maxGoodRuns
		return set.Judge(ctx, s, d)
	}
	// Good runs look up different things, so that is a clue only in a run that is known to be bad.
	j, err = judge(changes)
	if err == nil && j.Outcome == baseline.Matches && label == model.Bad {
		j, err = judge(lookUps)
		j.Scattered = true
	}
	return j, err
}

// weigh adds to the rules' verdict what good runs of the task show.
func weigh(v model.Verdict, d *model.RunDetail, j baseline.Judgement) model.Verdict {
	good := term.Line(j.Nearest, 80)
	// A low confidence in a finished run means that the agent may have worked around the failure.
	unconvinced := v.Healthy || (v.Confidence == low && d.Status == model.RunCompleted)
	if j.Outcome == baseline.Matches && j.Calls > 0 && unconvinced && baseline.Label(&d.Run) != model.Bad {
		v.WhatWentWrong = join(v.WhatWentWrong, fmt.Sprintf("It made the same changes as the good run %s, free text and commands aside.", good))
		v.Healthy, v.FirstBadStep, v.Confidence = true, nil, medium
	}
	if j.Outcome != baseline.Departs || j.Differences == 0 {
		return v
	}
	from := "the good run " + good
	if j.GoodRuns > 1 {
		from = fmt.Sprintf("all %d good runs of its task, of which %s is nearest", j.GoodRuns, good)
	}
	what := sentence(fmt.Sprintf("The run departs from %s: %s", from, strings.Join(j.Reasons[:min(len(j.Reasons), 2)], ", and ")))
	earlier := j.Step != nil && (v.FirstBadStep == nil || *j.Step < *v.FirstBadStep) && !j.Omission
	switch {
	case j.Scattered && baseline.Label(&d.Run) != model.Bad:
		v.WhatWentWrong = join(v.WhatWentWrong, what, "The good runs differ among themselves too, so that may mean nothing.")
		return v
	case !v.Healthy && (!earlier || j.Scattered):
		v.WhatWentWrong = join(v.WhatWentWrong, what)
		return v
	case !v.Healthy:
		what = join(what, "Later:", lowerFirst(v.WhatWentWrong))
	}
	departed := model.Verdict{
		FirstBadStep: j.Step, WhatWentWrong: what, Confidence: low, Source: SourceRules,
		RootCause:    "The model chose other actions than in a run that was judged good. The task may have more than one right outcome.",
		SuggestedFix: "Compare the two runs up to this step, to see what the model was told or missed. If this outcome is right too, label the run outcome=good.",
	}
	if !j.Scattered && (j.Agreeing > 1 || baseline.Task(&d.Run) != "") {
		departed.Confidence = medium
	}
	return departed
}

// overrule lets the label outcome decide, since a person or a test has seen what the trace cannot show.
func overrule(v model.Verdict, d *model.RunDetail) model.Verdict {
	switch label := baseline.Label(&d.Run); {
	case label == model.Bad && v.Healthy:
		return model.Verdict{
			WhatWentWrong: join("The run is labelled outcome=bad, but no step explains it.", strings.NewReplacer(noFault, "", unchecked, "").Replace(v.WhatWentWrong)),
			RootCause:     "Unknown: the fault is most likely in what the model said or decided.",
			SuggestedFix:  "Read the run's answer, or ask a model for a verdict. With a run of the same task labelled outcome=good, the rules can show where the two part.",
			Confidence:    low, Source: v.Source,
		}
	case label == model.Bad:
		v.WhatWentWrong = join("The run is labelled outcome=bad.", v.WhatWentWrong)
	case label == model.Good && d.Status == model.RunCompleted && v.Source == SourceRules:
		v.WhatWentWrong = join("The run is labelled outcome=good.", strings.Replace(v.WhatWentWrong, unchecked, "", 1))
		v.Healthy, v.FirstBadStep, v.Confidence = true, nil, high
		if v.RootCause == noCause {
			v.RootCause = "None."
		}
	}
	return v
}
