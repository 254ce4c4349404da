// Package rollup holds the figures that an engine saves for a run and for a
// session: how they follow from an assembly, and what users see of them.
package rollup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// Figures are what runs and sessions share. Times are in Unix nanoseconds.
type Figures struct {
	SessionID, Agent, User           string
	Start, End, Active               int64
	Errors, Warnings, Recalls, Saves int64
	Sums                             assemble.Sums
	Prompt                           string
}

// The columns in which both engines keep Sums and Figures, in the order of their fields.
var (
	SumColumns = []string{
		"steps", "llm_calls", "tool_calls", "runs", "failures", "micros",
		"input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens", "cost_nano", "priced", "unpriced", "missing",
	}
	FigureColumns = slices.Concat(
		[]string{"session_id", "agent", "user_id", "start_ns", "end_ns", "active_ns", "errors", "warnings", "recalls", "saves"}, SumColumns, []string{"prompt"})
)

// AppendFields adds a pointer for each of FigureColumns.
func (f *Figures) AppendFields(fields []any) []any {
	fields = append(fields, &f.SessionID, &f.Agent, &f.User, &f.Start, &f.End, &f.Active, &f.Errors, &f.Warnings, &f.Recalls, &f.Saves)
	return append(AppendSums(fields, &f.Sums), &f.Prompt)
}

// AppendSums adds a pointer for each of SumColumns.
func AppendSums(fields []any, sums *assemble.Sums) []any {
	for _, field := range sums.Fields() {
		fields = append(fields, field)
	}
	return fields
}

// Run is what is saved of a run.
type Run struct {
	Name string
	// Listed is set once the run has an agent step.
	Listed bool
	// Revision changes when the run's records do.
	Revision int64
	// TouchedMS is when the last record arrived, or 0 if it was imported.
	// EndsMS is when the run ended, or will if it stays silent.
	TouchedMS, EndsMS int64
	Stop              bool
	// Ahead is when the last record came, if its sender's clock put its end after that.
	Ahead int64
	// Unrecognised is, for an unlisted run that looks like an agent's, its
	// instrumentation scope, a line break, and the mapping that it needs.
	Unrecognised string
	// Open and Final are the assembly's.
	Open, Final string
	// Codes are the finding codes, each between commas.
	Codes string
	Figures
	// Details, Traits, Buckets and Timings are packed. Terms has eight bytes for each Term.
	Details, Traits, Buckets, Timings, Terms []byte
	// Attributes and Labels are JSON objects, for users' SQL.
	Attributes, Labels string
}

// Ref is the run's name as users see it.
func (r *Run) Ref() string { return place.Ref(r.Name) }

// OwnSession starts the Ref of a session that is one run with no session id.
const OwnSession = "run:"

// SessionRef is the Ref of the run's session.
func (r *Run) SessionRef() string { return cmp.Or(r.SessionID, OwnSession+r.Ref()) }

// Status is the run's status at a time. Silence ends a run without any write.
func (r *Run) Status(now time.Time) model.RunStatus {
	if r.Open != "" && r.EndsMS > now.UnixMilli() {
		return model.RunStatus(r.Open)
	}
	return model.RunStatus(r.Final)
}

// Arrive accounts for a record that is now in the run. touchedMS is 0 if it was imported.
func (r *Run) Arrive(f *record.Facts, touchedMS int64, now time.Time) {
	if f.Role == record.RoleStart && r.Stop && f.Start > r.End && !r.Status(now).Active() {
		r.Stop = false // The id is being used again, and the request was for the run before.
	}
	if f.Role != record.RoleRoot && f.Role != record.RoleAnnotation { // These come late, and not from the run itself.
		r.TouchedMS = touchedMS
	}
	if now := now.UnixNano(); f.Role != record.RoleAnnotation && r.Ahead != 0 || f.End > now+int64(time.Minute) {
		r.Ahead = now
	}
}

