package walk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/piece"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/textsearch"
)

const maxQuery = 1000

// A Sieve rules out the records that cannot hold a text, looking at each piece only once.
type Sieve struct {
	pattern *textsearch.Pattern
	// read gives Show the piece with an id, and any others that it likes. It must do nothing for one that it has given.
	read func(id int64) error
	// unjudged are the pieces whose parts have not been looked at, and suspected those that may hold the text.
	unjudged, suspected map[int64]Suspect
}

// A Suspect is a record or a piece that may hold the text: in its own bytes, or in some of the pieces that it names.
type Suspect struct {
	inline bool
	pieces []int64
}

// NewSieve checks the text of a search.
func NewSieve(text string, read func(id int64) error) (*Sieve, error) {
	text = strings.TrimSpace(text)
	if text == "" || len(text) > maxQuery {
		return nil, fmt.Errorf("%w: search for 1 to %d bytes of text", query.ErrInvalid, maxQuery)
	}
	return &Sieve{textsearch.Compile(text), read, map[int64]Suspect{}, map[int64]Suspect{}}, nil
}

// Probes are texts of which any suspect has one in its own bytes or a piece's, in some case of their ASCII letters. With none, all are suspects.
func (s *Sieve) Probes() []string { return s.pattern.Probes() }

// Show gives the sieve a stored piece.
func (s *Sieve) Show(id int64, text string) {
	if p := (Suspect{s.pattern.MayBeIn(text), slices.Collect(piece.IDs(text))}); p.inline || p.pieces != nil {
		s.unjudged[id] = p
	}
}

// Sift reports whether a record is a suspect. It may call load for the whole of it.
func (s *Sieve) Sift(row record.Stored, load func() (record.Record, error)) (found Suspect, is bool, err error) {
	found.inline = s.pattern.MayBeIn(row.Attrs) || (row.Rest != "" && s.pattern.MayBeIn(row.Rest))
	found.pieces, err = s.suspectsAmong(slices.Collect(row.Pieces()))
	if !found.inline || err != nil {
		return found, len(found.pieces) > 0, err
	}
	// Most such rows have the text only in a name or an id, which is not worth assembling their run for.
	rec, err := load()
	return found, err == nil && s.isInContent(rec), err
}

func (s *Sieve) suspectsAmong(ids []int64) (found []int64, err error) {
	for _, id := range ids {
		if err := s.judge(id); err != nil {
			return nil, err
		}
		if _, may := s.suspected[id]; may {
			found = append(found, id)
		}
	}
	return found, nil
}

func (s *Sieve) judge(id int64) error {
	err := s.read(id)
	p, open := s.unjudged[id]
	if !open || err != nil {
		return err
	}
	delete(s.unjudged, id)
	pieces, err := s.suspectsAmong(p.pieces)
	if p.inline || len(pieces) > 0 {
		s.suspected[id] = Suspect{p.inline, pieces}
	}
	return err
}

func (s *Sieve) isInContent(rec record.Record) bool {
	rec.Facts = &record.Facts{}
	if strings.Contains(rec.Attrs.Template, attr.ToolArguments) || strings.Contains(rec.Attrs.Template, attr.ToolResult) {
		rec.Kind = model.KindTool
	}
	c := record.ContentOf([]record.Record{rec})
	for _, value := range []model.Payload{c.Output, c.Input, c.System, model.StringPayload(rec.Failure())} {
		for range s.pattern.FindInJSON(string(value), false) {
			return true
		}
	}
	return false
}

// isNews reports whether a suspect may hold the text anywhere but in the known pieces.
func (s *Sieve) isNews(of Suspect, known map[int64]bool) bool {
	return of.inline || slices.ContainsFunc(of.pieces, func(id int64) bool { return !known[id] && s.isNews(s.suspected[id], known) })
}

// learn adds a suspect's pieces to the known ones.
func (s *Sieve) learn(of Suspect, known map[int64]bool) {
	for _, id := range of.pieces {
		if !known[id] {
			known[id] = true
			s.learn(s.suspected[id], known)
		}
	}
}
