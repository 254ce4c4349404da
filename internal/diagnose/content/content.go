// Package content reads the inputs and outputs of a few steps of a run that may
// be very large, and cuts them to size.
package content

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// stepsAtOnce bounds the steps whose content is in memory together.
const stepsAtOnce = 64

// Where lists the indexes of the steps that keep accepts.
func Where(d *model.RunDetail, keep func(*model.Step) bool) (indexes []int) {
	for i := range d.Timeline {
		if keep(&d.Timeline[i]) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Each visits, in order, copies of the steps at the given indexes, with the content and attributes that d was read without.
func Each(ctx context.Context, s query.Reader, d *model.RunDetail, indexes []int, visit func(*model.Step)) error {
	// Each request passes over the whole run, so a very long one is read in larger parts.
	for part := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(indexes))), max(stepsAtOnce, len(d.Timeline)/stepsAtOnce)) {
		ids := make([]string, len(part))
		for i, index := range part {
			ids[i] = d.Timeline[index].ID
		}
		steps, err := s.Steps(ctx, d.Ref, ids...)
		if err != nil {
			return err
		}
		// The run may have grown since d was read, so steps are matched by id, not index.
		loaded := make(map[string]model.Step, len(steps))
		for _, step := range steps {
			loaded[step.ID] = step
		}
		for _, index := range part {
			step := d.Timeline[index]
			whole := loaded[step.ID]
			step.Input, step.Output, step.System, step.Attributes = whole.Input, whole.Output, whole.System, whole.Attributes
			visit(&step)
		}
	}
	return nil
}

// Fill loads the content of the steps at the given indexes into d.
func Fill(ctx context.Context, s query.Reader, d *model.RunDetail, indexes []int) error {
	return Each(ctx, s, d, indexes, func(loaded *model.Step) {
		step := &d.Timeline[loaded.Index]
		step.Input, step.Output, step.System = loaded.Input, loaded.Output, loaded.System
	})
}

// Clip keeps at most limit bytes of s, from its two ends, around a note of how
// many it left out. A failure's cause is as often at the end of a text as at its start.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := RuneStart(s, limit/2), len(s)-limit/2
	for tail < len(s) && !utf8.RuneStart(s[tail]) {
		tail++
	}
	return fmt.Sprintf("%s[…%d bytes left out…]%s", s[:head], tail-head, s[tail:])
}

// RuneStart gives the last offset up to i at which s can be cut between characters.
func RuneStart(s string, i int) int {
	if i >= len(s) {
		return len(s)
	}
	for i > 0 && !utf8.RuneStart(s[i]) {
		i--
	}
	return i
}
