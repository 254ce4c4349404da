package assemble

import (
	"encoding/binary"
	"iter"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// Timing holds the duration of each call of one model or tool in a run.
type Timing struct {
	// Group and Name are as in a BucketKey.
	Group, Name string
	// micros is a varint for each call.
	micros string
}

// Micros gives the durations, in microseconds.
func (t Timing) Micros() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for rest := []byte(t.micros); len(rest) > 0; {
			micros, size := binary.Uvarint(rest)
			if size <= 0 || !yield(int64(micros)) {
				return
			}
			rest = rest[size:]
		}
	}
}

// Timings lists the calls that have ended, by model and tool.
func (r *Result) Timings() []Timing {
	var timings []Timing
	var micros [][]byte
	positions := map[Timing]int{}
	for _, s := range r.Steps {
		key := Timing{Group: "model", Name: s.Model}
		if s.isCall(model.KindTool) {
			key = Timing{Group: "tool", Name: s.StepName()}
		} else if !s.isCall(model.KindLLM) {
			continue
		}
		if s.Role == record.RoleAnnounce {
			continue // It has only begun.
		}
		i, ok := positions[key]
		if !ok {
			i, positions[key], timings, micros = len(timings), len(timings), append(timings, key), append(micros, make([]byte, 0, 32))
		}
		micros[i] = binary.AppendUvarint(micros[i], uint64(Micros(s.duration())))
	}
	for i := range timings {
		timings[i].micros = string(micros[i])
	}
	return timings
}

// PackTimings writes or reads timings. The order is part of the file format.
func PackTimings(p *record.Packer, timings *[]Timing) {
	for i := range record.PackList(p, timings) {
		t := &(*timings)[i]
		p.Strings(&t.Group, &t.Name, &t.micros)
	}
}
