// Package content reads the inputs and outputs of a few steps of a run that may
// be very large, and cuts them to size.
package content

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// Fill loads the content of the steps at the given indexes into d, which was read without it.
func Fill(ctx context.Context, s query.Reader, d *model.RunDetail, indexes []int) error {
	wanted := make(map[string]*model.Step, len(indexes))
	var ids []string
	for _, i := range indexes {
		if step := &d.Timeline[i]; wanted[step.ID] == nil {
			wanted[step.ID], ids = step, append(ids, step.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	steps, err := s.Steps(ctx, d.Ref, ids...)
	if err != nil {
		return err
	}
	// The run may have grown since d was read, so steps are matched by id, not index.
	for _, loaded := range steps {
		if step := wanted[loaded.ID]; step != nil {
			step.Input, step.Output, step.System = loaded.Input, loaded.Output, loaded.System
		}
	}
	return nil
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
