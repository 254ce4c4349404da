package store

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// figures are the columns that runs and sessions share.
type figures struct {
	sessionID, agent, user           string
	start, end, active               int64
	errors, warnings, recalls, saves int64
	sums                             assemble.Sums
	prompt                           string
}

var figureColumns = slices.Concat(
	[]string{"session_id", "agent", "user_id", "start_ns", "end_ns", "active_ns", "errors", "warnings", "recalls", "saves"},
	sumColumns, []string{"prompt"})

// appendFields adds a pointer for each of figureColumns.
func (f *figures) appendFields(fields []any) []any {
	fields = append(fields, &f.sessionID, &f.agent, &f.user, &f.start, &f.end, &f.active, &f.errors, &f.warnings, &f.recalls, &f.saves)
	return append(appendSums(fields, &f.sums), &f.prompt)
}

func appendSums(fields []any, sums *assemble.Sums) []any {
	for _, field := range sums.Fields() {
		fields = append(fields, field)
	}
	return fields
}

// rollup is a row of run_rollups.
type rollup struct {
	id   int64
	name string
	// listed is set once the run has an agent step.
	listed                     bool
	records, revision, settled int64
	// touchedMS is when the last record arrived, or 0 if it was imported.
	// endsMS is when the run ended, or will if it stays silent.
	touchedMS, endsMS int64
	stop              bool
	// doomed, ahead and unrecognised are the columns that migrations/2.sql describes.
	doomed, ahead int64
	unrecognised  string
	open, final   string
	// session is 0 until the run has been assembled.
	session int64
	// codes are the finding codes, each between commas.
	codes string
	figures
	// details is packed runDetails, and buckets the run's packed share of the activity table.
	details, buckets []byte
	// traits is packed assemble.Traits.
	traits []byte
	profileColumns
}

var (
	// rollupColumns leave out those that only the writer needs of a whole row.
	rollupColumns = slices.Concat([]string{
		"id", "run_id", "listed", "records", "revision", "settled", "touched_ms", "ends_ms", "stop", "open_status", "final_status", "session", "finding_codes",
		"ahead_ns", "unrecognised",
	}, figureColumns, []string{"details", "traits"})
	allColumns = append(slices.Clip(rollupColumns), "buckets", "doomed", "terms", "timings", "attributes", "labels")

	selectRollupByID = `SELECT ` + strings.Join(allColumns, ", ") + ` FROM run_rollups WHERE id = ?`
	insertRollup     = `INSERT INTO run_rollups (` + strings.Join(allColumns, ", ") + `) VALUES (` + placeholders(len(allColumns)) + `)`
	updateRollup     = `UPDATE run_rollups SET ` + strings.Join(allColumns[2:], " = ?, ") + ` = ? WHERE id = ?`
)

func placeholders(n int) string { return "?" + strings.Repeat(", ?", n-1) }

func qualified(table string, columns []string) string {
	return table + "." + strings.Join(columns, ", "+table+".")
}

func (r *rollup) fields() []any {
	fields := append(make([]any, 0, len(allColumns)+1),
		&r.id, &r.name, &r.listed, &r.records, &r.revision, &r.settled, &r.touchedMS, &r.endsMS, &r.stop, &r.open, &r.final, &r.session, &r.codes,
		&r.ahead, &r.unrecognised)
	return append(r.appendFields(fields), &r.details, &r.traits)
}

func (r *rollup) allFields() []any {
	return append(r.fields(), &r.buckets, &r.doomed, &r.terms, &r.timings, &r.attributes, &r.labels)
}

// values replaces each pointer with what it points to, sparing database/sql its reflection.
func values(fields []any) []any {
	for i, field := range fields {
		switch p := field.(type) {
		case *int64:
			fields[i] = *p
		case *string:
			fields[i] = *p
		case *bool:
			fields[i] = *p
		case *[]byte:
			fields[i] = *p
		}
	}
	return fields
}

// runDetails are the figures of a run that SQL does not need.
type runDetails struct {
	failedTools, blockedTools, failedCalls, firstEvent int64
	estimated, stoppable                               int64
	// slowestIndex counts from 1; 0 is none.
	slowestIndex, slowestNanos int64
	slowestName                string
	kinds                      []kindCount
	// waits are the periods of review, in Unix nanoseconds.
	waits []assemble.Interval
	// budgets is the JSON of the budgets that applied, which stay with the run until it changes.
	budgets string
	// promptFrom stands for the records that the prompt was read from.
	promptFrom int64
}

type kindCount struct {
	kind  string
	count int64
}

// pack lists the fields. Their order is part of the file format: add only at the end.
func (d *runDetails) pack(p *record.Packer) {
	p.Ints(&d.failedTools, &d.blockedTools, &d.failedCalls, &d.firstEvent, &d.estimated, &d.stoppable, &d.slowestIndex, &d.slowestNanos, &d.promptFrom)
	p.Strings(&d.slowestName, &d.budgets)
	for i := range record.PackList(p, &d.kinds) {
		p.Strings(&d.kinds[i].kind)
		p.Ints(&d.kinds[i].count)
	}
	for i := range record.PackList(p, &d.waits) {
		p.Ints(&d.waits[i].Start, &d.waits[i].End)
	}
}

func readDetails(packed []byte) (d runDetails, err error) {
	p := record.NewUnpacker(string(packed))
	d.pack(&p)
	return d, p.Err()
}