// Note takes in what one of the run's records says of whether it is an agent's.
func (r *Run) Note(f *record.Facts) {
	r.Listed = r.Listed || f.IsAgent()
	if f.Has(record.Unrecognised) {
		// The fullest mapping stands for the trace, in whatever order its spans come.
		if mark := f.Scope + "\n" + f.Mapping(); cmp.Or(cmp.Compare(len(mark), len(r.Unrecognised)), cmp.Compare(mark, r.Unrecognised)) > 0 {
			r.Unrecognised = mark
		}
	}
}

// Reconsider prepares the run to be made again by new rules.
func (r *Run) Reconsider(now time.Time) {
	if status := r.Status(now); !status.Active() || status == model.RunWaiting {
		r.TouchedMS = 0 // It is history, and no news to the doctor.
	}
	r.Listed, r.Unrecognised = false, ""
}

// Clear leaves the run with no figures, but for the end that retention goes by.
func (r *Run) Clear() {
	r.Figures, r.Codes, r.Attributes, r.Labels = Figures{End: r.End}, "", "", ""
	r.Details, r.Traits, r.Buckets, r.Timings, r.Terms = nil, nil, nil, nil, nil
}

// Assemble assembles the run with the policy's budgets or, with no policy, those that it last had.
func (r *Run) Assemble(facts []*record.Facts, policy *query.Policy) (*assemble.Result, error) {
	opts := assemble.Options{StopRequested: r.Stop}
	var err error
	switch {
	case place.IsRunless(r.Name):
	case policy != nil:
		opts.Budgets = policy.Budgets
	default:
		var d details
		d, err = readDetails(r.Details)
		if err == nil && d.budgets != "" {
			err = json.Unmarshal([]byte(d.budgets), &opts.Budgets)
		}
	}
	return assemble.Run(facts, opts), err
}

// Fingerprint stands for the run's figures. Damaged details count as none.
func (r *Run) Fingerprint() uint64 {
	d, _ := readDetails(r.Details)
	d.promptFrom = 0
	return xxhash.Sum64(fmt.Append(nil, r.Figures, d, r.Final, r.Codes))
}

// Model gives the run as users see it.
func (r *Run) Model() (model.Run, error) {
	d, err := readDetails(r.Details)
	run := model.Run{
		Ref: r.Ref(), SessionID: optional(r.SessionID), SessionRef: r.SessionRef(),
		Agent: r.Agent, UserID: r.User, Status: r.Status(time.Now()), Prompt: r.Prompt,
		StartedAt: time.Unix(0, r.Start).UTC(), EndedAt: time.Unix(0, r.End).UTC(), Steps: r.Sums.Steps, Totals: r.Sums.Totals(),
		FailedToolCalls: d.failedTools, BlockedToolCalls: d.blockedTools, FailedLLMCalls: d.failedCalls,
		MemoryRecalls: r.Recalls, MemorySaves: r.Saves, Kinds: make(map[model.Kind]int64, len(d.kinds)),
		DurationMS: model.Millis(r.End - r.Start), ActiveMS: model.Millis(r.Active), ReviewMS: model.Millis(r.End - r.Start - r.Active), FirstEventMS: model.Millis(d.firstEvent),
		Errors: r.Errors, Warnings: r.Warnings, Findings: strings.FieldsFunc(r.Codes, isComma),
		Estimated: d.estimated != 0, Stoppable: d.stoppable != 0, Revision: r.Revision,
	}
	if !place.IsRunless(r.Name) {
		run.RunID = new(r.Name)
	}
	for _, k := range d.kinds {
		run.Kinds[model.Kind(k.kind)] = k.count
	}
	if d.slowestIndex > 0 {
		run.Slowest = &model.Slowest{Index: int(d.slowestIndex - 1), Name: d.slowestName, DurationMS: model.Millis(d.slowestNanos)}
	}
	var traits assemble.Traits
	p := record.NewUnpacker(string(r.Traits))
	traits.Pack(&p)
	traits.Describe(&run)
	return run, cmp.Or(err, p.Err())
}

func isComma(c rune) bool { return c == ',' }

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
