package store

import (
	"context"
	"encoding/json"
	"errors"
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

// idsPerScan keeps each read of Profiles brief.
const idsPerScan = 8192

// Profiles implements query.Reader. It goes by id, so that a run which changes meanwhile is still met once.
func (s *Store) Profiles(ctx context.Context, f query.Filter, parts query.Parts, visit func(*query.Profile)) error {
	var c conditions
	var from, last int64
	err := s.readSettled(ctx, func(q querier) (err error) {
		if c, err = selection(q, f, "r"); err == nil {
			_, err = one(q, `SELECT coalesce(min(id), 1), coalesce(max(id), 0) FROM run_rollups r WHERE `+c.sql(), c.args, &from, &last)
		}
		return err
	})
	var p query.Profile
	var codes, traits, buckets, timings string
	columns := `run_id, agent, user_id, session_id, ` + statusSQL + `, finding_codes, start_ns, end_ns, coalesce(CAST(traits AS TEXT), '')`
	var status string
	dest := []any{&p.Ref, &p.Agent, &p.User, &p.Session, &status, &codes, &p.Start, &p.End, &traits}
	if parts&query.WithFigures != 0 {
		columns, dest = columns+`, coalesce(CAST(buckets AS TEXT), '')`, append(dest, &buckets)
	}
	if parts&query.WithTimings != 0 {
		columns, dest = columns+`, coalesce(CAST(timings AS TEXT), '')`, append(dest, &timings)
	}
	row := func() error {
		p.Ref, p.Status = strings.TrimPrefix(p.Ref, ownName), model.RunStatus(status)
		p.Findings = slices.AppendSeq(p.Findings[:0], strings.FieldsFuncSeq(codes, isComma))
		p.Attributes, p.Labels, p.Sightings, p.Setups, p.Buckets, p.Timings = p.Attributes[:0], p.Labels[:0], p.Sightings[:0], p.Setups[:0], p.Buckets[:0], p.Timings[:0]
		ofTraits, ofBuckets, ofTimings := record.NewUnpacker(traits), record.NewUnpacker(buckets), record.NewUnpacker(timings)
		p.Pack(&ofTraits)
		packBuckets(&ofBuckets, &p.Buckets)
		assemble.PackTimings(&ofTimings, &p.Timings)
		if err := errors.Join(ofTraits.Err(), ofBuckets.Err(), ofTimings.Err()); err != nil {
			return err
		}
		visit(&p)
		return nil
	}
	for ; err == nil && from <= last; from += idsPerScan {
		err = s.read(ctx, func(q querier) error {
			return each(q, `SELECT `+columns+` FROM run_rollups r NOT INDEXED WHERE id >= ? AND id < ? AND `+c.sql(),
				append([]any{from, min(from+idsPerScan, last+1)}, c.args...), dest, row)
		})
	}
	return err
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
