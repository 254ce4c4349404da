package mcpserver

import (
	"cmp"
	"errors"
	"sort"

	"github.com/agentcol/agentcol/internal/diagnose/content"
)

const (
	defaultItems, maxItems = 50, 200
	// pageBytes leaves the rest of a reply room for a run's header.
	pageBytes = 24_000
)

// paging selects a part of a list.
type paging struct {
	Offset int `json:"offset,omitempty" jsonschema:"how many to skip: the next_offset of the previous reply"`
	Limit  int `json:"limit,omitempty" jsonschema:"the most to return (default 50, at most 200)"`
}

func (p paging) limit() (int, error) {
	if p.Offset < 0 || p.Limit < 0 {
		return 0, errors.New("offset and limit must not be negative")
	}
	return min(cmp.Or(p.Limit, defaultItems), maxItems), nil
}

// page is a part of a list, bounded by count and by size.
type page[T any] struct {
	Items []T `json:"items"`
	// NextOffset is absent on the last page.
	NextOffset int `json:"next_offset,omitempty"`
}

// pageOf takes from rest, which holds a list from p.Offset on, what fits in one reply.
func pageOf[S, T any](p paging, rest []S, view func(*S) T) (page[T], error) {
	limit, err := p.limit()
	if err != nil {
		return page[T]{}, err
	}
	out, size := page[T]{Items: []T{}}, 0
	for i := range rest {
		item := view(&rest[i])
		text, err := encode(item)
		if err != nil {
			return out, err
		}
		size += len(text) + 1
		if i == limit || (i > 0 && size > pageBytes) {
			out.NextOffset = p.Offset + i
			break
		}
		out.Items = append(out.Items, item)
	}
	return out, nil
}

// pageIn is pageOf for a whole list.
func pageIn[S, T any](p paging, list []S, view func(*S) T) (page[T], error) {
	return pageOf(p, list[min(max(p.Offset, 0), len(list)):], view)
}

func itself[T any](v *T) T { return *v }

// piece is a part of a long text.
type piece struct {
	Text       string `json:"text"`
	TotalBytes int    `json:"total_bytes"`
	// NextOffset is absent on the last piece.
	NextOffset int `json:"next_offset,omitempty"`
}

// pieceOf takes whole characters of text from offset on, as many as take room bytes once encoded.
func pieceOf(text string, offset, room int) *piece {
	if text == "" {
		return nil
	}
	start := content.RuneStart(text, offset)
	rest := text[start:]
	size := sort.Search(min(len(rest), room), func(n int) bool {
		encoded, _ := encode(rest[:content.RuneStart(rest, n+1)]) // A string cannot fail.
		return len(encoded) > room
	})
	p := &piece{Text: rest[:content.RuneStart(rest, size)], TotalBytes: len(text)}
	if len(p.Text) < len(rest) {
		p.NextOffset = start + len(p.Text)
	}
	return p
}