func nanos(ms float64) int64 { return int64(ms*1e6 + 0.5) }

func count(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// take replaces the run's figures with an assembly's, all but the prompt.
func (r *rollup) take(result *assemble.Result, promptFrom int64) error {
	run := &result.Run
	r.open, r.final, r.stop, r.codes = string(result.Open), string(result.Final), r.stop || result.Stop, ""
	if len(run.Findings) > 0 {
		r.codes = "," + strings.Join(run.Findings, ",") + ","
	}
	r.figures = figures{
		agent: run.Agent, user: run.UserID, start: run.StartedAt.UnixNano(), end: run.EndedAt.UnixNano(),
		errors: run.Errors, warnings: run.Warnings, recalls: run.MemoryRecalls, saves: run.MemorySaves, sums: result.Sums, prompt: r.prompt,
	}
	r.sessionID = result.Session
	if isRunless(r.name) {
		// Events with no run are of no one conversation, and nothing that could be under way.
		r.sessionID, r.open, r.final = "", "", string(model.RunCompleted)
	}
	r.active = r.end - r.start - assemble.Length(result.Waits)
	d := runDetails{
		failedTools: run.FailedToolCalls, blockedTools: run.BlockedToolCalls, failedCalls: run.FailedLLMCalls, firstEvent: nanos(run.FirstEventMS),
		estimated: count(run.Estimated), stoppable: count(run.Stoppable && !isRunless(r.name)), waits: result.Waits, promptFrom: promptFrom,
	}
	if s := run.Slowest; s != nil {
		d.slowestIndex, d.slowestNanos, d.slowestName = int64(s.Index)+1, nanos(s.DurationMS), s.Name
	}
	for _, kind := range slices.Sorted(maps.Keys(run.Kinds)) {
		d.kinds = append(d.kinds, kindCount{string(kind), run.Kinds[kind]})
	}
	if len(result.Budgets) > 0 {
		budgets, err := json.Marshal(result.Budgets)
		if err != nil {
			return err
		}
		d.budgets = string(budgets)
	}
	p := record.NewPacker(make([]byte, 0, 64))
	d.pack(&p)
	r.details = p.Bytes()
	p = record.NewPacker(make([]byte, 0, 64))
	result.Traits.Pack(&p)
	r.traits = p.Bytes()
	return nil
}

// options gives what to assemble the run with: the policy's budgets or, with no policy, those that it last had.
func (r *rollup) options(policy *query.Policy) (assemble.Options, error) {
	opts := assemble.Options{StopRequested: r.stop}
	switch {
	case isRunless(r.name):
		return opts, nil
	case policy != nil:
		opts.Budgets = policy.Budgets
		return opts, nil
	}
	d, err := readDetails(r.details)
	if err == nil && d.budgets != "" {
		err = json.Unmarshal([]byte(d.budgets), &opts.Budgets)
	}
	return opts, err
}

func (r *rollup) ref() string { return strings.TrimPrefix(r.name, ownName) }

// ownSession starts the Ref of a session that is one run with no session id.
const ownSession = "run:"

func (r *rollup) sessionRef() string { return cmp.Or(r.sessionID, ownSession+r.ref()) }

// status is statusSQL, in Go.
func (r *rollup) status(now time.Time) model.RunStatus {
	if r.open != "" && r.endsMS > now.UnixMilli() {
		return model.RunStatus(r.open)
	}
	return model.RunStatus(r.final)
}

// model gives the run as users see it.
func (r *rollup) model() (model.Run, error) {
	d, err := readDetails(r.details)
	run := model.Run{
		Ref: r.ref(), SessionID: optional(r.sessionID), SessionRef: r.sessionRef(),
		Agent: r.agent, UserID: r.user, Status: r.status(time.Now()), Prompt: r.prompt,
		StartedAt: time.Unix(0, r.start).UTC(), EndedAt: time.Unix(0, r.end).UTC(), Steps: r.sums.Steps, Totals: r.sums.Totals(),
		FailedToolCalls: d.failedTools, BlockedToolCalls: d.blockedTools, FailedLLMCalls: d.failedCalls,
		MemoryRecalls: r.recalls, MemorySaves: r.saves, Kinds: make(map[model.Kind]int64, len(d.kinds)),
		DurationMS: model.Millis(r.end - r.start), ActiveMS: model.Millis(r.active), ReviewMS: model.Millis(r.end - r.start - r.active), FirstEventMS: model.Millis(d.firstEvent),
		Errors: r.errors, Warnings: r.warnings, Findings: strings.FieldsFunc(r.codes, isComma),
		Estimated: d.estimated != 0, Stoppable: d.stoppable != 0, Revision: r.revision,
	}
	if !isRunless(r.name) {
		run.RunID = new(r.name)
	}
	for _, k := range d.kinds {
		run.Kinds[model.Kind(k.kind)] = k.count
	}
	if d.slowestIndex > 0 {
		run.Slowest = &model.Slowest{Index: int(d.slowestIndex - 1), Name: d.slowestName, DurationMS: model.Millis(d.slowestNanos)}
	}
	var traits assemble.Traits
	p := record.NewUnpacker(string(r.traits))
	traits.Pack(&p)
	traits.Describe(&run)
	return run, cmp.Or(err, p.Err())
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
