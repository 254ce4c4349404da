package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// profileColumns are those of a run that only filters, Profiles and users' SQL read.
type profileColumns struct {
	terms, timings     []byte
	attributes, labels string
}

func profileColumnsOf(result *assemble.Result, buckets []assemble.Bucket) profileColumns {
	c := profileColumns{terms: make([]byte, 0, 128), attributes: "{}", labels: "{}"}
	profile := query.Profile{Traits: result.Traits, Buckets: buckets}
	profile.Terms(func(key query.Key, value string) { c.terms = appendTerm(c.terms, key, value) })
	timings, p := result.Timings(), record.NewPacker(make([]byte, 0, 128))
	assemble.PackTimings(&p, &timings)
	c.timings = p.Bytes()
	if len(result.Traits.Attributes) > 0 {
		c.attributes = jsonObject(result.Traits.Attributes, func(i int) (string, string, bool) {
			return result.Traits.Attributes[i].Key, result.Traits.Attributes[i].Value, false
		})
	}
	if len(result.Traits.Labels) > 0 {
		c.labels = jsonObject(result.Traits.Labels, func(i int) (string, string, bool) {
			l := &result.Traits.Labels[i]
			return l.Name, l.Value, l.IsNumber
		})
	}
	return c
}

func jsonObject[T any](members []T, member func(i int) (key, value string, isNumber bool)) string {
	var object strings.Builder
	for i := range members {
		key, value, isNumber := member(i)
		if !isNumber {
			value = string(model.StringPayload(value))
		}
		object.WriteString("," + string(model.StringPayload(key)) + ":" + value)
	}
	return "{" + object.String()[1:] + "}"
}

// idsPerRead keeps each read of Profiles brief, and its rows few.
const idsPerRead = 2048

// profileRow is a query.Profile as it is stored.
type profileRow struct {
	name, agent, user, session, status, codes string
	start, end                                int64
	traits, buckets, timings                  string
}

// Profiles implements query.Reader. It goes by id, so that a run which changes
// meanwhile is still met once, and reads the next rows while it visits the last.
func (s *Store) Profiles(ctx context.Context, f query.Filter, parts query.Parts, visit func(*query.Profile)) error {
	var c conditions
	var from, last int64
	err := s.readSettled(ctx, func(q querier) (err error) {
		if c, err = selection(q, f, "r"); err != nil {
			return err
		}
		bounds, args := `SELECT coalesce(min(id), 1), coalesce(max(id), 0) FROM run_rollups r WHERE `+c.sql(), c.args
		if len(c.clauses) == 1 { // All runs are wanted, and there is no need to look at each.
			bounds = `SELECT coalesce((SELECT min(id) FROM run_rollups), 1), coalesce((SELECT max(id) FROM run_rollups), 0)`
		}
		_, err = one(q, bounds, args, &from, &last)
		return err
	})
	var p query.Profile
	var rows, spare []profileRow
	for ; err == nil && (from <= last || len(rows) > 0); from += idsPerRead {
		next := make(chan error, 1)
		go func() {
			var err error
			spare, err = s.readProfiles(ctx, c, parts, from, min(from+idsPerRead-1, last), spare[:0])
			next <- err
		}()
		err = cmp.Or(visitRows(rows, &p, visit), <-next)
		rows, spare = spare, rows
	}
	return err
}

// readProfiles appends the rows from one id to another.
func (s *Store) readProfiles(ctx context.Context, c conditions, parts query.Parts, first, last int64, rows []profileRow) ([]profileRow, error) {
	var r profileRow
	columns := `run_id, agent, user_id, session_id, ` + statusSQL + `, finding_codes, start_ns, end_ns, coalesce(CAST(traits AS TEXT), '')`
	dest := []any{&r.name, &r.agent, &r.user, &r.session, &r.status, &r.codes, &r.start, &r.end, &r.traits}
	if parts&query.WithFigures != 0 {
		columns, dest = columns+`, coalesce(CAST(buckets AS TEXT), '')`, append(dest, &r.buckets)
	}
	if parts&query.WithTimings != 0 {
		columns, dest = columns+`, coalesce(CAST(timings AS TEXT), '')`, append(dest, &r.timings)
	}
	err := s.read(ctx, func(q querier) error {
		return each(q, `SELECT `+columns+` FROM run_rollups r NOT INDEXED WHERE id BETWEEN ? AND ? AND `+c.sql(), append([]any{first, last}, c.args...), dest, func() error {
			rows = append(rows, r)
			return nil
		})
	})
	return rows, err
}

// visitRows unpacks each row into p, whose lists keep their room.
func visitRows(rows []profileRow, p *query.Profile, visit func(*query.Profile)) error {
	for i := range rows {
		r := &rows[i]
		p.Ref, p.Agent, p.User, p.Session, p.Status, p.Start, p.End = strings.TrimPrefix(r.name, ownName), r.agent, r.user, r.session, model.RunStatus(r.status), r.start, r.end
		p.Findings = slices.AppendSeq(p.Findings[:0], strings.FieldsFuncSeq(r.codes, isComma))
		p.Attributes, p.Labels, p.Sightings, p.Setups, p.Buckets, p.Timings = p.Attributes[:0], p.Labels[:0], p.Sightings[:0], p.Setups[:0], p.Buckets[:0], p.Timings[:0]
		traits, buckets, timings := record.NewUnpacker(r.traits), record.NewUnpacker(r.buckets), record.NewUnpacker(r.timings)
		p.Pack(&traits)
		packBuckets(&buckets, &p.Buckets)
		assemble.PackTimings(&timings, &p.Timings)
		if err := cmp.Or(traits.Err(), buckets.Err(), timings.Err()); err != nil {
			return fmt.Errorf("run %s: %w", p.Ref, err)
		}
		visit(p)
	}
	return nil
}

func isComma(c rune) bool { return c == ',' }

// decisionsOwner keeps the decisions about issues among the bookmarks. They hold only an issue's id, which is a hash.
const decisionsOwner = ownName + "issues"

// Decisions implements query.Reader.
func (s *Store) Decisions(ctx context.Context) (map[string]query.Decision, error) {
	saved, err := s.Bookmarks(ctx, decisionsOwner)
	decisions := make(map[string]query.Decision, len(saved))
	for id, text := range saved {
		var d query.Decision
		err = errors.Join(err, json.Unmarshal(text, &d))
		decisions[id] = d
	}
	return decisions, err
}

// Decide implements query.Control.
func (s *Store) Decide(ctx context.Context, issue string, d query.Decision) (err error) {
	var text []byte
	if d.State != "" {
		if text, err = json.Marshal(d); err != nil {
			return err
		}
	}
	return s.SaveBookmarks(ctx, decisionsOwner, map[string][]byte{issue: text})
}
